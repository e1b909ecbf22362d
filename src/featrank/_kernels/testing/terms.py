"""A few functions of each column, its terms, made ready to be set against the target.

Being missing is a term of its own, and the others are tested on the known rows.
"""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, fused, step
from featrank._kernels.core.lanes import DOUBLES, load, splat, store, total, where
from featrank._kernels.core.sorting import Block
from featrank._kernels.testing.null import (
    VANISHED,
    Fit,
    NullModel,
    centre,
    dot,
    moments,
    refit,
    take_out,
)
from featrank._kernels.testing.target import (
    KNOWN,
    OTHER,
    OWN,
    SIZES,
    TARGET,
    Column,
    Scratch,
    against_target,
)

# The values, or a category's levels; being missing; the mean of normal scores and ranks, which is
# nearly as good as either at its best; squared normal scores; and Legendre's polynomials of ranks.
VALUES, MISSING, SHIFT, SPREAD, CUBIC, QUARTIC = range(N_TERMS := 6)
# Of a column: the degrees of freedom that the design leaves its known rows; its levels less one;
# its values' mean, and the logarithm of their sum of squares; the skewness and kurtosis of their
# residuals; whether it has few ties; and the target's mean residual, weighted by their squares.
FREEDOM, LEVELS, MEAN, LOG_SQUARES, SKEW, KURTOSIS, CONTINUOUS, LEAN = range(N_FACTS := 8)
_HEAVY_TAILS = 0.5  # excess kurtosis
_CLIPPED_AT = 2.5  # mean absolute residuals, which is two standard deviations of a normal one


@bare_kernel
def correlate(
    block: Block, model: NullModel, n_terms: int, scratch: Scratch, terms: Array, facts: Array
) -> None:
    """Fill `terms` (columns, terms, figures) and `facts` (columns, facts), preset to NaN.

    Categories of more than two levels are left to a kernel of their own, which few tables compile.
    """
    for j in range(len(block.zero)):
        first, count = block.columns[j], block.columns[j + 1] - block.columns[j]
        zero = block.zero[j] - first if block.zero[j] >= 0 else as_signed(-1)
        column = Column(block.rows, block.offsets[first:], count, zero, False, model.fit)
        facts[j, FREEDOM], facts[j, LEVELS] = model.fit.freedom[0], 1
        if block.categorical[j] and count > 2:
            continue
        known = count - np.isnan(block.values[first + count - 1])
        distinct, whole, largest = _weigh(column, known, block.n_rows, model, scratch)
        partial = known < count and scratch.vectors[SIZES, known] > 0
        if partial and distinct:
            _without_missing(column, model, scratch, terms[j, MISSING])
        fit = scratch.known if partial else model.fit
        if distinct < 2 or fit.freedom[0] < 2:
            continue
        column = Column(block.rows, column.offsets, known, zero, partial, fit)
        continuous = distinct > 3 and (largest <= whole / 4 or 2 * distinct > whole)
        facts[j, FREEDOM], facts[j, CONTINUOUS] = fit.freedom[0], continuous
        if _of_values(column, block.values[first:], model, scratch, terms[j, VALUES], facts[j]):
            untied = not len(model.unit) and distinct == block.n_rows
            ready = untied and scratch.ready[0]
            if n_terms > SHIFT and not ready:
                _score_ranks(known, whole, scratch)
            for term in range(SHIFT, min(n_terms, distinct + 1)):
                own = scratch.vectors[OTHER] if len(model.unit) else scratch.scores[term]
                shape = scratch.shapes[term]
                if not ready:
                    _prepare(column, model, term, own, scratch)
                if term == SHIFT and continuous and len(model.unit) and model.of_rows:
                    _steady(fit, scratch)
                if shape[0]:
                    against_target(column, model, own, shape, scratch, terms[j, term])
            scratch.ready[0] = untied


@fused
def _weigh(
    column: Column, known: int, n_rows: int, model: NullModel, scratch: Scratch
) -> tuple[int, float, float]:
    """Write each group's weight and, if there is nothing to take out, its mean residual.

    Returns how many of the `known` groups are present, their weight, and that of the largest.
    """
    sizes, target, weights = scratch.vectors[SIZES], scratch.vectors[TARGET], model.weights
    rows, offsets, count = column.rows, column.offsets, column.n_groups
    summed = not (len(model.unit) or len(model.classes))
    store(sizes, count, splat(0.0))
    store(target, count, splat(0.0))
    if not len(weights) and known == n_rows and column.zero < 0:
        for g in range(count):
            sizes[g] = 1.0
        if summed:
            listed, residuals = rows[offsets[0] :], model.fit.residuals[0]
            for g in range(count):
                target[g] = residuals[listed[g]]
        return count, float(count), 1.0
    left, left_mass = model.total, 0.0
    for g in range(count):
        size, mass = float(offsets[g + 1] - offsets[g]), 0.0
        if len(weights):
            size = 0.0
            for entry in range(offsets[g], offsets[g + 1]):
                size += weights[rows[entry]]
        if summed:
            for entry in range(offsets[g], offsets[g + 1]):
                mass += model.fit.residuals[0, rows[entry]] * model.fit.weights[rows[entry]]
        sizes[g], target[g] = size, mass / size if size > 0 else 0.0
        left, left_mass = left - size, left_mass - mass
    if column.zero >= 0 and left > 1e-9 * model.total:
        sizes[column.zero], target[column.zero] = left, left_mass / left
    distinct, whole, largest = 0, 0.0, 0.0
    for size in sizes[:known]:
        distinct, whole, largest = distinct + (size > 0), whole + size, max(largest, size)
    return distinct, whole, largest


