"""Relief's differences between rows of a dense table, one run of columns at a time.

Numbers are scaled to 0..1 and differ by their gap; levels differ by 0 or 1. A missing number is
as far from the other cell as it could be, and a missing level differs by 1 - 1/levels.
"""

from __future__ import annotations

import numpy as np

from featrank._kernels.jit import Array, kernel, step
from featrank._kernels.lanes import DOUBLES, Lanes, load, spread, store, where
from featrank._kernels.relief_neighbours import Pairs

ROWS = 4 * DOUBLES  # a panel of distances is padded to a multiple of this many rows
TARGETS = 4  # and of this many targets
NUMERIC = -1.0  # in `blanks`
_DEPTH = 64  # columns packed at once, to stay in the first-level cache
Four = tuple[Lanes, Lanes, Lanes, Lanes]


def aligned(height: int, width: int) -> Array:
    """An empty array that starts on a cache line: a vector across two lines costs two loads."""
    room = np.empty(height * width + DOUBLES)
    start = -room.ctypes.data // 8 % DOUBLES
    return room[start : start + height * width].reshape(height, width)


def packing_room() -> Array:
    """Scratch for the distance kernels."""
    return aligned(_DEPTH, ROWS)


@kernel
def scale_columns(
    columns: Array, rows: Array, blanks: Array, cells: Array, low: Array, high: Array, gaps: Array
) -> None:
    """Write some `rows` of `columns` (columns, rows) to `cells` (rows, whole vectors), scaled.

    Also gives each column's extremes and number of missing cells. An empty column becomes zeros.
    """
    n, width = cells.shape
    for first in range(0, width, DOUBLES):
        count = min(DOUBLES, len(columns) - first)
        for i in range(n):
            store(cells, i * width + first, spread(0.0))
            row, out = np.uint64(rows[i]), cells[i, first:]
            for j in range(count):
                out[j] = columns[np.uint64(first + j), row]
        least, most, missing = spread(np.inf), spread(-np.inf), spread(0.0)
        for i in range(n):
            value = load(cells, i * width + first)
            least, most = where(value < least, value, least), where(value > most, value, most)
            missing += where(value == value, spread(0.0), 1.0)
        store(low, first, least)
        store(high, first, most)
        store(gaps, first, missing)
        # Halves, because the range of two finite numbers can overflow.
        span = most * 0.5 - least * 0.5
        span = where(load(blanks, first) < 0.0, where(span > 0.0, span, 0.5), 0.5)
        for i in range(n):
            value = (load(cells, i * width + first) * 0.5 - least * 0.5) / span
            store(cells, i * width + first, where(least <= most, value, 0.0))


