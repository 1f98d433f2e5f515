"""Units: the pieces of text that count as independent evidence.

A unit is all the documents with one value of --unit-field, or else all the lines of one plain-text file, or
else one document.
"""

from collections.abc import Iterable

import numpy as np

from ....actors.evidence.stored import NO_UNIT, StoredConcordance
from ..tested import LEAST_EVIDENCE

STRETCH_TOKENS = 1000
# A few files of this size are taken for collections, such as a year of articles, and not for single texts.
_COLLECTION_TOKENS = 100_000
_FEW_FILES = 3 * LEAST_EVIDENCE

FEW_FILES_NOTE = (
    f"The plain-text files are too few to be the units, so each stretch of {STRETCH_TOKENS:,} words counts "
    "as independent. If a file is one speech or book, p-values are too small."
)


def are_files_too_few(concordances: Iterable[StoredConcordance], sides: int = 1) -> bool:
    """Whether these slices' plain-text files must be cut into stretches to give units for so many sides."""
    files: set[int] = set()
    tokens = 0.0
    for concordance in concordances:
        is_of_file = concordance.fact("is_of_file")
        if not is_of_file.any():
            continue
        files.update(np.unique(concordance.fact("unit")[is_of_file]).tolist())
        tokens += (np.diff(concordance.bounds) / concordance.chances)[is_of_file].sum()
        if len(files) >= sides * _FEW_FILES:
            return False
    return bool(files) and (len(files) < sides * LEAST_EVIDENCE or tokens / len(files) > _COLLECTION_TOKENS)


def unit_keys(concordance: StoredConcordance, slice_start: int, cuts_files: bool) -> np.ndarray:
    """int64 (passages,): a hash of each passage's unit, which is the same in every slice."""
    keys = concordance.fact("unit").view(np.int64)
    keys = np.where(keys == NO_UNIT, mixed(concordance.fact("document"), slice_start), keys)
    if cuts_files:
        # A line stays whole: it goes into the stretch in which it starts.
        documents = concordance.fact("document")
        tokens_before = (np.diff(concordance.bounds) / concordance.chances).cumsum()
        stretches = (tokens_before[documents.searchsorted(documents)] // STRETCH_TOKENS).astype(np.int64)
        keys = np.where(concordance.fact("is_of_file"), mixed(keys + stretches, slice_start), keys)
    return keys


def mixed(keys: np.ndarray, salt: int | np.ndarray) -> np.ndarray:
    """int64: other keys, which differ with the salt. The products wrap around."""
    return (keys * 0x2545F4914F6CDD1D + salt) * 0x1E3779B97F4A7C15
