"""Columns sorted once and collapsed to their distinct values.

NumPy's vectorised sort does the sorting, on keys that pack a value's leading bits above its
position. That takes less than half the time of `argsort`, and leaves tied rows in row order.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, step

_LAST_KEY = np.iinfo(np.int64).max
_MISSING_KEY = 0x7FF8 << 48  # above infinity
_SHORT = 64  # a sparse column this short is not worth a call to NumPy
_LONG = 1024  # beyond this, packing drops enough bits to be worth a look at the column's range
_WIDEST_COUNT = 1 << 16
_LOOK = 256  # keys compared at a time, in the search for a tie


class Block(NamedTuple):
    """Some columns, each as its groups of equal values in rising order.

    Column j has the groups `columns[j]:columns[j + 1]`. Group g has the value `values[g]` and the
    rows `rows[offsets[g]:offsets[g + 1]]`. Missing cells, if any, are the last group, of value NaN.
    The group of value zero lists no rows: they are all the others, and its totals come from
    subtraction. So a dense and a sparse column give the same block, and both cost their non-zeros.
    """

    rows: Array  # uint32
    offsets: Array  # uint32, one more than there are groups
    values: Array  # float64; level codes in a categorical column
    columns: Array  # int64, one more than there are columns
    zero: Array  # int64 a column: its group of value zero, or -1
    categorical: Array  # bool a column
    n_rows: int


class _Keys(NamedTuple):
    keys: Array  # a cell
    starts: Array  # of each column's cells
    listed: Array  # a column: its non-zero cells
    mask: int  # the bits of a key that hold a position


def sort_columns(
    cells: Array, starts: Array, cell_rows: Array | None, n_rows: int, categorical: Array
) -> Block:
    """Sort columns whose float64 cells are `cells[starts[j]:starts[j + 1]]`.

    `cell_rows` (int64) gives each cell's row, or is None if every column holds all rows.
    """
    n_columns, cells = len(categorical), read_only(cells)
    keys = np.empty(len(cells), np.int64)
    listed, unsorted = np.empty(n_columns, np.int64), np.empty(n_columns, np.bool_)
    packed = _Keys(keys, starts, listed, (1 << n_rows.bit_length()) - 1)
    short = 1 if cell_rows is None else _SHORT
    scratch = np.empty(min(n_rows, _WIDEST_COUNT) + _SHORT + 3, np.int64)
    _pack_keys(cells, cells.view(np.int64), short, packed, unsorted, scratch)
    pending = np.flatnonzero(unsorted)
    if cell_rows is None and 2 * len(pending) > n_columns:
        keys.reshape(n_columns, n_rows)[:, : listed.max()].sort(axis=1)
    else:
        for start, count in zip(starts[pending].tolist(), listed[pending].tolist(), strict=True):
            keys[start : start + count].sort()

    n_listed = int(listed.sum())
    block = Block(
        np.empty(n_listed, np.uint32),
        np.empty(n_listed + n_columns + 1, np.uint32),
        np.empty(n_listed + n_columns),
        np.empty(n_columns + 1, np.int64),
        np.empty(n_columns, np.int64),
        np.array(categorical),
        n_rows,
    )
    n_groups = _collapse(cells, keys[:0] if cell_rows is None else cell_rows, packed, block)
    offsets, values = block.offsets[: n_groups + 1], block.values[:n_groups]
    if 2 * n_groups < n_listed:  # let the unused room go
        offsets, values = offsets.copy(), values.copy()
    return block._replace(offsets=offsets, values=values)


def read_only(array: Array) -> Array:
    """A view that cannot be written. Users' arrays may be so, and numba compiles for each kind."""
    view = array.view()
    view.flags.writeable = False
    return view


@bare_kernel
def holds_infinity(block: Block) -> bool:
    found = False
    for j in range(len(block.zero)):
        first, last = block.columns[j], block.columns[j + 1] - 1
        for group in (first, max(first, last - 1), last):
            found |= np.isinf(block.values[group])
    return found


@step
def ordered_bits(bits: int) -> int:
    """A float's bits as an integer that sorts as the float does."""
    return bits ^ ((bits >> 63) & _LAST_KEY)


@bare_kernel
def _pack_keys(
    cells: Array, bits: Array, short: int, packed: _Keys, unsorted: Array, scratch: Array
) -> None:
    """Write a key for each non-zero cell at the front of its column's span of `keys`."""
    keys, starts, listed, mask = packed
    for j in range(len(listed)):
        first, last = starts[j], starts[j + 1]
        column, column_bits, out = cells[first:last], bits[first:last], keys[first:last]
        count = _count_sort(column, scratch, out)
        unsorted[j] = False
        if count < 0:
            count = 0
            low, shift = _stretch(column, column_bits) if len(column) > _LONG else (0, 0)
            for i in range(len(column)):
                key = (ordered_bits(column_bits[i]) - low) << shift
                out[i] = ((key if column[i] == column[i] else _MISSING_KEY) & ~mask) | i
                count += column[i] != 0
            if count < len(column):
                count = 0
                for i in range(len(column)):
                    out[as_unsigned(count)] = out[i]
                    count += column[i] != 0
            unsorted[j] = count > short
            if not unsorted[j]:
                _place_by_rank(out[:count], scratch)
        for i in range(count, len(column)):
            out[i] = _LAST_KEY
        listed[j] = count


@step
def _stretch(column: Array, bits: Array) -> tuple[int, int]:
    """What to subtract and shift by, to make values such as 1e9 + x differ in leading bits."""
    low, high = _LAST_KEY, -_LAST_KEY
    for i in range(len(column)):
        key, listed = ordered_bits(bits[i]), abs(column[i]) > 0
        low, high = min(low, key if listed else _LAST_KEY), max(high, key if listed else -_LAST_KEY)
    if (low < 0) != (high < 0):
        return 0, 0
    shift = 0
    while shift < 60 and (high - low) >> (60 - shift) == 0:
        shift += 1
    return low, shift


