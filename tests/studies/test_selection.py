from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import binom, false_discovery_control
from sklearn.feature_selection import f_classif
from sklearn.model_selection import TimeSeriesSplit
from sklearn.naive_bayes import GaussianNB
from support import simulations

import featrank as fr
from featrank import _budgets as budgets
from featrank._engine.job import prepare
from featrank._resampling.shuffles import Shuffler
from featrank.studies import _permutation

TRUE = {"x0", "x1", "x2", "x3"}


@dataclass(frozen=True)
class ShuffledF(fr.methods.Anova):
    """The F statistic, tested by permutation as any method without a closed form is."""

    closed_form = None

    def form(self, draws):
        return self, draws


def table(n_columns=30, n_true=4, shift=1.5, seed=0):
    return simulations.independent(np.random.default_rng(seed), n_columns, n_true, shift)[:2]


@pytest.fixture
def frugal(monkeypatch):
    """No shuffles beyond those that the decision needs, as on a large table."""
    monkeypatch.setattr(budgets, "SPARE_WORK", 1)


@pytest.mark.parametrize("method", ["auto", "anova", ShuffledF()], ids=str)
def test_q_values_are_benjamini_and_hochbergs(method):
    result = fr.select(*table(shift=0.6), method)
    assert_allclose(result.q_values, false_discovery_control(result.p_values))
    assert_array_equal(result.mask, result.q_values <= 0.05)
    assert (result.cut, result.level) == ("fdr", 0.05)


def test_p_values_match_full_enumeration_with_ties():
    rng = np.random.default_rng(0)
    y = np.arange(12) < 5
    X = rng.integers(3, size=(12, 12)) + np.outer(y, np.arange(12) % 3)
    layouts = np.array([np.isin(np.arange(12), rows) for rows in combinations(range(12), 5)])
    gaps = np.abs(12 * layouts @ X - 5 * X.sum(axis=0))  # whole numbers that order F
    exact = (gaps >= gaps[0]).mean(axis=0)
    result = fr.select(X, y, ShuffledF())
    error = np.sqrt(exact * (1 - exact) / result.n_permutations) + 1 / result.n_permutations
    assert (np.abs(result.p_values - exact) < 3.5 * error).all()


@pytest.mark.parametrize("container", [np.asarray, sparse.csc_array])
def test_a_crossed_grid_counts_what_a_plain_loop_counts(container, monkeypatch):
    monkeypatch.setattr(budgets, "COPIED_CELLS", 1)  # many runs of columns and of copies
    X, y = table(5, 0)
    X[X < 1] = 0
    job = prepare(container(X), y, {})
    shuffler = Shuffler(job.draw)
    test = _permutation.PermutationTest(job, fr.methods.Anova(), shuffler)
    expected = sum(
        f_classif(X[rows], y[sources])[0] >= f_classif(X, y)[0] * (1 - 1e-9)
        for rows in shuffler.sources(test._copy_seed, 2, 13)
        for sources in shuffler.sources(test._label_seed, 0, 10)
    )
    assert_array_equal(test._matches(np.arange(5), range(2, 13), range(10)), expected)


@pytest.mark.usefixtures("frugal")
@pytest.mark.parametrize(
    "make",
    [
        simulations.correlated,
        simulations.imbalanced,
        simulations.mixed,
        simulations.patients,
        simulations.unequal_patients,
        simulations.sites,
        simulations.survey,
        simulations.numeric,
    ],
)
@pytest.mark.parametrize("method", ["auto", "anova", ShuffledF()], ids=str)
def test_false_discoveries_are_controlled(make, method):
    shares, found = [], []
    for seed in range(20):
        X, y, options = make(np.random.default_rng(seed), 30, 6)
        mask = fr.select(X, y, method, fdr=0.1, random_state=seed, n_jobs=1, **options).mask
        shares.append(simulations.false_share(mask, 6))
        found.append(mask[:6].mean())
    assert np.mean(shares) <= 0.1 + 2 * np.std(shares) / np.sqrt(20)
    assert np.mean(found) > 0.5


@pytest.mark.usefixtures("frugal")
@pytest.mark.parametrize("method", ["auto", "anova", "info_gain", "nb", "knn"])
def test_null_p_values_are_valid_for_each_kind_of_column(method):
    X, y, _ = simulations.mixed(np.random.default_rng(0), 500, 0)
    p_values = fr.select(X, y, method).p_values.reshape(-1, 5)
    assert (p_values <= 0.1).sum(axis=0).max() <= binom.isf(0.001, 100, 0.1)
    assert (p_values <= 0.02).sum() <= binom.isf(0.005, 500, 0.02)


@pytest.mark.parametrize("method", ["auto", "anova", ShuffledF()], ids=str)
def test_weights_that_go_with_the_target_make_no_discoveries(method):
    rng = np.random.default_rng(0)
    X, y = rng.random((100, 500)), rng.standard_normal(100)
    result = fr.select(X, y, method, sample_weight=np.exp(1.5 * y))
    assert (result.p_values <= 0.1).sum() <= binom.isf(0.005, 500, 0.1)
    assert "each row once" in result.notes[0]


