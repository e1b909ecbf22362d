"""Tables as the engine sees them: named columns that are widened a few at a time."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._errors import InputError, listing
from featrank._kernels.core.matrices import as_columns, counts_as_bytes, sort_bytes
from featrank._kernels.core.sorting import Block, holds_infinity, sort_columns
from featrank._parallel import Broadcast

Columns = slice | np.ndarray
Levels = Mapping[int, Sequence[Any]]


class Table(Broadcast):
    """Columns of numbers. Categories are level codes and missing cells are NaN.

    An infinite cell counts as one mean gap beyond the column's finite extreme, so it keeps its
    place in the order and cannot swamp a mean or a distance.
    """

    index: Any = None  # the pandas index, if the rows have one
    dates: frozenset[int] = frozenset()  # the columns that count seconds since 1970
    block_cells = budgets.BLOCK_CELLS
    # On disk, the cells that are worth reading at once, and the memory that reading them takes.
    load_cells = load_bytes = 0

    def __init__(
        self,
        shape: tuple[int, ...],
        names: Sequence[object] | None = None,
        levels: Levels | None = None,
    ) -> None:
        self.n_rows, self.n_columns = int(shape[0]), int(shape[1])
        self.levels = levels or {}  # by position, for the categorical columns
        self.categorical = np.zeros(self.n_columns, np.bool_)
        self.categorical[list(self.levels)] = True
        if names is not None:
            self.names = _distinct_names(names)

    @cached_property
    def names(self) -> list[str]:
        return numbered_names(self.n_columns)

    def cells(self, columns: Columns) -> np.ndarray:
        """Some columns as (rows, columns), in any real type and layout. Never write to it."""
        raise NotImplementedError

    def raw(self, columns: Columns) -> np.ndarray:
        """As `dense`, but with infinite cells as they are, so no cell depends on other rows."""
        held = self.cells(columns)
        cells = as_columns(held)
        return cells.copy() if np.may_share_memory(cells, held) else cells

    def dense(self, columns: Columns = slice(None)) -> np.ndarray:
        """Some columns as a new float64 array of shape (columns, rows)."""
        cells = self.raw(columns)
        infinite = np.isinf(cells)
        if infinite.any():
            for j in np.flatnonzero(infinite.any(axis=1)):
                _bound_infinities(cells[j], self.n_rows)
        return cells

    def sorted(self, columns: Columns = slice(None)) -> Block:
        held, categorical = self.cells(columns), self.categorical[columns]
        if counts_as_bytes(held):
            return sort_bytes(held, categorical)
        starts = np.arange(len(categorical) + 1) * self.n_rows
        block = sort_columns(as_columns(held).ravel(), starts, None, self.n_rows, categorical)
        if not holds_infinity(block):
            return block
        return sort_columns(self.dense(columns).ravel(), starts, None, self.n_rows, categorical)

    def sizes(self) -> np.ndarray:
        """How many cells each column stores."""
        return np.full(self.n_columns, self.n_rows)

    def take(self, columns: np.ndarray) -> Table:
        """The columns at these positions, not copied."""
        return _Picked(self, columns)

    def loaded(self, columns: Columns = slice(None)) -> Table:
        """Some columns in memory, without their names: an `ArrayTable` or a `SparseTable`."""
        return ArrayTable(self.cells(columns), levels=self.levels_of(columns))

    def levels_of(self, columns: Columns) -> Levels:
        """The levels of some columns, by their place among those."""
        nominal = np.flatnonzero(self.categorical[columns]).tolist()
        positions = self.positions(columns)
        return {i: self.levels[int(positions[i])] for i in nominal}

    def positions(self, columns: Columns) -> np.ndarray:
        if isinstance(columns, slice):
            return np.arange(*columns.indices(self.n_columns))
        return np.asarray(columns, np.intp)


class _Picked(Table):
    def __init__(self, whole: Table, columns: np.ndarray) -> None:
        self._whole, self._columns = whole, np.asarray(columns, np.intp)
        super().__init__((whole.n_rows, len(self._columns)), None, whole.levels_of(self._columns))
        self.index, self.block_cells = whole.index, whole.block_cells
        self.load_cells, self.load_bytes = whole.load_cells, whole.load_bytes
        if whole.dates:
            self.dates = frozenset(np.flatnonzero(np.isin(columns, list(whole.dates))).tolist())

    @cached_property
    def names(self) -> list[str]:
        names = self._whole.names
        return [names[j] for j in self._columns.tolist()]

    def cells(self, columns: Columns) -> np.ndarray:
        return self._whole.cells(self._columns[columns])

    def raw(self, columns: Columns) -> np.ndarray:
        return self._whole.raw(self._columns[columns])

    def sorted(self, columns: Columns = slice(None)) -> Block:
        return self._whole.sorted(self._columns[columns])

    def sizes(self) -> np.ndarray:
        return self._whole.sizes()[self._columns]

    def take(self, columns: np.ndarray) -> Table:
        return self._whole.take(self._columns[columns])

    def loaded(self, columns: Columns = slice(None)) -> Table:
        return self._whole.loaded(self._columns[columns])


class ArrayTable(Table):
    """A two-dimensional NumPy array of any real type, memory-mapped or not."""

    def __init__(
        self, array: np.ndarray, names: Sequence[object] | None = None, levels: Levels | None = None
    ) -> None:
        super().__init__(array.shape, names, levels)
        self.array, self.block_cells = array, block_cells_for(array.dtype, self.n_rows)

    def cells(self, columns: Columns) -> np.ndarray:
        return self.array[:, columns]


class SparseTable(Table):
    """A SciPy sparse matrix. Absent cells are zeros, and stored NaNs are missing."""

    def __init__(
        self, matrix: Any, names: Sequence[object] | None = None, levels: Levels | None = None
    ) -> None:
        super().__init__(matrix.shape, names, levels)
        self.matrix = matrix.tocsc()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy() if self.matrix is matrix else self.matrix
            self.matrix.sum_duplicates()

    def cells(self, columns: Columns) -> np.ndarray:
        return self.matrix[:, columns].toarray(order="F")

    def raw(self, columns: Columns) -> np.ndarray:
        return as_columns(self.cells(columns))

    def sorted(self, columns: Columns = slice(None)) -> Block:
        matrix, first, last = self.matrix, 0, self.n_columns
        if isinstance(columns, slice) and columns.step is None:
            first, last, _ = columns.indices(self.n_columns)
        else:
            matrix = matrix[:, columns]
            last = matrix.shape[1]
        starts = matrix.indptr[first : last + 1].astype(np.int64)
        stored = slice(starts[0], starts[-1])
        cells, starts = matrix.data[stored].astype(np.float64), starts - starts[0]
        infinite = np.flatnonzero(np.isinf(cells))
        for j in np.unique(np.searchsorted(starts, infinite, side="right") - 1):
            _bound_infinities(cells[starts[j] : starts[j + 1]], self.n_rows)
        rows = matrix.indices[stored].astype(np.int64)
        return sort_columns(cells, starts, rows, self.n_rows, self.categorical[columns])

    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr).astype(np.int64)

    def loaded(self, columns: Columns = slice(None)) -> Table:
        whole = isinstance(columns, slice) and columns == slice(None)
        part = self.matrix if whole else self.matrix[:, columns]
        return SparseTable(part, levels=self.levels_of(columns))


def block_cells_for(dtype: np.dtype, n_rows: int) -> int:
    long_bytes = dtype.itemsize == 1 and n_rows >= budgets.LONG_BYTE_ROWS
    return budgets.BLOCK_CELLS * (4 if long_bytes else 1)


def numbered_names(count: int) -> list[str]:
    """x0, x1, ..."""
    spell = _spelled if count <= budgets.REMEMBERED_NAMES else _spelled.__wrapped__
    return spell(count).copy()


@lru_cache(maxsize=1)
def _spelled(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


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
