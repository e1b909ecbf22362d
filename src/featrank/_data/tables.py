"""Tables as the engine sees them: named columns that are widened a few at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from featrank._errors import InputError, listing
from featrank._kernels.sorting import Block, sort_columns

Columns = slice | np.ndarray


class Table:
    """Columns of numbers. Categories are level codes and missing cells are NaN.

    An infinite cell counts as one mean gap beyond the column's finite extreme, so it keeps its
    place in the order and cannot swamp a mean or a distance.
    """

    index: Any = None  # the pandas index, if the rows have one

    def __init__(
        self,
        shape: tuple[int, ...],
        names: Sequence[object] | None = None,
        levels: Mapping[int, Sequence[Any]] | None = None,
    ) -> None:
        self.n_rows, self.n_columns = int(shape[0]), int(shape[1])
        self.levels = levels or {}  # by position, for the categorical columns
        self.categorical = np.zeros(self.n_columns, np.bool_)
        self.categorical[list(self.levels)] = True
        if names is not None:
            self.names = _distinct_names(names)

    @cached_property
    def names(self) -> list[str]:
        return [f"x{j}" for j in range(self.n_columns)]

    def raw(self, columns: Columns) -> np.ndarray:
        """As `dense`, but with infinite cells as they are, so no cell depends on other rows."""
        raise NotImplementedError

    def dense(self, columns: Columns = slice(None)) -> np.ndarray:
        """Some columns as a new float64 array of shape (columns, rows)."""
        cells = self.raw(columns)
        infinite = np.isinf(cells)
        if infinite.any():
            for j in np.flatnonzero(infinite.any(axis=1)):
                _bound_infinities(cells[j], self.n_rows)
        return cells

    def sorted(self, columns: Columns = slice(None)) -> Block:
        cells = self.dense(columns)
        starts = np.arange(len(cells) + 1) * self.n_rows
        return sort_columns(cells.ravel(), starts, None, self.n_rows, self.categorical[columns])

    def sizes(self) -> np.ndarray:
        """How many cells each column stores."""
        return np.full(self.n_columns, self.n_rows)

    def take(self, columns: np.ndarray) -> Table:
        """The columns at these positions, not copied."""
        return _Picked(self, columns)


class _Picked(Table):
    def __init__(self, whole: Table, columns: np.ndarray) -> None:
        self._whole, self._columns = whole, np.asarray(columns, np.intp)
        nominal = np.flatnonzero(whole.categorical[self._columns])
        levels = {int(j): whole.levels[self._columns[j]] for j in nominal}
        super().__init__((whole.n_rows, len(self._columns)), None, levels)
        self.index = whole.index

    @cached_property
    def names(self) -> list[str]:
        names = self._whole.names
        return [names[j] for j in self._columns]

    def raw(self, columns: Columns) -> np.ndarray:
        return self._whole.raw(self._columns[columns])

    def sorted(self, columns: Columns = slice(None)) -> Block:
        return self._whole.sorted(self._columns[columns])

    def sizes(self) -> np.ndarray:
        return self._whole.sizes()[self._columns]


class ArrayTable(Table):
    """A two-dimensional NumPy array of any real type, memory-mapped or not."""

    def __init__(self, array: np.ndarray, names: Sequence[object] | None = None) -> None:
        super().__init__(array.shape, names)
        self.array = array

    def raw(self, columns: Columns) -> np.ndarray:
        return np.array(self.array[:, columns].T, np.float64, order="C")


class SparseTable(Table):
    """A SciPy sparse matrix. Absent cells are zeros, and stored NaNs are missing."""

    def __init__(self, matrix: Any, names: Sequence[object] | None = None) -> None:
        super().__init__(matrix.shape, names)
        self.matrix = matrix.tocsc()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()

    def raw(self, columns: Columns) -> np.ndarray:
        return np.asarray(self.matrix[:, columns].T.toarray(), np.float64, order="C")

    def sorted(self, columns: Columns = slice(None)) -> Block:
        part = self.matrix[:, columns]
        cells, starts = part.data.astype(np.float64), part.indptr.astype(np.int64)
        infinite = np.flatnonzero(np.isinf(cells))
        for j in np.unique(np.searchsorted(starts, infinite, side="right") - 1):
            _bound_infinities(cells[starts[j] : starts[j + 1]], self.n_rows)
        rows = part.indices.astype(np.int64)
        return sort_columns(cells, starts, rows, self.n_rows, self.categorical[columns])

    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)


def _bound_infinities(cells: np.ndarray, n_rows: int) -> None:
    finite = cells[np.isfinite(cells)]
    if len(cells) < n_rows or not len(finite):
        finite = np.append(finite, 0.0)
    values = np.unique(finite)
    gap = (values[-1] - values[0]) / (len(values) - 1) if len(values) > 1 else abs(values[0]) + 1
    np.clip(cells, values[0] - gap, values[-1] + gap, out=cells)


def _distinct_names(labels: Sequence[object]) -> list[str]:
    names = list(map(str, labels))
    if len(set(names)) < len(names):
        repeated = (name for name, count in Counter(names).items() if count > 1)
        raise InputError(f"Duplicate column names: {listing(repeated)}. Give each its own name.")
    return names
