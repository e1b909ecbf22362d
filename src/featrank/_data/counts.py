"""Sequencing counts: knowing them, and putting samples of unequal depth on one log scale."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import ArrayTable, Columns, SparseTable, Table
from featrank._errors import InputError
from featrank._kernels.core.sorting import Block
from featrank._parallel.steps import spans

ENOUGH = 10  # reads, from which a cell's logarithm says more of the gene than of the depth
_FEWEST_GENES, _FEWEST_STEADY = 100, 20
_SHALLOW_READS, _SHALLOW_ROWS = 4, 50  # most stored cells are below it, in at least as many rows
_FEWEST_CELLS = 10  # in which a gene of a shallow table must be seen
_REFERENCE_GENES = 200, 2000  # the commonest, whose ratios have the least sampling noise
_DOMINANT = 0.01  # of all reads: a gene with more would sway the totals


def _sample(table: Table) -> Iterator[np.ndarray]:
    """(columns, rows) from each of a few runs of numeric columns, spread over the table."""
    numeric = np.flatnonzero(~table.categorical)
    wanted = min(budgets.GLANCED_COLUMNS, max(budgets.GLANCED_CELLS // table.n_rows, 128))
    rows = slice(None, None, max(table.n_rows // budgets.GLANCED_ROWS, 1))
    for run in np.array_split(numeric, 16):
        run = run[: -(-wanted // 16)]
        for span in spans(np.full(len(run), table.n_rows), budgets.SCANNED_CELLS):
            yield table.raw(run[span])[:, rows].copy()


def looks_like_counts(table: Table) -> bool:
    """Whether the cells are evidently raw reads, unlike words, pixels, spectra or genotypes."""
    numeric = np.flatnonzero(~table.categorical)
    if len(numeric) < _FEWEST_GENES or not _are_whole(table.raw(numeric[:1])):
        return False
    parts = []
    for part in _sample(table):
        if not _are_whole(part):
            return False
        parts.append(part)
    cells = np.vstack(parts)
    means, variances = cells.mean(axis=1), cells.var(axis=1)
    order = np.argsort(means)[np.count_nonzero(means == 0) :]
    if len(order) < _FEWEST_GENES / 2:
        return False
    rare, common = order[: len(order) // 5], order[-max(len(order) // 50, 3) :]

    def usual(some: np.ndarray, power: int) -> float:
        return float(np.median(variances[some] / means[some] ** power))

    return bool(
        means[common].mean() >= 3 * np.median(means[order])  # genes differ widely in abundance
        and (usual(rare, 1) <= 3 or usual(rare, 2) <= 2)  # rare ones are close to Poisson
        and usual(common, 1) > 1.2  # common ones vary more,
        and usual(common, 2) < 5  # but are in most rows
        and cells.sum(axis=0).var() > 1.5 * variances.sum()  # and all follow the depth
    )


def _are_whole(cells: np.ndarray) -> bool:
    return bool(cells.min() >= 0 and cells.max() < 1e15 and (cells == np.rint(cells)).all())


def _runs(table: Table) -> Iterator[slice]:
    return spans(table.sizes() + 1, max(budgets.SCANNED_CELLS, table.load_cells))


def _pieces(table: Table) -> Iterator[tuple[slice, np.ndarray, np.ndarray, np.ndarray]]:
    """Runs of columns, each with the rows, columns and values of its non-zero cells."""
    for span in _runs(table):
        part = table.loaded(span)
        if isinstance(part, SparseTable):
            stored = part.matrix.tocoo()
            held = stored.data != 0
            rows, columns, values = stored.row[held], stored.col[held], stored.data[held]
        else:
            cells = part.raw(slice(None))
            columns, rows = np.nonzero(cells)
            values = cells[columns, rows]
        yield span, rows, columns, values.astype(np.float64)


class Reference(NamedTuple):
    """The genes by which a row's depth is measured."""

    genes: np.ndarray
    by_logs: bool  # by their geometric mean, and not by their sum
    typical: float = 1.0

    def sizes(self, table: Table) -> np.ndarray:
        if self.by_logs:
            return np.asarray(
                np.exp(np.log(table.raw(self.genes) + 0.5).mean(axis=0)) / self.typical
            )
        totals = np.zeros(table.n_rows)
        for _, rows, _, values in _pieces(table.take(self.genes)):
            totals += np.bincount(rows, values, table.n_rows)
        return np.maximum(totals, 1.0) / self.typical


