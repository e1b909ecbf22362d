"""One prepared term of a column against the target's residuals."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, fused, step
from featrank._kernels.core.lanes import DOUBLES, load, store
from featrank._kernels.testing.null import Fit, NullModel, dot
from featrank._kernels.testing.tails import (
    STEP,
    Support,
    as_share,
    bin_scores,
    can_reach,
    deviate,
    in_doubt,
    on_both_sides,
)

# Of a term: the share of it that the target explains; that share as the F law must see it; by how
# much the groups' sums vary more than the rows imply; and the least they can, by the term alone.
SHARE, CALIBRATED, EXCESS, LEAST_EXCESS = range(N_FIGURES := 4)
SIZES, TARGET, KNOWN, OWN, OTHER, TILTED = range(N_VECTORS := 6)
TRUSTED_VARIANCE = 0.7  # `NullModel.variances` go this far towards the guess, which may be too low


class Scratch(NamedTuple):
    quantiles: Array  # of the normal law, evenly from 0 to 1, and one more
    scores: Array  # (terms, groups of equal cells)
    shapes: Array  # (terms, 4): each one's sum of squares and `Shape`
    vectors: Array  # a number for each group of equal cells, or for each unit
    known: Fit  # on a column's known rows
    contrasts: Array  # (8, contrasts)
    by_cluster: Array  # (2, groups)
    bins: Array
    ready: Array  # one flag: the ranks' scores are those of any column with no ties, and can stay


class Column(NamedTuple):
    """The groups of equal cells to test, and the fit on their rows."""

    rows: Array
    offsets: Array  # of its groups
    n_groups: int
    zero: int  # the group of zeros, or -1
    partial: bool  # missing cells are left out
    fit: Fit


@fused
def against_target(
    column: Column, model: NullModel, own: Array, shape: Array, scratch: Scratch, out: Array
) -> None:
    """Write a term's figures."""
    fit, sums, correlations = column.fit, scratch.contrasts[0], scratch.contrasts[1]
    weights, n, tilted = fit.weights, len(fit.weights), scratch.vectors[TILTED]
    if not len(model.unit):
        weights, n = scratch.vectors[SIZES], column.n_groups
    if len(model.classes):
        _sum_by_class(column, model, own, sums)
    inflation = 1.0
    for c, squares in enumerate(fit.squares):
        if not len(model.classes):
            target = fit.residuals[c] if len(model.unit) else scratch.vectors[TARGET]
            sums[c] = dot(own, target, weights, n)
        correlations[c] = sums[c] / np.sqrt(shape[0] * squares) if squares else 0.0
        if len(model.variances):
            # A term may vary most just where the design leaves the target least certain.
            for i in range(0, n, DOUBLES):
                store(tilted, i, load(weights, i) * load(model.variances[c], i))
            ratio = dot(own, own, tilted, n) / shape[0]
            if ratio - 1 > model.doubts[c]:
                inflation = max(inflation, 1 + (ratio - 1) / TRUSTED_VARIANCE)
    plain, rows = explained(correlations, model, fit), fit.freedom[0] + 1
    for c in range(len(sums)):
        correlations[c] /= np.sqrt(plain + (1 - plain) * inflation)
    out[SHARE] = out[CALIBRATED] = plain = plain / (plain + (1 - plain) * inflation)
    # No decision rests on a small deviance, though one in steps can be less rare than it seems.
    telling = len(sums) + (1.0 if shape[3] else 2.0) * np.sqrt(2 * len(sums))
    if len(model.law.shape) and -np.log1p(-plain) * rows > telling:
        before = after = 0.0
        for c in range(len(sums)):
            share, sign = min(correlations[c] ** 2, 1.0), np.sign(correlations[c])
            before += share
            if in_doubt(share, rows, (shape[1], shape[2], shape[3]), model.law.shape[c]):
                law, gap = (model.law.values[c], model.law.chances[c]), model.law.shape[c, STEP]
                # The law is that of all rows, as the known ones may hold a rare class more or less.
                everyone, held = model.fit.freedom[0] + 1, fit.squares[c] / model.fit.squares[c]
                gap *= shape[3] * np.sqrt(everyone / rows)
                found = correlations[c] * np.sqrt(held), rows, everyone, gap
                share = _calibrated(own[:n], weights, found, law, scratch.bins)
            after += min(share, correlations[c] ** 2)
            correlations[c] = sign * np.sqrt(share)
        # A design can tie contrasts together, and whitening would magnify any change to one.
        tied = len(sums) > 1 and not len(model.classes)
        out[CALIBRATED] = plain * after / before if tied else explained(correlations, model, fit)
    if len(sums) > 1:  # raised one by one, contrasts could add up to more than there is
        out[CALIBRATED] = min(out[CALIBRATED], plain)
    if len(model.clusters):
        _across_clusters(own, model, fit, scratch, out)
        out[EXCESS] /= max(shape[0] * (1 - plain), 1e-300) / max(rows - 2, 1.0)
        out[LEAST_EXCESS] /= shape[0] / (rows - 1)


