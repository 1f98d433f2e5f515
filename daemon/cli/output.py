"""Answers as a table, JSON or CSV. Words come from other people's text, so they are kept as mere text."""

import csv
import json
import sys
import unicodedata
from typing import Any

import click

Row = dict[str, Any]


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() or character in "\u200c\u200d" else ascii(character)[1:-1]
        for character in text
    )


def show_json(value: Any) -> None:
    # Python indents JSON ten times more slowly than it writes it.
    click.echo(json.dumps(value, indent=None if isinstance(value, list) and len(value) > 1000 else 2))


def show_rows(rows: list[Row], as_json: bool, as_csv: bool = False) -> None:
    if as_json and as_csv:
        raise click.UsageError("choose one of --json and --csv")
    if as_json:
        show_json(rows)
    elif as_csv and rows:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            [list(rows[0]), *([_spreadsheet_cell(value) for value in row.values()] for row in rows)]
        )
    elif rows:
        is_number = [any(type(row[name]) in (int, float) for row in rows) for name in rows[0]]
        _show_table(
            [
                list(rows[0]),
                *(
                    [_cell(value, ".1e" if name.endswith("_value") else ".3f") for name, value in row.items()]
                    for row in rows
                ),
            ],
            is_number,
        )


def show_fields(fields: Row, as_json: bool) -> None:
    if as_json:
        show_json(fields)
    else:
        _show_table([[name, _cell(value, "g")] for name, value in fields.items()], [False, False])


def _cell(value: Any, real: str = ".3f") -> str:
    if isinstance(value, list):
        return " ".join(map(_cell, value))
    if isinstance(value, float):
        return format(value, real)
    return "-" if value is None else printable(str(value))


def _spreadsheet_cell(value: Any) -> Any:
    if not isinstance(value, str | list):
        return value
    text = _cell(value)
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.category(character) in ("Mn", "Cf")
        else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
    )


def _show_table(lines: list[list[str]], is_number: list[bool]) -> None:
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for text, width, right in zip(line, widths, is_number, strict=True):
            padding = " " * (width - _width(text))
            cells.append(padding + text if right else text + padding)
        click.echo("  ".join(cells).rstrip())
