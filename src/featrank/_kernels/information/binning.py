"""Ways to put a tallied column into bins. Each fills `tally.level` and counts the bins."""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, step
from featrank._kernels.core.quantiles import quantile_step
from featrank._kernels.core.tally import Tally, add_segments, clear, xlogx

RARE_ROWS = 5  # a level with fewer rows is pooled, where levels are many
_BEYOND_CHANCE = 3.72  # the normal deviate for p = 0.0001


@step
def _entropy(sums: Array, weight: float, table: Array) -> tuple[float, int]:
    """The entropy of some class weights, and how many classes are present."""
    bits, present = xlogx(weight, table), 0
    for own in sums:
        bits -= xlogx(own, table)
        present += own > 0
    return bits / weight, present


@step
def class_cost(present: int) -> float:
    """log2(3^k - 2): the bits that say which classes fall on each side of a cut."""
    return np.log2(3.0**present - 2) if present < 40 else present * np.log2(3.0)


@step
def _accepted_cut(tally: Tally, low: int, high: int) -> int:
    """The segment that starts the upper side of the best cut of `low:high`, or 0 if MDL refuses."""
    left, right, terms, table = tally.sums[0], tally.sums[1], tally.sums[2], tally.table
    clear(left)
    clear(right)
    weight = add_segments(tally, low, high, right)
    entropy, present = _entropy(right, weight, table)
    for c in range(len(terms)):
        terms[c] = xlogx(right[c], table)

    # Gains are in bits times weight. A later cut must win by more than rounding could give it.
    whole = xlogx(weight, table)
    slack = 1e-12 * (abs(whole) + weight)
    best, cut, below, moved = slack, 0, 0.0, whole
    entry = as_unsigned(tally.ends[low])
    for segment in range(low + 1, high):
        while entry < tally.ends[as_unsigned(segment)]:
            c, mass = tally.label[entry], tally.mass[entry]
            left[c] += mass
            term = xlogx(left[c], table) + xlogx(right[c] - left[c], table)
            moved += term - terms[c]
            terms[c] = term
            below += mass
            entry += as_unsigned(1)
        gain = moved - (xlogx(below, table) + xlogx(weight - below, table))
        if gain > best + slack:
            best, cut = gain, segment
    if cut == 0:
        return 0

    candidates = tally.rank[high] - tally.rank[low] - 1.0
    price = np.log2(candidates) + class_cost(present) - present * entropy
    if best <= price:
        return 0
    for start, stop in ((low, cut), (cut, high)):
        clear(left)
        entropy, present = _entropy(left, add_segments(tally, start, stop, left), table)
        price += present * entropy
    return cut if best > price else 0


@step
def mdl_bins(tally: Tally, count: int) -> int:
    """Fayyad and Irani's recursive cuts."""
    level = tally.level  # at first, 1 where a bin starts
    for segment in range(count):
        level[segment] = 0
    low, high, n_bins = as_signed(0), count, 1  # a literal would compile callees twice
    while low < count:
        cut = _accepted_cut(tally, low, high) if high - low > 1 else 0
        if cut:
            level[cut], high = 1, cut
            n_bins += 1
        else:
            low, high = high, high + 1
            while high < count and level[high] == 0:
                high += 1
    for segment in range(1, count if n_bins > 1 else 0):
        level[segment] += level[segment - 1]
    return n_bins


@step
def frequency_bins(tally: Tally, count: int, bins: int) -> int:
    weight = below = 0.0
    for entry in range(tally.ends[count]):
        weight += tally.mass[entry]
    n_bins, previous = 0, -1.0
    for segment in range(count):
        own = 0.0
        for entry in range(tally.ends[segment], tally.ends[segment + 1]):
            own += tally.mass[entry]
        place = quantile_step(below, own, weight, bins)
        n_bins += place != previous
        tally.level[segment], previous, below = n_bins - 1, place, below + own
    return n_bins


@step
def width_bins(tally: Tally, count: int, values: Array, bins: int) -> int:
    """Bins that hold no row are not counted."""
    low, high = values[tally.source[0]] / 2, values[tally.source[count - 1]] / 2  # cannot overflow
    n_bins, previous = 0, -1.0
    for segment in range(count):
        share = (values[tally.source[segment]] / 2 - low) / (high - low)
        place = max(np.ceil(share * bins - 1e-9), 1.0)
        n_bins += place != previous
        tally.level[segment], previous = n_bins - 1, place
    return n_bins


