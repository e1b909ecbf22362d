"""The one owner of order: larger is better, rank 1 is best, ties share their mean rank."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from featrank import _budgets as budgets

# Scores this close, relative to their size, differ only by the order of a sum.
_SAME = 1e-12


def mean_ranks(scores: ArrayLike) -> np.ndarray:
    """Ranks along the last axis. Missing scores share the last places.

    Parameters
    ----------
    scores : array-like
        Larger is better.

    Returns
    -------
    ndarray
        1 for the best. Ties share their mean rank.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.measures import mean_ranks
    >>> mean_ranks([0.9, 0.5, 0.5, np.nan]).tolist()
    [1.0, 2.5, 2.5, 4.0]
    """
    losses = -np.asarray(scores, dtype=np.float64, order="C")
    ranks = np.empty(losses.size)
    if losses.size:
        width = losses.shape[-1]
        step = max(1, budgets.RANKED_TOGETHER // width) * width
        for start in range(0, losses.size, step):
            part = losses.reshape(-1)[start : start + step]
            part = np.where(np.isnan(part), np.inf, part)
            order = part.reshape(-1, width).argsort()
            order = (order + np.arange(0, len(part), width)[:, None]).ravel()
            better, worse = part[order[:-1]], part[order[1:]]
            apart = worse > better * np.where(better < 0, 1 - _SAME, 1 + _SAME)
            apart[width - 1 :: width] = True
            edges = np.concatenate(([0], np.flatnonzero(apart) + 1, [len(part)]))
            sizes = edges[1:] - edges[:-1]
            ranks[start:][order] = np.repeat(edges[:-1] % width + (sizes + 1) / 2, sizes)
    return ranks.reshape(losses.shape)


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
