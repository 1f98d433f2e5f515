"""The command that reads the log of alerts."""

from pathlib import Path

import click

from ..timeline import Timeline
from .output import printable, show_example, show_rows, without
from .shared_options import csv_option, json_option, store_option


@click.command()
@click.option(
    "--after", default=0, type=click.IntRange(0), metavar="ID", help="Only the alerts after this one."
)
@click.option("-k", type=click.IntRange(1), help="Only the newest so many.  [default: all]")
@store_option
@json_option
@csv_option
def alerts(after: int, k: int | None, store: Path, as_json: bool, as_csv: bool) -> None:
    """The alerts that live runs have raised, oldest first, each with when it began and its passages."""
    rows = Timeline.open(store).alerts(after, k)
    if as_json or as_csv:
        show_rows(rows if as_json else without(rows, "examples", "baseline_examples"), as_json, as_csv)
        return
    for row in rows:
        click.echo(
            printable(f"{row['id']}  {row['slice']}  {row['kind']}  {row['word']}  since {row['since']}")
        )
        for example in row["examples"]:
            show_example(example, row["word"], indent="    ")
    if not rows:
        click.echo(
            f"No alerts after {after}." if after else "No alerts. Only a live source raises them.", err=True
        )
