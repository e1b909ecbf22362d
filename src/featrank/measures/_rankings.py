"""Measures of rankings.

Each takes two rankings, or several as its first argument, and then gives the mean over all pairs.
Tied features share their mean rank, and share the places left at the edge of a top k.
"""

import math
from collections.abc import Callable
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from featrank._errors import InputError, check_choice, check_count
from featrank.measures._inputs import read_ranking, read_rankings, tie_sizes
from featrank.measures._registry import MEASURES, explained, mean_over_pairs, measure, pairs, ratio


def _top(ranks: np.ndarray, k: int) -> np.ndarray:
    check_count("k", k)
    k = min(k, ranks.shape[-1])
    edge = np.partition(ranks, k - 1, axis=-1)[..., k - 1 : k].copy()
    inside, tied = ranks < edge, ranks == edge
    places_left = k - np.count_nonzero(inside, axis=-1, keepdims=True)
    return np.where(tied, places_left / np.count_nonzero(tied, axis=-1, keepdims=True), inside)


@explained
def top_memberships(ranks: Any, k: int) -> np.ndarray:
    """Each feature's chance of being in the top `k` if ties were broken at random.

    Parameters
    ----------
    ranks : ranking or list of rankings
        One ranking or several.

    Returns
    -------
    ndarray
        The chances, in the shape of `ranks`.

    Examples
    --------
    >>> from featrank.measures import top_memberships
    >>> top_memberships([1, 2.5, 2.5, 4], k=2).tolist()
    [1.0, 0.5, 0.5, 0.0]
    """
    if hasattr(ranks, "ranks") or hasattr(ranks, "keys"):
        single = np.ndim(ranks) < 2
    else:
        single = not len(ranks) or np.isscalar(ranks[0])
    if single:
        return _top(read_ranking(ranks), k)
    return _top(read_ranking(ranks[0])[None] if len(ranks) == 1 else read_rankings(ranks), k)


def shared_places(ranks: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """[i, c]: the summed overlap of ranking i's top ks[c] with the others'. `ks` must rise."""
    from featrank._kernels.overlap import shared_top_places

    return shared_top_places(ranks, tie_sizes(ranks), ks.astype(float))


def _each_pair(ranks: np.ndarray, compare: Callable[[np.ndarray, np.ndarray], float]) -> float:
    first, second = pairs(len(ranks))
    return float(np.mean([compare(ranks[i], ranks[j]) for i, j in zip(first, second, strict=True)]))


@measure("rankings", "√Σ (aᵢ − bᵢ)² / (m − 1)", "0 to about √(m / 3)", identical=0)
def s_r(a: Any, b: Any = None, *, paired: bool = False) -> float:
    """Djatna and Morimoto's S_R: the Euclidean distance between ranks scaled to run from 0 to 1.

    Examples
    --------
    >>> from featrank.measures import s_r
    >>> round(s_r([1, 2, 3, 4], [2, 1, 3, 4]), 3)
    0.471
    """
    ranks = read_rankings(a, b, directed=False)
    moves = ranks - ranks[0]  # so that rounding cannot part identical rankings
    products = moves @ moves.T
    squares = products.diagonal()
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * products, 0))
    return mean_over_pairs(distances, paired) / max(ranks.shape[1] - 1, 1)


@measure("rankings", "Pearson's correlation of a and b", "−1 to 1", corrected=True)
def spearman(a: Any, b: Any = None) -> float:
    """Spearman's correlation. It is undefined if all the features of a ranking tie.

    Examples
    --------
    >>> from featrank.measures import spearman
    >>> round(spearman([1, 2, 3, 4], [2, 1, 3, 4]), 3)
    0.8
    """
    ranks = read_rankings(a, b, directed=False)
    centred = ranks - (ranks.shape[1] + 1) / 2
    products = centred @ centred.T
    scale = np.sqrt(np.outer(products.diagonal(), products.diagonal()))
    return mean_over_pairs(ratio(products, scale).clip(-1, 1))


@measure(
    "rankings",
    "(concordant − discordant pairs) / √(pairs untied in a × pairs untied in b)",
    "−1 to 1",
    corrected=True,
)
def kendall(a: Any, b: Any = None) -> float:
    """Kendall's tau-b. It is undefined if all the features of a ranking tie.

    Examples
    --------
    >>> from featrank.measures import kendall
    >>> round(kendall([1, 2, 3, 4], [2, 1, 3, 4]), 3)
    0.667
    """
    from scipy.stats import kendalltau

    ranks = read_rankings(a, b, directed=False)
    if (np.ptp(ranks, axis=1) == 0).any():
        return math.nan
    return _each_pair(ranks, lambda first, second: kendalltau(first, second).statistic)


