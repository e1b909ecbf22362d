"""What a metric is, and how classes and folds are averaged.

Totals are as in `PackedFolds`: a test side's weight, and then that of each class or, for a numeric
target, its mass and its sum of squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featrank._adapter import CHANCES, Predictions
from featrank._data.target import CLASSIFICATION
from featrank._engine.method import Scores
from featrank._errors import InputError
from featrank._kernels.core.lanes import DOUBLES, padded
from featrank._kernels.univariate.cases import NUMERIC, Side
from featrank._resampling.draws import Draws, Sample


def positives(n_classes: int) -> list[int]:
    """The classes to set against the rest."""
    return {0: [NUMERIC], 2: [1]}.get(n_classes) or list(range(n_classes))


@dataclass
class Sums:
    """One model's scores on a run of cases, added up a class at a time."""

    values: np.ndarray  # a case, starting at zero
    totals: np.ndarray  # (draws, splits, ...)
    first: int = 0  # case. They count by column, then draw, then split
    best: np.ndarray | None = None  # for each test value: top chance, classes tied at it, credit

    def case_totals(self) -> np.ndarray:
        flat = self.totals.reshape(-1, self.totals.shape[-1])
        return flat[(self.first + np.arange(len(self.values))) % len(flat)]


class Metric:
    """A score of predictions on test rows. Larger is better."""

    name: str
    task = CLASSIFICATION
    chance: float | None = None  # what guessing scores, if that is the same for all tables
    order_only = False  # only the order of predictions within a fold matters
    pooled = False  # it has one score for all folds
    compiled = True  # it can score cases, and not only rows

    def positives(self, draws: Draws) -> list[int]:
        return positives(draws.n_classes)

    def totals(self, by_split: np.ndarray) -> np.ndarray:
        """The totals that it is scored on."""
        return by_split

    def counts(self, totals: np.ndarray, n_classes: int) -> np.ndarray:
        """How many scores each test side adds up, which is its weight in any mean."""
        if n_classes:
            return (np.count_nonzero(totals[..., 1:], axis=-1) > 1).astype(np.int64)
        return (variation(totals) > 1e-12 * totals[..., 2]).astype(np.int64)

    def add(self, sums: Sums, positive: int, guesses: np.ndarray, odds: bool, test: Side) -> None:
        """Score the predictions for one class: log-odds if `odds`, or else chances."""
        raise NotImplementedError

    def finish(self, sums: Sums, test: Side) -> None:
        """Called once all classes are added."""

    def fold_counts(self, draws: Draws) -> np.ndarray:
        """`counts` by (draw, split). A draw that has none is refused."""
        counts = self.counts(self.totals(draws.packed_folds.test_totals), draws.n_classes)
        if not counts.any(axis=1).all():
            lack = "two classes" if draws.n_classes else "two different target values"
            raise InputError(
                f"No test fold holds {lack}, so {self.name} is undefined on every fold. This "
                "happens with one row or one group to a fold: use fewer folds"
                + (", or metric='pooled_auc'." if draws.n_classes else ".")
            )
        return counts

    def over_folds(self, sums: np.ndarray, draws: Draws, details: bool) -> Scores:
        """The mean of sums by (column, draw, split)."""
        counts = self.fold_counts(draws)
        values = np.einsum("jds,ds->dj", sums, counts > 0) / counts.sum(axis=1)[:, None]
        if not details or self.pooled:
            return Scores(values)
        defined = counts[0] > 0
        by_fold = sums[:, 0].T[defined] / counts[0, defined, None]
        return Scores(values, details={"spread": by_fold.std(axis=0)})

    def row_counts(self, draw: Draws, tests: Sequence[Sample]) -> np.ndarray:
        """`counts` for each of some test sides."""
        return self.counts(_totals(draw, tests, _unit(draw, tests)), draw.n_classes)

    def row_sums(
        self, draw: Draws, tests: Sequence[Sample], models: Sequence[Predictions]
    ) -> np.ndarray:
        """(models, tests). Each model has a column a class, for one test's rows after another's."""
        centre, reach = unit = _unit(draw, tests)
        sizes = np.array([len(test.y) for test in tests])
        room = np.array([padded(size, DOUBLES) for size in sizes.tolist()] * len(models))
        start = np.r_[0, room.cumsum()]
        used = np.arange(start[-1]) < np.repeat(start[:-1] + np.tile(sizes, len(models)), room)
        y, weight, guesses = np.zeros((3, start[-1]))
        y[used] = (np.concatenate([test.y for test in tests] * len(models)) - centre) / reach
        weight[used] = np.concatenate([test.weights for test in tests] * len(models))
        sums = Sums(np.zeros(len(room)), self.totals(_totals(draw, tests, unit)[None]))
        for positive in self.positives(draw):
            guesses[used] = np.concatenate([model.values[:, positive] for model in models])
            mass = weight * (y if positive == NUMERIC else y == positive)
            test = Side(y, weight, mass, start, start)
            self.add(sums, positive, (guesses - centre) / reach, models[0].scale != CHANCES, test)
        self.finish(sums, test)
        return sums.values.reshape(len(models), -1)


def variation(totals: np.ndarray) -> np.ndarray:
    """A numeric target's sum of squares about its mean."""
    weight, mass, squares = np.moveaxis(totals, -1, 0)
    return np.asarray(squares - mass**2 / np.where(weight > 0, weight, 1))


def _unit(draw: Draws, tests: Sequence[Sample]) -> tuple[float, float]:
    """A shift and a scale under which a numeric target's squares neither cancel nor overflow."""
    if draw.n_classes:
        return 0.0, 1.0
    y = np.concatenate([test.y for test in tests])
    return y.mean(), np.ptp(y) or 1.0


def _totals(draw: Draws, tests: Sequence[Sample], unit: tuple[float, float]) -> np.ndarray:
    def of(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if draw.n_classes:
            return np.r_[weights.sum(), np.bincount(y.astype(np.intp), weights, draw.n_classes)]
        return np.array([weights.sum(), (weights * y).sum(), (weights * y * y).sum()])

    return np.array([of((test.y - unit[0]) / unit[1], test.weights) for test in tests])
