"""Copies of columns with their rows in other orders, as tables in memory."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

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