def _overlap(ranks: np.ndarray, k: int) -> float:
    members = _top(ranks, k)
    return mean_over_pairs(members @ members.T) / min(k, ranks.shape[1])


@measure("rankings", "O(k) / k", "0 to 1")
def top_overlap(a: Any, b: Any = None, k: int = 30) -> float:
    """The share of their best `k` features that rankings have in common.

    Examples
    --------
    >>> from featrank.measures import top_overlap
    >>> top_overlap([1, 2, 3, 4], [2, 1, 3, 4], k=1)
    0.0
    """
    return _overlap(read_rankings(a, b), k)


@measure("rankings", "O(k) / k, counted from the last rank", "0 to 1")
def bottom_overlap(a: Any, b: Any = None, k: int = 30) -> float:
    """The share of their worst `k` features that rankings have in common.

    Examples
    --------
    >>> from featrank.measures import bottom_overlap
    >>> bottom_overlap([1, 2, 3, 4], [2, 1, 3, 4], k=1)
    1.0
    """
    return _overlap(-read_rankings(a, b), k)


@measure("rankings", "Σ abs(aᵢ − bᵢ) / (aᵢ + bᵢ)", "0 to below m", identical=0)
def canberra(a: Any, b: Any = None, k: int | None = None) -> float:
    """The Canberra distance, in which a move near the top counts most.

    With `k`, every rank beyond k + 1 counts as k + 1.

    Examples
    --------
    >>> from featrank.measures import canberra
    >>> round(canberra([1, 2, 3, 4], [2, 1, 3, 4]), 3)
    0.667
    """
    ranks = read_rankings(a, b)
    if k is not None:
        check_count("k", k)
        ranks = np.minimum(ranks, k + 1)
    return _each_pair(ranks, lambda first, second: (abs(first - second) / (first + second)).sum())


@measure("rankings", "pᵐ + (1 − p) Σ pᵈ⁻¹ O(d) / d, over depths d from 1 to m", "0 to 1")
def rank_biased_overlap(a: Any, b: Any = None, p: float = 0.9) -> float:
    """The overlap at every depth, weighted so that the mean depth is 1 / (1 - `p`).

    Parameters
    ----------
    p : float, default=0.9
        Between 0 and 1. The larger, the deeper it looks.

    Examples
    --------
    >>> from featrank.measures import rank_biased_overlap
    >>> round(rank_biased_overlap([1, 2, 3, 4], [2, 1, 3, 4]), 3)
    0.9
    """
    if not 0 < p < 1:
        raise InputError(f"p must lie between 0 and 1, not {p!r}.")
    ranks = read_rankings(a, b)
    deepest = min(ranks.shape[1], math.ceil(math.log(1e-17, p)))  # the rest weighs nothing
    depths = np.arange(1, deepest + 1)
    overlap = shared_places(ranks, depths).mean(axis=0) / (len(ranks) - 1) / depths
    return float(min((1 - p) * p ** (depths - 1) @ overlap + p**deepest * overlap[-1], 1))


@explained
def pairwise(name: str | Callable[..., float], rankings: Any, **options: Any) -> np.ndarray:
    """A measure of rankings for every pair.

    Parameters
    ----------
    name : str or callable
        The measure.
    **options
        Its own, such as `k`.

    Returns
    -------
    ndarray
        A square matrix.

    Examples
    --------
    >>> from featrank.measures import pairwise
    >>> pairwise("spearman", [[1, 2, 3], [3, 2, 1]]).tolist()
    [[1.0, -1.0], [-1.0, 1.0]]
    """
    if isinstance(name, str):
        known = (key for key, entry in MEASURES.items() if entry.kind == "rankings")
        check_choice("ranking measure", name, known)
    function = MEASURES[name].function if isinstance(name, str) else name
    ranks = read_rankings(rankings)
    square = np.empty((len(ranks), len(ranks)))
    for i, j in combinations_with_replacement(range(len(ranks)), 2):
        square[i, j] = square[j, i] = function(ranks[i], ranks[j], **options)
    return square
