"""Copies of a table in memory, with some of its rows or with them in other orders."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import ArrayTable, SparseTable, Table


def rearranged(
    table: Table,
    parts: Iterable[tuple[np.ndarray | None, np.ndarray]],
    names: Sequence[str] | None = None,
) -> Table:
    """For each part, side by side: its columns (None for all), read in its order of rows."""
    loaded: Any = table.loaded()
    sparse = isinstance(loaded, SparseTable)
    cells = loaded.matrix.tocsr() if sparse else np.ascontiguousarray(loaded.array.T)
    pieces, originals = [], []
    for columns, rows in parts:
        originals.append(np.arange(table.n_columns) if columns is None else columns)
        if sparse:
            pieces.append((cells if columns is None else cells[:, columns])[rows].tocsc())
        else:
            pieces.append((cells if columns is None else cells[columns]).take(rows, axis=1))
    levels = table.levels_of(np.concatenate(originals))
    if not sparse:
        return ArrayTable(np.concatenate(pieces).T, names, levels)
    from scipy.sparse import hstack

    return SparseTable(hstack(pieces, format="csc"), names, levels)


def copied_rows(whole: Table, rows: np.ndarray) -> Table | None:
    """A table of some rows, or None if it would be too large to hold."""
    if isinstance(whole, SparseTable):
        return SparseTable(whole.matrix[rows], whole.names)
    if len(rows) * whole.n_columns > budgets.KEPT_CELLS:
        return None
    width = max(1, budgets.KEPT_CELLS // 8 // whole.n_rows)
    spans = (slice(start, start + width) for start in range(0, whole.n_columns, width))
    cells = np.vstack([whole.dense(span)[:, rows] for span in spans])
    return ArrayTable(cells.T, whole.names, whole.levels)
