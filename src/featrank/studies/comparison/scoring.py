"""The score of a learner's predictions, and an interval for a cross-validated one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featrank._kernels.concordance import outranked
from featrank._resampling.draws import Draws

# Every pair of rows in different folds meets twice, once with each as the training row. That can
# double the variance that the test rows alone suggest, and for a weak model it does.
_SHARED_ROWS = 2.0


class Test(NamedTuple):
    rows: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, draw: Draws, copies: np.ndarray) -> Test:
        rows = np.flatnonzero(copies)
        return cls(rows, draw.y[0, rows], draw.weights[0, rows] * copies[rows], draw.n_classes)

    def scores(self, predictions: np.ndarray) -> np.ndarray:
        """From (models, rows, outputs): R², or the mean AUC of the classes that the rows hold."""
        if not self.n_classes:
            errors, deviations = self._squares(predictions)
            return 1 - errors.sum(axis=-1) / deviations.sum()
        member, right = self._placements(predictions)
        mass = member * self.weights
        return np.einsum("mcr,cr->m", right, mass / mass.sum(axis=1, keepdims=True)) / len(member)

    def influence(self, predictions: np.ndarray) -> np.ndarray:
        """How far each row moves the score of one model's (rows, outputs), to first order."""
        if not self.n_classes:
            errors, deviations = self._squares(predictions[None])
            return (deviations * errors.sum() / deviations.sum() - errors[0]) / deviations.sum()
        member, right = self._placements(predictions[None])
        inside = (member @ self.weights)[:, None]
        areas = ((right[0] * member) @ self.weights)[:, None] / inside
        sides = np.where(member, inside, self.weights.sum() - inside)
        return ((right[0] - areas) / sides).mean(axis=0) * self.weights

    def _squares(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        deviations = self.y - np.average(self.y, weights=self.weights)
        return self.weights * (predictions[..., 0] - self.y) ** 2, self.weights * deviations**2

    def _placements(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Membership (classes, rows), and the share of the other side that each row is rightly
        ordered with (models, classes, rows)."""
        binary = self.n_classes == 2
        labels = np.array([1]) if binary else np.unique(self.y).astype(np.intp)
        member = self.y == labels[:, None]
        flat = predictions.transpose(0, 2, 1)[:, labels - binary].reshape(-1, len(self.y))
        flat, right = np.ascontiguousarray(flat), np.empty(flat.shape)
        outranked(flat, flat.argsort(), np.tile(member, (len(predictions), 1)), self.weights, right)
        inside = (member @ self.weights)[:, None]
        others = np.where(member, self.weights.sum() - inside, inside)
        return member, right.reshape(-1, *member.shape) / others


def interval(
    score: float,
    apparent: float,
    tests: Sequence[Test],
    predictions: Sequence[np.ndarray],
    marks: np.ndarray,
    draw: Draws,
) -> tuple[float, float]:
    """95% limits for `score`, the mean over `tests`, weighted by `marks`.

    The variance is DeLong's (for R², the delta method's), with a group of rows as one unit, and
    allows for the folds sharing their rows.

    A nested score falls short of the final model's, which is chosen and trained on more rows. So
    the upper limit is measured from part of the way to the best cell's `apparent` score: the part
    of its lead over chance that the nested score confirms, which on noise is none.
    """
    from scipy.special import stdtrit

    units = np.arange(draw.y.shape[1]) if draw.groups is None else draw.groups
    moves, tested = np.zeros(units.max() + 1), np.zeros(len(units), np.bool_)
    for test, predicted, share in zip(tests, predictions, marks / marks.sum(), strict=True):
        moves += np.bincount(units[test.rows], test.influence(predicted) * share, len(moves))
        tested[test.rows] = True
    n_units = len(np.unique(units[tested]))
    variance = _SHARED_ROWS * float(moves @ moves)
    reach = stdtrit(max(n_units - 1, 1), 0.975)
    chance, hoped = 0.5 if draw.n_classes else 0.0, score
    if chance < score < apparent:
        hoped += (apparent - score) * (score - chance) / (apparent - chance)
    if not draw.n_classes:
        # The unexplained share is a ratio of sums, and nearer to normal in its logarithm.
        factor = np.exp(min(reach * np.sqrt(variance) / max(1 - score, 1e-300), 50))
        return float(1 - (1 - score) * factor), float(1 - (1 - hoped) / factor)
    y = draw.y[0, tested]
    counts = np.array([len(np.unique(units[tested][y == label])) for label in np.unique(y)])
    return _auc_limits(score, hoped, variance, reach, counts)


def _auc_limits(
    auc: float, hoped: float, variance: float, reach: float, counts: np.ndarray
) -> tuple[float, float]:
    """The lowest AUC within `reach` standard errors of `auc`, and the highest of `hoped`.

    Hanley and McNeil's formula says how the variance changes with the true AUC, and is its floor,
    so that a perfect score on few rows still has a wide interval.
    """
    inside = counts[:1] if len(counts) == 2 else counts
    outside = counts.sum() - inside

    def modelled(area: np.ndarray) -> np.ndarray:
        shape = (1 - area) / (2 - area) + area / (1 + area)
        each = (1 + shape * (counts.sum() / 2 - 1)) * (1 / (inside * outside)).sum()
        return area * (1 - area) * each / len(inside) ** 2

    areas = np.union1d(np.arange(20_001) / 20_000, [auc])
    scale = max(1.0, variance / max(float(modelled(np.array(auc))), 1e-300)) if 0 < auc < 1 else 1.0
    gaps = areas - np.clip(areas, auc, hoped)
    near = areas[gaps**2 <= reach**2 * scale * modelled(areas)]
    return float(near[0]), float(near[-1])
