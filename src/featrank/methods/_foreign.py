"""scikit-learn estimators and plain functions as methods: the slow, general path."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank._data.tables import SparseTable, Table
from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._errors import InputError
from featrank._kernels.core.lanes import DOUBLES, padded
from featrank._kernels.univariate.cases import NUMERIC, Side
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, Method, Scores, TableMethod
from featrank.methods._engine import Engine
from featrank.methods._metrics import Metric, Tally
from featrank.methods._univariate.crossvalidated import CrossValidated

_WORTH_PROCESSES_S = 4.0  # starting them takes about a second


@dataclass(frozen=True)
class Estimator(CrossValidated, TableMethod):
    """Any scikit-learn classifier or regressor, cross-validated on one column at a time.

    It gets numeric values as they are. Categories and missing cells are predicted by their rate
    in the training fold, as for the built-in classifiers.
    """

    estimator: Any
    key = "estimator"
    tasks = BOTH_TASKS

    def __str__(self) -> str:
        return " ".join(repr(self.estimator).split())

    @property
    def per_column(self) -> bool:
        return True

    def memory(self, table: Table, draw: Draws) -> int:
        return 400 * table.n_rows

    def for_task(self, task: str) -> Method:
        from sklearn.base import is_classifier, is_regressor

        if (is_classifier if task == REGRESSION else is_regressor)(self.estimator):
            raise InputError(f"The task is {task}, which {self} cannot do.")
        if not hasattr(self.estimator, "predict"):
            raise InputError(f"{self} cannot predict, so it cannot score a feature.")
        return self

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        from sklearn.utils.parallel import Parallel, delayed

        metric, table = self.measure(draw), engine.table
        metric.check()
        columns = (
            (self, draw, metric, table.dense(slice(j, j + 1))[0], table.categorical[j])
            for j in range(table.n_columns)
        )
        with engine.runner.stage("Fitting", table.n_columns) as advance:
            start = time.perf_counter()
            marks = [_mark_column(*next(columns))]
            long = (time.perf_counter() - start) * table.n_columns > _WORTH_PROCESSES_S
            # Small fits hold the GIL, so threads would not help.
            pool = Parallel(engine.runner.width if long else 1, return_as="generator")
            for column_marks in pool(delayed(_mark_column)(*column) for column in columns):
                marks.append(column_marks)
                advance()
        return metric.scores(np.array(marks)[:, None], details)

    def _fitted(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, seed: int) -> Any:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        model = clone(self.estimator)
        unseeded = (name for name, value in model.get_params().items() if value is None)
        model.set_params(**{name: seed for name in unseeded if name.endswith("random_state")})
        if (weights == 1).all():
            return model.fit(x[:, None], y)
        if has_fit_parameter(model, "sample_weight"):
            return model.fit(x[:, None], y, sample_weight=weights)
        copies = weights.astype(np.intp)
        if (copies != weights).any():
            raise InputError(f"{self} takes no sample_weight, so weights must be whole numbers.")
        return model.fit(x.repeat(copies)[:, None], y.repeat(copies))


def _mark_column(
    method: Estimator, draw: Draws, metric: Metric, x: np.ndarray, categorical: bool
) -> np.ndarray:
    """One column's marks for each split. Every row is a test value of its own."""
    y, n_splits = draw.y[0], draw.folds.train.shape[1]
    tested = draw.folds.test[0] * draw.weights
    rows = [np.flatnonzero(weights) for weights in tested]
    start = np.cumsum([0, *(padded(len(some), DOUBLES) for some in rows)])
    weight, target = np.zeros((2, start[-1]))
    guesses = np.zeros((max(draw.n_classes, 1), start[-1]))
    for split, some in enumerate(rows):
        check_interrupt()
        slots = slice(start[split], start[split] + len(some))
        weight[slots], target[slots] = tested[split, some], y[some]
        trained = draw.folds.train[0, split] * draw.weights[0]
        if len(some):
            guesses[:, slots] = _predict(method, draw, x, categorical, trained, x[some])

    if not draw.n_classes:  # the metric works on the standardised target
        standard = draw.packed_folds.y[0]
        scale, centre = standard.std() / y.std(), y.mean()
        guesses, target = (guesses - centre) * scale, (target - centre) * scale
    tally = Tally(np.zeros(n_splits), metric.totals[0], slice(0, n_splits), n_splits)
    for positive in metric.positives():
        mass = weight * (target if positive == NUMERIC else target == positive)
        test = Side(target, weight, mass, start, start[1:])
        metric.add(tally, positive, guesses[positive], False, test)
    metric.finish(tally, test)
    return tally.marks


