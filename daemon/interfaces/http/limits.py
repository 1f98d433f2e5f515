"""What the server refuses to go beyond. docs/http.md states these."""

from dataclasses import dataclass

from ...questions.declaring import Cost

MOST_K = 1000
MOST_PARAMETERS = 100
MOST_CONNECTIONS = 512
REMEMBERED_BYTES = 32 << 20  # of the answers that workers gave


@dataclass(frozen=True)
class Tier:
    """Questions of about the same cost. Each tier has its own workers, so none waits for another."""

    name: str
    workers: int
    most_waiting: int  # with those that are being answered
    niceness: int | None  # of its worker processes. With None, its workers are threads of the server


TIERS = {
    Cost.LOOKUP: Tier("look-ups", workers=2, most_waiting=128, niceness=None),
    # These have one worker each, so that what a process remembers is worked out once.
    Cost.ONE_WORD: Tier("questions about one word", workers=1, most_waiting=32, niceness=5),
    Cost.SENSES: Tier("questions about senses", workers=1, most_waiting=32, niceness=5),
    Cost.HINDSIGHT: Tier("questions in hindsight", workers=1, most_waiting=32, niceness=7),
    Cost.ALL_WORDS: Tier("questions about all words", workers=1, most_waiting=8, niceness=10),
}
