"""`history`: one word through the slices."""

from collections.abc import Iterable, Iterator
from typing import Annotated, TypedDict

import numpy as np

from ..answer import Answer, Row
from ..meaning.change_points import CHANGE_POINT_LEVEL, Course
from ..meaning.evidence import evidence_in
from ..meaning.mixes import DocumentChoice
from ..meaning.significance import p_value, p_values
from ..meaning.targets import find_target
from ..store.reader import Reader, span_name
from ..store.schema import SliceEntry
from ..tables import printable, quotation, table_lines
from ..vectors.neighbourhoods import Neighbourhood, neighbours_over_time
from .declaring import Arguments, Cost, question
from .drift import described_kind
from .parameters import Adjust, HowManyWords, InSpan, Switch, Where, Word
from .uses import Passage

_PASSAGES = 3  # from each side of a change point
_MOST_NAMED = 5  # slices, in a note


class WordInSlice(TypedDict):
    slice: str
    count: int
    neighbors: list[str]
    hindsight: bool  # whether the neighbours were found in hindsight
    warm_up: bool
    test: str
    # Against the slices before.
    drift: float | None
    effect: float | None
    p_value: float | None
    change_point: bool
    change_kind: str | None
    change_direction: str | None
    change_phrase: str | None
    change: float | None  # None for a word that arrived
    change_score: float | None
    change_p_value: float | None
    change_spans: list[str] | None
    passages: dict[str, list[Passage]]  # "before" and "after"


@question(
    rows=list[WordInSlice],
    cost=Cost.HINDSIGHT,
    summary="WORD's neighbours slice by slice, and the points at which it changed, with sizes and passages.",
    not_in_csv=["passages"],
)
def history(
    reader: Reader,
    word: Word,
    k: HowManyWords = 10,
    *,
    span: InSpan = None,
    where: Where = (),
    adjust: Adjust = (),
    hindsight: Annotated[bool, Switch("Find the neighbours in hindsight, where the store allows it.")] = True,
) -> Answer:
    """From the word's first use on, each slice's count, its neighbours, and its drift from the five before.

    A change point has its kind, its size, and passages that show it. The strongest is the one that `changes`
    lists. `where` and `adjust` choose and weigh the documents for all but the neighbours.
    """
    in_span = reader.span(span)
    reader, spelling = find_target(reader, word)
    found = neighbours_over_time(reader, in_span, spelling, k, hindsight)
    if not found.entries:
        raise reader.unknown_in(in_span, word)
    [answer] = histories(reader, found.entries, {spelling: found.by_slice}, tuple(where), tuple(adjust))
    if not answer.rows:
        raise reader.unknown_in(in_span, word)
    return Answer(answer.rows, answer.notes + found.notes)


@history.costs
def _cost(arguments: Arguments) -> Cost:
    return Cost.HINDSIGHT if arguments.get("hindsight", True) else Cost.ONE_WORD


def histories(
    reader: Reader,
    entries: list[SliceEntry],
    by_word: dict[str, dict[str, Neighbourhood]],
    where: tuple[str, ...] = (),
    adjust: tuple[str, ...] = (),
    passages: int = _PASSAGES,
) -> Iterator[Answer]:
    """Each word's history. A report asks for thousands at once, which is many times as fast as one by one.

    by_word: a word's neighbourhood in each slice whose snapshot has it, by the slice's name.
    """
    evidence = evidence_in(reader, entries)
    is_warm_up = {entry.name: evidence.is_warm_up(entry) for entry in entries}
    courses, notes = evidence.courses(list(by_word), DocumentChoice(where, adjust))
    for slices, course in zip(by_word.values(), courses, strict=True):
        rows: list[Row] = []
        for index, (entry, change) in enumerate(zip(course.entries, _changes(course, passages), strict=True)):
            # A snapshot has a word only once it has been seen a few times. The concordance has it at once.
            known = slices.get(entry.name, Neighbourhood(0, []))
            kept_uses = 0 if course.counts is None else int(course.counts[index])
            # A merged snapshot also lacks the uses from before the word had a vector.
            is_whole = entry.concordance is not None and entry.concordance.tokens == entry.tokens
            if rows or kept_uses or entry.name in slices:
                row = {
                    "slice": entry.name,
                    "count": kept_uses if where or (is_whole and kept_uses) else known.uses or kept_uses,
                    "neighbors": known.neighbours,
                    "hindsight": known.is_in_hindsight,
                    "warm_up": is_warm_up[entry.name],
                    "test": evidence.test,
                }
                rows.append(row | change)
        yield Answer(rows, notes + _lesser_changes(course))


def _changes(course: Course, passages: int) -> list[Row]:
    """For each slice of a word's course, the fields of `WordInSlice` from `drift` on."""
    rows = [
        _against_those_before(score, effect)
        | {
            "change_point": False,
            **dict.fromkeys(("change_kind", "change_direction", "change_phrase")),
            **dict.fromkeys(("change", "change_score", "change_p_value", "change_spans")),
            "passages": {"before": [], "after": []},
        }
        for score, effect in zip(course.scores.tolist(), course.effects.tolist(), strict=True)
    ]
    quoted: set[str] = set()
    for split in course.points:
        before, after = course.entries[split.start : split.point], course.entries[split.point : split.end]
        rows[split.point] |= {
            "change_point": True,
            "change_kind": split.kind,
            "change_direction": split.direction,
            "change_phrase": split.phrase,
            "change": split.change,
            "change_score": split.score,
            "change_p_value": split.p_value,
            "change_spans": [span_name(before), span_name(after)],
            "passages": course.examples(split, passages, quoted),
        }
    return rows


def _lesser_changes(course: Course) -> list[str]:
    """For a word without a change point, tell of the differences for which `drift` may still list it."""
    if course.points:
        return []
    notes, split = [], course.likeliest
    if split and split.p_value < CHANGE_POINT_LEVEL:
        notes.append(
            f"Its contexts differ from {course.entries[split.point].name} on, but too little for a change "
            "point, or only as the mix of documents does."
        )
    is_unusual = p_values(course.scores) * len(course.scores) < CHANGE_POINT_LEVEL
    if names := [course.entries[index].name for index in np.flatnonzero(is_unusual)]:
        notes.append(f"In {', '.join(names[-_MOST_NAMED:])} it was used otherwise than in the slices before.")
    return notes


def _against_those_before(score: float, effect: float) -> Row:
    if np.isnan(score):
        return {"drift": None, "effect": None, "p_value": None}
    return {"drift": score, "effect": effect, "p_value": p_value(score)}


@history.as_text
def _text(rows: list[Row], arguments: Arguments) -> Iterable[str]:
    yield from table_lines(rows, ("slice", "count", "change", "neighbors"))
    points, quoted = [row for row in rows if row["change_point"]], set()
    for row in points:
        before, after = row["change_spans"]
        yield ""
        kind = described_kind(row["change_kind"], row["change_direction"], row["change_phrase"])
        size = (
            "It arrived" if row["change"] is None else f"A change of {row['change']:.2f} ({printable(kind)})"
        )
        yield f"{size} in {row['slice']}, from {before} to {after} (p = {row['change_p_value']:.0e})"
        for side, passages in row["passages"].items():
            for passage in passages:
                if passage["text"] not in quoted:
                    yield f"  {side:7}{quotation(passage, arguments['word'])}"
                quoted.add(passage["text"])
    if not points:
        yield from ("", "No change point was found.")
