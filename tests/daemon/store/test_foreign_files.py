"""Nothing is deleted that driftvec did not make."""

import pytest

from driftvec.actors.shared.settings import Settings
from driftvec.daemon import DriftvecError, Timeline, learn
from driftvec.daemon.store.backup import back_up
from driftvec.daemon.store.writer import StoreWriter
from support import contents, make_store

SLICES = {2000: {"a": [1, 0]}, 2001: {"a": [0, 1]}}


def write_files(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"somebody's {path}")
    return contents(folder)


def test_a_backup_to_a_fresh_disk_leaves_its_lost_and_found_alone(tmp_path):
    disk = tmp_path / "disk"
    recovered = write_files(disk, "lost+found/#1234")
    back_up(make_store(tmp_path / "store", SLICES), disk)
    assert recovered.items() <= contents(disk).items()
    assert Timeline.open(disk).slices == ["2000", "2001"]
    make_store(disk, SLICES)
    assert recovered.items() <= contents(disk).items()


def test_a_backup_that_fails_removes_only_what_it_made(tmp_path):
    store, disk = make_store(tmp_path / "store", SLICES), tmp_path / "disk"
    recovered = write_files(disk, "lost+found/#1234")
    min((store / "snapshots").iterdir()).write_bytes(b"damaged")
    with pytest.raises(DriftvecError, match="damaged, so no backup was made"):
        back_up(store, disk)
    assert contents(disk) == recovered
    assert [child.name for child in disk.iterdir()] == ["lost+found"]


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    "paths",
    [
        ["manifest", "scratch/notes.txt"],
        ["manifest", "lock", "scratch/notes.txt", "journal/2001.journal", "snapshots/a-0123abcd.snapshot"],
        ["manifest/notes.txt", "scratch/notes.txt"],
        ["lock", "scratch/notes.txt"],
    ],
    ids=" ".join,
)
def test_a_folder_that_only_has_a_stores_names_is_refused_untouched(corpus, tmp_path, paths, overwrite):
    before = write_files(tmp_path, *paths)
    with pytest.raises(DriftvecError, match="not a store"):
        learn(corpus, tmp_path, overwrite=overwrite)
    assert contents(tmp_path) == before


def test_a_store_whose_manifest_is_ruined_can_still_be_overwritten(tmp_path):
    (make_store(tmp_path, SLICES) / "manifest").write_bytes(bytes(100))
    with StoreWriter(tmp_path) as store:
        with pytest.raises(DriftvecError, match="manifest is damaged"):
            store.stored()
        store.begin(None, Settings(), [])
    assert Timeline.open(tmp_path).slices == []
