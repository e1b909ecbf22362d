"""The best split of one C4.5 node.

A node's cells are *entries*: `group << 32 | position`, where the group numbers a column's distinct
value and the position is the row's among the node's rows. They are sorted once, and stay so as
they pass to the children. Zeros have no entries, so a sparse column costs its non-zeros.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.c45.tree import TINY, TreeRules
from featrank._kernels.core.jit import Array, as_signed, as_unsigned, step

POSITION = (1 << 32) - 1
_MOST_ROWS_ASKED = 25.0  # of each side of a cut
_BELOW_AVERAGE = 1e-3


class SortedColumns(NamedTuple):
    """Column j has the groups `starts[j]:starts[j + 1]`, by rising value."""

    starts: Array  # int64
    values: Array  # a group; level codes in a categorical column; NaN, last, for missing cells
    zero: Array  # int64: the group without entries, or -1
    n_levels: Array  # int64; 0 for a numeric column
    averaged: Array  # bool: whether the column's gain counts toward the average


class SplitScratch(NamedTuple):
    """Room for `best_split`, and `whole[i]` = i log2 i."""

    whole: Array
    known: Array  # these four: a float a class
    zeros: Array
    left: Array
    terms: Array
    found: Array  # columns x 4, int64: a column, its entries' span, the group left of its cut
    merits: Array  # columns x 2: gain and gain ratio


class Node(NamedTuple):
    entries: Array
    labels: Array  # by position
    weights: Array
    total: float  # of the weights


@step
def _xlogx(x: float, whole: Array) -> float:
    index = as_signed(x)
    if index == x and as_unsigned(index) < as_unsigned(len(whole)):
        return whole[as_unsigned(index)]
    return x * np.log2(x) if x >= TINY else 0.0


@step
def _best_cut(
    node: Node, zero: int, values: Array, rules: TreeRules, scratch: SplitScratch
) -> tuple[float, float, int]:
    """Bits saved by a numeric column's best cut, Σ w log2 w of its sides, and its left group."""
    entries, labels, weights, total = node
    whole, known, left, terms = scratch.whole, scratch.known, scratch.left, scratch.terms
    known_weight = class_terms = 0.0
    for c in range(len(known)):
        left[c], terms[c] = 0.0, _xlogx(known[c], whole)
        known_weight += known[c]
        class_terms += terms[c]
    before = _xlogx(known_weight, whole) - class_terms
    least = max(rules.min_rows, min(0.1 * known_weight / rules.n_classes, _MOST_ROWS_ASKED)) - TINY

    best = best_sides = left_weight = 0.0
    best_group = previous = -1
    i = n_cuts = 0
    while (i < len(entries) or zero >= 0) and known_weight - left_weight >= least:
        group = entries[as_unsigned(i)] >> 32 if i < len(entries) else zero
        if 0 <= zero < group:
            group = zero
        if left_weight >= least and (
            rules.min_gap == 0 or values[previous] + rules.min_gap < values[group]
        ):
            n_cuts += 1
            sides = _xlogx(left_weight, whole) + _xlogx(known_weight - left_weight, whole)
            saved = before - sides + class_terms
            if saved > best + TINY * total:
                best, best_sides, best_group = saved, sides, previous
        previous, start = group, i
        while i < len(entries) and entries[as_unsigned(i)] >> 32 == group:
            position = as_unsigned(entries[as_unsigned(i)] & POSITION)
            left[labels[position]] += weights[position]
            left_weight += weights[position]
            i += 1
        if group == zero:
            zero = -1
            for c in range(len(known)):
                left[c] += scratch.zeros[c]
                left_weight += scratch.zeros[c]
        # Only the classes that moved need their logarithms again.
        few = 0 < i - start < len(known)
        for k in range(i - start if few else len(known)):
            moved = (
                labels[as_unsigned(entries[as_unsigned(start + k)] & POSITION)]
                if few
                else np.uint32(k)
            )
            term = _xlogx(left[moved], whole) + _xlogx(known[moved] - left[moved], whole)
            class_terms += term - terms[moved]
            terms[moved] = term
    if best_group < 0:
        return -1.0, 0.0, -1
    best -= np.log2(float(n_cuts))  # the cost of naming the cut
    return (best if best > TINY * total else -1.0), best_sides, best_group


