"""A table as it was read, and the note that describes it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featrank._errors import listing
from featrank._text import counted, inert

_MOST_REMARKS = 8
_MOST_CLASSES_SHOWN = 5


class ReadWarning(UserWarning):
    """`read` skipped or changed something that the file holds."""


@dataclass(frozen=True, eq=False)
class Loaded:
    """Features, target and the columns with other roles, row for row.

    Attributes
    ----------
    X : pandas.DataFrame
        The features. Very wide sparse input is a `SparseTable`, with `.matrix` and `.names`.
    y : pandas.Series
        The target.
    groups : pandas.Series or None
        The column that ties related rows together.
    weights : pandas.Series or None
        The column of row weights.
    covariates : pandas.DataFrame or None
        The columns named by `adjust`.
    ids : pandas.Series or None
        The column that names the rows.
    name : str
        Where the table came from.
    remarks : tuple of str
        One sentence for each thing that was skipped, coerced or assumed.
    row_doubt : str
        Why an array made apart from this table may not match its rows, or else empty.

    Examples
    --------
    >>> from featrank.io import example
    >>> example("iris").X.shape
    (150, 4)
    """

    X: Any = field(repr=False)
    y: pd.Series = field(repr=False)
    groups: pd.Series | None = field(default=None, repr=False)
    weights: pd.Series | None = field(default=None, repr=False)
    ids: pd.Series | None = field(default=None, repr=False)
    name: str = "the table"
    remarks: tuple[str, ...] = ()
    row_doubt: str = field(default="", repr=False)
    covariates: pd.DataFrame | None = field(default=None, repr=False)

    @cached_property
    def note(self) -> str:
        """What was read, in a line, and then the remarks. Safe to print in a terminal."""
        X, rows = self.X, counted(len(self.y), "row")
        if not isinstance(X, pd.DataFrame) and X.load_cells:
            read = (
                f"Reading {self.name} in blocks of columns: {rows}, "
                f"{counted(X.n_columns, 'feature')} ({len(X.levels):,} nominal)"
            )
        else:
            kinds, n_missing = _census(X)
            by_kind = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
            read = (
                f"Read {self.name}: {rows}, {counted(kinds.total(), 'feature')} ({by_kind}), "
                f"{counted(n_missing, 'missing cell')}"
            )
        roles = {"IDs": self.ids, "groups": self.groups, "weights": self.weights}
        summary = f"{read}. Target {self.y.name!r}: {_outcomes(self.y)}." + "".join(
            f" Row {role}: {column.name!r}." for role, column in roles.items() if column is not None
        )
        if self.covariates is not None:
            summary += f" Covariates: {listing(self.covariates, 8)}."
        return "\n".join([inert(summary), *shortened(self.remarks)])


def shortened(remarks: tuple[str, ...]) -> list[str]:
    """The first few remarks, safe to print."""
    lines = [inert(remark) for remark in remarks[:_MOST_REMARKS]]
    if len(remarks) > _MOST_REMARKS:
        lines.append(f"And {counted(len(remarks) - _MOST_REMARKS, 'more remark')}.")
    return lines


def _census(X: Any) -> tuple[Counter[str], int]:
    if not isinstance(X, pd.DataFrame):
        return Counter({"sparse numeric": X.matrix.shape[1]}), int(np.isnan(X.matrix.data).sum())
    names = {"b": "boolean", "M": "date", "O": "nominal"}
    dtypes = list(X.dtypes)
    kinds = Counter(names.get(dtype.kind, "numeric") for dtype in dtypes)
    if not any(isinstance(dtype, pd.SparseDtype) for dtype in dtypes):
        return kinds, int(np.count_nonzero(X.isna().to_numpy()))
    stored = (getattr(column.array, "sp_values", column.array) for _, column in X.items())
    return kinds, sum(int(pd.isna(values).sum()) for values in stored)


def _outcomes(y: pd.Series) -> str:
    """The classes of a target with their counts, or its range."""
    counts = y.value_counts(sort=False).sort_index()
    counts = counts[counts > 0]
    if y.dtype.kind in "iufM" and len(counts) > 2:
        low, high = (f"{end:g}" if y.dtype.kind == "f" else end for end in counts.index[[0, -1]])
        return f"{counted(len(counts), 'value')} from {low} to {high}"
    shown = [f"{label}: {n:,}" for label, n in counts.iloc[:_MOST_CLASSES_SHOWN].items()]
    more = ", ..." if len(counts) > _MOST_CLASSES_SHOWN else ""
    return f"{counted(len(counts), 'class', 'classes')} ({', '.join(shown)}{more})"
