"""Linear and logistic regression on one column."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, kernel, step
from featrank._kernels.core.lanes import DOUBLES, load, splat, store, total, where
from featrank._kernels.univariate.cases import MODEL, Cases, values_of
from featrank._kernels.univariate.numerics import decay, moments, solve

_NO_TREND = 1e-13  # a correlation this small is rounding error


@bare_kernel
def predict_line(cases: Cases, order_only: bool, out: Array) -> None:
    """The least-squares line. With `order_only`, just x times the slope's sign, which ranks
    rows as logistic regression would."""
    for case in range(cases.n_cases):
        if cases.kind[case] == MODEL:
            x, weight, mass, n = values_of(cases.train, case)
            whole, whole_mass, offset, variance, covariance = moments(x, weight, mass, n)
            slope = covariance / variance
            level = whole_mass / whole - slope * offset
            if order_only:
                trend = abs(covariance) > _NO_TREND * np.sqrt(variance) + 1e-300
                level, slope = 0.0, np.sign(covariance) if trend else 0.0
            for q in range(cases.test.start[case], cases.test.end[case], DOUBLES):
                store(out, q, (load(cases.test.x, q) - x[n // 2]) * slope + level)


@bare_kernel
def class_moments(cases: Cases, positive: int, scales: Array, sums: Array) -> None:
    """For each case, the mean and deviation of x, and the positive class's weight and its sum of
    standardised x. Those two sums are all that a logistic fit needs to know of a class."""
    for case in range(cases.n_cases):
        x, weight, mass, n = values_of(cases.train, case)
        sums[case, positive, 0] = sums[case, positive, 1] = 0.0
        if n > 1:
            whole, whole_mass, offset, variance, covariance = moments(x, weight, mass, n)
            deviation = np.sqrt(variance)
            scales[case, 0], scales[case, 1] = x[n // 2] + offset, deviation
            sums[case, positive, 0] = whole_mass
            sums[case, positive, 1] = whole * covariance / deviation
            if sums.shape[1] == 2:
                sums[case, 1 - positive, 0] = whole - whole_mass
                sums[case, 1 - positive, 1] = -sums[case, positive, 1]


class _Newton(NamedTuple):
    theta: Array  # each class's intercept and slope
    chances: Array
    gradient: Array
    hessian: Array


@kernel
def fit_logistic(cases: Cases, wanted: Array, scales: Array, sums: Array, lines: Array) -> None:
    """Multinomial logistic regression by Newton's method, with scikit-learn's penalty (C = 1).

    Writes each class's intercept and slope to `lines[case]`, for the `wanted` cases.
    """
    n_classes = sums.shape[1]
    # Two classes share one slope, each taking half of it.
    penalty = 2.0 if n_classes == 2 else 1.0
    present = np.empty(n_classes, np.int64)
    theta, move = np.empty(2 * n_classes), np.empty(2 * n_classes)
    gradient, hessian = np.empty(2 * n_classes), np.empty((2 * n_classes, 2 * n_classes))
    state = _Newton(theta, np.empty(n_classes * _STRETCH), gradient, hessian)
    for case in range(cases.n_cases):
        if not wanted[case]:
            continue
        x, weight, _, n = values_of(cases.train, case)
        k, whole = 0, 0.0
        for c in range(n_classes):
            lines[case, c, 0], lines[case, c, 1] = -np.inf, 0.0
            if sums[case, c, 0] > 0:
                present[k], theta[2 * k], theta[2 * k + 1] = c, np.log(sums[case, c, 0]), 0.0
                whole += sums[case, c, 0]
                k += 1
        descent = np.inf
        for _ in range(100):
            _expectations(x, weight, n, scales[case], k, state)
            overshoot = 0.0
            for i in range(2 * k):
                gradient[i] -= sums[case, present[i // 2], i % 2] - penalty * theta[i] * (i % 2)
                hessian[i, i] += penalty * (i % 2)
                overshoot -= gradient[i] * move[i] if descent < np.inf else 0.0
            if overshoot > 0.5 * descent:  # far past the minimum along the last move: go half back
                descent *= 0.5
                for i in range(2 * k):
                    move[i] *= 0.5
                    theta[i] += move[i]
                continue
            for i in range(0, 2 * k, 2):  # pins the intercepts, which are free to shift together
                for j in range(0, i + 1, 2):
                    hessian[i, j] += whole / (k * k)
            for i in range(2 * k):
                move[i] = gradient[i]
            solve(hessian, move, 2 * k, 1e-9)
            descent = 0.0
            for i in range(2 * k):
                descent += gradient[i] * move[i]
                theta[i] -= move[i]
            if descent < 1e-7:  # convergence is quadratic, so this last move leaves far less
                break
        for i in range(k):
            lines[case, present[i], 0], lines[case, present[i], 1] = theta[2 * i], theta[2 * i + 1]


_STRETCH = 32 * DOUBLES  # values whose class probabilities are held at once


@step
def _expectations(x: Array, weight: Array, n: int, scale: Array, k: int, state: _Newton) -> None:
    """The gradient and the lower triangle of the Hessian of the weighted log-sum-exp."""
    theta, chances, gradient, hessian = state
    centre, per_unit = scale[0], 1 / scale[1]
    for i in range(2 * k):
        gradient[i] = 0.0
        for j in range(i + 1):
            hessian[i, j] = 0.0
    for first in range(0, n, _STRETCH):
        count = min(n - first, _STRETCH)
        for i in range(0, count, DOUBLES):
            z = (load(x, first + i) - centre) * per_unit
            top, whole = splat(-np.inf), splat(0.0)
            for c in range(k):
                line = z * theta[2 * c + 1] + theta[2 * c]
                top = where(line > top, line, top)
            for c in range(k):
                odds = decay(z * theta[2 * c + 1] + theta[2 * c] - top)
                store(chances, c * _STRETCH + i, odds)
                whole = whole + odds
            whole = 1.0 / whole
            for c in range(k):
                store(chances, c * _STRETCH + i, load(chances, c * _STRETCH + i) * whole)
        for c in range(k):
            for other in range(c + 1):
                flat = linear = square = splat(0.0)
                for i in range(0, count, DOUBLES):
                    z = (load(x, first + i) - centre) * per_unit
                    term = load(weight, first + i) * load(chances, c * _STRETCH + i)
                    if other < c:
                        term = term * load(chances, other * _STRETCH + i)
                    flat, linear, square = flat + term, linear + term * z, square + term * z * z
                sums = total(flat), total(linear), total(square)
                if other == c:
                    gradient[2 * c] += sums[0]
                    gradient[2 * c + 1] += sums[1]
                    continue
                # Probabilities sum to 1, so each pair's term also builds the two diagonal blocks.
                hessian[2 * c, 2 * other + 1] -= sums[1]
                for row, column, sign in ((c, other, -1.0), (c, c, 1.0), (other, other, 1.0)):
                    hessian[2 * row, 2 * column] += sign * sums[0]
                    hessian[2 * row + 1, 2 * column] += sign * sums[1]
                    hessian[2 * row + 1, 2 * column + 1] += sign * sums[2]


@bare_kernel
def predict_logistic(
    cases: Cases, wanted: Array, scales: Array, lines: Array, positive: int, out: Array
) -> None:
    """The log-odds of the positive class against all others."""
    for case in range(cases.n_cases):
        if not wanted[case] or cases.kind[case] != MODEL:
            continue
        own = lines[case]
        slopes = 0.0
        for c in range(len(own)):
            slopes = max(slopes, abs(own[c, 1]))
        per_unit = 1 / scales[case, 1] if slopes > 1e-12 else 0.0
        for q in range(cases.test.start[case], cases.test.end[case], DOUBLES):
            z = (load(cases.test.x, q) - scales[case, 0]) * per_unit
            top = splat(-np.inf)
            for c in range(len(own)):
                if c != positive:
                    line = z * own[c, 1] + own[c, 0]
                    top = where(line > top, line, top)
            log_odds = z * own[positive, 1] + own[positive, 0] - top
            if len(own) > 2:
                rest = splat(0.0)
                for c in range(len(own)):
                    if c != positive:
                        rest = rest + decay(z * own[c, 1] + own[c, 0] - top)
                store(out, q, rest)
                for i in range(q, q + DOUBLES):
                    out[i] = np.log(out[i])
                log_odds = log_odds - load(out, q)
            store(out, q, log_odds)
