"""Checking the arguments that Python callers give to `Timeline`, so that a wrong type gets a clear error."""

import numbers
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from .errors import DriftvecError


def _refusal(name: str, wanted: str, value: Any) -> DriftvecError:
    return DriftvecError(f"{name} must be {wanted}, not {type(value).__name__}")


def text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise _refusal(name, "one string", value)
    return value


def texts(name: str, value: Any) -> list[str]:
    """One string, or any number of them. None is none."""
    if isinstance(value, str):
        return [value]
    if value is None:
        return []
    if not isinstance(value, Iterable):
        raise _refusal(name, "a string or a list of strings", value)
    return [text(f"each item of {name}", item) for item in value]


def count(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, numbers.Integral):
        raise _refusal(name, "a whole number", value)
    if int(value) < least:
        raise DriftvecError(f"{name} must be at least {least}, not {value}")
    return int(value)


def number(name: str, value: Any) -> float:
    if not isinstance(value, numbers.Real):
        raise _refusal(name, "a number", value)
    return float(value)


def is_vector(value: Any) -> bool:
    """Whether it is meant as one. `vector` checks it."""
    if isinstance(value, np.ndarray):
        return np.issubdtype(value.dtype, np.number)
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], numbers.Real)


def vector(name: str, value: Any) -> np.ndarray:
    """float64. A matrix of one row, as `embed` gives for one text, is taken as that row."""
    try:
        array = np.asarray(value)
    except ValueError:  # lists of different lengths
        raise DriftvecError(f"{name} must be one list of numbers") from None
    if array.ndim == 2 and len(array) == 1:
        array = array[0]
    if array.dtype.kind not in "iuf" or array.ndim != 1:
        raise DriftvecError(f"{name} must be one list of numbers")
    if not np.isfinite(array).all():
        raise DriftvecError(f"{name} has a number that is not finite")
    return array.astype(float)


def path(name: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise _refusal(name, "a path", value)
    return Path(value).expanduser()
