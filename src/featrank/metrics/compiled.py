"""The metrics that run as kernels."""

from collections.abc import Sequence

import numpy as np

from featrank._adapter import CHANCES, Predictions
from featrank._data.target import REGRESSION
from featrank._kernels.univariate.cases import Side
from featrank._kernels.univariate.metrics import curve_areas, explained_squares
from featrank._resampling.draws import Draws, Sample
from featrank.metrics.base import Metric, Sums, variation


class _Area(Metric):
    """The mean area under a curve of one class against the rest, where a fold has both."""

    order_only = True
    precision = False

    def counts(self, totals: np.ndarray, n_classes: int) -> np.ndarray:
        present = np.count_nonzero(totals[..., 1:], axis=-1)
        return np.where(present > 1, present if n_classes > 2 else 1, 0)

    def add(self, sums: Sums, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        sums.values += np.fmax(curve_areas(guesses, test, self.precision), 0)


class AUC(_Area):
    name, chance = "AUC", 0.5


class AveragePrecision(_Area):
    """With two classes, of the rarer one."""

    name, precision = "average precision", True

    def positives(self, draws: Draws) -> list[int]:
        return [rarer_class(draws)] if draws.n_classes == 2 else super().positives(draws)


class PooledAUC(_Area):
    """One curve over the predictions of all folds. Its sums stand on each draw's first split."""

    name, chance, order_only, pooled = "pooled AUC", 0.5, False, True

    def totals(self, by_split: np.ndarray) -> np.ndarray:
        pooled = np.zeros_like(by_split)
        pooled[:, 0] = by_split.sum(axis=1)
        return pooled

    def add(self, sums: Sums, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        firsts = slice(None, None, sums.totals.shape[1])
        whole = test._replace(start=test.start[firsts].copy())
        sums.values[firsts] += np.fmax(curve_areas(guesses, whole, False), 0)


class BalancedAccuracy(Metric):
    """The mean recall of the likeliest class. Classes that tie for it share the row."""

    name = "balanced accuracy"

    def row_sums(
        self, draw: Draws, tests: Sequence[Sample], models: Sequence[Predictions]
    ) -> np.ndarray:
        one_hot = np.eye(draw.n_classes)
        decided = [
            m if m.labels is None else Predictions(one_hot[m.labels], CHANCES) for m in models
        ]
        return super().row_sums(draw, tests, decided)

    def add(self, sums: Sums, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        used = slice(test.start[-1])
        lead, mass = guesses[used] - (0.0 if odds else 0.5), test.mass[used]
        self._vote(sums, positive, lead, mass, test)
        if sums.totals.shape[-1] == 3:  # two classes
            self._vote(sums, 1 - positive, -lead, test.weight[used] - mass, test)

    def _vote(self, sums: Sums, label: int, lead: np.ndarray, mass: np.ndarray, test: Side) -> None:
        if sums.best is None:
            sums.best = np.zeros((3, len(lead)))
            sums.best[0] = -np.inf
        top, tied, credit = sums.best
        size = np.repeat(sums.case_totals()[:, 1 + label], np.diff(test.start))
        sums.best[1:] *= lead <= top
        tied += lead >= top
        credit += (lead >= top) * mass / np.where(size > 0, size, 1)
        np.maximum(top, lead, out=top)

    def finish(self, sums: Sums, test: Side) -> None:
        assert sums.best is not None
        case = np.repeat(np.arange(len(sums.values)), np.diff(test.start))
        recalls = np.bincount(case, sums.best[2] / sums.best[1], len(sums.values))
        sums.values += recalls / np.maximum(np.count_nonzero(sums.case_totals()[:, 1:], axis=1), 1)


class RSquared(Metric):
    """The share of each test fold's variance that is explained."""

    name, task, chance = "R²", REGRESSION, 0.0

    def add(self, sums: Sums, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        explained_squares(guesses, test, sums.values)
        totals = sums.case_totals()
        whole = np.where(self.counts(totals, 0), variation(totals), 1)
        sums.values[:] = 1 - (totals[:, 2] - sums.values) / whole


def rarer_class(draws: Draws) -> int:
    """Of two. The second, if they are equally common or the user named it as positive."""
    return int(draws.design.positive or 2 * np.count_nonzero(draws.y[0]) <= draws.y.shape[1])
