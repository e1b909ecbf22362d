"""The single-variable classifiers against scikit-learn's, on the same folds."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import spearmanr
from sklearn.datasets import load_iris
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import LinearSVC

import featrank as fr

CV = StratifiedKFold(5, shuffle=True, random_state=0)
SEVEN = ["lr", "nb", "knn", "adaboost", "rf", "svm", "mlp"]
LOGISTIC = make_pipeline(StandardScaler(), LogisticRegression(solver="newton-cg", tol=1e-12))


class LogOddsNB(GaussianNB):
    def decision_function(self, X):
        return np.diff(self.predict_joint_log_proba(X))[:, 0]


def varied_features(n_rows, n_columns, seed=0, share=0.5):
    """Shifts, spreads, U shapes and skewed shifts, from no signal to a strong one."""
    rng = np.random.default_rng(seed)
    y = (rng.permutation(n_rows) < share * n_rows).astype(int)
    shapes = [
        lambda x, s: x + s * y,
        lambda x, s: x * (1 + s * y),
        lambda x, s: x + 1.5 * s * y * rng.choice([-1, 1], n_rows),
        lambda x, s: np.exp(0.7 * (x - s * y)),
    ]
    strengths = enumerate(np.linspace(0, 2, n_columns))
    return np.column_stack([shapes[j % 4](rng.normal(size=n_rows), s) for j, s in strengths]), y


def loop(model, X, y, scoring="roc_auc", cv=CV):
    return np.array([cross_val_score(model, x[:, None], y, cv=cv, scoring=scoring) for x in X.T])


@pytest.mark.parametrize(
    ("method", "model", "tolerance"),
    [
        ("lr", LOGISTIC, 1e-9),
        ("nb", LogOddsNB(), 1e-9),
        ("knn", KNeighborsClassifier(5), 1e-9),
        ("adaboost", AdaBoostClassifier(n_estimators=10), 1e-9),
        (
            "svm",
            make_pipeline(StandardScaler(), PolynomialFeatures(3, include_bias=False), LinearSVC()),
            0.01,
        ),
        ("svm:degree=1,C=0.1", make_pipeline(StandardScaler(), LinearSVC(C=0.1)), 0.01),
    ],
)
@pytest.mark.parametrize("share", [0.5, 0.3])
def test_equals_scikit_learn(method, model, tolerance, share):
    X, y = varied_features(200, 8, share=share)
    expected, ranking = loop(model, X, y), fr.rank(X, y, method, cv=CV)
    assert_allclose(ranking.scores, expected.mean(axis=1), atol=tolerance, rtol=0)
    assert_allclose(ranking.spread, expected.std(axis=1), atol=tolerance, rtol=0)


def test_forest_is_a_large_forest_within_its_noise():
    X, y = varied_features(300, 3)
    split = [next(CV.split(X, y))]
    expected = loop(RandomForestClassifier(1000, random_state=0), X, y, cv=split)[:, 0]
    assert_allclose(fr.rank(X, y, "rf", cv=split).scores, expected, atol=0.015)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_perceptron_ranks_as_a_converged_network():
    X, y = varied_features(300, 24)
    network = MLPClassifier((4,), "tanh", solver="lbfgs", max_iter=300, random_state=0)
    expected = loop(make_pipeline(StandardScaler(), network), X, y).mean(axis=1)
    assert spearmanr(fr.rank(X, y, "mlp", cv=CV).scores, expected).statistic >= 0.95


@pytest.mark.parametrize("method", SEVEN[1:])
def test_finds_a_u_shape_that_logistic_regression_cannot(method):
    x = np.random.default_rng(0).uniform(-1, 1, (400, 1))
    y = np.abs(x[:, 0]) > 0.5
    assert fr.rank(x, y, "lr").scores[0] < 0.6
    assert fr.rank(x, y, method).scores[0] > 0.97


def test_many_classes_fit_one_multinomial_model():
    X, y = load_iris(return_X_y=True)
    scores = fr.rank(X, y, "lr", cv=CV).scores
    assert_allclose(scores, loop(LOGISTIC, X, y, "roc_auc_ovr").mean(axis=1), atol=1e-9, rtol=0)
    assert scores[2] > 0.98


@pytest.mark.parametrize("metric", ["average_precision", "balanced_accuracy"])
@pytest.mark.parametrize(("method", "model"), [("lr", LOGISTIC), ("knn", KNeighborsClassifier(5))])
def test_other_metrics(method, model, metric):
    X, y = varied_features(150, 5, share=0.3)
    scores = fr.rank(X, y, method, metric=metric, cv=CV).scores
    assert_allclose(scores, loop(model, X, y, metric).mean(axis=1), atol=1e-9, rtol=0)
    assert_allclose(
        fr.rank(X, 1 - y, f"{method}:metric={metric}", cv=CV.split(X, y)).scores, scores
    )


def test_balanced_accuracy_of_many_classes():
    X, y = load_iris(return_X_y=True)
    scores = fr.rank(X, y, "lr", metric="balanced_accuracy", cv=CV).scores
    assert_allclose(scores, loop(LOGISTIC, X, y, "balanced_accuracy").mean(axis=1), atol=1e-9)


def test_pooled_auc_is_one_curve_over_all_folds():
    X, y = varied_features(303, 5, share=0.3)
    held_out = (
        cross_val_predict(LOGISTIC, x[:, None], y, cv=CV, method="predict_proba") for x in X.T
    )
    expected = [roc_auc_score(y, chances[:, 1]) for chances in held_out]
    scores = fr.rank(np.c_[X, np.ones(303)], y, "lr", metric="pooled_auc", cv=CV).scores
    assert_allclose(scores, [*expected, 0.5], atol=1e-9, rtol=0)


@pytest.mark.parametrize("name", ["musk", "spectf"])
def test_pooled_auc_is_close_to_wekas(shared, real, name):
    reference = json.loads((shared / "reference" / "weka" / f"svc_{name}.json").read_text())
    fold = np.array(reference["fold"])
    splits = [(fold != k, fold == k) for k in range(5)]
    for method, key, agreement in (("lr", "LR", 0.999), ("nb", "NB", 0.98), ("knn", "KNN", 0.98)):
        scores = fr.rank(*real(name), method, metric="pooled_auc", cv=splits).scores
        assert spearmanr(scores, reference["classifiers"][key]["auc_pooled"]).statistic > agreement


@pytest.mark.parametrize(
    "cv", [TimeSeriesSplit(4, gap=3), RepeatedStratifiedKFold(n_repeats=3, random_state=0)]
)
def test_splits_need_not_partition_the_rows(cv):
    X, y = varied_features(120, 3)
    expected = loop(LogOddsNB(), X, y, cv=cv).mean(axis=1)
    assert_allclose(fr.rank(X, y, "nb", cv=cv).scores, expected, atol=1e-9, rtol=0)


def test_hundreds_of_classes_stay_apart():
    y = np.arange(1500) % 300
    assert fr.rank(1.0 * y[:, None], y, "knn:k=1", task="classification").scores[0] == 1


def test_the_size_of_a_batch_changes_nothing(monkeypatch):
    X, y = varied_features(300, 3)
    X = np.c_[X, X.round(1), np.where(X > 1, np.nan, X), np.where(X > 1, np.nan, X.round())]
    X = np.c_[X, X.clip(0)]
    weights = np.random.default_rng(0).random(300)
    expected = fr.rank(X, y, "ensemble", sample_weight=weights).members
    monkeypatch.setattr("featrank._budgets.BLOCK_CELLS", 1)
    for name, scores in fr.rank(X, y, "ensemble", sample_weight=weights).members.items():
        assert (scores == expected[name]).all(), name


def test_tall_tables_take_the_sorted_path_to_the_same_answer():
    X, y = varied_features(5000, 4)
    for method, model in (("lr", LOGISTIC), ("knn", KNeighborsClassifier(5))):
        expected = loop(model, X, y).mean(axis=1)
        assert_allclose(fr.rank(X, y, method, cv=CV).scores, expected, atol=1e-9, rtol=0)


def test_tuning_suits_both_a_smooth_and_a_striped_feature():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=600)
    smooth, striped = rng.normal(size=600) + y, 2 * rng.integers(40, size=600) + y + rng.random(600)
    X = np.c_[smooth, striped]
    small, large, tuned = (fr.rank(X, y, f"knn:k={k}").scores for k in (1, 67, "auto"))
    assert (tuned > np.maximum(small, large) - 0.02).all()
    assert tuned[0] > small[0] + 0.1 and tuned[1] > large[1] + 0.3
    gaussian, kernel = (
        fr.rank(X, y, f"nb:density={kind}").scores for kind in ("gaussian", "kernel")
    )
    assert kernel[0] > gaussian[0] - 0.02 and kernel[1] > gaussian[1] + 0.3


@pytest.mark.parametrize("method", [*SEVEN, "ensemble", "auto"])
def test_small_cases_that_other_tools_get_wrong(method):
    rng = np.random.default_rng(0)
    y = rng.permutation(1000) % 2
    X = pd.DataFrame(
        {
            "falls": rng.random(1000) - 2 * y,
            "only b": np.where(y, "b", rng.choice(["a", "c"], 1000)),
            "absent for one class": np.where(y, np.nan, rng.random(1000)),
            "id": [f"row {i}" for i in range(1000)],
            "200 levels": rng.integers(200, size=1000).astype(str),
            "98% empty": np.where(np.arange(1000) < 20, y, np.nan),
        }
    )
    ranking = fr.rank(X, y, method)
    assert_allclose(ranking.scores[:3], 1)
    assert_allclose(ranking.scores[3:], 0.5, atol=0.05)
    assert ranking.direction[0] == -1


@pytest.mark.parametrize("method", [*SEVEN, "auto"])
def test_classes_with_fewer_rows_than_folds(real, method):
    scores = fr.rank(*real("lymphoma"), method).scores
    assert np.isfinite(scores).all()
    assert 0.5 < np.median(scores) < scores.max() <= 1