@step
def _without_missing(column: Column, model: NullModel, scratch: Scratch, out: Array) -> None:
    """Test being missing, and then fit `scratch.known` to the known rows."""
    base, fit, last = model.fit, scratch.known, column.n_groups - 1
    scores, shape = scratch.scores[MISSING], scratch.shapes[MISSING]
    own = scratch.vectors[OWN] if len(model.unit) else scores
    for g in range(column.n_groups):
        scores[g] = g == last
    store(scores, column.n_groups, splat(0.0))
    rate = _prepare(column, model, as_signed(MISSING), own, scratch)
    shape[3] = 1 / np.sqrt(rate * (1 - rate))
    if shape[0]:
        against_target(column, model, own, shape, scratch, out)
    rows = column.rows[column.offsets[last] : column.offsets[last + 1]]
    absent, scratch.vectors[SIZES, last] = scratch.vectors[SIZES, last], 0.0
    fit.freedom[0], whole = base.freedom[0] - absent, model.total - absent
    if len(model.unit):
        known = scratch.vectors[KNOWN]
        for i in range(len(fit.weights)):
            known[i] = 1.0
        for row in rows:
            known[model.unit[row]] -= model.share[row]
        for i in range(len(fit.weights)):
            fit.weights[i] = base.weights[i] if known[i] > 1e-9 else 0.0
        for source, copy in ((base.basis, fit.basis), (base.residuals, fit.residuals)):
            for k in range(len(source)):
                for i in range(len(fit.weights)):
                    copy[k, i] = source[k, i]
        refit(fit)
    elif len(model.classes):
        for c in range(len(fit.sizes)):
            fit.sizes[c] = base.sizes[c]
        for row in rows:
            fit.sizes[model.classes[row]] -= base.weights[row]
        for c, size in enumerate(fit.sizes):
            fit.squares[c] = max(size * (1 - size / whole), 0.0)
    else:
        squares = base.squares[0] - (scratch.vectors[TARGET, last] * absent) ** 2 / whole
        for row in rows:
            squares -= base.residuals[0, row] ** 2 * base.weights[row]
        fit.squares[0] = squares if squares > 1e-9 * base.squares[0] else 0.0


