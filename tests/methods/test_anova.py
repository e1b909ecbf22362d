import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from support.filter_tables import awkward, score, weighted

import featrank as fr


def directions(column):
    """What a column spans: its levels, or its values and whether it is missing."""
    if column.dtype == "category":
        return pd.get_dummies(column, dummy_na=True).to_numpy(float)
    return np.c_[column.fillna(0), column.isna()].astype(float)


def basis(matrix):
    vectors, sizes, _ = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    return vectors[:, sizes > 1e-9]


def pillai_p(column, target):
    """The p-value of Pillai's trace: the exact F-test where either side has one direction."""
    x, y = basis(directions(column)), basis(target)
    (n, q), p = x.shape, y.shape[1]
    trace, least = ((x.T @ y) ** 2).sum(), min(p, q)
    within = least * (n - 1 - p - q + least)
    return stats.f.sf(trace / (least - trace) * within / (p * q), p * q, within) if q else 1.0


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_complete_columns_equal_scipy(n_classes):
    X, y = awkward(0, 80, n_classes)
    X = X[:, :16]
    expected = stats.f_oneway(*(X[y == c] for c in range(n_classes))).statistic
    assert_allclose(fr.rank(X, y, "anova").scores, expected, rtol=1e-10)


def test_a_numeric_target_gives_the_regression_f():
    X, _ = awkward(0)
    y = X[:, 2] + np.random.default_rng(1).normal(size=len(X))
    fits = [stats.linregress(x, y) for x in X[:, :16].T]
    expected = [(fit.slope / fit.stderr) ** 2 for fit in fits]
    assert_allclose(fr.rank(X[:, :16], y, "anova").scores, expected, rtol=1e-10)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("n_rows", [40, 300])
def test_other_columns_get_the_f_with_their_own_p_value(n_rows, n_classes):
    X, y = awkward(3, n_rows, n_classes or 3)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(X[:, :24]).add_prefix("x")
    for j in (4, 5, 6, 18, 19):
        X[f"c{j}"] = X[f"x{j}"].astype("category")
    for levels in (2, 3, 10, 25):
        X[f"noise{levels}"] = pd.Categorical(rng.integers(levels, size=n_rows))
    y = y if n_classes else y + rng.normal(size=n_rows)
    target = np.eye(n_classes)[y] if n_classes else y[:, None]
    p = max(n_classes - 1, 1)
    found = stats.f.sf(fr.rank(X, y, "anova").scores, p, n_rows - 1 - p)
    assert_allclose(found, [pillai_p(X[name], target) for name in X], rtol=0.15)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize("weighting", ["half", "copies"])
def test_weights_are_copies_of_rows(weighting, n_classes):
    X, y = awkward(1, 70, n_classes or 5)
    X = pd.DataFrame(X[:, :-1]).assign(kind=pd.Categorical(np.sign(X[:, 18])))
    w = weighted(weighting, len(y))
    rows = np.repeat(np.arange(len(y)), w.astype(int))
    copied = score(X.iloc[rows], y[rows], np.ones(len(rows)), "anova", n_classes).values
    assert_allclose(score(X, y, w, "anova", n_classes).values, copied, rtol=1e-8, atol=1e-12)


def test_constants_and_ids_score_zero_and_perfect_columns_tie():
    y = np.arange(30) % 2
    X = pd.DataFrame({"flat": 0.1, "empty": np.nan, "id": [f"r{i}" for i in range(30)]})
    X = X.assign(same=y, scaled=y * 0.3 + 7, text=np.where(y, "a", "b"))
    ranking = fr.rank(X, y, "anova")
    assert ranking.ranks.tolist() == [5, 5, 5, 2, 2, 2]
    assert ranking.scores[0] == 0
    assert np.isfinite(ranking.scores).all()


def test_a_column_that_is_constant_within_the_draw_scores_zero():
    x = np.r_[np.full(20, 0.1), 0, 5e9, -3][:, None]
    assert score(x, np.arange(23) % 2, np.arange(23) < 20, "anova").values == 0


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_extreme_scales_change_nothing(scale):
    X, y = awkward(0)
    assert_allclose(fr.rank(X * scale, y, "anova").scores, fr.rank(X, y, "anova").scores, 1e-9)
