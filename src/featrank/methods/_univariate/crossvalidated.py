"""What all single-variable models share: folds, rates for categories and gaps, and a metric."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featrank._adapter import CHANCES, LOG_ODDS, MARGINS, NUMBERS, Predictions
from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate.cases import Cases, predict_rates
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws
from featrank.methods._base import ColumnMethod, Method
from featrank.methods._univariate.batches import Batch, batches
from featrank.metrics import as_metric
from featrank.metrics.base import Metric, Sums, positives


@dataclass(frozen=True)
class CrossValidated(Method):
    """A method whose score is a metric on held-out rows.

    Parameters
    ----------
    metric : str or scorer, optional
        "auc" for classes and "r2" for a numeric target, by default. Also "average_precision",
        "balanced_accuracy", "pooled_auc", or on a slower path any scikit-learn scorer or its name.
    """

    metric: Any = field(default=None, kw_only=True)

    cross_validated = True

    def __post_init__(self) -> None:
        if self.metric is not None:
            as_metric(self.metric)

    def scale(self, task: str) -> str:
        return as_metric(self.metric, task).name

    def prepare(self, draws: Draws) -> None:
        as_metric(self.metric, draws.task).fold_counts(draws)


@dataclass(frozen=True)
class SingleVariable(CrossValidated, ColumnMethod):
    """A model of the target on one column. A subclass only predicts for numeric values."""

    margins = False  # its chances are only 1/2 plus half a margin

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        """Write `batch.predictions` for the cases of kind MODEL; say whether they are log-odds."""
        raise NotImplementedError

    def predict(self, batch: Batch, positive: int, order_only: bool) -> bool:
        """As `fill`, for every test value."""
        cases = batch.cases(positive)
        log_odds = self.fill(batch, cases, positive, order_only)
        predict_rates(cases, log_odds, batch.predictions)
        return log_odds

    @staticmethod
    def score_together(
        methods: Sequence[SingleVariable], block: Block, draws: Draws, details: bool
    ) -> list[Scores]:
        found: dict[SingleVariable, Scores] = {}
        for key in dict.fromkeys(method.metric for method in methods):
            alike = [method for method in methods if method.metric == key]
            found.update(zip(alike, _cross_validate(alike, block, draws, details), strict=True))
        return [found[method] for method in methods]


def _cross_validate(
    methods: Sequence[SingleVariable], block: Block, draws: Draws, details: bool
) -> list[Scores]:
    metric, folds = as_metric(methods[0].metric, draws.task), draws.packed_folds
    totals = metric.totals(folds.test_totals)
    values = np.zeros((len(methods), len(block.zero), *totals.shape[:2]))
    for batch in batches(block, folds, draws.n_classes, metric.pooled or not metric.compiled):
        each = [Sums(own.reshape(-1)[batch.span], totals, batch.span.start) for own in values]
        if not metric.compiled:
            for method, sums in zip(methods, each, strict=True):
                sums.values[:] = _score_rows(method, metric, batch, draws)
            continue
        for positive in metric.positives(draws):
            for method, sums in zip(methods, each, strict=True):
                check_interrupt()
                log_odds = method.predict(batch, positive, metric.order_only)
                test = batch.cases(positive).test
                metric.add(sums, positive, batch.predictions, log_odds, test)
        for sums in each:
            metric.finish(sums, test)
    scores = [metric.over_folds(own, draws, details) for own in values]
    if metric.pooled:  # the folds' differing class rates would put a constant column below 0.5
        for score in scores:
            score.values[:, np.diff(block.columns) == 1] = 0.5
    return scores


def _score_rows(method: SingleVariable, metric: Metric, batch: Batch, draws: Draws) -> np.ndarray:
    """Each case's score by a metric that needs a prediction for each row."""
    columns, n_splits = [], draws.folds.test.shape[1]
    for positive in positives(draws.n_classes):
        log_odds = method.predict(batch, positive, False)
        columns.append(batch.predictions[: batch.cases(positive).test.start[-1]].copy())
    values, scale, sums = np.transpose(columns), LOG_ODDS if log_odds else CHANCES, []
    if method.margins:
        values, scale = 2 * values - 1, MARGINS
    for case in range(batch.span.start, batch.span.stop, n_splits):
        d = case // n_splits % len(draws)
        draw = draws[d : d + 1]
        tests = [draw.sample(copies) for copies in draws.folds.test[d]]
        slots = np.concatenate([batch.slots(case + s, test.rows) for s, test in enumerate(tests)])
        model = Predictions(values[slots], scale).widened(np.arange(draw.n_classes), draw.n_classes)
        if not draws.n_classes:
            model = Predictions(draw.in_target_units(model.values), NUMBERS)
        sums.append(metric.row_sums(draw, tests, [model]))
    return np.ravel(sums)
