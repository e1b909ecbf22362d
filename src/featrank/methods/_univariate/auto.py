"""The default ranker."""

from dataclasses import dataclass

import numpy as np

from featrank._kernels.univariate import smooth
from featrank._kernels.univariate.cases import NUMERIC, Cases
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, ROBUST, ColumnMethod, register
from featrank.methods._scoretest.scores import Beyond
from featrank.methods._univariate.batches import Batch, scratch_for
from featrank.methods._univariate.crossvalidated import CrossValidated, SingleVariable
from featrank.methods._univariate.foldfree import SmoothScore
from featrank.metrics import as_metric


@dataclass(frozen=True)
class Smooth(SingleVariable):
    """`auto`'s model under cross-validation, with its degree chosen in the training fold."""

    key = "auto"
    tasks = BOTH_TASKS

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        terms = np.empty(smooth.TERMS_SHAPE)
        numeric, scratch = positive == NUMERIC, scratch_for(cases, 1)[0]
        smooth.predict_smooth(cases, numeric, scratch, terms, batch.predictions)
        return False


@register("auto")
@dataclass(frozen=True)
class Auto(CrossValidated, ColumnMethod):
    """The AUC (or R²) of a steady trend, or of a curve where that wins by more than noise.

    The model is a polynomial of degree 1, 2 or 4 in the feature's ranks, so it sees shifts,
    differences in spread and U shapes, and outliers cannot sway it. A numeric target counts by its
    ranks too. It needs no folds, and so has no split noise. With `groups` or `adjust` it scores
    what a feature says beyond them. With `cv` or another `metric`, it is cross-validated.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import Auto
    >>> rank(*load_iris(return_X_y=True), Auto()).top(2)
    ['x2', 'x3']
    """

    tasks, adjusts, closed_form = BOTH_TASKS, True, ROBUST

    def form(self, draws: Draws) -> tuple[ColumnMethod, Draws]:
        by_auc = draws.n_classes and as_metric(self.metric, draws.task) == as_metric("auc")
        if draws.cv is None and (by_auc or self.metric is None):
            return (SmoothScore(), draws.ranked) if draws.design.plain else (Beyond(), draws)
        return Smooth(metric=self.metric), (draws if self.metric else draws.ranked).balanced