def _predict(
    method: Estimator,
    draw: Draws,
    x: np.ndarray,
    categorical: bool,
    weights: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """(classes, wanted values): each class's chance, or one row of numbers."""
    x, y, weights = x[weights > 0], draw.y[0, weights > 0], weights[weights > 0]
    targets = y == np.arange(draw.n_classes)[:, None] if draw.n_classes else y[None]
    mass = targets * weights
    prior = mass.sum(axis=1, keepdims=True) / weights.sum()
    # Level 0 is the missing cells; a numeric column has only one more, for all the others.
    train_level, level = (
        np.where(np.isnan(values), 0, values + 1 if categorical else 1).astype(np.intp)
        for values in (x, wanted)
    )
    size = np.bincount(train_level, weights, level.max() + 1)
    sums = np.array([np.bincount(train_level, row, len(size)) for row in mass])
    smoothing = np.where(categorical | (size == 0), 1.0, 0.0)
    guesses = ((sums + smoothing * prior) / (size + smoothing))[:, level].round(12)

    known, asked = train_level > 0, level > 0
    if categorical or not asked.any() or min(len(np.unique(v[known])) for v in (x, y)) < 2:
        return guesses
    labels = y[known].astype(np.intp) if draw.n_classes else y[known]
    model = method._fitted(x[known], labels, weights[known], int(draw.seeds[0]) % 2**32)
    guesses[:, asked] = _outputs(model, wanted[asked, None], draw)
    return guesses


def _outputs(model: Any, X: np.ndarray, draw: Draws) -> np.ndarray:
    if draw.task != CLASSIFICATION:
        return np.asarray(model.predict(X)).reshape(1, -1)
    chances = np.zeros((draw.n_classes, len(X)))
    if hasattr(model, "predict_proba"):
        chances[model.classes_] = model.predict_proba(X).T
    elif hasattr(model, "decision_function"):
        margins = model.decision_function(X).T
        margins = np.stack([-margins, margins]) if margins.ndim == 1 else margins
        chances[model.classes_] = 0.5 + 0.5 * margins  # a margin estimates 2p - 1
    else:
        chances[model.predict(X), np.arange(len(X))] = 1
    return chances


@dataclass(frozen=True)
class Function(TableMethod):
    """A function `(X, y) -> scores`, such as scikit-learn's `f_classif`.

    It gets a float array (or sparse matrix) with categories as codes, and classes as 0, 1, ...
    Of a tuple it returns, the first item counts. Larger is better, and NaN ranks last.
    """

    function: Any
    key = "function"
    tasks = BOTH_TASKS

    def __str__(self) -> str:
        inner = getattr(self.function, "func", self.function)  # through functools.partial
        return str(getattr(inner, "__name__", type(inner).__name__))

    def scale(self, task: str) -> str:
        return str(self)

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        copies = draw.weights[0].astype(np.intp)
        if (copies != draw.weights[0]).any():
            raise InputError(f"{self} takes no sample_weight, so weights must be whole numbers.")
        rows = np.arange(len(copies)).repeat(copies)
        y = draw.y[0, rows].astype(np.intp if draw.n_classes else np.float64)
        answer = self.function(_matrix(engine.table)[rows], y)
        scores = np.asarray(answer[0] if isinstance(answer, tuple) else answer, np.float64)
        if scores.shape != (engine.table.n_columns,):
            raise InputError(
                f"{self} must return one score for each of the {engine.table.n_columns:,} "
                f"columns, not an array of shape {scores.shape}."
            )
        return Scores(scores[None])


def _matrix(table: Table) -> Any:
    table = table.loaded()
    return table.matrix.tocsr() if isinstance(table, SparseTable) else table.dense().T
