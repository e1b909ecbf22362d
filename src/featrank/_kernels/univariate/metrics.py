"""How well predictions fit test values. Segment c is `start[c]:start[c + 1]`, in whole vectors."""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, step
from featrank._kernels.core.lanes import DOUBLES, load, splat, total, where
from featrank._kernels.core.sorting import ordered_bits
from featrank._kernels.univariate.cases import Side

MOST_PAIRED = 192  # up to this many values, comparing all pairs is quicker than sorting


def curve_areas(
    predictions: Array, test: Side, precision: bool, wanted: Array | None = None
) -> Array:
    """Each segment's AUC, or its average precision. NaN if it lacks a class or is not wanted."""
    start, keys = test.start, np.empty(test.start[-1], np.int64)
    areas = np.zeros(len(start) - 1) if wanted is None else np.where(wanted, 0.0, np.nan)
    longest = -1 if precision else MOST_PAIRED
    if _pair_or_pack(predictions, predictions.view(np.int64), test, longest, keys, areas):
        pending = np.flatnonzero((areas == 0) & (start[1:] - start[:-1] > longest))
        for first, last in zip(start[pending].tolist(), start[pending + 1].tolist(), strict=True):
            keys[first:last].sort()
        _sweep(keys, test, pending, precision, areas)
    return areas


@step
def _position_mask(length: int) -> int:
    mask = as_signed(1)
    while mask < length:
        mask = 2 * mask + 1
    return mask


@bare_kernel
def _pair_or_pack(
    predictions: Array, bits: Array, test: Side, longest: int, keys: Array, areas: Array
) -> bool:
    """Give short segments their AUC, and the others keys to sort. Returns whether any has keys."""
    weight, mass, start = test.weight, test.mass, test.start
    packed = False
    for c in range(len(areas)):
        if areas[c] != 0:
            continue
        first, last = as_unsigned(start[c]), as_unsigned(start[c + 1])
        if start[c + 1] - start[c] > longest:
            packed, mask = True, _position_mask(start[c + 1] - start[c])
            for i in range(first, last):
                key = ordered_bits(bits[i] if predictions[i] else 0)  # -0.0 ties with 0.0
                keys[i] = (key & ~mask) | as_signed(i - first)
            continue
        n_ones = first
        for i in range(first, last):
            keys[n_ones] = i
            n_ones += as_unsigned(mass[i] > 0)
        lead = ones = rests = splat(0.0)
        for j in range(start[c], start[c + 1], DOUBLES):
            others, above, below = load(predictions, j), splat(0.0), splat(0.0)
            for one in range(first, n_ones):
                i = as_unsigned(keys[one])
                above = where(others < predictions[i], above + mass[i], above)
                below = where(others > predictions[i], below + mass[i], below)
            rest = load(weight, j) - load(mass, j)
            lead, ones, rests = lead + rest * (above - below), ones + load(mass, j), rests + rest
        areas[c] = 0.5 + 0.5 * total(lead) / (total(ones) * total(rests))
    return packed


@bare_kernel
def _sweep(keys: Array, test: Side, pending: Array, precision: bool, areas: Array) -> None:
    """Walk sorted keys from the highest prediction down, a run of ties at a time."""
    weight, mass, start = test.weight, test.mass, test.start
    for c in pending:
        first, mask = start[c], _position_mask(start[c + 1] - start[c])
        ones = rests = ones_before = rests_before = area = 0.0
        for i in range(start[c + 1] - 1, first - 1, -1):
            slot = as_unsigned(first + (keys[i] & mask))
            ones += mass[slot]
            rests += weight[slot] - mass[slot]
            if i == first or (keys[i] ^ keys[i - 1]) & ~mask:
                if precision:
                    area += (ones - ones_before) * ones / max(ones + rests, 1e-300)
                else:
                    area += (rests - rests_before) * 0.5 * (ones + ones_before)
                ones_before, rests_before = ones, rests
        areas[c] = area / (ones if precision else ones * rests) if ones * rests > 0 else np.nan


@bare_kernel
def explained_squares(predictions: Array, test: Side, explained: Array) -> None:
    """By how much each segment's squared error is less than its target's sum of squares."""
    weight, mass, start = test.weight, test.mass, test.start
    for c in range(len(explained)):
        saved = splat(0.0)
        for i in range(start[c], start[c + 1], DOUBLES):
            guess = load(predictions, i)
            saved = saved + guess * (2.0 * load(mass, i) - guess * load(weight, i))
        explained[c] = total(saved)
