import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import simulations

import featrank as fr


def table(n_columns=12, n_true=3):
    return simulations.independent(np.random.default_rng(0), n_columns, n_true, 1.5)[:2]


@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks([fr.Selector(), fr.Selector("anova", k=2), fr.Selector("mrmr", k=2)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.fixture
def typed():
    X, y = table()
    columns = {
        "noise": X[:, 5],
        "level": pd.Categorical(np.where(X[:, 0] > 0.7, "high", "low")),
        "count": pd.array(np.where(X[:, 6] > 1, None, (3 * X[:, 1]).round()), "Int64"),
        "day": pd.Timestamp("2020-06-01") + pd.to_timedelta((9 * X[:, 2]).round(), "D"),
    }
    return pd.DataFrame(columns).set_axis(np.arange(100) + 7), y


@pytest.mark.parametrize("output", [None, "pandas"])
def test_a_frame_keeps_its_names_types_and_index(typed, output):
    X, y = typed
    selector = fr.Selector("anova", k=3).set_output(transform=output)
    assert_frame_equal(selector.fit_transform(X, y), X.iloc[:, 1:])
    assert selector.get_feature_names_out().tolist() == ["level", "count", "day"]
    assert_frame_equal(pickle.loads(pickle.dumps(selector)).transform(X), X.iloc[:, 1:])
    with pytest.raises(ValueError, match="feature names should match"):
        selector.transform(X.iloc[:, ::-1])


def test_other_containers_come_back_as_they_went_in(typed):
    polars = pytest.importorskip("polars")
    X, y = typed
    frame = polars.from_pandas(X)
    selector = fr.Selector("anova", k=3)
    assert selector.fit_transform(frame, y).equals(frame.drop("noise"))
    assert selector.fit_transform(frame.to_arrow(), y).equals(frame.drop("noise").to_arrow())
    X, y = table()
    assert selector.fit_transform(X.astype(np.int8), y).dtype == np.int8
    assert_array_equal(selector.fit_transform(sparse.coo_array(X), y).toarray(), X[:, :3])
    named = selector.set_output(transform="polars").fit_transform(X, y)
    assert named.columns == ["x0", "x1", "x2"]


@pytest.mark.parametrize("cut", [{}, {"fwer": 0.1}, {"fraction": 0.5}, {"min_frequency": 0.7}])
def test_it_selects_what_select_does(cut):
    X, y = table()
    selector = clone(fr.Selector(fr.methods.Anova(), **cut)).fit(X, y)
    assert_array_equal(selector.get_support(), fr.select(X, y, "anova", **cut).mask)


def test_an_empty_selection_warns_with_its_explanation():
    with pytest.warns(UserWarning, match="beyond chance"):
        assert fr.Selector("anova").fit_transform(*table(12, 0)).shape == (100, 0)


def test_a_pipeline_selects_inside_each_fold():
    pipeline = make_pipeline(fr.Selector("anova", k=10), LogisticRegression())
    assert cross_val_score(pipeline, *table(2000, 0), scoring="roc_auc").mean() < 0.65
    grid = {"selector__k": [1, 3], "selector__method": ["anova", "lr"]}
    assert GridSearchCV(pipeline, grid, cv=3).fit(*table()).best_params_["selector__k"] == 3


def test_groups_are_routed_without_being_requested():
    X, y, options = simulations.patients(np.random.default_rng(0), 10, 3)
    pipeline = make_pipeline(fr.Selector("lr", k=3), LogisticRegression())
    with config_context(enable_metadata_routing=True):
        run = cross_validate(
            pipeline, X, y, cv=GroupKFold(2), params=options, return_estimator=True
        )
    assert [fitted[0].selection_.settings["n_groups"] for fitted in run["estimator"]] == [20, 20]


def test_weights_score_as_copies_and_can_be_routed():
    (X, y), weights = table(), np.arange(100) % 3
    selector = fr.Selector("chi2", k=3)
    expected = clone(selector).fit(X.repeat(weights, axis=0), y.repeat(weights)).scores_
    with config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(selector.set_fit_request(sample_weight=True))
        assert_allclose(pipeline.fit(X, y, sample_weight=weights)[0].scores_, expected)


def test_any_method_is_a_score_func():
    X, y = table()
    best = clone(SelectKBest(fr.score_func("knn:k=7"), k=3)).fit(X, y)
    assert_allclose(pickle.loads(pickle.dumps(best)).scores_, fr.rank(X, y, "knn:k=7").scores)
    assert_allclose(SelectKBest(fr.methods.KNN(k=7), k=3).fit(X, y).scores_, best.scores_)
    picked = SelectKBest(fr.score_func("jmi"), k=5).fit(X, y).get_feature_names_out()
    assert set(picked) == set(fr.rank(X, y, "jmi").top(5))