@step
def _place_by_rank(keys: Array, scratch: Array) -> None:
    """Sort a few distinct keys by counting the smaller ones, which takes no branches."""
    padded = scratch[: -(-len(keys) // 16) * 16]
    for i in range(len(padded)):
        padded[i] = keys[i] if i < len(keys) else _LAST_KEY
    for i in range(len(keys)):
        key, smaller = padded[i], 0
        for other in range(len(padded)):
            smaller += padded[other] < key
        keys[as_unsigned(smaller)] = key


@step
def _count_sort(column: Array, tally: Array, keys: Array) -> int:
    """Sort small whole numbers by counting. Returns the non-zeros, or -1 for any other column."""
    low = high = 0.0
    for value in column:
        if np.floor(value) < value:
            return -1
        low = value if value < low else low
        high = value if value > high else high
    if high - low > min(len(column), _WIDEST_COUNT):
        return -1
    missing, zero = int(high - low) + 1, int(-low)
    for bucket in range(missing + 1):
        tally[bucket] = 0
    for value in column:
        tally[as_unsigned(value - low if value == value else missing)] += 1
    n_zeros, tally[zero] = tally[zero], 0
    count = 0
    for bucket in range(missing + 1):
        tally[bucket], count = count, count + tally[bucket]
    tally[zero] = len(column) - n_zeros  # behind the listed cells, which spares a branch
    for i, value in enumerate(column):
        place = as_unsigned(value - low if value == value else missing)
        keys[as_unsigned(tally[place])] = (as_signed(place) << 32) | i
        tally[place] += 1
    return count


@step
def _shell_sort(column: Array, mask: int, keys: Array) -> None:
    """Order keys by the full values they point to, missing last, then by position."""
    gap = 1
    while 9 * gap < len(keys):
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, len(keys)):
            key, value = keys[i], column[keys[i] & mask]
            while i >= gap:
                other = column[keys[i - gap] & mask]
                if not (other > value if abs(other - value) > 0 else keys[i - gap] > key):
                    break
                keys[i] = keys[i - gap]
                i -= gap
            keys[i] = key
        gap //= 3


@step
def _mend(column: Array, mask: int, keys: Array, rows: Array, values: Array) -> None:
    """Sort each run of keys whose values are out of order in the bits that packing dropped."""
    end = 1
    while end < len(keys):
        if values[end] < values[end - 1]:
            start, leading = end - 1, keys[end] & ~mask
            while start > 0 and keys[start - 1] & ~mask == leading:
                start -= 1
            while end < len(keys) and keys[end] & ~mask == leading:
                end += 1
            _shell_sort(column, mask, keys[start:end])
            _look_up(column, mask, keys[start:end], rows[start:], values[start:])
        end += 1


@step
def _look_up(column: Array, mask: int, keys: Array, rows: Array, values: Array) -> None:
    """In a loop of its own, the processor can wait for many cells of a long column at once."""
    for i in range(len(keys)):
        rows[i] = keys[i] & mask
    for i in range(len(keys)):
        values[i] = column[rows[i]]


@step
def _all_apart(mask: int, keys: Array) -> bool:
    """Whether the keys' leading bits alone show that no two values are equal."""
    for start in range(1, len(keys), _LOOK):
        before, after = keys[start - 1 :], keys[start : start + _LOOK]
        alike = 0
        for i in range(len(after)):
            alike += (before[i] ^ after[i]) & ~mask == 0
        if alike:
            return False
    return True


@step
def _group(column: Array, mask: int, keys: Array, entry: int, group: int, block: Block) -> int:
    """Write one column's rows and groups, and count the groups."""
    rows, offsets, values = block.rows[entry:], block.offsets[group:], block.values[group:]
    _look_up(column, mask, keys, rows, values)
    if _all_apart(mask, keys):
        for i in range(len(keys)):
            offsets[i] = entry + i
        return len(keys)
    before, after, falls = values, values[1 : len(keys)], 0
    for i in range(len(after)):
        falls += after[i] < before[i]
    if falls:
        _mend(column, mask, keys, rows, values)
    count, previous = 0, np.nan
    for i in range(len(keys)):
        value = values[i]
        offsets[as_unsigned(count)], values[as_unsigned(count)] = entry + i, value
        count += (value != previous) & ((previous == previous) | (i == 0))
        previous = value
    return count


@bare_kernel
def _collapse(cells: Array, cell_rows: Array, packed: _Keys, block: Block) -> int:
    keys, starts, listed, mask = packed
    entry = group = as_signed(0)
    for j in range(len(listed)):
        column = cells[starts[j] : starts[j + 1]]
        own = keys[starts[j] : starts[j] + listed[j]]
        rows, offsets, values = block.rows[entry:], block.offsets[group:], block.values[group:]
        count = _group(column, mask, own, entry, group, block)
        if len(cell_rows):
            for i in range(listed[j]):
                rows[i] = cell_rows[starts[j] + rows[i]]
        entry += listed[j]
        block.columns[j], block.zero[j] = group, -1
        if listed[j] < block.n_rows:
            place, offsets[count] = count, entry
            while place > 0 and not values[place - 1] < 0:
                values[place], offsets[place] = values[place - 1], offsets[place - 1]
                place -= 1
            values[place], block.zero[j] = 0.0, group + place
            count += 1
        group += count
    block.columns[len(listed)], block.offsets[group] = group, entry
    return group
