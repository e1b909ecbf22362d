"""The seven single-variable classifiers, four of which are regressors too."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from featrank import _budgets as budgets
from featrank._errors import check_choice, check_count, check_positive
from featrank._kernels.univariate import bayes, boosting, linear, neighbours, perceptron, svm
from featrank._kernels.univariate.cases import LEVELS, NUMERIC, Cases
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, LINEAR, Method, register
from featrank.methods._scoretest.scores import Beyond
from featrank.methods._univariate.batches import Batch, scratch_for
from featrank.methods._univariate.crossvalidated import SingleVariable
from featrank.methods._univariate.foldfree import Parabola


@register("lr")
@dataclass(frozen=True)
class LogisticRegression(SingleVariable):
    """Logistic regression, or linear regression for a numeric target.

    Equals scikit-learn's `LogisticRegression` on the standardised column, multinomial for more
    than two classes. With two it sees only monotone effects. With `adjust` it needs no folds, and
    scores the linear model's partial correlation as an AUC or R².

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import LogisticRegression
    >>> rank(*load_iris(return_X_y=True), LogisticRegression()).top(2)
    ['x2', 'x3']
    """

    tasks, adjusts, closed_form = BOTH_TASKS, True, LINEAR

    def form(self, draws: Draws) -> tuple[Method, Draws]:
        if draws.design.covariates and draws.cv is None and self.metric is None:
            return Beyond(robust=False), draws
        return self, draws.balanced

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        if positive == NUMERIC:
            linear.predict_line(cases, False, batch.predictions)
            return False
        wanted = cases.kind != LEVELS
        if order_only and batch.n_classes == 2:
            # The slope's sign settles the order, unless missing cells must be placed in it.
            linear.predict_line(cases, True, batch.predictions)
            test = cases.test
            wanted &= (test.end < test.start[1:]) & (test.weight[test.end] > 0)
            if not wanted.any():
                return True
        if self not in batch.fitted:
            scales = np.empty((cases.n_cases, 2))
            sums, lines = np.empty((2, cases.n_cases, batch.n_classes, 2))
            for label in [positive] if batch.n_classes == 2 else range(batch.n_classes)[::-1]:
                linear.class_moments(batch.cases(label), label, scales, sums)
            linear.fit_logistic(batch.cases(positive), wanted, scales, sums, lines)
            batch.fitted[self] = scales, lines
        scales, lines = batch.fitted[self]
        linear.predict_logistic(cases, wanted, scales, lines, positive, batch.predictions)
        return True


@register("nb")
@dataclass(frozen=True)
class NaiveBayes(SingleVariable):
    """Naive Bayes, with Gaussian or kernel densities.

    The Gaussian form equals scikit-learn's `GaussianNB`, and sees differences in mean and spread.

    Parameters
    ----------
    density : {"gaussian", "kernel"}, default="gaussian"
        A kernel density sees any shape.
    bandwidth : float or "auto", default="auto"
        The kernel's, in robust standard deviations. "auto" tunes it for each feature inside the
        training fold, and a number implies the kernel density.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import NaiveBayes
    >>> rank(*load_iris(return_X_y=True), NaiveBayes("kernel")).top(2)
    ['x2', 'x3']
    """

    density: Literal["gaussian", "kernel"] = "gaussian"
    bandwidth: float | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("density", self.density, ("gaussian", "kernel"))
        if self.bandwidth != "auto":
            check_positive("bandwidth, unless 'auto',", self.bandwidth)
            object.__setattr__(self, "density", "kernel")

    def test_statistic(self, task: str) -> Method:
        return Parabola() if self.density == "gaussian" else self

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        if self.density == "gaussian":
            bayes.predict_gaussian(cases, batch.predictions)
            return True
        bandwidth = 0.0 if self.bandwidth == "auto" else float(self.bandwidth)
        bayes.predict_density(cases, bandwidth, batch.predictions)
        return False


@register("knn")
@dataclass(frozen=True)
class KNN(SingleVariable):
    """The k nearest neighbours; every row tied with the last one votes.

    Parameters
    ----------
    k : int or "auto", default=5
        "auto" tunes it for each feature, by leave-one-out error inside the training fold.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import KNN
    >>> rank(*load_iris(return_X_y=True), KNN(k=7)).top(2)
    ['x2', 'x3']
    """

    k: int | Literal["auto"] = 5
    tasks = BOTH_TASKS

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.k != "auto":
            check_count("k, unless 'auto',", self.k)

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        ks = np.full(cases.n_cases, 0 if self.k == "auto" else self.k, np.float64)
        if self.k == "auto":
            errors = np.empty(len(neighbours.CANDIDATE_KS))
            neighbours.choose_k(cases, positive == NUMERIC, errors, ks)
        neighbours.predict_neighbours(cases, ks, batch.predictions)
        return False


@register("adaboost")
@dataclass(frozen=True)
class AdaBoost(SingleVariable):
    """Boosted decision stumps.

    Equals scikit-learn's `AdaBoostClassifier`, and for a numeric target its
    `GradientBoostingRegressor(max_depth=1, learning_rate=0.5)`.

    Parameters
    ----------
    rounds : int, default=10
        The number of stumps.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import AdaBoost
    >>> rank(*load_iris(return_X_y=True), AdaBoost(rounds=5)).top(2)
    ['x3', 'x2']
    """

    rounds: int = 10
    tasks = BOTH_TASKS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("rounds", self.rounds, most=budgets.MOST_ROUNDS)

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        numeric, scratch = positive == NUMERIC, scratch_for(cases, 4)
        boosting.predict_boosted(cases, int(self.rounds), numeric, scratch, batch.predictions)
        return not numeric


@register("rf")
@dataclass(frozen=True)
class RandomForest(SingleVariable):
    """A random forest of endlessly many fully grown trees, in closed form.

    On one column a tree is the nearest neighbour in its bootstrap sample, so the j-th nearest of
    n rows has the weight (1 - (j-1)/n)^n - (1 - j/n)^n. There is no sampling noise.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import RandomForest
    >>> rank(*load_iris(return_X_y=True), RandomForest()).top(2)
    ['x3', 'x2']
    """

    tasks = BOTH_TASKS

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        neighbours.predict_forest(cases, batch.predictions)
        return False


@register("svm")
@dataclass(frozen=True)
class SVM(SingleVariable):
    """A polynomial support vector machine, ranked by its margin.

    Equals scikit-learn's `LinearSVC(C=C)`, which has the squared hinge loss, on the powers 1 to
    `degree` of the standardised column.

    Parameters
    ----------
    degree : int, default=3
        From 1 to 3.
    C : float, default=1.0
        The cost of errors, against that of large weights.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import SVM
    >>> rank(*load_iris(return_X_y=True), SVM(degree=2)).top(2)
    ['x2', 'x3']
    """

    degree: int = 3
    C: float = 1.0

    margins = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("degree", self.degree, most=3)
        check_positive("C", self.C)

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        svm.predict_svm(cases, int(self.degree), float(self.C), np.empty((7, 4)), batch.predictions)
        return False


@register("mlp")
@dataclass(frozen=True)
class MLP(SingleVariable):
    """A neural network with one hidden layer, trained on quantile bins of the column.

    Parameters
    ----------
    hidden : int, default=4
        The number of hidden units.
    epochs : int, default=80
        The number of passes over the bins.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import MLP
    >>> rank(*load_iris(return_X_y=True), MLP(hidden=2)).top(2)
    ['x2', 'x3']
    """

    hidden: int = 4
    epochs: int = 80

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("hidden", self.hidden, most=256)
        check_count("epochs", self.epochs, most=budgets.MOST_ROUNDS)

    def fill(self, batch: Batch, cases: Cases, positive: int, order_only: bool) -> bool:
        perceptron.predict_perceptron(cases, int(self.hidden), int(self.epochs), batch.predictions)
        return True
