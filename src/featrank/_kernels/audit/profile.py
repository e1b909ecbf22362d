"""What a ranking says of a column besides its score."""

from featrank._kernels.core.jit import Array, as_unsigned, bare_kernel
from featrank._kernels.core.sorting import Block


@bare_kernel
def profile_columns(
    block: Block, weights: Array, residuals: Array, weight: float, out: Array
) -> None:
    """Write three rows: each column's share of missing cells, its rise and its fall.

    `residuals` is each row's weight times its target's distance from the mean, and `weight` is
    the sum of `weights`. Summed over the known values from the left, residuals turn
    negative where the target rises: the rise is the lowest that they get, the fall the highest.
    """
    rows, offsets = block.rows, block.offsets
    for j in range(out.shape[1]):
        first, last = block.columns[j], block.columns[j + 1]
        out[0, j], known_weight, known_residual = 0.0, weight, 0.0
        if block.values[last - 1] != block.values[last - 1]:
            last -= 1
            out[0, j] = (offsets[last + 1] - offsets[last]) / block.n_rows
            for entry in range(offsets[last], offsets[last + 1]):
                known_weight -= weights[rows[entry]]
                known_residual -= residuals[rows[entry]]
        drift = known_residual / known_weight if known_weight > 0 else 0.0

        low = high = swing = 0.0
        if block.zero[j] < 0 and drift == 0 and offsets[last] - offsets[first] == last - first:
            # No ties. Two walks, in from both ends, do not wait for each other.
            left, right = as_unsigned(offsets[first]), as_unsigned(offsets[last]) - as_unsigned(1)
            back = back_low = back_high = 0.0
            for i in range(as_unsigned((last - first) // 2)):
                swing, back = swing + residuals[rows[left + i]], back - residuals[rows[right - i]]
                low, high = (swing if swing < low else low), (swing if swing > high else high)
                back_low = back if back < back_low else back_low
                back_high = back if back > back_high else back_high
            low, high = min(low, back_low), max(high, back_high)
        elif last > first:
            # Walk in from both ends up to the zeros, whose rows are not listed.
            middle = block.zero[j] if block.zero[j] >= 0 else last - 1
            for sign, start in ((1, first), (-1, last - 1)):
                swing = 0.0
                for group in range(start, middle, sign):
                    at, stop = as_unsigned(offsets[group]), as_unsigned(offsets[group + 1])
                    while at < stop:
                        swing += residuals[rows[at]] - drift * weights[rows[at]]
                        at += as_unsigned(1)
                    low, high = min(low, sign * swing), max(high, sign * swing)
        out[1, j], out[2, j] = -low, high
