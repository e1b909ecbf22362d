import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut

import featrank as fr

RNG = np.random.default_rng(0)
Y = RNG.permutation(100) % 2
X = pd.DataFrame({"a": RNG.normal(size=100) + 2 * Y, "b": RNG.normal(size=100)})


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (X, np.zeros(100), {}, "only one class"),
        (X[:0], Y[:0], {}, "no rows"),
        (X[[]], Y, {}, "no columns"),
        (X["a"].to_numpy(), Y, {}, "reshape"),
        (X, Y[:-1], {}, "different lengths: 100 rows against 99"),
        (X, pd.Series(Y)[::-1], {}, "different pandas indexes"),
        (X[["a", "b", "a"]], Y, {}, "Duplicate column names: 'a'"),
        (X, [*Y[:-1], np.nan], {}, "target value is missing in 1 row, first at position 99"),
        (X, ["u", "v"] * 49 + ["u", None], {}, "target value is missing"),
        (X, [f"id{i}" for i in range(100)], {}, "looks like an ID"),
        (X, np.c_[Y, Y], {}, "one value for each row"),
        (X.assign(c=[[1]] * 100), Y, {}, "'c' holds lists"),
        (
            X.assign(c=["<0.1", *map(str, range(99))]),
            Y,
            {},
            "'c' holds numbers and some text: '<0.1'",
        ),
        (X, Y, {"method": "relief"}, "Did you mean 'relieff'"),
        (X, Y, {"method": "knn:K=3"}, "Did you mean 'k'"),
        (X, Y, {"method": "knn:k=0"}, "k, unless 'auto', must be a whole number"),
        (X, Y, {"method": 7}, "A method is a key"),
        (X, X["b"], {"method": "nb"}, "task is regression, which nb cannot do"),
        (X, Y, {"metric": "r2"}, "r2 is for regression"),
        (X, Y, {"metric": "roc"}, "Unknown metric"),
        (X, Y, {"method": "chi2", "metric": "auc"}, "takes no metric"),
        (X, Y, {"cv": 1}, "number of folds"),
        (X, Y, {"cv": 2.5}, "number of folds"),
        (X, Y, {"cv": [(range(60), range(50, 100))]}, "tests on rows that it trains on"),
        (X, Y, {"cv": [(range(50), range(50, 101))]}, "positions from 0 to 99"),
        (X, Y, {"cv": KFold(5), "groups": np.arange(100) % 7}, "one group on both sides"),
        (
            X,
            Y,
            {"cv": LeaveOneGroupOut(), "groups": Y + np.arange(100) // 20 * 2},
            "one group to a fold",
        ),
        (X, Y, {"groups": np.zeros(100)}, "at least two groups"),
        (X, Y, {"sample_weight": Y - 0.5}, "must not be negative"),
        (X, Y, {"sample_weight": Y}, "only one class"),
        (X, Y, {"n_jobs": 0}, "n_jobs"),
    ],
)
def test_bad_input_names_its_cause(X, y, options, message):
    with pytest.raises(fr.InputError, match=message):
        fr.rank(X, y, **options)


def test_what_a_ranking_shows():
    table = X.assign(
        copy=X["a"], falls=-X["a"], u=X["b"] * (1 + 9 * Y), gaps=X["b"].mask(X.index < 25)
    )
    ranking = fr.rank(table, np.where(Y, "yes", "no"), "ensemble")
    frame = ranking.to_frame().set_index("feature")
    assert list(frame) == [
        *("score", "rank", "spread", "missing", "direction"),
        *("lr", "nb", "knn", "adaboost", "rf", "svm", "mlp"),
    ]
    assert frame["score"].is_monotonic_decreasing
    assert frame.loc["a", "rank"] == frame.loc["copy", "rank"]
    assert list(frame.loc[["a", "falls", "u"], "direction"]) == ["positive", "negative", ""]
    assert_array_equal(ranking.missing, [0, 0, 0, 0, 0, 0.25])
    assert_allclose(ranking.scores, np.median(list(ranking.members.values()), axis=0))
    assert ranking.top(3) == list(frame.index[:3])
    assert "higher values go with yes" in str(ranking)


def test_a_joint_method_on_a_wide_table_directs_its_best_features_only():
    wide = np.random.default_rng(0).normal(size=(100, 1100))
    wide[:, 700] -= 3 * Y
    wide[:10, 1050] = np.nan
    joint, single = fr.rank(wide, Y, "relieff"), fr.rank(wide, Y)
    assert_array_equal(joint.missing, single.missing)
    assert_array_equal(joint.direction, single.direction * (joint.ranks <= 100))
    assert joint.direction[700] == -1


