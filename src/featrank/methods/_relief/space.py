"""A table's rows as points: how far apart they are, and in which columns.

Work comes in strips of target rows, so no n x n matrix exists for large n. How it is cut depends
on the table alone, and parts are summed in order, so threads cannot change a result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.engine import Engine
from featrank._kernels.core.lanes import DOUBLES, aligned, padded
from featrank._kernels.core.sorting import Block
from featrank._kernels.relief import dense, sparse
from featrank._kernels.relief.neighbours import Pairs
from featrank._parallel import Runner, check_interrupt
from featrank._parallel.steps import spans
from featrank.methods._relief.tiles import Tile, by_row, joined_bits, make_tile, rounding_noise


class Distances(NamedTuple):
    panel: np.ndarray  # (targets, rows), both padded
    noise: float  # the variance that rounding the input gives a distance


def space_of(engine: Engine, rows: np.ndarray, n_targets: int, in_order: bool) -> Space:
    """Some `rows` of a table. With `in_order`, distances are summed column by column."""
    if _stays_sparse(engine.table, in_order):
        return SparseSpace(engine, rows)
    return DenseSpace(engine, rows, n_targets, in_order)


def least_bytes(table: Table, n_rows: int, in_order: bool) -> int:
    """About what one thread needs for some of the rows, with nothing kept between strips."""
    strip = _strip_bytes(table, n_rows)
    if _stays_sparse(table, in_order):
        return strip + 64 * int(table.sizes().sum())
    return strip + 32 * table.n_rows * min(_tile_width(table, n_rows), table.n_columns)


def keepable_bytes(table: Table, n_rows: int) -> int:
    """The most that is held of a table. One too tall to repay reading for each strip is held."""
    whole = 9 * n_rows * padded(table.n_columns, DOUBLES)
    if_tall = 16 * int(table.sizes().sum()) * (n_rows >= budgets.KEPT_TILE_ROWS)
    return min(whole, max(budgets.KEPT_TILE_BYTES, if_tall))


def _longest_strip(n_rows: int) -> int:
    return max(budgets.PANEL_CELLS // n_rows, budgets.SHORTEST_STRIP)


def _strip_bytes(table: Table, n_rows: int) -> int:
    entries = n_rows * min(n_rows, _longest_strip(n_rows))
    return 24 * entries + 128 * n_rows + 64 * table.n_columns


def _stays_sparse(table: Table, in_order: bool) -> bool:
    stored = table.sizes().sum() / (table.n_rows * table.n_columns)
    return stored < budgets.SPARSE_SHARE and not in_order and not table.levels


def _tile_width(table: Table, n_rows: int) -> int:
    width = min(max(budgets.BLOCK_CELLS // n_rows, 64), budgets.PANEL_CELLS // table.n_rows)
    return max(DOUBLES, width // 64 * 64 or width // DOUBLES * DOUBLES)


def in_sequence(
    runner: Runner, task: Callable[..., Any], items: Sequence[Any], *shared: Any
) -> Iterator[Any]:
    """The outcomes in the order of `items`, each as soon as those before it are done."""
    if len(items) == 1:  # which leaves the progress bar to the work inside
        yield task(*shared, items[0])
        return
    waiting, position = {}, 0
    for done, outcome in runner.completed(task, items, *shared, label="Finding neighbours"):
        waiting[done] = outcome
        while position in waiting:
            yield waiting.pop(position)
            position += 1


def new_panel(n_targets: int, n_rows: int) -> np.ndarray:
    return aligned(padded(n_targets, dense.TARGETS), padded(n_rows, dense.ROWS))


class DenseSpace:
    def __init__(self, engine: Engine, rows: np.ndarray, n_targets: int, in_order: bool) -> None:
        self.table, self.rows = engine.table, rows
        self.runner = engine.runner.local.within_memory(
            least_bytes(self.table, len(rows), in_order)
        )
        self.n_rows, self.in_order = len(rows), in_order
        self.n_columns = n_columns = self.table.n_columns
        self.mirrors = n_columns >= budgets.MIRRORED_COLUMNS  # each distance is found only once
        self._blanks = np.full(padded(n_columns, DOUBLES), dense.NUMERIC)
        for j, levels in self.table.levels.items():
            self._blanks[j] = 1 - 1 / max(len(levels), 1)

        width = _tile_width(self.table, self.n_rows)
        self._spans = [slice(j, min(j + width, n_columns)) for j in range(0, n_columns, width)]
        count = len(self._spans) if in_order else -(-budgets.TASK_COLUMNS // width)
        numbers = range(len(self._spans))
        self.tasks = [numbers[first : first + count] for first in numbers[::count]]

        self._kept: list[Tile] = []
        self.strip = _longest_strip(self.n_rows)
        if n_targets > min(self.strip, 2 * budgets.STRIP_ROWS):
            self._keep()
        if len(self._kept) == len(self._spans):
            # Fewer columns cost less to pack, and a shorter panel stays in the cache.
            self.strip = min(self.strip, budgets.STRIP_ROWS, padded(n_columns, dense.ROWS))

    def _keep(self) -> None:
        """Hold the tiles that fit."""
        room = self.runner.memory.most(keepable_bytes(self.table, self.n_rows), 1)
        narrow = self.n_rows * self.n_columns > budgets.WIDENED_CELLS
        kept = []
        for tile in in_sequence(
            self.runner, DenseSpace._tile, range(len(self._spans)), self, narrow
        ):
            room -= tile.cells.values.nbytes + (tile.bits.packed.nbytes if tile.bits else 0)
            if room < 0:
                break
            kept.append(tile)
        self._kept = kept

    def _columns(self, number: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        span = self._spans[number]
        blanks = self._blanks[span.start : padded(span.stop, DOUBLES)]
        return self.table.dense(span), self.rows, blanks

    def _tile(self, narrow: bool, number: int) -> Tile:
        if number < len(self._kept):
            return self._kept[number]
        as_bits = self.n_columns >= budgets.BIT_COLUMNS and not self.in_order
        return make_tile(
            *self._columns(number), in_order=self.in_order, as_bits=as_bits, narrow=narrow
        )

    def distances(self, targets: np.ndarray, upper: bool = False) -> Distances:
        """With `upper`, only from each of some consecutive targets to the rows after it."""
        parts = in_sequence(self.runner, DenseSpace._distances, self.tasks, self, targets, upper)
        panel, noise = next(parts)
        for part in parts:
            panel += part.panel
            noise += part.noise
        return Distances(panel, noise)

    def _distances(self, targets: np.ndarray, upper: bool, numbers: range) -> Distances:
        first = targets[0] if upper else 0
        panel = new_panel(len(targets), self.n_rows - first)
        panel.fill(0.0)
        rows = np.arange(first, first + panel.shape[1])
        rows[self.n_rows - first :] = self.n_rows - 1
        targets = targets.take(np.arange(padded(len(targets), dense.ROWS)), mode="clip")
        job = dense.Pass(targets, rows, upper, panel, dense.packing_room(len(targets)))
        noise, bits = 0.0, []
        for number in numbers:
            check_interrupt()
            tile = self._tile(False, number)
            noise += tile.noise
            bits += [tile.bits] if tile.bits else []
            if len(tile.numeric):
                dense.add_number_distances(tile.cells, tile.numeric, 1.0, job)
            if len(tile.others):
                dense.add_distances_in_order(tile.cells, tile.others, job)
        if bits:
            dense.add_bit_distances(*joined_bits(bits), job)
        return Distances(panel, noise)

    def differences(self, targets: np.ndarray, lists: Sequence[Pairs]) -> np.ndarray:
        """For each list of pairs and each column, the sum of differences times shares."""
        parts = self.runner.map(DenseSpace._differences, self.tasks, self, targets, lists)
        return np.hstack([sums for part in parts for sums in part])[:, : self.n_columns]

    def _differences(
        self, targets: np.ndarray, lists: Sequence[Pairs], numbers: range
    ) -> list[np.ndarray]:
        found = []
        for number in numbers:
            kept = number < len(self._kept)
            cells = self._kept[number].cells if kept else by_row(*self._columns(number))[0]
            odd = np.flatnonzero((cells.gaps > 0) | (cells.blanks >= 0))
            plain = int(odd[0] if len(odd) else len(cells.gaps)) // dense.ROWS * dense.ROWS
            found.append(np.zeros((len(lists), len(cells.gaps))))
            for pairs, sums in zip(lists, found[-1], strict=True):
                check_interrupt()
                dense.sum_differences(cells, plain, targets, pairs, sums)
        return found


class SparseSpace:
    mirrors = False
    tasks = (None,)  # its columns are not shared out

    def __init__(self, engine: Engine, rows: np.ndarray) -> None:
        from scipy.sparse import csc_array

        self.n_rows, self.n_columns = len(rows), engine.table.n_columns
        self.strip = min(_longest_strip(self.n_rows), budgets.STRIP_ROWS)
        self.runner = engine.runner.local.within_memory(_strip_bytes(engine.table, self.n_rows))
        position = np.full(engine.table.n_rows, -1, np.int32)
        position[rows] = np.arange(self.n_rows)
        parts = engine.map_blocks(_scaled_block, position, self.n_rows)
        counts, places, values, missing, low, high = map(np.concatenate, zip(*parts, strict=True))
        del parts
        starts = np.concatenate(([0], counts.cumsum()))
        self._noise = rounding_noise(low, high)
        self._columns = sparse.Lines(starts, places, values)
        narrow = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        by_row = csc_array((values, places, narrow), (self.n_rows, self.n_columns)).tocsr()
        self._rows = sparse.Lines(
            by_row.indptr.astype(np.int64), by_row.indices.astype(np.int32, copy=False), by_row.data
        )
        cells = np.flatnonzero(missing)
        self._missing = places[cells], np.searchsorted(starts, cells, side="right") - 1
        self._lengths = np.bincount(places, np.abs(values), self.n_rows).astype(np.float64)
        self._lengths += np.bincount(places[cells], minlength=self.n_rows) / 2

    def distances(self, targets: np.ndarray, upper: bool = False) -> Distances:
        panel = new_panel(len(targets), self.n_rows)
        rows = self._rows
        for run in spans(np.full(len(targets), len(rows.values)), budgets.SPARSE_STEP_WORK):
            sparse.sparse_distances(rows, self._columns, self._lengths, targets[run], panel[run])
        return Distances(panel, self._noise)

    def differences(self, targets: np.ndarray, lists: Sequence[Pairs]) -> np.ndarray:
        sums, own = np.zeros((len(lists), self.n_columns)), np.zeros(self.n_columns)
        for pairs, out in zip(lists, sums, strict=True):
            loads = np.zeros(self.n_rows)
            costs = np.diff(pairs.starts) * (len(self._rows.values) / self.n_rows)
            for run in spans(costs, budgets.SPARSE_STEP_WORK):
                some = pairs._replace(starts=pairs.starts[run.start :])
                sparse.add_sparse_differences(self._rows, targets[run], some, own, loads, out)
            rows, columns = self._missing
            np.add.at(out, columns, loads[rows] / 2)
        return sums


Space = DenseSpace | SparseSpace


def _scaled_block(position: np.ndarray, n_rows: int, block: Block) -> tuple[np.ndarray, ...]:
    size, width = len(block.rows), len(block.zero)
    out = sparse.Lines(np.empty(width + 1, np.int64), np.empty(size, np.int32), np.empty(size))
    missing, extremes = np.empty(size, np.bool_), np.empty((2, width))
    sparse.scale_block(block, position, n_rows, out, missing, extremes)
    end = out.starts[-1]
    return np.diff(out.starts), out.places[:end], out.values[:end], missing[:end], *extremes
