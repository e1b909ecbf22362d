"""The F-test."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate.anova import Response, f_scores
from featrank._parallel.steps import steps
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, LINEAR, ColumnMethod, register
from featrank.methods._information.binning import MANY_LEVELS, Binner
from featrank.methods._scoretest.scores import Beyond

_RESPONSES: WeakKeyDictionary[Draws, Response] = WeakKeyDictionary()


@register("anova")
@dataclass(frozen=True)
class Anova(ColumnMethod):
    """The F statistic: one-way across classes, or of the regression on a numeric target.

    A categorical column is tested across its levels, and missing cells add one degree of freedom.
    Such columns score the F that a complete numeric column would need for the same p-value, so
    all kinds can be compared. Noise scores about 1; a constant or an ID scores 0. With `groups` or
    `adjust` it is the F of what a column adds to them.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import Anova
    >>> rank(*load_iris(return_X_y=True), Anova()).top(2)
    ['x2', 'x3']
    """

    tasks, quick, adjusts, closed_form = BOTH_TASKS, True, True, LINEAR

    def form(self, draws: Draws) -> tuple[ColumnMethod, Draws]:
        return self if draws.design.plain else Beyond(robust=False, as_f=True), draws

    def scale(self, task: str) -> str:
        return "F"

    def prepare(self, draws: Draws) -> None:
        if draws not in _RESPONSES:
            _RESPONSES[draws] = _response(draws)

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        self.prepare(draws)
        scores = np.zeros((len(draws), len(block.zero)))
        for start, stop in steps(len(draws), len(block.rows) + len(block.values)):
            f_scores(block, _RESPONSES[draws], MANY_LEVELS, start, stop, scores)
        return Scores(scores)


def _response(draws: Draws) -> Response:
    weights = np.ascontiguousarray(draws.weights)
    present, weight = weights > 0, weights.sum(axis=1)
    residuals = totals = np.empty((len(draws), 0))
    y = np.empty((len(draws), 0), np.uint16)
    if draws.n_classes > 2:
        labels = Binner().classes(draws).labels
        y, totals, freedom = labels.y, labels.totals, (labels.totals > 0).sum(axis=1) - 1
    else:
        held = np.take_along_axis(draws.y, present.argmax(axis=1)[:, None], axis=1)
        values = np.where(present, draws.y - held, 0.0)
        reach = np.abs(values).max(axis=1, keepdims=True)
        freedom = (reach[:, 0] > 0).astype(np.int64)
        with np.errstate(invalid="ignore"):  # a constant target, which the kernel skips
            values /= reach
            values -= ((weights * values).sum(axis=1) / weight)[:, None]
            values /= np.sqrt((weights * values**2).sum(axis=1) / weight)[:, None]
        residuals = np.ascontiguousarray(weights * values)
    squares = (weights**2).sum(axis=1)
    return Response(weights, residuals, y, totals, weight, squares, present.sum(axis=1), freedom)
