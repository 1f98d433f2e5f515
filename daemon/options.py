"""The options of one run. Unlike the model's settings, they may differ from run to run."""

from dataclasses import dataclass
from typing import Literal

from ..actors.settings import setting


@dataclass(frozen=True)
class Options:
    text_field: str = setting("text", "Field or column that holds the text; a.b looks inside a.")
    time_field: str = setting("time", "Field or column that holds the date.")
    format: Literal["auto", "jsonl", "csv", "tsv", "text"] = setting(
        "auto", "Format of the input; auto goes by a file's extension."
    )
    encoding: str = setting("", "Encoding of the files, if not UTF-8 or marked by a byte-order mark.")
    date_order: Literal["auto", "dmy", "mdy"] = setting(
        "auto", "How to read 01/02/2020; auto stops if the choice would change the slice."
    )
    late: Literal["refuse", "learn"] = setting(
        "refuse", "What to do with files that predate the open slice; learn puts them in that slice."
    )
    allow_future: bool = setting(False, "Accept records dated more than a day ahead.")
    overwrite: bool = setting(False, "Start the store afresh.")
    watch: tuple[str, ...] = setting((), "A word that is never evicted. The store keeps the last list given.")
    learners: int = setting(0, "Learner actors; 0 means one for each core. Never changes the result.", low=0)
    progress: bool = setting(True, "Show a progress bar on standard error.")
    checkpoint_seconds: float = setting(10.0, "Least time between checkpoints.", low=0)
