"""The explorer's questions: `report` and `show`, and those that only the live page asks."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, TypedDict

from ...answer import Answer, Row
from ...errors import UnknownWordError
from ...meaning.targets import find_target
from ...outputs import REPORT
from ...questions.declaring import Cost, Way, question
from ...questions.parameters import Count, OutputFile, Span, Text, Texts, Word
from ...store.reader import Reader
from ...vectors.neighbourhoods import neighbours_over_time
from . import news
from . import overview as overviews
from .paths import paths

_COMPLETIONS, _NEIGHBOURS = 10, 8

Shown = Annotated[str | None, Span("The slices to show.  [default: the newest 60]", metavar="SPAN")]
Covered = Annotated[Sequence[str], Texts("A word to cover, besides those chosen.", name="word")]


class Report(TypedDict):
    file: str
    slices: int
    words: int
    bytes: int


@question(
    rows=Report,
    cost=Cost.ALL_WORDS,
    ways=Way.PYTHON | Way.SHELL,
    summary="Write one page, which needs no network, to explore the store.",
)
def report(
    reader: Reader,
    out: Annotated[Path, OutputFile("The page to write.", metavar="FILE.html", content=REPORT)],
    span: Shown = None,
    words: Covered = (),
    by: Annotated[
        Sequence[str], Texts("A kept field whose two commonest values to compare.", metavar="FIELD")
    ] = (),
) -> Answer:
    """Write one HTML page that needs no network. It covers `words`, and as many others as fit.

    by: kept fields whose two commonest values are compared. No other field's values are written.
    """
    from .report import write_report  # Every command imports this file, and few need that one.

    return write_report(reader, out, span, words, by)


@question(rows=object, cost=Cost.ALL_WORDS, ways=Way.PYTHON)
def show(reader: Reader, words: Covered = (), span: Shown = None) -> Answer:
    """For a notebook to display: the explorer on these words, or else on what changed most."""
    from .report import notebook_page

    return notebook_page(reader, words, span)


@question(rows=Row, cost=Cost.LOOKUP, ways=Way.PAGE)
def overview(reader: Reader) -> Answer:
    return Answer(overviews.overview(reader, reader.manifest.slices))


@question(rows=Row, cost=Cost.LOOKUP, ways=Way.PAGE)
def pulse(reader: Reader) -> Answer:
    return Answer(news.pulse(reader))


@question(rows=list[Row], cost=Cost.LOOKUP, ways=Way.PAGE)
def events(
    reader: Reader,
    state: Annotated[str, Text(choices=news.STATES)],
    meanings: Annotated[int, Count(least=0)],
    others: Annotated[int, Count(least=0)],
) -> Answer:
    return Answer([news.events(reader, state, meanings, others)])


@question(rows=list[Row], cost=Cost.LOOKUP, ways=Way.PAGE)
def event(reader: Reader, alert: Annotated[int, Count()]) -> Answer:
    return Answer(news.event_of(reader, alert))


@question(rows=list[Row], cost=Cost.ONE_WORD, ways=Way.PAGE)
def cohorts(reader: Reader) -> Answer:
    return Answer(overviews.cohorts(reader, reader.manifest.slices))


@question(rows=list[Row], cost=Cost.LOOKUP, ways=Way.PAGE)
def completions(reader: Reader, start: Annotated[str, Text()]) -> Answer:
    """The commonest words that start so."""
    term = reader.tokenizer.term(start)
    words = (word for word in reader.snapshot("latest").words() if word.startswith(term))
    return Answer([{"word": word} for word in islice(words, _COMPLETIONS)])


@question(rows=list[Row], cost=Cost.ONE_WORD, ways=Way.PAGE)
def find(reader: Reader, word: Word) -> Answer:
    """One row: how the store spells what a reader typed, or else what they may have meant."""
    try:
        _, spelling = find_target(reader, word)
    except UnknownWordError:
        near = reader.snapshot("latest").near_spellings(reader.tokenizer.term(word))
        reason = f"The store keeps no use of “\u2068{word}\u2069”."
        return Answer([{"word": None, "reason": reason, "near": near}])
    snapshots = reader.snapshots(reader.span(None)[::-1])
    has_vector = any(snapshot.row(spelling) is not None for _, snapshot in snapshots)
    return Answer([{"word": spelling, "hasVector": has_vector}])


@question(rows=list[Row], cost=Cost.HINDSIGHT, ways=Way.PAGE)
def neighbours(reader: Reader, word: Word, span: Annotated[str, Span()]) -> Answer:
    """The columns of `history` that need hindsight. The page does not keep the others waiting for them."""
    found = neighbours_over_time(
        reader, reader.span(span), reader.spelling(word), _NEIGHBOURS, hindsight=True
    )
    slices = found.by_slice.items()
    return Answer([{"slice": name, "count": own.uses, "neighbors": own.neighbours} for name, own in slices])


@question(rows=list[Row], cost=Cost.HINDSIGHT, ways=Way.PAGE)
def path(reader: Reader, word: Word, span: Annotated[str, Span()]) -> Answer:
    """The word in each slice that used it, and some words that were near it, as points in a plane."""
    [found] = paths(reader, reader.span(span)[-overviews.MOST_SLICES :], [reader.spelling(word)])
    return Answer(found.rows())
