"""GDWE's trending words (equations 7 to 9): those that moved, and are central in the heartbeat graph."""

from typing import Any

import numpy as np

from ..errors import DriftvecError
from ..store.reader import Reader, Slice
from .context_sums import LEAST_DOCUMENTS, is_warm_up


def trending(reader: Reader, at: Slice, k: int) -> list[dict[str, Any]]:
    entry, slices = reader.entry(at), reader.manifest.slices
    if not reader.manifest.settings.graph:
        raise DriftvecError("trending needs the graphs, and this store was made with --no-graph")
    if entry == slices[0]:
        raise DriftvecError(f"trending needs two slices, and none comes before {entry.name}")
    old, new = reader.load(slices[slices.index(entry) - 1]), reader.load(entry)
    ends, rises = new.heartbeat.ends, new.heartbeat.rises
    products = np.einsum("ed,ed->e", new.vectors[ends[:, 0]], new.vectors[ends[:, 1]])
    # Listings and copies repeat the same edges, so a word's edges count as far as its uses are independent.
    contexts, independence = new.usage.contexts, np.zeros(len(new.counts) + 1)
    is_common = contexts >= min(LEAST_DOCUMENTS, entry.documents / 10)
    independence[new.usage.rows] = is_common * contexts / new.usage.documents
    weights = np.log2(np.maximum(products, 0) + 1) * rises * independence[ends].prod(axis=1)
    centrality = np.bincount(ends.ravel(), np.repeat(weights, 2), len(new.counts))

    rows = np.flatnonzero(centrality)
    words = new.words()
    old_rows = old.rows_of([words[row] for row in rows.tolist()])
    # A word that is new has come from the origin, where every vector starts.
    moves = new.vectors[rows]
    moves[old_rows >= 0] -= old.vectors[old_rows[old_rows >= 0]]
    change = np.einsum("wd,wd->w", moves, moves)
    best = np.argsort(-change * centrality[rows], kind="stable")[:k]

    edges: dict[int, list[dict[str, Any]]] = {row: [] for row in rows[best].tolist()}
    among = np.flatnonzero(np.isin(ends, rows[best]).all(axis=1))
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
            "warm_up": is_warm_up(new),
        }
        for row, moved in zip(edges, change[best], strict=True)
    ]
