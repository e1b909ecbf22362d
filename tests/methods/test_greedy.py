import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import filters as naive
from scipy import sparse
from support import weka_sets
from support.filter_tables import WEIGHTINGS, awkward, score, weighted

import featrank as fr
from featrank import _budgets as budgets
from featrank._data.frames import as_table
from featrank.methods._information.chance import Chance

KEYS = ("mrmr", "jmi", "cmim", "fcbf", "cfs")
WEKA = "cfs:missing=spread,independent=redundant"


def in_order(picks):
    return np.flatnonzero(picks)[np.argsort(picks[picks > 0])].tolist()


def plain(method):
    """The method by its definition, with nothing taken off for chance."""
    return method if method.startswith(("fcbf", "cfs")) else f"{method},debias=false"


def subset(X, y, method):
    return np.flatnonzero(score(X, y, np.ones(len(y)), method).selected[0]).tolist()


@pytest.mark.parametrize("key", ["mrmr", "jmi", "cmim"])
def test_picks_and_scores_equal_prazniks(shared, real, key):
    reference = json.loads((shared / "reference/praznik_colon.json").read_text())
    expected = reference["methods"][key.upper()]
    ranking = fr.rank(*real("colon"), f"{key}:n=15,debias=false")
    assert in_order(ranking.picks) == expected["selection"]
    assert_allclose(ranking.scores[expected["selection"]] * np.log(2), expected["scores"], 1e-12)
    assert set(ranking.ranks[ranking.picks == 0]) == {(16 + 2000) / 2}


@pytest.mark.parametrize("name", weka_sets.NAMES)
def test_cfs_subsets_equal_wekas(shared, name):
    X, y, weka = weka_sets.load(shared, name)
    X.columns = range(X.shape[1])  # without names ties go by position, as Weka's do
    assert subset(X, y.cat.codes, WEKA) == weka["cfs"]["selected"]
    assert subset(X, y.cat.codes, f"{WEKA},local=false") == weka["cfs_no_local"]["selected"]
    assert np.nanmax(fr.rank(X, y, WEKA).scores) == pytest.approx(weka["cfs"]["merit"], abs=1e-7)


@pytest.mark.parametrize("key", KEYS)
@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize(("binning", "n_classes"), [("discrete", 2), ("frequency,bins=3", 3)])
def test_picks_equal_the_definitions(key, weighting, binning, n_classes):
    X, y = awkward(5, 120, n_classes)
    X, w = np.round(X, 1), weighted(weighting, len(y))
    cuts = [None if binning == "discrete" else naive.frequency_cuts(x, w, 3) for x in X.T]
    columns = [naive.binned(x, own) for x, own in zip(X.T.tolist(), cuts, strict=True)]
    found = score(X, y, w, plain(f"{key}:n=4,binning={binning}"))
    if key == "fcbf":
        assert in_order(found.picks[0]) == naive.fcbf(columns, y.tolist(), w.tolist())[:4]
        assert_array_equal(found.selected, found.picks > 0)
    else:
        picks, values = naive.forward(key, columns, y.tolist(), w.tolist(), 4)
        assert in_order(found.picks[0]) == picks
        assert_allclose(found.values[0, picks], values, atol=1e-11)


@pytest.mark.parametrize("key", ["mrmr", "jmi", "cmim", "fcbf"])
def test_long_columns_of_common_and_rare_levels_equal_the_definitions(key):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=1100)
    X = np.minimum(rng.geometric(0.4, (1100, 7)) + (y[:, None] == np.arange(7) % 3), 15) - 2.0
    X[:, 0] = rng.integers(70, size=1100)
    columns, w = X.T.tolist(), [1.0] * 1100
    expected = (
        naive.fcbf(columns, y, w) if key == "fcbf" else naive.forward(key, columns, y, w, 4)[0]
    )
    assert in_order(fr.rank(X, y, plain(f"{key}:n=4,binning=discrete")).picks) == expected[:4]


@pytest.mark.parametrize("key", ["mrmr", "cmim"])
def test_candidates_that_wait_change_no_pick(key):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    copies = (y + rng.normal(size=200))[:, None] + 0.05 * rng.normal(size=(200, 60))
    X = np.c_[copies, y[:, None] * 0.3 + rng.normal(size=(200, 240))]
    every, few = (in_order(fr.rank(X, y, f"{key}:n={n}").picks) for n in (300, 5))
    assert few == every[:5]
    assert max(few) >= 60


@pytest.mark.parametrize("key", KEYS)
def test_ties_go_by_name_in_any_column_order(key):
    X, y = awkward(0, 100)
    X = pd.DataFrame(np.c_[X, X]).add_prefix("f")
    turned = X.iloc[::-1, np.random.default_rng(0).permutation(X.shape[1])]
    first, second = fr.rank(X, y, key), fr.rank(turned, y[::-1], key)
    assert first.top(56) == second.top(56)
    assert int(first.top(1)[0][1:]) < 28


