"""From each column's terms to one p-value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featrank._kernels.testing import terms as kinds
from featrank._kernels.testing.tails import STEP
from featrank._kernels.testing.target import CALIBRATED, EXCESS, LEAST_EXCESS, SHARE
from featrank._order import benjamini_hochberg
from featrank.methods._scoretest.moderation import (
    FEW_FREEDOM,
    FEWEST_COLUMNS,
    MOST_FREEDOM,
    moderated,
    moderated_f,
)
from featrank.methods._scoretest.nulls import Null
from featrank.methods._scoretest.statistics import Statistics, f_ratio

# The shares of the error rate, before the table has its say. The shift has the place of the values.
_PRIOR = {
    kinds.VALUES: 0.8,
    kinds.MISSING: 0.3,
    kinds.SPREAD: 0.14,
    kinds.CUBIC: 0.03,
    kinds.QUARTIC: 0.03,
}
_PRIOR_VOTES, _VOTING_RATE = 2.0, 0.1
_LEAST_OF_PRIOR = 0.05  # so that a lone feature of another shape can still be found

# Standard errors by which residuals are skewed or heavy-tailed: suspect, and beyond doubt.
_SUSPECT, _ODD = 2.2, 5.0
_ORDERS = np.arange(1.0, FEW_FREEDOM + 1).cumprod()  # of the rows, by their degrees of freedom
_FEWEST_FOR_WELCH = 10  # rows in a class
_MOSTLY, _HARMLESS_SKEW = 0.8, 0.03


class Verdict(NamedTuple):
    p_values: np.ndarray
    moderated: bool


def p_values(
    nulls: Sequence[Null], found: Sequence[Statistics], robust: bool, counts: bool
) -> Verdict:
    """The least of a column's p-values, each over its share of the error rate."""
    each = [_of_terms(null, own, robust, counts) for null, own in zip(nulls, found, strict=True)]
    chances = np.concatenate([verdict.p_values for verdict in each])
    prior = np.concatenate([null.share * np.array([*_PRIOR.values()]) for null in nulls])[:, None]
    prior = prior * ~np.isnan(chances)
    chances = np.where(prior > 0, chances, np.inf)
    least, best = _weighed(chances, prior)
    if robust:
        # Each discovery votes for the term that made it, and the other columns heed that.
        votes = np.zeros(chances.shape)
        votes[best, np.arange(len(best))] = benjamini_hochberg(least) <= _VOTING_RATE
        learnt = _PRIOR_VOTES * prior + (votes.sum(axis=1, keepdims=True) - votes) * (prior > 0)
        learnt *= prior.sum(axis=0) / np.maximum(learnt.sum(axis=0), 1e-300)
        least = _weighed(chances, learnt + _LEAST_OF_PRIOR * prior)[0]
    return Verdict(least, any(verdict.moderated for verdict in each))


