"""The door: any table that users pass becomes a `Table` here."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from featrank._data.tables import ArrayTable, Columns, SparseTable, Table
from featrank._errors import InputError, listing

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATES = {"datetime", "datetime64", "date"}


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
            X = X.astype(np.float64).filled(np.nan)
        return ArrayTable(np.asarray(X))
    frame = as_frame(X)
    kinds = set(frame.dtypes.tolist())
    if kinds and all(getattr(kind, "fill_value", None) == 0 for kind in kinds):
        table = SparseTable(frame.sparse.to_coo(), frame.columns.tolist())
        table.index = frame.index
        return table
    return FrameTable(frame)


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


class FrameTable(Table):
    """A pandas DataFrame. Text is categorical; dates and durations are ordered values."""

    def __init__(self, frame: Any) -> None:
        self.frame, self.index = frame, frame.index
        kinds = frame.dtypes.tolist()
        other = {kind for kind in set(kinds) if kind.kind not in "biuf"}
        self._converted: dict[int, np.ndarray] = {}
        levels = {}
        for j in [j for j, kind in enumerate(kinds) if kind in other] if other else []:
            self._converted[j], found = _convert(frame.iloc[:, j])
            if found is not None:
                levels[j] = found
        unnamed = type(frame.columns).__name__ == "RangeIndex" and frame.columns.start == 0
        super().__init__(frame.shape, None if unnamed else frame.columns.tolist(), levels)
        self._plain = np.ones(self.n_columns, np.bool_)
        self._plain[list(self._converted)] = False

    def raw(self, columns: Columns) -> np.ndarray:
        plain = self._plain[columns]
        if plain.all():
            return np.array(self._numbers(columns), order="C")
        positions = np.arange(self.n_columns)[columns]
        cells = np.empty((len(positions), self.n_rows))
        if plain.any():
            cells[plain] = self._numbers(positions[plain])
        for i in np.flatnonzero(~plain):
            cells[i] = self._converted[positions[i]]
            if self.categorical[positions[i]]:
                cells[i, cells[i] < 0] = np.nan
        return cells

    def _numbers(self, columns: Columns) -> np.ndarray:
        part = self.frame.iloc[:, columns]
        try:
            return np.asarray(part.to_numpy(np.float64).T)
        except (TypeError, ValueError):  # nullable types hold pd.NA, which is slower to convert
            return np.asarray(part.astype("Float64").to_numpy(np.float64, na_value=np.nan).T)


def _convert(column: Any) -> tuple[np.ndarray, Sequence[Any] | None]:
    """A column that is not plainly numeric, as numbers or as level codes with their levels."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy(), column.cat.categories
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in _NUMBERS:
        return column.to_numpy(np.float64, na_value=np.nan), None
    if kind in _DATES:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if kind in _DATES or kind.startswith("timedelta"):
        return pd.to_timedelta(column).dt.total_seconds().to_numpy(np.float64), None
    if kind == "complex":
        raise InputError(f"Column {column.name!r} holds complex numbers, which have no order.")
    try:
        codes, levels = pd.factorize(column)
    except TypeError as error:
        raise InputError(
            f"Column {column.name!r} holds lists or other containers. Drop it or flatten it."
        ) from error
    _refuse_stray_text(column.name, codes, levels)
    return codes.astype(np.min_scalar_type(-len(levels) - 1)), levels


def _refuse_stray_text(name: object, codes: np.ndarray, levels: Any) -> None:
    """As categories, a numeric column with a few cells such as '<0.1' would look like noise."""
    import pandas as pd

    def are_numbers(values: Any) -> np.ndarray:
        return pd.notna(pd.to_numeric(np.asarray(values, object), errors="coerce"))

    if len(levels) <= 20 or are_numbers(levels[:20]).mean() < 0.5:
        return
    numeric = are_numbers(levels)
    if not numeric.all() and numeric[codes[codes >= 0]].mean() >= 0.9:
        raise InputError(
            f"Column {name!r} holds numbers and some text: {listing(levels[~numeric], 3)}. "
            "Make it numeric with pandas.to_numeric, or categorical with astype('category')."
        )
