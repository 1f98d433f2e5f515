"""Writing the newest checkpoint again, without what is erased."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from ...actors.concordance import Concordance
from ...actors.evidence.stored import StoredConcordance
from ...actors.ingest import Ingest
from ...actors.shared.messages import INPUT, OUTPUT, State
from ...actors.shared.origin import Origin
from ...actors.shared.settings import Settings
from ...actors.text.reservoir import Reservoir
from ...actors.text.words import Words
from ...actors.usage import without_examples
from ..sources.live.position import LivePosition
from ..store.layout import GIVEN
from ..store.schema import Progress
from ..training.recent import FirstPass, packed_steps, unpacked_steps
from .hashes import without_details
from .target import Target


def states_without(states: dict[str, State], settings: Settings, target: Target) -> dict[str, State]:
    """states: by the name of the checkpoint's part."""
    if GIVEN in states:
        return {GIVEN: _given_without(states[GIVEN], target)}
    states = dict(states)
    ingest = Ingest(settings)
    ingest.restore(states["ingest"])

    # 1. The open slice's passages, and its text for the further passes.
    if settings.examples:
        concordance = Concordance(settings)
        concordance.restore(states["concordance"])
        stored = StoredConcordance(concordance.arrays())
        of_documents = target.passages_of_documents(stored)
        has_all_text = len(stored.tokens) == ingest.tokens()[1]
        if target.documents:
            ingest.erase_documents(stored if has_all_text else None, np.flatnonzero(of_documents))
        concordance.erase(of_documents | target.passages_with_words(stored))
        states["concordance"] = concordance.state()
    elif target.documents:
        ingest.erase_documents(None, np.zeros(0, np.int64))

    # 2. The words, and their vectors. With hierarchical softmax, the output rows are not words.
    rows = target.words_among(states["ingest"]["words"].tobytes())
    ingest.erase_words(rows)
    states["ingest"] = ingest.state()
    for group in range(settings.groups):
        own_rows = rows[rows % settings.groups == group] // settings.groups
        for table in (INPUT,) if settings.objective == "hs" else (INPUT, OUTPUT):
            if len(own_rows):
                vectors = states[f"{table}{group}"]["vectors"].copy()
                vectors[own_rows] = 0
                states[f"{table}{group}"] = states[f"{table}{group}"] | {"vectors": vectors}

    # 3. Text that does not say which document it is from goes altogether.
    for group in range(settings.groups if settings.has_sums else 0):
        states[f"usage{group}"] = without_examples(states[f"usage{group}"])
    if "tree" in states:
        states["tree"] = states["tree"] | Reservoir(0, settings.count_half_life, settings.seed).state()
    return states


def _given_without(given: State, target: Target) -> State:
    words = Words.spelled(given["words"].tobytes() + b" ")
    rows = np.delete(np.arange(len(words)), target.words_among(words.spellings.tobytes()))
    return {"words": words.take(rows).spellings[:-1], "vectors": given["vectors"][rows]}


def progress_without(progress: Progress, target: Target) -> Progress:
    positions = {name: _position_without(own, target) for name, own in progress.positions.items()}
    return replace(progress, positions=positions)


def _position_without(stored: Any, target: Target) -> Any:
    """A live source's position holds the documents that wait for their slice."""
    if not isinstance(stored, dict) or not stored.get("waiting"):
        return stored
    position = LivePosition.from_stored(stored)
    # A position of format version 1 has no origins, and is given none.
    origins, no_origin = iter(position.waiting_origins), Origin(0, "", "", "", (), False)
    waiting, new_origins = [], []
    for slice_, texts in position.waiting:
        documents = [_document_without(text, next(origins, no_origin), target) for text in texts]
        waiting.append((slice_, [text for text, _ in documents]))
        new_origins += [origin for _, origin in documents]
    new_origins = new_origins if position.waiting_origins else []
    return replace(position, waiting=waiting, waiting_origins=new_origins).stored()


def steps_without(packed: bytes, target: Target) -> bytes:
    steps = unpacked_steps(packed)
    for step in steps:
        if isinstance(step, FirstPass):
            for place, (text, origin) in enumerate(zip(step.texts, step.origins, strict=True)):
                step.texts[place], step.origins[place] = _document_without(text, origin, target)
    return packed_steps(steps)


def _document_without(text: bytes, origin: Origin, target: Target) -> tuple[bytes, Origin]:
    return (b"", without_details(origin)) if target.has(text, origin) else (text, origin)
