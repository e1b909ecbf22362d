"""Methods from outside the package, with public names only."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest, chi2, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from support.scale_tables import counts

import featrank as fr
from featrank.cli import invoke
from featrank.methods import KNN, REGISTRY, ColumnMethod, Scores, TableMethod, Univariate, register

X, y = counts(120, 40)
X[:, :3] += y[:, None]


@pytest.fixture(autouse=True)
def own_registry():
    before = dict(REGISTRY)
    yield
    REGISTRY.clear()
    REGISTRY.update(before)


@dataclass(frozen=True)
class MeanGap(ColumnMethod):
    """The gap between class means."""

    power: float = 1.0

    def score_features(self, data):
        means = [np.average(data.X, 0, data.weights * (data.y == c)) for c in np.unique(data.y)]
        return np.ptp(means, axis=0) ** self.power


class Backwards(TableMethod):
    """Picks the columns from last to first, and keeps two."""

    greedy = subset = True

    def score_features(self, data):
        picks = np.arange(data.X.shape[1], 0, -1)
        return Scores(1 / picks, picks, picks <= 2)


def test_a_registered_method_serves_every_study(capsys):
    register("mean_gap")(MeanGap)
    gaps = np.abs(X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    assert_allclose(fr.rank(X, y, "mean_gap:power=2").scores, gaps**2)
    true = {"x0", "x1", "x2"}
    assert set(fr.select(X, y, "mean_gap").names) == true
    assert set(fr.stability(X, y, "mean_gap", k=3, scheme="bootstrap").top(3)) == true
    assert set(fr.agreement(X, y, ["mean_gap", "anova"], k=3).unanimous) == true
    assert set(fr.compare(X, y, "mean_gap", "nb", 3).best.features) == true
    assert set(fr.rank(X, y, "ensemble:members=mean_gap+lr").top(3)) == true
    assert "the gap between class means" in fr.report(X, y, "mean_gap", n_resamples=4).methods
    assert invoke(["rank", "--example", "iris", "-m", "mean_gap", "-q"]) == 0
    assert "ranked by mean_gap" in capsys.readouterr().out


def test_an_installed_package_adds_its_methods(tmp_path, monkeypatch):
    (tmp_path / "spans.py").write_text(
        "from featrank.methods import ColumnMethod, register\n@register('span')\n"
        "class Span(ColumnMethod):\n    def score_features(self, data): return data.X.max(axis=0)"
    )
    (info := tmp_path / "spans-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: spans\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[featrank.methods]\nspan = spans\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert_array_equal(fr.rank(X, y, "span").scores, X.max(axis=0))


def test_studies_go_by_what_a_method_declares():
    assert fr.rank(X, y, Backwards()).top(2) == fr.select(X, y, Backwards()).names == ["x39", "x38"]
    assert fr.stability(sparse.csr_array(X), y, Backwards(), n_resamples=4).k is None
    with pytest.raises(fr.InputError, match="no valid test"):
        fr.select(X, y, Backwards(), fdr=0.1)
    with pytest.raises(fr.InputError, match="task is regression, which Backwards cannot"):
        fr.rank(X, y + X[:, 9] / 7, Backwards(), task="regression")


def test_a_method_gets_its_own_copy_of_the_rows_with_their_groups_and_kinds():
    seen = []

    class Spy(ColumnMethod):
        def score_features(self, data):
            seen.append(data._replace(X=data.X.copy()))
            data.X[:] = 7
            return np.zeros(data.X.shape[1])

    frame = pd.DataFrame({"dose": [0, -1.5, np.nan, 4], "town": ["b", "a", None, "b"]})
    fr.rank(frame, list("nyyn"), Spy(), sample_weight=[1, 2, 1, 0], groups=list("ppqr"))
    (data,) = seen
    assert_array_equal(data.X, [[0, 0], [-1.5, 1], [np.nan, np.nan]])
    assert [part.tolist() for part in (data.y, data.weights, data.groups)] == [
        [0, 1, 1],
        [1, 2, 1],
        [0, 0, 1],
    ]
    assert (data.categorical.tolist(), data.n_classes, frame.at[1, "dose"]) == (
        [False, True],
        2,
        -1.5,
    )


def test_mistakes_in_a_method_are_named():
    class Unpicked(Backwards):
        def score_features(self, data):
            return np.ones(data.X.shape[1])

    class Undeclared(ColumnMethod):
        power: int = 1

    with pytest.raises(fr.InputError, match="one pick for each of the 40 columns"):
        fr.rank(X, y, Unpicked())
    with pytest.raises(fr.InputError, match="'knn' belongs to KNN"):
        register("knn")(Unpicked)
    with pytest.raises(fr.InputError, match="lower-case"):
        register("Mean gap")
    with pytest.raises(TypeError, match="needs @dataclass"):
        register("undeclared")(Undeclared)
    with pytest.raises(TypeError, match="fields of a frozen dataclass"):
        type("ByHand", (ColumnMethod,), {"__init__": lambda self, power: None})


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:Features")
def test_a_univariate_function_is_tested_resampled_and_read_in_blocks(tmp_path):
    method = Univariate(f_classif)
    assert_allclose(fr.rank(X, y, method).scores, f_classif(X, y)[0])
    chosen = fr.select(X, y, method, fdr=0.05)
    assert (chosen.method, set(chosen.names)) == ("f_classif", {"x0", "x1", "x2"})
    assert fr.select(X, np.random.default_rng(0).permutation(y), method).names == []
    found, expected = (fr.stability(X, y, m, k=3, n_resamples=10) for m in (method, "anova"))
    assert found.top(3) == expected.top(3)
    np.save(tmp_path / "X.npy", X)
    for cells, options in (
        (sparse.csr_array(X), {}),
        (tmp_path / "X.npy", {"memory_limit": "20kB"}),
    ):
        assert_array_equal(
            fr.select(cells, y, method, n_jobs=1, **options).p_values, chosen.p_values
        )


def test_a_univariate_function_may_take_sparse_columns_and_weights():
    def kept_sparse(X, y):
        assert sparse.issparse(X)
        return chi2(X, y)

    def weighted(X, y, sample_weight=None):
        return np.average(X, 0, sample_weight)

    assert_allclose(fr.rank(X, y, Univariate(kept_sparse, sparse=True)).scores, chi2(X, y)[0])
    weights = np.random.default_rng(0).random(120)
    found = fr.rank(X, y, Univariate(weighted), sample_weight=weights)
    assert_allclose(found.scores, weighted(X, y, weights))


@pytest.mark.parametrize("key", list(REGISTRY))
def test_every_method_clones_and_gives_its_parameters(key):
    method = fr.methods.as_method(key, "classification")
    assert clone(method) == type(method)(**method.get_params()) == method
    assert clone(method) is not method


def test_parameters_are_set_checked_and_searched():
    assert fr.Selector(KNN()).set_params(method__k=3).method == KNN(k=3)
    assert fr.Selector("knn").set_params(method__k=3).get_params()["method__k"] == 3
    assert SelectKBest(KNN()).set_params(score_func__k=3).score_func == KNN(k=3)
    for options, message in (({"k": 0}, "whole number"), ({"kk": 1}, "Did you mean 'k'")):
        with pytest.raises(fr.InputError, match=message):
            KNN().set_params(**options)
    pipeline = make_pipeline(fr.Selector(original := KNN(), k=2), LogisticRegression())
    search = GridSearchCV(pipeline, {"selector__method__k": [1, 25]}, cv=2).fit(X, y)
    assert (
        search.best_estimator_[0].selection_.method
        == f"knn:k={search.best_params_['selector__method__k']}"
    )
    assert original == KNN()


def test_changing_a_method_later_leaves_a_study_as_it_was():
    method = Univariate(f_classif)
    best = fr.compare(X, y, method, "nb", 2).best
    method.set_params(function=chi2)
    assert best.pipeline()["select"].method == Univariate(f_classif)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("as_sparse", [False, True])
def test_a_univariate_function_is_spared_constant_columns(as_sparse):
    X, y = np.random.default_rng(0).normal(size=(40, 5)), np.arange(40) % 2
    X[:, 0], X[:, 1], X[:, 3] = X[:, 0] + 3 * y, 0, 7
    chosen = fr.select(X, y, Univariate(f_classif, sparse=as_sparse))
    assert chosen.names == ["x0"] and np.isnan(chosen.scores[[1, 3]]).all()
    assert_allclose(chosen.scores[::2], f_classif(X[:, ::2], y)[0])
