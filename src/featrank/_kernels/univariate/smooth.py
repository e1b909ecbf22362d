"""A polynomial in a column's ranks, of the lowest degree that the data call for.

The polynomials are orthogonal under the rows' weights, so each degree explains a sum of squares
of its own, which on noise is chi-squared with one degree of freedom (Neyman's smooth test).
Degree 1 is the plain AUC.
"""

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step
from featrank._kernels.core.lanes import DOUBLES, Lanes, load, splat, store, take, total, where
from featrank._kernels.univariate.cases import (
    LEVELS,
    MODEL,
    Cases,
    Values,
    locate,
    snapped,
    values_of,
)
from featrank._kernels.univariate.numerics import moments

DEGREES = (1, 2, 4)
DEVIATIONS = 1.5  # by how much more than noise further terms must win
# A row of `terms` is one degree: the two constants of its recurrence, its coefficient, and the
# sum of squares explained up to it.
_CENTRE, _RATIO, _COEFFICIENT, _EXPLAINED = range(4)
TERMS_SHAPE = (DEGREES[-1] + 1, 4)


@step
def _mid_ranks(weight: Array, n: int, u: Array) -> float:
    """Write each value's mid-rank, from -1/2 to 1/2. Returns the whole weight."""
    whole = 0.0
    for i in range(n):
        u[i] = whole + 0.5 * weight[i]
        whole += weight[i]
    store(u, n, splat(0.0))
    for i in range(0, n, DOUBLES):
        store(u, i, load(u, i) * (1 / whole) - 0.5)
    return whole


@step
def _expand(u: Array, weight: Array, mass: Array, n: int, degree: int, terms: Array) -> None:
    """Fit orthogonal polynomials in `u` by their three-term recurrence, up to `degree`."""
    norm, rate, centre, ratio, explained = np.inf, 0.0, 0.0, 0.0, 0.0
    for k in range(len(terms)):
        coefficient = 0.0
        if k <= min(degree, n - 1):
            norms = centres = dots = splat(0.0)
            for i in range(0, n, DOUBLES):
                p = _evaluate(terms, k, load(u, i))[1]
                weighed = load(weight, i) * p
                norms, centres = norms + weighed * p, centres + weighed * p * load(u, i)
                dots = dots + load(mass, i) * p - weighed * rate
            ratio, norm = total(norms) / norm, total(norms)
            centre, coefficient = total(centres) / norm, total(dots) / norm
            if k:
                explained += coefficient * coefficient * norm
            else:
                rate = coefficient
        terms[k, _CENTRE], terms[k, _RATIO] = centre, ratio
        terms[k, _COEFFICIENT], terms[k, _EXPLAINED] = coefficient, explained


@step
def _evaluate(terms: Array, degree: int, u: Lanes) -> tuple[Lanes, Lanes]:
    """The fit up to `degree`, and the polynomial of that degree alone."""
    older, newer, value = splat(0.0), splat(1.0), splat(terms[0, _COEFFICIENT])
    for k in range(degree):
        older, newer = newer, (u - terms[k, _CENTRE]) * newer - older * terms[k, _RATIO]
        value = value + newer * terms[k + 1, _COEFFICIENT]
    return value, newer


@step
def _toll(cases: Cases, case: int, further: int, freedom: int, explained: float) -> float:
    """The sum of squares that `further` terms must explain to count, in a model of `freedom`
    terms that explains `explained`. A perfect fit pays nothing, unless any fit would be perfect."""
    spare = cases.rows[case] - freedom - 1
    if spare < 1:
        return np.inf
    residual = max(cases.variance[case] * cases.weight[case] - explained, 0.0)
    return (further + DEVIATIONS * np.sqrt(2 * further)) * residual / spare


@step
def _choose(cases: Cases, case: int, terms: Array, n: int) -> tuple[int, float]:
    """The best degree, and what it explains beyond degree 1 and its toll."""
    best, lead = 1, 0.0
    for degree in DEGREES[1:]:
        freedom, explained = min(degree, n - 1), terms[degree, _EXPLAINED]
        if freedom > 1:
            # A curve pays in full however well it fits, or few rows would always find one.
            toll = _toll(cases, case, freedom - 1, freedom, 0.0)
            if explained - terms[1, _EXPLAINED] - toll > lead * (1 + 1e-9):
                best, lead = freedom, explained - terms[1, _EXPLAINED] - toll
    return best, lead


@step
def _fit(cases: Cases, case: int, u: Array, terms: Array) -> tuple[int, float]:
    """Write a case's ranks and polynomials, and `_choose` among those."""
    _, weight, mass, n = values_of(cases.train, case)
    _mid_ranks(weight, n, u)
    _expand(u, weight, mass, n, DEGREES[-1], terms)
    return _choose(cases, case, terms, n)


