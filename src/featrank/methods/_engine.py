"""The core operation: score a table's columns under some draws, block by block."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from featrank._data.draws import Draws
from featrank._data.tables import Table
from featrank._kernels.sorting import Block
from featrank._parallel import Runner
from featrank.methods._base import ColumnMethod, Method, Scores, TableMethod

Outcome = TypeVar("Outcome")

_BLOCK_CELLS = 1 << 17  # a block and its scratch stay in the processor's cache
_SMALLEST_TASK = 1 << 15  # cells times draws times methods: less is not worth a thread
_COLUMN_OVERHEAD = 8  # what an empty column costs, in cells
_DRAW_CELLS = 1 << 22  # rows times draws held at once
_KEPT_CELLS = 1 << 25  # sorted cells kept between calls, at up to 16 bytes each

# Freeing one large array makes glibc keep smaller ones for reuse (its dynamic mmap threshold, in
# mallopt(3)). Otherwise each block's arrays get new pages, which costs as much as sorting them.
np.empty(30 << 20, np.uint8)


class Engine:
    """Runs methods over one table. With `keep`, sorted blocks serve later calls too."""

    def __init__(self, table: Table, runner: Runner, keep: bool = False) -> None:
        self.table, self.runner = table, runner
        self._reach = np.cumsum(table.sizes() + _COLUMN_OVERHEAD)
        self._kept: dict[tuple[int, int], Block] | None = None
        self._spans: list[slice] = []
        if keep and self._reach[-1] <= _KEPT_CELLS:
            self._kept = {}

    def take(self, columns: np.ndarray, keep: bool = False) -> Engine:
        """An engine for some of the columns."""
        return Engine(self.table.take(columns), self.runner, keep)

    def batches(self, n_draws: int) -> Iterator[slice]:
        """Runs of draws that are small enough to build and score at once."""
        size = max(1, _DRAW_CELLS // self.table.n_rows)
        return (slice(start, min(start + size, n_draws)) for start in range(0, n_draws, size))

    def score(self, methods: Sequence[Method], draws: Draws, details: bool = False) -> list[Scores]:
        """Each method's scores. A method that several others build on runs once."""
        leaves = list(dict.fromkeys(leaf for method in methods for leaf in _leaves(method)))
        by_column = [leaf for leaf in leaves if isinstance(leaf, ColumnMethod)]
        found: dict[Method, Scores] = {}
        if by_column:
            for method in by_column:
                method.prepare(draws)
            effort = len(draws) * len(by_column)
            blocks = self.map_blocks(_score_block, by_column, draws, details, effort=effort)
            found = {leaf: Scores.join([block[leaf] for block in blocks], 1) for leaf in by_column}
        for leaf in leaves:
            if isinstance(leaf, TableMethod):
                found[leaf] = self._score_table(leaf, draws, details)

        def resolve(method: Method) -> Scores:
            if method in found:
                return found[method]
            return method.combine([resolve(part) for part in method.parts()], draws, details)

        return [resolve(method) for method in methods]

    def _score_table(self, method: TableMethod, draws: Draws, details: bool) -> Scores:
        if method.many_draws or len(draws) == 1:
            return method.score(self, draws, details)
        shared = (self, method, draws, details)
        each = self.runner.map(_score_draw, range(len(draws)), *shared, label="Ranking")
        return Scores.join(each, 0)

    def map_blocks(
        self, task: Callable[..., Outcome], *shared: Any, effort: int = 1
    ) -> list[Outcome]:
        """`task(*shared, block)` for each block, in column order.

        `effort` is about how many passes the task makes over a block. No answer may depend on
        which columns share a block.
        """
        if self._kept is None or not self._spans:
            self._spans = self._plan(effort)
        return self.runner.map(_on_block, self._spans, self, task, shared, label="Scoring columns")

    def block(self, span: slice) -> Block:
        if self._kept is None:
            return self.table.sorted(span)
        if (span.start, span.stop) not in self._kept:
            self._kept[span.start, span.stop] = self.table.sorted(span)
        return self._kept[span.start, span.stop]

    def _plan(self, effort: int) -> list[slice]:
        """Runs of columns with near-equal numbers of cells."""
        cells = int(self._reach[-1])
        # Heavy work gets more, smaller tasks, which keeps threads and the progress bar even.
        wanted = min(cells * effort // _SMALLEST_TASK, 16 * self.runner.n_jobs)
        count = min(max(-(-cells // _BLOCK_CELLS), wanted), self.table.n_columns)
        inner = np.searchsorted(self._reach, np.arange(1, count) * (cells / count) + 0.5)
        edges = sorted({0, *inner.tolist(), self.table.n_columns})
        return [slice(*pair) for pair in pairwise(edges)]


def _leaves(method: Method) -> list[Method]:
    return [leaf for part in method.parts() for leaf in _leaves(part)] or [method]


def _on_block(
    engine: Engine, task: Callable[..., Outcome], shared: tuple[Any, ...], span: slice
) -> Outcome:
    return task(*shared, engine.block(span))


def _score_block(
    methods: Sequence[ColumnMethod], draws: Draws, details: bool, block: Block
) -> dict[ColumnMethod, Scores]:
    families: dict[Callable[..., list[Scores]], list[ColumnMethod]] = {}
    for method in methods:
        families.setdefault(method.score_together, []).append(method)
    return {
        method: scores
        for together, family in families.items()
        for method, scores in zip(family, together(family, block, draws, details), strict=True)
    }


def _score_draw(
    engine: Engine, method: TableMethod, draws: Draws, details: bool, draw: int
) -> Scores:
    return method.score(engine, draws[draw : draw + 1], details and draw == 0)
