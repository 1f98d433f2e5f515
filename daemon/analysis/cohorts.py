"""Choosing passages by their documents' kept fields, and comparing the mix of those fields on two sides."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...actors.evidence.stored import Fields, StoredConcordance
from ..config.options import Options
from ..errors import DriftvecError
from ..records.fields import folded
from ..store.reader import Reader, span_name
from ..store.schema import SliceEntry

# Two mixes differ much if this share of one's text would have to change its value to give the other.
_MUCH = 0.2
_SHOWN_VALUES = 10

Stratum = tuple[str, ...]  # a document's values for one field, of which there may be none


class Cohort:
    """The documents that pass some conditions, written as for `run --where`."""

    def __init__(self, conditions: Sequence[str] = (), other_than: "Cohort | None" = None) -> None:
        self.conditions, self._other_than = tuple(conditions), other_than
        self._selection = None
        if conditions:
            # Importing this takes a tenth of a quick question's time.
            from ..records.selection import Selection

            self._selection = Selection.of(Options(where=self.conditions))

    @property
    def field_names(self) -> set[str]:
        return {folded(condition.partition("=")[0].removesuffix("!")) for condition in self.conditions}

    def has(self, fields: Fields) -> bool:
        if self._other_than and self._other_than.has(fields):
            return False
        return self._selection is None or self._selection.matches(_record(fields))

    def passages(self, concordance: StoredConcordance) -> np.ndarray:
        """bool (passages,): which belong to it."""
        if not self.conditions:
            return np.ones(len(concordance), bool)
        distinct, which = concordance.distinct_fields
        return np.array(list(map(self.has, distinct)), bool)[which]


@dataclass(frozen=True)
class Side:
    """One side of a comparison."""

    name: str  # for messages
    entries: list[SliceEntry]
    cohort: Cohort


class Mix:
    """How a side's text is divided among the values of each kept field."""

    def __init__(self, reader: Reader, side: Side) -> None:
        self.side = side
        self.tokens, self.documents = 0.0, 0
        self._by_value: dict[str, dict[Stratum, float]] = defaultdict(lambda: defaultdict(float))  # tokens
        for entry in side.entries:
            concordance = reader.concordance(entry)
            distinct, which = concordance.distinct_fields
            is_taken = side.cohort.passages(concordance)
            sizes = np.bincount(
                which, is_taken * np.diff(concordance.bounds) / concordance.chances, len(distinct)
            )
            self.tokens += sizes.sum()
            self.documents += len(np.unique(concordance.fact("document")[is_taken]))
            for fields, size in zip(distinct, sizes.tolist(), strict=True):
                for name in _record(fields):
                    self._by_value[name][stratum(fields, name)] += size

    @property
    def field_names(self) -> set[str]:
        return set(self._by_value)

    def shares(self, name: str) -> dict[Stratum, float]:
        sizes = self._by_value.get(name, {})
        without = {(): max(self.tokens - sum(sizes.values()), 0)}
        return {value: size / self.tokens for value, size in (sizes | without).items() if size >= 1}


def check_fields(reader: Reader, entries: list[SliceEntry], cohort: Cohort, *more_names: str) -> None:
    """Refuse a field that none of these slices kept, and a cohort that has none of their documents."""
    wanted = cohort.field_names | set(more_names)
    if not wanted:
        return
    values: dict[str, dict[str, None]] = defaultdict(dict)  # the inner dict is a set that keeps its order
    for entry in entries:
        for fields in reader.concordance(entry).distinct_fields[0]:
            for name, value in fields:
                if len(values[name]) <= _SHOWN_VALUES:
                    values[name][value] = None
            if wanted <= values.keys() and cohort.has(fields):
                return
    where = span_name(entries)
    if missing := wanted - values.keys():
        kept = f"The kept fields are: {', '.join(sorted(values))}" if values else "No field was kept"
        raise DriftvecError(f"the field {min(missing)!r} was not kept in {where}. {kept} (run --keep-field)")
    known = "; ".join(f"{name} has {_some(list(values[name]))}" for name in sorted(cohort.field_names))
    raise DriftvecError(f"no document in {where} has {' and '.join(cohort.conditions)}. There, {known}")


def adjusting_weights(mixes: Sequence[Mix], name: str) -> list[dict[Stratum, float]]:
    """For each of two sides, the values' weights that give both the same mix: the part that they share."""
    shares = [mix.shares(name) for mix in mixes]
    shared = {value: min(shares[0][value], shares[1][value]) for value in shares[0].keys() & shares[1].keys()}
    if not shared:
        raise DriftvecError(
            f"--adjust {name} cannot work: {mixes[0].side.name} and {mixes[1].side.name} share no value of it"
        )
    overlap = sum(shared.values())
    return [{value: share / overlap / own[value] for value, share in shared.items()} for own in shares]


def mix_notes(mixes: Sequence[Mix], ignored: set[str]) -> list[str]:
    """A warning for each field whose mix differs much between two sides, and by more than chance would."""
    notes = []
    for name in sorted((mixes[0].field_names | mixes[1].field_names) - ignored):
        first, second = (mix.shares(name) for mix in mixes)
        gaps = {value: abs(first.get(value, 0) - second.get(value, 0)) for value in first | second}
        by_chance = (len(gaps) / max(min(mix.documents for mix in mixes), 1)) ** 0.5
        if sum(gaps.values()) / 2 >= max(_MUCH, by_chance):
            value = max(gaps, key=gaps.__getitem__)
            can_adjust = first.keys() & second.keys()
            notes.append(
                f"The mix of {name} differs: {', '.join(value) or 'no value'} has "
                f"{first.get(value, 0):.0%} of the text in {mixes[0].side.name}, and "
                f"{second.get(value, 0):.0%} in {mixes[1].side.name}. "
                "That alone can move a word."
                + (f" --adjust {name} evens it out." if can_adjust else " The two have no value in common.")
            )
    return notes


def stratum(fields: Fields, name: str) -> Stratum:
    return tuple(sorted(folded(value) for own, value in fields if own == name))


def _record(fields: Fields) -> dict[str, list[str]]:
    record: dict[str, list[str]] = {}
    for name, value in fields:
        record.setdefault(name, []).append(value)
    return record


def _some(values: list[str]) -> str:
    return ", ".join(values[:_SHOWN_VALUES]) + (" and more" if len(values) > _SHOWN_VALUES else "")
