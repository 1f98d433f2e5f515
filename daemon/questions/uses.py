"""`uses`: a word's uses, each with its passage and its sense."""

from collections.abc import Iterable
from typing import Annotated, TypedDict

from ..answer import Answer, Row
from ..meaning.targets import find_target
from ..store.reader import Reader
from ..tables import offset_in_csv, quotation, without
from .declaring import Arguments, Cost, question
from .parameters import Count, InSpan, Labels, Model, Switch, Target, Where, encoder_named, most_rows


class Passage(TypedDict):
    slice: str
    time: str | None
    id: str | None
    text: str
    fields: dict[str, str | list[str]]


class Use(Passage):
    """The word is `text[start:end]`. A use in a slice without a concordance has no sense."""

    start: int
    end: int
    sense: int | None
    probability: float | None
    label: str | None


@question(
    rows=list[Use],
    cost=Cost.SENSES,
    summary="Uses of WORD as they were written, each with its sense, chosen at random and in order of time.",
)
def uses(
    reader: Reader,
    word: Target,
    span: InSpan = None,
    k: Annotated[int | None, Count("How many uses.  [default: 10, or all]")] = None,
    *,
    all: Annotated[bool, Switch("Every use.")] = False,
    sense: Annotated[int | None, Count("Only the uses of the sense with this number.")] = None,
    where: Where = (),
    labels: Labels = None,
    encoder: Model = None,
) -> Answer:
    """`k` (10) uses of a word or another target, chosen at random and given in order of time.

    Each has its passage, the word's characters in it, and its sense as `senses` numbers them.
    """
    from threadpoolctl import threadpool_limits

    from ..meaning.senses.inventory import SenseOptions, inventories  # These load numba.
    from ..meaning.uses import UseChooser

    reader, spelling = find_target(reader, word)
    options = SenseOptions(labels=labels or (), encoder=encoder_named(encoder))
    [inventory] = inventories(reader, [spelling], options)
    chooser = UseChooser(reader, spelling, inventory, sense)
    with threadpool_limits(1, "blas"):  # The matrices are so small that more threads only wait.
        return chooser.answer(reader.span(span), where, most_rows(k, all))


@uses.as_columns
def _columns(rows: list[Row]) -> list[Row]:
    return [
        row | {name: offset_in_csv(row["text"], row[name]) for name in ("start", "end")}
        for row in without(rows, "fields")
    ]


@uses.as_text
def _text(rows: list[Row], arguments: Arguments) -> Iterable[str]:
    for row in rows:
        sense = row["label"] or f"sense {row['sense']}"
        yield quotation(row, arguments["word"]) + (
            f"  {sense}, {row['probability']:.2f}" if row["sense"] else ""
        )
