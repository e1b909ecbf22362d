"""Relief's differences between rows of a dense table, one run of columns at a time.

Numbers are scaled to 0..1 and differ by their gap; levels differ by 0 or 1. A missing number is
as far from the other cell as it could be, and a missing level differs by 1 - 1/levels.
"""

from typing import NamedTuple

from featrank._kernels.core.jit import Array, as_unsigned, bare_kernel, step
from featrank._kernels.core.lanes import (
    DOUBLES,
    Lanes,
    aligned,
    load,
    load_doubles,
    splat,
    store,
    where,
)
from featrank._kernels.core.row_sets import count_shared
from featrank._kernels.relief.neighbours import Pairs

ROWS = 4 * DOUBLES  # a panel of distances is padded to a multiple of this many rows
TARGETS = 4  # and of this many targets
NUMERIC = -1.0  # in `blanks`
_DEPTH = 64  # columns packed at once, to stay in the first-level cache
Four = tuple[Lanes, Lanes, Lanes, Lanes]


class ScaledCells(NamedTuple):
    """A run of columns, by row and padded to whole vectors. The rest have an entry a column."""

    values: Array  # float64 and scaled; or float32 or uint8, to be scaled on the way in
    origins: Array
    spans: Array
    blanks: Array  # what a missing level differs by, or NUMERIC
    gaps: Array  # how many cells are missing


class Pass(NamedTuple):
    """Which distances to find. Both lists of rows are padded with repeats to a multiple of ROWS."""

    targets: Array
    rows: Array
    upper: bool  # the rows start with the targets, and pairs below that diagonal may be skipped
    panel: Array  # (targets, rows), which the kernels add to
    room: Array  # from `packing_room`


