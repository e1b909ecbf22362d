"""The filters by their textbook definitions, on lists. Nothing here imports featrank."""

from collections import Counter
from itertools import combinations, pairwise
from math import isnan, log2, sqrt

MISSING = "missing"


def entropy(weights, *columns):
    sums = Counter()
    for weight, *cell in zip(weights, *columns, strict=True):
        sums[tuple(cell)] += weight
    total = sum(sums.values())
    return -sum(own / total * log2(own / total) for own in sums.values() if own > 0)


def gain(weights, x, y):
    return entropy(weights, x) + entropy(weights, y) - entropy(weights, x, y)


def uncertainty(weights, x, y):
    both = entropy(weights, x) + entropy(weights, y)
    return 2 * gain(weights, x, y) / both if both else 0.0


def mdl_cuts(x, y, weights):
    def describe(rows):
        _, labels, own = zip(*rows, strict=True)
        return sum(own), entropy(own, labels), len(set(labels))

    def split(rows):
        candidates = [(a + b) / 2 for a, b in pairwise(sorted({row[0] for row in rows}))]
        if not candidates:
            return []
        n, h, k = describe(rows)
        best = None
        for cut in candidates:
            sides = [r for r in rows if r[0] <= cut], [r for r in rows if r[0] > cut]
            (n1, h1, k1), (n2, h2, k2) = map(describe, sides)
            found = h - (n1 * h1 + n2 * h2) / n
            if best is None or found > best[0] + 1e-11:
                best = found, cut, sides, k1 * h1 + k2 * h2
        found, cut, sides, after = best
        price = (log2(len(candidates)) + log2(3**k - 2) - k * h + after) / n
        return [*split(sides[0]), cut, *split(sides[1])] if found > max(price, 1e-11) else []

    return split([r for r in zip(x, y, weights, strict=True) if r[2] > 0 and not isnan(r[0])])


def frequency_cuts(x, weights, bins):
    sums = Counter()
    for value, weight in zip(x, weights, strict=True):
        if weight > 0 and not isnan(value):
            sums[value] += weight

    def place(value):
        below = sum(own for other, own in sums.items() if other < value)
        return int((below + sums[value] / 2) / sum(sums.values()) * bins + 1e-9)

    pairs = pairwise(sorted(sums))
    return [(a + b) / 2 for a, b in pairs if len(sums) <= bins or place(a) != place(b)]


def width_cuts(x, weights, bins):
    known = [v for v, weight in zip(x, weights, strict=True) if weight > 0 and not isnan(v)]
    if len(set(known)) < 2:
        return []
    return [min(known) + (max(known) - min(known)) * i / bins for i in range(1, bins)]


def binned(x, cuts):
    """Each cell's bin; its own value if `cuts` is None."""
    return [
        MISSING if isnan(v) else v if cuts is None else sum(v > cut + 1e-12 for cut in cuts)
        for v in x
    ]


def spread_out(x, y, weights):
    """Rows with each missing cell shared over the levels."""
    rows = [row for row in zip(x, y, weights, strict=True) if row[2] > 0]
    known = [row for row in rows if row[0] != MISSING]
    total = sum(row[2] for row in known)
    shared = [(k[0], m[1], m[2] * k[2] / total) for m in rows if m[0] == MISSING for k in known]
    return zip(*(known + shared or rows), strict=True)


def table_scores(x, y, weights):
    """Information gain, gain ratio, chi-squared and symmetrical uncertainty."""
    cells, by_x, by_y = Counter(), Counter(), Counter()
    for a, b, weight in zip(x, y, weights, strict=True):
        cells[a, b] += weight
        by_x[a] += weight
        by_y[b] += weight
    expected = {(a, b): by_x[a] * by_y[b] / sum(weights) for a in by_x for b in by_y}
    chi2 = sum((cells[cell] - e) ** 2 / e for cell, e in expected.items() if e > 0)
    bits, own = gain(weights, x, y), entropy(weights, x)
    return bits, bits / own if own > 1e-12 else 0.0, chi2, uncertainty(weights, x, y)


def forward(key, columns, y, w, n):
    """The picks and criterion values of mrmr, jmi, cmim, or of greedy search on CFS's merit."""

    def criterion(x, picked):
        if key == "cfs":
            return merit([x, *picked], y, w)
        if not picked:
            return gain(w, x, y)
        if key == "mrmr":
            return gain(w, x, y) - sum(gain(w, x, z) for z in picked) / len(picked)
        joint = [gain(w, list(zip(x, z, strict=True)), y) for z in picked]
        if key == "jmi":
            return sum(joint)
        return min(gain(w, x, y), *(j - gain(w, z, y) for j, z in zip(joint, picked, strict=True)))

    left = [j for j, x in enumerate(columns) if entropy(w, x) > 1e-12]
    if key == "cfs":
        left = [j for j in left if gain(w, columns[j], y) > 1e-11]
    picks, values = [], []
    while left and len(picks) < n:
        found = {j: criterion(columns[j], [columns[i] for i in picks]) for j in left}
        picks.append(next(j for j in left if found[j] >= max(found.values()) - 1e-11))
        values.append(found[picks[-1]])
        left.remove(picks[-1])
    return picks, values


def merit(columns, y, w):
    overlap = sum(uncertainty(w, a, b) for a, b in combinations(columns, 2))
    return sum(uncertainty(w, x, y) for x in columns) / sqrt(len(columns) + 2 * overlap)


def fcbf(columns, y, w):
    relevance = [uncertainty(w, x, y) for x in columns]
    kept = []
    for j in sorted(range(len(columns)), key=lambda j: -round(relevance[j], 10)):
        overlap = max((uncertainty(w, columns[j], columns[i]) for i in kept), default=0)
        if overlap < relevance[j] - 1e-11:
            kept.append(j)
    return kept
