"""Copies of columns with their rows in other orders, as tables in memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from featrank._data.tables import ArrayTable, SparseTable, Table

_SPARSE_SHARE = 0.25


def rearranged(
    table: Table,
    parts: Iterable[tuple[np.ndarray | None, np.ndarray]],
    names: Sequence[str] | None = None,
) -> Table:
    """For each part, side by side: its columns (None for all), read in its order of rows."""
    sparse = table.sizes().sum() < _SPARSE_SHARE * table.n_rows * table.n_columns
    cells = _sparse_rows(table) if sparse else table.dense()
    pieces, originals = [], []
    for columns, rows in parts:
        originals.append(np.arange(table.n_columns) if columns is None else columns)
        if sparse:
            pieces.append((cells if columns is None else cells[:, columns])[rows].tocsc())
        else:
            pieces.append((cells if columns is None else cells[columns]).take(rows, axis=1))
    if sparse:
        from scipy.sparse import hstack

        copy: Table = SparseTable(hstack(pieces, format="csc"), names)
    else:
        copy = ArrayTable(np.concatenate(pieces).T, names)
    original = np.concatenate(originals)
    copy.categorical = table.categorical[original]
    copy.levels = {int(j): table.levels[original[j]] for j in np.flatnonzero(copy.categorical)}
    return copy


def _sparse_rows(table: Table) -> Any:
    from scipy.sparse import csc_array

    block = table.sorted()
    cells = np.repeat(block.values, np.diff(block.offsets))
    layout = (cells, block.rows.astype(np.int64), block.offsets[block.columns].astype(np.int64))
    return csc_array(layout, shape=(table.n_rows, table.n_columns)).tocsr()
