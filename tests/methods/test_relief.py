"""ReliefF, RReliefF, MultiSURF and TuRF against hand-worked values, an oracle and their peers."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import relief as oracle
from scipy import sparse
from sklearn.datasets import load_diabetes, load_iris
from support import weka_sets

import featrank as fr
from featrank import _budgets as budgets
from featrank._data.tables import SparseTable
from featrank._engine.engine import Engine
from featrank._engine.job import prepare
from featrank._parallel import Runner
from featrank._parallel.memory import Memory
from featrank.methods import as_method

BOTH = ("relieff", "multisurf")


def scores(X, y, method, **options):
    return fr.rank(X, y, method, **options).scores


def same(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-12)


def messy(n=70, seed=0, tied=False):
    """Numbers and levels, complete and not, with columns that hold nothing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.integers(0, 3, (n, 9)) if tied else rng.normal(size=(n, 9)), dtype=float)
    X = X.add_prefix("number").assign(constant=4.0, nearly_constant=4.0, empty=np.nan)
    for name, levels in {"two": 2, "three": 3, "five": 5, "one": 1}.items():
        X[name] = pd.Categorical.from_codes(rng.integers(0, levels, n), list("abcde")[:levels])
    for name in ("number0", "number1", "nearly_constant", "three", "one"):
        X[name] = X[name].mask(rng.random(n) < 0.15)
    return X, rng


def xor(n, m, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (n, m))
    return X, X[:, 0] ^ X[:, 1]


@pytest.fixture(params=["whole", "strips", "narrow", "streamed"])
def layout(request, monkeypatch):
    """Make a small table take the paths of a large one."""
    if request.param != "whole":
        monkeypatch.setattr(budgets, "STRIP_ROWS", 9)
        monkeypatch.setattr(budgets, "MIRRORED_COLUMNS", 0)
        monkeypatch.setattr(budgets, "PANEL_CELLS", 700)
        monkeypatch.setattr(budgets, "TASK_COLUMNS", 8)
        monkeypatch.setattr(budgets, "SPARSE_STEP_WORK", 500)
        monkeypatch.setattr(budgets, "WAITING_PAIRS", 1)
    if request.param == "narrow":
        monkeypatch.setattr(budgets, "WIDENED_CELLS", 0)
    if request.param == "streamed":
        monkeypatch.setattr(budgets, "KEPT_TILE_BYTES", 5000)
        monkeypatch.setattr(budgets, "MIRRORED_ROWS", 0)


def test_hand_worked_xor():
    # A row's hit differs in both columns; its two tied misses differ in one each.
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    same(scores(X, y, "relieff:k=1"), [-0.5, -0.5])
    # With a twin for each row, the hit does not differ at all.
    same(scores(X * 2, y * 2, "relieff:k=1"), [0.5, 0.5])


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("weighing", ["none", "copies", "fractions"])
def test_equals_the_oracle(layout, tied, weighing):
    X, rng = messy(tied=tied)
    classes, numbers = rng.integers(0, 4, 70), rng.normal(size=70)
    classes[:3] = 4, 5, 5  # a class with no hits, and one with fewer than k
    weights = groups = None
    if weighing != "none":
        weights = rng.integers(1, 4, 70) if weighing == "copies" else rng.random(70)
        weights = weights / weights.mean() if weighing == "fractions" else weights
        groups = rng.integers(0, 20, 70)
    given, known = {"sample_weight": weights, "groups": groups}, (weights, groups)
    same(scores(X, classes, "relieff:k=4", **given), oracle.relieff(X, classes, 4, *known))
    same(scores(X, numbers, "relieff:k=4", **given), oracle.rrelieff(X, numbers, 4, *known))
    same(scores(X, classes, "multisurf", **given), oracle.multisurf(X, classes, *known))
    same(scores(X, numbers, "multisurf", **given), oracle.multisurf(X, numbers, *known, True))