@fused
def _of_values(
    column: Column, values: Array, model: NullModel, scratch: Scratch, out: Array, facts: Array
) -> bool:
    """Test the values as they are. False if the design leaves nothing of them."""
    scores, shape, fit, n = (
        scratch.scores[VALUES],
        scratch.shapes[VALUES],
        column.fit,
        column.n_groups,
    )
    origin, unit = values[n // 2], max(values[n - 1] / 2 - values[0] / 2, 1e-300)
    for g in range(n):
        scores[g] = (values[g] / 2 - origin / 2) * (2 / unit)
    store(scores, n, splat(0.0))
    own = scratch.vectors[OWN] if len(model.unit) else scores
    facts[MEAN] = origin + unit * _prepare(column, model, as_signed(VALUES), own, scratch)
    if not shape[0]:
        return False
    against_target(column, model, own, shape, scratch, out)
    facts[LOG_SQUARES] = np.log(shape[0]) + 2 * np.log(unit)
    facts[SKEW], facts[KURTOSIS] = shape[1], shape[2]
    if len(fit.squares) == 1 and fit.squares[0]:
        target, weights = scratch.vectors[TARGET], scratch.vectors[SIZES]
        if len(model.unit):
            target, weights, n = fit.residuals[0], fit.weights, len(fit.weights)
        slope = scratch.contrasts[0, 0] / fit.squares[0]
        _, facts[SKEW], facts[KURTOSIS] = moments(own, target, slope, weights, n)
        sums = splat(0.0)
        for i in range(0, n, DOUBLES):
            sums = sums + load(own, i) * load(own, i) * load(weights, i) * load(target, i)
        facts[LEAN] = total(sums) / shape[0]
    return True


@step
def _score_ranks(n: int, whole: float, scratch: Scratch) -> None:
    sizes, scores, quantiles = scratch.vectors[SIZES], scratch.scores, scratch.quantiles
    below, steps = 0.0, len(quantiles) - 2
    for g in range(n):
        rank = (below + sizes[g] / 2) / whole
        below += sizes[g]
        place = as_unsigned(rank * steps)
        low, high = quantiles[place], quantiles[place + as_unsigned(1)]
        scores[SHIFT, g], scores[CUBIC, g] = low + (rank * steps - place) * (high - low), rank
    store(scores[SHIFT], n, splat(0.0))
    store(scores[CUBIC], n, splat(0.0))
    for g in range(0, n + 1, DOUBLES):
        z, u = load(scores[SHIFT], g), load(scores[CUBIC], g) * 2.0 - 1.0
        store(scores[SHIFT], g, z + u * np.sqrt(3.0))
        store(scores[SPREAD], g, z * z)
        store(scores[CUBIC], g, u * (u * u * 5.0 - 3.0))
        store(scores[QUARTIC], g, u * u * (u * u * 7.0 - 6.0))


@fused
def _prepare(column: Column, model: NullModel, term: int, own: Array, scratch: Scratch) -> float:
    """Write what the null model leaves of a term to `own`, and its sum of squares and `Shape`.

    Returns the mean of its scores, which are centred in place. With nothing to take out, those
    are `own`.
    """
    weights, n, fit = scratch.vectors[SIZES], column.n_groups, column.fit
    scores, shape = scratch.scores[term], scratch.shapes[term]
    mean, before = centre(scores, weights, n), 0.0
    shape[3] = _step(scores, weights, n) if n < model.n_rows else 0.0
    if len(model.unit):
        before, rest = (
            dot(scores, scores, weights, n),
            scores[column.zero] if column.zero >= 0 else 0.0,
        )
        for i in range(len(fit.weights)):
            own[i] = 0.0
        for g in range(n):
            for entry in range(column.offsets[g], column.offsets[g + 1]):
                row = column.rows[entry]
                own[model.unit[row]] += model.share[row] * (scores[g] - rest)
        weights, n = fit.weights, len(fit.weights)
        if column.partial:
            for i in range(n):
                own[i] /= max(scratch.vectors[KNOWN, i], 1e-9)
        # The target's residuals are free of the covariates, so leaving those in costs only power.
        take_out(own, fit, len(fit.basis) if term <= SHIFT else 0)
    squares, shape[1], shape[2] = moments(own, own, 0.0, weights, n)
    shape[0] = squares if squares > max(VANISHED * before, 1e-24) else 0.0
    return mean


@step
def _step(scores: Array, sizes: Array, n: int) -> float:
    """The gap between the commonest score and the next, in standard deviations, if ties matter."""
    mode, whole, first, second, gap = 0, 0.0, 0.0, 0.0, np.inf
    for g in range(n):
        mode, whole = g if sizes[g] > sizes[mode] else mode, whole + sizes[g]
    if sizes[mode] <= max(whole / 10, 1.0):
        return 0.0
    for g in range(n):
        away = scores[g] - scores[mode]
        first, second = first + sizes[g] * away, second + sizes[g] * away * away
        gap = min(gap, abs(away)) if sizes[g] > 0 and abs(away) > 1e-9 else gap
    return gap / np.sqrt(second / whole - (first / whole) ** 2) if gap < np.inf else 0.0


@step
def _steady(fit: Fit, scratch: Scratch) -> None:
    """Make the shift term efficient under a design, by what the column alone shows.

    Where the design explains much, ranks blur what is left, and the values' residuals have the
    lighter tails. Residuals that still have heavy ones are clipped.
    """
    own, shapes, n = scratch.vectors[OTHER], scratch.shapes, len(fit.weights)
    if shapes[VALUES, 2] < shapes[SHIFT, 2] or not shapes[SHIFT, 0]:
        for i in range(0, n, DOUBLES):
            store(own, i, load(scratch.vectors[OWN], i))
        for i in range(3):
            shapes[SHIFT, i] = shapes[VALUES, i]
    if shapes[SHIFT, 2] > _HEAVY_TAILS:
        sums = wholes = splat(0.0)
        for i in range(0, n, DOUBLES):
            weight = where(abs(load(own, i)) > 1e-12, load(fit.weights, i), 0.0)
            sums, wholes = sums + abs(load(own, i)) * weight, wholes + weight
        limit = _CLIPPED_AT * total(sums) / total(wholes)
        for i in range(n):
            own[i] = min(max(own[i], -limit), limit)
        take_out(own, fit, len(fit.basis))
        shapes[SHIFT, 0], shapes[SHIFT, 1], shapes[SHIFT, 2] = moments(
            own, own, 0.0, fit.weights, n
        )
