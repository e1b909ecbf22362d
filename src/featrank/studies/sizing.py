"""How many features to keep, read from a cross-validated learning curve."""

from typing import NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.job import Job
from featrank._errors import InputError
from featrank._text import counted
from featrank.learners.parse import as_learners
from featrank.methods import Method, as_method
from featrank.studies.evaluation.evaluator import Evaluator, Plan

# A line and a forest: whichever does better at a size speaks for it, so interactions count too.
_LEARNERS = {"linear model": "lr", "forest": "rf:trees=30"}
_SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 70, 100)
_STRIDE = 6  # sizes fitted at a time while looking for a small gain


class Sizing(NamedTuple):
    k: int
    explanation: str
    sizes: list[int]
    scores: np.ndarray  # at each size
    errors: np.ndarray  # its standard error over folds


def choose_size(job: Job, method: Method, min_gain: float | None = None) -> Sizing:
    """The smallest size that scores within one standard error of the best, up to 100.

    With `min_gain`, the size at which one more feature first adds less than that. Features are
    ranked inside each training fold.
    """
    if min_gain is not None and not 0 <= min_gain < (1 if job.metric is None else np.inf):
        raise InputError(
            f"min_gain is a gain in AUC or R², from 0 to below 1, such as 0.005, not {min_gain!r}."
        )
    task, largest = job.target.task, min(_SIZES[-1], job.table.n_columns)
    sizes = sorted({min(size, largest) for size in _SIZES})
    rankers, learners = {str(method): as_method(method, task)}, as_learners(_LEARNERS, None, task)
    evaluator = Evaluator(job, Plan(rankers, learners, sizes, max_rows=budgets.SIZING_ROWS))

    def curve(sizes: list[int]) -> np.ndarray:
        """Scores and errors: (2, sizes)."""
        best = evaluator.scores(sizes)[:, 0].best_along(0)
        return np.array([best.mean, np.nan_to_num(best.error)])

    scale = evaluator.metric.name
    if min_gain is None:
        scores, errors = curve(sizes)
        peak = int(np.nanargmax(scores))
        pick = int(np.argmax(scores >= scores[peak] - errors[peak] - 1e-12))
        reason = (
            f"the fewest within one standard error ({errors[peak]:.3f}) of the best, "
            f"{scores[peak]:.3f} with {sizes[peak]}"
        )
    else:
        scores = errors = np.empty(0)
        while len(scores) < largest and not (np.diff(scores) < min_gain).any():
            more = list(range(len(scores) + 1, min(len(scores) + _STRIDE, largest) + 1))
            scores, errors = np.hstack([[scores, errors], curve(more)])
        sizes, small = list(range(1, len(scores) + 1)), np.flatnonzero(np.diff(scores) < min_gain)
        pick = int(small[0]) if len(small) else largest - 1
        reason = (
            f"and {'the next adds less than' if len(small) else 'each added at least'} {min_gain:g}"
        )
    explanation = (
        f"The top {counted(sizes[pick], 'feature')} reach{'es' * (sizes[pick] == 1)} a "
        f"cross-validated {scale} of {scores[pick]:.3f} with the better of a linear model and a "
        f"forest, {reason}."
    )
    return Sizing(sizes[pick], explanation, sizes, scores, errors)
