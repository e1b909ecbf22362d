"""A C4.5 tree as flat arrays, and how rows pass through it."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, kernel, step

TINY = 1e-6  # weights and gains closer than this are equal


class Tree(NamedTuple):
    """One entry a node. Node 0 is the root, and children are neighbours behind their parent."""

    column: Array  # int64: the column that the node splits on
    threshold: Array  # the largest value of branch 0; NaN for a branch a level
    first: Array  # int64: the node's first child
    n_branches: Array  # int64; 0 in a leaf
    share: Array  # the node's part of its parent's rows that know the split's column
    counts: Array  # nodes x classes: the weight that reaches the node


class TreeRules(NamedTuple):
    min_rows: float  # in each of two branches
    min_gap: float  # between the values on either side of a cut
    n_classes: int  # those with any weight
    confidence: float
    z: float  # the normal quantile of 1 - confidence
    raise_subtrees: bool


class TreeInput(NamedTuple):
    """The columns that a tree reads. Node i reads the one at `slot[i]`.

    Slot s holds `values[starts[s]:starts[s + 1]]`. If those are fewer than `n_rows`, `rows` has
    their rising row numbers, and every other row has the value `absent[s]`.
    """

    slot: Array  # int64
    starts: Array  # int64
    values: Array  # level codes in a categorical column; NaN if missing
    rows: Array  # int64
    absent: Array
    n_rows: int


@step
def _cell(cells: TreeInput, slot: int, row: int) -> float:
    low, end = cells.starts[slot], cells.starts[slot + 1]
    if end - low == cells.n_rows:
        return cells.values[low + row]
    high = end
    while low < high:
        middle = (low + high) >> 1
        if cells.rows[middle] < row:
            low = middle + 1
        else:
            high = middle
    return cells.values[low] if low < end and cells.rows[low] == row else cells.absent[slot]


@step
def branch_of(value: float, threshold: float, n_branches: int) -> int:
    """The branch that a value takes, or `n_branches` if it is missing."""
    if value != value:
        return n_branches
    return int(value) if threshold != threshold else int(value > threshold)


@step
def row_branch(tree: Tree, cells: TreeInput, node: int, row: int) -> int:
    value = _cell(cells, cells.slot[node], row)
    return branch_of(value, tree.threshold[node], tree.n_branches[node])


@step
def weight_and_errors(counts: Array) -> tuple[float, float]:
    """All the weight in class counts, and the part outside the largest class."""
    total = largest = 0.0
    for count in counts:
        total += count
        largest = max(largest, count)
    return total, total - largest


@step
def count_classes(y: Array, rows: Array, weights: Array, counts: Array) -> None:
    for c in range(len(counts)):
        counts[c] = 0.0
    for i in range(len(rows)):
        counts[y[rows[i]]] += weights[i]


@kernel
def divide(branches: Array, rows: Array, weights: Array, shares: Array) -> Array:
    """Order `rows` and `weights` by branch, missing last, and write each branch's share.

    Returns bounds: branch b has the rows `bounds[b]:bounds[b + 1]`.
    """
    n_branches = len(shares)
    bounds, totals = np.zeros(n_branches + 3, np.int64), np.zeros(n_branches + 1, np.float64)
    old_rows, old_weights = np.empty(len(rows), np.int64), np.empty(len(rows), np.float64)
    for i in range(len(rows)):
        bounds[branches[i] + 2] += 1
        totals[branches[i]] += weights[i]
        old_rows[i], old_weights[i] = rows[i], weights[i]
    known = 0.0
    for b in range(n_branches):
        bounds[b + 2] += bounds[b + 1]
        known += totals[b]
    for b in range(n_branches):
        shares[b] = totals[b] / known if known > TINY else 1 / n_branches
    for i in range(len(rows)):
        place = bounds[branches[i] + 1]
        rows[place], weights[place] = old_rows[i], old_weights[i]
        bounds[branches[i] + 1] = place + 1
    return bounds[:-1]


@kernel
def branch_rows(
    rows: Array, weights: Array, bounds: Array, branch: int, share: float
) -> tuple[Array, Array]:
    """A branch's own rows, then the missing ones at `share` of their weight. Views if none is."""
    start, end, missing = bounds[branch], bounds[branch + 1], bounds[-2]
    if missing == len(rows) or share <= TINY:
        return rows[start:end], weights[start:end]
    size = end - start + len(rows) - missing
    new_rows, new_weights = np.empty(size, np.int64), np.empty(size, np.float64)
    for i in range(size):
        own = i < end - start
        source = start + i if own else len(rows) - size + i
        new_rows[i], new_weights[i] = rows[source], weights[source] * (1.0 if own else share)
    return new_rows, new_weights


@kernel
def predict(tree: Tree, cells: TreeInput, rates: Array, out: Array) -> None:
    """Add to `out` (rows x classes) the class `rates` of the leaves that each row reaches."""
    nodes, parts = np.empty(len(tree.first), np.int64), np.empty(len(tree.first), np.float64)
    for row in range(cells.n_rows):
        nodes[0], parts[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, part = nodes[waiting], parts[waiting]
            while tree.n_branches[node]:
                branch = row_branch(tree, cells, node, row)
                if branch == tree.n_branches[node]:
                    break
                node = tree.first[node] + branch
            for child in range(tree.first[node], tree.first[node] + tree.n_branches[node]):
                if tree.share[child] > 0:
                    nodes[waiting], parts[waiting] = child, part * tree.share[child]
                    waiting += 1
            if not tree.n_branches[node]:
                for c in range(out.shape[1]):
                    out[row, c] += part * rates[node, c]


@kernel
def reachable(tree: Tree) -> tuple[Array, Array]:
    """The nodes that pruning has left, level by level, and their depths."""
    nodes, depths = np.zeros(len(tree.first), np.int64), np.zeros(len(tree.first), np.int64)
    done, found = 0, 1
    while done < found:
        for branch in range(tree.n_branches[nodes[done]]):
            nodes[found], depths[found] = tree.first[nodes[done]] + branch, depths[done] + 1
            found += 1
        done += 1
    return nodes[:found], depths[:found]
