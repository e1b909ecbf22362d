"""Features that say nothing alone, and something once one or two others are known.

ReliefF proposes candidates on half of the rows. The other half, which had no say in that, tests
them against shuffled labels. ReliefF's own scores are not tested: beside a strong feature they
lift even pure noise above what shuffled labels give.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.job import Job
from featrank._errors import InputError
from featrank._order import best_first, mean_ranks
from featrank._parallel import check_interrupt
from featrank.methods import as_method
from featrank.reporting.bins import NamedBins, bin_column, cell_means, speller, telling_class
from featrank.results.report import Interaction

SHUFFLES = 19_999
MOST_TESTS = 10  # so noise is called an interaction in at most 1 table of 2,000
FEWEST_ROWS = 40
_PAIRED, _TRIPLED, _STRONGEST = 50, 12, 5  # how many features enter pairs, triples, and as partners
_PROMISING = 3.0  # in standard deviations of the statistic under no interaction
_MOST_CLASSES = 6


class InteractionSearch(NamedTuple):
    found: tuple[Interaction, ...]
    n_search_rows: int
    n_test_rows: int
    note: str = ""  # how the search was cut down, or why there was none


def find_interactions(
    job: Job, single_ranks: np.ndarray, reliable: np.ndarray
) -> InteractionSearch:
    """Interactions of features that are not `reliable` alone. No rows if there was no search."""
    table, rows = job.table, _independent_rows(job)
    if reliable.all():
        return InteractionSearch(
            (), 0, 0, "Every feature is reliable on its own, so none was left to find."
        )
    if job.draw.design.covariates:
        raise InputError("The search for interactions cannot adjust for covariates.")
    if len(rows) < FEWEST_ROWS or table.n_columns < 2:
        raise InputError(f"It takes two features, and {FEWEST_ROWS} rows or groups of rows.")
    affordable = int(np.sqrt(budgets.RELIEF_WORK * table.n_rows / table.sizes().sum().clip(1)))
    search, test = np.split(rows, [min(len(rows) // 2, budgets.SEARCH_ROWS, max(affordable, 100))])
    if np.ptp(job.target.values[search]) == 0:
        raise InputError("Too few rows differ in the target.")

    copies = np.bincount(search, minlength=table.n_rows)[None]
    relief = as_method("relieff", job.target.task)
    (scores,) = job.engine.score([relief], job.draw.varied(job.draw.seeds, copies=copies))
    proposed = best_first(mean_ranks(scores.merits[0]), table.names, _PAIRED).tolist()
    strong = [j for j in best_first(single_ranks, table.names, _STRONGEST).tolist() if reliable[j]]
    columns = list(dict.fromkeys(proposed + strong))
    n_bins = 3 if len(rows) >= 200 else 2
    bins = {j: _bins_of(table, j, n_bins) for j in columns}
    labels = _labels(job)

    sets = [*combinations(columns, 2), *combinations(proposed[:_TRIPLED], 3)]
    best: dict[int, tuple[float, tuple[int, ...]]] = {}
    for members in sets:
        check_interrupt()
        counts = _counts([bins[j] for j in members], labels, search)
        for position, j in enumerate(members):
            if not reliable[j]:
                promise = _promise(_by_partners(counts, position))
                if promise > best.get(j, (_PROMISING,))[0]:
                    best[j] = promise, tuple(other for other in members if other != j)

    found: dict[frozenset[int], list[int]] = {}
    for j in sorted(best, key=lambda j: -best[j][0])[:MOST_TESTS]:
        members = (j, *best[j][1])
        counts = _by_partners(_counts([bins[i] for i in members], labels, test), 0)
        if _beats_shuffles(counts, job.rng(f"together {table.names[j]}")):
            found.setdefault(frozenset(members), []).append(j)
    described = (_describe(job, members, hidden, bins) for members, hidden in found.items())
    notes = []
    if len(search) < len(rows) // 2:
        notes.append(f"To stay quick, the search used a random {len(search):,} rows.")
    if table.n_columns > _PAIRED:
        notes.append(f"Pairs were sought among ReliefF's best {_PAIRED} features.")
    if len(best) > MOST_TESTS == sum(map(len, found.values())):
        notes.append(f"Only the {MOST_TESTS} most promising features were tested.")
    if job.draw.groups is not None:
        notes.append("The search and the test took one row of each group.")
    return InteractionSearch(tuple(described), len(search), len(test), " ".join(notes))


def _independent_rows(job: Job) -> np.ndarray:
    """The rows in random order, and only one of each group."""
    rows = job.rng("together").permutation(np.flatnonzero(job.draw.weights[0] > 0))
    if job.draw.groups is None:
        return rows
    return rows[np.sort(np.unique(job.draw.groups[rows], return_index=True)[1])]


def _bins_of(table: Table, column: int, most: int) -> NamedBins:
    cells = table.dense(np.array([column]))[0]
    bins = bin_column(cells, table.levels.get(column), most, speller(table, column, cells))
    return bins._replace(codes=bins.codes.astype(np.uint8))


def _labels(job: Job) -> np.ndarray:
    """The classes, with rare ones merged, or thirds of a numeric target."""
    classes = job.target.classes or None
    return bin_column(job.target.values, classes, _MOST_CLASSES - 1 if classes else 3).codes


def _counts(members: list[NamedBins], labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rows by each member's bin, and last by label."""
    shape = (*(len(member.names) for member in members), _MOST_CLASSES)
    cells = np.ravel_multi_index([*(member.codes[rows] for member in members), labels[rows]], shape)
    return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)


