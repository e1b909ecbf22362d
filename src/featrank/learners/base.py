"""What a learner is, and the encoded rows that it is trained and tested on."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from featrank import _adapter
from featrank._adapter import LOG_ODDS, NUMBERS, Predictions
from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._kernels.learners.targets import Targets, as_targets
from featrank._kernels.learners.trees import RankedColumns, rank_columns
from featrank._parallel import check_interrupt

# For each size: (rows, 1) for two classes or a number, else (rows, classes).
Outputs = Iterator[np.ndarray]


@dataclass(frozen=True, eq=False)
class Encoded:
    """Encoded training and test rows of some features, the best feature first."""

    train: np.ndarray  # (encoded columns, rows)
    test: np.ndarray
    ends: np.ndarray  # how many encoded columns the first 1, 2, ... features take
    sources: np.ndarray  # each encoded column's position in the table
    y: np.ndarray  # numbers, or positions among the classes that the training rows hold
    weights: np.ndarray
    n_classes: int
    seed: int

    def columns(self, size: int) -> np.ndarray:
        """The encoded columns of the top `size` features in table order, as a pipeline has them."""
        return self.sources[: self.ends[size - 1]].argsort(kind="stable")

    @cached_property
    def ranked(self) -> RankedColumns:
        return rank_columns(self.train, self.test)

    @cached_property
    def targets(self) -> Targets:
        return as_targets(self.y, self.weights, self.n_classes)


@dataclass(frozen=True, kw_only=True)
class Learner:
    """A model at one point of its grid. A subclass's own fields are its settings.

    Whole defaults take whole numbers, and the others any positive one.
    """

    name: str = ""
    searched: dict[str, Any] = field(default_factory=dict)  # the settings that its grid varies

    key: ClassVar[str | None] = None
    tasks: ClassVar[tuple[str, ...]] = (CLASSIFICATION, REGRESSION)
    scale: ClassVar[str] = LOG_ODDS  # of the quick path's outputs for classes

    @property
    def settings(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self) if not own.kw_only}

    @property
    def kind(self) -> object:
        """What it shares with its own ranker."""
        return self.key

    def classifier(self) -> Any:
        raise NotImplementedError

    def regressor(self) -> Any:
        raise NotImplementedError

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        """What the estimator would predict, without its cost for each fit. It may yield nothing."""
        return iter(())

    def estimator(self, task: str, seed: int) -> Any:
        """An unfitted scikit-learn estimator, seeded wherever it was not."""
        return _adapter.seeded(self.regressor() if task == REGRESSION else self.classifier(), seed)

    def predictions(
        self, data: Encoded, sizes: Sequence[int], order_only: bool
    ) -> list[Predictions | Exception]:
        """For each size, the predictions for the test rows, or the error that arose."""
        found: list[Predictions | Exception] = []
        while len(found) < len(sizes):
            try:
                for predicted in self._predictions(data, sizes[len(found) :], order_only):
                    if not np.isfinite(predicted.values).all():
                        raise ValueError("its predictions are not all finite")
                    found.append(predicted)
            except CancelledError:
                raise
            except Exception as error:
                found.append(error)
        return found

    def _predictions(
        self, data: Encoded, sizes: Sequence[int], order_only: bool
    ) -> Iterator[Predictions]:
        n_classes, done = data.n_classes, 0
        for values in self.quick(data, sizes):
            done += 1
            yield Predictions(values, self.scale if n_classes else NUMBERS)
        for columns in map(data.columns, sizes[done:]):
            check_interrupt()
            model = self.estimator(CLASSIFICATION if n_classes else REGRESSION, data.seed)
            _adapter.fit(model, data.train[columns].T, data.y, data.weights)
            margins, X = order_only and n_classes == 2, data.test[columns].T
            yield _adapter.predict(model, X, n_classes, margins=margins, labels=not order_only)


@dataclass(frozen=True)
class EstimatorLearner(Learner):
    """A user's own."""

    model: Any
    parameters: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        return self.parameters

    @property
    def kind(self) -> object:
        return type(self.model)

    def classifier(self) -> Any:
        from sklearn.base import clone

        return clone(self.model).set_params(**clone(self.parameters, safe=False))

    regressor = classifier


def on_standard_target(model: Any) -> Any:
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.preprocessing import StandardScaler

    return TransformedTargetRegressor(model, transformer=StandardScaler())


def log_odds(joint: np.ndarray) -> np.ndarray:
    """Each class against the rest, from log-likelihoods (rows, classes)."""
    if joint.shape[1] == 2:
        return joint[:, 1:] - joint[:, :1]
    padded = np.pad(joint, ((0, 0), (1, 1)), constant_values=-np.inf)
    before = np.logaddexp.accumulate(padded[:, :-2], axis=1)
    after = np.logaddexp.accumulate(padded[:, :1:-1], axis=1)[:, ::-1]
    return joint - np.logaddexp(before, after)