@step
def own_bins(tally: Tally, count: int) -> int:
    for segment in range(count):
        tally.level[segment] = segment
    return count


@step
def pooled_bins(tally: Tally, count: int) -> int:
    """Bins for a column of many levels, from a tally in which each row weighs 1.

    Rare levels share bin 0. If the rest tell no more of the class than chance would, all do.
    """
    totals, pool, own = tally.sums[0], tally.sums[1], tally.sums[2]
    clear(totals)
    clear(pool)
    n = add_segments(tally, 0, count, totals)
    pooled = 0.0
    for segment in range(count):
        clear(own)
        tally.level[segment] = add_segments(tally, segment, segment + 1, own) >= RARE_ROWS
        if not tally.level[segment]:
            pooled += add_segments(tally, segment, segment + 1, pool)

    n_bins, squares, inverses = 0, 0.0, 0.0
    for segment in range(-1, count):  # the pool comes first
        row, size = pool, pooled
        if segment >= 0:
            clear(own)
            row, size = own, tally.level[segment] * add_segments(tally, segment, segment + 1, own)
            tally.level[segment] *= n_bins
        if size:
            n_bins, inverses = n_bins + 1, inverses + 1 / size
            for c in range(len(row)):
                squares += row[c] ** 2 / (size * totals[c]) if row[c] else 0.0
    if n_bins > 1 and _deviate(n * (squares - 1), n, n_bins, inverses, totals) > _BEYOND_CHANCE:
        return n_bins
    for segment in range(count):
        tally.level[segment] = 0
    return 1


@step
def _deviate(chi2: float, n: float, n_bins: int, inverses: float, totals: Array) -> float:
    """Chi-squared as a normal deviate, by its exact mean and variance under shuffled labels.

    The moments are Haldane's, which hold for thin tables; the cube root is Wilson and Hilferty's.
    """
    n_classes, class_inverses = 0, 0.0
    for own in totals:
        if own:
            n_classes, class_inverses = n_classes + 1, class_inverses + 1 / own
    uneven_bins = (n * inverses - n_bins**2) / (n - 2)
    uneven_classes = (n * class_inverses - n_classes**2) / (n - 2)
    free_bins = (n_bins - 1) * (n - n_bins) / (n - 1) - uneven_bins
    free_classes = (n_classes - 1) * (n - n_classes) / (n - 1) - uneven_classes
    variance = 2 * n / (n - 3) * free_bins * free_classes
    variance += n * n / (n - 1) * uneven_bins * uneven_classes
    if not variance > 1e-9:
        return 0.0
    mean = n / (n - 1) * (n_bins - 1) * (n_classes - 1)
    spread = variance / (9 * mean**2)
    return ((max(chi2, 0.0) / mean) ** (1 / 3) - 1 + spread) / np.sqrt(spread)


@bare_kernel
def bin_targets(y: Array, weights: Array, order: Array, bins: Array, labels: Array) -> None:
    """Each draw's numeric target in `bins` classes of equal weight. `order` sorts each row of `y`.

    A target with no more values than bins keeps them as its classes.
    """
    for draw in range(len(y)):
        values, own, rows = y[draw], weights[draw], order[draw]
        weight, distinct, previous = 0.0, 0, np.nan
        for row in rows:
            if own[row] > 0:
                weight, distinct = weight + own[row], distinct + (values[row] != previous)
                previous = values[row]
        start, below, tied, seen = 0, 0.0, 0.0, 0
        for i in range(len(rows)):
            tied += own[rows[i]]
            if i + 1 == len(rows) or values[rows[i + 1]] != values[rows[i]]:
                place = seen if tied > 0 else 0
                if distinct > bins[draw]:
                    place = int(quantile_step(below, tied, weight, bins[draw]))
                for row in rows[start : i + 1]:
                    labels[draw, row] = place
                start, below, seen, tied = i + 1, below + tied, seen + (tied > 0), 0.0
