"""Relief's differences between rows of a sparse table, at the cost of its non-zeros.

Columns are divided by their range but not shifted, so zeros stay zeros. A missing cell holds the
middle of its column's range, and puts its row 1/2 further from every other.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, kernel
from featrank._kernels.core.sorting import Block
from featrank._kernels.relief.neighbours import Pairs


class Lines(NamedTuple):
    """Compressed rows or columns: line i is `starts[i]:starts[i + 1]` of the other two."""

    starts: Array  # int64
    places: Array  # int32
    values: Array  # float64


@kernel
def scale_block(
    block: Block, position: Array, n_rows: int, out: Lines, missing: Array, extremes: Array
) -> None:
    """Write a block's scaled cells in the `n_rows` rows that have a `position`, which is not -1.

    Also marks the cells that are missing, and gives each column's extremes.
    """
    end = 0
    for j in range(len(block.zero)):
        out.starts[j] = start = end
        least, most = np.inf, -np.inf
        for group in range(block.columns[j], block.columns[j + 1]):
            value = block.values[group]
            for row in block.rows[block.offsets[group] : block.offsets[group + 1]]:
                if position[row] >= 0:
                    out.places[end], out.values[end], end = position[row], value, end + 1
                    least, most = value if value < least else least, value if value > most else most
        origin = least
        if end - start < n_rows:
            origin, least, most = 0.0, min(least, 0.0), max(most, 0.0)
        extremes[0, j], extremes[1, j] = least, most
        if least > most:
            end = start
        span = most * 0.5 - least * 0.5 if most > least else 0.5
        for cell in range(start, end):
            missing[cell] = out.values[cell] != out.values[cell]
            value = least if missing[cell] else out.values[cell]
            out.values[cell] = (value * 0.5 - origin * 0.5) / span + 0.5 * missing[cell]
    out.starts[len(block.zero)] = end


@kernel
def sparse_distances(
    rows: Lines, columns: Lines, lengths: Array, targets: Array, panel: Array
) -> None:
    """Fill `panel`. Two rows are the sum of their `lengths` apart, less what they both store."""
    for t in range(len(targets)):
        line, own = panel[t], lengths[targets[t]]
        for j in range(len(lengths)):
            line[j] = own + lengths[j]
        for cell in range(rows.starts[targets[t]], rows.starts[targets[t] + 1]):
            a, column = rows.values[cell], rows.places[cell]
            first, last = columns.starts[column], columns.starts[column + 1]
            places, values = columns.places[first:last], columns.values[first:last]
            for i in range(len(places)):
                line[np.uint32(places[i])] += abs(a - values[i]) - abs(a) - abs(values[i])


@kernel
def add_sparse_differences(
    rows: Lines, targets: Array, pairs: Pairs, own: Array, loads: Array, sums: Array
) -> None:
    """Add each column's differences to `sums`, and each row's shares to `loads`.

    `own` is scratch, a zero for each column, and is left so.
    """
    for t in range(len(targets)):
        first, last = rows.starts[targets[t]], rows.starts[targets[t] + 1]
        for cell in range(first, last):
            own[rows.places[cell]] = rows.values[cell]
        summed = 0.0
        for pair in range(pairs.starts[t], pairs.starts[t + 1]):
            row, share = pairs.rows[pair], pairs.shares[pair]
            summed, loads[row] = summed + share, loads[row] + share
            for cell in range(rows.starts[row], rows.starts[row + 1]):
                column = np.uint32(rows.places[cell])
                sums[column] += share * (abs(own[column] - rows.values[cell]) - abs(own[column]))
        loads[targets[t]] += summed
        for cell in range(first, last):
            sums[rows.places[cell]] += summed * abs(rows.values[cell])
            own[rows.places[cell]] = 0.0
