"""The core operation: score a table's columns under some draws, block by block."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.method import BaseMethod, Scores
from featrank._kernels.core.sorting import Block
from featrank._parallel import Broadcast, Runner, check_interrupt
from featrank._parallel.memory import release_freed
from featrank._parallel.runner import Outcome
from featrank._resampling.draws import Draws

Visit = Callable[[Block], Any]


# Freeing one large array makes glibc keep smaller ones for reuse (its dynamic mmap threshold, in
# mallopt(3)). Otherwise each block's arrays get new pages, which costs as much as sorting them.
np.empty(30 << 20, np.uint8)


class Engine(Broadcast):
    """Runs methods over one table. With `keep`, sorted blocks serve later calls too."""

    def __init__(self, table: Table, runner: Runner, keep: bool = False) -> None:
        self.table, self.runner = table, runner
        sizes = table.sizes()
        self._reach = np.cumsum(sizes + budgets.EMPTY_COLUMN_CELLS)
        self._kept: dict[tuple[int, int], Block] | None = None
        self._spans: list[slice] = []
        if keep and self._reach[-1] <= runner.memory.most(budgets.KEPT_CELLS, budgets.CELL_BYTES):
            self._kept = {}
        self._block_cells = runner.memory.most(table.block_cells, budgets.FITTED_CELL_BYTES)
        self._largest = int(sizes.max(initial=min(self._block_cells, sizes.sum())))

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.table, self.runner, self._kept is not None)  # a worker sorts its own

    def take(self, columns: np.ndarray, keep: bool = False) -> Engine:
        """An engine for some of the columns."""
        return Engine(self.table.take(columns), self.runner, keep)

    def batches(self, n_draws: int, draw: Draws) -> Iterator[slice]:
        """Runs of draws that are small enough to build and score at once."""
        n_rows, n_columns = self.table.n_rows, self.table.n_columns
        n_rows *= 1 if draw.design.plain else budgets.NULL_MODEL_ROWS
        wanted = min(budgets.DRAW_CELLS // n_rows, budgets.HELD_SCORES // n_columns)
        each = budgets.CLASS_ROW_BYTES * n_rows + budgets.SCORE_BYTES * n_columns
        size = self.runner.memory.most(wanted, each, share=1 / 8)  # callers hold two runs at times
        return (slice(start, min(start + size, n_draws)) for start in range(0, n_draws, size))

    def check_fits(self, methods: Sequence[BaseMethod], draws: Draws) -> None:
        """Refuse methods that cannot run in the memory there is, even on one thread."""
        table, memory, leaves = self.table, self.runner.memory, _leaves(methods)
        row = budgets.CLASS_ROW_BYTES if draws.n_classes else budgets.NUMBER_ROW_BYTES
        least = self._task_bytes(leaves) + budgets.COLUMN_BYTES * table.n_columns
        least += row * table.n_rows
        shape = f"{table.n_rows:,} rows by {table.n_columns:,} columns"
        memory.require_overhead(least, f"Scoring {shape}", "Allow more, or use part of the table.")
        for leaf in leaves:
            memory.require(
                leaf.memory(table, draws[:1]),
                f"{leaf} on {shape}",
                "Allow more memory, or first keep the best columns by a method that scores "
                "one at a time, such as info_gain or lr.",
            )

    def score(
        self, methods: Sequence[BaseMethod], draws: Draws, details: bool = False
    ) -> list[Scores]:
        """Each method's scores. A method that several others build on runs once."""
        return self.score_and_visit(methods, draws, details, None)[0]

    def score_and_visit(
        self, methods: Sequence[BaseMethod], draws: Draws, details: bool, visit: Visit | None
    ) -> tuple[list[Scores], list[Any]]:
        """As `score`, and what `visit` makes of each block while it is sorted."""
        self.check_fits(methods, draws)
        forms = {leaf: leaf.form(draws) for leaf in _leaves(methods)}
        by_block = {leaf: form for leaf, form in forms.items() if leaf.reads_blocks}
        for form, own in by_block.values():
            form.prepare(own)
        blocks = []
        if effort := len(draws) * len(by_block) + (visit is not None):
            shared = (list(by_block.values()), details, visit)
            task_bytes = self._task_bytes(list(by_block))
            blocks = self._map_blocks(_score_block, shared, effort, task_bytes)
        found = {
            leaf: form.finish(Scores.join([each[i] for each, _ in blocks], 1), own)
            for i, (leaf, (form, own)) in enumerate(by_block.items())
        }
        for leaf, (form, own) in forms.items():
            if not leaf.reads_blocks:
                found[leaf] = self._score_table(form, own, details)
        scores = [_combined(method, found, draws, details) for method in methods]
        return scores, [visited for _, visited in blocks]

    def _task_bytes(self, methods: Sequence[BaseMethod]) -> int:
        fitted = any(method.cross_validated for method in methods)
        cell = budgets.FITTED_CELL_BYTES if fitted else budgets.COUNTED_CELL_BYTES
        return cell * self._largest + self.table.load_bytes

    def _score_table(self, method: BaseMethod, draws: Draws, details: bool) -> Scores:
        cluster, count = self.runner.cluster, self.table.n_columns
        shared = (self, method, draws, details)
        if cluster is not None and method.per_column:
            runs = np.array_split(np.arange(count), min(count, max(16 * cluster.slots, 1)))
            parts = self.runner.map(_score_columns, runs, *shared, label="Fitting", remote=True)
            return Scores.join(parts, 1)
        if method.many_draws or len(draws) == 1:
            return method.score(self, draws, details)
        task_bytes = method.memory(self.table, draws[:1]) + self._task_bytes([])
        runner = self.runner.within_memory(task_bytes)
        return Scores.join(runner.map(_score_draw, range(len(draws)), *shared, label="Ranking"), 0)

    def map_blocks(
        self, task: Callable[..., Outcome], *shared: Any, effort: int = 1
    ) -> list[Outcome]:
        """`task(*shared, block)` for each block, in column order.

        `effort` is about how many passes the task makes over a block. No answer may depend on
        which columns share a block.
        """
        return self._map_blocks(task, shared, effort, self._task_bytes([]))

    def _map_blocks(
        self, task: Callable[..., Outcome], shared: tuple[Any, ...], effort: int, task_bytes: int
    ) -> list[Outcome]:
        runner = self.runner.within_memory(task_bytes)
        if runner.width > 1 and self.table.n_rows >= budgets.TRIMMED_ROWS:
            release_freed()
        slots = runner.n_jobs if runner.cluster is None else max(runner.cluster.slots, 1)
        # Heavy work gets more, smaller tasks, which keeps threads and the progress bar even.
        cells = int(self._reach[-1])
        wanted = min(cells * effort // budgets.THREAD_WORK, 16 * slots)
        spans = self._spans or self._cut(max(-(-cells // self._block_cells), wanted))
        if self._kept is not None:
            self._spans = spans

        # A task takes a run of blocks where reading, or sending the task, has a cost to repay.
        n_tasks = len(spans)
        if runner.cluster is not None:
            size = budgets.WORKER_WORK * max(1, slots // 16)  # or the scheduler could not keep up
            n_tasks = min(max(cells * effort // size, 4 * slots), 64 * slots)
        elif self.table.load_cells:
            n_tasks = max(-(-cells // self.table.load_cells), min(wanted, 4 * slots * effort))
        n_tasks = min(n_tasks, len(spans))
        edges = [len(spans) * i // n_tasks for i in range(n_tasks + 1)]
        runs = [spans[start:stop] for start, stop in pairwise(edges)]
        label = "Scoring columns"
        done = runner.map(_on_blocks, runs, self, task, shared, label=label, remote=True)
        return [outcome for run in done for outcome in run]

    def blocks(self, spans: Sequence[slice]) -> Iterator[Block]:
        """The blocks of consecutive spans. A table on disk is read ahead, several at a time."""
        part, first, last = self.table, 0, 0
        for number, span in enumerate(spans):
            check_interrupt()
            key = span.start, span.stop
            if self._kept is not None and key in self._kept:
                yield self._kept[key]
                continue
            if self.table.load_cells and span.stop > last:
                first, last = span.start, self._end_of_load(spans[number:])
                del part  # or two loads would be held at once
                part = self.table.loaded(slice(first, last))
            block = part.sorted(slice(span.start - first, span.stop - first))
            if self._kept is not None:
                self._kept[key] = block
            yield block
            del block

    def _end_of_load(self, spans: Sequence[slice]) -> int:
        before = self._reach[spans[0].start - 1] if spans[0].start else 0
        stops = np.array([span.stop for span in spans])
        # A little more than a load, so that a task of about that size needs only one.
        reach = before + self.table.load_cells + self._block_cells
        return int(stops[self._reach[stops - 1] <= reach].max(initial=stops[0]))

    def _cut(self, count: int) -> list[slice]:
        """About `count` runs of columns, with near-equal numbers of cells."""
        count = min(count, self.table.n_columns)
        shares = np.arange(1, count) * (self._reach[-1] / count) + 0.5
        inner = np.searchsorted(self._reach, np.ceil(shares).astype(np.int64))
        edges = sorted({0, *inner.tolist(), self.table.n_columns})
        return [slice(*pair) for pair in pairwise(edges)]


def _leaves(methods: Sequence[BaseMethod]) -> list[BaseMethod]:
    found = (leaf for method in methods for leaf in _leaves(method.parts()) or [method])
    return list(dict.fromkeys(found))


def _combined(
    method: BaseMethod, found: dict[BaseMethod, Scores], draws: Draws, details: bool
) -> Scores:
    if method in found:
        return found[method]
    parts = [_combined(part, found, draws, details) for part in method.parts()]
    return method.combine(parts, draws, details)


def _on_blocks(
    engine: Engine, task: Callable[..., Outcome], shared: tuple[Any, ...], spans: Sequence[slice]
) -> list[Outcome]:
    outcomes = []
    for block in engine.blocks(spans):
        outcomes.append(task(*shared, block))
        del block  # before the next is sorted
    return outcomes


def _score_block(
    forms: Sequence[tuple[BaseMethod, Draws]], details: bool, visit: Visit | None, block: Block
) -> tuple[list[Scores], Any]:
    families: dict[tuple[Callable[..., list[Scores]], Draws], list[BaseMethod]] = {}
    for method, draws in forms:
        families.setdefault((method.score_together, draws), []).append(method)
    found = {
        (method, draws): scores
        for (together, draws), family in families.items()
        for method, scores in zip(family, together(family, block, draws, details), strict=True)
    }
    return [found[form] for form in forms], visit and visit(block)


def _score_draw(
    engine: Engine, method: BaseMethod, draws: Draws, details: bool, draw: int
) -> Scores:
    return method.score(engine, draws[draw : draw + 1], details and draw == 0)


def _score_columns(
    engine: Engine, method: BaseMethod, draws: Draws, details: bool, columns: np.ndarray
) -> Scores:
    return engine.take(columns).score([method], draws, details)[0]
