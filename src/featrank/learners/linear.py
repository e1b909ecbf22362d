"""Linear learners on nested subsets: Newton's method, started from the optimum of the size before.

Each minimises its loss, times each row's cost, plus half the squared norm of the coefficients.
Columns are rows here, and the first is the constant 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._adapter import MARGINS
from featrank._kernels.learners.targets import as_matrix
from featrank._parallel import check_interrupt
from featrank.learners.base import Encoded, Learner, Outputs, log_odds, on_standard_target


@dataclass(frozen=True)
class LinearLearner(Learner):
    """Logistic regression, multinomial for many classes, or ridge regression for a number."""

    C: float = 1.0

    key = "lr"

    def classifier(self) -> Any:
        from sklearn.linear_model import LogisticRegression

        # scikit-learn 1.10 warns of any C that is passed, even its default.
        return LogisticRegression(**{} if self.C == 1 else self.settings, tol=1e-6, max_iter=1000)

    def regressor(self) -> Any:
        from sklearn.linear_model import Ridge

        return Ridge(alpha=1 / self.C)

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        if data.ends[sizes[-1] - 1] * data.targets.n_outputs <= budgets.NEWTON_COEFFICIENTS:
            problem = {0: _Squares, 2: _Logistic}.get(data.n_classes, _Multinomial)
            yield from _path(data, sizes, self.C, problem)


@dataclass(frozen=True)
class SVMLearner(Learner):
    """At degree 1 it has the squared hinge loss, for each class against the rest."""

    C: float = 1.0
    degree: int = 1

    key, scale = "svm", MARGINS

    def classifier(self) -> Any:
        from sklearn.svm import SVC, LinearSVC

        if self.degree == 1:
            return LinearSVC(C=self.C, dual=False, tol=1e-6)
        return SVC(kernel="poly", coef0=1, **self.settings)

    def regressor(self) -> Any:
        from sklearn.svm import SVR, LinearSVR

        if self.degree > 1:
            return on_standard_target(SVR(kernel="poly", coef0=1, **self.settings))
        loss = "squared_epsilon_insensitive"
        return on_standard_target(LinearSVR(C=self.C, epsilon=0.1, loss=loss, dual=False))

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        if data.n_classes and self.degree == 1:
            yield from _path(data, sizes, self.C, _SquaredHinge)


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
            objective = (losses @ self.cost).sum() + (point**2 @ self.penalty).sum() / 2
            return objective, slopes, curvature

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
        if width <= budgets.NEWTON_COEFFICIENTS:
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


def _path(data: Encoded, sizes: Sequence[int], c: float, kind: type[_Problem]) -> Outputs:
    train, test = (np.vstack([np.ones(part.shape[1]), part]) for part in (data.train, data.test))
    targets = np.ascontiguousarray(as_matrix(data.targets).T)
    beta = np.zeros((len(targets), len(train)))
    fits = [slice(None)] if kind is _Multinomial else [slice(i, i + 1) for i in range(len(beta))]
    for size in sizes:
        width = data.ends[size - 1] + 1
        problem = kind(train[:width], c * data.weights)
        for outputs in fits:
            problem.solve(targets[outputs], beta[outputs, :width])
        raw = (beta[:, :width] @ test[:width]).T
        yield log_odds(raw) if kind is _Multinomial else raw
