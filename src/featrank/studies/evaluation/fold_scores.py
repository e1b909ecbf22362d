"""From a grid of scores to choices.

Whatever is chosen for an outer fold (a setting, a ranker, a size) is chosen by that fold's inner
tests. Choosing by the other outer folds would not do: their models were trained on this fold's
labels, and what is lucky in them tends to be lucky in it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

_DIGITS = 12  # scores equal to this many are tied, whatever the order of their sums


@dataclass(frozen=True, eq=False)
class FoldScores:
    """Cells' scores on the outer folds, and the evidence to choose by for each. Folds come last."""

    outer: np.ndarray
    guide: np.ndarray  # -inf for a cell that failed
    shares: np.ndarray  # each fold's weight

    @classmethod
    def of(cls, scores: np.ndarray, guides: np.ndarray, counts: np.ndarray) -> FoldScores:
        """From scores by split. Without inner splits, the guide is the outer mean itself."""
        n_folds = np.count_nonzero(guides < 0)
        outer, shares = scores[..., :n_folds], counts[:n_folds] / counts[:n_folds].sum()
        if n_folds == len(guides):
            return cls(outer, outer, shares).in_hindsight()
        weights = (guides[:, None] == np.arange(n_folds)) * counts[:, None]
        known = ~np.isnan(scores) @ weights
        guide = np.where(known > 0, np.nan_to_num(scores) @ weights / np.maximum(known, 1), -1e200)
        failed = np.isnan(outer).any(axis=-1, keepdims=True)
        return cls(outer, np.where(failed, -np.inf, guide.round(_DIGITS)), shares)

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

    def in_hindsight(self) -> FoldScores:
        """Guided by the very scores that are reported, as paper 1 is."""
        guide = np.nan_to_num(self.mean, nan=-np.inf)[..., None].repeat(len(self.shares), axis=-1)
        return FoldScores(self.outer, guide, self.shares)

    def __getitem__(self, cells: Any) -> FoldScores:
        return FoldScores(self.outer[cells], self.guide[cells], self.shares)

    def best_along(self, axis: int) -> FoldScores:
        """For each fold, the cell along `axis` that its guide prefers; the first of equals."""
        picks = self.guide.argmax(axis=axis, keepdims=True)
        outer, guide = (
            np.take_along_axis(a, picks, axis).squeeze(axis) for a in (self.outer, self.guide)
        )
        return FoldScores(outer, guide, self.shares)

    def tuned(self, names: Sequence[str]) -> FoldScores:
        """The first axis has each learner's settings, under its name: keep the best of each."""
        parts = [
            self[[v for v, other in enumerate(names) if other == name]].best_along(0)
            for name in dict.fromkeys(names)
        ]
        outer, guide = np.stack([p.outer for p in parts]), np.stack([p.guide for p in parts])
        return FoldScores(outer, guide, self.shares)


def best_cell(merits: np.ndarray) -> tuple[int, int, int]:
    """The (learner, ranker, size) of the highest merit, and of those the smallest size."""
    by_size = np.fmax(merits, -np.inf).round(_DIGITS).transpose(2, 0, 1)
    size, learner, ranker = np.unravel_index(by_size.argmax(), by_size.shape)
    return int(learner), int(ranker), int(size)
