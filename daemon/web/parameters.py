"""A request's parameters. They are a command's own arguments and flags, and click checks them."""

import math
from collections.abc import Sequence
from typing import Any

import click

from ..errors import DriftvecError
from .limits import MOST_K, MOST_PARAMETERS


def name_of(parameter: click.Parameter) -> str:
    return parameter.opts[0].lstrip("-")


def _repeats(parameter: click.Parameter) -> bool:
    return parameter.multiple or parameter.nargs == -1


def arguments_from(query: Sequence[tuple[str, str]], parameters: Sequence[click.Parameter]) -> dict[str, Any]:
    """Those that were given, by their names in Python."""
    if len(query) > MOST_PARAMETERS:
        raise DriftvecError(f"a request may have at most {MOST_PARAMETERS} parameters")
    texts: dict[str, list[str]] = {name_of(parameter): [] for parameter in parameters}
    for name, text in query:
        spelled = name.replace("_", "-")
        if spelled not in texts:
            raise DriftvecError(f"there is no parameter {name!r}. There are: {', '.join(texts) or 'none'}")
        texts[spelled].append(text)

    arguments = {}
    for parameter in parameters:
        name = name_of(parameter)
        values = [_value(parameter, text) for text in texts[name]]
        if len(values) > 1 and not _repeats(parameter):
            raise DriftvecError(f"{name} is given {len(values)} times, and takes one value")
        if values:
            arguments[parameter.name] = values if _repeats(parameter) else values[0]
        elif parameter.required:
            raise DriftvecError(f"the parameter {name} is missing")
    if arguments.get("k", 0) > MOST_K:
        raise DriftvecError(f"k may be at most {MOST_K:,} over HTTP. The command line has no such limit")
    return arguments


def _value(parameter: click.Parameter, text: str) -> Any:
    if parameter.type.name == "boolean" and not text:  # a bare flag, as in ?all
        return True
    try:
        value = parameter.type.convert(text, parameter, None)
    except click.BadParameter as error:
        raise DriftvecError(f"invalid value for {name_of(parameter)}: {error.message}") from None
    if isinstance(value, float) and math.isnan(value):  # which passes any check of a range
        raise DriftvecError(f"invalid value for {name_of(parameter)}: {text!r} is not a number")
    return value


def described(parameter: click.Parameter) -> dict[str, Any]:
    """As OpenAPI describes a parameter. A type that is not known here, such as a path, is an error."""
    kind = parameter.type
    schema: dict[str, Any]
    if isinstance(kind, click.Choice):
        schema = {"type": "string", "enum": list(kind.choices)}
    elif isinstance(kind, click.IntRange | click.FloatRange):
        most = MOST_K if parameter.name == "k" else kind.max
        bounds = {name: own for name, own in (("minimum", kind.min), ("maximum", most)) if own is not None}
        schema = {"type": "integer" if isinstance(kind, click.IntRange) else "number", **bounds}
    else:
        types = {"text": "string", "numbers": "string", "boolean": "boolean", "integer": "integer"}
        schema = {"type": types[kind.name]}
    if isinstance(parameter.default, str | int | float):
        schema["default"] = parameter.default
    return {
        "name": name_of(parameter),
        "in": "query",
        "required": parameter.required,
        "description": getattr(parameter, "help", None) or "",
        "schema": {"type": "array", "items": schema} if _repeats(parameter) else schema,
    }