def _by_partners(counts: np.ndarray, member: int) -> np.ndarray:
    """As (cells of the other members, bins of this member, labels)."""
    return np.moveaxis(counts, member, -2).reshape(-1, counts.shape[member], counts.shape[-1])


def _g(tables: np.ndarray) -> np.ndarray:
    """The G statistic of independence over the last two axes."""

    def n_log_n(counts: np.ndarray) -> np.ndarray:
        return counts * np.log(np.maximum(counts, 1))

    across, down = tables.sum(-1), tables.sum(-2)
    cells = n_log_n(tables).sum((-1, -2)) + n_log_n(across.sum(-1))
    return 2 * (cells - n_log_n(across).sum(-1) - n_log_n(down).sum(-1))


def _synergy(counts: np.ndarray) -> np.ndarray:
    """What a feature says of the label given its partners, less what it says alone."""
    return _g(counts).sum(-1) - _g(counts.sum(-3))


def _promise(counts: np.ndarray) -> float:
    filled = [((counts.sum(axis) > 0).sum(-1) - 1).clip(0) for axis in (-1, -2)]
    freedom = max(int(filled[0] @ filled[1] - filled[0].max() * filled[1].max()), 1)
    return float((_synergy(counts) - freedom) / np.sqrt(2 * freedom))


def _beats_shuffles(counts: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether no shuffle of the labels among rows with the same partners has as much synergy.

    Such a shuffle gives a random table with the same margins, which is drawn directly.
    """
    from scipy.stats import random_table

    counts = counts[counts.any((1, 2))][:, :, counts.any((0, 1))]
    observed = _synergy(counts)
    for size in (199, *[(SHUFFLES - 199) // 10] * 10):
        check_interrupt()
        shuffled = np.repeat(counts[None], size, axis=0)
        for cell, table in enumerate(counts):
            across, down = table.sum(1), table.sum(0)
            if min(np.count_nonzero(across), np.count_nonzero(down)) > 1:
                drawn = random_table.rvs(
                    across[across > 0], down[down > 0], size=size, random_state=rng
                )
                shuffled[:, cell, np.outer(across, down) > 0] = drawn.reshape(size, -1)
        if (_synergy(shuffled) >= observed - 1e-9).any():
            return False
    return True


def _describe(
    job: Job, members: frozenset[int], hidden: list[int], bins: dict[int, NamedBins]
) -> Interaction:
    """The target's mean, or one class's share, in each cell of the members' bins."""
    names = job.table.names
    ordered = sorted(members, key=names.__getitem__)
    shape = [len(bins[j].names) for j in ordered]
    cells = np.ravel_multi_index([bins[j].codes for j in ordered], shape)
    weights, values, classes = job.draw.weights[0], job.target.values, job.target.classes

    shown = telling_class(cells, values, weights, job.draw)
    outcome, n_cells = values if shown is None else values == shown, int(np.prod(shape))
    return Interaction(
        features=tuple(names[j] for j in ordered),
        hidden=tuple(sorted(names[j] for j in hidden)),
        bins=tuple(tuple(bins[j].names) for j in ordered),
        rows=np.bincount(cells[weights > 0], minlength=n_cells).reshape(shape),
        means=cell_means(cells, n_cells, outcome, weights).reshape(shape),
        label=None if shown is None else str(classes[shown]),
    )
