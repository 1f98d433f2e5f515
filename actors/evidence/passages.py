"""From a round's tokenised documents to passages that a concordance can keep."""

from dataclasses import dataclass

import numpy as np

from ..shared.messages import Chunk, Passages, Texts
from ..shared.origin import Origins
from .merging import renumbered, taken, taken_texts
from .stored import FACTS, NO_UNIT, Kept, packed_fields, unit_key


@dataclass(frozen=True)
class LateText:
    """All the passages of some late documents of one slice. They are yet to be given their numbers."""

    kept: Kept
    opens_document: np.ndarray  # bool (passages,)


def kept_passages(chunk: Chunk, origins: Origins, documents_before: int = 0) -> Kept:
    """All the chunk's passages, each with what is known of its document.

    documents_before: how many the open slice has had. The chunk's are numbered on from there.
    """
    passages = _passages_of(chunk)
    facts = np.empty(len(origins.times), FACTS)
    facts["time"], facts["author"], facts["thread"] = origins.times, origins.authors, origins.threads
    facts["document"] = documents_before + origins.opens_document_on_time.cumsum() - 1
    facts["unit"], facts["is_of_file"] = NO_UNIT, False
    if any(origins.units) or any(origins.files):
        names = [unit or file for unit, file in zip(origins.units, origins.files, strict=True)]
        keys = {name: unit_key(name) for name in set(names)}
        facts["unit"] = [keys[name] for name in names]
        lacks_unit = np.array([not unit for unit in origins.units], bool)
        facts["is_of_file"] = lacks_unit & (facts["unit"] != NO_UNIT)
    facts["is_late"] = origins.is_late

    has_fields = any(origins.fields)
    fields = Texts.of(list(map(packed_fields, origins.fields))) if has_fields else Texts.empty(len(facts))
    # What came through Ray's object store is copied, or it would hold on to its room there.
    return Kept(
        words=chunk.words.encode(),
        tokens=chunk.tokens.copy(),
        capitals=passages.capitals.copy(),
        bounds=passages.bounds.copy(),
        facts=facts.take(passages.documents),
        texts=Texts(passages.texts.utf8.copy(), passages.texts.bounds.copy()),
        ids=taken_texts(origins.ids, passages.documents),
        fields=taken_texts(fields, passages.documents),
    )


def late_text_by_slice(chunk: Chunk, origins: Origins) -> dict[int, LateText]:
    """The chunk's late documents, by the start of the slice that they belong to."""
    documents = _passages_of(chunk).documents
    is_late = origins.is_late[documents]
    late = renumbered(taken(kept_passages(chunk, origins), is_late))
    opens_document = (np.diff(documents, prepend=-1) > 0) & ~origins.is_continuation[documents]
    slices, opens_document = origins.late_slices[documents][is_late], opens_document[is_late]
    return {
        start: LateText(renumbered(taken(late, slices == start)), opens_document[slices == start])
        for start in np.unique(slices).tolist()
    }


def _passages_of(chunk: Chunk) -> Passages:
    """In a store that keeps no text, each document stands as one passage that has only its tokens."""
    if chunk.passages:
        return chunk.passages
    count = len(chunk.bounds) - 1
    return Passages(Texts.empty(count), chunk.bounds, np.arange(count), np.zeros(len(chunk.tokens), bool))