@pytest.mark.parametrize("method", ["auto", "anova", ShuffledF()], ids=str)
def test_ignoring_groups_would_have_found_noise(method):
    X, y, options = simulations.patients(np.random.default_rng(0), 60, 0)
    assert fr.select(X, y, method).mask.sum() > 5
    for cut in ({"fdr": 0.05}, {"fwer": 0.05}, {"probes": True}):
        assert not fr.select(X, y, method, **cut, **options).mask.any()


def test_lr_finds_what_the_f_test_finds_and_nb_finds_spread():
    X, y = table(400, 60, 0.6)
    peer = (false_discovery_control(f_classif(X, y)[1]) <= 0.1)[:60].sum()
    assert fr.select(X, y, "lr", fdr=0.1).mask[:60].sum() >= 0.85 * peer > 15
    X, y, _ = simulations.spread_only(np.random.default_rng(0), 100, 10)
    assert fr.select(X, y, "nb", fdr=0.1).mask[:10].sum() >= 8
    assert fr.select(X, y, "anova", fdr=0.1).mask.sum() <= 1


def test_one_feature_among_thousands_is_resolved_with_few_shuffles_of_the_rest():
    result = fr.select(*table(3000, 1), ShuffledF())
    assert result.names == ["x0"]
    assert np.median(result.n_permutations) < 200
    assert result.n_permutations[0] >= 3000 / 0.05


@pytest.mark.usefixtures("frugal")
@pytest.mark.parametrize("method", ["auto", "anova", ShuffledF()], ids=str)
def test_fwer_is_controlled(method):
    runs = [fr.select(*table(seed=i), method, fwer=0.1, random_state=i).mask for i in range(60)]
    assert np.array(runs)[:, :4].all()
    assert np.array(runs)[:, 4:].any(axis=1).sum() <= binom.isf(0.025, 60, 0.1)


def test_a_column_that_scores_high_by_chance_does_not_hide_the_rest_under_fwer():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    X = pd.DataFrame(rng.integers(2, size=(100, 30))).add_prefix("x")
    X["x0"] = y ^ (np.arange(100) < 28)  # a chi-squared of 19, which 20 levels reach by chance
    X["code"] = pd.Categorical(rng.integers(20, size=100))
    assert fr.select(X, y, "chi2:binning=discrete", fwer=0.05).names == ["x0"]


@pytest.mark.parametrize(
    "cut",
    [
        {"fdr": 0.01},
        {"fwer": 0.05},
        {"k": 4},
        {"fraction": 0.13},
        {"threshold": 0.72},
        {"probes": True},
        {"min_frequency": 0.8, "n_resamples": 20},
    ],
)
def test_every_cut_finds_a_strong_signal_whatever_the_threads_storage_or_order(cut, tmp_path):
    X, y = table(shift=2)
    X[X < 0.7] = 0
    result = fr.select(X, y, "lr", n_jobs=1, **cut)
    assert set(result.names) == TRUE
    assert result.names == fr.rank(X, y, "lr").top(4)
    other = fr.select(sparse.csr_array(X[:, ::-1]), y, "lr", n_jobs=2, **cut)
    assert_array_equal(other.mask[::-1], result.mask)
    if result.q_values is not None:
        assert_allclose(other.q_values[::-1], result.q_values)
    result.save(tmp_path / "kept.json")
    assert repr(fr.load(tmp_path / "kept.json")) == repr(result)


@pytest.mark.parametrize(
    "cut", [{}, {"fwer": 0.05}, {"threshold": 50}, {"probes": True}, {"min_frequency": 0.7}]
)
def test_noise_gives_an_empty_selection_and_says_why(cut):
    result = fr.select(*table(200, 0), "anova", **cut)
    assert result.names == []
    assert result.explanation.startswith("No feature")
    assert "Kept none" in repr(result)
    assert len(result.to_frame()) == 200


@pytest.mark.parametrize(
    "method", ["relieff", "mrmr", "cfs", f_classif, "ensemble:members=lr+chi2"]
)
def test_methods_without_a_test_are_refused_and_take_the_cuts_named(method):
    X, y = table(12, 2, 2.5)
    with pytest.raises(ValueError, match="k, fraction, threshold, min_frequency or probes"):
        fr.select(X, y, method, fdr=0.1)
    for cut in ({"k": 2}, {"probes": 30}, {"min_frequency": 0.7, "n_resamples": 10}):
        assert {"x0", "x1"} <= set(names := fr.select(X, y, method, **cut).names), cut
        assert len(names) <= 3


def test_an_estimator_is_tested_like_any_single_variable_method():
    X, y = table(2, 1, 2.5)
    assert fr.select(X, y, GaussianNB(), fdr=0.3, cv=2).names == ["x0"]