@step
def _smaller(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@step
def _known_gap(a: Lanes, b: Lanes) -> Lanes:
    return _smaller(abs(a - b), spread(1.0))


@step
def _any_gap(a: Lanes, b: Lanes, blank: Lanes) -> Lanes:
    gap, known = abs(a - b), where(a == a, a, b)
    farthest = where(known == known, where(known > 0.5, known, 1.0 - known), 1.0)
    return where(gap == gap, _smaller(gap, spread(1.0)), where(blank < 0.0, farthest, blank))


@step
def _pack(cells: Array, first: int, columns: Array, packed: Array) -> None:
    """Turn a run of rows on its side, so that a vector holds one column of several rows."""
    for i in range(ROWS):
        row = cells[min(first + i, len(cells) - 1)]
        for j in range(len(columns)):
            packed[j, i] = row[np.uint64(columns[j])]


@step
def _fill(packed: Array, depth: int, start: int) -> Lanes:
    """Put 1/2 in missing cells, and sum the rows with 1/2 more for each of those."""
    sums = spread(0.0)
    for j in range(depth):
        value = load(packed, j * ROWS + start)
        sums += where(value == value, value, 1.0)
        store(packed, j * ROWS + start, where(value == value, value, 0.5))
    return sums


@step
def _load_four(array: Array, start: int) -> Four:
    return (
        load(array, start),
        load(array, start + DOUBLES),
        load(array, start + 2 * DOUBLES),
        load(array, start + 3 * DOUBLES),
    )


@step
def _store_four(array: Array, start: int, x: Four) -> None:
    store(array, start, x[0])
    store(array, start + DOUBLES, x[1])
    store(array, start + 2 * DOUBLES, x[2])
    store(array, start + 3 * DOUBLES, x[3])


@step
def _overlap(sums: Four, own: float, x: Four, one: float) -> Four:
    a = spread(own)
    return (
        sums[0] + _smaller(a, x[0]) * one,
        sums[1] + _smaller(a, x[1]) * one,
        sums[2] + _smaller(a, x[2]) * one,
        sums[3] + _smaller(a, x[3]) * one,
    )


@step
def _settle(panel: Array, start: int, own: float, others: Four, shared: Four) -> None:
    so_far = _load_four(panel, start)
    sums = (
        so_far[0] + (others[0] + own - 2.0 * shared[0]),
        so_far[1] + (others[1] + own - 2.0 * shared[1]),
        so_far[2] + (others[2] + own - 2.0 * shared[2]),
        so_far[3] + (others[3] + own - 2.0 * shared[3]),
    )
    _store_four(panel, start, sums)


@kernel
def add_number_distances(
    cells: Array,
    columns: Array,
    targets: Array,
    upper: bool,
    one: float,
    packed: Array,
    panel: Array,
) -> None:
    """Add to `panel` (targets, rows) the differences in some numeric columns.

    |a - b| = a + b - 2 min(a, b) leaves two operations a pair, and sixteen sums stay in registers.
    A missing cell needs no test: it is the value 1/2, and 1/2 further from every row.
    `one` is 1.0: multiplying by it moves the additions off the units that take the minima.
    With `upper`, the targets are consecutive, the panel starts at the first of them, and pairs
    below its diagonal may be skipped.
    """
    own, own_sums = np.empty((len(targets), _DEPTH)), np.empty(len(targets))
    row_sums, width = np.empty(ROWS), panel.shape[1]
    skipped = targets[0] if upper else 0
    for offset in range(0, len(columns), _DEPTH):
        some = columns[offset : offset + _DEPTH]
        for t in range(len(targets)):
            row, total = cells[targets[t]], 0.0
            for j in range(len(some)):
                value = row[np.uint64(some[j])]
                own[t, j] = value if value == value else 0.5
                total += value if value == value else 1.0
            own_sums[t] = total
        for first in range(0, width, ROWS):
            _pack(cells, skipped + first, some, packed)
            for start in range(0, ROWS, DOUBLES):
                store(row_sums, start, _fill(packed, len(some), start))
            for t in range(0, min(first + ROWS, len(targets)) if upper else len(targets), TARGETS):
                four = own[t:]
                a = b = c = d = (spread(0.0), spread(0.0), spread(0.0), spread(0.0))
                for j in range(len(some)):
                    x = _load_four(packed, j * ROWS)
                    a, b = _overlap(a, four[0, j], x, one), _overlap(b, four[1, j], x, one)
                    c, d = _overlap(c, four[2, j], x, one), _overlap(d, four[3, j], x, one)
                at, sums = t * width + first, _load_four(row_sums, np.int64(0))
                _settle(panel, at, own_sums[t], sums, a)
                _settle(panel, at + width, own_sums[t + 1], sums, b)
                _settle(panel, at + 2 * width, own_sums[t + 2], sums, c)
                _settle(panel, at + 3 * width, own_sums[t + 3], sums, d)


@kernel
def add_distances_in_order(
    cells: Array,
    columns: Array,
    blanks: Array,
    gaps: Array,
    targets: Array,
    upper: bool,
    packed: Array,
    panel: Array,
) -> None:
    """Add to `panel` the differences in columns of any kind, strictly one column after another."""
    width, skipped = panel.shape[1], targets[0] if upper else 0
    for offset in range(0, len(columns), _DEPTH):
        some = columns[offset : offset + _DEPTH]
        for first in range(0, width, ROWS):
            _pack(cells, skipped + first, some, packed)
            for t in range(min(first + ROWS, len(targets)) if upper else len(targets)):
                row = cells[targets[t]]
                s0, s1, s2, s3 = _load_four(panel, t * width + first)
                for j in range(len(some)):
                    column = np.uint64(some[j])
                    a, blank = spread(row[column]), spread(blanks[column])
                    x0, x1, x2, x3 = _load_four(packed, j * ROWS)
                    if gaps[column] == 0:
                        s0, s1 = s0 + _known_gap(a, x0), s1 + _known_gap(a, x1)
                        s2, s3 = s2 + _known_gap(a, x2), s3 + _known_gap(a, x3)
                    else:
                        s0, s1 = s0 + _any_gap(a, x0, blank), s1 + _any_gap(a, x1, blank)
                        s2, s3 = s2 + _any_gap(a, x2, blank), s3 + _any_gap(a, x3, blank)
                _store_four(panel, t * width + first, (s0, s1, s2, s3))


@kernel
def add_differences(
    cells: Array, blanks: Array, complete: bool, targets: Array, pairs: Pairs, sums: Array
) -> None:
    """Add to `sums` each column's differences over the pairs, times their pulls."""
    width = cells.shape[1]
    for t in range(len(targets)):
        own = targets[t] * width
        for pair in range(pairs.starts[t], pairs.starts[t + 1]):
            other, pull = np.int64(pairs.rows[pair]) * width, pairs.pulls[pair]
            for j in range(0, width, DOUBLES):
                a, b = load(cells, own + j), load(cells, other + j)
                gap = _known_gap(a, b) if complete else _any_gap(a, b, load(blanks, j))
                store(sums, j, load(sums, j) + gap * pull)
