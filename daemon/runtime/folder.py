"""The temporary folder of an embedded Ray, for its logs and sockets."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

_PREFIX = "dv-"
# This file is made once the folder is locked. So a folder that has it, and no lock, was left by a dead run.
_MARK = "locked-by-driftvec"
# A Unix socket's path has at most 107 bytes, of which Ray's own names take about 70.
_LONGEST_PARENT = 20


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """A new folder, which is locked until the block is left. systemd's cleaner spares a locked folder."""
    parent = tempfile.gettempdir()
    if len(parent) > _LONGEST_PARENT:
        parent = "/tmp"
    remove_abandoned_folders(Path(parent))
    with contextlib.ExitStack() as stack:
        temporary = tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(temporary))
        # Some file systems have no locks. Without the mark, the folder is never taken for abandoned.
        with contextlib.suppress(OSError):
            stack.enter_context(_locked(folder))
            (folder / _MARK).touch()
        yield folder


def remove_abandoned_folders(parent: Path) -> None:
    """Remove the folders that this user's killed runs have left."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):
            # The mark is looked for first, so as not to take the lock of a run that is just starting.
            if folder.lstat().st_uid == os.getuid() and (folder / _MARK).is_file():
                with _locked(folder):
                    shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises `OSError` if the folder is locked already, or is a link. The lock dies with the process."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