@step
def _by_level(
    entries: Array, labels: Array, weights: Array, min_rows: float, scratch: SplitScratch
) -> tuple[float, float]:
    """Bits saved by a branch a level, or -1 if that is not allowed; and Σ w log2 w of them."""
    whole, level = scratch.whole, scratch.left
    known_weight = weight = saved = 0.0
    for c in range(len(level)):
        level[c] = 0.0
        known_weight += scratch.known[c]
        weight += scratch.zeros[c]
        saved += _xlogx(scratch.zeros[c], whole) - _xlogx(scratch.known[c], whole)
    sides, n_large, i = _xlogx(weight, whole), int(weight >= min_rows - TINY), 0
    while i < len(entries):
        start, group, weight = i, entries[i] >> 32, 0.0
        while i < len(entries) and entries[as_unsigned(i)] >> 32 == group:
            position = as_unsigned(entries[as_unsigned(i)] & POSITION)
            level[labels[position]] += weights[position]
            weight += weights[position]
            i += 1
        sides += _xlogx(weight, whole)
        n_large += weight >= min_rows - TINY
        few = i - start < len(level)
        for k in range(i - start if few else len(level)):
            held = labels[entries[start + k] & POSITION] if few else np.uint32(k)
            saved += _xlogx(level[held], whole)
            level[held] = 0.0
    saved += _xlogx(known_weight, whole) - sides
    return (max(saved, 0.0) if n_large >= 2 else -1.0), sides


@step
def _subtract(entries: Array, labels: Array, weights: Array, counts: Array) -> float:
    """Take the entries' weight out of class counts, and return it."""
    total = 0.0
    for entry in entries:
        position = as_unsigned(entry & POSITION)
        counts[labels[position]] -= weights[position]
        total += weights[position]
    return total


@step
def first_at_least(values: Array, low: int, bound: float) -> int:
    """The first index from `low` on whose value reaches `bound`. Near ones are found soonest."""
    stride = 1
    while low + stride < len(values) and values[low + stride] < bound:
        low += stride
        stride *= 2
    high = min(low + stride, len(values))
    while low < high:
        middle = (low + high) >> 1
        if values[middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


@step
def best_split(
    node: Node, counts: Array, columns: SortedColumns, rules: TreeRules, scratch: SplitScratch
) -> int:
    """The row of `scratch.found` that has the node's best split, or -1 if there is none."""
    entries, labels, weights, total = node
    known, zeros, found, merits = scratch.known, scratch.zeros, scratch.found, scratch.merits
    n_found = n_averaged = j = end = as_signed(0)
    gains = 0.0
    while end < len(entries):
        start = end
        j = first_at_least(columns.starts, j, (entries[start] >> 32) + 1) - 1
        last = columns.starts[j + 1] - 1
        end = known_end = first_at_least(entries, start, (last + 1) << 32)
        if columns.values[last] != columns.values[last]:
            known_end = first_at_least(entries, start, last << 32)
        listed, has_zeros = entries[start:known_end], end - start < len(labels)
        if not len(listed) or (not has_zeros and listed[0] >> 32 == listed[-1] >> 32):
            continue  # one value

        for c in range(len(counts)):
            known[c] = counts[c]
        missing = _subtract(entries[known_end:end], labels, weights, known)
        for c in range(len(counts)):
            zeros[c] = known[c] if has_zeros else 0.0
        if has_zeros and _subtract(listed, labels, weights, zeros) < rules.min_rows - TINY:
            continue  # too little weight beside the zeros

        if columns.n_levels[j]:
            saved, sides = _by_level(listed, labels, weights, rules.min_rows, scratch)
            group = -1
        else:
            zero = columns.zero[j] if has_zeros else -1
            own = Node(listed, labels, weights, total)
            saved, sides, group = _best_cut(own, zero, columns.values, rules, scratch)
        if saved < 0:
            continue
        spread = _xlogx(total, scratch.whole) - sides - _xlogx(missing, scratch.whole)
        found[n_found, 0], found[n_found, 1] = j, start
        found[n_found, 2], found[n_found, 3] = end, group
        merits[n_found, 0] = saved / total
        merits[n_found, 1] = saved / spread if spread > TINY else 0.0
        n_found += 1
        if columns.averaged[j]:
            gains += saved / total
            n_averaged += 1

    best, best_ratio = -1, 0.0
    for i in range(n_found if n_averaged else 0):
        if merits[i, 0] >= gains / n_averaged - _BELOW_AVERAGE and merits[i, 1] > best_ratio + TINY:
            best, best_ratio = i, merits[i, 1]
    return best
