"""From distances to the pairs of rows that a Relief score sums over.

A panel has a line for each target and an entry for each row, infinite where the row may not be
the target's neighbour. Each kernel fills `pairs` so that a target's pulls sum to minus its weight
over its hits (rows of its class) and to its weight over its misses.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from featrank._kernels.jit import Array, kernel, step
from featrank._kernels.lanes import DOUBLES, load, spread, total, where

_FAR = 1e300  # beyond every distance, and short of the rows that are shut out
_SAME = 1e-11  # the share of a distance that the order of its sum can change
_ENOUGH = 1 - 1e-12  # weights that make k but for rounding


class Pairs(NamedTuple):
    """Target i is paired with `rows[starts[i]:starts[i + 1]]`, each with a signed weight."""

    starts: Array  # int64
    rows: Array  # uint32
    pulls: Array  # float64


@kernel
def shut_out(panel: Array, targets: Array, n_rows: int, groups: Array) -> None:
    """Keep padding, the target itself and its group, if there are groups, out of its neighbours."""
    for t in range(len(targets)):
        line = panel[t]
        line[targets[t]] = np.inf
        for j in range(n_rows, len(line)):
            line[j] = np.inf
        own = groups[targets[t]] if len(groups) else 0
        for j in range(len(groups)):
            line[j] = np.inf if groups[j] == own else line[j]


@step
def _push(line: Array, heap: Array, size: int, row: int) -> None:
    while size > 0 and line[heap[(size - 1) >> 1]] < line[row]:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size] = row


@step
def _pop(line: Array, heap: Array, size: int) -> None:
    """Drop the farthest row of a heap that then has `size` rows."""
    row, place = heap[size], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += line[heap[child + 1]] > line[heap[child]]
        if line[heap[child]] <= line[row]:
            break
        heap[place], place = heap[child], child
    heap[place] = row


@step
def _balance(
    own: int, weight: float, priors: Array, found: Array, always: bool, factors: Array
) -> bool:
    """Turn the weight `found` in each class into a factor on its pulls.

    Returns whether the target counts: with both hits and misses, or `always`.
    A single class stands for a numeric target, whose pulls are all positive.
    """
    if len(priors) == 1:
        factors[0] = weight / found[0]
        return found[0] > 0
    others = 0.0
    for c in range(len(priors)):
        others += priors[c] if c != own and found[c] > 0 else 0.0
    for c in range(len(priors)):
        factors[c] = weight / found[c] * (-1.0 if c == own else priors[c] / others)
    return always or (others > 0 and found[own] > 0)


@kernel
def nearest_sharing_ties(
    panel: Array,
    targets: Array,
    y: Array,
    weights: Array,
    priors: Array,
    class_starts: Array,
    k: float,
    tolerance: float,
    pairs: Pairs,
) -> float:
    """Pair each target with weight k of each class; rows tied at the edge share what is left.

    Returns the weight of the targets that count.
    """
    n_classes = len(priors)
    heaps, candidates = np.empty(len(y), np.uint32), np.empty(len(y), np.uint32)
    sizes, scratch = np.empty(n_classes, np.int64), np.empty((6, n_classes))
    held, edge, reach = scratch[0], scratch[1], scratch[2]
    nearer, tied, factors = scratch[3], scratch[4], scratch[5]
    counted, end = 0.0, 0
    for t in range(len(targets)):
        line, n_candidates, widest = panel[t], 0, _FAR
        for c in range(n_classes):
            sizes[c], held[c], nearer[c], tied[c] = 0, 0.0, 0.0, 0.0
            edge[c] = reach[c] = _FAR if priors[c] > 0 else 0.0
        for first in range(0, len(y), 2 * DOUBLES):
            a, b = load(line, first), load(line, first + DOUBLES)
            if total(where(where(a < b, a, b) <= widest, spread(1.0), 0.0)) == 0:
                continue
            before = n_candidates
            for j in range(first, min(first + 2 * DOUBLES, len(y))):
                candidates[np.uint64(n_candidates)] = j
                n_candidates += line[np.uint64(j)] <= reach[y[np.uint64(j)]]
            for row in candidates[before:n_candidates]:
                c = y[row]
                if line[row] < edge[c]:
                    heap = heaps[class_starts[c] :]
                    _push(line, heap, sizes[c], row)
                    sizes[c], held[c] = sizes[c] + 1, held[c] + weights[row]
                    while held[c] - weights[heap[0]] >= k * _ENOUGH:
                        sizes[c], held[c] = sizes[c] - 1, held[c] - weights[heap[0]]
                        _pop(line, heap, sizes[c])
                    if held[c] >= k * _ENOUGH:
                        edge[c] = line[heap[0]]
                        reach[c] = edge[c] * (1 + _SAME) + tolerance
            if n_candidates > before:
                widest = 0.0
                for value in reach:
                    widest = max(widest, value)

        pairs.starts[t] = start = end
        for row in candidates[:n_candidates]:
            pairs.rows[end] = row
            end += line[row] <= reach[y[row]]
        for c in range(n_classes):
            edge[c], held[c] = 2 * edge[c] - reach[c], min(held[c], k)
        for row in pairs.rows[start:end]:
            inside = line[row] < edge[y[row]]
            nearer[y[row]] += weights[row] * inside
            tied[y[row]] += weights[row] * (1 - inside)
        if not _balance(y[targets[t]], weights[targets[t]], priors, held, n_classes < 0, factors):
            end = start
            continue
        counted += weights[targets[t]]
        for pair in range(start, end):
            row = pairs.rows[pair]
            c = y[row]
            share = 1.0 if line[row] < edge[c] else (k - nearer[c]) / tied[c]
            pairs.pulls[pair] = factors[c] * weights[row] * share
    pairs.starts[len(targets)] = end
    return counted


@kernel
def nearest_in_slots(
    panel: Array,
    targets: Array,
    y: Array,
    weights: Array,
    priors: Array,
    class_starts: Array,
    k: float,
    tolerance: float,
    pairs: Pairs,
) -> float:
    """As Weka: k slots a class, and a strictly nearer row takes the first of the farthest."""
    n_classes = len(priors)
    slots = np.empty(len(y), np.uint32)
    sizes, worst = np.empty(n_classes, np.int64), np.empty(n_classes, np.int64)
    found, factors = np.empty(n_classes), np.empty(n_classes)
    counted, end = 0.0, 0
    for t in range(len(targets)):
        line = panel[t]
        for c in range(n_classes):
            sizes[c], found[c] = 0, 0.0
        for j in range(len(y)):
            c = y[j]
            if sizes[c] < k and line[j] < _FAR:
                slots[class_starts[c] + sizes[c]] = j
                sizes[c] += 1
            elif sizes[c] == k and line[j] < line[slots[worst[c]]]:
                slots[worst[c]] = j
            else:
                continue
            worst[c] = class_starts[c]
            for slot in range(class_starts[c], class_starts[c] + sizes[c]):
                if line[slots[slot]] > line[slots[worst[c]]]:
                    worst[c] = slot
        pairs.starts[t] = start = end
        for c in range(n_classes):
            for row in slots[class_starts[c] : class_starts[c] + sizes[c]]:
                pairs.rows[end], found[c], end = row, found[c] + weights[row], end + 1
        if _balance(y[targets[t]], weights[targets[t]], priors, found, n_classes > 0, factors):
            counted += weights[targets[t]]
        for pair in range(start, end):
            pairs.pulls[pair] = factors[y[pairs.rows[pair]]] * weights[pairs.rows[pair]]
    pairs.starts[len(targets)] = end
    return counted


@kernel
def within_radius(
    panel: Array,
    targets: Array,
    y: Array,
    alike: float,
    weights: Array,
    tolerance: float,
    pairs: Pairs,
) -> float:
    """Pair each target with the rows more than half a deviation nearer than its mean distance.

    A hit is a row whose `y` is less than `alike` from the target's. `weights` is padded with zeros
    to the width of the panel.
    """
    counted, end = 0.0, 0
    for t in range(len(targets)):
        line, own = panel[t], y[targets[t]]
        mass = sums = squares = spread(0.0)
        for j in range(0, len(line), DOUBLES):
            distance, weight = load(line, j), load(weights, j)
            mass += where(distance < _FAR, weight, 0.0)
            sums += where(distance < _FAR, distance * weight, 0.0)
        mean = total(sums) / total(mass)
        for j in range(0, len(line), DOUBLES):
            gap = load(line, j) - mean
            squares += where(gap < _FAR, gap * gap * load(weights, j), 0.0)
        radius = mean * (1 - _SAME) - np.sqrt(total(squares) / total(mass)) / 2 - tolerance

        pairs.starts[t] = start = end
        for j in range(len(y)):
            pairs.rows[np.uint64(end)] = j
            end += line[j] < radius
        hits = misses = 0.0
        for row in pairs.rows[start:end]:
            hit = np.float64(abs(y[row] - own) < alike)
            hits, misses = hits + weights[row] * hit, misses + weights[row] * (1 - hit)
        own_weight = weights[targets[t]]
        counted += own_weight if total(mass) > 0 else 0.0
        to_hit, to_miss = -own_weight / hits, own_weight / misses
        for pair in range(start, end):
            row = pairs.rows[pair]
            pairs.pulls[pair] = weights[row] * (to_hit if abs(y[row] - own) < alike else to_miss)
    pairs.starts[len(targets)] = end
    return counted
