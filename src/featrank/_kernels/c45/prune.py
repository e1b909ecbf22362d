"""C4.5's error-based pruning with subtree raising, without recursion."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.c45.tree import (
    TINY,
    Tree,
    TreeInput,
    TreeRules,
    branch_rows,
    count_classes,
    divide,
    row_branch,
    weight_and_errors,
)
from featrank._kernels.core.jit import Array, as_signed, kernel, step

_NO_SAVING = 1e-3  # training errors
_FOR_SIMPLICITY = 0.1 + TINY  # the errors that a smaller tree may cost more


class Pruning(NamedTuple):
    cells: TreeInput
    y: Array
    complete: bool  # no cell is missing
    rules: TreeRules


@kernel
def collapse(tree: Tree) -> None:
    """Make a leaf of each subtree that saves no training errors."""
    errors = np.zeros(len(tree.first), np.float64)
    for node in range(len(tree.first) - 1, -1, -1):
        as_leaf = weight_and_errors(tree.counts[node])[1]
        errors[node] = 0.0 if tree.n_branches[node] else as_leaf
        for branch in range(tree.n_branches[node]):
            errors[node] += errors[tree.first[node] + branch]
        if errors[node] >= as_leaf - _NO_SAVING:
            tree.n_branches[node] = 0


@step
def _charge(counts: Array, rules: TreeRules) -> float:
    """The errors to expect of a leaf: the upper confidence bound on those it makes."""
    n, errors = weight_and_errors(counts)
    if n < TINY:
        return 0.0
    whole, z = max(errors, 1.0), rules.z
    if whole + 0.5 >= n:
        charge = max(n, whole)
    else:
        rate = (whole + 0.5) / n
        spread = z * np.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
        charge = n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)
    if errors >= 1:
        return charge
    faultless = n * (1 - rules.confidence ** (1 / n))
    return faultless + errors * (charge - faultless)


@kernel
def _route(
    tree: Tree, cells: TreeInput, node: int, rows: Array, weights: Array, shares: Array
) -> Array:
    """`divide` rows by a node's split."""
    branches = np.empty(len(rows), np.int64)
    for i in range(len(rows)):
        branches[i] = row_branch(tree, cells, node, rows[i])
    return divide(branches, rows, weights, shares)


@kernel
def _raised_charge(
    tree: Tree, pruning: Pruning, top: int, rows: Array, weights: Array, charges: Array
) -> float:
    """The charge of the subtree at `top` if it had `rows`: as well as its own, if `complete`."""
    cells, y, complete, rules = pruning
    charge = charges[top] if complete else 0.0
    counts, bounds = np.zeros(tree.counts.shape[1], np.float64), np.zeros(3, np.int64)
    bounds[1] = bounds[2] = len(rows)
    waiting = [(top, as_signed(0), 1.0, rows, weights, bounds)]
    while len(waiting):
        node, branch, share, rows, weights, bounds = waiting.pop()
        rows, weights = branch_rows(rows, weights, bounds, branch, share)
        if tree.n_branches[node]:
            shares = np.empty(tree.n_branches[node], np.float64)
            bounds = _route(tree, cells, node, rows, weights, shares)
            for b in range(len(shares)):
                if shares[b] > 0:
                    waiting.append((tree.first[node] + b, b, shares[b], rows, weights, bounds))
            continue
        count_classes(y, rows, weights, counts)
        if complete:
            charge -= charges[node]
            for c in range(len(counts)):
                counts[c] += tree.counts[node, c]
        charge += _charge(counts, rules)
    return charge


@kernel
def prune(tree: Tree, pruning: Pruning, rows: Array, weights: Array) -> None:
    """Prune from the leaves up."""
    cells, y, complete, rules = pruning
    charges = np.zeros(len(tree.first), np.float64)
    # A node, the branch to visit next, its rows, and their bounds once they are divided.
    path = [(as_signed(0), as_signed(0), rows, weights, rows[:0])]
    while len(path):
        node, branch, rows, weights, bounds = path.pop()
        first, n_branches = tree.first[node], tree.n_branches[node]
        shares = tree.share[first : first + n_branches]
        if branch == 0:
            count_classes(
                y, rows, weights, tree.counts[node]
            )  # raising changes the counts below it
            if not n_branches:
                charges[node] = _charge(tree.counts[node], rules)
                continue
            bounds = _route(tree, cells, node, rows, weights, shares)
        if branch < n_branches:
            path.append((node, branch + 1, rows, weights, bounds))
            rows, weights = branch_rows(rows, weights, bounds, branch, shares[branch])
            path.append((first + branch, 0, rows, weights, bounds))
            continue

        as_leaf, as_tree, raised, largest = _charge(tree.counts[node], rules), 0.0, np.inf, 0
        for b in range(n_branches):
            as_tree += charges[first + b]
            largest = b if shares[b] >= shares[largest] - 1e-12 else largest
        child = first + largest
        if rules.raise_subtrees and tree.n_branches[child]:
            # With no missing cell the child's own rows stay where they are, and need no routing.
            start, skipped = bounds[largest], (bounds[largest + 1] - bounds[largest]) * complete
            others = np.empty(len(rows) - skipped, np.int64)
            other_weights = np.empty(len(others), np.float64)
            for i in range(len(others)):
                source = i if i < start else i + skipped
                others[i], other_weights[i] = rows[source], weights[source]
            raised = _raised_charge(tree, pruning, child, others, other_weights, charges)

        if as_leaf <= min(as_tree, raised) + _FOR_SIMPLICITY:
            tree.n_branches[node], charges[node] = 0, as_leaf
        elif raised <= as_tree + _FOR_SIMPLICITY:
            tree.column[node], tree.threshold[node] = tree.column[child], tree.threshold[child]
            tree.first[node], tree.n_branches[node] = tree.first[child], tree.n_branches[child]
            cells.slot[node] = cells.slot[child]
            path.append((node, 0, rows, weights, bounds))
        else:
            charges[node] = as_tree
