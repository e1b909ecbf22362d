"""From a sorted block and some splits to cases."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, step
from featrank._kernels.core.lanes import (
    DOUBLES,
    LANE_NUMBERS,
    count,
    load,
    nibble,
    packed,
    splat,
    store,
    total,
    where,
)
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate.cases import FLAT, LEVELS, MODEL, NUMERIC, Cases, Side

PADDING = DOUBLES + 1  # the most room that a case needs beyond its values
SPLITS_PER_WORD = 6
_CLASS_NIBBLE = 2 * SPLITS_PER_WORD
_RESIDUE = 1e-12  # the share of a total that subtraction may leave in place of nothing


class PackedFolds(NamedTuple):
    """Some draws with their folds, as kernels read them."""

    y: Array  # (draws, rows)
    weights: Array
    heaviest: Array  # a draw
    typical: Array  # a draw: the weighted mean of the weights
    whole: Array  # a draw: every row is on both sides once, so that none needs picking out
    # int64 (draws, words, rows). A word holds six splits: nibble s counts the row in the training
    # set of split s, and nibble 6 + s in its test set. The next three hold its class, so that
    # unweighted rows cost a long column one cache miss each.
    roles: Array
    # (draws, splits, ...): a side's weight, and then the weight of each class, or the mass and
    # the weighted sum of squares of a numeric target.
    train_totals: Array
    test_totals: Array


@bare_kernel
def enter_side(side: Array, is_test: bool, n_classes: int, folds: PackedFolds) -> None:
    """Add one side's counts (draws, splits, rows) to `splits`, which starts at zero."""
    totals = folds.test_totals if is_test else folds.train_totals
    for draw in range(side.shape[0]):
        y, weights = folds.y[draw], folds.weights[draw]
        for split in range(side.shape[1]):
            counts, out = side[draw, split], totals[draw, split]
            roles = folds.roles[draw, split // SPLITS_PER_WORD]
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


class SortedRows(NamedTuple):
    """Room for one column's listed rows under one draw, in the column's order, plus a vector.

    For a single case it may be the training side itself, which is written last and never ahead of
    what has been read.
    """

    weight: Array
    mass: Array
    roles: Array


@bare_kernel
def gather(
    block: Block, x: Array, folds: PackedFolds, positive: int, sorted_rows: SortedRows, cases: Cases
) -> None:
    """Fill `cases`, for the class `positive` against the rest."""
    n_draws, n_splits = folds.train_totals.shape[:2]
    train, test, column = cases.train, cases.test, max(positive, 0) + 1
    j, problem = divmod(cases.first, n_draws * n_splits)
    draw, split = divmod(problem, n_splits)
    train.start[0] = test.start[0] = 0
    for case in range(cases.n_cases):
        low, high, zero = block.columns[j], block.columns[j + 1], block.zero[j]
        offsets = block.offsets[low : high + 1]
        word, role = divmod(split, SPLITS_PER_WORD)
        if case == 0 or role == 0:
            rows = block.rows[offsets[0] : offsets[-1]]
            _read_in_order(rows, folds, draw, word, positive, sorted_rows)
        n = high - low - (block.values[high - 1] != block.values[high - 1])
        absent, origin = (0.0, 0.0, 0.0, 0.0), as_signed(offsets[0])
        if n < high - low:
            absent = _sums(sorted_rows, offsets[n] - origin, offsets[-1] - origin, role)
        if zero < 0 and offsets[n] - origin == n and folds.whole[draw]:
            test.end[case] = _copy_all(x[low:], n, sorted_rows, test, case)
            train.end[case] = _copy_all(x[low:], n, sorted_rows, train, case)
        elif zero < 0 and offsets[n] - origin == n:
            test.end[case] = _copy_untied(
                x[low:], n, sorted_rows, SPLITS_PER_WORD + role, test, case
            )
            train.end[case] = _copy_untied(x[low:], n, sorted_rows, role, train, case)
        else:
            _copy_tied(x[low:], offsets[: n + 1], sorted_rows, role, cases, case)

        totals = folds.train_totals[draw, split]
        if zero >= 0:
            _add_zeros(train, case, x[zero], totals, column, absent[:2])
            _add_zeros(test, case, x[zero], folds.test_totals[draw, split], column, absent[2:])
        prior = totals[column] / totals[0] if totals[0] > 0 else 0.0
        smoothing = 1.0 if block.categorical[j] or absent[0] == 0 else 0.0
        squares = totals[2] / totals[0] if positive == NUMERIC else prior
        cases.weight[case], cases.rows[case] = totals[0], totals[0] / folds.typical[draw]
        cases.prior[case], cases.variance[case] = prior, squares - prior * prior
        cases.heaviest[case] = folds.heaviest[draw]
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
def _read_in_order(
    rows: Array, folds: PackedFolds, draw: int, word: int, positive: int, sorted_rows: SortedRows
) -> None:
    weight, mass, roles = sorted_rows
    weighted = folds.heaviest[draw] != 1 or folds.typical[draw] != 1
    # Look-ups in loops of their own let the processor wait for many at once.
    _look_up(folds.roles[draw, word], rows, roles)
    if weighted:
        _look_up(folds.weights[draw], rows, weight)
    if positive == NUMERIC:
        _look_up(folds.y[draw], rows, mass)
    for i in range(0, len(rows), DOUBLES):
        weighed, words = load(weight, i) if weighted else splat(1.0), load(roles, i)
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
def _copy_all(x: Array, n: int, sorted_rows: SortedRows, side: Side, case: int) -> int:
    start = side.start[case]
    for i in range(0, n, DOUBLES):
        store(side.x, start + i, load(x, i))
        store(side.weight, start + i, load(sorted_rows.weight, i))
        store(side.mass, start + i, load(sorted_rows.mass, i))
    return start + n


@step
def _copy_untied(
    x: Array, n: int, sorted_rows: SortedRows, role: int, side: Side, case: int
) -> int:
    """Copy to one side its share of `n` values that have one row each. Returns where they end."""
    end = side.start[case]
    for i in range(0, n, DOUBLES):
        copies = where(load(LANE_NUMBERS, 0) < n - i, nibble(load(sorted_rows.roles, i), role), 0.0)
        weight = load(sorted_rows.weight, i) * copies
        present = weight > 0.0
        store(side.x, end, packed(load(x, i), present))
        store(side.weight, end, packed(weight, present))
        store(side.mass, end, packed(load(sorted_rows.mass, i) * copies, present))
        end += count(present)
    return end


@step
def _sums(
    sorted_rows: SortedRows, first: int, last: int, role: int
) -> tuple[float, float, float, float]:
    """The training weight and mass of some sorted rows, then their test weight and mass."""
    if last - first == 1:
        weight, mass, roles = (
            sorted_rows.weight[first],
            sorted_rows.mass[first],
            sorted_rows.roles[first],
        )
        trained, tested = (roles >> 4 * role) & 15, (roles >> 4 * (SPLITS_PER_WORD + role)) & 15
        return weight * trained, mass * trained, weight * tested, mass * tested
    train_weight = train_mass = test_weight = test_mass = splat(0.0)
    for i in range(first, last, DOUBLES):
        inside, roles = load(LANE_NUMBERS, 0) < last - i, load(sorted_rows.roles, i)
        weight = where(inside, load(sorted_rows.weight, i), 0.0)
        mass = where(inside, load(sorted_rows.mass, i), 0.0)
        trained, tested = nibble(roles, role), nibble(roles, SPLITS_PER_WORD + role)
        train_weight, train_mass = train_weight + weight * trained, train_mass + mass * trained
        test_weight, test_mass = test_weight + weight * tested, test_mass + mass * tested
    return total(train_weight), total(train_mass), total(test_weight), total(test_mass)


@step
def _copy_tied(
    x: Array, offsets: Array, sorted_rows: SortedRows, role: int, cases: Cases, case: int
) -> None:
    train, test, origin = cases.train, cases.test, as_signed(offsets[0])
    t, q = as_unsigned(train.start[case]), as_unsigned(test.start[case])
    for group in range(len(offsets) - 1):
        if offsets[group] == offsets[group + 1]:  # the zeros come later
            continue
        sums = _sums(sorted_rows, offsets[group] - origin, offsets[group + 1] - origin, role)
        # Always write, and move on only where there was weight: no branch to mispredict.
        train.x[t], train.weight[t], train.mass[t] = x[group], sums[0], sums[1]
        test.x[q], test.weight[q], test.mass[q] = x[group], sums[2], sums[3]
        t += as_unsigned(sums[0] > 0)
        q += as_unsigned(sums[2] > 0)
    train.end[case], test.end[case] = t, q


@step
def _add_zeros(
    side: Side, case: int, x: float, totals: Array, column: int, missing: tuple[float, ...]
) -> None:
    """Insert the unlisted rows: the side's totals less its listed and its missing rows."""
    weight, mass, at = totals[0] - missing[0], totals[column] - missing[1], side.start[case]
    for i in range(side.start[case], side.end[case]):
        weight -= side.weight[i]
        mass -= side.mass[i]
        at += side.x[i] < x
    residue = _RESIDUE * totals[0]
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
    store(side.x, end, splat(side.x[end - 1] if end > side.start[case] else 0.0))
    store(side.weight, end, where(load(LANE_NUMBERS, 0) < 1, splat(missing_weight), 0.0))
    store(side.mass, end, where(load(LANE_NUMBERS, 0) < 1, splat(missing_mass), 0.0))
    side.start[case + 1] = (end + (missing_weight > 0) + DOUBLES - 1) & -DOUBLES
