"""Measures of subsets that treat all features as distinct.

Each takes `sets` and `n_features`, the number of all features. A formula in a, b and r is the
mean over pairs of subsets, with sizes a and b and r features in common.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from featrank._errors import InputError
from featrank.measures._inputs import Subsets, read_subsets
from featrank.measures._registry import measure, pairs, ratio


class SubsetPairs(NamedTuple):
    """For each pair of subsets: their sizes and the features in common; and all features."""

    a: np.ndarray
    b: np.ndarray
    r: np.ndarray
    m: int

    @classmethod
    def of(cls, subsets: Subsets) -> SubsetPairs:
        first, second = pairs(len(subsets.members))
        common, sizes = subsets.members @ subsets.members.T, subsets.sizes
        return cls(sizes[first], sizes[second], common[first, second], subsets.n_features)


def _pairs(sets: Any, n_features: int | None, needs_total: bool = True) -> SubsetPairs:
    return SubsetPairs.of(read_subsets(sets, n_features, needs_total=needs_total))


def mean_ratio(above: Any, below: Any) -> float:
    return float(ratio(above, below).mean())


def beyond_chance(seen: np.ndarray, expected: np.ndarray, most: np.ndarray) -> float:
    """Where `seen` lies between what chance gives (0) and the most it could be (1)."""
    return mean_ratio(seen - expected, most - expected)


@measure("subsets", "r / (a + b − r)", "0 to 1")
def jaccard(sets: Any, n_features: int | None = None) -> float:
    """The intersection over the union.

    Examples
    --------
    >>> from featrank.measures import jaccard
    >>> round(jaccard([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.417
    """
    a, b, r, _ = _pairs(sets, n_features, needs_total=False)
    return mean_ratio(r, a + b - r)


@measure("subsets", "2r / (a + b)", "0 to 1")
def dice(sets: Any, n_features: int | None = None) -> float:
    """The intersection over the mean size.

    Examples
    --------
    >>> from featrank.measures import dice
    >>> round(dice([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.567
    """
    a, b, r, _ = _pairs(sets, n_features, needs_total=False)
    return mean_ratio(2 * r, a + b)


@measure("subsets", "r / √(ab)", "0 to 1")
def ochiai(sets: Any, n_features: int | None = None) -> float:
    """The intersection over the geometric mean of the sizes.

    Examples
    --------
    >>> from featrank.measures import ochiai
    >>> round(ochiai([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.575
    """
    a, b, r, _ = _pairs(sets, n_features, needs_total=False)
    return mean_ratio(r, np.sqrt(a * b))


@measure("subsets", "1 − (a + b − 2r) / m", "0 to 1")
def hamming(sets: Any, n_features: int | None = None) -> float:
    """The share of all features that are in both subsets or in neither.

    Examples
    --------
    >>> from featrank.measures import hamming
    >>> round(hamming([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.75
    """
    a, b, r, m = _pairs(sets, n_features)
    return 1 - mean_ratio(a + b - 2 * r, m)


@measure("subsets", "(r − e) / ((a + b) / 2 − e)", "−1 to 1", corrected=True)
def kappa(sets: Any, n_features: int | None = None) -> float:
    """Cohen's kappa of the memberships.

    Examples
    --------
    >>> from featrank.measures import kappa
    >>> round(kappa([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.397
    """
    a, b, r, m = _pairs(sets, n_features)
    return beyond_chance(r, a * b / m, (a + b) / 2)


@measure("subsets", "(r − e) / (√(ab) − e)", "−1 to 1", corrected=True)
def unadjusted(sets: Any, n_features: int | None = None) -> float:
    """Bommert and Rahnenführer's measure, without their adjustment for similar features.

    Examples
    --------
    >>> from featrank.measures import unadjusted
    >>> round(unadjusted([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.405
    """
    a, b, r, m = _pairs(sets, n_features)
    return beyond_chance(r, a * b / m, np.sqrt(a * b))


@measure("subsets", "(r − e) / (min(a, b) − e)", "1 − m to 1", corrected=True)
def wald(sets: Any, n_features: int | None = None) -> float:
    """Wald's measure, which is 1 whenever one subset holds the other.

    Examples
    --------
    >>> from featrank.measures import wald
    >>> round(wald([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.511
    """
    a, b, r, m = _pairs(sets, n_features)
    return beyond_chance(r, a * b / m, np.minimum(a, b))


@measure(
    "subsets",
    "(r − e) / (min(a, b) − max(0, a + b − m))",
    "above −1 to below 1",
    identical=None,
    corrected=True,
)
def lustgarten(sets: Any, n_features: int | None = None) -> float:
    """Lustgarten's measure: the overlap beyond chance, over the overlap's possible span.

    Examples
    --------
    >>> from featrank.measures import lustgarten
    >>> round(lustgarten([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.333
    """
    a, b, r, m = _pairs(sets, n_features)
    return mean_ratio(r - a * b / m, np.minimum(a, b) - np.maximum(0, a + b - m))


@measure("subsets", "(r − e) / √(a (1 − a / m) b (1 − b / m))", "−1 to 1", corrected=True)
def phi(sets: Any, n_features: int | None = None) -> float:
    """Pearson's correlation of the memberships.

    Examples
    --------
    >>> from featrank.measures import phi
    >>> round(phi([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.409
    """
    a, b, r, m = _pairs(sets, n_features)
    return mean_ratio(m * r - a * b, np.sqrt(a * (m - a) * b * (m - b)))


@measure("subsets", "Σ hᵢ log hᵢ / (q log n)", "0 to 1")
def novovicova(sets: Any, n_features: int | None = None) -> float:
    """Novovičová's measure, from the entropy of the features' counts.

    Examples
    --------
    >>> from featrank.measures import novovicova
    >>> round(novovicova([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.609
    """
    subsets = read_subsets(sets, n_features, needs_total=False)
    counts = subsets.counts
    return mean_ratio(counts @ np.log(counts), counts.sum() * math.log(len(subsets.members)))


@measure("subsets", "Σ hᵢ², placed between the least and the most that q, n and m allow", "0 to 1")
def somol(sets: Any, n_features: int | None = None) -> float:
    """Somol and Novovičová's relative weighted consistency.

    Examples
    --------
    >>> from featrank.measures import somol
    >>> round(somol([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.667
    """
    subsets = read_subsets(sets, n_features)
    counts, n, m = subsets.counts, len(subsets.members), subsets.n_features
    picks = int(counts.sum())
    each, spare = divmod(picks, m)
    least = spare * (each + 1) ** 2 + (m - spare) * each**2
    always, rest = divmod(picks, n)
    return mean_ratio(counts @ counts - least, always * n**2 + rest**2 - least)


@measure("subsets", "max(0, q / (n × features ever chosen) − penalty × median size / m)", "0 to 1")
def davis(sets: Any, n_features: int | None = None, penalty: float = 0) -> float:
    """Davis's measure: how often a chosen feature is chosen, less a `penalty` for large subsets.

    Parameters
    ----------
    penalty : float, default=0
        The cost of a median size of all features.

    Examples
    --------
    >>> from featrank.measures import davis
    >>> round(davis([[0, 1], [0, 2], [0, 1, 3]], n_features=8), 3)
    0.583
    """
    if not penalty >= 0:
        raise InputError(f"penalty must be 0 or more, not {penalty!r}.")
    subsets = read_subsets(sets, n_features, needs_total=penalty > 0)
    if not subsets.members.size:
        return math.nan
    cost = penalty * np.median(subsets.sizes) / subsets.n_features
    return max(0.0, float(subsets.members.mean() - cost))
