"""Linear learners on nested subsets: Newton's method, started from the optimum of the size before.

Each minimises its loss, times each row's cost, plus half the squared norm of the coefficients.
Columns are rows here, and the first is the constant 1.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from featrank._parallel import check_interrupt
from featrank.studies.comparison.nested import Fold, Predictions, log_odds

MOST_COEFFICIENTS = 400  # past this a full Hessian costs more than it saves


class _Problem:
    """`targets` is (outputs, rows), and coefficients are (outputs, columns)."""

    penalised_intercept = False

    def __init__(self, X: np.ndarray, cost: np.ndarray) -> None:
        self.X, self.cost, self.penalty = X, cost, np.ones(len(X))
        self.penalty[0] = self.penalised_intercept

    def derivatives(self, raw: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        """Each row's loss, its slopes, and what `direction` needs of its curvature."""
        raise NotImplementedError

    def direction(self, gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        scaled = self.X * np.sqrt(self.cost * curvature)
        return np.linalg.solve(scaled @ scaled.T + np.diag(self.penalty), gradient.T).T

    def solve(self, targets: np.ndarray, beta: np.ndarray) -> None:
        def evaluated(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            losses, slopes, curvature = self.derivatives(point @ self.X, targets)
            return (
                (losses @ self.cost).sum() + (point**2 @ self.penalty).sum() / 2,
                slopes,
                curvature,
            )

        objective, slopes, curvature = evaluated(beta)
        for _ in range(200):
            check_interrupt()
            gradient = (self.cost * slopes) @ self.X.T + self.penalty * beta
            step = self.direction(gradient, curvature)
            promised = np.vdot(gradient, step)
            if promised <= 1e-9 * objective:
                beta -= step
                return
            for _ in range(50):
                reached, slopes, curvature = evaluated(beta - step)
                if reached <= objective - 1e-4 * promised:
                    break
                step, promised = step / 2, promised / 2
            beta -= step
            objective = reached


class _Squares(_Problem):
    def derivatives(self, raw: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        return (raw - targets) ** 2 / 2, raw - targets, np.ones_like(raw)


class _Logistic(_Problem):
    def derivatives(self, raw: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        sign = 2 * targets - 1
        margin = sign * raw
        small = np.exp(-np.abs(margin))
        wrong = np.where(margin > 0, small, 1) / (1 + small)
        return np.log1p(small) - np.minimum(margin, 0), -sign * wrong, small / (1 + small) ** 2


class _Multinomial(_Problem):
    def derivatives(self, raw: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        shifted = raw - raw.max(axis=0)
        odds = np.exp(shifted)
        total = odds.sum(axis=0)
        return np.log(total) - (shifted * targets).sum(axis=0), odds / total - targets, odds / total

    def direction(self, gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        (n_classes, width), rooted = gradient.shape, self.X * np.sqrt(self.cost)
        scaled = curvature[:, None] * rooted
        flat = scaled.reshape(n_classes * width, -1)
        hessian = -(flat @ flat.T)
        blocks, each = hessian.reshape(n_classes, width, n_classes, width), np.arange(n_classes)
        blocks[each, :, each] += scaled @ rooted.T + np.diag(self.penalty)
        blocks[:, 0, :, 0] += 1  # only differences of intercepts matter, so hold their sum
        return np.linalg.solve(hessian, gradient.ravel()).reshape(gradient.shape)


class _SquaredHinge(_Problem):
    penalised_intercept = True  # as in liblinear

    def derivatives(self, raw: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, ...]:
        sign = 2 * targets - 1
        short = np.maximum(1 - sign * raw, 0)
        return short**2, -2 * sign * short, 2.0 * (short > 0)

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.X.T @ self.X

    def direction(self, gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        width, n_rows = self.X.shape
        if width <= MOST_COEFFICIENTS:
            return super().direction(gradient, curvature)
        # Only rows within the margin have curvature. If they are few, solve for them instead.
        inside = np.flatnonzero(curvature)
        if len(inside) > width or n_rows > 3 * width:
            scaled = self.X[:, inside] * np.sqrt(2 * self.cost[inside])
            return np.linalg.solve(scaled @ scaled.T + np.eye(width), gradient.T).T
        system = self._gram[np.ix_(inside, inside)]
        system[np.diag_indices(len(inside))] += 0.5 / self.cost[inside]
        amounts = np.zeros(n_rows)
        amounts[inside] = np.linalg.solve(system, (gradient @ self.X)[0, inside])
        return gradient - self.X @ amounts


def _path(fold: Fold, sizes: Sequence[int], c: float, kind: type[_Problem]) -> Predictions:
    train, test = (np.vstack([np.ones(part.shape[1]), part]) for part in (fold.train, fold.test))
    targets = np.ascontiguousarray(fold.targets.matrix().T)
    beta = np.zeros((len(targets), len(train)))
    fits = [slice(None)] if kind is _Multinomial else [slice(i, i + 1) for i in range(len(beta))]
    for size in sizes:
        width = fold.ends[size - 1] + 1
        problem = kind(train[:width], c * fold.weights)
        for outputs in fits:
            problem.solve(targets[outputs], beta[outputs, :width])
        raw = (beta[:, :width] @ test[:width]).T
        yield log_odds(raw) if kind is _Multinomial else raw


def regression(fold: Fold, sizes: Sequence[int], c: float) -> Predictions:
    """Logistic regression, multinomial for many classes, or ridge regression for a number."""
    return _path(fold, sizes, c, {0: _Squares, 2: _Logistic}.get(fold.n_classes, _Multinomial))


def support_vectors(fold: Fold, sizes: Sequence[int], c: float) -> Predictions:
    """A linear SVM with the squared hinge loss, for each class against the rest."""
    return _path(fold, sizes, c, _SquaredHinge)
