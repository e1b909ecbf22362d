"""Columns that are not plainly numeric: categories, text, dates and durations."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from featrank._errors import InputError, listing

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATES = {"datetime", "datetime64", "date"}


class Converted(NamedTuple):
    values: np.ndarray  # float64, or level codes with -1 for missing
    levels: Sequence[Any] | None = None
    is_date: bool = False

    def write(self, out: np.ndarray) -> None:
        """Into a column of floats."""
        out[:] = self.values
        if self.levels is not None:
            out[self.values < 0] = np.nan


def convert(column: Any) -> Converted:
    """A pandas Series as numbers, or as level codes with their levels."""
    import pandas as pd

    if isinstance(column.dtype, pd.CategoricalDtype):
        return Converted(column.cat.codes.to_numpy(), column.cat.categories)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in _NUMBERS:
        return Converted(column.to_numpy(np.float64, na_value=np.nan))
    if kind in _DATES:
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if kind in _DATES or kind.startswith("timedelta"):
        seconds = pd.to_timedelta(column).dt.total_seconds().to_numpy(np.float64)
        return Converted(seconds, is_date=kind in _DATES)
    if kind == "complex":
        raise InputError(f"Column {column.name!r} holds complex numbers, which have no order.")
    try:
        codes, levels = pd.factorize(column)
    except TypeError as error:
        raise InputError(
            f"Column {column.name!r} holds lists or other containers. Drop it or flatten it."
        ) from error
    _refuse_stray_text(column.name, codes, levels)
    return Converted(codes.astype(np.min_scalar_type(-len(levels) - 1)), levels)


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


def recoded(cells: np.ndarray, given: Sequence[Any] | None, levels: Sequence[Any]) -> np.ndarray:
    """Positions in `levels` of cells that are numbers, or positions in `given`. Others are NaN."""
    code_of = {level: float(code) for code, level in enumerate(levels)}
    if given is None:
        numbers, positions = np.unique(cells, return_inverse=True)
        given = numbers.tolist()
    else:
        positions = np.where(cells == cells, cells, -1).astype(np.intp)
    return np.array([*(code_of.get(level, np.nan) for level in given), np.nan])[positions]
