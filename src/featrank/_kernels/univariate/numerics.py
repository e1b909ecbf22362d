"""Arithmetic that several single-variable models share."""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, step
from featrank._kernels.core.lanes import (
    DOUBLES,
    Lanes,
    load,
    nearest,
    power_of_two,
    splat,
    total,
    where,
)
from featrank._kernels.core.quantiles import quantile_step

_LN2 = float(np.log(2))
_TAYLOR = tuple(1 / float(np.prod(np.arange(1, k + 1))) for k in range(11, -1, -1))


@step
def decay(exponent: Lanes) -> Lanes:
    """exp of a vector of numbers that are at most 0, to about 1e-14."""
    exponent = where(exponent < -700.0, -700.0, exponent)
    whole = nearest(exponent * (1 / _LN2))
    rest, series = exponent - whole * _LN2, splat(0.0)
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    return series * power_of_two(whole)


@step
def moments(x: Array, weight: Array, mass: Array, n: int) -> tuple[float, ...]:
    """The total weight and mass; the mean of x, less `x[n // 2]` so that a large shift costs no
    digits; its variance; and its covariance with the target."""
    middle = x[n // 2]
    weights = masses = first = splat(0.0)
    for i in range(0, n, DOUBLES):
        weights = weights + load(weight, i)
        masses = masses + load(mass, i)
        first = first + load(weight, i) * (load(x, i) - middle)
    whole, whole_mass = total(weights), total(masses)
    offset, rate = total(first) / whole, whole_mass / whole
    second = product = splat(0.0)
    for i in range(0, n, DOUBLES):
        centred = load(x, i) - middle - offset
        second = second + load(weight, i) * centred * centred
        product = product + (load(mass, i) - rate * load(weight, i)) * centred
    variance = max(total(second) / whole, 1e-300)
    return whole, whole_mass, offset, variance, total(product) / whole


@step
def solve(matrix: Array, vector: Array, size: int, least_pivot: float) -> None:
    """Solve a positive definite system, given by its lower triangle, in place (L D L')."""
    for i in range(size):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[k, i] * matrix[j, k]
            if j < i:  # the upper triangle keeps L times D
                matrix[j, i], matrix[i, j] = value, value * matrix[j, j]
                vector[i] -= matrix[i, j] * vector[j]
            else:
                matrix[i, i] = 1 / max(value, least_pivot)
    for i in range(size - 1, -1, -1):
        value = vector[i] * matrix[i, i]
        for k in range(i + 1, size):
            value -= matrix[k, i] * vector[k]
        vector[i] = value


@step
def quantile_bins(x: Array, weight: Array, mass: Array, n: int, most: int, bins: Array) -> int:
    """Merge values into at most `most` bins, as rows of mean x, weight and mass. Returns the count.

    Bins are even half by weight and half by distinct values, so that neither a heavy value nor
    the thin tail beside it is swallowed.
    """
    whole = 0.0
    for i in range(n):
        whole += weight[i]
    per_weight, per_value = (0.5 * most / whole, 0.5 * most / n) if n > most else (0.0, 1.0)
    count = i = as_unsigned(0)
    position = 0.0
    while i < n:
        origin, offset, bin_weight, bin_mass = x[i], 0.0, 0.0, 0.0
        own = quantile_step(position, weight[i] * per_weight + per_value, most, most)
        while i < n:
            width = weight[i] * per_weight + per_value
            if quantile_step(position, width, most, most) > own:
                break
            position += width
            offset += weight[i] * (x[i] - origin)
            bin_weight += weight[i]
            bin_mass += mass[i]
            i += as_unsigned(1)
        bins[0, count], bins[1, count] = origin + offset / bin_weight, bin_weight
        bins[2, count] = bin_mass
        count += as_unsigned(1)
    return as_signed(count)


@step
def bulk(x: Array, n: int) -> tuple[float, float]:
    """The centre and scale of `n` rising bins. Outliers cannot move them; on normal data they
    are near the mean and the standard deviation."""
    low, high = x[(n - 1) // 4], x[n - 1 - (n - 1) // 4]
    return 0.5 * (low + high), max((high - low) / 1.35, 1e-300)


@step
def left_out_error(
    weight: Lanes, mass: Lanes, row: float, numeric: bool, near_weight: Lanes, near_mass: Lanes
) -> Lanes:
    """The squared error on a value's rows when each in turn is left out of its neighbourhood.

    `near_weight` and `near_mass` include the value itself, and `row` is the weight of one row.
    A numeric target has variance 1, which stands in for the unknown spread among tied rows.
    """
    rate, own = mass / weight, where(weight < row, weight, row)
    within = weight - own if numeric else mass * (1.0 - rate)
    miss, leverage = near_mass / near_weight - rate, near_weight / (near_weight - own)
    return where(weight > 0.0, leverage * leverage * (within + weight * miss * miss), 0.0)
