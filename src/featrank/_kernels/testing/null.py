"""The null model, and how it is taken out of a vector that has a number for each unit.

A unit is a row, or a group of rows. Vectors are padded, and the padding has weight 0.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_unsigned, bare_kernel, step
from featrank._kernels.core.lanes import DOUBLES, load, splat, store, total
from featrank._kernels.testing.tails import Law

VANISHED = 1e-18  # the share of a sum of squares that rounding leaves behind


class Fit(NamedTuple):
    """The least-squares fit of the target by the design, on the units of positive weight."""

    weights: Array
    factor: Array  # uint32: each unit's level, whose mean is taken out; empty for one mean
    sums: Array  # (2, levels): their weights, and scratch
    basis: Array  # a row for each covariate column: orthonormal, or 0 if it adds nothing
    residuals: Array  # a row for each contrast of the target
    squares: Array  # their sums of squares
    sizes: Array  # the weight of each class, with `NullModel.classes`
    freedom: Array  # one number: the units, less all that was fitted


class NullModel(NamedTuple):
    """The target under one draw, if no feature has a link to it."""

    weights: Array  # of the rows; empty if all are 1
    total: float  # their sum
    n_rows: int  # those of positive weight
    of_rows: bool  # each unit is one row
    # Each row's unit, and its share of that unit's mean. Both are empty if there is nothing to
    # take out, and then equal cells are handled together.
    unit: Array
    share: Array
    classes: Array  # uint16, in place of residuals if there are over two and nothing to take out
    fit: Fit
    variances: Array  # of each residual, by the design and relative to their mean; may be empty
    doubts: Array  # for each contrast: how far chance moves a column's mean of those
    whitening: Array  # the inverse of the residuals' correlations; empty with `classes`
    law: Law  # empty to trust the t law
    clusters: Array  # uint32: each unit's group, if the groups' sums must bear a link out
    leverage: Array  # (contrasts, groups): each group's share of the residuals' squares
    drift: Array  # for each contrast: the mean square of the groups' mean residuals


@step
def dot(a: Array, b: Array, weights: Array, n: int) -> float:
    sums = splat(0.0)
    for i in range(0, n, DOUBLES):
        sums = sums + load(a, i) * load(b, i) * load(weights, i)
    return total(sums)


@step
def centre(a: Array, weights: Array, n: int) -> float:
    """Subtract the mean, and return it."""
    sums = wholes = splat(0.0)
    for i in range(0, n, DOUBLES):
        sums, wholes = sums + load(a, i) * load(weights, i), wholes + load(weights, i)
    mean = total(sums) / total(wholes)
    for i in range(0, n, DOUBLES):
        store(a, i, load(a, i) - mean)
    return mean


@step
def moments(a: Array, b: Array, slope: float, weights: Array, n: int) -> tuple[float, float, float]:
    """The sum of squares, skewness and excess kurtosis of the centred `a - slope * b`."""
    wholes = seconds = thirds = fourths = splat(0.0)
    for i in range(0, n, DOUBLES):
        value, weight = load(a, i) - load(b, i) * slope, load(weights, i)
        square = weight * value * value
        wholes, seconds = wholes + weight, seconds + square
        thirds, fourths = thirds + square * value, fourths + square * value * value
    whole, second = total(wholes), max(total(seconds), 1e-150)
    skew = total(thirds) / second * np.sqrt(whole / second)
    return second, skew, total(fourths) / second * whole / second - 3


@step
def take_out(a: Array, fit: Fit, n_columns: int) -> None:
    """Leave what the levels' means and the first `n_columns` of the basis do not explain."""
    weights, sums, n = fit.weights, fit.sums, len(fit.weights)
    if len(fit.factor):
        for level in range(sums.shape[1]):
            sums[1, level] = 0.0
        for i, level in enumerate(fit.factor):
            sums[1, level] += weights[i] * a[i]
        for level in range(sums.shape[1]):
            sums[1, level] /= max(sums[0, level], 1e-300)
        for i, level in enumerate(fit.factor):
            a[i] -= sums[1, level]
    else:
        centre(a, weights, n)
    for k in range(n_columns):
        column = fit.basis[k]
        slope = dot(a, column, weights, n)
        for i in range(0, n, DOUBLES):
            store(a, i, load(a, i) - load(column, i) * slope)


@step
def refit(fit: Fit) -> None:
    """Fit again, in place, under the weights that `fit` now has."""
    weights, n, freedom = fit.weights, len(fit.weights), 0
    for level in range(fit.sums.shape[1]):
        fit.sums[0, level] = 0.0
    for i in range(n):
        if weights[i] > 0:
            level = fit.factor[i] if len(fit.factor) else as_unsigned(0)
            freedom += fit.sums[0, level] > 0
            fit.sums[0, level] += weights[i]
    for k in range(len(fit.basis) + len(fit.residuals)):
        c = k - len(fit.basis)
        column = fit.basis[k] if c < 0 else fit.residuals[c]
        before = dot(column, column, weights, n)
        for _ in range(2):
            take_out(column, fit, min(k, len(fit.basis)))
            after = dot(column, column, weights, n)
            if after > 1e-6 * before:  # else once may have left too much rounding
                break
        after = after if after > VANISHED * before else 0.0
        scale = 0.0 if after == 0 else 1 / np.sqrt(after) if c < 0 else 1.0
        for i in range(n):
            column[i] *= scale
        if c < 0:
            freedom -= after > 0
        else:
            fit.squares[c] = after
    fit.freedom[0] = freedom


@bare_kernel
def fit_null(fit: Fit) -> None:
    """Turn covariate columns into a basis, and the target's contrasts into residuals."""
    refit(fit)


@bare_kernel
def leave_residuals(vectors: Array, fit: Fit) -> None:
    for vector in vectors:
        take_out(vector, fit, len(fit.basis))