class Depths(NamedTuple):
    reference: Reference
    sizes: np.ndarray  # each row's depth, relative to the typical one
    shallow: bool  # most counts are too small for scaling to remove the depth, as in single cells
    enough: np.ndarray  # for each column, whether it has the counts to be tested
    rule: str  # what the others lack


def measure_depths(table: Table, present: np.ndarray, smallest: int) -> Depths:
    """Size factors, and the genes that could show in a class of `smallest` of the present rows."""
    n_rows, sums, seen, small = table.n_rows, *np.zeros((2, table.n_columns)), 0
    for span, _, columns, values in _pieces(table):
        wrong = columns[~(values > 0) | np.isinf(values) | table.categorical[span][columns]]
        if len(wrong):
            raise InputError(
                f"With counts=True every cell must be a count, but column "
                f"{table.names[span.start + wrong[0]]!r} has text, or a negative or missing cell. "
                "Leave the column out or name it in adjust; for values that are already "
                "normalised, leave out counts."
            )
        width = span.stop - span.start
        sums[span], seen[span] = (
            np.bincount(columns, values, width),
            np.bincount(columns, None, width),
        )
        small += int(np.count_nonzero(values < _SHALLOW_READS))
    shallow = bool(2 * small > seen.sum() and n_rows >= _SHALLOW_ROWS)
    steady = np.flatnonzero((seen == n_rows) & (sums >= ENOUGH * n_rows))
    if shallow or len(steady) < _FEWEST_STEADY:
        usual = sums <= max(_DOMINANT, 10 / max(int(np.count_nonzero(sums)), 1)) * sums.sum()
        reference = Reference(np.flatnonzero(usual), by_logs=False)
    else:
        most = int(np.clip(budgets.REFERENCE_CELLS // n_rows, *_REFERENCE_GENES))
        least = np.sort(sums[steady])[-most:][0]
        reference = _steadiest(table, steady[sums[steady] >= least])
    sizes = reference.sizes(table)
    reference = reference._replace(typical=float(np.exp(np.log(sizes[present]).mean())))
    sizes /= reference.typical
    if shallow:
        rule = f"a count in {_FEWEST_CELLS} rows"
        return Depths(reference, sizes, True, seen >= _FEWEST_CELLS, rule)
    # Beyond ten rows, a gene need not show in all of a class.
    needed = max(2, min(smallest, int(10 + 0.7 * (smallest - 10))))
    for span, rows, columns, values in _pieces(table):
        reached = (values >= ENOUGH * sizes[rows]) & present[rows]
        seen[span] = np.bincount(columns[reached], None, span.stop - span.start)
    return Depths(
        reference, sizes, False, seen >= needed, f"a count of {ENOUGH} in {needed:,} rows"
    )


def depths_in_logs(table: Table) -> tuple[np.ndarray, np.ndarray] | None:
    """Of a table of log(count + 1/2) less each row's log depth: those, and the weak genes.

    It is known by each row's lowest value, which is its own and which all its zeros share.
    """
    if (
        table.n_columns < 5 * _FEWEST_GENES
        or len(table.levels)
        or table.n_rows > budgets.GLANCED_ROWS
    ):
        return None
    cells = np.vstack(list(_sample(table)))
    floors = cells.min(axis=0)
    zeros = cells == floors
    if np.median(zeros.sum(axis=0)) < 3 or 2 * len(np.unique(floors)) <= len(floors):
        return None
    ones = np.where(zeros, np.inf, cells).min(axis=0) - floors
    if not (np.abs(ones - np.median(ones)) < 0.01 * np.median(ones)).mean() > 0.8:
        return None
    enough = np.median(floors) + np.median(ones) * np.log(2 * ENOUGH + 1) / np.log(3)
    short = np.hstack([(table.raw(run) < enough).mean(axis=1) for run in _runs(table)])
    return -floors, np.flatnonzero(short > 0.25)


def _steadiest(table: Table, genes: np.ndarray) -> Reference:
    """Of these genes, those that keep closest to Anders and Huber's median of ratios.

    Genes that all move one way pull a median with them, and that would make every other gene move
    the other way.
    """
    logs = np.log(table.raw(genes) + 0.5)
    logs -= logs.mean(axis=1, keepdims=True)
    sizes = np.median(logs, axis=0)
    for _ in range(3):
        spreads = (logs - sizes).var(axis=1)
        steady = spreads <= np.median(spreads) * (1 + 1e-9)
        sizes = logs[steady].mean(axis=0)
    return Reference(genes[steady], by_logs=True)


def _mode(values: np.ndarray) -> float:
    """The mean of those within two standard deviations of the crowd."""
    near, centre = values, np.median(values)
    for _ in range(5):
        near = values[np.abs(values - centre) <= 3 * np.median(np.abs(near - centre))]
        centre = near.mean()
    return float(centre)


def log_counts(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """log2 of twice (a count plus a half), at the typical depth. Zeros stay zeros.

    The half keeps the mean of the logarithm free of the depth. The second form is for the small
    counts of very deep rows, which the first would put below a zero.
    """
    scaled = np.maximum((2.0 * counts + 1) / sizes, 1 + counts / sizes)
    return np.where(counts > 0, np.log2(scaled), 0.0)


class LogCounts(Table):
    """Counts on a log scale, at one depth. A gene with too few of them is constant."""

    def __init__(self, counts: Table, depths: Depths) -> None:
        super().__init__((counts.n_rows, counts.n_columns))
        self.counts, self.depths, self.index = counts, depths, counts.index
        self.load_cells, self.load_bytes = counts.load_cells, counts.load_bytes

    @cached_property
    def names(self) -> list[str]:
        return self.counts.names

    def cells(self, columns: Columns) -> np.ndarray:
        return self.loaded(columns).cells(slice(None))

    def sorted(self, columns: Columns = slice(None)) -> Block:
        return self.loaded(columns).sorted()

    def sizes(self) -> np.ndarray:
        return self.counts.sizes()

    def centred(self, contrasts: np.ndarray, weights: np.ndarray) -> LogCounts:
        """With depths at which the typical steady gene has no slope on these (contrasts, rows).

        Genes that move only a little cannot be told by their variance, and many rows would find
        the little that they move the depths.
        """
        if not self.depths.reference.by_logs:
            return self
        logs, weighed = self.raw(self.depths.reference.genes) * np.log(2), contrasts * weights
        slopes = np.linalg.pinv(weighed @ contrasts.T, 1e-8, hermitian=True) @ weighed @ logs.T
        sizes = self.depths.sizes * np.exp(np.array(list(map(_mode, slopes))) @ contrasts)
        return LogCounts(self.counts, self.depths._replace(sizes=sizes))

    def loaded(self, columns: Columns = slice(None)) -> Table:
        part: Any = self.counts.loaded(columns)
        sizes, enough = self.depths.sizes, self.depths.enough[columns]
        if not isinstance(part, SparseTable):
            return ArrayTable(log_counts(part.raw(slice(None)) * enough[:, None], sizes).T)
        matrix = part.matrix.astype(np.float64)
        kept = matrix.data * enough.repeat(np.diff(matrix.indptr))
        matrix.data = log_counts(kept, sizes[matrix.indices])
        return SparseTable(matrix)
