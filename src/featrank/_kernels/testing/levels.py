"""A category's levels against the target's residuals."""

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step
from featrank._kernels.core.sorting import Block
from featrank._kernels.testing.null import NullModel
from featrank._kernels.testing.tails import as_share, deviate, in_doubt
from featrank._kernels.testing.target import CALIBRATED, SHARE, Column, Scratch, explained
from featrank._kernels.testing.terms import LEVELS, VALUES

RARE_LEVEL, MANY_ROWS = 3, 50  # among many rows, smaller levels count as one
_FEW_EXPECTED = 8.0  # rows of a class in a level


@bare_kernel
def correlate_levels(
    block: Block, model: NullModel, scratch: Scratch, terms: Array, facts: Array
) -> None:
    """As `correlate`, for categories of more than two levels. Their share is Pillai's trace.

    The design is taken out of the target alone, which can only understate the trace.
    """
    for j in range(len(block.zero)):
        first, count = block.columns[j], block.columns[j + 1] - block.columns[j]
        if not (block.categorical[j] and count > 2):
            continue
        column, out = (
            Column(block.rows, block.offsets[first:], count, -1, False, model.fit),
            terms[j, VALUES],
        )
        for tails in (False, True):  # the second pass is only for a trace that may matter
            facts[j, LEVELS] = _sum_levels(column, model, tails, scratch, out) - 1
            freedom = facts[j, LEVELS] * max(len(model.fit.squares) - 1, 1)
            telling = out[SHARE] * model.fit.freedom[0] > freedom + np.sqrt(2 * freedom)
            if not (len(model.law.shape) and telling):
                break


@step
def _sum_levels(column: Column, model: NullModel, tails: bool, scratch: Scratch, out: Array) -> int:
    contrasts, weights = scratch.contrasts, model.weights
    own, rest, rare = contrasts[2:4], contrasts[4:6], contrasts[6:8]  # sums, and variances
    for c in range(own.shape[1]):
        rest[0, c], rest[1, c], rare[0, c], rare[1, c] = 0.0, model.total, 0.0, 0.0
    out[SHARE] = out[CALIBRATED] = 0.0
    count, rest_size, rest_rows, rare_size = 0, model.total, model.n_rows, 0.0
    for g in range(column.n_groups + 1):
        level, size, n_rows = rest, rest_size, rest_rows  # the zeros come last, by subtraction
        if g < column.n_groups:
            rows = column.rows[column.offsets[g] : column.offsets[g + 1]]
            level, size, n_rows = own, 0.0, 0
            for row in rows:
                weight = weights[row] if len(weights) else 1.0
                size, n_rows = size + weight, n_rows + (weight > 0)
            _sum_level(rows, size, model, own)
            rest_size, rest_rows = rest_size - size, rest_rows - n_rows
            for c in range(own.shape[1]):
                rest[0, c], rest[1, c] = rest[0, c] - own[0, c], rest[1, c] - own[1, c]
        if n_rows >= (RARE_LEVEL if model.n_rows >= MANY_ROWS else 1):
            _add_level(level, size, model, tails, scratch, out)
            count += 1
        elif n_rows:
            rare_size += size
            for c in range(own.shape[1]):
                rare[0, c], rare[1, c] = rare[0, c] + level[0, c], rare[1, c] + level[1, c]
    if rare_size:
        _add_level(rare, rare_size, model, tails, scratch, out)
    return count + (rare_size > 0)


@step
def _sum_level(rows: Array, size: float, model: NullModel, out: Array) -> None:
    fit = model.fit
    for c in range(out.shape[1]):
        out[0, c] = -size * fit.sizes[c] / model.total if len(model.classes) else 0.0
        out[1, c] = 0.0 if len(model.variances) else size
    for row in rows:
        weight = model.weights[row] if len(model.weights) else 1.0
        if len(model.classes):
            out[0, model.classes[row]] += weight
            continue
        unit = model.unit[row] if len(model.unit) else row
        for c in range(out.shape[1]):
            out[0, c] += weight * fit.residuals[c, unit]
            out[1, c] += weight * model.variances[c, unit] if len(model.variances) else 0.0


@step
def _add_level(
    level: Array, size: float, model: NullModel, tails: bool, scratch: Scratch, out: Array
) -> None:
    plain, correlations, rest = scratch.contrasts[0], scratch.contrasts[1], 1 - size / model.total
    for c, squares in enumerate(model.fit.squares):
        p, plain[c], correlations[c] = level[1, c] / model.total, 0.0, 0.0
        if p * (1 - p) > 1e-12 and squares:
            plain[c] = correlations[c] = level[0, c] / np.sqrt(p * (1 - p) * model.total * squares)
            if tails:
                correlations[c] = _tamed(plain[c], p, c, model, scratch.bins)
                out[CALIBRATED] += rest * _usually_tamed(p, c, model, scratch.bins)
    out[SHARE] += rest * explained(plain, model, model.fit)
    out[CALIBRATED] += rest * explained(correlations, model, model.fit)


@step
def _tamed(correlation: float, p: float, c: int, model: NullModel, bins: Array) -> float:
    """That of a level with the share `p` of the rows, lowered where the t law overrates it."""
    share, rows, spread = min(correlation**2, 1.0), model.fit.freedom[0] + 1, np.sqrt(p * (1 - p))
    if in_doubt(share, rows, ((1 - 2 * p) / spread, 1 / spread**2 - 6, 0.0), model.law.shape[c]):
        high = p if correlation > 0 else 1 - p
        bins[0, 0], bins[0, 1] = -high / spread, (1 - high) / spread
        bins[1, 0], bins[1, 1] = (1 - high) * rows, high * rows
        for b in range(2, bins.shape[1]):
            bins[1, b] = 0.0
        law = model.law.values[c], model.law.chances[c]
        share = min(share, as_share(deviate(share, rows, 0.0, 0.0, bins, law), rows))
    return float(np.sign(correlation) * np.sqrt(share))


@step
def _usually_tamed(p: float, c: int, model: NullModel, bins: Array) -> float:
    """What `_tamed` takes from a small level of noise on average, which many would add up."""
    chances, rows = model.law.chances[c], model.fit.freedom[0] + 1
    rate, sign = (chances[-1], 1.0) if chances[-1] <= chances[0] else (chances[0], -1.0)
    size = p * rows
    if len(chances) > 2 or p > 0.1 or size * rate > _FEW_EXPECTED or not model.fit.squares[c]:
        return 0.0
    chance, taken, spread = (1 - rate) ** size, 0.0, np.sqrt(size * rate * (1 - rate) * (1 - p))
    for count in range(1, int(min(size, 3 * size * rate + 5)) + 1):
        chance *= (size - count + 1) / count * rate / (1 - rate)
        found = min((count - size * rate) / (spread * np.sqrt(rows)), 1.0)
        if found > 0:
            taken += chance * (found**2 - _tamed(sign * found, p, c, model, bins) ** 2)
    return float(taken * (1 - chances[-1] if len(model.fit.squares) > 1 else 1.0))
