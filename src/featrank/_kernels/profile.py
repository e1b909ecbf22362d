"""What a ranking says of a column besides its score."""

from __future__ import annotations

from featrank._kernels.jit import Array, kernel
from featrank._kernels.sorting import Block

# An effect is monotone if its largest swing against the trend is under this share of the trend's.
_AGAINST = 1 / 3


@kernel
def profile_columns(
    block: Block, weights: Array, pulls: Array, weight: float, missing: Array, direction: Array
) -> None:
    """Each column's share of missing cells, and the direction of its effect.

    `pulls` is each row's weight times its target's distance from the mean, so it sums to zero, and
    `weight` is the sum of `weights`. Summed from the left, pulls stay negative if the target rises.
    """
    for j in range(len(missing)):
        first, last = block.columns[j], block.columns[j + 1]
        missing[j], known_weight, known_pull = 0.0, weight, 0.0
        if block.values[last - 1] != block.values[last - 1]:
            last -= 1
            absent = block.rows[block.offsets[last] : block.offsets[last + 1]]
            missing[j] = len(absent) / block.n_rows
            for row in absent:
                known_weight -= weights[row]
                known_pull -= pulls[row]
        drift = known_pull / known_weight if known_weight > 0 else 0.0

        # Walk in from both ends up to the zeros, whose rows are not listed.
        middle = block.zero[j] if block.zero[j] >= 0 else last - 1
        rise = fall = 0.0
        for sign, start, stop in ((1, first, middle), (-1, last - 1, middle)):
            swing = 0.0
            for group in range(start, stop if last > first else start, sign):
                entry = block.offsets[group]
                while entry < block.offsets[group + 1]:
                    row = block.rows[entry]
                    swing += sign * (pulls[row] - drift * weights[row])
                    entry += 1
                rise, fall = max(rise, -swing), max(fall, swing)
        direction[j] = 0
        if not block.categorical[j] and min(rise, fall) < _AGAINST * max(rise, fall) - 1e-9:
            direction[j] = 1 if rise > fall else -1
