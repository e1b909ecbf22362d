"""The door: any table that users pass becomes a `Table` here."""

import json
import re
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.columns import convert
from featrank._data.tables import ArrayTable, Columns, SparseTable, Table, block_cells_for
from featrank._errors import InputError


def as_table(X: Any) -> Table:
    """Wrap an array, a pandas, polars or Arrow table, or a sparse matrix. `X` is never modified."""
    table = X if isinstance(X, Table) else _wrapped(X)
    if table.n_rows == 0:
        raise InputError("X has no rows.")
    if table.n_columns == 0:
        raise InputError("X has no columns to rank.")
    return table


def _wrapped(X: Any) -> Table:
    # An input's library is already loaded, so those it does not come from need not be imported.
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        _check_matrix(X)
        return SparseTable(X)
    if isinstance(X, np.ndarray) and X.dtype.kind in "biufc":
        _check_matrix(X)
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(np.float64), np.nan)
        return ArrayTable(np.asarray(X))
    arrow, polars = sys.modules.get("pyarrow"), sys.modules.get("polars")
    if arrow is not None and isinstance(X, arrow.Table):
        return ArrowTable(X)
    if polars is not None and isinstance(X, polars.DataFrame | polars.LazyFrame):
        return PolarsTable(X.collect() if isinstance(X, polars.LazyFrame) else X)
    frame = as_frame(X)
    kinds = frame.dtypes.tolist()
    if kinds and all(getattr(kind, "fill_value", None) == 0 for kind in kinds):
        table = SparseTable(frame.sparse.to_coo(), frame.columns.tolist())
        table.index = frame.index
        return table
    return FrameTable(frame, kinds)


def as_frame(X: Any) -> Any:
    """A dense table of any supported library as a pandas DataFrame."""
    import pandas as pd

    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, pd.Series):
        return X.to_frame("x0" if X.name is None else X.name)
    if isinstance(X, dict) or getattr(getattr(X, "dtype", None), "names", None):
        return pd.DataFrame(X)
    import narwhals as nw

    other = nw.from_native(X, pass_through=True)
    if isinstance(other, nw.LazyFrame):
        other = other.collect()
    if isinstance(other, nw.DataFrame):
        return other.to_pandas()
    cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    _check_matrix(cells)
    frame = pd.DataFrame(cells, columns=[f"x{j}" for j in range(cells.shape[1])])
    if cells.dtype.kind == "U":  # NumPy made text of every number beside a text column
        for name in frame:
            numbers = pd.to_numeric(frame[name], errors="coerce")
            if (numbers.notna() | (frame[name] == "nan")).all():
                frame[name] = numbers
    return frame


def _check_matrix(X: Any) -> None:
    if X.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but its shape is {X.shape}. "
            "For a single feature, pass X.reshape(-1, 1)."
        )
    if X.dtype.kind == "c":
        raise InputError("X holds complex numbers, which have no order. Pass real ones.")


class _MixedTable(Table):
    """Numeric columns stay in their library until they are read. The others are converted once."""

    def __init__(
        self, shape: tuple[int, int], names: Sequence[object] | None, others: Mapping[int, Any]
    ) -> None:
        """`others` has a pandas Series for each column that `_numbers` cannot read."""
        self._converted = {j: convert(column) for j, column in others.items()}
        levels = {j: c.levels for j, c in self._converted.items() if c.levels is not None}
        super().__init__(shape, names, levels)
        self.dates = frozenset(j for j, column in self._converted.items() if column.is_date)
        self._plain = np.ones(self.n_columns, np.bool_)
        self._plain[list(others)] = False

    def cells(self, columns: Columns) -> np.ndarray:
        plain = self._plain[columns]
        if plain.all() and len(plain):
            return self._numbers(columns)
        positions = self.positions(columns)
        cells = np.empty((len(positions), self.n_rows))
        if plain.any():
            cells[plain] = self._numbers(positions[plain]).T
        for i in np.flatnonzero(~plain):
            self._converted[positions[i]].write(cells[i])
        return cells.T

    def _numbers(self, columns: Columns) -> np.ndarray:
        raise NotImplementedError


