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
from featrank._kernels.lanes import (
    DOUBLES,
    LANE_NUMBERS,
    count,
    leading,
    load,
    nibble,
    packed,
    spread,
    store,
    total,
    where,
)
from featrank._kernels.sorting import Block

NUMERIC = -1  # in place of the positive class, for a numeric target
PADDING = DOUBLES + 1  # the most room that a case needs beyond its values
SPLITS_PER_WORD = 8
ROUNDING = 2.0**-51  # how far, relative to the values, a change of unit can move a midpoint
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
    kind: Array  # MODEL, LEVELS or FLAT
    # Of the whole training fold, missing cells included:
    weight: Array
    rows: Array  # how many equal rows would be as informative (Kish's effective size)
    prior: Array  # the rate
    variance: Array  # of the target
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
    place = np.int64(0)
    for q in range(cases.test.start[case], cases.test.start[case + 1]):
        place = advance(x, n, place, cases.test.x[q])
        out[q] = place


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
    finest, i = np.inf, 1
    # The first few gaps rule out most continuous columns, which saves a pass.
    for n in (min(len(x), 4), len(x)):
        while i < n:
            finest, i = min(finest, x[i] - x[i - 1]), i + 1
        if n < len(x) and not _pitch(x[:n], finest, 4 * _FINEST_DIVISION):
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


class Splits(NamedTuple):
    """Some draws with their folds, as kernels read them."""

    y: Array  # (draws, rows)
    weights: Array
    heaviest: Array  # a draw
    typical: Array  # a draw: the weighted mean of the weights
    # int64 (draws, words, rows). A word holds eight splits: nibble s counts the row in the
    # training set of split s, and nibble 8 + s in its test set.
    roles: Array
    # (draws, splits, ...): a side's weight, and then the weight of each class, or the mass and
    # the weighted sum of squares of a numeric target.
    train_totals: Array
    test_totals: Array


