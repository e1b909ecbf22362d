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


def ranks_by(scores: np.ndarray, evidence: np.ndarray | None) -> np.ndarray:
    """As `mean_ranks`, with equal scores in order of their `evidence`."""
    ranks = mean_ranks(scores)
    if evidence is None:
        return ranks
    width = ranks.shape[-1]
    places = (2 * ranks + np.arange(ranks.size).reshape(ranks.shape) // width * 2 * width).ravel()
    places = places.astype(np.intp)
    tied = np.flatnonzero(np.bincount(places)[places] > 1)
    if len(tied):
        # Evidence comes from long sums, so its last digits must not part a column from its copy.
        second = np.nan_to_num(evidence.ravel()[tied], nan=-np.inf, posinf=np.inf, neginf=-np.inf)
        second = mean_ranks(second.astype(np.float32)).astype(np.int64)
        among = mean_ranks(-places[tied])
        key = places[tied] * (len(tied) + 1) + second
        _, which, sizes = np.unique(key, return_inverse=True, return_counts=True)
        ranks.ravel()[tied] += (sizes.cumsum() - (sizes - 1) / 2)[which] - among
    return ranks


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """The lowest false discovery rate at which each p-value is a discovery."""
    order = p_values.argsort()
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q_values


def holm(p_values: np.ndarray) -> np.ndarray:
    """The lowest chance of any false discovery at which each p-value is one."""
    order, q_values = p_values.argsort(), np.empty(len(p_values))
    q_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return q_values.clip(None, 1)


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