def test_names_order_ties_so_that_position_cannot():
    table = pd.DataFrame(dict.fromkeys(("x10", "z", "x2"), X["a"]))
    assert fr.rank(table, Y).top(2) == fr.rank(table.iloc[:, ::-1], Y).top(2) == ["z", "x2"]


@pytest.mark.parametrize("method", ["knn", "auto"])
@pytest.mark.parametrize("cv", [None, 4, GroupKFold(5)])
def test_groups_stop_a_patients_fingerprint_from_scoring(method, cv):
    rng = np.random.default_rng(0)
    patient = np.arange(600) // 15
    fingerprints = rng.normal(size=(40, 50))[patient]
    assert fr.rank(fingerprints, patient % 2, "knn").scores.min() > 0.99
    scores = fr.rank(fingerprints, patient % 2, method, groups=patient, cv=cv).scores
    assert scores.mean() == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("method", ["lr", "nb", "knn", "adaboost", "rf", "svm", "mlp"])
def test_whole_weights_are_copies_of_rows_at_any_scale(method):
    copies, fold = np.arange(100) % 3 + 1, np.arange(100) % 4
    rows = np.arange(100).repeat(copies)
    weighted, repeated = ([(f != k, f == k) for k in range(4)] for f in (fold, fold[rows]))
    scores = fr.rank(X, Y, method, cv=weighted, sample_weight=copies / 7).scores
    assert_allclose(scores, fr.rank(X.to_numpy()[rows], Y[rows], method, cv=repeated).scores)


def test_a_row_listed_twice_in_a_split_counts_twice():
    train, test = np.r_[0:60, 0:30], np.arange(60, 100)
    twice = fr.rank(X, Y, "knn", cv=[(train, test)]).scores
    weights = 1 + (np.arange(100) < 30)
    assert_allclose(
        twice, fr.rank(X, Y, "knn", cv=[(train[:60], test)], sample_weight=weights).scores
    )


def test_rows_of_weight_zero_are_mentioned():
    assert fr.rank(X, Y, sample_weight=X.index > 2).notes[0] == "Left out 3 rows of weight 0."


def test_seeds():
    first, again, other = (fr.rank(X, Y, "knn", random_state=seed).scores for seed in (0, 0, 1))
    assert_array_equal(first, again)
    assert (first != other).any()
    drawn = fr.rank(X, Y, "knn", random_state=None)
    repeated = fr.rank(X, Y, "knn", random_state=drawn.settings["random_state"])
    assert_array_equal(drawn.scores, repeated.scores)


def test_dates_durations_and_booleans_are_ordered_values():
    days = pd.to_timedelta(X["a"], unit="D")
    when = pd.Timestamp("2020-01-01") + days
    table = pd.DataFrame({"days": days, "when": when, "zoned": when.dt.tz_localize("Asia/Tokyo")})
    assert_allclose(fr.rank(table, Y, "lr").scores, fr.rank(X, Y, "lr").scores[0])
    flags = pd.DataFrame({"flag": Y == 1, "gappy": [None, *(Y[1:] == 1)]})
    assert_allclose(fr.rank(flags, Y, "lr").scores, 1, atol=0.02)


@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_extreme_magnitudes(scale):
    expected = fr.rank(X, Y, "ensemble").members
    for name, scores in fr.rank(X * scale, Y, "ensemble").members.items():
        assert_allclose(scores, expected[name], err_msg=name)


def test_a_table_of_four_rows():
    ranking = fr.rank([[0, 1], [1, 1], [5, 1], [6, 1]], list("aabb"), "lr")
    assert_array_equal(ranking.scores, [1, 0.5])


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (np.arange(1000) % 2 * 0.5, "classification"),
        (np.arange(1000) % 10, "classification"),
        (np.arange(1000) % 26 + 1, "classification"),
        (pd.Categorical(np.arange(1000) % 50 * 3), "classification"),
        (RNG.normal(size=1000), "regression"),
        (RNG.integers(18, 90, 1000), "regression"),
        (RNG.geometric(0.1, 1000), "regression"),
        (np.arange(1000), "regression"),
    ],
)
def test_the_task_is_inferred_and_stated(y, task):
    assert fr.rank(RNG.normal(size=(1000, 2)), y, "knn").settings["task"] == task


def test_the_task_can_be_stated():
    assert fr.rank(X, Y, "lr", task="regression").scale == "R²"


def test_ranking_imports_neither_scikit_learn_nor_scipy_stats():
    program = (
        "import sys, featrank; featrank.rank([[i] for i in range(20)], [0, 1] * 10);"
        "print([m for m in ('sklearn', 'scipy.stats', 'matplotlib') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
