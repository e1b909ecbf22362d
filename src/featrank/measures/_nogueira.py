"""Nogueira's stability, its interval, and its curve over subset sizes."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from featrank._errors import InputError, check_count
from featrank.measures._inputs import read_rankings, read_subsets
from featrank.measures._rankings import shared_places
from featrank.measures._registry import explained, measure, pairs, ratio


class Curve(NamedTuple):
    """Nogueira's stability of the top `k`, and the ends of its interval.

    Attributes
    ----------
    k : ndarray of int
        The sizes of the top.
    value : ndarray
        The stability at each.
    low : ndarray
        Its lower limit.
    high : ndarray
        Its upper limit.

    Examples
    --------
    >>> from featrank.measures import nogueira_curve
    >>> nogueira_curve([[1, 2, 3, 4], [2, 1, 3, 4]]).k.tolist()
    [1, 2, 3]
    """

    k: np.ndarray
    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


class _Memberships(NamedTuple):
    """Independent draws: subsets, or pairs of subsets if `paired`.

    `overlaps` has a subset's mean overlap with the others, or the overlap within a pair.
    """

    overlaps: np.ndarray
    sizes: np.ndarray
    n_features: int
    paired: bool

    @classmethod
    def of(cls, sets: Any, n_features: int | None, paired: bool) -> _Memberships:
        subsets = read_subsets(sets, n_features, fractional=True)
        members, sizes = subsets.members, subsets.sizes
        if paired:
            first, second = pairs(len(members), paired)
            overlaps = np.einsum("if,if->i", members[first], members[second])
            sizes = (sizes[first] + sizes[second]) / 2
        else:
            own = np.einsum("if,if->i", members, members)
            overlaps = (members @ subsets.counts - own) / (len(members) - 1)
        return cls(overlaps, sizes, subsets.n_features, paired)

    def _corrected(self, overlap: Any, size: Any) -> np.ndarray:
        chance = size**2 / self.n_features
        return np.minimum(ratio(overlap - chance, size - chance), 1)

    def value(self) -> float:
        return float(self._corrected(self.overlaps.mean(), self.sizes.mean()))

    def _without_each(self) -> np.ndarray:
        """The stability with each draw left out in turn."""
        n, sides = len(self.sizes), 1 if self.paired else 2
        overlap = (self.overlaps.sum() - sides * self.overlaps) / (n - sides)
        return self._corrected(overlap, (self.sizes.sum() - self.sizes) / (n - 1))

    def interval(self, confidence: float) -> tuple[float, float]:
        from scipy.special import ndtri, stdtrit

        if not 0 < confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {confidence!r}.")
        value, n, size = self.value(), len(self.sizes), self.sizes.mean()
        if math.isnan(value):
            return value, value
        floor = 0.0  # endless resampling of single subsets cannot give less than 0
        if self.paired:
            floor = -min(size, self.n_features - size) / max(size, self.n_features - size)
        variance = (n - 1) * self._without_each().var() if n > 2 - self.paired else math.nan
        if math.isnan(variance):
            return float(min(floor, value)), 1.0
        tail = (1 + confidence) / 2
        error = stdtrit(n - 1, tail) * math.sqrt(variance)

        def margin(step: float) -> float:
            # Wilson's bound for a count of events that each move the value by `step`. It covers
            # rare events that no draw happened to show, where the jackknife sees no spread at all.
            shift = ndtri(tail) ** 2 * step / 2
            return shift + math.hypot(error, shift)

        # The event is one more or one fewer shared feature in a pair.
        step_down = step_up = 1 / (n * size * (1 - size / self.n_features))
        if not self.paired:  # or a subset swapping a member, which touches all its pairs
            share = max(value, 0.0)
            step_down *= 2 * share
            step_up *= 2 * (1 - share) * max(share, 1 / (n - 1))
        low, high = np.clip([value - margin(step_down), value + margin(step_up)], floor, 1)
        return float(min(low, value)), float(high)


@measure("subsets", "(mean r − k² / m) / (k − k² / m), for mean size k", "−1 to 1", corrected=True)
def nogueira(sets: Any, n_features: int | None = None, *, paired: bool = False) -> float:
    """Nogueira, Sechidis and Brown's stability: 1 for identical subsets, 0 for random ones.

    Fractional memberships, as from `top_memberships`, give the expectation under random
    tie-breaking. It is NaN if every subset is empty, or every one is full.

    Examples
    --------
    >>> from featrank.measures import nogueira
    >>> nogueira([["a", "b"], ["a", "b"]], n_features=10)
    1.0
    """
    return _Memberships.of(sets, n_features, paired).value()


@explained
def nogueira_interval(
    sets: Any, n_features: int | None = None, confidence: float = 0.95, *, paired: bool = False
) -> tuple[float, float]:
    """An interval for the value that `nogueira` would reach with endless subsets drawn alike.

    For resamples of one table that is Monte Carlo error only: it says nothing of what a new sample
    would give. It uses the jackknife and Student's t, since the published asymptotic formula is too
    narrow for few subsets. Two subsets, or one pair, give the whole range.

    Returns
    -------
    tuple of float
        The lower and the upper limit.

    Examples
    --------
    >>> from featrank.measures import nogueira_interval
    >>> low, high = nogueira_interval([[0, 1], [0, 2], [0, 1, 3]] * 10, n_features=8)
    >>> round(low, 2), round(high, 2)
    (0.45, 0.67)
    """
    return _Memberships.of(sets, n_features, paired).interval(confidence)


@explained
def nogueira_curve(
    rankings: Any, ks: Any = None, confidence: float = 0.95, *, paired: bool = False
) -> Curve:
    """`nogueira` and its interval for the rankings' top k, at each k in `ks`.

    Parameters
    ----------
    ks : list of int, optional
        By default, up to 30 sizes from 1 to one less than all features, evenly spread in log k.

    Returns
    -------
    Curve
        The sizes, the values and their limits.

    Examples
    --------
    >>> from featrank.measures import nogueira_curve
    >>> nogueira_curve([[1, 2, 3, 4], [2, 1, 3, 4]], [2, 3]).value.tolist()
    [1.0, 1.0]
    """
    ranks = read_rankings(rankings)
    n_rankings, n_features = ranks.shape
    if ks is None:
        ks = np.unique(np.geomspace(1, max(n_features - 1, 1), 30).round().astype(int))
    ks = np.atleast_1d(ks).tolist()
    for k in ks:
        check_count("k", k, most=n_features)
    rising, position = np.unique(np.array(ks, int), return_inverse=True)
    if paired:
        starts = pairs(n_rankings, paired)[0]
        overlaps = np.array([shared_places(ranks[i : i + 2], rising)[0] for i in starts])
    else:
        overlaps = shared_places(ranks, rising) / (n_rankings - 1)
    points = np.empty((len(rising), 3))
    for point, k, column in zip(points, rising, overlaps.T, strict=True):
        draws = _Memberships(column, np.full(len(column), float(k)), n_features, paired)
        point[:] = draws.value(), *draws.interval(confidence)
    return Curve(rising[position], *points[position].T)


@measure(
    "subsets", "(r − k² / m) / (k − k² / m), for subsets of one size k", "−1 to 1", corrected=True
)
def kuncheva(sets: Any, n_features: int | None = None) -> float:
    """Kuncheva's consistency index, which Nogueira's measure extends to unequal sizes.

    Examples
    --------
    >>> from featrank.measures import kuncheva
    >>> round(kuncheva([[0, 1], [0, 2]], n_features=8), 3)
    0.333
    """
    draws = _Memberships.of(sets, n_features, paired=False)
    sizes = draws.sizes
    if not np.allclose(sizes, sizes[0], rtol=1e-9):
        raise InputError(
            f"kuncheva needs subsets of one size, but these have {sizes.min():g} to "
            f"{sizes.max():g} features. Use nogueira."
        )
    return draws.value()
