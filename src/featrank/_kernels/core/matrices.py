"""From a (rows, columns) array of any real type and layout to float64 columns, or to a Block."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel
from featrank._kernels.core.sorting import Block

_TILE = 64  # columns of bytes counted together: one cache line of a row
_FEWEST_ROWS = 64  # fewer do not repay a tally of 256 values for each column
_LINE = 8


def as_columns(matrix: Array) -> Array:
    """Contiguous float64 of shape (columns, rows). It is a view if `matrix` is already that."""
    across = matrix.dtype in (np.float64, np.float32) and matrix.strides[1] == matrix.itemsize
    if not (across and _is_plain(matrix) and matrix.shape[1] >= _LINE):
        return np.require(matrix.T, np.float64, ("C", "A", "E"))
    cells = np.empty(matrix.shape[::-1])
    _transpose(_flat(matrix), matrix.strides[0] // matrix.itemsize, cells)
    return cells


def counts_as_bytes(matrix: Array) -> bool:
    """Whether `sort_bytes` takes this array."""
    return matrix.itemsize == 1 and len(matrix) >= _FEWEST_ROWS and _is_plain(matrix)


def sort_bytes(matrix: Array, categorical: Array) -> Block:
    """Sort columns of int8, uint8 or bool by counting, where they lie, with no wider copy."""
    n_rows, n_columns = matrix.shape
    cells, (down, across) = _flat(matrix).view(np.uint8), matrix.strides
    # Neighbours in a tile are counted in turn, so that no count waits for the one before it.
    width = _TILE if across < down else _LINE
    tallies = np.zeros((-(-n_columns // width), 256, width), np.uint32)
    _count_bytes(cells, down, across, n_rows, n_columns, tallies)
    n_groups = int(np.count_nonzero(tallies))
    n_listed = matrix.size - int(tallies[:, 0].sum(dtype=np.int64))
    block = Block(
        np.empty(n_listed + 1, np.uint32),  # the last takes the zeros' rows, which spares a branch
        np.empty(n_groups + 1, np.uint32),
        np.empty(n_groups),
        np.empty(n_columns + 1, np.int64),
        np.empty(n_columns, np.int64),
        np.array(categorical),
        n_rows,
    )
    _lay_out_groups(tallies, -128 if matrix.dtype.kind == "i" else 0, block)
    _list_rows(cells, down, across, tallies, block)
    return block._replace(rows=block.rows[:-1])


def _is_plain(matrix: Array) -> bool:
    return matrix.size > 0 and min(matrix.strides) > 0 and matrix.flags.aligned


def _flat(matrix: Array) -> Array:
    """All memory from the first cell to the last, so that every layout is one type to numba."""
    reach = sum((n - 1) * stride for n, stride in zip(matrix.shape, matrix.strides, strict=True))
    return as_strided(matrix, (reach // matrix.itemsize + 1,), (matrix.itemsize,), writeable=False)


@bare_kernel
def _transpose(flat: Array, down: int, cells: Array) -> None:
    """A few rows at a time, so that both sides move through whole cache lines."""
    n_columns, n_rows = cells.shape
    whole = n_rows - n_rows % _LINE
    for first in range(0, whole, _LINE):
        for j in range(n_columns):
            for i in range(_LINE):
                cells[j, as_unsigned(first + i)] = flat[as_unsigned((first + i) * down + j)]
    for i in range(whole, n_rows):
        for j in range(n_columns):
            cells[j, as_unsigned(i)] = flat[as_unsigned(i * down + j)]


@bare_kernel
def _count_bytes(
    cells: Array, down: int, across: int, n_rows: int, n_columns: int, tallies: Array
) -> None:
    width = tallies.shape[2]
    for tile in range(len(tallies)):
        tally, count = tallies[tile], min(width, n_columns - tile * width)
        for i in range(n_rows):
            first = i * down + tile * width * across
            for j in range(count):
                tally[cells[as_unsigned(first + j * across)], j] += 1


@bare_kernel
def _lay_out_groups(tallies: Array, lowest: int, block: Block) -> None:
    """Write the groups, and turn each count into the place of its group's first row."""
    width = tallies.shape[2]
    entry = group = 0
    for j in range(len(block.zero)):
        tally = tallies[j // width, :, j % width]
        block.columns[j], block.zero[j] = group, -1
        left, value = block.n_rows, lowest
        while left:
            count = as_signed(tally[value & 255])
            if count:
                block.offsets[group], block.values[group] = entry, value
                if value:
                    tally[value & 255] = entry
                    entry += count
                else:
                    tally[0], block.zero[j] = len(block.rows) - 1, group
                group += 1
                left -= count
            value += 1
    block.columns[len(block.zero)], block.offsets[group] = group, entry


@bare_kernel
def _list_rows(cells: Array, down: int, across: int, tallies: Array, block: Block) -> None:
    width, rows = tallies.shape[2], block.rows
    for tile in range(len(tallies)):
        places, count = tallies[tile], min(width, len(block.zero) - tile * width)
        for i in range(block.n_rows):
            first = i * down + tile * width * across
            for j in range(count):
                value = cells[as_unsigned(first + j * across)]
                place = places[value, j]
                rows[place] = i
                places[value, j] = place + (value != 0)
