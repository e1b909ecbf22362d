"""Cases: one column under one split of one draw, reduced to its distinct values.

Each value carries its rows' weight and their mass: the weight times the target, which is 1 or 0
for one class against the rest. So `mass / weight` is a class rate or a mean, and the same kernels
serve classes and numbers.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, bare_kernel, inlined, step
from featrank._kernels.core.lanes import DOUBLES, leading, load

Values = tuple[Array, Array, Array, int]  # as `values_of` gives them
NUMERIC = -1  # in place of the positive class, for a numeric target
ROUNDING = 2.0**-51  # how far, relative to the values, a change of unit can move a midpoint
# How a case is predicted: by a model, by its levels' rates, or by one rate for all known values.
MODEL, LEVELS, FLAT = 0, 1, 2


class Side(NamedTuple):
    """The training or the test values of some cases, rising within each.

    Case c has its known values at `start[c]:end[c]`. On the test side the missing cells come next.
    Slots of weight zero fill up to `start[c + 1]`, a whole number of vectors.
    """

    x: Array
    weight: Array
    mass: Array
    start: Array
    end: Array


class Cases(NamedTuple):
    train: Side
    test: Side
    kind: Array  # MODEL, LEVELS or FLAT
    # Of the whole training fold, missing cells included:
    weight: Array
    rows: Array  # how many equal rows would be as informative (Kish's effective size)
    prior: Array  # the rate
    variance: Array  # of the target
    missing_rate: Array
    heaviest: Array  # the largest weight of one row
    first: int  # the first case's number. Cases count by column, then draw, then split
    n_cases: int


@inlined
def values_of(side: Side, case: int) -> Values:
    """A case's padded x, weight and mass, and how many known values it has."""
    first, last = side.start[case], side.start[case + 1]
    return (
        side.x[first:last],
        side.weight[first:last],
        side.mass[first:last],
        side.end[case] - first,
    )


@step
def advance(x: Array, n: int, place: int, value: float) -> int:
    """Move `place` on to the first of a case's `n` padded values that is not below `value`."""
    while place < n:
        below = leading(load(x, place) < value)
        place += below
        if below < DOUBLES:
            break
    return min(place, n)


@step
def locate(cases: Cases, case: int, out: Array) -> None:
    """For each test value of a case, how many training values lie below it."""
    x, _, _, n = values_of(cases.train, case)
    place = as_signed(0)
    for q in range(cases.test.start[case], cases.test.start[case + 1]):
        place = advance(x, n, place, cases.test.x[q])
        out[q] = place


@step
def snapped(prediction: float) -> float:
    """Rounded to about 4e-12, so that rounding error cannot split a true tie. Takes vectors too."""
    return (prediction + 24576.0) - 24576.0


@bare_kernel
def predict_rates(cases: Cases, log_odds: bool, out: Array) -> None:
    """Predict what models do not: missing cells, categories, and columns with nothing to fit."""
    for case in range(cases.n_cases):
        x, weight, mass, n = values_of(cases.train, case)
        first, end, prior = cases.test.start[case], cases.test.end[case], cases.prior[case]
        if cases.kind[case] == LEVELS:
            i = as_signed(0)
            for q in range(first, end):
                i, rate = advance(x, n, i, cases.test.x[q]), prior
                if i < n and x[i] == cases.test.x[q]:
                    rate = (mass[i] + prior) / (weight[i] + 1)
                out[q] = _linked(rate, log_odds)
        elif cases.kind[case] == FLAT:
            flat = _linked(mass[0] / weight[0] if n else prior, log_odds)
            for q in range(first, end):
                out[q] = flat
        for q in range(end, cases.test.start[case + 1]):
            out[q] = _linked(cases.missing_rate[case], log_odds) if cases.test.weight[q] else 0.0


@step
def _linked(rate: float, log_odds: bool) -> float:
    rate = snapped(rate)
    return np.log(rate) - np.log(1 - rate) if log_odds else rate
