"""From distances to the pairs of rows that a Relief score sums over.

A panel has a line for each target and an entry for each row, infinite where the row may not be
the target's neighbour. Each kernel fills `pairs` so that a target's shares sum to minus its weight
over its hits (rows of its class) and to its weight over its misses.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, kernel, step
from featrank._kernels.core.lanes import DOUBLES, count, load, packed, splat, store, total, where

_FAR = 1e300  # beyond every distance, and short of the rows that are shut out
_SAME = 1e-11  # the share of a distance that the order of its sum can change
_ENOUGH = 1 - 1e-12  # weights that make k but for rounding


class Pairs(NamedTuple):
    """Target i is paired with `rows[starts[i]:starts[i + 1]]`, each with a signed weight."""

    starts: Array  # int64
    rows: Array  # uint32
    shares: Array  # float64


class RowsByClass(NamedTuple):
    """Class c has the rows `order[starts[c]:starts[c + 1]]`, which weigh `priors[c]` together."""

    y: Array  # uint16
    order: Array  # uint32
    starts: Array  # int64
    priors: Array  # float64


class Panel(NamedTuple):
    distances: Array  # (targets, rows)
    targets: Array
    tolerance: float  # distances this close are tied


@bare_kernel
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
def _reach(values: Array, masses: Array, size: int, k: float) -> float:
    """The least value with a mass of k at or below it, or _FAR. Overwrites both arrays."""
    below = 0.0
    while size > 0:
        pivot = values[(size * 40503) >> 16]  # the golden section, which no usual order defeats
        store(values, size, splat(np.nan))
        less, equal = splat(0.0), splat(0.0)
        for i in range(0, size, DOUBLES):
            less += where(load(values, i) < pivot, load(masses, i), 0.0)
            equal += where(load(values, i) == pivot, load(masses, i), 0.0)
        side = -1.0
        if below + total(less) < k * _ENOUGH:
            below, side = below + total(less + equal), 1.0
            if below >= k * _ENOUGH:
                return min(pivot, _FAR)
        kept = 0
        for i in range(0, size, DOUBLES):
            value, mass = load(values, i), load(masses, i)
            stays = value * side > pivot * side
            store(values, kept, packed(value, stays))
            store(masses, kept, packed(mass, stays))
            kept += count(stays)
        size = kept
    return _FAR


class _Query(NamedTuple):
    members: Array  # the rows of one class
    weights: Array  # of all rows
    k: float
    tolerance: float
    prior: float  # the members' weight


@step
def _nearest(line: Array, query: _Query, scratch: Array, rows: Array, shares: Array) -> int:
    """Write the nearest members and their shares of the weight k, and count them.

    The members are spread over buckets. If `wanted` of those have a row within some bound, so do
    the neighbours, and the other buckets need no second look.
    """
    members, weights, k, tolerance, prior = query
    wanted = np.ceil(k * len(members) / prior)
    best = max(2 * wanted, np.sqrt(len(members) * wanted / 12))
    buckets = (int(min(best, len(members))) // DOUBLES + 1) * DOUBLES
    own, least, values, masses = scratch[0], scratch[1], scratch[2], scratch[3]
    size = -(-len(members) // buckets) * buckets
    for j in range(0, buckets, DOUBLES):
        store(least, j, splat(np.inf))
        store(own, size - buckets + j, splat(np.inf))
    for i in range(len(members)):
        own[i] = line[members[i]]
    for first in range(0, size, buckets):
        for j in range(0, buckets, DOUBLES):
            a, b = load(own, first + j), load(least, j)
            store(least, j, where(a < b, a, b))
    while True:
        for j in range(buckets):
            values[j], masses[j] = least[j], 1.0
        bound = _reach(values, masses, buckets, wanted)
        limit, chosen, found = bound * (1 + _SAME) + tolerance, 0, 0
        for j in range(buckets):
            values[as_unsigned(chosen)] = j
            chosen += least[j] <= limit
        for j in range(chosen):
            for i in range(as_signed(values[j]), size, buckets):
                rows[as_unsigned(found)] = i
                found += own[as_unsigned(i)] <= limit
        for i in range(found):
            values[i], masses[i], rows[i] = (
                own[rows[i]],
                weights[members[rows[i]]],
                members[rows[i]],
            )
        edge = _reach(values, masses, found, k)
        if edge <= bound:
            break
        wanted *= 2  # those rows were too light

    margin, nearer, tied, kept = edge * _SAME + tolerance, 0.0, 0.0, 0
    for row in rows[:found]:
        rows[as_unsigned(kept)] = row
        kept += line[row] <= edge + margin
        nearer += weights[row] * (line[row] < edge - margin)
        tied += weights[row] * ((line[row] >= edge - margin) & (line[row] <= edge + margin))
    for i in range(kept):
        shares[i] = weights[rows[i]] * (
            1.0 if line[rows[i]] < edge - margin else (k - nearer) / tied
        )
    return kept


@step
def _balance(own: int, weight: float, priors: Array, ends: Array, shares: Array) -> bool:
    """Scale a target's shares, which are `ends[c]:ends[c + 1]` for class c, to their due sums.

    Returns whether it has both hits and misses. One class stands for a numeric target: all misses.
    """
    own = own if len(priors) > 1 else -1
    others = 0.0
    for c in range(len(priors)):
        others += priors[c] if c != own and ends[c + 1] > ends[c] else 0.0
    for c in range(len(priors)):
        some, found = shares[ends[c] : ends[c + 1]], 0.0
        for share in some:
            found += share
        factor = weight / found * (-1.0 if c == own else priors[c] / others)
        for i in range(len(some)):
            some[i] *= factor
    return others > 0 and (own < 0 or ends[own + 1] > ends[own])


@kernel
def nearest_sharing_ties(
    panel: Panel, classes: RowsByClass, weights: Array, k: float, pairs: Pairs
) -> float:
    """Pair each target with weight k of each class; rows tied at the edge share what is left.

    Returns the weight of the targets that count, which are those with both hits and misses.
    """
    scratch = np.empty((4, 2 * len(weights) + 4 * DOUBLES))
    ends = np.empty(len(classes.starts), np.int64)
    counted, pairs.starts[0] = 0.0, 0
    for t in range(len(panel.targets)):
        ends[0] = pairs.starts[t]
        for c in range(len(classes.priors)):
            members = classes.order[classes.starts[c] : classes.starts[c + 1]]
            ends[c + 1] = ends[c]
            if len(members):
                query = _Query(members, weights, k, panel.tolerance, classes.priors[c])
                rows, shares = pairs.rows[ends[c] :], pairs.shares[ends[c] :]
                ends[c + 1] += _nearest(panel.distances[t], query, scratch, rows, shares)
        weight = weights[panel.targets[t]]
        counts = _balance(classes.y[panel.targets[t]], weight, classes.priors, ends, pairs.shares)
        pairs.starts[t + 1] = ends[-1] if counts else ends[0]
        counted += weight * counts
    return counted


@kernel
def nearest_in_slots(
    panel: Panel, classes: RowsByClass, weights: Array, k: float, pairs: Pairs
) -> float:
    """As Weka: k slots a class, and a strictly nearer row takes the first of the farthest."""
    ends = np.empty(len(classes.starts), np.int64)
    counted, pairs.starts[0] = 0.0, 0
    for t in range(len(panel.targets)):
        line, ends[0] = panel.distances[t], pairs.starts[t]
        for c in range(len(classes.priors)):
            slots, size, worst, limit = pairs.rows[ends[c] :], 0, 0, _FAR
            for row in classes.order[classes.starts[c] : classes.starts[c + 1]]:
                if line[row] < limit:
                    slots[size if size < k else worst] = row
                    size += size < k
                    if size == k:
                        worst = 0
                        for slot in range(size):
                            worst = slot if line[slots[slot]] > line[slots[worst]] else worst
                        limit = line[slots[worst]]
            ends[c + 1] = ends[c] + size
        for pair in range(ends[0], ends[-1]):
            pairs.shares[pair] = weights[pairs.rows[pair]]
        _balance(
            classes.y[panel.targets[t]],
            weights[panel.targets[t]],
            classes.priors,
            ends,
            pairs.shares,
        )
        pairs.starts[t + 1] = ends[-1]
        counted += weights[panel.targets[t]]
    return counted


@bare_kernel
def within_radius(panel: Panel, y: Array, alike: float, weights: Array, pairs: Pairs) -> float:
    """Pair each target with the rows more than half a deviation nearer than its mean distance.

    A hit is a row whose `y` is less than `alike` from the target's. `weights` is padded with zeros
    to the width of the panel.
    """
    counted, end = 0.0, 0
    for t in range(len(panel.targets)):
        line, own = panel.distances[t], y[panel.targets[t]]
        mass, sums, squares = splat(0.0), splat(0.0), splat(0.0)
        for j in range(0, len(line), DOUBLES):
            distance, weight = load(line, j), load(weights, j)
            mass += where(distance < _FAR, weight, 0.0)
            sums += where(distance < _FAR, distance * weight, 0.0)
        mean = total(sums) / total(mass)
        for j in range(0, len(line), DOUBLES):
            gap = load(line, j) - mean
            squares += where(gap < _FAR, gap * gap * load(weights, j), 0.0)
        radius = mean * (1 - _SAME) - np.sqrt(total(squares) / total(mass)) / 2 - panel.tolerance

        pairs.starts[t] = start = end
        for j in range(len(y)):
            pairs.rows[as_unsigned(end)] = j
            end += line[j] < radius
        hits = misses = 0.0
        for row in pairs.rows[start:end]:
            hit = np.float64(abs(y[row] - own) < alike)
            hits, misses = hits + weights[row] * hit, misses + weights[row] * (1 - hit)
        own_weight = weights[panel.targets[t]]
        counted += own_weight if total(mass) > 0 else 0.0
        to_hit, to_miss = -own_weight / hits, own_weight / misses
        for pair in range(start, end):
            row = pairs.rows[pair]
            pairs.shares[pair] = weights[row] * (to_hit if abs(y[row] - own) < alike else to_miss)
    pairs.starts[len(panel.targets)] = end
    return counted
