"""Whatever worked with the released commit 66dbd07 still works. Things may be added, but none may go.

record_surface.py wrote the data file from that commit. It is never edited, nor recorded from later code.
"""

from pathlib import Path

import pytest
from promises.surface import Surface, describe

RELEASED = Surface.from_json(Path(__file__).with_name("surface_66dbd07.json").read_text())

# The only defaults that may differ from the release's. `drift` uses its best score unless it is told which.
FREE_DEFAULTS = {"driftvec drift --score", "Timeline.drift score"}


@pytest.fixture(scope="module")
def today(learned, corpus, tmp_path_factory):
    return describe(learned, corpus, tmp_path_factory.mktemp("surface"))


def test_all_that_the_release_offered_is_still_there(today):
    gone = sorted(RELEASED.offers - today.offers)
    assert not gone, "no longer true:\n" + "\n".join(gone)


def test_a_default_changes_only_where_that_is_listed(today):
    assert FREE_DEFAULTS.issubset(RELEASED.defaults)
    changed = {}
    for name, released in RELEASED.defaults.items():
        now = today.defaults.get(name, "(no default)")
        if now != released and name not in FREE_DEFAULTS:
            changed[name] = f"was {released!r}, is {now!r}"
    assert changed == {}


def test_no_command_or_function_needs_an_argument_that_it_did_not(today):
    newly_required = [
        f"{owner} {name}"
        for owner, released in RELEASED.requires.items()
        for name in today.requires.get(owner, [])
        if name not in released
    ]
    assert newly_required == []