@bare_kernel
def enter_side(side: Array, is_test: bool, n_classes: int, splits: Splits) -> None:
    """Add one side's counts (draws, splits, rows) to `splits`, which starts at zero."""
    totals = splits.test_totals if is_test else splits.train_totals
    for draw in range(side.shape[0]):
        y, weights = splits.y[draw], splits.weights[draw]
        for split in range(side.shape[1]):
            counts, out = side[draw, split], totals[draw, split]
            roles = splits.roles[draw, split // SPLITS_PER_WORD]
            shift = 4 * (split % SPLITS_PER_WORD + SPLITS_PER_WORD * is_test)
            for row in range(len(y)):
                roles[row] |= np.int64(counts[row]) << shift
            whole = mass = squares = 0.0
            for row in range(len(y)):
                weight = weights[row] * counts[row]
                whole += weight
                if n_classes > 2:
                    out[1 + np.uint32(y[row])] += weight
                else:
                    mass += weight * y[row]
                    squares += weight * (1 - y[row]) if n_classes else weight * y[row] ** 2
            out[0] = whole
            if n_classes <= 2:
                out[1], out[2] = (squares, mass) if n_classes else (mass, squares)


class Lineup(NamedTuple):
    """Room for one column's listed rows under one draw, in the column's order, plus a vector."""

    weight: Array
    mass: Array
    roles: Array


@bare_kernel
def gather(
    block: Block, x: Array, splits: Splits, positive: int, first: int, lineup: Lineup, cases: Cases
) -> None:
    """Fill `cases` from number `first` on. Cases count by column, then draw, then split."""
    n_draws, n_splits = splits.train_totals.shape[:2]
    train, test, column = cases.train, cases.test, max(positive, 0) + 1
    j, problem = divmod(first, n_draws * n_splits)
    draw, split = divmod(problem, n_splits)
    train.start[0] = test.start[0] = 0
    for case in range(cases.n_cases):
        low, high, zero = block.columns[j], block.columns[j + 1], block.zero[j]
        offsets = block.offsets[low : high + 1]
        word, role = divmod(split, SPLITS_PER_WORD)
        if case == 0 or role == 0:
            rows = block.rows[offsets[0] : offsets[-1]]
            roles = splits.roles[draw, word]
            _line_up(rows, splits.y[draw], splits.weights[draw], roles, positive, lineup)
        n = high - low - (block.values[high - 1] != block.values[high - 1])
        if zero < 0 and offsets[n] - offsets[0] == n:
            train.end[case] = _deal_untied(x[low:], n, lineup, role, train, case)
            test.end[case] = _deal_untied(x[low:], n, lineup, SPLITS_PER_WORD + role, test, case)
        else:
            _deal_tied(x[low:], offsets, n, lineup, role, cases, case)
        absent = 0.0, 0.0, 0.0, 0.0
        if n < high - low:
            absent = _sums(
                lineup, np.int64(offsets[n] - offsets[0]), np.int64(offsets[-1] - offsets[0]), role
            )

        totals = splits.train_totals[draw, split]
        if zero >= 0:
            _add_zeros(train, case, x[zero], totals[0], totals[column], absent[0], absent[1])
            tested = splits.test_totals[draw, split]
            _add_zeros(test, case, x[zero], tested[0], tested[column], absent[2], absent[3])
        prior = totals[column] / totals[0] if totals[0] > 0 else 0.0
        smoothing = 1.0 if block.categorical[j] or absent[0] == 0 else 0.0
        squares = totals[2] / totals[0] if positive == NUMERIC else prior
        cases.weight[case], cases.rows[case] = totals[0], totals[0] / splits.typical[draw]
        cases.prior[case], cases.variance[case] = prior, squares - prior * prior
        cases.heaviest[case] = splits.heaviest[draw]
        cases.missing_rate[case] = (absent[1] + smoothing * prior) / (absent[0] + smoothing)
        cases.kind[case] = LEVELS if block.categorical[j] else _model_or_flat(train, case)
        _close(train, case, 0.0, 0.0)
        _close(test, case, absent[2], absent[3])

        split += 1
        if split == n_splits:
            split, draw = 0, draw + 1
            if draw == n_draws:
                draw, j = 0, j + 1


@step
def _line_up(
    rows: Array, y: Array, weights: Array, roles: Array, positive: int, lineup: Lineup
) -> None:
    weight, mass, lined_roles = lineup
    for i in range(len(rows)):
        weight[i], mass[i], lined_roles[i] = weights[rows[i]], y[rows[i]], roles[rows[i]]
    for i in range(0, len(rows), DOUBLES):
        target, weighed = load(mass, i), load(weight, i)
        store(
            mass,
            i,
            weighed * target if positive == NUMERIC else where(target == positive, weighed, 0.0),
        )


@step
def _deal_untied(x: Array, n: int, lineup: Lineup, role: int, side: Side, case: int) -> int:
    """Copy to one side its share of `n` values that have one row each. Returns where they end."""
    end = side.start[case]
    for i in range(0, n, DOUBLES):
        copies = where(load(LANE_NUMBERS, 0) < n - i, nibble(load(lineup.roles, i), role), 0.0)
        weight = load(lineup.weight, i) * copies
        present = weight > 0.0
        store(side.x, end, packed(load(x, i), present))
        store(side.weight, end, packed(weight, present))
        store(side.mass, end, packed(load(lineup.mass, i) * copies, present))
        end += count(present)
    return end


@step
def _sums(lineup: Lineup, first: int, last: int, role: int) -> tuple[float, float, float, float]:
    """The training weight and mass of some lined-up rows, then their test weight and mass."""
    if last - first == 1:
        weight, mass, roles = lineup.weight[first], lineup.mass[first], lineup.roles[first]
        trained, tested = (roles >> 4 * role) & 15, (roles >> 4 * (SPLITS_PER_WORD + role)) & 15
        return weight * trained, mass * trained, weight * tested, mass * tested
    train_weight = train_mass = test_weight = test_mass = spread(0.0)
    for i in range(first, last, DOUBLES):
        inside, roles = load(LANE_NUMBERS, 0) < last - i, load(lineup.roles, i)
        weight = where(inside, load(lineup.weight, i), 0.0)
        mass = where(inside, load(lineup.mass, i), 0.0)
        trained, tested = nibble(roles, role), nibble(roles, SPLITS_PER_WORD + role)
        train_weight, train_mass = train_weight + weight * trained, train_mass + mass * trained
        test_weight, test_mass = test_weight + weight * tested, test_mass + mass * tested
    return total(train_weight), total(train_mass), total(test_weight), total(test_mass)


@step
def _deal_tied(
    x: Array, offsets: Array, n: int, lineup: Lineup, role: int, cases: Cases, case: int
) -> None:
    train, test, origin = cases.train, cases.test, np.int64(offsets[0])
    t, q = np.uint64(train.start[case]), np.uint64(test.start[case])
    for group in range(n):
        sums = _sums(lineup, offsets[group] - origin, offsets[group + 1] - origin, role)
        # Always write, and move on only where there was weight: no branch to mispredict.
        train.x[t], train.weight[t], train.mass[t] = x[group], sums[0], sums[1]
        test.x[q], test.weight[q], test.mass[q] = x[group], sums[2], sums[3]
        t += np.uint64(sums[0] > 0)
        q += np.uint64(sums[2] > 0)
    train.end[case], test.end[case] = t, q


@step
def _add_zeros(
    side: Side, case: int, x: float, whole: float, mass: float, weight_out: float, mass_out: float
) -> None:
    """Insert the unlisted rows: the side's totals less its listed and its missing (`_out`) rows."""
    weight, mass, at = whole - weight_out, mass - mass_out, side.start[case]
    for i in range(side.start[case], side.end[case]):
        weight -= side.weight[i]
        mass -= side.mass[i]
        at += side.x[i] < x
    residue = _RESIDUE * whole
    if weight <= residue:
        return
    for i in range(side.end[case], at, -1):
        side.x[i], side.weight[i] = side.x[i - 1], side.weight[i - 1]
        side.mass[i] = side.mass[i - 1]
    mass = 0.0 if abs(mass) <= residue else weight if abs(weight - mass) <= residue else mass
    side.x[at], side.weight[at], side.mass[at] = x, weight, mass
    side.end[case] += 1


@step
def _model_or_flat(train: Side, case: int) -> int:
    first = train.start[case]
    for i in range(first + 1, train.end[case]):
        difference = train.mass[i] * train.weight[first] - train.mass[first] * train.weight[i]
        if abs(difference) > _RESIDUE * train.weight[first] * train.weight[i]:
            return MODEL
    return FLAT


@step
def _close(side: Side, case: int, missing_weight: float, missing_mass: float) -> None:
    """Add the missing cells, and fill up to a whole vector with slots of no weight."""
    end = side.end[case]
    store(side.x, end, spread(side.x[end - 1] if end > side.start[case] else 0.0))
    store(side.weight, end, where(load(LANE_NUMBERS, 0) < 1, spread(missing_weight), 0.0))
    store(side.mass, end, where(load(LANE_NUMBERS, 0) < 1, spread(missing_mass), 0.0))
    side.start[case + 1] = (end + (missing_weight > 0) + DOUBLES - 1) & -DOUBLES


@bare_kernel
def predict_rates(cases: Cases, log_odds: bool, out: Array) -> None:
    """Predict what models do not: missing cells, categories, and columns with nothing to fit."""
    for case in range(cases.n_cases):
        x, weight, mass, n = values_of(cases.train, case)
        first, end, prior = cases.test.start[case], cases.test.end[case], cases.prior[case]
        if cases.kind[case] == LEVELS:
            i = np.int64(0)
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
