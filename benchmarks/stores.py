"""Stores of the news for the benchmarks, kept in a folder so that each is learned only once."""

import subprocess
from pathlib import Path

from driftvec.daemon import Timeline
from harness import DRIFTVEC

SETTINGS = {"defaults": [], "best": ["--dim=100", "--passes=5", "--window=8", "--rate=0.17"]}


def news_store(data: Path, cache: Path, settings: str = "defaults", seed: int = 0) -> Timeline:
    """The store CACHE/SETTINGS-SEED. Delete it after a change to what is learned."""
    store = cache / f"{settings}-{seed}"
    if not store.exists():
        unfinished = store.with_suffix(".unfinished")
        flags = [*SETTINGS[settings], f"--seed={seed}", "--no-progress"]
        subprocess.run([*DRIFTVEC, "run", data / "nyt", "--store", unfinished, *flags], check=True)
        unfinished.rename(store)
    return Timeline.open(store)
