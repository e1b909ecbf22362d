"""A sorted column under one draw, reduced to the weight of each class at each value."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, step
from featrank._kernels.core.sorting import Block

DUST = 1e-11  # what subtracting fractional weights can leave behind, as a share of their sum
_LARGEST_TABLE = 22  # bits


class Tally(NamedTuple):
    """Scratch for one column. Segment s is the entries `ends[s]:ends[s + 1]`.

    A segment starts as one value that the draw holds; `merge_runs` may join several.
    """

    label: Array  # an entry's class
    mass: Array  # an entry's weight, always positive
    ends: Array
    rank: Array  # how many of the draw's values lie before a segment
    source: Array  # the block's group for each of the draw's values
    level: Array  # a segment's bin
    absent: Array  # the weight of each class among the missing cells
    sums: Array  # three spare rows of a number a class
    table: Array  # for `xlogx`


class LabelledRows(NamedTuple):
    y: Array
    weights: Array
    totals: Array  # by class


def new_tally(block: Block, n_classes: int) -> Tally:
    entries = int(np.diff(block.offsets[block.columns]).max()) + n_classes + 1
    groups = int(np.diff(block.columns).max()) + 2
    indices = (np.zeros(groups, np.uint32) for _ in range(4))
    sums = np.empty(n_classes), np.empty((3, n_classes)), xlogx_table(block.n_rows)
    return Tally(np.empty(entries, np.uint16), np.empty(entries), *indices, *sums)  # type: ignore[call-arg]


def xlogx_table(n_rows: int) -> Array:
    """x log2(x) for the whole numbers up to at least `n_rows`, within reason."""
    return _table(min(max(n_rows.bit_length(), 12), _LARGEST_TABLE))


@lru_cache(maxsize=2)
def _table(bits: int) -> Array:
    table = np.empty(1 << bits)
    _fill_table(table)
    return table


@bare_kernel
def _fill_table(table: Array) -> None:
    # By the code that serves other numbers, so that no score depends on the table's size.
    for x in range(len(table)):
        table[x] = xlogx(float(x), table[:0])


@step
def xlogx(x: float, table: Array) -> float:
    whole = as_signed(x)
    if whole == x and 0 <= whole < len(table):
        return table[whole]
    return x * np.log2(x) if x > 0 else 0.0


@step
def _count_classes(rows: Array, y: Array, weights: Array, once: bool, sums: Array) -> None:
    if len(sums) == 2 and not once:  # in registers
        first = second = 0.0
        for row in rows:
            share = weights[row] * y[row]
            first += weights[row] - share
            second += share
        sums[0], sums[1] = first, second
        return
    for c in range(len(sums)):
        sums[c] = 0.0
    for row in rows:
        sums[y[row]] += np.sign(weights[row]) if once else weights[row]


@step
def tally_column(block: Block, j: int, draw: LabelledRows, once: bool, tally: Tally) -> int:
    """Fill `tally` and count its segments. With `once`, every row that is present weighs 1."""
    y, weights, totals = draw
    label, mass, ends, sums = tally.label, tally.mass, tally.ends, tally.sums[0]
    rows, offsets, n_classes = block.rows, block.offsets, len(totals)
    first, last, zero = block.columns[j], block.columns[j + 1], block.zero[j]
    end = offsets[last]
    if block.values[last - 1] != block.values[last - 1]:
        last -= 1
    _count_classes(rows[offsets[last] : end], y, weights, once, tally.absent)

    count = entry = zero_segment = as_signed(0)  # a literal would compile callees twice
    for group in range(first, last):
        begun = entry
        start, stop = offsets[as_unsigned(group)], offsets[as_unsigned(group + 1)]
        if 0 < stop - start <= n_classes:
            while start < stop:
                row = rows[as_unsigned(start)]
                label[as_unsigned(entry)] = y[row]
                mass[as_unsigned(entry)] = 1.0 if once else weights[row]
                entry += weights[row] > 0
                start += np.uint32(1)
        else:
            _count_classes(rows[start:stop], y, weights, once, sums)
            if group == zero:
                zero_segment = count
            for c in range(n_classes):
                label[entry], mass[entry] = c, sums[c]
                entry += (sums[c] > 0) | (group == zero)
        ends[as_unsigned(count + 1)], tally.source[as_unsigned(count)] = entry, group
        count += entry > begun
    if zero >= 0:
        count = _fill_zero(tally, count, zero_segment, totals)
    for segment in range(count + 1):
        tally.rank[segment] = segment
    return count


@step
def _fill_zero(tally: Tally, count: int, segment: int, totals: Array) -> int:
    """Give the zeros the weight that no other cell has, and close up the room left over."""
    label, mass, ends, rest = tally.label, tally.mass, tally.ends, tally.sums[0]
    for c in range(len(totals)):
        rest[c] = totals[c] - tally.absent[c]
    for entry in range(ends[count]):
        rest[label[entry]] -= mass[entry]
    place = as_signed(ends[segment])
    for c in range(len(totals)):
        label[place], mass[place] = c, rest[c]
        place += rest[c] > DUST * totals[c]
    gap, empty = ends[segment + 1] - place, as_signed(place == ends[segment])
    if gap:
        for entry in range(place, ends[count] - gap):
            label[entry], mass[entry] = label[entry + gap], mass[entry + gap]
        for later in range(segment, count - empty):
            ends[later + 1] = ends[later + 1 + empty] - gap
            tally.source[later] = tally.source[later + empty]
    return int(count - empty)


@step
def merge_runs(tally: Tally, count: int) -> int:
    """Join neighbouring segments of one and the same class: no best cut falls between them."""
    label, mass, ends = tally.label, tally.mass, tally.ends
    kept = place = start = as_signed(0)
    previous, run = -1, 0.0
    for segment in range(count):
        stop = as_signed(ends[segment + 1])
        if stop - start == 1:  # without a branch on the class, which noise would mispredict
            own = label[as_unsigned(start)]
            same = as_signed(own == previous)
            kept, place, run = kept - same, place - same, run * same + mass[as_unsigned(start)]
            label[as_unsigned(place)], mass[as_unsigned(place)] = own, run
            place, previous = place + 1, own
        else:
            for entry in range(start, stop):
                label[place], mass[place] = label[entry], mass[entry]
                place += 1
            previous = -1
        kept, start = kept + 1, stop
        ends[as_unsigned(kept)], tally.rank[as_unsigned(kept)] = place, segment + 1
    return int(kept)


@step
def add_segments(tally: Tally, low: int, high: int, sums: Array) -> float:
    """Add the class weights of the segments `low:high` to `sums`, and return their sum."""
    weight = 0.0
    for entry in range(tally.ends[low], tally.ends[high]):
        sums[tally.label[entry]] += tally.mass[entry]
        weight += tally.mass[entry]
    return weight


@step
def clear(sums: Array) -> None:
    for c in range(len(sums)):
        sums[c] = 0.0


@step
def add_to(sums: Array, other: Array, factor: float) -> None:
    for c in range(len(sums)):
        sums[c] += factor * other[c]
