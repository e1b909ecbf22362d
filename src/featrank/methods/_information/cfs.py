"""Correlation-based feature selection."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.engine import Engine
from featrank._engine.method import Scores
from featrank._errors import InputError, check_choice
from featrank._resampling.draws import Draws
from featrank.methods._base import register
from featrank.methods._information.codes import TIE, Coded
from featrank.methods._information.greedy import Greedy

_PATIENCE = 5  # fruitless expansions in a row that end the search, and the open subsets kept
_LEAST_GAIN = 1e-5
_INDEPENDENT = 1e-6


@register("cfs")
@dataclass(frozen=True)
class CFS(Greedy):
    """Correlation-based selection: a subset that predicts the class and not itself.

    With r the symmetrical uncertainty, a subset's merit is
    sum r(i, y) / sqrt(size + 2 sum r(i, j)) (Hall, 1999). Best-first search finds the subset, and
    `local` then adds each feature that is nearer to the class than to any feature in it.
    The ranking is the order of plain forward search, for `n` picks, with the merit at each.

    Weka's results need `missing="spread"` and `independent="redundant"`, under which two exactly
    independent features count as copies.

    Parameters
    ----------
    local : bool, default=True
        Whether to add the locally predictive features.
    independent : {"distinct", "redundant"}, default="distinct"
        What two exactly independent features count as.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import CFS
    >>> rank(*load_iris(return_X_y=True), CFS()).top(2)
    ['x3', 'x2']
    """

    subset = True

    local: bool = True
    missing: str = "level"
    independent: str = "distinct"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("independent", self.independent, ("distinct", "redundant"))
        if not isinstance(self.local, bool):
            raise InputError(f"local must be true or false, not {self.local!r}.")

    def scale(self, task: str) -> str:
        return "merit"

    def memory(self, table: Table, draw: Draws) -> int:
        return super().memory(table, draw) + 8 * min(table.n_columns**2, budgets.CACHED_PAIRS)

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        coded = Coded(engine, draw, self.binner, relevant=True, details=details)
        if not len(coded):
            return coded.scores([], [], [])
        search = _SubsetSearch(coded, self.independent == "redundant")
        subset = search.best_first()
        if self.local:
            subset = search.with_locally_predictive(subset)
        n = self.n or max(len(subset), budgets.RANKED_PICKS if details else budgets.USUAL_PICKS)
        return coded.scores(*search.forward(min(n, len(coded))), subset)


class _Subset(NamedTuple):
    merit: float
    members: list[int]
    relevance: float  # the sum of r with the class
    redundancy: float  # the size plus twice the sum of r over pairs
    overlap: np.ndarray  # each candidate's sum of r with all members but the last


class _SubsetSearch:
    def __init__(self, coded: Coded, independent_is_redundant: bool) -> None:
        self._coded, self._weka = coded, independent_is_redundant
        self._all, self._relevance = np.arange(len(coded)), coded.uncertainty
        self._by_name = coded.by_name(self._all)
        self._empty = _Subset(0.0, [], 0.0, 0.0, np.zeros(len(coded)))
        self._rows: dict[int, np.ndarray] = {}

    def _correlations(self, feature: int, others: np.ndarray) -> np.ndarray:
        if feature in self._rows:
            return self._rows[feature][others]
        found = self._coded.uncertainties(feature, others)
        if self._weka:
            found[found < _INDEPENDENT] = 1.0
        if others is self._all and len(self._rows) * len(others) < budgets.CACHED_PAIRS:
            self._rows[feature] = found
        return found

    def _expand(self, parent: _Subset) -> tuple[np.ndarray, np.ndarray]:
        """The merit of adding each candidate, and its overlap with the members."""
        overlap = parent.overlap
        if parent.members:
            overlap = overlap + self._correlations(parent.members[-1], self._all)
        merits = (parent.relevance + self._relevance) / np.sqrt(parent.redundancy + 1 + 2 * overlap)
        merits[parent.members] = -np.inf
        return merits, overlap

    def _child(self, parent: _Subset, new: int, merits: np.ndarray, overlap: np.ndarray) -> _Subset:
        relevance = parent.relevance + self._relevance[new]
        redundancy = parent.redundancy + 1 + 2 * overlap[new]
        return _Subset(merits[new], [*parent.members, new], relevance, redundancy, overlap)

    def _best(self, merits: np.ndarray) -> int:
        return int(self._by_name[(merits[self._by_name] >= merits.max() - TIE).argmax()])

    def best_first(self) -> list[int]:
        best, queue, fruitless = self._empty, [self._empty], 0
        while queue and fruitless < _PATIENCE:
            parent = queue.pop(0)
            merits, overlap = self._expand(parent)
            fruitless += 1
            # Children are tried in order of name, and each must beat the best so far by a margin.
            tried = merits[self._by_name]
            for record in self._by_name[tried == np.maximum.accumulate(tried)].tolist():
                if merits[record] > best.merit + _LEAST_GAIN:
                    best, fruitless = self._child(parent, record, merits, overlap), 0
            for _ in range(min(_PATIENCE, len(merits) - len(parent.members))):
                child = self._child(parent, self._best(merits), merits, overlap)
                queue.insert(sum(other.merit >= child.merit - TIE for other in queue), child)
                merits[child.members[-1]] = -np.inf
            del queue[_PATIENCE:]
        return best.members

    def with_locally_predictive(self, subset: list[int]) -> list[int]:
        subset, checked = list(subset), 0
        left = self._coded.falling(self._relevance)
        left = left[~np.isin(left, subset)]
        while len(left):
            if checked == len(subset):
                subset.append(int(left[0]))
                left = left[1:]
            left = left[self._correlations(subset[checked], left) <= self._relevance[left] + TIE]
            checked += 1
        return subset

    def forward(self, n: int) -> tuple[list[int], list[float]]:
        """The first `n` picks of greedy search, and the merit after each."""
        subset, merits_so_far = self._empty, []
        for _ in range(n):
            merits, overlap = self._expand(subset)
            subset = self._child(subset, self._best(merits), merits, overlap)
            merits_so_far.append(subset.merit)
        return subset.members, merits_so_far
