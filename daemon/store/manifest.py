"""The manifest: the one file that says what a store holds."""

import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

from ...actors.shared.settings import WORD_LISTS, Settings
from ..errors import DamagedError, DriftvecError
from .arrayfile import ArrayFile, Encoded

MANIFEST = "manifest"
FOLDERS = ("snapshots", "checkpoints", "rejects", "examples")


@dataclass(frozen=True)
class FileEntry:
    path: str  # within the store, with forward slashes
    checksum: int

    def open(self, store: Path) -> ArrayFile:
        return ArrayFile(store / self.path, self.checksum)


@dataclass(frozen=True)
class SliceEntry(FileEntry):
    name: str
    start: int
    closed: bool
    documents: int
    tokens: int
    words: int

    @property
    def examples_path(self) -> str:
        """The manifest does not list this file, so that it can be deleted."""
        return f"examples/{PurePosixPath(self.path).stem}.examples"


@dataclass
class Counters:
    documents: int = 0
    tokens: int = 0
    rejected: int = 0
    late: int = 0
    skipped: int = 0  # records that a selection passed over when they were first read
    waiting: int = 0  # of the documents, those that came ahead of their slice and are not learned yet
    lost: int = 0
    rejected_by_reason: dict[str, int] = field(default_factory=dict)


@dataclass
class Manifest:
    settings: Settings
    watch: list[str] = field(default_factory=list)
    counters: Counters = field(default_factory=Counters)
    slices: list[SliceEntry] = field(default_factory=list)  # oldest first, like the other lists
    checkpoints: list[FileEntry] = field(default_factory=list)
    rejects: list[FileEntry] = field(default_factory=list)
    lag_seconds: float | None = None  # of a live source
    checkpoint_time: float | None = None
    snapshot_time: float | None = None

    @classmethod
    def read(cls, store: Path) -> "Manifest":
        if not (store / MANIFEST).is_file():
            raise DriftvecError(
                f"there is no store at {store}. Make one with: driftvec run FILE --store {store}"
            )
        meta = ArrayFile(store / MANIFEST).meta
        settings = meta["settings"] | {name: tuple(meta["settings"][name]) for name in WORD_LISTS}
        unknown = settings.keys() - Settings.__dataclass_fields__.keys()
        if unknown:
            raise DriftvecError(
                f"{store} has the setting {min(unknown)}, from a newer driftvec. Upgrade this one"
            )
        return cls(
            Settings(**settings),
            meta["watch"],
            Counters(**meta["counters"]),
            [SliceEntry(**entry) for entry in meta["slices"]],
            [FileEntry(**entry) for entry in meta["checkpoints"]],
            [FileEntry(**entry) for entry in meta["rejects"]],
            meta["lag_seconds"],
            meta["checkpoint_time"],
            meta["snapshot_time"],
        )

    def encode(self) -> Encoded:
        # `asdict` would spend longer on a few thousand slices than the disk does on a checkpoint.
        lists = {name: list(map(vars, getattr(self, name))) for name in ("slices", "checkpoints", "rejects")}
        meta = vars(self) | lists | {"settings": asdict(self.settings), "counters": asdict(self.counters)}
        return Encoded(meta)

    def files(self) -> list[FileEntry]:
        return [*self.slices, *self.checkpoints, *self.rejects]

    def problems(self, store: Path) -> dict[str, str]:
        """Read every file in full. Returns what is wrong, by path."""
        found = {}
        for entry in self.files():
            try:
                if entry in self.rejects:
                    _check_plain(store / entry.path, entry.checksum)
                else:
                    entry.open(store).arrays()
            except (DriftvecError, OSError) as error:
                found[entry.path] = str(error)
        return found


def _check_plain(path: Path, expected: int) -> None:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    if checksum != expected:
        raise DamagedError(f"{path} is damaged: it fails its checksum")
