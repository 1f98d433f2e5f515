"""The time that the SGD kernel takes over a corpus, on one core, with the real blocks of each round."""

import time
from collections.abc import Iterator

from driftvec.actors.ingest import Ingest
from driftvec.actors.messages import Rows, Texts
from driftvec.actors.sampler import Sampler
from driftvec.actors.settings import Settings
from driftvec.actors.shard import Shard
from driftvec.actors.skipgram import SkipGram
from driftvec.kernels.tables import aligned_copy


def _rounds(documents: list[bytes], size: int) -> Iterator[list[bytes]]:
    batch, tokens = [], 0
    for document in documents:
        batch.append(document)
        tokens += document.count(b" ") + 1
        if tokens >= size:
            yield batch
            batch, tokens = [], 0
    yield batch


def kernel_seconds(documents: list[bytes], settings: Settings) -> tuple[float, float]:
    """Returns the seconds in the kernel, and in subsampling and drawing the samples that it is given."""
    groups = range(settings.groups)
    ingest, sampler, objective = Ingest(settings), Sampler(settings), SkipGram(settings)
    shard = Shard(settings, groups)
    training = sampling = 0.0
    for number, batch in enumerate(_rounds(documents, settings.round_tokens)):
        round_ = ingest.admit(number, sampler.tokenize(Texts.of(batch)))
        started = time.perf_counter()
        plans, blocks = objective.sample(round_, None)
        sampling += time.perf_counter() - started
        lent = [
            [Rows(aligned_copy(rows.vectors), rows.squares) for rows in shard.pull(plan)] for plan in plans
        ]
        started = time.perf_counter()
        for step in groups:
            for group in groups:
                other = (group + step) % len(groups)
                objective.train(blocks[group][other], lent[other][0], lent[group][1])
        training += time.perf_counter() - started
        for plan, rows in zip(plans, lent, strict=True):
            shard.push(plan, *rows)
    return training, sampling