@pytest.mark.parametrize("levels", [2, 3, 4, 1000])
def test_wide_tables_equal_the_oracle(levels):
    rng = np.random.default_rng(levels)
    X, y = rng.integers(0, levels, (45, 2700)).astype(np.int16), rng.integers(0, 2, 45)
    same(scores(X, y, "relieff"), oracle.relieff(X, y))
    same(scores(X, y, "multisurf"), oracle.multisurf(X, y))


@pytest.mark.parametrize("missing", [0, 0.1])
def test_bit_packed_columns_beside_others_equal_the_oracle(monkeypatch, missing):
    monkeypatch.setattr(budgets, "STRIP_ROWS", 16)
    monkeypatch.setattr(budgets, "WIDENED_CELLS", 0)
    X, rng = messy(tied=True)
    genotypes = pd.DataFrame(rng.integers(-1, 2, (70, 230))).mask(rng.random((70, 230)) < missing)
    X, y = pd.concat([genotypes, X], axis=1), rng.integers(0, 2, 70)
    same(scores(X, y, "relieff"), oracle.relieff(X, y))
    same(scores(genotypes, y, "multisurf"), oracle.multisurf(genotypes, y))


@pytest.mark.parametrize("k", [1, 10, 150, 1000])
def test_uneven_weights_and_classes_equal_the_oracle(k):
    rng = np.random.default_rng(k)
    X, y = np.sort(rng.normal(size=(300, 2)), axis=0), rng.random(300) < 0.1
    weights = rng.lognormal(0, 2, 300)
    weights /= weights.mean()
    same(scores(X, y, f"relieff:k={k}", sample_weight=weights), oracle.relieff(X, y, k, weights))


def test_distances_closer_than_float32_can_tell_are_not_ties():
    X = np.array([[0, 0], [0.5, 0], [0, 0.5 + 1e-9], [1, 1], [1, 0.9]])
    y = [0, 0, 0, 1, 1]
    same(scores(X, y, "relieff:k=1"), oracle.relieff(X, y, 1))


@pytest.mark.parametrize("name", weka_sets.NAMES)
def test_equals_weka(shared, name):
    X, y, reference = weka_sets.load(shared, name)
    same(scores(X, y, "relieff:ties=weka"), reference["relieff"])
    if name in ("wine", "breast_cancer", "musk", "spectf", "labor"):  # no tie at the k-th place
        same(scores(X, y, "relieff"), reference["relieff"])
    if name == "coil2000_train":
        assert (scores(X, y, "relieff") > 0).sum() == 61


def test_a_numeric_target_equals_weka():
    by_weka = [-2.732495088, -0.199358346, 9.086495715, 1.733674692, -0.183586219]
    by_weka += [0.999463558, -2.152101076, 2.766816123, 4.619034837, -1.931486171]
    same(scores(*load_diabetes(return_X_y=True), "relieff"), np.divide(by_weka, 1000))


def test_weka_ties_do_not_depend_on_how_work_is_cut(layout):
    X, rng = messy()
    y = np.arange(70) % 3
    same(scores(X, y, "relieff:ties=weka"), oracle.relieff(X, y))
    y = rng.normal(size=70)
    same(scores(X, y, "relieff:ties=weka"), oracle.rrelieff(X, y))


@pytest.mark.parametrize("kind", ["numbers", "levels", "numeric target"])
def test_multisurf_equals_skrebate(kind):
    skrebate = pytest.importorskip("skrebate")
    rng = np.random.default_rng(1)
    X = rng.integers(0, 3, (80, 7)).astype(float) if kind == "levels" else rng.normal(size=(80, 7))
    y = X[:, 0] * X[:, 1] + rng.normal(size=80)
    y = y if kind == "numeric target" else (y > 0.5).astype(int)
    expected = skrebate.MultiSURF().fit(X, y).feature_importances_
    table = pd.DataFrame(X).astype("category") if kind == "levels" else X
    same(scores(table, y, "multisurf"), expected)


@pytest.mark.parametrize("method", [*BOTH, "relieff:turf=0.5", "relieff:sample=400"])
@pytest.mark.parametrize("name", ["gametes_2way", "gametes_2way_missing", "gametes_2way_mixed"])
def test_finds_the_interacting_pair(real, name, method):
    pair = {"P1", "P2"} if name == "gametes_2way" else {"M0P0", "M0P1"}
    assert set(fr.rank(*real(name), method).top(2)) == pair


