"""The score test's kernels against plain linear algebra and exact permutation laws."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import specialists
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

import featrank as fr
from featrank._data.covariates import expected
from featrank._engine.job import prepare
from featrank._kernels.testing import target, terms
from featrank.methods._scoretest.moderation import moderated
from featrank.methods._scoretest.nulls import nulls_of
from featrank.methods._scoretest.statistics import statistics

N = 90
RNG = np.random.default_rng(0)
TARGETS = {"two": np.arange(N) % 2, "three": np.arange(N) % 3, "numbers": RNG.normal(size=N)}
DESIGNS = {
    "plain": {},
    "covariates": {"adjust": pd.DataFrame({"age": RNG.normal(size=N), "site": [*"abcde"] * 18})},
    "many levels": {"adjust": pd.DataFrame({"ward": (np.arange(N) // 6).astype(str)})},
}


def found(X, y, robust=False, which=0, **options):
    job = prepare(X, y, options)
    null = nulls_of(job.draw, 0, robust)[which]
    return statistics(job.table.sorted(), null, terms.N_TERMS if robust else terms.SHIFT)


def awkward():
    X = np.random.default_rng(1).normal(size=(N, 6))
    X[:, 1], X[:, 2], X[:, 3] = X[:, 1].round(), X[:, 2].clip(0.3) - 0.3, 1e9 + X[:, 3]
    X[::7, 4], X[:, 5] = np.nan, np.where(X[:, 5] > 1, np.nan, X[:, 5].round())
    return X


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("kind", TARGETS)
def test_shares_are_the_linear_models(kind, design, monkeypatch):
    monkeypatch.setattr("featrank.methods._scoretest.nulls._DOUBT", np.inf)
    X, y, options = awkward(), TARGETS[kind], DESIGNS[design]
    own = found(X, y, **options)
    X[:, 3] -= 1e9
    explained, variance, contrasts, freedom = specialists.linear_model(X, y, **options)
    shares = explained / (explained + variance * freedom)
    # With gaps, several classes under a design keep the correlations that they have in all rows.
    some = slice(4) if kind == "three" and options else slice(None)
    assert_allclose(own.terms[some, terms.VALUES, target.SHARE], shares[some], rtol=1e-5)
    assert_allclose(own.facts[:, terms.FREEDOM], freedom + contrasts)
    assert_allclose(np.exp(own.facts[:, terms.LOG_SQUARES]), explained / shares, rtol=1e-6)
    explained, variance, _, freedom = specialists.linear_model(np.isnan(X[:, 4:]), y, **options)
    shares = explained / (explained + variance * freedom)
    assert_allclose(own.terms[4:, terms.MISSING, target.SHARE], shares, atol=1e-12)


@pytest.mark.parametrize("kind", ["two", "three"])
def test_terms_of_the_ranks_are_their_definitions(kind):
    X, y = awkward()[:, [0, 0, 1, 2, 0]], TARGETS[kind]
    u = (stats.rankdata(X, axis=0) - 0.5) / N
    z, legendre = stats.norm.ppf(u), np.polynomial.Legendre.basis
    own = found(X, y, robust=True).terms[..., target.SHARE]
    for term, cells in (
        (terms.SHIFT, z + np.sqrt(12) * u),
        (terms.SPREAD, z**2),
        (terms.CUBIC, legendre(3)(2 * u - 1)),
        (terms.QUARTIC, legendre(4)(2 * u - 1)),
    ):
        explained, variance, _, freedom = specialists.linear_model(cells, y)
        assert_allclose(own[:, term], explained / (explained + variance * freedom), atol=1e-5)


def test_weights_count_as_copies(monkeypatch):
    monkeypatch.setattr("featrank.methods._scoretest.nulls._DOUBT", np.inf)
    X, y, copies = awkward(), TARGETS["two"], RNG.integers(0, 4, N)
    rows, site = np.repeat(np.arange(N), copies), DESIGNS["covariates"]["adjust"]["site"].to_numpy()
    weighted = found(X, y, adjust=site, sample_weight=copies).terms[:, 0, target.SHARE]
    assert_allclose(weighted, found(X[rows], y[rows], adjust=site[rows]).terms[:, 0, 0], rtol=1e-6)


def test_a_category_gets_pearsons_chi_squared():
    X, y = pd.DataFrame(RNG.integers(4, size=(N, 5))).astype("category"), TARGETS["three"]
    pearson = [stats.chi2_contingency(pd.crosstab(X[j], y)).statistic for j in X]
    assert_allclose(N * found(X, y).terms[:, terms.VALUES, target.SHARE], pearson)


def test_groups_with_one_label_are_tested_by_their_means():
    groups, X = np.arange(N) // 3, awkward()
    means = pd.DataFrame(X).groupby(groups).mean().to_numpy() - [0, 0, 0, 1e9, 0, 0]
    explained, variance, _, freedom = specialists.linear_model(means, np.arange(30) % 2)
    shares = found(X, groups % 2, groups=groups).terms[:, terms.VALUES, target.SHARE]
    assert_allclose(shares, explained / (explained + variance * freedom), rtol=1e-4)


def test_the_excess_makes_blocks_a_paired_test_of_their_means():
    X, y, groups = awkward()[:, :3], TARGETS["two"], np.arange(N) // 10
    own = found(X, y, groups=groups).terms[:, terms.VALUES]
    ratio = own[:, target.SHARE] / (1 - own[:, target.SHARE]) * (N - 10) / own[:, target.EXCESS]
    means = X.reshape(9, 5, 2, 3).mean(axis=1)
    assert_allclose(ratio, stats.ttest_rel(means[:, 0], means[:, 1]).statistic ** 2)


@pytest.mark.parametrize(
    ("n_rows", "n_cases", "n_flags"), [(2000, 40, 30), (200, 10, 20), (40, 20, 9)]
)
def test_the_tail_of_a_flag_is_the_bounded_mid_p_of_the_hypergeometric(n_rows, n_cases, n_flags):
    hits = np.arange(3 + 4 * (n_rows == 40), min(n_cases, n_flags) + 1)
    rows = np.arange(n_rows)[:, None]
    X = 1.0 * ((rows < hits) | (rows >= n_rows - (n_flags - hits)))
    law = stats.hypergeom(n_rows, n_cases, n_flags)
    whole, beyond = (law.sf(k - 1) + law.cdf(2 * law.mean() - k) for k in (hits, hits + 1))
    exact = np.maximum((whole + beyond) / 2, 0.7 * whole)
    ratios = fr.select(X, rows[:, 0] < n_cases, "anova").p_values / exact
    assert (ratios[exact > 1e-12] > 0.8).all()
    assert (ratios[(exact > 1e-12) & (exact < 0.02)] < 1.6).all()


def test_the_tail_of_a_skewed_column_follows_full_enumeration():
    x = np.random.default_rng(0).gamma(1.0, size=30)
    sums = np.sort([x[list(rows)].sum() for rows in combinations(range(30), 4)])[::-1]
    order, y = np.argsort(-x), np.arange(30) < 4
    for places in ([0, 1, 2, 9], [0, 2, 5, 8], [1, 3, 4, 6], [0, 4, 9, 12]):
        column = np.r_[x[order[places]], np.delete(x, order[places])]
        exact = 2 * np.mean(sums >= column[:4].sum() - 1e-9)
        assert 0.7 < fr.select(column[:, None], y, "anova").p_values[0] / exact < 1.5


def test_moderation_recovers_the_prior_and_spares_a_column_apart():
    rng = np.random.default_rng(0)
    variances = 8 / rng.chisquare(8, 20_000) * rng.chisquare(4, 20_000) / 4
    variances[0] = 1e4
    logs, freedom = moderated(np.log(variances), np.full(20_000, 4.0))
    assert_allclose(freedom[1:], 12, rtol=0.06)
    assert_allclose(np.exp(logs[1:]), (8 + 4 * variances[1:]) / 12, rtol=0.04)
    assert (np.exp(logs[0]), freedom[0]) == (pytest.approx(1e4), 4)


def test_the_logistic_fit_is_scikit_learns():
    rng = np.random.default_rng(0)
    columns, factor, weights = rng.normal(size=(2, 400)), np.arange(400) % 15, np.full(400, 0.5)
    y = rng.random(400) < 1 / (1 + np.exp(columns[0] + factor / 7 - 1))
    white = PCA(whiten=True).fit_transform(columns.T) * np.sqrt(400 / 399)
    cells = np.c_[white, pd.get_dummies(factor)].astype(float)
    model = LogisticRegression(C=100, fit_intercept=False, tol=1e-10, max_iter=2000)
    chances = model.fit(cells, y, weights).predict_proba(cells)[:, 1]
    assert_allclose(expected(columns, factor, y, weights, logistic=True), chances, atol=1e-5)
