"""What all single-variable models share: folds, rates for categories and gaps, and a metric."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from featrank._errors import check_choice
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate.cases import Cases, predict_rates
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws
from featrank.methods._base import ColumnMethod, Method, Scores
from featrank.methods._metrics import METRICS, Metric, Tally, metric_for
from featrank.methods._univariate.batches import Batch, batches


@dataclass(frozen=True)
class CrossValidated(Method):
    """A method whose score is a metric on held-out rows: AUC or R² unless another is named."""

    metric: str | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.metric is not None:
            check_choice("metric", self.metric, METRICS)

    def scale(self, task: str) -> str:
        return metric_for(self.metric, task).name

    def n_splits(self, draws: Draws) -> int:
        return super().n_splits(draws) if self.parts() else draws.folds.test.shape[1]

    def measure(self, draws: Draws) -> Metric:
        return metric_for(self.metric, draws.task)(draws)


@dataclass(frozen=True)
class SingleVariable(CrossValidated, ColumnMethod):
    """A model of the target on one column. A subclass only predicts for numeric values."""

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        """Write `batch.predictions` for the cases of kind MODEL; say whether they are log-odds."""
        raise NotImplementedError

    def predict(self, batch: Batch, positive: int, order_only: bool) -> bool:
        """As `fill`, for every test value."""
        cases = batch.cases(positive)
        log_odds = self.fill(batch, cases, positive, order_only)
        predict_rates(cases, log_odds, batch.predictions)
        return log_odds

    def prepare(self, draws: Draws) -> None:
        self.measure(draws).check()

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
    metric, splits = methods[0].measure(draws), draws.packed_folds
    n_draws, n_splits = splits.train_totals.shape[:2]
    marks = np.zeros((len(methods), len(block.zero) * n_draws * n_splits))
    totals = metric.totals.reshape(n_draws * n_splits, -1)
    for batch in batches(block, splits, draws.n_classes, metric.pooled):
        tallies = [Tally(row[batch.span], totals, batch.span, n_splits) for row in marks]
        for positive in metric.positives():
            for method, tally in zip(methods, tallies, strict=True):
                check_interrupt()
                log_odds = method.predict(batch, positive, metric.order_only)
                test = batch.cases(positive).test
                metric.add(tally, positive, batch.predictions, log_odds, test)
        for tally in tallies:
            metric.finish(tally, test)
    scores = [metric.scores(row.reshape(-1, n_draws, n_splits), details) for row in marks]
    if metric.pooled:  # the folds' differing class rates would put a constant column below 0.5
        for score in scores:
            score.values[:, np.diff(block.columns) == 1] = 0.5
    return scores
