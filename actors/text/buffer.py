"""The open slice's text, kept for the passes that run when it closes."""

import re

import numpy as np

from ..shared.messages import State


class SliceBuffer:
    """The newest `capacity` tokens of a slice, as row ids.

    A row can pass to another word while its tokens wait here. Searching the buffer at each eviction would
    be slow, so each row remembers when it last changed hands, and older tokens are dropped on the way out.
    """

    def __init__(self, capacity: int, rows: int) -> None:
        self._capacity = capacity
        self._ids = np.zeros(capacity, np.int32)  # a ring: token t of the slice is at t % capacity
        self._opens_document = np.zeros(capacity, bool)
        self._held_since = np.zeros(rows, np.int64)  # by row: the token at which it got its present word
        self._end = 0  # how many tokens the slice has had

    def __len__(self) -> int:
        return min(self._end, self._capacity)

    def add(self, ids: np.ndarray, bounds: np.ndarray, fresh: np.ndarray) -> None:
        """Append a round's text. The arguments are the `Round`'s fields."""
        self._held_since[fresh] = self._end
        opens = np.zeros(len(ids) + 1, bool)
        opens[bounds] = True
        places = self._places(self._end + max(len(ids) - self._capacity, 0), self._end + len(ids))
        self._ids[places] = ids[-self._capacity :]
        self._opens_document[places] = opens[:-1][-self._capacity :]
        self._end += len(ids)

    def part(self, index: int, parts: int) -> tuple[np.ndarray, np.ndarray]:
        """Cut the text into `parts` equal parts, and return the ids and document bounds of one of them."""
        first = self._end - len(self)
        start, end = first + len(self) * index // parts, first + len(self) * (index + 1) // parts
        places = self._places(start, end)
        ids = self._ids[places].copy()
        if start < self._held_since.max():
            ids[np.arange(start, end) < self._held_since.take(ids)] = -1
        return ids, np.union1d(np.flatnonzero(self._opens_document[places]), [0, len(ids)])

    def _places(self, start: int, end: int) -> slice | np.ndarray:
        """Where the ring has the slice's tokens from `start` up to `end`."""
        first = start % self._capacity
        if first + end - start <= self._capacity:  # They do not wrap around, and so can be copied quickly.
            return slice(first, first + end - start)
        return np.arange(start, end) % self._capacity

    def forget_rows(self, rows: np.ndarray) -> None:
        self._held_since[rows] = self._end

    def forget_documents(self, excerpts: list[np.ndarray] | None) -> None:
        """Blank out every document that has one of these runs of ids.

        All documents are blanked out if a run is not found, or if `excerpts` is None.
        """
        ids, bounds = self.part(0, 1)
        text = ids.tobytes()
        for excerpt in excerpts or []:
            wanted = re.escape(excerpt.astype(np.int32).tobytes())
            starts = [found.start() // ids.itemsize for found in re.finditer(wanted, text)]
            if not starts:
                excerpts = None
                break
            for document in bounds.searchsorted(starts, side="right") - 1:
                ids[bounds[document] : bounds[document + 1]] = -1
        if excerpts is None:
            ids[:] = -1
        self.restore({"buffer_ids": ids, "buffer_bounds": bounds})

    def clear(self) -> None:
        self._held_since[:] = self._end = 0

    def state(self) -> State:
        ids, bounds = self.part(0, 1)
        return {"buffer_ids": ids, "buffer_bounds": bounds}

    def restore(self, state: State) -> None:
        self.clear()
        self.add(state["buffer_ids"], state["buffer_bounds"], np.zeros(0, np.int64))
