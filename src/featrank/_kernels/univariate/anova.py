"""The F-test of each column, with other kinds of column put on the scale of a complete numeric one.

A column spans some directions: its values, its levels, whether it is missing. Pillai's trace sums
the share of each that the target explains, and is R-squared where either side has one direction.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_unsigned, kernel, step
from featrank._kernels.core.sorting import Block
from featrank._kernels.core.tally import DUST, clear

_LEAST_RESIDUAL = 1e-12  # keeps F finite, and equal among perfect predictors


class Response(NamedTuple):
    """Draws for the F-test. Every array has a row a draw."""

    weights: Array
    # A numeric target or two classes: weight times the standardised target. Otherwise empty.
    residuals: Array
    y: Array  # three or more classes: uint16, a class a row
    totals: Array  # and the weight of each class
    weight: Array  # the sum of weights
    squares: Array  # the sum of their squares
    n_rows: Array  # int64: rows present
    freedom: Array  # int64: the classes present less one; 1 for a target that varies


@kernel
def f_scores(
    block: Block, response: Response, many_levels: int, start: int, stop: int, scores: Array
) -> None:
    """Fill `scores` (draws, columns), which are preset to 0, for the draws `start:stop`."""
    sums = np.empty((3, max(response.totals.shape[1], 1)))
    for draw in range(start, stop):
        p, weight = response.freedom[draw], response.weight[draw]
        if p < 1 or weight - 1 - p <= 0:
            continue
        for j in range(scores.shape[1]):
            if block.categorical[j]:
                trace, q, n = _across_levels(block, j, response, draw, many_levels, sums)
            else:
                trace, q = _along_values(block, j, response, draw, sums)
                n = weight
            least = min(p, q)
            between, within = float(p * q), least * (n - 1 - p - q + least)
            if q == 0 or within < 1e-6 or not trace > 1e-28:
                continue
            odds = trace / max(least - trace, least * _LEAST_RESIDUAL)
            if q > 1 or n != weight:
                odds = _equally_rare(odds, between / 2, within / 2, p / 2, (weight - 1 - p) / 2)
            scores[draw, j] = odds * (weight - 1 - p) / p


@step
def _add_rows(rows: Array, response: Response, draw: int, sums: Array) -> float:
    """Set `sums` to the rows' residual or class weights, and return their weight."""
    weights, weight = response.weights[draw], 0.0
    clear(sums)
    for row in rows:
        weight += weights[row]
        if len(sums) == 1:
            sums[0] += response.residuals[draw, row]
        else:
            sums[response.y[draw, row]] += weights[row]
    return weight


@step
def _explained(sums: Array, along: float, response: Response, draw: int) -> float:
    """The sum of squares that the target explains of a direction.

    `sums` are its weighted sums by class, or against the target, and `along` its plain one.
    """
    if len(sums) == 1:
        return sums[0] ** 2 / response.weight[draw]
    explained, mean = 0.0, along / response.weight[draw]
    for c in range(len(sums)):
        total = response.totals[draw, c]
        explained += (sums[c] - mean * total) ** 2 / total if total > 0 else 0.0
    return explained


@step
def _set_rest(response: Response, draw: int, rest: Array) -> None:
    """Set `rest` to the sums of all rows."""
    for c in range(len(rest)):
        rest[c] = response.totals[draw, c] if len(rest) > 1 else 0.0


@step
def _across_levels(
    block: Block, j: int, response: Response, draw: int, many_levels: int, sums: Array
) -> tuple[float, int, float]:
    """The trace, the levels less one, and the number of rows that the test may count on."""
    own, rest, weights = sums[0], sums[1], response.weights[draw]
    _set_rest(response, draw, rest)
    weight = rest_weight = response.weight[draw]
    trace, chance, count, rest_squares = 0.0, 0.0, 0, response.squares[draw]
    for group in range(block.columns[j], block.columns[j + 1] + 1):
        level, size, squares = rest, rest_weight, rest_squares  # code 0 comes last, by subtraction
        if group < block.columns[j + 1]:
            rows = block.rows[block.offsets[group] : block.offsets[group + 1]]
            level, size, squares = own, _add_rows(rows, response, draw, own), 0.0
            for row in rows:
                squares += weights[row] ** 2
            rest_weight, rest_squares = rest_weight - size, rest_squares - squares
            for c in range(len(own)):
                rest[c] -= own[c]
        if size > DUST * weight:
            trace += _explained(level, size, response, draw) / size
            chance, count = chance + squares / size, count + 1
    if count > many_levels or response.freedom[draw] + 1 < count == response.n_rows[draw]:
        # Copies of a row agree with each other, which would pass for signal in small levels.
        # Count the rows that would give the same R-squared by chance.
        usual = response.squares[draw] / weight
        return trace, count - 1, 1 + (count - 1) * (weight - usual) / (chance - usual)
    return trace, count - 1, weight


