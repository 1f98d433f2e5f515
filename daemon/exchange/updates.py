"""An update: only the vectors that came, moved or went since an earlier export.

A vector is compared with the one that the exports' reader *holds*, which is the last one that was sent, and
not with the store's at the time of the earlier export. So small moves add up until the word is sent again.
If the earlier export is itself an update, it names the one before it, and so on back to a whole export.
"""

import hashlib
import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import DriftvecError
from .table import ADDED, MOVED, Earlier, Table, read

MOST_UPDATES = 1000  # in one chain


@dataclass(frozen=True)
class _Held:
    """The words and vectors of a reader who has taken in a whole export, and some updates after it."""

    row_of: dict[str, int]  # in the order of the rows
    vectors: np.ndarray  # float32 (words, dim)

    @classmethod
    def of(cls, words: list[str], vectors: np.ndarray) -> "_Held":
        return cls({word: row for row, word in enumerate(words)}, vectors)

    def after(self, update: Table) -> "_Held":
        outdated = {*update.words, *update.removed}
        kept = [word for word in self.row_of if word not in outdated]
        vectors = self.vectors[[self.row_of[word] for word in kept]]
        return self.of(kept + update.words, np.concatenate([vectors, update.vectors]))

    def digest(self) -> str:
        digest = hashlib.sha256("\n".join(self.row_of).encode(errors="surrogatepass"))
        digest.update(self.vectors.astype("<f4").tobytes())
        return digest.hexdigest()[:16]


def update_since(now: Table, since: Path, out: Path, min_move: float) -> Table:
    """What takes a reader of the export `since` to within `min_move` of `now`.

    A move is the distance between two vectors, divided by the length of the new one.
    out: where the update will be written.
    """
    # 1. Find what the reader holds.
    chain = _chain(since.resolve())
    if out.resolve() in chain:
        raise DriftvecError(f"the update builds on {out}, so it cannot replace it. Give --out a new name")
    held, version = _replay(chain)
    if held.vectors.shape[1] != now.vectors.shape[1]:
        raise DriftvecError(
            f"the vectors of {since} have {held.vectors.shape[1]} numbers, "
            f"and the store's have {now.vectors.shape[1]}. Is it an export of another store?"
        )

    # 2. Compare.
    held_rows = np.array([held.row_of.get(word, -1) for word in now.words], np.int64)
    is_held, is_sent = held_rows >= 0, np.ones(len(now.words), bool)
    distances = np.linalg.norm(now.vectors[is_held] - held.vectors[held_rows[is_held]], axis=1)
    is_sent[is_held] = ~(distances <= min_move * np.linalg.norm(now.vectors[is_held], axis=1))  # or NaN
    sent, present = np.flatnonzero(is_sent), set(now.words)
    return Table(
        version=now.version,
        words=[now.words[row] for row in sent],
        vectors=now.vectors[sent],
        counts=now.counts[sent],
        since=Earlier(os.path.relpath(chain[-1], out.resolve().parent), version, held.digest()),
        changes=[MOVED if is_held[row] else ADDED for row in sent],
        removed=[word for word in held.row_of if word not in present],
    )


def _chain(last: Path) -> list[Path]:
    """A whole export, and the updates that lead from it to `last`."""
    chain = [last]
    while earlier := read(chain[-1]).since:
        path = (chain[-1].parent / earlier.file).resolve()
        if not path.is_file():
            raise DriftvecError(
                f"{chain[-1]} is an update of {path}, which is missing. "
                "Put that back, or start again with a whole export"
            )
        if path in chain:
            raise _replaced(path)
        if len(chain) == MOST_UPDATES:
            raise DriftvecError(
                f"a chain may have at most {MOST_UPDATES:,} updates. Start again with a whole export"
            )
        chain.append(path)
    return chain[::-1]


def _replay(chain: list[Path]) -> tuple[_Held, str | None]:
    """What a reader of the chain holds, and the version of its last export. One file is read at a time."""
    table = read(chain[0])
    held = _Held.of(table.words, table.vectors)
    for earlier, path in pairwise(chain):
        table = read(path)
        if not table.since or table.since.digest != held.digest():
            raise _replaced(earlier)
        held = held.after(table)
    return held, table.version


def _replaced(path: Path) -> DriftvecError:
    return DriftvecError(
        f"{path} has been replaced since an update was made from it. "
        "Put the old file back, or start again with a whole export"
    )