@step
def _calibrated(
    scores: Array, weights: Array, found: tuple[float, ...], law: Support, bins: Array
) -> float:
    """The share to which the t law gives the chance that a correlation really has."""
    correlation, known, rows, gap = found
    share, near, far = min(correlation**2, 1.0), 0.0, np.inf
    for sign in (np.sign(correlation), -np.sign(correlation)):
        lost = bin_scores(scores, weights, known, rows, sign, bins)
        if sign * correlation > 0:
            near = deviate(share, rows, gap, lost, bins, law)
            if not gap:
                return as_share(near, known)
        elif can_reach(share, rows, gap, lost, bins, law):
            far = deviate(share, rows, gap, lost, bins, law)
    return as_share(on_both_sides(near, far), known)


@fused
def _sum_by_class(column: Column, model: NullModel, scores: Array, sums: Array) -> None:
    rest, weights = scores[column.zero] if column.zero >= 0 else 0.0, model.weights
    for c in range(len(sums)):
        sums[c] = rest * column.fit.sizes[c]
    for g in range(column.n_groups):
        for entry in range(column.offsets[g], column.offsets[g + 1]):
            row = column.rows[entry]
            sums[model.classes[row]] += (scores[g] - rest) * (weights[row] if len(weights) else 1)


@fused
def explained(correlations: Array, model: NullModel, fit: Fit) -> float:
    """The share that all contrasts explain together."""
    share = 0.0
    for c, own in enumerate(correlations):
        if len(model.classes):
            share += own * own * fit.squares[c] / max(fit.sizes[c], 1e-300)
        else:
            for other in range(len(correlations)):
                share += own * model.whitening[c, other] * correlations[other]
    return min(max(share, 0.0), 1.0)


@step
def _across_clusters(a: Array, model: NullModel, fit: Fit, scratch: Scratch, out: Array) -> None:
    """The variance of the groups' sums, by Bell and McCaffrey's rule and by the term alone."""
    sums, totals = scratch.by_cluster[0], scratch.by_cluster[1]
    variance, least, counted = 0.0, 0.0, 0
    for c, squares in enumerate(fit.squares):
        if squares:
            for g in range(len(sums)):
                sums[g] = totals[g] = 0.0
            for i, group in enumerate(model.clusters):
                sums[group] += fit.weights[i] * a[i] * fit.residuals[c, i]
                totals[group] += fit.weights[i] * a[i]
            for g, leverage in enumerate(model.leverage[c]):
                away = sums[g] - leverage * scratch.contrasts[0, c]
                variance += away * away / (max(1 - leverage, 1e-9) * squares)
                least += totals[g] ** 2 * model.drift[c] / squares
            counted += 1
    out[EXCESS], out[LEAST_EXCESS] = variance / max(counted, 1), least / max(counted, 1)