def packing_room(n_targets: int) -> Array:
    """Scratch for the distance kernels: a pack of rows, then packs of targets, each with sums."""
    return aligned((2 + n_targets // ROWS) * (_DEPTH + 1), ROWS).reshape(-1, _DEPTH + 1, ROWS)


@bare_kernel
def transpose(source: Array, lines: Array, out: Array, start: int, count: int) -> None:
    """`out[i, start + j] = source[j, lines[i]]` for `count` values of j."""
    whole = count - count % DOUBLES
    for j in range(0, whole, DOUBLES):
        some = source[j:]
        for i in range(len(lines)):
            line, row = as_unsigned(lines[i]), out[i, start + j :]
            for lane in range(DOUBLES):
                row[lane] = some[lane, line]
    for j in range(whole, count):
        for i in range(len(lines)):
            out[i, start + j] = source[j, lines[i]]


@bare_kernel
def survey(values: Array, low: Array, high: Array, gaps: Array) -> None:
    """Each column's extremes and number of missing cells."""
    n, width = values.shape
    for top in range(0, n, _DEPTH):
        for first in range(0, width, DOUBLES):
            least, most, missing = load(low, first), load(high, first), load(gaps, first)
            for i in range(top, min(top + _DEPTH, n)):
                value = load(values, i * width + first)
                least, most = _smaller(value, least), where(value > most, value, most)
                missing += where(value == value, splat(0.0), 1.0)
            store(low, first, least)
            store(high, first, most)
            store(gaps, first, missing)


@bare_kernel
def scale(values: Array, low: Array, high: Array, blanks: Array, strays: Array) -> None:
    """Scale the numeric columns in place. An empty column becomes zeros.

    `strays` becomes positive for the columns with any value but 0, 1/2 and 1.
    """
    n, width = values.shape
    for top in range(0, n, _DEPTH):
        for first in range(0, width, DOUBLES):
            least, most, stray = load(low, first), load(high, first), load(strays, first)
            span = most * 0.5 - least * 0.5  # halves, because a range can overflow
            span = where(load(blanks, first) < 0.0, where(span > 0.0, span, 0.5), 0.5)
            for i in range(top, min(top + _DEPTH, n)):
                value = (load(values, i * width + first) * 0.5 - least * 0.5) / span
                store(values, i * width + first, where(least <= most, value, 0.0))
                off = abs(value * (value - 0.5) * (value - 1.0))
                stray = where(off > stray, off, stray)
            store(strays, first, stray)


@step
def _smaller(a: Lanes, b: Lanes) -> Lanes:
    return where(a < b, a, b)


@step
def _known_gap(a: Lanes, b: Lanes) -> Lanes:
    return _smaller(abs(a - b), splat(1.0))


@step
def _any_gap(a: Lanes, b: Lanes, blank: Lanes) -> Lanes:
    gap, known = abs(a - b), where(a == a, a, b)
    farthest = where(known == known, where(known > 0.5, known, 1.0 - known), 1.0)
    return where(gap == gap, _smaller(gap, splat(1.0)), where(blank < 0.0, farthest, blank))


@step
def _pack(cells: ScaledCells, rows: Array, first: int, columns: Array, packed: Array) -> None:
    """Turn some rows on their side, so that a vector holds one scaled column of several rows."""
    for start in range(0, ROWS, TARGETS):
        a, b = cells.values[rows[first + start]], cells.values[rows[first + start + 1]]
        c, d = cells.values[rows[first + start + 2]], cells.values[rows[first + start + 3]]
        for j in range(len(columns)):
            column, out = as_unsigned(columns[j]), packed[j, start:]
            out[0], out[1], out[2], out[3] = a[column], b[column], c[column], d[column]
    if cells.values.itemsize < 8:
        for j in range(len(columns)):
            origin, span = cells.origins[columns[j]], cells.spans[columns[j]]
            for at in range(j * ROWS, (j + 1) * ROWS, DOUBLES):
                store(packed, at, (load(packed, at) - origin) / span)


@step
def _fill(packed: Array, depth: int) -> None:
    """Put 1/2 in missing cells, and in the last line the rows' sums with 1/2 more for each."""
    for start in range(0, ROWS, DOUBLES):
        sums = splat(0.0)
        for j in range(depth):
            value = load(packed, j * ROWS + start)
            sums += where(value == value, value, 1.0)
            store(packed, j * ROWS + start, where(value == value, value, 0.5))
        store(packed, _DEPTH * ROWS + start, sums)


@step
def _load_four(array: Array, start: int) -> Four:
    return (
        load_doubles(array, start),
        load_doubles(array, start + DOUBLES),
        load_doubles(array, start + 2 * DOUBLES),
        load_doubles(array, start + 3 * DOUBLES),
    )


@step
def _store_four(array: Array, start: int, x: Four) -> None:
    store(array, start, x[0])
    store(array, start + DOUBLES, x[1])
    store(array, start + 2 * DOUBLES, x[2])
    store(array, start + 3 * DOUBLES, x[3])


@step
def _overlap(sums: Four, own: float, x: Four, one: float) -> Four:
    a = splat(own)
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


@step
def _reach(job: Pass, first: int) -> int:
    return min(first + ROWS, len(job.panel)) if job.upper else len(job.panel)


@bare_kernel
def add_number_distances(cells: ScaledCells, columns: Array, one: float, job: Pass) -> None:
    """Add the differences in some numeric columns.

    |a - b| = a + b - 2 min(a, b) leaves two operations a pair, and sixteen sums stay in registers.
    A missing cell needs no test: it is the value 1/2, and 1/2 further from every row.
    `one` is 1.0: multiplying by it moves the additions off the units that take the minima.
    """
    panel, packed, width = job.panel, job.room[0], len(job.rows)
    for offset in range(0, len(columns), _DEPTH):
        some = columns[offset : offset + _DEPTH]
        for first in range(0, len(job.targets), ROWS):
            _pack(cells, job.targets, first, some, job.room[1 + first // ROWS])
            _fill(job.room[1 + first // ROWS], len(some))
        for first in range(0, width, ROWS):
            if job.upper and first + ROWS <= len(panel):
                packed = job.room[1 + first // ROWS]
            else:
                packed = job.room[0]
                _pack(cells, job.rows, first, some, packed)
                _fill(packed, len(some))
            for t in range(0, _reach(job, first), TARGETS):
                own = job.room[1 + t // ROWS, :, t % ROWS :]
                a = b = c = d = (splat(0.0), splat(0.0), splat(0.0), splat(0.0))
                for j in range(len(some)):
                    x = _load_four(packed, j * ROWS)
                    a, b = _overlap(a, own[j, 0], x, one), _overlap(b, own[j, 1], x, one)
                    c, d = _overlap(c, own[j, 2], x, one), _overlap(d, own[j, 3], x, one)
                at, sums = t * width + first, _load_four(packed, _DEPTH * ROWS)
                _settle(panel, at, own[_DEPTH, 0], sums, a)
                _settle(panel, at + width, own[_DEPTH, 1], sums, b)
                _settle(panel, at + 2 * width, own[_DEPTH, 2], sums, c)
                _settle(panel, at + 3 * width, own[_DEPTH, 3], sums, d)


@bare_kernel
def add_distances_in_order(cells: ScaledCells, columns: Array, job: Pass) -> None:
    """Add the differences in columns of any kind, strictly one column after another."""
    packed, width = job.room[0], len(job.rows)
    for offset in range(0, len(columns), _DEPTH):
        some = columns[offset : offset + _DEPTH]
        for first in range(0, len(job.targets), ROWS):
            _pack(cells, job.targets, first, some, job.room[1 + first // ROWS])
        for first in range(0, width, ROWS):
            _pack(cells, job.rows, first, some, packed)
            for t in range(_reach(job, first)):
                own = job.room[1 + t // ROWS, :, t % ROWS]
                s0, s1, s2, s3 = _load_four(job.panel, t * width + first)
                for j in range(len(some)):
                    a, column = splat(own[j]), as_unsigned(some[j])
                    x0, x1, x2, x3 = _load_four(packed, j * ROWS)
                    if cells.gaps[column] == 0:
                        s0, s1 = s0 + _known_gap(a, x0), s1 + _known_gap(a, x1)
                        s2, s3 = s2 + _known_gap(a, x2), s3 + _known_gap(a, x3)
                    else:
                        blank = splat(cells.blanks[column])
                        s0, s1 = s0 + _any_gap(a, x0, blank), s1 + _any_gap(a, x1, blank)
                        s2, s3 = s2 + _any_gap(a, x2, blank), s3 + _any_gap(a, x3, blank)
                _store_four(job.panel, t * width + first, (s0, s1, s2, s3))


@bare_kernel
def add_bit_distances(bits: Array, lengths: Array, job: Pass) -> None:
    """Add the differences in columns of 0, 1/2 and 1, held as that many halves in two bits.

    Twice the smaller of two cells is then the bits they share.
    """
    for first in range(0, len(job.rows), ROWS):
        for t in range(_reach(job, first)):
            own, length, line = bits[job.targets[t]], lengths[job.targets[t]], job.panel[t, first:]
            for j in range(ROWS):
                row = as_unsigned(job.rows[as_unsigned(first + j)])
                line[j] += length + lengths[row] - count_shared(own, bits[row])


@bare_kernel
def sum_differences(
    cells: ScaledCells, plain: int, targets: Array, pairs: Pairs, sums: Array
) -> None:
    """Fill `sums`, which start at zero, with each column's differences times the shares.

    The first `plain` columns, a multiple of ROWS, are complete and numeric.
    """
    values, width = cells.values, len(sums)
    for t in range(len(targets)):
        rows = pairs.rows[pairs.starts[t] : pairs.starts[t + 1]]
        shares = pairs.shares[pairs.starts[t] :]
        for j in range(0, plain, ROWS):
            a0, a1, a2, a3 = _load_four(values, targets[t] * width + j)
            s0, s1, s2, s3 = _load_four(sums, j)
            for i in range(len(rows)):
                b0, b1, b2, b3 = _load_four(values, int(rows[i]) * width + j)
                s0, s1 = s0 + abs(a0 - b0) * shares[i], s1 + abs(a1 - b1) * shares[i]
                s2, s3 = s2 + abs(a2 - b2) * shares[i], s3 + abs(a3 - b3) * shares[i]
            _store_four(sums, j, (s0, s1, s2, s3))
        for j in range(plain, width, DOUBLES):
            origin, factor = load(cells.origins, j), 1.0 / load(cells.spans, j)
            a = (load_doubles(values, targets[t] * width + j) - origin) * factor
            blank, s0 = load(cells.blanks, j), load(sums, j)
            for i in range(len(rows)):
                b = (load_doubles(values, int(rows[i]) * width + j) - origin) * factor
                s0 += _any_gap(a, b, blank) * shares[i]
            store(sums, j, s0)
    for j in range(plain):
        sums[j] /= cells.spans[j]
