"""The questions that a running daemon answers for other processes.

A question is a method or a property of `Timeline`. One line in `QUESTIONS` makes it a method of the query
actor, and of the timeline that `connect` returns.
"""

from enum import Enum, auto


class Kind(Enum):
    """How a question travels. The daemon may be on another machine, so files have to be sent."""

    METHOD = auto()  # only its arguments and its answer travel
    PROPERTY = auto()  # the query actor has it as a method without arguments
    WRITES_FILE = auto()  # its first argument names a file to write, and its answer has that as "file"
    EXPORT = auto()  # it is `export`. The client makes an update itself, since it has the earlier files
    EVALUATION = auto()  # it is `eval`, whose files the client reads and sends


QUESTIONS = {
    "slices": Kind.PROPERTY,
    "status": Kind.METHOD,
    "vector": Kind.METHOD,
    "vectors": Kind.METHOD,
    "embed": Kind.METHOD,
    "contains": Kind.METHOD,
    "similar": Kind.METHOD,
    "align": Kind.METHOD,
    "history": Kind.METHOD,
    "drift": Kind.METHOD,
    "compare": Kind.METHOD,
    "senses": Kind.METHOD,
    "uses": Kind.METHOD,
    "frequency": Kind.METHOD,
    "alerts": Kind.METHOD,
    "trending": Kind.METHOD,
    "similarity": Kind.METHOD,
    "verify": Kind.METHOD,
    "export": Kind.EXPORT,
    "report": Kind.WRITES_FILE,
    "eval": Kind.EVALUATION,
}

# The public names of `Timeline` that are not questions, each with the reason.
LEFT_OUT = {
    "open": "the daemon has its store open already",
    "refresh": "the query actor takes in each commit by itself",
    "erase": "it changes the store, and a client may only read",
    "show": "its answer is no builtin. `report` sends the same page as a file",
}
