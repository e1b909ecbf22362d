"""A file as a `Table`."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from featrank import _budgets as budgets
from featrank._data.columns import Converted
from featrank._data.tables import (
    ArrayTable,
    Columns,
    SparseTable,
    Table,
    block_cells_for,
)
from featrank._errors import InputError
from featrank._kernels.core.sorting import Block
from featrank._parallel import Memory
from featrank._text import inert
from featrank.io.text._kinds import whole_if_possible
from featrank.io.text._table import Column

Made = TypeVar("Made")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report the libraries' many errors for a damaged file as one that names it."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename or str(path)!r} is not there. It must stay in place during the run, "
            "and every Dask worker must see it under that same path."
        ) from error
    except (OSError, ValueError, KeyError, EOFError, NotImplementedError) as error:
        reason = getattr(error, "strerror", None) or str(error)[:200]
        raise InputError(f"Cannot read {str(path)!r}: {inert(reason)}") from error


class PerProcess(Generic[Made]):
    """Something that cannot travel, such as an open file. Each process makes its own, once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._made: list[Made] = []

    def get(self, make: Callable[[], Made]) -> Made:
        with self._lock:
            if not self._made:
                self._made.append(make())
            return self._made[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return PerProcess, ()


class StoredFile:
    """The columns of a file. It pickles to its path and shape, never to its cells."""

    dtype = np.dtype(np.float64)  # of what `read` gives
    row_doubt = ""  # as in `Loaded`
    remarks: Sequence[str] = ()  # what `survey` had to assume

    def __init__(self, path: Path, shape: Sequence[int], memory: Memory) -> None:
        self.path, self.n_rows, self.n_columns = path, int(shape[0]), int(shape[1])
        self.memory, self.load_bytes = memory, memory.most(budgets.LOAD_BYTES, 1, share=1 / 32)

    @property
    def load_cells(self) -> int:
        return self.load_bytes // self.dtype.itemsize

    @property
    def load_columns(self) -> int:
        return max(1, self.load_cells // max(self.n_rows, 1))

    def read(self, positions: np.ndarray) -> Any:
        """The columns at rising positions, as an array or a CSC matrix of (rows, columns)."""
        raise NotImplementedError

    def sizes(self) -> np.ndarray | None:
        """The cells that each column stores, if the file is sparse."""
        return None

    def column(self, position: int) -> Column:
        """One column as the file has it, before it is given a kind."""
        cells = self.read(np.array([position]))
        return whole_if_possible((cells if self.sizes() is None else cells.toarray())[:, 0])

    def typed(self, position: int) -> Column:
        """One column as `read_table` would give it."""
        return self.column(position)

    def survey(self, positions: np.ndarray) -> Iterator[tuple[int, Converted]]:
        """Those of these columns that may be categories or dates, by position."""
        return iter(())


class StoredTable(Table):
    """The `columns` of a file at some positions, and its `rows` at some, or all."""

    def __init__(
        self,
        source: StoredFile,
        names: Sequence[object] | None = None,
        columns: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> None:
        self.source, self._rows = source, rows
        self._columns = np.arange(source.n_columns) if columns is None else columns
        levels, dates = {}, set()
        with reading(source.path):
            for position, column in source.survey(self._columns):
                j = int(np.searchsorted(self._columns, position))
                if column.levels is not None:
                    levels[j] = column.levels
                elif column.is_date:
                    dates.add(j)
        n_rows = source.n_rows if rows is None else len(rows)
        super().__init__((n_rows, len(self._columns)), names, levels)
        self.dates, self.block_cells = frozenset(dates), block_cells_for(source.dtype, n_rows)
        self.load_cells = max(1, source.load_cells * n_rows // max(source.n_rows, 1))
        self.load_bytes = budgets.LOAD_COPIES * source.load_bytes

    def loaded(self, columns: Columns = slice(None)) -> Table:
        wanted = self._columns[columns]
        if not len(wanted):
            return ArrayTable(np.empty((self.n_rows, 0)))
        rising, order = np.unique(wanted, return_inverse=True)
        with reading(self.source.path):
            matrix = self.source.read(rising)
        if not np.array_equal(rising, wanted):
            matrix = matrix[:, order]
        if self._rows is not None:
            matrix = matrix[self._rows]
        kind = ArrayTable if isinstance(matrix, np.ndarray) else SparseTable
        return kind(matrix, levels=self.levels_of(columns))

    def cells(self, columns: Columns) -> np.ndarray:
        return self.loaded(columns).cells(slice(None))

    def raw(self, columns: Columns) -> np.ndarray:
        positions, width = self.positions(columns), self.source.load_columns
        cells = np.empty((len(positions), self.n_rows))
        for first in range(0, len(positions), width):
            cells[first : first + width] = self.cells(positions[first : first + width]).T
        return cells

    def sorted(self, columns: Columns = slice(None)) -> Block:
        return self.loaded(columns).sorted()

    def sizes(self) -> np.ndarray:
        stored = self.source.sizes()
        return super().sizes() if stored is None else np.minimum(stored[self._columns], self.n_rows)

    def frame(self, columns: np.ndarray) -> pd.DataFrame:
        """Some columns with their own kinds: labels in place of codes, and dates as dates."""
        work = f"A table of {self.n_rows:,} rows by {len(columns):,} columns"
        self.source.memory.require(24 * self.n_rows * len(columns), work, "Keep fewer columns.")
        rows = slice(None) if self._rows is None else self._rows
        with reading(self.source.path):
            return pd.DataFrame(
                {self.names[j]: self.source.typed(self._columns[j])[rows] for j in columns.tolist()}
            )
