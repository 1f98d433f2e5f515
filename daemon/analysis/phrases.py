"""Finding phrases in a sample of files."""

import contextlib
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ...actors.sampler import Sampler
from ...actors.shared.messages import Texts
from ...actors.text.phrases import Phrases, collocations
from ..config import checking
from ..records.selection import Selection
from ..slices import SliceLength
from ..sources.files.paths import find_files
from ..sources.files.source import FileSource

SAMPLE_BYTES = 128 << 20


def find_phrases(
    names: Iterable[str], given: Mapping[str, Any], min_count: int, threshold: float
) -> list[dict[str, Any]]:
    """The commonest first."""
    given_settings, options = checking.split(given)
    settings, texts = checking.settle(given_settings, None), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.closing(FileSource(options, SliceLength.parse("1y"), Path(scratch))) as files,
    ):
        files.scan(find_files(names, options.format, None), None, None)
        files.check_spacing(settings, "tokenizer" in given)
        files.seek(None, None)
        sample = Selection(sample=min(SAMPLE_BYTES / files.new_bytes, 1))
        while batch := files.next_batch(settings.round_tokens):
            texts += [text for text in batch.texts if sample.keeps(batch.slice, text)]
    chunk, found = Sampler(settings).tokenize(Texts.of(texts)), {}
    pairs = collocations(chunk, min_count, threshold)
    # With those joined, a second search finds phrases of up to four words.
    longer = collocations(Phrases(phrase for phrase, _, _ in pairs).join(chunk), min_count, threshold)
    for phrase, count, score in pairs + longer:
        found.setdefault(phrase.replace(" ", "_"), {"count": count, "score": score})
    rows = [{"phrase": phrase} | measures for phrase, measures in found.items()]
    return sorted(rows, key=lambda row: (-row["count"], row["phrase"]))[: checking.MAX_PHRASES]
