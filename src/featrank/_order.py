"""The one owner of order: larger is better, rank 1 is best, ties share their mean rank."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

# Scores this close, relative to their size, differ only by the order of a sum.
_SAME = 1e-12


def mean_ranks(scores: ArrayLike) -> np.ndarray:
    """Ranks along the last axis. Missing scores share the last places."""
    losses = -np.asarray(scores, dtype=np.float64)
    ranks = np.empty(losses.shape)
    if losses.size:
        width = losses.shape[-1]
        for row, out in zip(losses.reshape(-1, width), ranks.reshape(-1, width), strict=True):
            row = np.where(np.isnan(row), np.inf, row)
            order = row.argsort()
            better, worse = row[order[:-1]], row[order[1:]]
            reach = np.where(better < 0, 1 - _SAME, 1 + _SAME)
            edges = np.concatenate(([0], np.flatnonzero(worse > better * reach) + 1, [width]))
            out[order] = np.repeat((edges[:-1] + edges[1:] + 1) / 2, edges[1:] - edges[:-1])
    return ranks


def best_first(ranks: np.ndarray, names: Sequence[str], k: int | None = None) -> np.ndarray:
    """Positions of the `k` best features, or of all. Names order ties, so position cannot."""
    candidates = np.arange(len(ranks))
    if k is not None and 0 < k < len(ranks):
        candidates = np.flatnonzero(ranks <= np.partition(ranks, k - 1)[k - 1])
    labels = [names[j] for j in candidates.tolist()]
    by_name = np.array(sorted(range(len(labels)), key=labels.__getitem__), np.intp)
    # Shorter names first, which puts x2 before x10.
    lengths = np.fromiter(map(len, labels), np.intp, len(labels))
    candidates = candidates[by_name]
    return candidates[np.lexsort((lengths[by_name], ranks[candidates]))][:k]
