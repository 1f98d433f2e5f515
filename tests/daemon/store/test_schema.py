"""Stored metadata is never guessed at."""

import dataclasses

import pytest

from driftvec.daemon import DriftvecError, Timeline
from driftvec.daemon.store import upgrade
from driftvec.daemon.store.arrayfile import ArrayFile, Encoded
from driftvec.daemon.store.schema import Manifest
from support import make_store


@pytest.fixture
def store(tmp_path):
    return make_store(tmp_path, {2000: {"a": [1, 0]}})


def edit_manifest(store, edit):
    meta = ArrayFile(store / "manifest").meta
    edit(meta)
    (store / "manifest").write_bytes(b"".join(Encoded(meta)))


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda meta: meta["settings"].pop("window"), "missing required field `window`"),
        (lambda meta: meta["counters"].pop("late"), "missing required field `late`"),
        (lambda meta: meta["slices"][0].pop("tokens"), "missing required field `tokens`"),
        (lambda meta: meta["settings"].update(colour="red"), "unknown field `colour`"),
        (lambda meta: meta["counters"].update(novel=1), "unknown field `novel`"),
        (lambda meta: meta["settings"].update(dim="wide"), "settings.dim"),
    ],
)
def test_a_field_that_is_missing_unknown_or_of_another_type_is_named(store, edit, complaint):
    edit_manifest(store, edit)
    with pytest.raises(DriftvecError, match=complaint):
        Timeline.open(store)


def test_a_setting_that_version_1_lacks_gets_the_upgrades_value_and_not_the_default(store, monkeypatch):
    settings = Manifest.read(store).settings
    file = ArrayFile(store / "manifest")
    file.version = 1
    del file.meta["settings"]["window"]
    with pytest.raises(DriftvecError, match="window"):
        Manifest.of(file)
    monkeypatch.setitem(upgrade.SETTINGS_ADDED_IN_2, "window", settings.window + 1)
    expected = dataclasses.replace(settings, **upgrade.SETTINGS_ADDED_IN_2)
    assert Manifest.of(file).settings == expected