def _weighed(chances: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    with np.errstate(divide="ignore", invalid="ignore"):
        scaled = np.where(weights > 0, chances * weights.sum(axis=0) / weights, np.inf)
    return scaled.min(axis=0).clip(np.finfo(float).tiny, 1), scaled.argmin(axis=0)


def _tail(ratio: np.ndarray, dimensions: np.ndarray | float, left: np.ndarray) -> np.ndarray:
    from scipy.special import fdtrc

    return np.asarray(fdtrc(dimensions, left, ratio))


def _of_terms(null: Null, found: Statistics, robust: bool, counts: bool) -> Verdict:
    """P-values as (terms, columns)."""
    terms, facts, contrasts = found.terms.copy(), found.facts.T, null.contrasts
    trusted = _follow_the_t_law(null, facts, robust, counts)
    trusted &= terms[:, kinds.VALUES, SHARE] < 1 - 1e-12  # no normal column fits so well
    ranked = ~trusted & ~np.isnan(terms[:, kinds.SHIFT, SHARE])
    terms[ranked, kinds.VALUES] = terms[ranked, kinds.SHIFT]
    terms[trusted, kinds.VALUES, CALIBRATED] = terms[trusted, kinds.VALUES, SHARE]
    if len(null.model.clusters):  # calibration takes rows to be independent, so it may only lower
        terms[..., CALIBRATED] = np.minimum(terms[..., CALIBRATED], terms[..., SHARE])
    chances, shrunk = np.full((len(_PRIOR), len(terms)), np.nan), False
    for out, term in zip(chances, _PRIOR, strict=True):
        some = np.flatnonzero(~np.isnan(terms[:, term, SHARE]))
        own, share, freedom = (
            terms[some, term],
            terms[some, term, CALIBRATED],
            facts[kinds.FREEDOM, some],
        )
        levels = dimensions = np.ones(len(some))
        if term == kinds.VALUES:
            levels, dimensions = facts[kinds.LEVELS, some], found.dimensions[some]
        elif term == kinds.MISSING:
            freedom = np.full(len(some), null.model.fit.freedom[0])
        ratio, left = _f_of(null, share, levels, freedom)
        normal = trusted[some] & (term == kinds.VALUES and robust)
        if (few := normal & (left <= MOST_FREEDOM)).sum() >= FEWEST_COLUMNS:
            squares, means = facts[kinds.LOG_SQUARES, some[few]], facts[kinds.MEAN, some[few]]
            ratio[few], left[few] = moderated_f(share[few], squares, left[few], means)
            ratio[few], shrunk = ratio[few] / contrasts, True
        if term > kinds.SHIFT:  # most are no better than chance, and not worth the special function
            ratio[ratio < 1] = 0
        left = np.minimum(left, null.most_freedom)
        by_rows = _tail(ratio, contrasts * levels, left)
        # Only under a normal law can anything be rarer than one order of the rows.
        tiny = (freedom < FEW_FREEDOM) & ~(trusted[some] & (term == kinds.VALUES))
        by_rows[tiny] = np.maximum(by_rows[tiny], 1 / _ORDERS[freedom[tiny].astype(np.intp)])
        if null.rate and not shrunk:
            whole = normal & (freedom == null.model.fit.freedom[0])
            lean = facts[kinds.LEAN, some[whole]]
            by_rows[whole] = _welch_if_better(by_rows[whole], share[whole], lean, null)
        # The rows' evidence counts only as far as the groups bear it out.
        out[some] = np.maximum(by_rows, _by_groups(null, ratio, left, own[:, EXCESS]))
        bound = (own[:, LEAST_EXCESS] > 1) | (dimensions < levels)
        share = share[bound] / np.fmax(own[bound, LEAST_EXCESS], 1)
        ratio, left = _f_of(null, share, levels[bound], freedom[bound])
        by_term = _tail(ratio, contrasts * dimensions[bound], left)
        out[some[bound]] = np.maximum(out[some[bound]], by_term)
    return Verdict(chances, shrunk)


def _f_of(
    null: Null, share: np.ndarray, levels: np.ndarray, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """As `f_ratio`. Small levels fit a tied target by luck, so they get Pearson's chi-squared."""
    ratio, left = f_ratio(share, null.contrasts, levels, freedom)
    if null.model.law.shape[:, STEP].any():
        some = (levels > 1) & (left > 0)
        ratio[some], left[some] = share[some] * freedom[some] / (null.contrasts * levels[some]), 1e7
    return ratio, left


def _by_groups(null: Null, ratio: np.ndarray, left: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """P-values by the variance of the groups' sums, or 0 where there are none."""
    found, some = np.zeros(len(ratio)), np.flatnonzero((excess > 0) & (left > 0))
    logs, known = moderated(np.log(excess[some]), np.full(len(some), null.cluster_freedom))
    found[some] = _tail(ratio[some] / np.exp(logs), null.contrasts, np.minimum(known, left[some]))
    return found


def _welch_if_better(
    pooled: np.ndarray, share: np.ndarray, lean: np.ndarray, null: Null
) -> np.ndarray:
    """Welch's p-values, if the table's hits show that the smaller class is the less variable."""
    rates = np.array([[null.rate], [1 - null.rate]])
    sizes = rates * (null.model.fit.freedom[0] + 1)
    if sizes.min() < _FEWEST_FOR_WELCH or len(share) < FEWEST_COLUMNS:
        return pooled
    # Each class's share of the column's sum of squares, less that of its mean.
    squares = rates + np.array([lean, -lean]) - share * rates[::-1]
    errors = squares.clip(1e-12) / (sizes * (sizes - 1))
    ratio = share * (1 / sizes).sum() / errors.sum(axis=0)
    welch = _tail(ratio, 1, errors.sum(axis=0) ** 2 / (errors**2 / (sizes - 1)).sum(axis=0))
    gains = np.sign(pooled - welch)[benjamini_hochberg(np.sqrt(pooled * welch)) <= _VOTING_RATE]
    return welch if gains.sum() > 3 * np.sqrt(len(gains)) else pooled


def _follow_the_t_law(null: Null, facts: np.ndarray, robust: bool, counts: bool) -> np.ndarray:
    """The columns whose values are to be tested as they are, as the t-test does.

    With balanced classes its law holds for any shape, and only its power is at stake. With a rare
    class a column's own rows cannot vouch for its tails, so most of the table must look normal.
    """
    usable = (facts[kinds.CONTINUOUS] > 0) & ~np.isnan(facts[kinds.LOG_SQUARES])
    n, skew = facts[kinds.FREEDOM, usable] + 1, facts[kinds.SKEW, usable]
    if null.model.fit.freedom[0] - null.contrasts < FEW_FREEDOM and (null.balanced or counts):
        return ~np.isnan(facts[kinds.LOG_SQUARES]) if counts else usable
    if null.shift_only:
        return np.zeros_like(usable)
    heavy = (facts[kinds.KURTOSIS, usable] + 6 / (n + 1)) / np.sqrt(24 / n)
    oddness = np.maximum(np.abs(skew) / np.sqrt(6 / n), heavy)
    normal = len(n) >= FEWEST_COLUMNS and (oddness < _SUSPECT).mean() >= _MOSTLY
    if normal and not null.balanced:
        normal = abs((skew / np.sqrt(n)).mean()) * null.skew < _HARMLESS_SKEW
    if normal or (null.balanced and not robust):
        usable[usable] = oddness < _ODD
    else:
        usable[usable] = (oddness < _SUSPECT) & null.balanced
    return usable
