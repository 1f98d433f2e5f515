"""The exact vectors that a question is answered in. An open slice's change under its name."""

from dataclasses import dataclass

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from ..store.schema import SliceEntry
from ..store.snapshot import Snapshot


@dataclass(frozen=True)
class Version:
    """Its name is the slice's, `@`, and the snapshot's checksum.

    In hindsight, `-` and a checksum of all the files that the vectors were estimated from come after that.
    """

    name: str
    snapshot: Snapshot


def version_name(entry: SliceEntry) -> str:
    return f"{entry.name}@{entry.checksum:08x}"


def version_at(reader: Reader, at: Slice, hindsight: bool = False) -> Version:
    """at: a slice's name, or a version's, which is refused unless the slice still has that version."""
    slice_name, is_exact, _ = str(at).partition("@")
    entry = reader.entry(slice_name)
    if hindsight:
        from .hindsight import in_hindsight

        snapshot, checksum = in_hindsight(reader, entry)
        version = Version(f"{version_name(entry)}-{checksum:08x}", snapshot)
    else:
        version = Version(version_name(entry), reader.load(entry))
    if is_exact and at != version.name:
        raise DriftvecError(
            f"the store has no version {at!r}. {'In hindsight, slice' if hindsight else 'Slice'} "
            f"{entry.name} is now {version.name}"
        )
    return version
