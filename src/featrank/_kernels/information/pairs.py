"""Count one binned column, the pivot, against many others."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import (
    Array,
    as_signed,
    as_unsigned,
    bare_kernel,
    inlined,
    kernel,
    step,
)
from featrank._kernels.core.row_sets import STRIDE, count_shared
from featrank._kernels.core.tally import add_to, clear, xlogx
from featrank._kernels.information.codes import Codes, unpack


class Pivot(NamedTuple):
    """The rows split into cells: the pivot's levels, each by class. Its unstored level is last."""

    cell: Array  # uint32 a row
    totals: Array  # the weight of each cell
    sets: Array  # each cell's rows as bits; none if rows are weighted or cells are many
    weights: Array
    counts: Array  # scratch: a number a cell, all 0 between uses
    rest: Array  # scratch: a number a cell
    rows: Array  # scratch: uint32 a row


def new_pivot(
    codes: Codes, column: int, y: Array, n_classes: int, weights: Array, unweighted: bool
) -> Pivot:
    n_cells = (codes.columns[column + 1] - codes.columns[column] + 1) * n_classes
    n_sets = n_cells if unweighted and n_cells <= 128 and len(codes.sets) else 0
    pivot = Pivot(
        np.empty(len(y), np.uint32),
        np.zeros(n_cells),
        np.zeros((n_sets, codes.sets.shape[1]), np.uint64),
        weights,
        np.zeros(n_cells),
        np.empty(n_cells),
        np.empty(len(y), np.uint32),
    )
    _lay_out(codes, column, y, n_classes, pivot)
    return pivot


@bare_kernel
def _lay_out(codes: Codes, column: int, y: Array, n_classes: int, pivot: Pivot) -> None:
    first, last = codes.columns[column], codes.columns[column + 1]
    for row in range(len(y)):
        pivot.cell[row] = (last - first) * n_classes
    for level in range(first, last):
        for row in _rows_of(codes, level, pivot.rows):
            pivot.cell[row] = (level - first) * n_classes
    for row in range(len(y)):
        pivot.cell[row] += y[row] if n_classes > 1 else 0
        pivot.totals[pivot.cell[row]] += pivot.weights[row]
        if len(pivot.sets):
            pivot.sets[pivot.cell[row], row >> 6] |= as_unsigned(1) << as_unsigned(row & 63)


@inlined
def _rows_of(codes: Codes, level: int, scratch: Array) -> Array:
    start, size = codes.start[level], codes.size[level]
    if not codes.packed[level]:
        return codes.rows[start : start + size]
    unpack(codes.sets[start], scratch)
    return scratch[:size]


@step
def _count_rows(rows: Array, cell: Array, weights: Array, counts: Array) -> None:
    for row in rows:
        counts[cell[row]] += weights[row]


@step
def _take(counts: Array, n_classes: int, rest: Array, table: Array) -> tuple[float, float]:
    """The sums of x log x over the pivot's levels and over its cells. Counts move out of `rest`."""
    pair = triple = weight = 0.0
    waiting = n_classes
    for cell in range(len(counts)):
        own, counts[cell] = counts[cell], 0.0
        rest[cell] -= own
        triple, weight, waiting = triple + xlogx(own, table), weight + own, waiting - 1
        if waiting == 0:
            pair, weight, waiting = pair + xlogx(weight, table), 0.0, n_classes
    return pair, triple


@step
def _take_shared(
    bits: Array, sets: Array, n_classes: int, rest: Array, table: Array
) -> tuple[float, float]:
    """As `_take`, for the counts of the rows that `bits` shares with each of `sets`."""
    pair = triple = 0.0
    size, waiting = 0, n_classes
    for cell in range(len(sets)):
        own = count_shared(bits, sets[cell])
        rest[cell] -= own
        triple, size, waiting = triple + table[as_unsigned(own)], size + own, waiting - 1
        if waiting == 0:
            pair, size, waiting = pair + table[as_unsigned(size)], 0, n_classes
    return pair, triple


