"""How many features to keep, read from a cross-validated learning curve."""

from __future__ import annotations

from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from featrank._errors import InputError
from featrank._text import counted
from featrank.methods import Method, as_method
from featrank.studies._job import Job
from featrank.studies.comparison.cells import Bench, mark_grid, ranked_chains
from featrank.studies.comparison.choices import Marks
from featrank.studies.comparison.learners import as_learners
from featrank.studies.comparison.ledger import Ledger
from featrank.studies.comparison.rankings import rank_training_sets
from featrank.studies.comparison.splits import make_splits, with_fewer_rows

# A line and a forest: whichever does better at a size speaks for it, so interactions count too.
_LEARNERS = {"linear model": "lr", "forest": "rf:trees=30"}
_SIZES = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 70, 100)
_MOST_ROWS = 10_000
_STRIDE = 6  # sizes fitted at a time while looking for a small gain


class Sizing(NamedTuple):
    k: int
    explanation: str
    sizes: list[int]
    scores: np.ndarray  # AUC or R² at each size
    errors: np.ndarray  # its standard error over folds


def choose_size(
    job: Job, method: Method, min_gain: float | None = None, columns: np.ndarray | None = None
) -> Sizing:
    """The smallest size that scores within one standard error of the best, up to 100.

    With `min_gain`, the size at which one more feature first adds less than that. Features, or just
    those in `columns`, are ranked inside each training fold.
    """
    if min_gain is not None and not (isinstance(min_gain, Real) and 0 <= float(min_gain) < 1):
        raise InputError(
            f"min_gain is a gain in AUC or R², from 0 to below 1, such as 0.005, not {min_gain!r}."
        )
    task, sample = job.target.task, with_fewer_rows(job, _MOST_ROWS)
    if columns is not None:
        sample = replace(sample, engine=sample.engine.take(columns, keep=True))
    largest = min(_SIZES[-1], sample.table.n_columns)
    splits = make_splits(sample.draw, False, job.rng("inner folds"))
    bench = Bench(sample.table, sample.draw, splits, as_learners(_LEARNERS, None, task), job.seed)
    rankers = {"": as_method(method, task)}
    rankings = rank_training_sets(sample, rankers, splits, largest, False, Ledger())
    if rankings.errors:
        raise InputError(f"{method} cannot rank a training fold: {rankings.errors['']}")

    def curve(sizes: list[int]) -> np.ndarray:
        """Scores and errors: (2, sizes)."""
        chains = ranked_chains(bench, rankings.tops[0], sizes)
        grid = mark_grid(bench, [chains], len(sizes), job.runner, Ledger())
        marks = Marks.of(grid.scores[:, 0], splits).best_along(0)
        return np.array([marks.mean, np.nan_to_num(marks.error)])

    scale = "AUC" if job.draw.n_classes else "R²"
    if min_gain is None:
        sizes = sorted({min(size, largest) for size in _SIZES})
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
