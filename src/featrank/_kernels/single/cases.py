"""Cases: one column under one split of one draw, reduced to its distinct values.

Each value carries its rows' weight and their mass: the weight times the target, which is 1 or 0
for one class against the rest. So `mass / weight` is a class rate or a mean, and the same kernels
serve classes and numbers.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from featrank._kernels.jit import Array, bare_kernel, inlined, step
from featrank._kernels.lanes import DOUBLES
from featrank._kernels.sorting import Block

NUMERIC = -1  # in place of the positive class, for a numeric target
PADDING = DOUBLES + 1  # the most room that a case needs beyond its values
# How a case is predicted: by a model, by its levels' rates, or by one rate for all known values.
MODEL, LEVELS, FLAT = 0, 1, 2

_RESIDUE = 1e-12  # the share of a total that subtraction may leave in place of nothing
_OFF_GRID = 1e-3
_FINEST_DIVISION = 8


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
    place: Array  # for each test value, how many of its case's training values lie below it
    kind: Array  # MODEL, LEVELS or FLAT
    prior: Array  # the training fold's rate
    missing_rate: Array
    heaviest: Array  # the largest weight of one row
    n_cases: int


@inlined
def values_of(side: Side, case: int) -> tuple[Array, Array, Array, int]:
    """A case's padded x, weight and mass, and how many known values it has."""
    first, last = side.start[case], side.start[case + 1]
    return (
        side.x[first:last],
        side.weight[first:last],
        side.mass[first:last],
        side.end[case] - first,
    )


@step
def snapped(prediction: float) -> float:
    """Rounded to about 4e-12, so that rounding error cannot split a true tie. Takes vectors too."""
    return (prediction + 24576.0) - 24576.0


@bare_kernel
def rescale(block: Block, x: Array) -> None:
    """Each group's value in a form that no shift or change of unit can disturb.

    Values on a regular grid (counts, rounded readings) become whole numbers, so that equal
    distances stay exactly equal. Others are scaled by a power of two, so that squares fit a float.
    """
    for j in range(len(block.zero)):
        first, last = block.columns[j], block.columns[j + 1]
        last -= block.values[last - 1] != block.values[last - 1]
        values, out = block.values[first:last], x[first:last]
        if last > first:
            factor = math.ldexp(1.0, min(-math.frexp(max(-values[0], values[-1]))[1], 1000))
            for i in range(len(out)):
                out[i] = values[i] * factor
            _number_grid(out)


@step
def _number_grid(x: Array) -> None:
    # Any pitch divides the first few gaps, which rules out most continuous columns at once.
    for n in (min(len(x), 4), len(x)):
        finest = np.inf
        for i in range(1, n):
            finest = min(finest, x[i] - x[i - 1])
        if n == len(x):
            break
        if not _pitch(x[:n], finest, 64):
            return
    pitch = _pitch(x, finest, _FINEST_DIVISION) if x[-1] - x[0] < 1e9 * finest else 0.0
    if pitch:
        previous, x[0] = x[0], 0.0
        for i in range(1, len(x)):
            previous, x[i] = x[i], x[i - 1] + np.rint((x[i] - previous) / pitch)


@step
def _pitch(x: Array, finest: float, divisions: int) -> float:
    """The largest whole fraction of the finest gap that divides every gap, or 0."""
    for division in range(1, divisions + 1):
        per_unit, i = division / finest, 1
        while i < len(x):
            steps = (x[i] - x[i - 1]) * per_unit
            if abs(steps - np.rint(steps)) > _OFF_GRID:
                break
            i += 1
        if i == len(x):
            return finest / division
    return 0.0


@bare_kernel
def side_totals(y: Array, weights: Array, side: Array, n_classes: int, totals: Array) -> None:
    """Add up one side of every split: totals[draw, split] is its weight, then the weight of each
    class, or the mass and the weighted sum of squares of a numeric target."""
    for draw in range(side.shape[0]):
        for split in range(side.shape[1]):
            out, whole, mass, squares = totals[draw, split], 0.0, 0.0, 0.0
            for row in range(side.shape[2]):
                weight = weights[draw, row] * side[draw, split, row]
                whole += weight
                if n_classes:
                    out[1 + np.uint32(y[draw, row])] += weight
                else:
                    mass += weight * y[draw, row]
                    squares += weight * y[draw, row] ** 2
            out[0] = whole
            if not n_classes:
                out[1], out[2] = mass, squares


class Splits(NamedTuple):
    """Some draws with their folds, as `gather` reads them."""

    y: Array  # (draws, rows)
    weights: Array
    heaviest: Array  # a draw
    train: Array  # (draws, splits, rows)
    test: Array
    train_totals: Array  # (draws, splits, ...), from `side_totals`
    test_totals: Array


