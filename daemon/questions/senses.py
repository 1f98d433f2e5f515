"""`senses`: a word's senses, with their shares of its uses in each slice."""

from collections.abc import Iterable
from typing import Annotated, TypedDict

from ..answer import Answer, Row
from ..errors import DriftvecError
from ..meaning.evidence import evidence_in
from ..meaning.targets import find_target
from ..store.reader import Reader
from ..tables import quotation, table_lines
from .declaring import Arguments, Cost, question
from .parameters import Adjust, Count, InSpan, Labels, Model, Target, Where, encoder_named
from .uses import Use

_MOST_SENSES = 20


class Sense(TypedDict):
    sense: int
    label: str | None
    words: list[str]
    uses: int
    # By slice. `low` and `high` are the ends of the share's 95% interval.
    shares: dict[str, float]
    counts: dict[str, int]
    low: dict[str, float]
    high: dict[str, float]
    examples: list[Use]


@question(
    rows=list[Sense],
    cost=Cost.SENSES,
    summary="WORD's senses, each with its typical words, its best passages, and its share in each slice.",
)
def senses(
    reader: Reader,
    word: Target,
    span: InSpan = None,
    k: Annotated[int, Count("The most senses to tell apart. Labels overrule it.")] = 8,
    *,
    where: Where = (),
    adjust: Adjust = (),
    labels: Labels = None,
    encoder: Model = None,
) -> Answer:
    """The senses of a word or another target, each with its words, its best passages, and its shares.

    They are found in the whole store. `span`, `where` and `adjust` choose and weigh the uses that count.
    `labels` are rows of `uses`, or a file of them. Each label that they have becomes a sense.
    """
    if k > _MOST_SENSES:
        raise DriftvecError(f"a word can be split into at most {_MOST_SENSES} senses, not {k}")
    reader, spelling = find_target(reader, word)
    evidence = evidence_in(reader, reader.span(span), encoder_named(encoder))
    [count] = evidence.senses([spelling], k, where, adjust, labels or ())
    return count.answer()


@senses.as_columns
def _columns(rows: list[Row]) -> list[Row]:
    return [
        {"sense": row["sense"], "words": row["words"], **row["shares"], "label": row["label"]}
        | {
            f"{name} {column}": value
            for column, field in (("count", "counts"), ("low", "low"), ("high", "high"))
            for name, value in row[field].items()
        }
        for row in rows
    ]


@senses.as_text
def _text(rows: list[Row], arguments: Arguments) -> Iterable[str]:
    for row in rows:
        label = f" ({row['label']})" if row["label"] else ""
        yield f"sense {row['sense']}{label}, {row['uses']:,} uses: {' '.join(row['words'])}"
        yield from (f"  {quotation(example, arguments['word'])}" for example in row["examples"])
        yield ""
    yield from table_lines(
        [
            {"slice": name, "uses": sum(row["counts"][name] for row in rows)}
            | {f"sense {row['sense']}": _share_with_interval(row, name) for row in rows}
            for name in (rows[0]["shares"] if rows else [])
        ]
    )


def _share_with_interval(row: Row, name: str) -> str:
    return f"{row['shares'][name]:4.0%} ({100 * row['low'][name]:.0f}-{100 * row['high'][name]:.0f})"