@step
def _along_values(
    block: Block, j: int, response: Response, draw: int, sums: Array
) -> tuple[float, int]:
    """The trace and its directions: values, with missing cells at their mean, and missingness."""
    rows, offsets, values = block.rows, block.offsets, block.values
    moments, rest, absent = sums[0], sums[1], sums[2]
    weights, weight = response.weights[draw], response.weight[draw]
    first, last = block.columns[j], block.columns[j + 1]
    end = offsets[last]
    if values[last - 1] != values[last - 1]:
        last -= 1
    if last == first:
        return 0.0, 0
    lost = _add_rows(rows[offsets[last] : end], response, draw, absent)
    known = weight - lost
    if known <= DUST * weight:
        return 0.0, 0

    # Measure from a value that the draw holds: nothing cancels, and a constant is exactly 0.
    origin = 0.0
    if end - offsets[first] >= response.n_rows[draw]:  # else some zero is present
        origin = _held_value(block, first, last, weights)
    unit = 1 / max(values[last - 1] / 2 - values[first] / 2, 1e-300)
    clear(moments)
    _set_rest(response, draw, rest)
    listed = along = square = 0.0
    entry = as_unsigned(offsets[first])
    if len(moments) == 1:
        residuals, moment, residual_sum = response.residuals[draw], 0.0, 0.0
        for group in range(first, last):
            size = residual = 0.0
            while entry < offsets[as_unsigned(group + 1)]:
                size, residual = size + weights[rows[entry]], residual + residuals[rows[entry]]
                entry += as_unsigned(1)
            x = (values[as_unsigned(group)] - origin) * unit
            listed, along, square = listed + size, along + size * x, square + size * x * x
            moment, residual_sum = moment + residual * x, residual_sum + residual
        moments[0], rest[0] = moment, -residual_sum
    else:
        y = response.y[draw]
        for group in range(first, last):
            x = (values[as_unsigned(group)] - origin) * unit
            while entry < offsets[as_unsigned(group + 1)]:
                size, c = weights[rows[entry]], y[rows[entry]]
                listed, along, square = listed + size, along + size * x, square + size * x * x
                moments[c] += size * x
                rest[c] -= size
                entry += as_unsigned(1)
    zeros = known - listed
    if block.zero[j] >= 0 and zeros > DUST * weight:
        x = -origin * unit
        along, square = along + zeros * x, square + zeros * x * x
        for c in range(len(moments)):
            moments[c] += (rest[c] - absent[c]) * x

    trace, count, mean = 0.0, 0, along / known
    if square > along * mean:
        for c in range(len(moments)):
            moments[c] += mean * absent[c]
        trace = _explained(moments, mean * weight, response, draw) / (square - along * mean)
        count = 1
    if lost > 0:
        trace += _explained(absent, lost, response, draw) / (lost * known / weight)
        count += 1
    return trace, count


@step
def _held_value(block: Block, first: int, last: int, weights: Array) -> float:
    """A value from near the middle of the groups `first:last` that some present row has."""
    middle = (first + last) // 2
    for start, stop in ((middle, last), (first, middle)):
        for group in range(start, stop):
            for entry in range(block.offsets[group], block.offsets[group + 1]):
                if weights[block.rows[entry]] > 0:
                    return block.values[group]
    return 0.0


@step
def _deviate(shift: float, a: float, b: float) -> tuple[float, float]:
    """The normal deviate of log F = `shift` on (2a, 2b) degrees of freedom, and about its slope.

    This is Barndorff-Nielsen's r*. It needs no p-value, which would underflow on a strong column.
    """
    curve = np.sqrt(a * b / (a + b))
    if abs(shift * curve) < 1e-3:
        return shift * curve + (b - a) / (3 * curve * (a + b)), curve
    growth = a / (a + b) * np.expm1(shift)
    root = np.sign(shift) * np.sqrt(2 * ((a + b) * np.log1p(growth) - a * shift))
    slope = b * growth / (1 + growth) / root
    return root + np.log(slope / curve) / root, slope


@step
def _equally_rare(odds: float, a: float, b: float, new_a: float, new_b: float) -> float:
    """The ratio of sums of squares that has the same p-value on other degrees of freedom."""
    goal = _deviate(np.log(odds * b / a), a, b)[0]
    most = np.log(new_b / new_a / _LEAST_RESIDUAL)
    shift = np.log1p(goal * goal / (2 * new_a)) if goal > 0 else -1.0
    for _ in range(60):
        deviate, slope = _deviate(shift, new_a, new_b)
        before, shift = shift, min(max(shift + (goal - deviate) / slope, -600.0), most)
        if abs(shift - before) < 1e-11:
            break
    return np.exp(shift) * new_a / new_b
