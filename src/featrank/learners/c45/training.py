"""Training a C4.5 tree: sort, grow, collapse, prune."""

import numpy as np

from featrank._data.tables import Levels, Table
from featrank._kernels.c45.grow import Divided, Training, grow
from featrank._kernels.c45.prune import Pruning, collapse, prune
from featrank._kernels.c45.split import SplitScratch
from featrank._kernels.c45.tree import Tree, TreeRules, reachable
from featrank._parallel import check_interrupt
from featrank.learners.c45.columns import read_cells, sorted_columns


def _enlarged(tree: Tree, more: int) -> Tree:
    return Tree(*(np.concatenate([a, np.zeros((more, *a.shape[1:]), a.dtype)]) for a in tree))


def _compacted(tree: Tree) -> Tree:
    """`tree` without the nodes that were cut off."""
    nodes, _ = reachable(tree)
    kept = Tree(*(field[nodes] for field in tree))
    return kept._replace(first=np.cumsum(kept.n_branches) - kept.n_branches + 1)


def _scratch(n_classes: int, n_columns: int, n_rows: int) -> SplitScratch:
    whole = np.arange(n_rows + 1.0)
    whole[1:] *= np.log2(whole[1:])
    known, zeros, left, terms = np.empty((4, n_classes))
    found, merits = np.empty((n_columns, 4), np.int64), np.empty((n_columns, 2))
    return SplitScratch(whole, known, zeros, left, terms, found, merits)


def _grown(
    table: Table, y: np.ndarray, weights: np.ndarray, coded: np.ndarray, rules: TreeRules
) -> tuple[Tree, Levels]:
    columns, entries, row_sizes, levels = sorted_columns(table, weights, coded)
    rows, n_classes = np.flatnonzero(weights), int(y.max()) + 1
    bounds, entry_bounds = (np.array([0, size, size]) for size in (len(rows), len(entries)))
    tasks = [(0, 0, Divided(rows, weights[rows], bounds, entries, entry_bounds))]
    del entries  # the task holds them until they are divided

    scratch = _scratch(n_classes, table.n_columns, table.n_rows)
    training = Training(y, row_sizes, columns, rules, scratch)
    whole = np.zeros(1, np.int64)
    tree, n_nodes = Tree(whole, np.zeros(1), whole, whole, np.ones(1), np.zeros((1, n_classes))), 1
    spare = max(2, int(columns.n_levels.max()))
    while tasks:
        check_interrupt()
        if n_nodes + spare > len(tree.first):
            tree = _enlarged(tree, n_nodes + spare + 256)
        n_nodes, left = grow(tree, n_nodes, spare, tasks.pop(), training)
        tasks += left
        del left
    return tree, levels


def train(
    table: Table,
    y: np.ndarray,
    weights: np.ndarray,
    coded: np.ndarray,
    rules: TreeRules,
    pruned: bool,
) -> tuple[Tree, Levels]:
    """A tree for the class numbers `y`, and the levels of the categorical columns."""
    tree, levels = _grown(table, y, weights, coded, rules)
    collapse(tree)
    tree = _compacted(tree)
    if pruned and tree.n_branches[0]:
        cells, rows = read_cells(table, tree, levels), np.flatnonzero(weights)
        prune(tree, Pruning(cells, y, not np.isnan(cells.values).any(), rules), rows, weights[rows])
        tree = _compacted(tree)
    return tree, levels
