"""How a question is declared. The shell, `Timeline`, HTTP and Ray Client are built from the declarations.

A question is a function in a file of this folder, where `catalogue.py` finds it. It is given a `Reader` and
its parameters, each annotated with its kind from `parameters.py`, and returns an `Answer`. It neither prints
nor logs. Its docstring is that of its method of `Timeline`. `uses.py` is a short example.
"""

import inspect
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, Flag, auto
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec

from ..answer import Answer, Row
from ..store.reader import Reader
from ..tables import record_lines, table_lines, without
from .parameters import Details, File, Kind

Parameters = ParamSpec("Parameters")
Arguments = Mapping[str, Any]  # by their names in Python
_AsText = Callable[[Any, Arguments], Iterable[str]]
_AsColumns = Callable[[list[Row]], list[Row]]


class Cost(Enum):
    """The HTTP server gives each cost its own workers, so a cheap question never waits behind a dear one."""

    LOOKUP = auto()  # milliseconds. Its answers are never remembered
    ONE_WORD = auto()  # it reads one word's passages
    SENSES = auto()  # it finds a word's senses, which its process then remembers
    ALL_WORDS = auto()  # it reads whole slices
    HINDSIGHT = auto()  # it estimates slices' vectors, which its process then remembers


_Costs = Callable[[Arguments], Cost]


class Way(Flag):
    """Where a question can be asked."""

    PYTHON = auto()  # as a method of `Timeline`, and through Ray Client
    SHELL = auto()
    HTTP = auto()  # at /api/NAME
    PAGE = auto()  # at /explorer/NAME, which is the explorer's own and no part of the API


class Parameter(NamedTuple):
    name: str  # in Python
    kind: Kind
    default: Any

    @property
    def public_name(self) -> str:
        """In the shell and over HTTP."""
        return self.kind.name or self.name.rstrip("_").replace("_", "-")

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty


class Question(Generic[Parameters]):
    """Call it as the function that was declared. It checks the arguments first."""

    def __init__(
        self,
        function: Callable[Concatenate[Reader, Parameters], Answer],
        rows: Any,
        cost: Cost,
        ways: Way,
        summary: str,
        if_empty: str,
        not_in_csv: Sequence[str],
        writes: bool,
    ) -> None:
        self._function, self.name, self.doc = function, function.__name__, inspect.getdoc(function) or ""
        self.rows, self.ways, self.if_empty = rows, ways, if_empty
        self.cost: _Costs = lambda arguments: cost
        self.writes = writes
        self.summary = summary or self.doc.partition("\n\n")[0]
        _reader, *declared = inspect.signature(function).parameters.values()
        self.signature = inspect.Signature(declared)
        self.parameters = [
            Parameter(each.name, each.annotation.__metadata__[0], each.default) for each in declared
        ]
        names_a_file = any(isinstance(parameter.kind, File) for parameter in self.parameters)
        if names_a_file and ways & (Way.HTTP | Way.PAGE):
            raise TypeError(f"{self.name} names a file, so it must not be served over HTTP")
        self.columns: _AsColumns = lambda rows: without(rows, *not_in_csv)
        self.text: _AsText = self._plain_text

    @property
    def is_list(self) -> bool:
        return typing.get_origin(self.rows) is list

    @property
    def public_parameters(self) -> list[Parameter]:
        """Those of the shell."""
        return [parameter for parameter in self.parameters if not isinstance(parameter.kind, Details)]

    @property
    def served_parameters(self) -> list[Parameter]:
        """Those of HTTP."""
        return [parameter for parameter in self.public_parameters if not parameter.kind.is_local]

    def __call__(self, reader: Reader, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Answer:
        checked = self.checked(*arguments, **keywords)
        notes = [note for kind, value in self.values(checked) for note in kind.notes(reader, value)]
        answer = self._function(reader, *checked.args, **checked.kwargs)
        return Answer(answer.rows, notes + answer.notes)

    def json_answer(self, reader: Reader, arguments: Arguments) -> Answer:
        """For the shell and HTTP, which get rows even where Python would get a matrix."""
        details = {name: True for name, kind, _ in self.parameters if isinstance(kind, Details)}
        ask: Any = self
        return ask(reader, **arguments, **details)

    def checked(self, *arguments: Any, **keywords: Any) -> inspect.BoundArguments:
        """All the arguments, the defaults too, as the function is to get them."""
        try:
            bound = self.signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{self.name}(): {error}") from None
        bound.apply_defaults()
        for name, kind, default in self.parameters:
            if not (bound.arguments[name] is None and default is None):
                bound.arguments[name] = kind.checked(name, bound.arguments[name])
        return bound

    def values(self, checked: inspect.BoundArguments) -> Iterator[tuple[Kind, Any]]:
        """The arguments that are not None, each with its kind."""
        for name, kind, _ in self.parameters:
            if checked.arguments[name] is not None:
                yield kind, checked.arguments[name]

    def costs(self, function: _Costs) -> _Costs:
        """Declare the cost of a question for which it depends on the arguments."""
        self.cost = function
        return function

    def as_columns(self, function: _AsColumns) -> _AsColumns:
        """Declare how the rows are flattened for CSV, and for the shell's table."""
        self.columns = function
        return function

    def as_text(self, function: _AsText) -> _AsText:
        """Declare the lines that the shell prints for the rows, in place of a plain table."""
        self.text = function
        return function

    def _plain_text(self, rows: Any, arguments: Arguments) -> Iterable[str]:
        return table_lines(self.columns(rows)) if self.is_list else record_lines(rows)


def question(
    *,
    rows: Any,
    cost: Cost,
    ways: Way = Way.PYTHON | Way.SHELL | Way.HTTP,
    summary: str = "",
    if_empty: str = "",
    not_in_csv: Sequence[str] = (),
    writes: bool = False,
) -> Callable[[Callable[Concatenate[Reader, Parameters], Answer]], Question[Parameters]]:
    """Declare a question, which takes the function's name.

    rows: the type of the answer's JSON: a `TypedDict`, or a list of one. OpenAPI describes it.
    summary: for the shell's help and OpenAPI. By default it is the docstring's first paragraph.
    if_empty: what the shell says in place of an empty table.
    not_in_csv: fields that fit into no cell, such as passages. A plain table leaves them out too.
    writes: it changes the store. So HTTP takes it only as a POST with the token, and Ray Client refuses it.
    """
    return lambda function: Question(function, rows, cost, ways, summary, if_empty, not_in_csv, writes)