@bare_kernel
def predict_smooth(cases: Cases, numeric: bool, u: Array, terms: Array, out: Array) -> None:
    """The fitted rate or mean, with ranks interpolated between training values.

    For a numeric target, a straight line in x itself stands in where it explains as much.
    `u` is scratch, a vector longer than the longest case.
    """
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        degree, lead = _fit(cases, case, u, terms)
        first, end = cases.test.start[case], cases.test.end[case]
        if numeric:
            whole, whole_mass, offset, variance, covariance = moments(x, weight, mass, n)
            slope = covariance / variance
            if whole * slope * covariance >= (terms[1, _EXPLAINED] + lead) * (1 - 1e-9):
                for q in range(first, end, DOUBLES):
                    centred = load(cases.test.x, q) - x[n // 2] - offset
                    store(out, q, centred * slope + whole_mass / whole)
                continue
        locate(cases, case, out)
        for q in range(first, end, DOUBLES):
            place = load(out, q)
            above = where(place < 1.0, 1.0, where(place < n, place, n - 1))
            low, low_rank = take(x, above - 1.0), take(u, above - 1.0)
            along = (load(cases.test.x, q) - low) / (take(x, above) - low)
            along = where(along < 0.0, 0.0, where(along > 1.0, 1.0, along))
            rank = low_rank + along * (take(u, above) - low_rank)
            store(out, q, snapped(_evaluate(terms, degree, rank)[0]))


@bare_kernel
def fit_smooth(cases: Cases, wanted: Array, u: Array, terms: Array, out: Array) -> None:
    """As `predict_smooth` of a rate, for test values that are the training values."""
    for case in range(cases.n_cases):
        if wanted[case] and cases.kind[case] == MODEL:
            degree, first = _fit(cases, case, u, terms)[0], cases.test.start[case]
            for i in range(0, cases.test.end[case] - first, DOUBLES):
                store(out, first + i, snapped(_evaluate(terms, degree, load(u, i))[0]))


@bare_kernel
def assess_smooth(cases: Cases, ranked: bool, u: Array, terms: Array, found: Array) -> None:
    """How far each case's training rows depart from noise, with no folds.

    The rows of `found` are squared leads of the AUC over 1/2: that of the simple model, what
    flexible terms add to it after their toll, and what noise gives on average. Unless `ranked`,
    the simple model is a parabola in x itself, which tests for a Gaussian mean and spread.
    """
    for case in range(cases.n_cases):
        x, weight, mass, n = values_of(cases.train, case)
        whole, prior, variance = cases.weight[case], cases.prior[case], cases.variance[case]
        knowns = excesses = cubes = betweens = splat(0.0)
        for i in range(0, n, DOUBLES):
            size = load(weight, i)
            excess = load(mass, i) - size * prior
            knowns, excesses, cubes = knowns + size, excesses + excess, cubes + size * size * size
            if cases.kind[case] == LEVELS:
                betweens = betweens + where(size > 0.0, excess * excess / size, 0.0)
        known, known_excess = total(knowns), total(excesses)
        absent = whole - known if whole - known > 1e-12 * whole else 0.0
        found[0, case] = found[1, case] = found[2, case] = 0.0
        if n + (absent > 0) < 2 or not variance > 1e-12:
            continue
        # The variance of mid-ranks, with the missing cells as one more tie.
        noise = (1 - (total(cubes) + absent**3) / whole**3) / (12 * cases.rows[case] * variance)
        per_square = noise * cases.rows[case] / (whole * variance)
        gap = known_excess**2 / absent if absent else 0.0

        simple = further = 0.0
        if cases.kind[case] == LEVELS:
            freedom, explained = n - (absent == 0), total(betweens) + gap
            toll = _toll(cases, case, freedom - 1, freedom, explained) if freedom > 1 else 0.0
            simple = noise
            if toll < np.inf:
                lead = per_square * max(explained - toll, explained / freedom)
                simple, further = min(lead, noise), max(lead - noise, 0.0)
        else:
            explained = 0.0
            if cases.kind[case] == MODEL and ranked:
                degree, further = _fit(cases, case, u, terms)
                explained = terms[degree, _EXPLAINED]
                simple = (_rank_sum((u, weight, mass, n), prior, known, absent) / variance) ** 2
            elif cases.kind[case] == MODEL:
                per_unit = 1 / (x[n - 1] - x[0])
                for i in range(0, n, DOUBLES):
                    store(u, i, (load(x, i) - x[n // 2]) * per_unit)
                _expand(u, weight, mass, n, 2, terms)
                explained = terms[2, _EXPLAINED]
                simple = per_square * explained
            gap *= whole / known
            further += max(gap - _toll(cases, case, 1, 2, explained + gap), 0.0)
            further *= per_square
        found[0, case], found[1, case], found[2, case] = simple, further, noise


@step
def _rank_sum(ranks: Values, prior: float, known: float, absent: float) -> float:
    """The covariance of the target with the ranks, when missing cells rank in the middle."""
    u, weight, mass, n = ranks
    sums = splat(0.0)
    for i in range(0, n, DOUBLES):
        rank, size = load(u, i) * known, load(weight, i)
        if absent:  # the share of this value's rows above the median, less the share below
            side = where(size > 0.0, 2.0 * rank / size, 0.0)
            rank = rank + where(side > 1.0, 1.0, where(side < -1.0, -1.0, side)) * (0.5 * absent)
        sums = sums + rank * (load(mass, i) - size * prior)
    return total(sums) / (known + absent) ** 2
