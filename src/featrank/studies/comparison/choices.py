"""From a grid of scores to choices, placements and losses.

Whatever is chosen for an outer fold (a setting, a ranker, a size) is chosen by that fold's inner
tests. Choosing by the other outer folds would not do: their models were trained on this fold's
labels, and what is lucky in them tends to be lucky in it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank._order import mean_ranks
from featrank.studies.comparison.splits import Splits

_TRIMMED = 0.05  # of the sizes, at each end
_DIGITS = 12  # scores equal to this many are tied, whatever the order of their sums


@dataclass(frozen=True, eq=False)
class Marks:
    """Cells' scores on the outer folds, and the evidence to choose by for each. Folds come last."""

    outer: np.ndarray
    guide: np.ndarray  # -inf for a cell that failed
    shares: np.ndarray  # each fold's weight

    @classmethod
    def of(cls, scores: np.ndarray, splits: Splits) -> Marks:
        """From scores by test. Without inner tests, the guide is the outer mean itself."""
        marks = splits.marks[: splits.n_folds]
        outer, shares = scores[..., : splits.n_folds], marks / marks.sum()
        if not splits.nested:
            return cls(outer, outer, shares).in_hindsight()
        weights = (splits.guides[:, None] == np.arange(splits.n_folds)) * splits.marks[:, None]
        known = ~np.isnan(scores) @ weights
        guide = np.where(known > 0, np.nan_to_num(scores) @ weights / np.maximum(known, 1), -1e200)
        guide = guide.round(_DIGITS)
        failed = np.isnan(outer).any(axis=-1, keepdims=True)
        return cls(outer, np.where(failed, -np.inf, guide), shares)

    @property
    def mean(self) -> np.ndarray:
        return (self.outer * self.shares).sum(axis=-1)

    @property
    def error(self) -> np.ndarray:
        """The standard error over folds."""
        if len(self.shares) < 2:
            return np.full(self.mean.shape, np.nan)
        squares = ((self.outer - self.mean[..., None]) ** 2 * self.shares).sum(axis=-1)
        return np.sqrt(squares / (len(self.shares) - 1))

    def in_hindsight(self) -> Marks:
        """Guided by the very scores that are reported, as paper 1 is."""
        guide = np.nan_to_num(self.mean, nan=-np.inf)[..., None].repeat(len(self.shares), axis=-1)
        return Marks(self.outer, guide, self.shares)

    def __getitem__(self, cells: Any) -> Marks:
        return Marks(self.outer[cells], self.guide[cells], self.shares)

    def best_along(self, axis: int) -> Marks:
        """For each fold, the cell along `axis` that its guide prefers; the first of equals."""
        picks = self.guide.argmax(axis=axis, keepdims=True)
        outer, guide = (
            np.take_along_axis(a, picks, axis).squeeze(axis) for a in (self.outer, self.guide)
        )
        return Marks(outer, guide, self.shares)

    def tuned(self, names: Sequence[str]) -> Marks:
        """The first axis has each learner's settings, under its name: keep the best of each."""
        parts = [
            self[[v for v, other in enumerate(names) if other == name]].best_along(0)
            for name in dict.fromkeys(names)
        ]
        outer, guide = np.stack([p.outer for p in parts]), np.stack([p.guide for p in parts])
        return Marks(outer, guide, self.shares)


def best_cell(merits: np.ndarray) -> tuple[int, int, int]:
    """The (learner, ranker, size) of the highest merit, and of those the smallest size."""
    by_size = np.fmax(merits, -np.inf).round(_DIGITS).transpose(2, 0, 1)
    size, learner, ranker = np.unravel_index(by_size.argmax(), by_size.shape)
    return int(learner), int(ranker), int(size)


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


def losses(marks: Marks, own: int) -> tuple[float, float]:
    """What one learner's (rankers, sizes) lose with the ranker `own`: over sizes, and at best."""
    peaks = marks.best_along(1)
    over_sizes = trimmed_mean(marks.best_along(0).mean - marks[own].mean)
    return float(over_sizes), float(peaks.best_along(0).mean - peaks[own].mean)
