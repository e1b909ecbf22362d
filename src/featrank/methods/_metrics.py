"""The metrics of cross-validated methods, and how folds and classes are averaged."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._errors import InputError
from featrank._kernels.univariate.cases import NUMERIC, Side
from featrank._kernels.univariate.metrics import curve_areas, explained_squares
from featrank._resampling.draws import Draws
from featrank.methods._base import Scores


def positives(n_classes: int) -> list[int]:
    """The classes to set against the rest."""
    return {0: [NUMERIC], 2: [1]}.get(n_classes) or list(range(n_classes))


@dataclass
class Tally:
    """One method's marks on a run of cases, added up a class at a time."""

    marks: np.ndarray  # a case, starting at zero
    totals: np.ndarray  # the test totals of every (draw, split)
    span: slice  # of the cases, which count by column, then draw, then split
    n_splits: int
    best: np.ndarray | None = None  # for each test value: top chance, classes tied at it, credit

    @property
    def problems(self) -> np.ndarray:
        """Each case's row of `totals`."""
        return np.arange(self.span.start, self.span.stop) % len(self.totals)


class Metric:
    """The mean of the one-against-rest AUCs, over the (class, fold) pairs that have one."""

    name: ClassVar[str] = "AUC"
    task: ClassVar[str] = CLASSIFICATION
    order_only: ClassVar[bool] = True  # only the order of predictions within a fold matters
    pooled: ClassVar[bool] = False
    _precision: ClassVar[bool] = False

    def __init__(self, draws: Draws) -> None:
        self.n_classes = draws.n_classes
        self.totals = draws.packed_folds.test_totals

    def positives(self) -> list[int]:
        return positives(self.n_classes)

    def counts(self) -> np.ndarray:
        """How many marks each (draw, split) gets."""
        present = np.count_nonzero(self.totals[..., 1:], axis=-1)
        return np.where(present > 1, present if self.n_classes > 2 else 1, 0)

    def check(self) -> None:
        if not self.counts().any(axis=1).all():
            lack = "two classes" if self.n_classes else "two different target values"
            raise InputError(
                f"No test fold holds {lack}, so {self.name} is undefined on every fold. This "
                "happens with one row or one group to a fold: use fewer folds"
                + (", or metric='pooled_auc'." if self.n_classes else ".")
            )

    def add(self, tally: Tally, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        """Mark the predictions for one class: log-odds if `odds`, or else chances."""
        areas = curve_areas(guesses, test, self._precision)
        tally.marks += np.fmax(areas, 0)

    def finish(self, tally: Tally, test: Side) -> None:
        """Called once all classes are added."""

    def scores(self, marks: np.ndarray, details: bool) -> Scores:
        """From marks by (column, draw, split)."""
        counts = self.counts()
        values = np.einsum("jds,ds->dj", marks, counts > 0) / counts.sum(axis=1)[:, None]
        if not details or self.pooled:
            return Scores(values)
        defined = counts[0] > 0
        by_fold = marks[:, 0].T[defined] / counts[0, defined, None]
        return Scores(values, details={"spread": by_fold.std(axis=0)})


class AveragePrecision(Metric):
    """With two classes, of the rarer one."""

    name = "average precision"
    _precision = True

    def __init__(self, draws: Draws) -> None:
        super().__init__(draws)
        self._rarer = int(2 * np.count_nonzero(draws.y[0]) <= draws.y.shape[1])

    def positives(self) -> list[int]:
        return [self._rarer] if self.n_classes == 2 else super().positives()


class PooledAUC(Metric):
    """One curve over the predictions of all folds. Its marks stand on each draw's first split."""

    name = "pooled AUC"
    order_only = False
    pooled = True

    def __init__(self, draws: Draws) -> None:
        super().__init__(draws)
        pooled = np.zeros_like(self.totals)
        pooled[:, 0] = self.totals.sum(axis=1)
        self.totals = pooled

    def add(self, tally: Tally, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        start = test.start[:: tally.n_splits].copy()
        areas = curve_areas(guesses, test._replace(start=start), False)
        tally.marks[:: tally.n_splits] += np.fmax(areas, 0)


class BalancedAccuracy(Metric):
    """The mean recall of the likeliest class. Classes that tie for it share the row."""

    name = "balanced accuracy"
    order_only = False

    def counts(self) -> np.ndarray:
        return np.minimum(super().counts(), 1)

    def add(self, tally: Tally, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        used = slice(test.start[-1])
        lead, mass = guesses[used] - (0.0 if odds else 0.5), test.mass[used]
        self._vote(tally, positive, lead, mass, test)
        if self.n_classes == 2:
            self._vote(tally, 1 - positive, -lead, test.weight[used] - mass, test)

    def _vote(
        self, tally: Tally, label: int, lead: np.ndarray, mass: np.ndarray, test: Side
    ) -> None:
        if tally.best is None:
            tally.best = np.zeros((3, len(lead)))
            tally.best[0] = -np.inf
        top, tied, credit = tally.best
        size = np.repeat(tally.totals[tally.problems, 1 + label], np.diff(test.start))
        tally.best[1:] *= lead <= top
        tied += lead >= top
        credit += (lead >= top) * mass / np.where(size > 0, size, 1)
        np.maximum(top, lead, out=top)

    def finish(self, tally: Tally, test: Side) -> None:
        assert tally.best is not None
        case = np.repeat(np.arange(len(tally.marks)), np.diff(test.start))
        recalls = np.bincount(case, tally.best[2] / tally.best[1], len(tally.marks))
        present = np.count_nonzero(tally.totals[:, 1:], axis=1)
        tally.marks += recalls / np.maximum(present, 1)[tally.problems]


class RSquared(Metric):
    """The share of each test fold's variance that is explained, averaged over folds."""

    name = "R²"
    task = REGRESSION
    order_only = False

    def __init__(self, draws: Draws) -> None:
        super().__init__(draws)
        weight, mass, self._squares = np.moveaxis(self.totals, -1, 0)
        self._variation = self._squares - mass**2 / np.where(weight > 0, weight, 1)

    def counts(self) -> np.ndarray:
        return (self._variation > 1e-12 * self._squares).astype(np.int64)

    def add(self, tally: Tally, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        explained_squares(guesses, test, tally.marks)

    def scores(self, marks: np.ndarray, details: bool) -> Scores:
        variation = np.where(self.counts(), self._variation, 1)
        return super().scores(1 - (self._squares - marks) / variation, details)


METRICS: dict[str, type[Metric]] = {
    "auc": Metric,
    "average_precision": AveragePrecision,
    "balanced_accuracy": BalancedAccuracy,
    "pooled_auc": PooledAUC,
    "r2": RSquared,
}


def metric_for(key: str | None, task: str) -> type[Metric]:
    metric = METRICS[key or ("auc" if task == CLASSIFICATION else "r2")]
    if metric.task != task:
        raise InputError(f"The metric {key} is for {metric.task}, but the task is {task}.")
    return metric
