"""Paper 1's summaries of a grid of scores: each ranker's place, and each learner's loss."""

import numpy as np

from featrank._order import mean_ranks
from featrank.studies.evaluation.fold_scores import FoldScores

_TRIMMED = 0.05  # of the sizes, at each end


def trimmed_mean(values: np.ndarray) -> np.ndarray:
    """Along the last axis, without NaN and without the lowest and highest 5%."""

    def trimmed(row: np.ndarray) -> float:
        known = np.sort(row[~np.isnan(row)])
        cut = int(_TRIMMED * len(known))
        return float(known[cut : len(known) - cut].mean()) if len(known) else np.nan

    return np.apply_along_axis(trimmed, -1, values)


def _places(scores: np.ndarray) -> np.ndarray:
    """Along the last axis. A failed cell comes last, unless they all failed."""
    return np.where(np.isnan(scores).all(axis=-1, keepdims=True), np.nan, mean_ranks(scores))


def placements(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (learners, rankers, sizes): the mean place over sizes, and that at the best size."""
    by_size = _places(scores.transpose(0, 2, 1)).transpose(0, 2, 1)
    return trimmed_mean(by_size), _places(np.fmax.reduce(scores, axis=2))


def losses(scores: FoldScores, own: int) -> tuple[float, float]:
    """What one learner's (rankers, sizes) lose with the ranker `own`: over sizes, and at best."""
    peaks = scores.best_along(1)
    over_sizes = trimmed_mean(scores.best_along(0).mean - scores[own].mean)
    return float(over_sizes), float(peaks.best_along(0).mean - peaks[own].mean)
