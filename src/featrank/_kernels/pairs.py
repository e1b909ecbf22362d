"""Count one binned column, the pivot, against many others."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from featrank._kernels.codes import Codes, unpack
from featrank._kernels.jit import Array, kernel, step
from featrank._kernels.row_sets import STRIDE, count_shared
from featrank._kernels.tally import add_to, clear, xlogx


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


@kernel
def _lay_out(codes: Codes, column: int, y: Array, n_classes: int, pivot: Pivot) -> None:
    first, last = codes.columns[column], codes.columns[column + 1]
    for row in range(len(y)):
        pivot.cell[row] = (last - first) * n_classes
    for level in range(first, last):
        start, size = codes.start[level], codes.size[level]
        if codes.packed[level]:
            unpack(codes.sets[start], pivot.rows)
        for row in pivot.rows[:size] if codes.packed[level] else codes.rows[start : start + size]:
            pivot.cell[row] = (level - first) * n_classes
    for row in range(len(y)):
        pivot.cell[row] += y[row] if n_classes > 1 else 0
        pivot.totals[pivot.cell[row]] += pivot.weights[row]
        if len(pivot.sets):
            pivot.sets[pivot.cell[row], row >> 6] |= np.uint64(1) << np.uint64(row & 63)


@step
def _count_level(codes: Codes, level: int, pivot: Pivot) -> None:
    """Put a level's weight in each cell into `pivot.counts`."""
    start, size, counts = codes.start[level], codes.size[level], pivot.counts
    rows = codes.rows[start : start + size]
    if codes.packed[level]:
        bits = codes.sets[start]
        if 0 < len(pivot.sets) * (len(bits) // STRIDE + 2) < 3 * size:
            for cell in range(len(counts) - 1):
                shared = count_shared(bits, pivot.sets[cell])
                counts[cell], size = shared, size - shared
            counts[len(counts) - 1] = size
            return
        unpack(bits, pivot.rows)
        rows = pivot.rows[:size]
    for row in rows:
        counts[pivot.cell[row]] += pivot.weights[row]


@step
def _take(
    counts: Array, first: int, n_classes: int, rest: Array, table: Array
) -> tuple[float, float]:
    """x log x of one pivot level's counts, summed and class by class. They move out of `rest`."""
    weight = by_class = 0.0
    for cell in range(np.uint64(first), np.uint64(first + n_classes)):
        own, counts[cell] = counts[cell], 0.0
        rest[cell] -= own
        weight, by_class = weight + own, by_class + xlogx(own, table)
    return (xlogx(weight, table) if n_classes > 1 else by_class), by_class


@kernel
def joint_entropies(
    codes: Codes, pivot: Pivot, n_classes: int, candidates: Array, table: Array, out: Array
) -> None:
    """Fill `out` (2, candidates) with H(x, pivot) and H(x, pivot, class), in bits."""
    counts, rest, weight = pivot.counts, pivot.rest, 0.0
    for own in pivot.totals:
        weight += own
    whole = xlogx(weight, table)
    for i, j in enumerate(candidates):
        pair = triple = 0.0
        for cell in range(len(rest)):
            rest[cell] = pivot.totals[cell]
        for level in range(codes.columns[j], codes.columns[j + 1]):
            _count_level(codes, level, pivot)
            start, size = codes.start[level], codes.size[level]
            if size * n_classes < len(counts) and not codes.packed[level]:  # most cells are empty
                for row in codes.rows[start : start + size]:
                    first = pivot.cell[row] // n_classes * n_classes
                    terms = _take(counts, first, n_classes, rest, table)
                    pair, triple = pair + terms[0], triple + terms[1]
            else:
                for first in range(0, len(counts), n_classes):
                    terms = _take(counts, first, n_classes, rest, table)
                    pair, triple = pair + terms[0], triple + terms[1]
        for first in range(0, len(counts), n_classes):
            terms = _take(rest, first, n_classes, rest, table)
            pair, triple = pair + terms[0], triple + terms[1]
        out[0, i], out[1, i] = (whole - pair) / weight, (whole - triple) / weight


@kernel
def spread_entropies(
    codes: Codes, pivot: Pivot, has_missing: bool, candidates: Array, table: Array, out: Array
) -> None:
    """Fill `out` (2, candidates) with H(x, pivot) and H(x) + H(pivot), missing cells shared out.

    A row that lacks one side follows that side's overall frequencies. One that lacks both follows
    the rows that lack neither. The pivot is not split by class.
    """
    counts, rest, totals, known = pivot.counts, pivot.rest, pivot.totals, np.int64(has_missing)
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
            _count_level(codes, first, pivot)
            add_to(lacking, counts, 1.0)
            clear(counts)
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
                _count_level(codes, level, pivot)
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
