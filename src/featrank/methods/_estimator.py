"""A scikit-learn estimator as a single-variable method: the slow, general path."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank import _adapter
from featrank import _budgets as budgets
from featrank._adapter import CHANCES, MARGINS, NUMBERS, Predictions
from featrank._data.tables import Table
from featrank._engine.engine import Engine
from featrank._engine.method import Scores
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws, Sample
from featrank.methods._base import BOTH_TASKS, Method, TableMethod
from featrank.methods._univariate.crossvalidated import CrossValidated
from featrank.metrics import as_metric


@dataclass(frozen=True)
class Estimator(CrossValidated, TableMethod):
    """Any scikit-learn classifier or regressor, cross-validated on one column at a time.

    It gets numeric values as they are. Categories and missing cells are predicted by their rate
    in the training fold, as for the built-in classifiers.
    """

    estimator: Any

    key, tasks, per_column = "estimator", BOTH_TASKS, True

    def __str__(self) -> str:
        return _adapter.name_of(self.estimator)

    @property
    def kind(self) -> object:
        return type(self.estimator)

    def memory(self, table: Table, draw: Draws) -> int:
        return 400 * table.n_rows

    def for_task(self, task: str) -> Method:
        _adapter.check_estimator(self.estimator, task)
        return self

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        from sklearn.utils.parallel import Parallel, delayed

        self.prepare(draw)
        table = engine.table
        columns = (
            (draw, table.dense(slice(j, j + 1))[0], table.categorical[j])
            for j in range(table.n_columns)
        )
        with engine.runner.stage("Fitting", table.n_columns) as advance:
            start = time.perf_counter()
            sums = [self._fold_sums(*next(columns))]
            long = (time.perf_counter() - start) * table.n_columns > budgets.PROCESS_SECONDS
            # Small fits hold the GIL, so threads would not help.
            pool = Parallel(engine.runner.width if long else 1, return_as="generator")
            for own in pool(delayed(self._fold_sums)(*column) for column in columns):
                sums.append(own)
                advance()
        return as_metric(self.metric, draw.task).over_folds(np.array(sums), draw, details)

    def _fold_sums(self, draw: Draws, x: np.ndarray, categorical: bool) -> np.ndarray:
        metric = as_metric(self.metric, draw.task)
        trains, tests = ([draw.sample(copies) for copies in side[0]] for side in draw.folds)
        folds = [
            self._predict(draw, x, categorical, *split) for split in zip(trains, tests, strict=True)
        ]
        values, labels = map(np.concatenate, zip(*folds, strict=True))
        scale = CHANCES if draw.n_classes else NUMBERS
        if draw.n_classes and not hasattr(self.estimator, "predict_proba"):
            values, scale = 2 * values - 1, MARGINS
        model = Predictions(values, scale, None if metric.compiled else labels)
        return metric.row_sums(draw, tests, [model])

    def _predict(
        self, draw: Draws, x: np.ndarray, categorical: bool, train: Sample, test: Sample
    ) -> tuple[np.ndarray, np.ndarray]:
        """For the test rows: each class's chance or else one number, and the class predicted."""
        check_interrupt()
        x, wanted, y, weights = x[train.rows], x[test.rows], train.y, train.weights
        mass = (y == np.arange(draw.n_classes)[:, None] if draw.n_classes else y[None]) * weights
        prior = mass.sum(axis=1, keepdims=True) / weights.sum()
        # Level 0 is the missing cells; a numeric column has only one more, for all the others.
        train_level, level = (
            np.where(np.isnan(values), 0, values + 1 if categorical else 1).astype(np.intp)
            for values in (x, wanted)
        )
        size = np.bincount(train_level, weights, level.max(initial=0) + 1)
        sums = np.array([np.bincount(train_level, row, len(size)) for row in mass])
        smoothing = np.where(categorical | (size == 0), 1.0, 0.0)
        guesses = ((sums + smoothing * prior) / (size + smoothing)).T[level].round(12)
        labels, known, asked = guesses.argmax(axis=1), train_level > 0, level > 0
        if categorical or not asked.any() or min(len(np.unique(v[known])) for v in (x, y)) < 2:
            return guesses, labels
        trained, y = _adapter.renumbered(y[known], draw.n_classes)
        model = _adapter.seeded(self.estimator, int(draw.seeds[0]))
        _adapter.fit(model, x[known, None], y, weights[known])
        decide = not as_metric(self.metric, draw.task).compiled
        found = _adapter.predict(model, wanted[asked, None], len(trained), labels=decide)
        if found.scale == MARGINS:  # which estimate 2p - 1
            found = Predictions(0.5 + 0.5 * found.values, CHANCES, found.labels)
        found = found.widened(trained, draw.n_classes)
        guesses[asked], labels[asked] = found.values, 0 if found.labels is None else found.labels
        return guesses, labels
