"""From a sorted block and some splits to cases."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from featrank._kernels.jit import Array, as_signed, as_unsigned, bare_kernel, step
from featrank._kernels.lanes import (
    DOUBLES,
    LANE_NUMBERS,
    count,
    load,
    nibble,
    packed,
    spread,
    store,
    total,
    where,
)
from featrank._kernels.single.cases import FLAT, LEVELS, MODEL, NUMERIC, Cases, Side
from featrank._kernels.sorting import Block

PADDING = DOUBLES + 1  # the most room that a case needs beyond its values
SPLITS_PER_WORD = 6
_CLASS_NIBBLE = 2 * SPLITS_PER_WORD
_RESIDUE = 1e-12  # the share of a total that subtraction may leave in place of nothing


class Splits(NamedTuple):
    """Some draws with their folds, as kernels read them."""

    y: Array  # (draws, rows)
    weights: Array
    heaviest: Array  # a draw
    typical: Array  # a draw: the weighted mean of the weights
    # int64 (draws, words, rows). A word holds six splits: nibble s counts the row in the training
    # set of split s, and nibble 6 + s in its test set. The next three hold its class, so that
    # unweighted rows cost a long column one cache miss each.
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
                label = as_signed(y[row]) << 4 * _CLASS_NIBBLE if n_classes else 0
                roles[row] |= as_signed(counts[row] * (weights[row] > 0)) << shift | label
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
    """Room for one column's listed rows under one draw, in the column's order, plus a vector.

    For a single case it may be the training side itself, which is written last and never ahead of
    what has been read.
    """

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
            _line_up(rows, splits, draw, word, positive, lineup)
        n = high - low - (block.values[high - 1] != block.values[high - 1])
        absent, origin = (0.0, 0.0, 0.0, 0.0), as_signed(offsets[0])
        if n < high - low:
            absent = _sums(lineup, offsets[n] - origin, offsets[-1] - origin, role)
        if zero < 0 and offsets[n] - origin == n:
            test.end[case] = _deal_untied(x[low:], n, lineup, SPLITS_PER_WORD + role, test, case)
            train.end[case] = _deal_untied(x[low:], n, lineup, role, train, case)
        else:
            _deal_tied(x[low:], offsets, n, lineup, role, cases, case)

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
    rows: Array, splits: Splits, draw: int, word: int, positive: int, lineup: Lineup
) -> None:
    weight, mass, roles = lineup
    weighted = splits.heaviest[draw] != 1 or splits.typical[draw] != 1
    # Look-ups in loops of their own let the processor wait for many at once.
    _look_up(splits.roles[draw, word], rows, roles)
    if weighted:
        _look_up(splits.weights[draw], rows, weight)
    if positive == NUMERIC:
        _look_up(splits.y[draw], rows, mass)
    for i in range(0, len(rows), DOUBLES):
        weighed, words = load(weight, i) if weighted else spread(1.0), load(roles, i)
        store(weight, i, weighed)
        if positive == NUMERIC:
            store(mass, i, weighed * load(mass, i))
        else:
            high = nibble(words, _CLASS_NIBBLE + 1) + 16.0 * nibble(words, _CLASS_NIBBLE + 2)
            label = nibble(words, _CLASS_NIBBLE) + 16.0 * high
            store(mass, i, where(label == positive, weighed, 0.0))


@step
def _look_up(by_row: Array, rows: Array, out: Array) -> None:
    for i in range(len(rows)):
        out[i] = by_row[rows[i]]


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
    train, test, origin = cases.train, cases.test, as_signed(offsets[0])
    t, q = as_unsigned(train.start[case]), as_unsigned(test.start[case])
    for group in range(n):
        if offsets[group] == offsets[group + 1]:  # the zeros come later
            continue
        sums = _sums(lineup, offsets[group] - origin, offsets[group + 1] - origin, role)
        # Always write, and move on only where there was weight: no branch to mispredict.
        train.x[t], train.weight[t], train.mass[t] = x[group], sums[0], sums[1]
        test.x[q], test.weight[q], test.mass[q] = x[group], sums[2], sums[3]
        t += as_unsigned(sums[0] > 0)
        q += as_unsigned(sums[2] > 0)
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
