"""Copying a store while a daemon writes to it."""

import contextlib
import functools
import shutil
from pathlib import Path
from typing import Any

from ..errors import DamagedError, DriftvecError
from . import journal
from .durable import sync_folder, write_synced
from .manifest import FOLDERS, MANIFEST, Manifest


def back_up(store: Path, copy: Path) -> dict[str, Any]:
    """Make `copy` a store of its own: one commit of `store`, and every line acknowledged before the call."""
    Manifest.read(store)
    if copy.resolve().is_relative_to(store.resolve()):
        raise DriftvecError(f"{copy} is inside the store. Back up to another folder")
    if copy.exists() and (not copy.is_dir() or {child.name for child in copy.iterdir()} - {"lost+found"}):
        raise DriftvecError(f"{copy} is not an empty folder. Name a new one")
    folders = [copy / name for name in (*FOLDERS, journal.FOLDER)]
    try:
        for folder in folders:
            folder.mkdir(parents=True)
        while not (manifest := _copy_commit(store, copy)):
            pass
        if problems := manifest.problems(copy):
            raise DamagedError(f"{store / min(problems)} is damaged, so no backup was made")
        for folder in folders:
            sync_folder(folder)
        # The manifest comes last, so a copy that was cut short is no store.
        write_synced(copy / MANIFEST, manifest.encode())
        sync_folder(copy)
    except BaseException:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    return {"backup": str(copy), "slices": len(manifest.slices), "documents": manifest.counters.documents}


def _copy_commit(store: Path, copy: Path) -> Manifest | None:
    """None if the daemon deleted a file first. What has been copied serves the next try."""
    manifest = Manifest.read(store)
    short_lived = [*manifest.checkpoints, *manifest.slices[-1:], *manifest.rejects[-1:]]
    lines = [f"{journal.FOLDER}/{path.name}" for path in journal.segments(store)]
    wanted = [*lines, *(entry.path for entry in manifest.files())]
    try:
        with contextlib.ExitStack() as stack:
            # An open file stays readable when it is deleted.
            held = {
                path: stack.enter_context((store / path).open("rb"))
                for path in (*lines, *(entry.path for entry in short_lived))
            }
            if Manifest.read(store) != manifest:
                return None
            for path in wanted:
                if path in lines or not (copy / path).exists():
                    with held.get(path) or (store / path).open("rb") as file:
                        write_synced(copy / path, iter(functools.partial(file.read, 1 << 20), b""))
    except FileNotFoundError as error:
        if Manifest.read(store) == manifest and Path(error.filename).parent.name != journal.FOLDER:
            raise DamagedError(f"{error.filename} is missing, so no backup was made") from None
        return None
    examples = [entry.examples_path for entry in manifest.slices]
    for path in examples:
        with contextlib.suppress(FileNotFoundError):
            write_synced(copy / path, [(store / path).read_bytes()])
    for file in set(copy.glob("*/*")) - {copy / path for path in wanted + examples}:
        file.unlink()
    return manifest