@pytest.mark.parametrize("method", BOTH)
def test_finds_an_interaction_in_a_numeric_target(method):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (400, 12))
    assert set(fr.rank(X, X[:, 3] * X[:, 7], method).top(2)) == {"x3", "x7"}


@pytest.mark.parametrize("method", [*BOTH, "relieff:turf=0.5,keep=2"])
def test_order_shift_and_scale_do_not_matter_on_tied_data(method):
    X, y = load_iris(return_X_y=True)
    expected = scores(X, y, method)
    rows = np.random.default_rng(0).permutation(len(y))
    same(scores(X[rows, ::-1], 5 - y[rows], method)[::-1], expected)
    same(scores(X * [1e-9, -3, 1e9, 1e300], y, method), expected)
    same(scores(np.column_stack([X, np.ones(150), np.full(150, np.nan)]), y, method)[:4], expected)
    assert_allclose(scores(X + 1e9, y, method), expected, atol=1e-7)


@pytest.mark.parametrize("method", [*BOTH, "relieff:ties=weka", "relieff:sample=30,turf=0.3"])
def test_threads_change_nothing(layout, method):
    X, rng = messy(tied=True)
    y = rng.integers(0, 3, 70)
    assert_array_equal(scores(X, y, method, n_jobs=1), scores(X, y, method, n_jobs=3))


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize("numeric", [False, True])
def test_weights_are_copies_that_are_not_their_own_neighbours(method, numeric):
    X, rng = messy(tied=True)
    y = rng.normal(size=70) if numeric else rng.integers(0, 3, 70)
    copies = rng.integers(0, 4, 70)
    X.loc[copies.argmin(), "number2"] = 1e6  # an absent row must not stretch the range
    rows = np.repeat(np.arange(70), copies)
    expected = scores(X.iloc[rows], y[rows], method, groups=rows)
    same(scores(X, y, method, sample_weight=copies), expected)


@pytest.mark.parametrize("method", BOTH)
def test_groups_stop_repeated_measures_from_passing_for_signal(method):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(40), 12)
    X = rng.normal(size=(40, 10))[patient] + rng.normal(size=(480, 10)) / 100
    assert scores(X, patient % 2, method).mean() > 0.015
    assert abs(scores(X, patient % 2, method, groups=patient).mean()) < 0.01


@pytest.mark.parametrize("method", BOTH)
def test_refuses_groups_that_leave_no_neighbours(method):
    X, y = xor(40, 3)
    for groups in (y, np.zeros(40)):
        with pytest.raises(ValueError, match="group"):
            fr.rank(X, y, method, groups=groups)


@pytest.mark.parametrize("method", BOTH)
@pytest.mark.parametrize("numeric", [False, True])
def test_sparse_equals_dense_and_stays_sparse(layout, monkeypatch, method, numeric):
    rng = np.random.default_rng(3)
    X = rng.choice([0, 1, 2, -1.5, np.nan], (60, 90), p=[0.95, 0.02, 0.01, 0.01, 0.01])
    X[:, 0], X[:, 1], X[:, 2] = 1e9 + rng.integers(0, 3, 60), np.nan, 7
    X[:, 3], X[:9, 3], X[0, 4] = 0, np.nan, np.inf
    y = rng.normal(size=60) if numeric else rng.integers(0, 3, 60)
    given = {"sample_weight": rng.integers(0, 3, 60), "groups": rng.integers(0, 30, 60)}
    expected = scores(X, y, method, **given)
    monkeypatch.setattr(SparseTable, "dense", None)
    same(scores(sparse.csr_array(X), y, method, **given), expected)
    same(scores(sparse.csr_array(X.shape), y, method), 0)


