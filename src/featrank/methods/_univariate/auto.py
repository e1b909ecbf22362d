"""The default ranker."""

from dataclasses import dataclass

import numpy as np

from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate import smooth
from featrank._kernels.univariate.cases import NUMERIC, Cases
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, ColumnMethod, Method, register
from featrank.methods._univariate.batches import Batch, scratch_for
from featrank.methods._univariate.crossvalidated import CrossValidated, SingleVariable
from featrank.methods._univariate.foldfree import SmoothAUC, SmoothTest


@dataclass(frozen=True)
class Smooth(SingleVariable):
    """`auto`'s model under cross-validation, with its degree chosen in the training fold."""

    key = "auto"
    tasks = BOTH_TASKS

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        everywhere, terms = np.ones(cases.n_cases, np.bool_), np.empty(smooth.TERMS_SHAPE)
        numeric, scratch = positive == NUMERIC, scratch_for(cases, 1)[0]
        smooth.predict_smooth(cases, everywhere, numeric, scratch, terms, batch.predictions)
        return False


@register("auto")
@dataclass(frozen=True)
class Auto(CrossValidated, ColumnMethod):
    """The AUC (or R²) of a steady trend, or of a curve where that wins by more than noise.

    The model is a polynomial of degree 1, 2 or 4 in the feature's ranks, so it sees shifts,
    differences in spread and U shapes, and outliers cannot sway it. For classes it needs no folds,
    and so has no split noise. With `cv`, `groups`, another `metric` or a numeric target, the same
    model is cross-validated.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import Auto
    >>> rank(*load_iris(return_X_y=True), Auto()).top(2)
    ['x2', 'x3']
    """

    tasks = BOTH_TASKS

    def _form(self, draws: Draws) -> ColumnMethod:
        by_auc = draws.n_classes and self.metric in (None, "auc", "roc_auc")
        fold_free = by_auc and draws.cv is None and draws.groups is None
        return SmoothAUC() if fold_free else Smooth(metric=self.metric)

    def n_splits(self, draws: Draws) -> int:
        return self._form(draws).n_splits(draws)

    def prepare(self, draws: Draws) -> None:
        self._form(draws).prepare(draws)

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        form = self._form(draws)
        return form.score_together([form], block, draws, details)[0]

    def test_statistic(self, task: str) -> Method:
        return SmoothTest()