@bare_kernel
def gather(
    block: Block, x: Array, splits: Splits, positive: int, first_case: int, cases: Cases
) -> None:
    """Fill `cases` from number `first_case` on. Cases count by column, then draw, then split."""
    n_draws, n_splits = splits.train.shape[:2]
    train, test, rows, offsets = cases.train, cases.test, block.rows, block.offsets
    j, problem = divmod(first_case, n_draws * n_splits)
    draw, split = divmod(problem, n_splits)
    one, label = np.uint64(1), np.float64(positive)
    t = q = np.uint64(0)
    for case in range(cases.n_cases):
        y, weights = splits.y[draw], splits.weights[draw]
        in_train, in_test = splits.train[draw, split], splits.test[draw, split]
        first, last = np.uint64(block.columns[j]), np.uint64(block.columns[j + 1])
        train.start[case], test.start[case], t0 = t, q, t
        entry = np.uint64(offsets[first])
        train_weight = train_mass = test_weight = test_mass = 0.0
        for group in range(first, last):
            train_weight = train_mass = test_weight = test_mass = 0.0
            while entry < offsets[group + one]:
                row = rows[entry]
                target = y[row] if positive == NUMERIC else (1.0 if y[row] == label else 0.0)
                trained, tested = weights[row] * in_train[row], weights[row] * in_test[row]
                train_weight += trained
                train_mass += trained * target
                test_weight += tested
                test_mass += tested * target
                entry += one
            # Always write, and move on only where there was weight: no branch to mispredict.
            train.x[t], train.weight[t], train.mass[t] = x[group], train_weight, train_mass
            test.x[q], test.weight[q], test.mass[q] = x[group], test_weight, test_mass
            cases.place[q] = t - t0
            t += np.uint64(train_weight > 0)
            q += np.uint64(test_weight > 0)
        if block.values[last - one] == block.values[last - one]:
            train_weight = train_mass = test_weight = test_mass = 0.0
        # Otherwise the last group was the missing cells, which are kept apart.
        train.end[case] = np.int64(t) - (train_weight > 0)
        test.end[case] = np.int64(q) - (test_weight > 0)

        column = max(positive, 0) + 1
        whole, mass = splits.train_totals[draw, split, 0], splits.train_totals[draw, split, column]
        if block.zero[j] >= 0:
            zero, totals = x[block.zero[j]], splits.test_totals[draw, split]
            below, added = _add_zeros(train, case, zero, whole, mass, train_weight, train_mass)
            at, tested_zero = _add_zeros(
                test, case, zero, totals[0], totals[column], test_weight, test_mass
            )
            for i in range(test.end[case] - 1, at + tested_zero - 1, -1):
                cases.place[i] = cases.place[i - tested_zero] + added
            if tested_zero:
                cases.place[at] = below - train.start[case]

        prior = mass / whole if whole > 0 else 0.0
        smoothing = 1.0 if block.categorical[j] or train_weight == 0 else 0.0
        cases.prior[case], cases.heaviest[case] = prior, splits.heaviest[draw]
        cases.missing_rate[case] = (train_mass + smoothing * prior) / (train_weight + smoothing)
        cases.kind[case] = LEVELS if block.categorical[j] else _model_or_flat(train, case)
        t = np.uint64(_pad(train, case, 0))
        q = np.uint64(_pad(test, case, np.int64(test_weight > 0)))
        if test_weight > 0:
            test.weight[test.end[case]], test.mass[test.end[case]] = test_weight, test_mass

        split += 1
        if split == n_splits:
            split, draw = 0, draw + 1
            if draw == n_draws:
                draw, j = 0, j + 1
    train.start[cases.n_cases], test.start[cases.n_cases] = t, q


@step
def _add_zeros(
    side: Side, case: int, x: float, whole: float, mass: float, weight_out: float, mass_out: float
) -> tuple[int, int]:
    """Insert the unlisted rows: the side's totals less its listed and its missing (`_out`) rows.

    Returns where they belong, and 1 if there were any.
    """
    weight, mass, at = whole - weight_out, mass - mass_out, side.start[case]
    for i in range(side.start[case], side.end[case]):
        weight -= side.weight[i]
        mass -= side.mass[i]
        at += side.x[i] < x
    residue = _RESIDUE * whole
    if weight <= residue:
        return at, 0
    for i in range(side.end[case], at, -1):
        side.x[i], side.weight[i] = side.x[i - 1], side.weight[i - 1]
        side.mass[i] = side.mass[i - 1]
    mass = 0.0 if abs(mass) <= residue else weight if abs(weight - mass) <= residue else mass
    side.x[at], side.weight[at], side.mass[at] = x, weight, mass
    side.end[case] += 1
    return at, 1


@step
def _model_or_flat(train: Side, case: int) -> int:
    first = train.start[case]
    for i in range(first + 1, train.end[case]):
        difference = train.mass[i] * train.weight[first] - train.mass[first] * train.weight[i]
        if abs(difference) > _RESIDUE * train.weight[first] * train.weight[i]:
            return MODEL
    return FLAT


@step
def _pad(side: Side, case: int, extra: int) -> int:
    """Fill up with slots of no weight, leaving room for `extra` more. Returns the next start."""
    end = side.end[case]
    following = (end + extra + DOUBLES - 1) & -DOUBLES
    x = side.x[end - 1] if end > side.start[case] else 0.0
    for i in range(DOUBLES):
        side.x[end + i], side.weight[end + i], side.mass[end + i] = x, 0.0, 0.0
    return following


@bare_kernel
def predict_rates(cases: Cases, log_odds: bool, out: Array) -> None:
    """Predict what models do not: missing cells, categories, and columns with nothing to fit."""
    for case in range(cases.n_cases):
        x, weight, mass, n = values_of(cases.train, case)
        first, end, prior = cases.test.start[case], cases.test.end[case], cases.prior[case]
        if cases.kind[case] == LEVELS:
            for q in range(first, end):
                i, rate = cases.place[q], prior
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
