"""A table's columns in the two forms that the C4.5 kernels read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.columns import recoded
from featrank._data.tables import Levels, SparseTable, Table
from featrank._errors import InputError, check_limit, listing
from featrank._kernels.c45.grow import list_entries
from featrank._kernels.c45.split import SortedColumns
from featrank._kernels.c45.tree import Tree, TreeInput
from featrank._parallel.steps import spans

_MANY_LEVELS = 0.3  # a row


def sorted_columns(
    table: Table, weights: np.ndarray, coded: np.ndarray
) -> tuple[SortedColumns, np.ndarray, np.ndarray, Levels]:
    """The columns, the entries of the rows with weight, each row's count of them, and the levels.

    The numbers in the `coded` columns stand for levels.
    """
    room = int((sizes := table.sizes() + 1).sum())
    check_limit("X stores {} cells", room, budgets.MOST_DENSE_CELLS, "Select features first.")
    positions = np.where(weights > 0, np.cumsum(weights > 0) - 1, -1)
    row_sizes = np.zeros(table.n_rows, np.int64)
    starts, zero = np.zeros(table.n_columns + 1, np.int64), np.empty(table.n_columns, np.int64)
    # Room for every cell. What zeros and ties leave unwritten takes no memory.
    entries, values, n_entries = np.empty(room, np.int64), np.empty(room), 0
    for span in spans(sizes, 2 * budgets.BLOCK_CELLS):
        block, first = table.sorted(span), starts[span.start]
        listed = list_entries(block, first, positions, row_sizes)
        entries[n_entries : n_entries + len(listed)] = listed
        n_entries += len(listed)
        starts[span.start : span.stop + 1] = first + block.columns
        values[first : starts[span.stop]] = block.values
        zero[span] = np.where(block.zero < 0, -1, first + block.zero)

    levels = {j: list(found) for j, found in table.levels.items()}
    for j in np.flatnonzero(coded & ~table.categorical).tolist():
        own = values[starts[j] : starts[j + 1]]
        own = own[: np.count_nonzero(own == own)]
        found, own[:] = np.unique(own, return_inverse=True)
        levels[j] = [int(level) if level % 1 == 0 else level for level in found.tolist()]
    n_levels = np.zeros(table.n_columns, np.int64)
    n_levels[list(levels)] = [len(found) for found in levels.values()]
    few_levels = n_levels < _MANY_LEVELS * weights.sum() - 1e-6
    columns = SortedColumns(starts, values, zero, n_levels, few_levels | ~few_levels.any())
    return columns, entries[:n_entries], row_sizes, levels


def _check_kind(table: Table, j: int, cells: np.ndarray, levels: Sequence[Any] | None) -> None:
    """Refuse text where the tree knows numbers, and the reverse."""
    if levels is None:
        found, trained = f"categories ({listing(table.levels[j], 3)})", "numbers"
    elif j not in table.levels and all(isinstance(level, str) for level in levels):
        found, trained = "numbers", f"text ({listing(levels, 3)})"
    else:
        return
    if not np.isnan(cells).all():
        raise InputError(
            f"Column {table.names[j]!r} holds {found}, but the tree was trained on {trained}. "
            "Give the column the type that it had in training."
        )


def read_cells(table: Table, tree: Tree, levels: Levels) -> TreeInput:
    """The columns that `tree` splits on, with categories coded as in `levels`."""
    used = np.unique(tree.column[tree.n_branches > 0])
    if isinstance(table, SparseTable):
        part = table.matrix[:, used].sorted_indices()
        starts, values, rows = part.indptr, part.data.astype(np.float64), part.indices
    else:
        # Not `dense`, whose stand-in for an infinite cell depends on the other rows.
        values = table.raw(used).ravel() if len(used) else np.empty(0)
        starts, rows = np.arange(len(used) + 1) * table.n_rows, np.empty(0)
    absent = np.zeros(len(used))
    for slot, j in enumerate(used.tolist()):
        if j in levels or j in table.levels:
            own = values[starts[slot] : starts[slot + 1]]
            _check_kind(table, j, own, levels.get(j))
            codes = recoded(np.append(own, 0.0), table.levels.get(j), levels.get(j, ()))
            own[:], absent[slot] = codes[:-1], codes[-1]
    slots = np.searchsorted(used, tree.column)
    return TreeInput(
        slots, starts.astype(np.int64), values, rows.astype(np.int64), absent, table.n_rows
    )
