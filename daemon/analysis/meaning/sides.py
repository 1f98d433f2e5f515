"""The two sides of a comparison, as weighted passages."""

from collections.abc import Iterator, Sequence

import numpy as np

from ....actors.text.words import Words
from ...store.reader import Reader
from ..cohorts import Mix, Side, adjusting_weights, check_fields, mix_notes, stratum
from .slice_text import SliceText
from .space import Space, words_of
from .units import FEW_FILES_NOTE, are_files_too_few


class Sides:
    def __init__(
        self, reader: Reader, sides: Sequence[Side], adjust: str = "", asked: Sequence[str] = ()
    ) -> None:
        """adjust: the field whose mix is to be the same on both sides.

        asked: words that must have a number in the space.
        """
        self._reader, self._sides, self._adjust = reader, sides, adjust
        # A word that was in use at the time may have been evicted since.
        earlier = (
            reader.load(side.entries[-1]) for side in sides if side.entries[-1] != reader.entry("latest")
        )
        self.space = Space.of(
            reader.snapshot("latest"), [*map(words_of, earlier), Words.of(dict.fromkeys(asked))]
        )

        self._cuts_files = [are_files_too_few(map(reader.concordance, side.entries)) for side in sides]
        self.notes = [FEW_FILES_NOTE] if any(self._cuts_files) else []

        for side in sides:
            check_fields(reader, side.entries, side.cohort, *([adjust] if adjust else []))
        self._weights = None
        if adjust or reader.manifest.record_fields.keep_field:
            mixes = [Mix(reader, side) for side in sides]
            self._weights = adjusting_weights(mixes, adjust) if adjust else None
            self.notes += mix_notes(mixes, ignored={adjust} | sides[0].cohort.field_names)

    @property
    def tokens(self) -> int:
        """In all their concordances."""
        entries = {entry for side in self._sides for entry in side.entries}
        return sum(entry.concordance.tokens for entry in entries if entry.concordance)

    def texts(self) -> Iterator[tuple[int, SliceText]]:
        """Each side's slices in turn, with the side's number. Only one need be in memory at a time."""
        for number, side in enumerate(self._sides):
            for entry in side.entries:
                concordance = self._reader.concordance(entry)
                weights = side.cohort.passages(concordance).astype(np.float32)
                if self._weights:
                    distinct, which = concordance.distinct_fields
                    own = [self._weights[number].get(stratum(fields, self._adjust), 0) for fields in distinct]
                    weights *= np.array(own, np.float32)[which]
                yield number, SliceText(entry, concordance, self.space, weights, self._cuts_files[number])