class FrameTable(_MixedTable):
    """A pandas DataFrame. Text is categorical; dates and durations are ordered values."""

    def __init__(self, frame: Any, kinds: Sequence[Any]) -> None:
        self.frame, self.index = frame, frame.index
        distinct = set(kinds)
        odd = {kind for kind in distinct if kind.kind not in "biuf"}
        others = {j: frame.iloc[:, j] for j, kind in enumerate(kinds) if kind in odd} if odd else {}
        unnamed = type(frame.columns).__name__ == "RangeIndex" and frame.columns.start == 0
        super().__init__(frame.shape, None if unnamed else frame.columns.tolist(), others)
        numeric = list(distinct - odd)
        self._native = all(isinstance(kind, np.dtype) for kind in numeric)
        self._kind = numeric[0] if self._native and len(numeric) == 1 else np.dtype(np.float64)
        self.block_cells = block_cells_for(self._kind, self.n_rows)

    @cached_property
    def _lone_columns(self) -> list[np.ndarray] | None:
        """Each column as (1, rows), if pandas keeps them all apart, as its readers may.

        Its public ways to such columns take three times as long as ranking them.
        """
        manager = getattr(self.frame, "_mgr", None)
        blocks = getattr(manager, "blocks", ())
        if manager is None or not self._native or len(blocks) != self.n_columns:
            return None
        return [blocks[number].values for number in manager.blknos.tolist()]

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name != "_lone_columns"}

    def _numbers(self, columns: Columns) -> np.ndarray:
        if (lone := self._lone_columns) is not None:
            some = [lone[j] for j in self.positions(columns).tolist()]
            return np.concatenate(some, dtype=self._kind).T
        part = self.frame.iloc[:, columns]
        try:
            return np.asarray(part.to_numpy(self._kind))
        except (TypeError, ValueError):  # nullable types hold pd.NA, which is slower to convert
            return np.asarray(part.astype("Float64").to_numpy(np.float64, na_value=np.nan))


class ArrowTable(_MixedTable):
    """A pyarrow Table. Columns that hold a saved pandas index are not features."""

    def __init__(self, table: Any) -> None:
        index = saved_index(table.schema)
        self._table = table.drop_columns(index) if index else table
        names = self._table.schema.names
        odd = np.flatnonzero(~plain_arrow(self._table.schema.types))
        others = {j: self._table.column(j).to_pandas().rename(names[j]) for j in odd.tolist()}
        super().__init__(self._table.shape, names, others)

    def _numbers(self, columns: Columns) -> np.ndarray:
        return arrow_matrix(self._table.select(self.positions(columns).tolist()))


def saved_index(schema: Any) -> list[str]:
    """The columns of an Arrow schema in which pandas saved an index."""
    text = (schema.metadata or {}).get(b"pandas", b"")
    # The rest of it describes every column, and would take long to parse.
    start = re.search(rb'"index_columns":\s*', text)
    listed = json.JSONDecoder().raw_decode(text[start.end() :].decode())[0] if start else []
    return [name for name in listed if isinstance(name, str) and schema.get_field_index(name) >= 0]


def plain_arrow(kinds: Sequence[Any]) -> np.ndarray:
    """Which of these types `arrow_matrix` takes. Beside an int64, it would wrap a uint64 around."""
    from pyarrow import type_for_alias

    aliases = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "f4", "f8")
    plain = [type_for_alias(alias).id for alias in aliases]
    return np.isin([kind.id for kind in kinds], plain)


def arrow_matrix(table: Any) -> np.ndarray:
    """Numeric Arrow columns as (rows, columns), in a type that holds them all. Nulls are NaN."""
    from pyarrow import ArrowTypeError

    (batch,) = table.combine_chunks().to_batches()
    try:
        return batch.to_tensor(row_major=False).to_numpy()
    except ArrowTypeError:  # there are nulls, so whole numbers have to become floats
        return batch.to_tensor(null_to_nan=True, row_major=False).to_numpy()


class PolarsTable(_MixedTable):
    def __init__(self, frame: Any) -> None:
        kinds = frame.dtypes
        odd = {kind for kind in set(kinds) if not (kind.is_float() or kind.is_integer())}
        listed = enumerate(kinds if odd else ())
        others = {j: frame.to_series(j).to_pandas() for j, kind in listed if kind in odd}
        super().__init__(frame.shape, frame.columns, others)
        small = not odd and self.n_rows * self.n_columns <= budgets.POLARS_COPIED_CELLS
        self._copy = frame.to_numpy() if small else None
        self._series = [] if small else frame.get_columns()

    def _numbers(self, columns: Columns) -> np.ndarray:
        if self._copy is not None:
            return self._copy[:, columns]
        from polars import DataFrame

        return DataFrame([self._series[j] for j in self.positions(columns).tolist()]).to_numpy()
