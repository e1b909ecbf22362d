"""A block's cases, a cache-sized batch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._kernels.core.lanes import DOUBLES, aligned
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate.cases import Cases, Side
from featrank._kernels.univariate.gathering import PADDING, PackedFolds, SortedRows, gather
from featrank._kernels.univariate.grid import rescale


def _rows(n_rows: int, length: int) -> np.ndarray:
    """Scratch rows that start on a vector's boundary, and not all in one cache set."""
    return aligned(n_rows, (length // 512 + 1) * 512 + 5 * DOUBLES)


def scratch_for(cases: Cases, n_rows: int) -> np.ndarray:
    """Rows that can hold any case's training values, with a vector to spare."""
    return np.empty((n_rows, (cases.train.end - cases.train.start[:-1]).max() + 2 * DOUBLES))


@dataclass
class Batch:
    """A run of cases. Each call of `cases` overwrites the last one's."""

    block: Block
    folds: PackedFolds
    n_classes: int
    span: slice  # of the block's cases, which count by column, then draw, then split
    predictions: np.ndarray  # room for one a test value
    _x: np.ndarray
    _sorted_rows: SortedRows
    _cases: Cases
    _positive: int | None = None
    fitted: dict[Any, Any] = field(default_factory=dict)  # what a method keeps between classes

    def cases(self, positive: int) -> Cases:
        """The cases of one class against the rest."""
        if positive != self._positive:
            gather(self.block, self._x, self.folds, positive, self._sorted_rows, self._cases)
            self._positive = positive
        return self._cases

    def slots(self, case: int, rows: np.ndarray) -> np.ndarray:
        """Where the predictions for some test rows of one of the block's cases are."""
        block, test, own = self.block, self._cases.test, case - self.span.start
        j = case // self.folds.test_totals[..., 0].size
        groups = np.arange(block.columns[j], block.columns[j + 1])
        offsets = block.offsets[groups[0] : groups[-1] + 2]
        group = np.full(block.n_rows, block.zero[j])
        group[block.rows[offsets[0] : offsets[-1]]] = groups.repeat(np.diff(offsets))
        x = np.where(np.isnan(block.values[group[rows]]), np.nan, self._x[group[rows]])
        return test.start[own] + test.x[test.start[own] : test.end[own]].searchsorted(x)


def batches(block: Block, folds: PackedFolds, n_classes: int, whole_draws: bool) -> Iterator[Batch]:
    """With `whole_draws`, a batch holds all the splits of a column's draw or none."""
    n_draws, n_splits = folds.train_totals.shape[:2]
    unit = n_splits if whole_draws else 1
    room = (block.columns[1:] - block.columns[:-1] + PADDING) * unit
    reach = np.repeat(room, n_draws * n_splits // unit).cumsum()
    # Many classes make each value dearer, and a batch must end soon after Ctrl-C.
    size = budgets.BLOCK_CELLS // max(1, n_classes // 8)
    inner = np.searchsorted(reach, np.arange(size, reach[-1], size), side="right")
    edges = sorted({0, *inner.tolist(), len(reach)})

    x = np.zeros(len(block.values) + DOUBLES)
    rescale(block, x)
    entries = block.offsets[block.columns]
    longest, lone = int((entries[1:] - entries[:-1]).max()), len(edges) > len(reach) and unit == 1
    rows = _rows(7, max(min(size + int(room.max()), int(reach[-1])), longest * lone))
    lined = rows[:3] if lone else _rows(3, longest)
    sorted_rows = SortedRows(lined[1], lined[2], lined[0].view(np.int64))
    for first, last in pairwise(edges):
        count = (last - first) * unit
        bounds, rates = np.empty((5, count + 1), np.int64), np.empty((6, count))
        cases = Cases(
            Side(rows[0], rows[1], rows[2], bounds[0], bounds[1, :count]),
            Side(rows[3], rows[4], rows[5], bounds[2], bounds[3, :count]),
            bounds[4, :count],
            weight=rates[0],
            rows=rates[1],
            prior=rates[2],
            variance=rates[3],
            missing_rate=rates[4],
            heaviest=rates[5],
            first=first * unit,
            n_cases=count,
        )
        span = slice(first * unit, last * unit)
        yield Batch(block, folds, n_classes, span, rows[6], x, sorted_rows, cases)
