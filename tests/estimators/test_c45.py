import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles.c45 import Naive
from scipy import sparse
from sklearn.datasets import load_digits, load_iris
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import weka_sets

import featrank as fr
from featrank import C45Classifier
from featrank import _budgets as budgets


def mixed(seed, n_rows=120, missing=0.15):
    """Continuous, tied, mostly zero and coded columns; their level counts; and classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 6)).round(1)
    X[:, 1] = X[:, 1].round()
    X[:, 2] *= rng.random(n_rows) < 0.3
    n_levels = np.array([0, 0, 0, 2, 3, 7])
    X[:, 3:] = rng.permuted(np.arange(n_rows)[:, None] % n_levels[3:], axis=0)
    signal = np.sin(2 * X).sum(axis=1) + rng.normal(size=n_rows)
    X[rng.random(X.shape) < missing] = np.nan
    return X, n_levels, pd.qcut(signal, 2 + seed % 3, labels=False)


@pytest.fixture
def loans():
    X = pd.DataFrame({"job": ["clerk"] * 6 + ["pilot"] * 3 + ["nurse"] * 3, "age": 30.0})
    return X, ["bad"] * 6 + ["good"] * 6


@parametrize_with_checks([C45Classifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", weka_sets.NAMES)
def test_equals_weka_node_for_node(shared, name):
    X, y, reference = weka_sets.load(shared, name)
    expected = reference["j48"]
    for model in (C45Classifier().fit(X, y), C45Classifier(min_gap=1e-5).fit(X, y)):
        assert (model.n_leaves_, model.n_nodes_) == (expected["leaves"], expected["size"])
        assert model.export_text() == expected["tree"].split("\n\n")[1]
        assert (model.predict(X) == y).sum() == expected["train_correct"]


def test_weka_sizes_on_bundled_data():
    for load, expected in [(load_iris, (5, 9)), (load_digits, (96, 191))]:
        model = C45Classifier().fit(*load(return_X_y=True))
        assert (model.n_leaves_, model.n_nodes_) == expected


@pytest.mark.parametrize("seed", range(16))
def test_equals_the_naive_tree(seed):
    X, n_levels, y = mixed(seed, missing=0.15 * (seed % 2))
    weights = np.random.default_rng(seed).uniform(0.2, 2, len(y)) if seed % 4 > 1 else 0 * y + 1.0
    naive = Naive(X, y, n_levels, weights / weights.mean())
    model = C45Classifier(categorical_features=n_levels > 0).fit(X, y, weights)
    assert model.n_nodes_ == naive.root.size() > 1
    assert_allclose(model.predict_proba(X), naive.probabilities(), atol=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_are_copies_of_rows(seed):
    X, n_levels, y = mixed(seed)
    copies = np.random.default_rng(seed).integers(3, size=len(y))
    model = C45Classifier(categorical_features=n_levels > 0)
    expected = model.fit(X.repeat(copies, axis=0), y.repeat(copies)).predict_proba(X)
    assert_allclose(model.fit(X, y, copies).predict_proba(X), expected, atol=1e-9)
    assert_allclose(model.fit(X, y, copies / 1000).predict_proba(X), expected, atol=1e-9)


def test_every_kind_of_table_gives_the_same_tree(monkeypatch):
    X, _, y = mixed(1, 400)
    model = C45Classifier(categorical_features=[3, "x4", 5])
    expected = model.fit(X, y).predict_proba(X)
    monkeypatch.setattr(budgets, "BLOCK_CELLS", 500)
    frame = pd.DataFrame(X).add_prefix("x")
    typed = frame.astype({"x1": "Int64", "x4": "category"})
    typed["x5"] = frame["x5"].map("level {}".format, na_action="ignore")
    for table in (sparse.csr_array(X), sparse.coo_matrix(X), X.tolist(), frame, typed):
        assert_allclose(model.fit(table, y).predict_proba(table), expected, atol=1e-12)


def test_polars_table(loans):
    X, y = pytest.importorskip("polars").from_pandas(loans[0]), loans[1]
    assert C45Classifier().fit(X, y).predict(X).tolist() == y


def test_levels_match_by_name_and_unseen_ones_are_missing(loans):
    model = C45Classifier().fit(*loans)
    new = pd.DataFrame({"job": ["nurse", "judge", None, "clerk"], "age": 1})
    for table in (new, new.astype("category")):
        assert model.predict_proba(table)[:, 1].tolist() == [1, 0.5, 0.5, 0]
    assert model.predict_proba(new.assign(job=np.nan))[:, 1].tolist() == [0.5] * 4


def test_an_empty_leaf_answers_as_its_parent(loans):
    X = loans[0][["job"]].astype(pd.CategoricalDtype(["clerk", "judge", "nurse", "pilot"]))
    model = C45Classifier().fit(X[2:], loans[1][2:])
    assert "job = judge: good (0.0)" in model.export_text()
    assert_allclose(model.predict_proba(X[:1].assign(job="judge")), [[0.4, 0.6]])


def test_a_column_of_the_wrong_kind_is_refused(loans):
    X, y = loans
    with pytest.raises(fr.InputError, match="'job' holds numbers"):
        C45Classifier().fit(X, y).predict(X.assign(job=1))
    with pytest.raises(fr.InputError, match="'job' holds categories"):
        C45Classifier().fit(X.assign(job=range(12)), y).predict(X)


def test_scale_does_not_matter():
    X, y = load_iris(return_X_y=True)
    expected = C45Classifier().fit(X, y).predict_proba(X)
    for scale in (2.0**-40, 2.0**1020):
        assert_array_equal(C45Classifier().fit(X * scale, y).predict_proba(X * scale), expected)
    assert C45Classifier(min_gap=1e-5).fit(X * 1e-9, y).export_text() == ": 0 (150.0/100.0)"


def test_infinite_cells_keep_their_order_in_any_batch():
    X = np.array([[-np.inf], [-np.inf], [100], [200], [np.inf], [np.inf]])
    model = C45Classifier().fit(X, [0, 0, 1, 1, 2, 2])
    assert [model.predict([row])[0] for row in X] == [0, 0, 1, 1, 2, 2]


def test_a_tree_deeper_than_the_recursion_limit():
    """Each column marks three rows of class 1, so each split peels off three rows."""
    X = sparse.eye_array(2200, 1100, format="csr")[np.arange(2200).repeat(3)]
    y = np.arange(6600) < 3300
    model = pickle.loads(pickle.dumps(C45Classifier(categorical_features=range(1100)).fit(X, y)))
    assert model.depth_ == 1100 > sys.getrecursionlimit()
    assert model.score(X, y) == 1
    assert len(model.export_text().splitlines()) == 2200


def test_threads_and_pickles_give_the_same_tree():
    X, _, y = mixed(0, 2000)
    before = X.copy()
    with ThreadPoolExecutor(2) as pool:
        models = list(pool.map(lambda _: C45Classifier().fit(X, y), range(4)))
    models.append(pickle.loads(pickle.dumps(models[0])))
    assert len({model.export_text() for model in models}) == 1
    assert_array_equal(models[-1].predict_proba(X), models[0].predict_proba(X))
    assert_array_equal(X, before)


def test_each_option_changes_the_size_as_it_should():
    X, y = load_digits(return_X_y=True)
    options = [{"min_samples_leaf": 10}, {"confidence": 0.01}, {}, {"prune": False}]
    sizes = [C45Classifier(**given).fit(X, y).n_nodes_ for given in options]
    assert sizes == sorted(set(sizes))
    assert C45Classifier(raise_subtrees=False).fit(X, y).n_nodes_ == 189  # as `J48 -S`


def test_importances_are_shares_of_the_entropy_removed():
    X = [[0, 7, 0]] * 8 + [[1, 7, 0]] * 4 + [[1, 7, 1]] * 4
    model = C45Classifier().fit(X, [0] * 8 + [1] * 4 + [2] * 4)
    assert_allclose(model.feature_importances_, [2 / 3, 0, 1 / 3])
    assert C45Classifier().fit(X, [0] * 16).feature_importances_.tolist() == [0, 0, 0]


def test_printed_names_are_inert(loans):
    text = C45Classifier().fit(loans[0].replace("clerk", "a\n\x1b[2J"), loans[1]).export_text()
    assert text.splitlines()[0] == r"job = a\n\x1b[2J: bad (6.0)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"confidence": 0.75}, "at most 0.5"),
        ({"min_samples_leaf": 0}, "whole number"),
        ({"min_gap": -1}, "0 or more"),
        ({"categorical_features": ["Age"]}, "Did you mean 'age'"),
        ({"categorical_features": [2]}, "positions below 2"),
        ({"categorical_features": [True]}, "one boolean for each"),
    ],
)
def test_bad_options_are_named(loans, options, message):
    with pytest.raises(fr.InputError, match=message):
        C45Classifier(**options).fit(*loans)


def test_a_missing_label_is_refused(loans):
    with pytest.raises(fr.InputError, match="missing labels"):
        C45Classifier().fit(loans[0], [None, *loans[1][1:]])