@bare_kernel
def joint_entropies(
    codes: Codes, pivot: Pivot, n_classes: int, candidates: Array, table: Array, out: Array
) -> None:
    """Fill `out` (2, candidates) with H(x, pivot) and H(x, pivot, class), in bits."""
    counts, rest, sets, weight = pivot.counts, pivot.rest, pivot.sets, 0.0
    for own in pivot.totals:
        weight += own
    whole = xlogx(weight, table)
    # From this size up, intersecting a level with every cell beats visiting its rows.
    large = len(sets) * (sets.shape[1] // STRIDE) // 3
    if len(sets) == 0 or weight >= len(table):
        large = len(pivot.cell) + 1
    for i, j in enumerate(candidates):
        pair = triple = 0.0
        for cell in range(len(rest)):
            rest[cell] = pivot.totals[cell]
        for level in range(codes.columns[j], codes.columns[j + 1]):
            if codes.packed[level] and codes.size[level] >= large:
                terms = _take_shared(codes.sets[codes.start[level]], sets, n_classes, rest, table)
                pair, triple = pair + terms[0], triple + terms[1]
                continue
            rows = _rows_of(codes, level, pivot.rows)
            _count_rows(rows, pivot.cell, pivot.weights, counts)
            if 4 * len(rows) * n_classes >= len(counts):
                terms = _take(counts, n_classes, rest, table)
                pair, triple = pair + terms[0], triple + terms[1]
                continue
            for row in rows:  # most cells are empty, so go where the rows went
                first = pivot.cell[row] // n_classes * n_classes
                last = first + n_classes
                terms = _take(counts[first:last], n_classes, rest[first:last], table)
                pair, triple = pair + terms[0], triple + terms[1]
        terms = _take(rest, n_classes, rest, table)
        out[0, i] = (whole - pair - terms[0]) / weight
        out[1, i] = (whole - triple - terms[1]) / weight


@kernel
def spread_entropies(
    codes: Codes, pivot: Pivot, has_missing: bool, candidates: Array, table: Array, out: Array
) -> None:
    """Fill `out` (2, candidates) with H(x, pivot) and H(x) + H(pivot), missing cells shared out.

    A row that lacks one side follows that side's overall frequencies. One that lacks both follows
    the rows that lack neither. The pivot is not split by class.
    """
    counts, rest, totals, known = pivot.counts, pivot.rest, pivot.totals, as_signed(has_missing)
    lacking, margins = np.empty(len(totals)), np.empty(len(totals))
    weight = 0.0
    for own in totals:
        weight += own
    no_pivot = totals[0] * known
    for i, j in enumerate(candidates):
        first, last, no_x = codes.columns[j], codes.columns[j + 1], 0.0
        clear(lacking)
        clear(margins)
        if codes.missing[j]:
            _count_rows(_rows_of(codes, first, pivot.rows), pivot.cell, pivot.weights, lacking)
            first, no_x = first + 1, codes.weight[first]
        clear(rest)
        add_to(rest, totals, 1.0)
        add_to(rest, lacking, -1.0)
        neither = lacking[0] * known
        both = weight - no_x - no_pivot + neither
        growth = 1 + neither / both if both > 0 else 1.0
        pair = apart = completed = 0.0
        for level in range(first, last + 1):
            if level < last:
                _count_rows(_rows_of(codes, level, pivot.rows), pivot.cell, pivot.weights, counts)
                add_to(rest, counts, -1.0)
            row, size, filled = counts if level < last else rest, 0.0, 0.0
            for own in row:
                size += own
            for cell in range(known, len(row)):
                own = row[cell] * growth + lacking[cell] * size / (weight - no_x)
                own += known * row[0] * totals[cell] / (weight - no_pivot)
                pair, filled = pair + xlogx(own, table), filled + own
                margins[cell] += own
            apart, completed = apart + xlogx(filled, table), completed + filled
            clear(counts)
        for own in margins:
            apart += xlogx(own, table)
        whole = xlogx(completed, table)
        out[0, i], out[1, i] = (whole - pair) / completed, (2 * whole - apart) / completed
