"""Each compiled model against its naive twin, on ties, weights, categories and missing cells."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import models as naive
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import KFold

import featrank as fr
from featrank._kernels.univariate.cases import Side
from featrank._kernels.univariate.metrics import curve_areas

N = 72
SPLITS = list(KFold(3, shuffle=True, random_state=0).split(range(N)))


def awkward_table(signal, rng):
    x = signal + rng.normal(size=N)
    holes = rng.random(N) < 0.2 + 0.1 * (signal > 0)
    return pd.DataFrame(
        {
            "plain": x,
            "tied": x.round(),
            "decimals": (2 * x).round() / 10 + 0.1,
            "mostly zero": np.where(np.abs(x) > 1.2, x, 0),
            "flag": x > 1,
            "holes": np.where(holes, np.nan, x),
            "tied holes": np.where(holes, np.nan, (x * signal).round()),
            "almost empty": np.where(np.arange(N) < 3, x, np.nan),
            "levels": pd.Categorical(np.where(holes, np.nan, (3 * x).round() % 7)),
            "constant": 3.0,
        }
    )


def weights_of(kind, rng):
    if kind == "equal":
        return np.ones(N)
    if kind == "counts":
        return rng.integers(0, 4, N).astype(float)
    weights = rng.uniform(0.2, 2, N)
    return weights / weights.mean()


def assert_matches(method, model, weighting, n_classes, columns=None, atol=1e-9):
    rng = np.random.default_rng(n_classes)
    y = rng.permutation(N) % n_classes if n_classes else rng.normal(size=N)
    X, weights = awkward_table(y, rng), weights_of(weighting, rng)
    X = X[columns or X.columns]
    expected = [
        naive.cross_validated(
            model, X[name].to_numpy(float), y, weights, SPLITS, name == "levels", not n_classes
        )
        for name in X
    ]
    scores = fr.rank(X, y, method, cv=SPLITS, sample_weight=weights).scores
    assert_allclose(scores, expected, atol=atol, rtol=0)


CLASSIFIERS = {
    "nb": naive.gaussian,
    "nb:bandwidth=0.3": partial(naive.density, bandwidth=0.3),
    "knn": naive.neighbours,
    "knn:k=100": partial(naive.neighbours, k=100),
    "adaboost": naive.adaboost,
    "rf": naive.forest,
    "svm": naive.svm,
}


@pytest.mark.parametrize("weighting", ["equal", "counts", "fractions"])
@pytest.mark.parametrize(("method", "model"), [("lr", naive.logistic), *CLASSIFIERS.items()])
def test_two_classes(method, model, weighting):
    assert_matches(method, model, weighting, 2)


@pytest.mark.parametrize(("method", "model"), CLASSIFIERS.items())
def test_one_model_for_each_of_many_classes(method, model):
    assert_matches(method, model, "fractions", 3)


@pytest.mark.parametrize("weighting", ["equal", "fractions"])
@pytest.mark.parametrize(
    ("method", "model"), [("lr", naive.line), ("knn", naive.neighbours), ("rf", naive.forest)]
)
def test_numeric_target(method, model, weighting):
    assert_matches(method, model, weighting, 0)


def test_boosted_stumps_for_a_numeric_target():
    columns = ["plain", "tied", "mostly zero", "flag", "holes", "levels", "constant"]
    assert_matches("adaboost", naive.boosted, "fractions", 0, columns)


@pytest.mark.parametrize(
    ("method", "model"),
    [("knn:k=auto", naive.tuned_neighbours), ("nb:density=kernel", naive.density)],
)
def test_tuning_is_leave_one_out_inside_the_training_fold(method, model):
    assert_matches(method, model, "equal", 2, ["plain", "tied", "holes"])


def test_perceptron_trains_as_its_float64_twin():
    assert_matches("mlp", naive.perceptron, "fractions", 2, ["tied", "tied holes", "levels"])


@pytest.mark.parametrize("n_classes", [2, 3])
def test_cross_validated_polynomial_in_the_ranks(n_classes):
    assert_matches("auto", naive.smooth, "equal", n_classes, ["plain", "tied", "mostly zero"])


@pytest.mark.parametrize("weighting", ["equal", "counts", "fractions"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_auto_without_folds(n_classes, weighting):
    rng = np.random.default_rng(n_classes)
    y = rng.permutation(N) % n_classes
    X, weights = awkward_table(y, rng), weights_of(weighting, rng)
    X["spread"], X["id"] = rng.normal(size=N) * (1 + 3 * y), pd.Categorical(range(N))
    X["absent"] = np.where(rng.random(N) < 0.1 + 0.7 * (y == 1), np.nan, rng.normal(size=N))
    X["kinds"] = pd.Categorical((y + (rng.random(N) < 0.2)) % 2 + 2 * rng.integers(2, size=N))
    targets = [1.0 * (y == c) for c in range(n_classes == 2, n_classes)]
    expected = [
        [naive.smooth_auc(x.to_numpy(float), t, weights, x.dtype == "category") for t in targets]
        for _, x in X.items()
    ]
    scores = fr.rank(X, y, sample_weight=weights).scores
    cubes = np.mean((np.array(expected) - 0.5) ** 3, axis=1)
    assert_allclose(scores, 0.5 + np.cbrt(cubes), atol=1e-9, rtol=0)


@pytest.mark.parametrize("weighting", ["equal", "counts", "fractions"])
def test_auto_on_a_numeric_target_is_an_adjusted_r2_of_ranks(weighting):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(N, 3)), weights_of(weighting, rng)
    y, held = np.exp(X[:, 0] + X[:, 1] ** 2).round(1), weights > 0
    ranks = np.array([weights @ (y < v) + weights @ (y == v) / 2 for v in y])[held]
    w, expected = weights[held], []
    rows, squares = w.sum() ** 2 / (w @ w), w.sum() * naive.moments(ranks, w)[1]
    for x in X[held].T:
        line = np.cov(ranks, [w @ (x < v) + w @ (x == v) / 2 for v in x], aweights=w)
        share = line[0, 1] ** 2 / line[0, 0] / line[1, 1]
        share += naive.rank_polynomial(x, ranks, w)[2] / squares
        expected.append((share * rows - 1) / (rows - 1))
    assert_allclose(fr.rank(X, y, sample_weight=weights).scores, expected, atol=1e-9)


@pytest.mark.parametrize("n", [8, 192, 1000])  # compared in pairs, or sorted
def test_curve_areas(n):
    rng = np.random.default_rng(n)
    guesses = rng.choice([-np.inf, -0.0, 0.0, *rng.normal(size=n // 2)], n)
    weight, y = rng.random(n) * (rng.random(n) < 0.9), np.arange(n) % 2
    order = np.unique(guesses, return_inverse=True)[1]
    for precision, measure in ((False, roc_auc_score), (True, average_precision_score)):
        test = Side(guesses, weight, weight * y, np.array([0, n]), np.array([n]))
        area = curve_areas(guesses, test, precision)
        assert_allclose(area, measure(y, order, sample_weight=weight), atol=1e-12)
