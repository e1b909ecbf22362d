"""Growing a C4.5 tree, without recursion and in instalments that Python can interrupt."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.c45.split import POSITION, Node, SortedColumns, SplitScratch, best_split
from featrank._kernels.c45.tree import (
    TINY,
    Tree,
    TreeRules,
    branch_of,
    branch_rows,
    count_classes,
    divide,
    weight_and_errors,
)
from featrank._kernels.core.jit import Array, as_signed, as_unsigned, kernel, step
from featrank._kernels.core.sorting import Block

_INSTALMENT = 10_000_000  # entries, about a tenth of a second


class Divided(NamedTuple):
    """A node's rows and entries in order of branch, with the missing ones as a last branch.

    A child joins the missing ones to its own only when its turn comes, so a split on many levels
    does not hold many copies of them.
    """

    rows: Array
    weights: Array
    bounds: Array
    entries: Array
    entry_bounds: Array


class Training(NamedTuple):
    y: Array
    row_sizes: Array  # each row's number of entries
    columns: SortedColumns
    rules: TreeRules
    scratch: SplitScratch


@kernel
def list_entries(block: Block, first_group: int, positions: Array, row_sizes: Array) -> Array:
    """A block's entries for the rows that have a position (not -1), counted into `row_sizes`.

    A group of no such row takes the value of the one below, so that it cannot be a threshold.
    """
    entries, count = np.empty(len(block.rows), np.int64), 0
    n_present = 0
    for position in positions:
        n_present += position >= 0
    for j in range(len(block.zero)):
        start = count
        for group in range(block.columns[j], block.columns[j + 1]):
            for i in range(block.offsets[group], block.offsets[group + 1]):
                if positions[block.rows[i]] >= 0:
                    entries[count] = (first_group + group) << 32 | positions[block.rows[i]]
                    row_sizes[block.rows[i]] += 1
                    count += 1
        if n_present < len(positions):
            has_zeros = count - start < n_present
            for group in range(block.columns[j], block.columns[j + 1]):
                present = has_zeros and group == block.zero[j]
                while start < count and entries[start] >> 32 == first_group + group:
                    present, start = True, start + 1
                if not present and group > block.columns[j]:
                    block.values[group] = block.values[group - 1]
    return entries[:count]


@kernel
def _branch_entries(parent: Divided, branch: int, with_missing: bool) -> Array:
    """A branch's entries, merged with those of the missing rows, whose positions follow its own."""
    own = parent.entries[parent.entry_bounds[branch] : parent.entry_bounds[branch + 1]]
    if not with_missing:
        return own
    missing = parent.entries[parent.entry_bounds[-2] :]
    shift = parent.bounds[branch + 1] - parent.bounds[branch]
    merged, i, k = np.empty(len(own) + len(missing), np.int64), as_unsigned(0), as_unsigned(0)
    while i < len(own) and k < len(missing):
        merged[i + k] = min(own[i], missing[k] + shift)
        first = own[i] < missing[k] + shift
        i, k = i + as_unsigned(first), k + as_unsigned(not first)
    for rest in range(as_signed(i), len(own)):
        merged[rest + len(missing)] = own[rest]
    for rest in range(as_signed(k), len(missing)):
        merged[rest + len(own)] = missing[rest] + shift
    return merged


@step
def _threshold(entries: Array, left: int, zero: int, values: Array) -> float:
    """The column's largest value that is not above the midpoint of `left` and the next group."""
    right = zero if zero > left else len(values)
    for entry in entries:
        if entry >> 32 > left:
            right = min(right, entry >> 32)
            break
    midpoint = values[left] / 2 + values[right] / 2
    while right - left > 1:
        middle = (left + right) >> 1
        if values[middle] <= midpoint:
            left = middle
        else:
            right = middle
    return values[left]


@kernel
def _divided(
    branches: Array, rows: Array, weights: Array, entries: Array, row_sizes: Array, shares: Array
) -> Divided:
    n_branches = len(shares)
    cursors, seen = np.zeros(n_branches + 3, np.int64), np.zeros(n_branches + 1, np.int64)
    moves = np.empty(len(rows), np.int64)  # branch << 32 | position in it
    for i in range(len(rows)):
        cursors[branches[i] + 2] += row_sizes[rows[i]]
        moves[i] = branches[i] << 32 | seen[branches[i]]
        seen[branches[i]] += 1
    for b in range(n_branches):
        cursors[b + 2] += cursors[b + 1]
    ordered = np.empty(len(entries), np.int64)
    for entry in entries:
        move = moves[as_unsigned(entry & POSITION)]
        cursor = as_unsigned((move >> 32) + 1)
        ordered[as_unsigned(cursors[cursor])] = (entry & ~POSITION) | (move & POSITION)
        cursors[cursor] += 1
    return Divided(rows, weights, divide(branches, rows, weights, shares), ordered, cursors[:-1])


@kernel
def grow(
    tree: Tree, n_nodes: int, spare: int, task: tuple[int, int, Divided], training: Training
) -> tuple[int, list[tuple[int, int, Divided]]]:
    """Grow the subtree of a task: a node, its branch number, and its parent's rows.

    Stops after an instalment, or with fewer than `spare` nodes free. Returns the nodes in use and
    the tasks left, to be done last first.
    """
    y, row_sizes, columns, rules, scratch = training
    tasks, work = [task], 0
    while len(tasks) and work < _INSTALMENT and n_nodes + spare <= len(tree.first):
        node, branch, parent = tasks.pop()
        rows, weights = branch_rows(
            parent.rows, parent.weights, parent.bounds, branch, tree.share[node]
        )
        counts = tree.counts[node]
        count_classes(y, rows, weights, counts)
        total, errors = weight_and_errors(counts)
        work += len(rows)
        if errors < TINY or total < 2 * rules.min_rows - TINY:
            continue

        with_missing = len(rows) > parent.bounds[branch + 1] - parent.bounds[branch]
        entries = _branch_entries(parent, branch, with_missing)
        work += len(entries)
        labels = np.empty(len(rows), np.uint32)
        for i in range(len(rows)):
            labels[i] = y[rows[i]]
        best = best_split(Node(entries, labels, weights, total), counts, columns, rules, scratch)
        if best < 0:
            continue

        column, left = scratch.found[best, 0], scratch.found[best, 3]
        own = entries[scratch.found[best, 1] : scratch.found[best, 2]]
        zero = columns.zero[column] if len(own) < len(rows) else -1
        n_branches, threshold = columns.n_levels[column], np.nan
        if not n_branches:
            n_branches, threshold = 2, _threshold(own, left, zero, columns.values)
        branches = np.empty(len(rows), np.int64)
        for i in range(len(rows) if zero >= 0 else 0):
            branches[i] = branch_of(columns.values[zero], threshold, n_branches)
        for entry in own:
            value = columns.values[entry >> 32]
            branches[entry & POSITION] = branch_of(value, threshold, n_branches)

        tree.column[node], tree.threshold[node] = column, threshold
        tree.first[node], tree.n_branches[node] = n_nodes, n_branches
        shares = tree.share[n_nodes : n_nodes + n_branches]
        divided = _divided(branches, rows, weights, entries, row_sizes, shares)
        # The largest child goes last, so few ancestors' entries are held even in a deep tree.
        largest = 0
        for b in range(n_branches):
            largest = b if shares[b] > shares[largest] else largest
        for b in range(largest, largest + n_branches):
            tasks.append((n_nodes + b % n_branches, b % n_branches, divided))
        n_nodes += n_branches
    return n_nodes, tasks