@pytest.mark.parametrize("method", [*BOTH, "relieff:sample=20", "multisurf:turf=0.5"])
@pytest.mark.parametrize("numeric", [False, True])
def test_draws_scored_together_equal_draws_scored_apart(layout, method, numeric):
    X, rng = messy()
    job = prepare(X, rng.normal(size=70) if numeric else rng.integers(0, 3, 70), {})
    y = np.array([rng.permutation(job.draw.y[0]) for _ in range(5)])
    copies = rng.integers(0, 3, (2, 70))[[0, 1, 0, 0, 1]]
    draws = job.draw.varied(np.array([1, 1, 1, 2, 2]), y=y, copies=copies)
    method = as_method(method)
    together = job.engine.score([method], draws)[0]
    for i in range(5):
        apart = job.engine.score([method], draws[i : i + 1])[0]
        assert_array_equal(together.values[i], apart.values[0])
        assert_array_equal(together.merits[i], apart.merits[0])


def test_a_sample_estimates_the_score_on_all_rows():
    X, y = xor(300, 6)
    whole = scores(X, y, "relieff")
    assert_array_equal(scores(X, y, "relieff:sample=300"), whole)
    samples = [scores(X, y, "relieff:sample=50", random_state=seed) for seed in range(30)]
    assert not np.array_equal(samples[0], samples[1])
    assert_allclose(np.mean(samples, axis=0), whole, atol=0.01)


def test_turf_is_relief_on_the_survivors():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 20)), rng.integers(0, 2, 50)
    left, dropped = np.arange(20), []
    for wanted in (10, 5, 4, 0):
        last = oracle.relieff(X[:, left], y)
        order = left[np.argsort(-last)]
        left, dropped = order[:wanted], [*order[wanted:], *dropped]
    ranking = fr.rank(X, y, "relieff:turf=0.5,keep=4")
    assert_array_equal(ranking.ranks[dropped], np.arange(1, 21))
    same(ranking.scores[dropped[:4]], np.sort(last)[::-1])


def test_turf_finds_a_pair_that_one_pass_loses_in_noise():
    X, y = xor(200, 600, seed=1)
    assert set(fr.rank(X, y, "relieff").top(2)) != {"x0", "x1"}
    assert set(fr.rank(X, y, "relieff:turf=0.25").top(2)) == {"x0", "x1"}


def test_turf_keeps_tied_features_together():
    X, y = xor(60, 3)
    ranking = fr.rank(np.tile(X, 6), y, "relieff:turf=0.5,keep=2")
    assert_array_equal(ranking.ranks, np.tile(ranking.ranks[:3], 6))


def test_columns_without_information_score_zero():
    X, rng = messy()
    X["id"] = [f"row {i}" for i in range(70)]
    ranking = fr.rank(X, rng.integers(0, 3, 70), "relieff")
    found = dict(zip(ranking.names, ranking.scores, strict=True))
    assert [found[name] for name in ("constant", "empty", "id")] == [0, 0, 0]


@pytest.mark.parametrize(
    ("shape", "method"), [((12_000, 3), "relieff"), ((300, 60_000), "relieff")]
)
def test_holds_neither_all_distances_nor_a_widened_table(shape, method):
    X = np.random.default_rng(0).integers(0, 100, shape, dtype=np.int8)
    y = np.arange(len(X)) % 2
    scores(X[:50, :50], y[:50], method)
    tracemalloc.start()
    scores(X, y, method, n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * max(X.size, len(X) ** 2 / 4)


@pytest.mark.parametrize(
    "options",
    ["k=0", "k=2.5", "ties=first", "sample=0", "sample=0.5", "turf=1", "turf=x", "keep=0"],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=options.partition("=")[0]):
        as_method(f"relieff:{options}")


@pytest.mark.parametrize("method", BOTH)
def test_stays_within_a_memory_limit_with_the_same_scores(method):
    rng = np.random.default_rng(0)
    job = prepare(rng.normal(size=(600, 8000)), np.arange(600) % 2, {"n_jobs": 1})
    method, limit = as_method(method), 32 * 10**6
    assert method.memory(job.table, job.draw) < limit
    expected = job.engine.score([method], job.draw)[0].values
    tracemalloc.start()
    found = Engine(job.table, Runner(4, memory=Memory(limit))).score([method], job.draw)[0].values
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    same(found, expected)
    assert peak < limit