@pytest.mark.parametrize("key", KEYS)
def test_sparse_input_threads_and_small_tasks_change_nothing(key, monkeypatch):
    X, y = awkward(2, 200, 3)
    X = np.c_[X, np.random.default_rng(0).random((200, 200)) < 0.02 + 0.03 * y[:, None]]
    expected = score(X, y, np.ones(200), key)
    monkeypatch.setattr(budgets, "PAIR_WORK", 1)
    found = score(sparse.csc_array(X), y, np.ones(200), key, n_jobs=2)
    assert_array_equal(found.picks, expected.picks)
    assert_array_equal(found.values, expected.values)


@pytest.mark.parametrize("key", KEYS)
def test_columns_with_no_information_are_never_picked(key):
    y = np.arange(20) % 2
    flat = np.tile([0.0, 4.0, np.nan], (20, 1))
    assert fr.rank(np.c_[flat, y], y, key).ranks.tolist() == [3, 3, 3, 1]
    assert fr.rank(flat, y, key).ranks.tolist() == [2, 2, 2]


def test_jmi_finds_a_partner_that_is_useless_alone():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 40))
    y = X[:, 30] * (0.7 + 2 * X[:, 20]) > 0
    assert fr.rank(X, y, "jmi").top(2) == ["x30", "x20"]


def test_exactly_independent_features_are_not_redundant_in_cfs():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (25, 1))
    y = X.all(axis=1)
    assert subset(X, y, "cfs") == [0, 1]
    assert subset(X, y, "cfs:independent=redundant") == [0]


def test_cfs_without_details_gives_the_start_of_the_same_order():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=150)
    X = (y + rng.normal(size=150))[:, None] + 0.3 * rng.normal(size=(150, 90))
    short, full = (score(X, y, np.ones(150), "cfs", details=asked) for asked in (False, True))
    assert (short.picks.max(), full.picks.max()) == (50, 90)
    assert in_order(short.picks[0]) == in_order(full.picks[0])[:50]
    assert_array_equal(short.selected, full.selected)


@pytest.mark.parametrize("key", KEYS)
def test_a_numeric_target(key):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 30))
    y = X[:, 17] + X[:, 23] ** 2 + 0.2 * rng.normal(size=500)
    assert set(fr.rank(X, y, key).top(2)) == {"x17", "x23"}


@pytest.mark.parametrize("dense", [True, False])
def test_the_memory_estimate_covers_what_a_wide_table_takes(dense):
    rng = np.random.default_rng(0)
    X = sparse.random(600 if dense else 20_000, 10_000, 0.002, "csc", random_state=rng)
    X = rng.normal(size=X.shape) if dense else X
    y, method = rng.integers(2, size=X.shape[0]), fr.methods.JMI(n=2)
    score(X[:, :9], y, np.ones(len(y)), method)  # compiled before memory is traced
    tracemalloc.start()
    score(X, y, np.ones(len(y)), method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < method.memory(as_table(X), None) < 5 * peak


@pytest.mark.parametrize("key", ["mrmr", "jmi", "cmim"])
def test_noise_with_many_levels_is_not_preferred(key):
    picked = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(2000, 13))).add_prefix("x")
        y = rng.random(2000) < 1 / (1 + np.exp(2.5 - X.iloc[:, :3] @ [0.8, 0.6, 0.5]))
        for j, levels in enumerate([20, 50, 200, 1000, 10**6] * 2):
            X[f"code{j}"] = pd.Categorical(rng.integers(levels, size=2000))
        top = fr.rank(X, y, f"{key}:n=6").top(6)
        assert set(top[:3]) == {"x0", "x1", "x2"}
        picked += top[3:]
    assert np.mean([name.startswith("code") for name in picked]) <= 0.5


@pytest.mark.parametrize("levels", [2, 10, 60, 600])
def test_the_information_of_chance_is_that_of_shuffles(levels):
    rng = np.random.default_rng(0)
    cells = np.array([[150, 50], [270, 30], [20, 80]])
    w, y = (np.repeat(part.ravel(), cells.ravel()) for part in np.indices(cells.shape))

    def entropy(*columns):
        shares = np.unique(np.array(columns), axis=1, return_counts=True)[1] / 600
        return -shares @ np.log2(shares)

    shuffles = (rng.permutation(600) % levels for _ in range(300))
    found = [entropy(x, w) + entropy(y, w) - entropy(x, y, w) - entropy(w) for x in shuffles]
    expected = Chance(np.array([levels]), 600).mean(np.array([0]), cells / 600)
    assert_allclose(expected, np.mean(found), rtol=0.15)


@pytest.mark.parametrize("key", ["mrmr", "cmim"])
def test_a_copy_of_a_pick_is_still_passed_over(key):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    X = rng.normal(size=(400, 10)) + np.outer(y, [2, 1, 1, *[0] * 7])
    assert set(fr.rank(np.c_[X, X[:, 0]], y, key).top(3)) == {"x0", "x1", "x2"}
