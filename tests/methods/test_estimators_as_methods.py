import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.datasets import load_diabetes, load_wine
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import featrank as fr
from featrank import _adapter
from featrank import _budgets as budgets

CV = KFold(3, shuffle=True, random_state=0)
WINE, KIND = load_wine(return_X_y=True)
DIABETES, PROGRESSION = load_diabetes(return_X_y=True)
TREE = DecisionTreeClassifier(max_depth=2)


@pytest.mark.parametrize(
    ("model", "X", "y", "metric", "scoring"),
    [
        (TREE, WINE[:, :3], KIND, None, "roc_auc_ovr"),
        (RidgeClassifier(), WINE[:, :3], KIND == 1, None, "roc_auc"),
        (RidgeClassifier(), WINE[:, :3], KIND, "balanced_accuracy", "balanced_accuracy"),
        (TREE, WINE[:, :3], KIND == 1, "average_precision", "average_precision"),
        (LinearRegression(), DIABETES[:, :3], PROGRESSION, None, "r2"),
    ],
)
def test_an_estimator_scores_as_cross_val_score(model, X, y, metric, scoring):
    expected = [cross_val_score(model, x[:, None], y, cv=CV, scoring=scoring).mean() for x in X.T]
    assert_allclose(fr.rank(X, y, model, cv=CV, metric=metric).scores, expected, atol=1e-9)


def test_an_estimator_meets_categories_and_gaps_as_the_built_in_classifiers_do():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=150)
    x = rng.normal(size=150) + y
    X = pd.DataFrame(
        {"gaps": np.where(x > 1.2, np.nan, x), "levels": x.round().astype(str), "one": 1}
    )
    assert_allclose(fr.rank(X, y, KNeighborsClassifier(5)).scores, fr.rank(X, y, "knn").scores)


def test_weights_reach_the_estimator_or_are_refused():
    weights = np.random.default_rng(0).random(len(DIABETES))
    general, compiled = (
        fr.rank(DIABETES[:, :2], PROGRESSION, method, sample_weight=weights).scores
        for method in (LinearRegression(), "lr")
    )
    assert_allclose(general, compiled)
    with pytest.raises(fr.InputError, match="takes no sample_weight"):
        fr.rank(WINE, KIND, KNeighborsClassifier(), sample_weight=weights[: len(KIND)])


def test_a_random_estimator_is_seeded_and_processes_change_nothing(monkeypatch):
    alone = fr.rank(WINE[:, :4], KIND, ExtraTreeClassifier(), n_jobs=1).scores
    monkeypatch.setattr(budgets, "PROCESS_SECONDS", 0)
    assert_array_equal(fr.rank(WINE[:, :4], KIND, ExtraTreeClassifier(), n_jobs=2).scores, alone)


def test_an_estimator_must_suit_the_task():
    with pytest.raises(fr.InputError, match="task is classification"):
        fr.rank(WINE, KIND, LinearRegression())


def test_a_function_is_a_method():
    ranking = fr.rank(WINE, KIND, f_classif)
    assert ranking.method == "f_classif"
    assert_allclose(ranking.scores, f_classif(WINE, KIND)[0])
    with pytest.raises(fr.InputError, match="one score for each of the 13 columns"):
        fr.rank(WINE, KIND, lambda X, y: [1, 2])


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("routing", [False, True])
def test_a_pipeline_takes_fractional_weights_as_a_ranker_and_as_a_learner(routing, n_jobs):
    X, y = DIABETES[:, :3], PROGRESSION
    options = {"sample_weight": np.random.default_rng(0).random(len(y)), "n_jobs": n_jobs}
    inner = make_pipeline(StandardScaler(), LinearRegression())
    with config_context(enable_metadata_routing=routing):
        for pipeline in (inner, make_pipeline("passthrough", inner)):
            found, expected = (fr.rank(X, y, m, **options) for m in (pipeline, LinearRegression()))
            assert_allclose(found.scores, expected.scores)
            study = fr.compare(X, y, "lr", [pipeline, LinearRegression()], 2, **options)
            assert not study.failures
            assert_allclose(*study.scores)


def test_an_earlier_step_gets_the_weights_if_it_asks_for_them():
    weights = np.random.default_rng(0).random(len(DIABETES))
    with config_context(enable_metadata_routing=True):
        asking = StandardScaler().set_fit_request(sample_weight=True)
    for scaler, used in ((asking, weights), (StandardScaler(), None)):
        model = _adapter.fit(
            make_pipeline(scaler, LinearRegression()), DIABETES, PROGRESSION, weights
        )
        assert_allclose(model[0].mean_, np.average(DIABETES, 0, used), atol=1e-12)
