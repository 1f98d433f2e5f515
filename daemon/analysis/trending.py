"""GDWE's trending words (equations 7 to 9): those that moved, and are central in the heartbeat graph."""

import numpy as np

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from ..store.schema import SliceEntry
from .answer import Row
from .sums.context_sums import is_warm_up
from .tested import LEAST_EVIDENCE


def trending(reader: Reader, at: Slice, k: int) -> list[Row]:
    entry, slices = reader.entry(at), reader.manifest.slices
    if not reader.manifest.settings.graph:
        raise DriftvecError("trending needs the graphs, and this store was made with --no-graph")
    if entry.length != reader.manifest.settings.slice:
        raise DriftvecError(f"{entry.name} was merged from shorter slices, and has no graph. Use `frequency`")
    if entry == slices[0]:
        raise DriftvecError(f"trending needs two slices, and none comes before {entry.name}")
    old, new = reader.load(slices[slices.index(entry) - 1]), reader.load(entry)
    ends = new.heartbeat.ends
    rises, independence = _without_repeats(reader, entry)
    products = np.einsum("ed,ed->e", new.vectors_of(ends[:, 0]), new.vectors_of(ends[:, 1]))
    weights = np.log2(np.maximum(products, 0) + 1) * rises * independence[ends].prod(axis=1)
    centrality = np.bincount(ends.ravel(), np.repeat(weights, 2), len(new.counts))

    rows = np.flatnonzero(centrality)
    words = new.words()
    old_rows = old.rows_of([words[row] for row in rows.tolist()])
    # A word that is new has come from the origin, where every vector starts.
    moves = new.vectors_of(rows)
    moves[old_rows >= 0] -= old.vectors_of(old_rows[old_rows >= 0])
    change = np.einsum("wd,wd->w", moves, moves)
    best = np.argsort(-change * centrality[rows], kind="stable")[:k]

    edges: dict[int, list[Row]] = {row: [] for row in rows[best].tolist()}
    among = np.flatnonzero(np.isin(ends, rows[best]).all(axis=1) & (rises > 0))
    for edge in among[np.argsort(-rises[among], kind="stable")]:
        for row, other in (ends[edge], ends[edge, ::-1]):
            edges[row].append({"word": words[other], "weight": float(rises[edge])})
    return [
        {
            "word": words[row],
            "score": float(moved * centrality[row]),
            "change": float(moved),
            "centrality": float(centrality[row]),
            "count": int(new.counts[row]),
            "edges": edges[row],
            "warm_up": not entry.concordance and is_warm_up(new),
        }
        for row, moved in zip(edges, change[best], strict=True)
    ]


def _without_repeats(reader: Reader, entry: SliceEntry) -> tuple[np.ndarray, np.ndarray]:
    """Listings, copies and templates repeat the same edges, and that is no trend.

    Returns the rise of each edge of the heartbeat, without what is known to come from repeats. Also returns,
    for each row, the share of the word's uses that are no repeats, or 0 if those are too few.
    """
    snapshot, least = reader.load(entry), min(LEAST_EVIDENCE, entry.documents / 10)
    heartbeat = snapshot.heartbeat
    if not entry.concordance:
        # The last item takes the words that the snapshot does not show, whose row is -1.
        usage, independence = snapshot.usage, np.zeros(len(snapshot.counts) + 1)
        independence[usage.rows] = (usage.contexts >= least) * usage.contexts / usage.documents
        return heartbeat.rises, independence

    from .meaning.burstiness import Repeats

    repeats = Repeats(reader, entry)
    rises = np.maximum(heartbeat.rises - repeats.rates(heartbeat.ends), 0)
    return rises, (repeats.original_documents >= least) * repeats.original_shares
