"""The commands that say what changed."""

import logging
from pathlib import Path
from typing import Any

import click

from ..analysis.drift import SCORES
from ..timeline import Timeline
from .output import Row, printable, show_fields, show_rows
from .shared_options import at_option, csv_option, json_option, k_option, store_option

log = logging.getLogger(__name__)


def without(rows: list[Row], *names: str) -> list[Row]:
    return [{name: value for name, value in row.items() if name not in names} for row in rows]


def _note_warm_up(rows: list[Row]) -> None:
    if rows and rows[0]["warm_up"]:
        log.warning("Note: this includes the model's warm-up, where tests are weaker and neighbours rough.")


@click.command()
@click.option(
    "--from", "from_", metavar="SPAN", help="A slice, a period or FIRST..LAST.  [default: the five before]"
)
@click.option(
    "--to", default="latest", show_default=True, metavar="SPAN", help="The span to compare it with."
)
@click.option("-k", type=click.IntRange(1), help="How many words.  [default: 10, or all]")
@click.option("--all", is_flag=True, help="Every tested word, significant or not, without neighbours.")
@click.option(
    "--min-effect", default=0.0, type=click.FloatRange(0), help="Leave out smaller changes; try 0.2."
)
@click.option(
    "--max-q", default=0.05, show_default=True, type=click.FloatRange(0, 1), help="What is significant."
)
@click.option(
    "--score",
    default=SCORES[0],
    show_default=True,
    type=click.Choice(SCORES),
    help="Rank by the context test, or by squared or cosine distance, significant or not.",
)
@store_option
@json_option
@csv_option
def drift(store: Path, as_json: bool, as_csv: bool, **arguments: Any) -> None:
    """The words whose use changed, the surest first, with the neighbours that they lost and gained."""
    rows = Timeline.open(store).drift(**arguments)
    _note_warm_up(rows)
    if not rows:
        log.info(
            "No word passes. --all lists those that were tested: the words in 10 documents of each span."
        )
    hidden = ("warm_up", *["before", "after"] * arguments["all"])
    show_rows(rows if as_json or as_csv else without(rows, *hidden), as_json, as_csv)


@click.command()
@at_option
@k_option
@store_option
@json_option
@csv_option
def trending(at: str, k: int, store: Path, as_json: bool, as_csv: bool) -> None:
    """The words that moved in a slice, and came together more often than in the one before."""
    rows = Timeline.open(store).trending(at, k)
    _note_warm_up(rows)
    if not as_json:
        rows = [row | {"edges": [edge["word"] for edge in row["edges"]]} for row in without(rows, "warm_up")]
    show_rows(rows, as_json, as_csv)


@click.command()
@click.argument("word")
@k_option
@store_option
@json_option
@csv_option
def history(word: str, k: int, store: Path, as_json: bool, as_csv: bool) -> None:
    """WORD's drift and neighbours, slice by slice, with examples from each side of its change points."""
    rows = Timeline.open(store).history(word, k)
    if as_json or as_csv:
        show_rows(rows if as_json else without(rows, "examples"), as_json, as_csv)
        return
    table = [
        {name: row[name] for name in ("slice", "count", "drift", "effect")}
        | {
            "note": "change" if row["change_point"] else "warm-up" * row["warm_up"],
            "neighbors": row["neighbors"],
        }
        for row in rows
    ]
    show_rows(table, as_json=False)
    for row in rows:
        for side, heading in (("before", "Before"), ("after", "From")):
            if passages := row["examples"][side]:
                click.echo(
                    f"\n{heading} {row['slice']}:" + "".join(f"\n  {printable(text)}" for text in passages)
                )


@click.command()
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False), metavar="FILE.html", help="The page to write."
)
@click.option("--span", metavar="SPAN", help="The slices to show.  [default: the newest 60]")
@click.option("--word", "words", multiple=True, help="A word to cover, besides those chosen.")
@store_option
@json_option
def report(out: str, span: str | None, words: tuple[str, ...], store: Path, as_json: bool) -> None:
    """Write one page, which needs no network, to explore the store."""
    show_fields(Timeline.open(store).report(out, span, words), as_json)


COMMANDS = (drift, trending, history, report)
