"""A whole table binned under one draw, for the methods that compare columns with each other."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.engine import Engine
from featrank._engine.method import Scores
from featrank._kernels.core.row_sets import words_for
from featrank._kernels.core.sorting import Block
from featrank._kernels.core.tally import xlogx_table
from featrank._kernels.information.codes import Codes, join_codes, pack_codes
from featrank._kernels.information.contingency import INFO_GAIN, UNCERTAINTY
from featrank._kernels.information.pairs import joint_entropies, new_pivot, spread_entropies
from featrank._order import best_first
from featrank._parallel import Runner, check_interrupt
from featrank._resampling.draws import Draws
from featrank.methods._information.binning import Binner, cut_points
from featrank.methods._information.chance import Chance

TIE = 1e-11  # criteria are differences of entropies, so their rounding is absolute


class _Part(NamedTuple):
    codes: Codes
    kept: np.ndarray  # bool for each column of the block
    scores: np.ndarray
    cuts: np.ndarray | None


def _encode_block(
    binner: Binner, draw: Draws, place: np.ndarray, relevant: bool, details: bool, block: Block
) -> _Part:
    scores, bins = binner.apply(block, draw, cuts=details, groups=True)
    missing = bins.of_group[block.columns[1:] - 1] == bins.n_bins
    kept = scores[INFO_GAIN, 0] > TIE if relevant else bins.n_bins + missing > 1
    words = words_for(int(np.count_nonzero(place >= 0)))
    codes = pack_codes(block, bins, np.flatnonzero(kept), place, draw.weights[0], words)
    return _Part(codes, kept, scores[:, 0, kept], cut_points(block, bins) if details else None)


def coded_bytes(table: Table, binner: Binner) -> int:
    """About the most memory that `Coded` takes: its levels twice over, while they are joined."""
    sizes = table.sizes().astype(np.int64)
    any_number = table.categorical | (binner.binning == "discrete")
    levels = np.minimum(sizes, np.where(any_number, 100, binner.bins or 10))
    stored = np.minimum(4 * sizes, levels * 8 * words_for(table.n_rows))
    return int((2 * stored + 50 * levels + 200).sum()) + 40 * table.n_rows


class Coded:
    """The columns that have two bins or more or, with `relevant`, that tell of the class.

    Those are the candidates. Every index here counts them, and `columns` gives their positions.
    """

    def __init__(
        self, engine: Engine, draw: Draws, binner: Binner, relevant: bool, details: bool
    ) -> None:
        self._table, self._spread = engine.table, binner.spread
        self._runner = Runner(engine.runner.n_jobs, progress=False)
        labels = binner.classes(draw).labels
        present = labels.weights[0] > 0
        place = np.where(present, present.cumsum() - 1, -1).astype(np.int32)
        parts = engine.map_blocks(_encode_block, binner, draw, place, relevant, details, effort=2)
        self._codes = join_codes([part.codes for part in parts])
        self._details = {"cuts": np.concatenate([p.cuts for p in parts])} if details else {}
        self._y, self._weights = labels.y[0, present], labels.weights[0, present]
        self._n_classes, self._unweighted = labels.totals.shape[1], bool((self._weights == 1).all())

        self.columns = np.flatnonzero(np.concatenate([part.kept for part in parts]))
        scores = np.concatenate([part.scores for part in parts], axis=1)
        self.gain, self.uncertainty = scores[INFO_GAIN], scores[UNCERTAINTY]  # against the class
        self.class_entropy, self._plain_gain = float(labels.entropy[0]), self.gain
        self._chance: Chance | None = None
        self._known_cells: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def entropy(self) -> np.ndarray:
        """Of each candidate, in bits."""
        starts, shares = self._codes.columns[:-1], self._codes.weight / self._weights.sum()
        rest = np.maximum(1 - np.add.reduceat(shares, starts), np.finfo(float).tiny)
        return -np.add.reduceat(shares * np.log2(shares), starts) - rest * np.log2(rest)

    def debias(self) -> None:
        """From here on, give every information less what chance would give its candidate."""
        weight = self._weights.sum()
        levels = np.diff(self._codes.columns) + 1
        self._chance = Chance(levels, weight**2 / (self._weights**2).sum())
        shares = np.bincount(self._y, self._weights)[None] / weight
        self._usual_gain = self._chance.mean(np.arange(len(self)), shares)
        self.gain = self._plain_gain - self._usual_gain - self._chance.luck(self._usual_gain)

    def overlaps(self, pivot: int, candidates: np.ndarray) -> np.ndarray:
        """I(x; pivot) for each candidate x."""
        pair = self._count(pivot, candidates, 1, spread=False)[0]
        found = self.entropy[candidates] + self.entropy[pivot] - pair
        if self._chance is None:
            return np.asarray(found)
        shares = self._cells(pivot).sum(axis=1)
        return np.maximum(found - self._chance.mean(candidates, shares[None]), 0)

    def additions(self, pivot: int, candidates: np.ndarray, for_least: bool) -> np.ndarray:
        """I(x; class | pivot) for each candidate x.

        Bad luck averages out of a sum, but a criterion that takes the least would collect it.
        """
        pair, triple = self._count(pivot, candidates, self._n_classes, spread=False)
        found = np.maximum(pair - triple + (self.class_entropy - self._plain_gain[pivot]), 0)
        if self._chance is None:
            return np.asarray(found)
        # The pivot's levels multiply the noise, so what they change counts only beyond luck.
        usual = self._chance.mean(candidates, self._cells(pivot)) - self._usual_gain[candidates]
        change, luck = found - self._plain_gain[candidates] - usual, self._chance.luck(usual)
        return np.asarray(self.gain[candidates] + change - change.clip(-luck * for_least, luck))

    def _cells(self, pivot: int) -> np.ndarray:
        """The shares of the rows by the pivot's level and by class."""
        if pivot not in self._known_cells:
            laid = new_pivot(self._codes, pivot, self._y, self._n_classes, self._weights, False)
            self._known_cells[pivot] = laid.totals.reshape(-1, self._n_classes) / laid.totals.sum()
        return self._known_cells[pivot]

    def uncertainties(self, pivot: int, candidates: np.ndarray) -> np.ndarray:
        """The symmetrical uncertainty of each candidate with the pivot."""
        spread = self._spread and bool(self._codes.missing.any())
        together, apart = self._count(pivot, candidates, 1, spread)
        if not spread:
            apart = self.entropy[candidates] + self.entropy[pivot]
        return np.clip(2 - 2 * together / apart, 0, 1)

    @cached_property
    def _column_cost(self) -> int:
        sizes, level = self._codes.size, budgets.LEVEL_WORK
        counted = np.minimum(sizes, 4 * self._codes.sets.shape[1]) if self._unweighted else sizes
        return int(counted.sum() + level * len(counted)) // len(self) + level

    def _count(
        self, pivot: int, candidates: np.ndarray, n_classes: int, spread: bool
    ) -> np.ndarray:
        size = max(1, max(budgets.PAIR_WORK, 16 * len(self._y)) // self._column_cost)
        if len(candidates) <= size:
            return self._count_some(pivot, n_classes, spread, candidates)
        runs = np.array_split(candidates, -(-len(candidates) // size))
        return np.hstack(self._runner.map(self._count_some, runs, pivot, n_classes, spread))

    def _count_some(
        self, column: int, n_classes: int, spread: bool, candidates: np.ndarray
    ) -> np.ndarray:
        check_interrupt()
        codes, table = self._codes, xlogx_table(self._table.n_rows)
        pivot = new_pivot(codes, column, self._y, n_classes, self._weights, self._unweighted)
        found = np.empty((2, len(candidates)))
        if spread:
            spread_entropies(codes, pivot, bool(codes.missing[column]), candidates, table, found)
        else:
            joint_entropies(codes, pivot, n_classes, candidates, table, found)
        return found

    def by_name(self, candidates: np.ndarray) -> np.ndarray:
        """In the order that settles ties."""
        if len(candidates) < 2:
            return candidates
        names = self._table.names
        own = [names[j] for j in self.columns[candidates].tolist()]
        return candidates[best_first(np.zeros(len(own)), own)]

    def best(self, criterion: np.ndarray, candidates: np.ndarray) -> int:
        """The candidate with the highest criterion, and the first by name among equals."""
        return int(self.by_name(candidates[criterion >= criterion.max() - TIE])[0])

    def falling(self, criterion: np.ndarray) -> np.ndarray:
        """All candidates, best first, and equals by name."""
        order = np.argsort(-criterion)
        places = np.empty(len(self), np.int64)
        places[order] = np.cumsum(np.diff(criterion[order], prepend=np.inf) < -TIE)
        named = self.by_name(np.arange(len(self)))
        return named[np.argsort(places[named], kind="stable")]

    def scores(
        self, picked: list[int], criteria: list[float], subset: list[int] | None = None
    ) -> Scores:
        """A method's answer, from its picks in order and their criterion values."""
        shape = (1, self._table.n_columns)
        values, picks, selected = np.full(shape, np.nan), np.zeros(shape, np.int64), None
        values[0, self.columns[picked]] = criteria
        picks[0, self.columns[picked]] = np.arange(1, len(picked) + 1)
        if subset is not None:
            selected = np.zeros(shape, np.bool_)
            selected[0, self.columns[subset]] = True
        return Scores(values, picks, selected, self._details)