def test_probes_see_features_that_matter_only_together():
    X = np.random.default_rng(0).integers(2, size=(300, 8))
    assert set(fr.select(X, X[:, 2] ^ X[:, 5], "relieff", probes=40).names) == {"x2", "x5"}


def test_stability_selection_counts_the_resamples_of_stability():
    X, y = table(shift=0.7)
    frequency = fr.stability(X, y, "anova", k=5).frequency
    result = fr.select(X, y, "anova", min_frequency=0.6, k=5)
    assert_allclose(result.frequency, frequency)
    assert_array_equal(result.mask, frequency >= 0.6)


def test_a_subset_method_needs_no_cut_and_a_greedy_one_picks_enough():
    assert set(fr.select(*table(), "cfs").names) >= TRUE
    X, y = table(80)
    assert fr.select(X, y, "mrmr", k=60).names == fr.rank(X, y, "mrmr:n=60").top(60)


def test_position_does_not_settle_a_tie_at_the_edge():
    X, y = table(20, 0)
    result = fr.select(X, y, "info_gain", k=5)
    assert result.mask.sum() == 5
    assert "tie" in result.notes[0]
    assert_array_equal(fr.select(X[:, ::-1], y, "info_gain", k=5).mask[::-1], result.mask)
    same = pd.DataFrame(dict.fromkeys("cab", X[:, 0]))
    result = fr.select(same, y, "anova", k=1)
    assert result.names == ["a"]
    assert "by name" in result.notes[0]


def test_a_threshold_of_zero_and_a_large_k_keep_everything():
    assert fr.select(*table(), "info_gain", threshold=0).mask.all()
    assert fr.select(*table(), "anova", k=99).mask.all()


@pytest.mark.parametrize(
    "cut", [{"fdr": 0.01}, {"k": 4}, {"fwer": 0.05}, {"min_frequency": 0.8}, {"threshold": 20}]
)
def test_one_per_group(cut):
    X, y = table()
    X = np.c_[X, 2 * X[:, :4] + 0.05 * np.random.default_rng(1).standard_normal((100, 4))]
    result = fr.select(X, y, "anova", one_per_group=True, **cut)
    assert sorted(np.flatnonzero(result.mask) % 30) == [0, 1, 2, 3]
    assert "Left out 4 repeats" in result.notes[-1]


@pytest.mark.parametrize("cut", [{"k": "auto"}, {"min_gain": 0.01}])
@pytest.mark.parametrize("one_per_group", [False, True])
def test_the_size_can_be_chosen_by_prediction(cut, one_per_group):
    result = fr.select(*table(12), "anova", one_per_group=one_per_group, **cut)
    assert 2 <= len(result.names) == result.settings["k"] <= 5
    assert set(result.names[:4]) <= TRUE


def test_a_leak_among_the_kept_is_shown():
    X, y = table()
    result = fr.select(np.c_[X, y], y, "anova", k=3)
    assert [(finding.feature, finding.kind) for finding in result.findings] == [("x30", "leak")]
    assert fr.select(np.c_[X, y], y, "anova").mask[30]


def test_limits_on_the_shuffles_are_explained():
    result = fr.select(*table(200, 1), ShuffledF(), max_permutations=500)
    assert result.n_permutations.max() == 500
    assert not result.mask.any()
    assert "max_permutations" in result.notes[0]
    X, y = table(50, 1, 9)
    rows = np.r_[np.flatnonzero(y)[:3], np.flatnonzero(y == 0)[:3]]
    assert "only 20 ways" in fr.select(X[rows], y[rows], ShuffledF()).notes[0]


@pytest.mark.parametrize("method", ["auto", "anova", ShuffledF()], ids=str)
def test_drift_in_time_is_not_a_discovery(method):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 20)).cumsum(axis=0)
    with pytest.raises(ValueError, match="time order"):
        fr.select(X, rng.standard_normal(300).cumsum(), method, cv=TimeSeriesSplit(4))
    y = rng.standard_normal(300) + np.arange(300) // 60
    assert fr.select(X, y, method).mask.sum() > 10
    assert not fr.select(X, y, method, cv=TimeSeriesSplit(4)).mask.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3, "fdr": 0.1}, "one cut"),
        ({"k": 0}, "at least 1"),
        ({"k": 0.5}, "whole number"),
        ({"k": "best"}, "auto"),
        ({"fdr": 5}, "below 1"),
        ({"fwer": 0}, "above 0"),
        ({"fdr": 1e-12}, "shuffles"),
        ({"fwer": 1e-12}, "shuffles"),
        ({"fraction": 1.5}, "at most 1"),
        ({"threshold": np.nan}, "a number"),
        ({"probes": 0}, "probes"),
        ({"probes": 10**9}, "probes"),
        ({"min_frequency": 0.6, "k": 30}, "from 1 to 29"),
    ],
)
def test_bad_cuts(options, message):
    with pytest.raises(ValueError, match=message):
        fr.select(*table(), ShuffledF(), **options)
