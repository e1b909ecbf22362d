"""Rule out MDL cuts for 16 draws at a time, without a logarithm.

Under resampling and permutation nearly every column is noise, in which MDL accepts no cut. An upper
bound on the best gain and a lower bound on its price prove that for most; the rest get the exact
search. So the screen saves time and never changes a score.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, kernel, step
from featrank._kernels.core.lanes import SINGLES, Lanes, load, splat, store, where
from featrank._kernels.core.sorting import Block
from featrank._kernels.core.tally import xlogx
from featrank._kernels.information.binning import class_cost
from featrank._kernels.information.contingency import Labels

_FEWEST_DRAWS = 3
_MOST_CLASSES = 16
_HEAVIEST = 1 << 18  # whole weights up to this sum keep float32 well within the margin
_MARGIN = 1.05


class Screen(NamedTuple):
    """Draws in runs of 16, as float32 with a draw in each lane."""

    rows: Array  # (runs, rows, 2, 16): weight and class
    classes: Array  # (runs, classes, 2, 16): share of the weight, and its inverse or 0
    weight: Array  # (runs, 16)


def as_screen(labels: Labels) -> Screen | None:
    """None where screening would not be exact, or would not pay."""
    n_draws, n_classes = labels.totals.shape
    weight = labels.totals.sum(axis=1)
    if n_draws < _FEWEST_DRAWS or n_classes > _MOST_CLASSES or weight.max() > _HEAVIEST:
        return None
    if (labels.weights != np.rint(labels.weights)).any():
        return None
    padded = np.arange(-(-n_draws // SINGLES) * SINGLES).reshape(-1, SINGLES) % n_draws

    def in_lanes(*arrays: Array) -> Array:
        stacked = np.stack(arrays, axis=2, dtype=np.float32)
        return np.ascontiguousarray(np.moveaxis(stacked[padded], 1, 3))

    shares = labels.totals / np.maximum(weight, 1)[:, None]
    inverses = np.divide(1, shares, out=np.zeros_like(shares), where=shares > 0)
    rows, classes = in_lanes(labels.weights, labels.y), in_lanes(shares, inverses)
    return Screen(rows, classes, weight[padded].astype(np.float32))


@kernel
def screen_columns(
    block: Block,
    labels: Labels,
    screen: Screen,
    table: Array,
    draws: tuple[int, int],
    wanted: Array,
) -> None:
    """Clear `wanted` (draws, columns) where a complete numeric column is sure to get no cut.

    It does the runs that begin in the range `draws`.
    """
    n_draws, n_classes = labels.totals.shape
    scratch = np.empty((n_classes + 2) * SINGLES, np.float32)
    found, prices, classes = scratch[n_classes * SINGLES :], np.empty(SINGLES), np.empty(SINGLES)
    for run in range(-(-draws[0] // SINGLES), -(-draws[1] // SINGLES)):
        first = run * SINGLES
        width = min(SINGLES, n_draws - first)
        for lane in range(width):
            present, entropy = 0, labels.entropy[first + lane]
            for own in labels.totals[first + lane]:
                present += own > 0
            prices[lane] = class_cost(max(present, 1)) - present * entropy
            classes[lane] = 2.0**entropy
        for j in range(wanted.shape[1]):
            last = block.values[block.columns[j + 1] - 1]
            if block.categorical[j] or last != last:
                continue
            _bound_gain(block, j, screen, run, scratch, found)
            for lane in range(width):
                gain, cuts = found[lane] * (_MARGIN / np.log(2.0)), found[SINGLES + lane] - 1.0
                # One side keeps at least this entropy, and so holds at least 2^entropy classes.
                drop = gain / screen.weight[run, lane]
                kept = max(labels.entropy[first + lane] - drop, 0.0)
                price = prices[lane] + kept * max(2.0, classes[lane] * (1 - drop * np.log(2.0)))
                wanted[first + lane, j] = cuts > 0 and gain >= price + xlogx(cuts, table) / cuts


@step
def _larger(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@step
def _bound_gain(block: Block, j: int, screen: Screen, run: int, sums: Array, found: Array) -> None:
    """Write a bound on any cut's gain, in nats times weight, and the number of distinct values.

    A cell that expects e and falls short by the share u adds e (u + (1 - u) ln(1 - u)) to the
    gain, which is at most e u^2 (1 + max(u, 0)) / 2.
    """
    rows, classes, n_classes = screen.rows[run], screen.classes[run], screen.classes.shape[1]
    nothing, weight = splat(np.float32(0)), load(screen.weight, run * SINGLES)
    first, last = block.columns[j], block.columns[j + 1]
    # Walk in from both ends, up to the zeros if there are any: their rows are not listed.
    middle = block.zero[j] if block.zero[j] >= 0 else (first + last) // 2
    best, distinct, rest = nothing, nothing, weight
    for start, sign in ((first, 1), (last - 1, -1)):
        near = nothing
        for c in range(n_classes):
            store(sums, c * SINGLES, nothing)
        for group in range(start, middle, sign):
            before = near
            entry = as_signed(block.offsets[as_unsigned(group)])
            while entry < block.offsets[as_unsigned(group + 1)]:
                place = 2 * SINGLES * int(block.rows[as_unsigned(entry)])
                own, label = load(rows, place), load(rows, place + SINGLES)
                near = near + own
                if n_classes == 2:
                    store(sums, SINGLES, load(sums, SINGLES) + own * label)
                else:
                    for c in range(n_classes):
                        store(
                            sums, c * SINGLES, load(sums, c * SINGLES) + where(label == c, own, 0)
                        )
                entry += 1
            distinct = distinct + where(near > before, splat(np.float32(1)), 0)
            far = weight - near
            inverse = where(near * far > 0, 1 / (near * far), 0)
            by_near, by_far = far * inverse, near * inverse
            even, square_near, square_far = by_near + by_far, by_near * by_near, by_far * by_far
            if n_classes == 2:
                store(sums, 0, near - load(sums, SINGLES))
            bound = nothing
            for c in range(n_classes):
                excess = load(sums, c * SINGLES) - near * load(classes, 2 * c * SINGLES)
                scaled = excess * load(classes, (2 * c + 1) * SINGLES)
                short = abs(scaled) * where(excess < 0, square_near, square_far)
                bound = bound + excess * scaled * (even + short)
            best = _larger(bound, best)
        rest = rest - near
    store(found, 0, best * 0.5)
    store(found, SINGLES, distinct + where(rest > 0, splat(np.float32(1)), 0))
