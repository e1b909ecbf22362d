"""The default test in each design, against the specialist's test and against noise."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import specialists
from scipy import sparse, stats
from support import designs, simulations

import featrank as fr


def run(make, seed, n_columns, n_true):
    return make(np.random.default_rng(seed), n_columns, n_true)


@pytest.mark.parametrize("name", designs.STUDIES)
def test_it_finds_what_the_specialist_finds_and_few_false(name):
    make, specialist = designs.STUDIES[name]
    found, shares = np.zeros(2), []
    for seed in range(8):
        X, y, options = run(make, seed, 150, 20)
        mask = fr.select(X, y, fdr=0.1, **options).mask
        found += mask[:20].sum(), designs.discoveries(specialist(X, y, **options), 0.1)[:20].sum()
        shares.append(simulations.false_share(mask, 20))
    assert found[0] >= 0.9 * found[1] > 30
    assert np.mean(shares) <= 0.1 + 2 * max(stats.sem(shares), 0.025)


@pytest.mark.parametrize("name", designs.TRAPS)
def test_noise_stays_noise_where_a_plainer_test_is_misled(name):
    runs = (designs.TRAPS[name](np.random.default_rng(seed), 150) for seed in range(6))
    p_values = np.concatenate([fr.select(X, y, **options).p_values for X, y, options in runs])
    assert (p_values <= 0.01).sum() <= stats.binom.isf(0.001, len(p_values), 0.01)
    assert np.nanmin(p_values) > 1e-6


@pytest.mark.parametrize("method", ["auto", "anova"])
@pytest.mark.parametrize("noise", ["lognormal", "95% zeros", "flags of 3%", "small counts"])
def test_the_far_tail_holds_with_a_rare_class(noise, method):
    X = designs.NOISE[noise](np.random.default_rng(0), (200, 20_000))
    y = np.arange(200) < 10
    assert (np.nan_to_num(specialists.f_test(X[:, X.any(axis=0)], y), nan=1) <= 1e-3).sum() > 2 * 20
    assert (fr.select(X, y, method).p_values <= 1e-3).sum() <= 1.5 * 20


@pytest.mark.parametrize("method", ["auto", "anova", "lr"])
def test_p_values_order_the_hits_and_do_not_depend_on_the_rate(method):
    X, y, _ = simulations.independent(np.random.default_rng(0), 500, 0)
    X[:, :3] += np.outer(y, [3, 1.9, 1.1])
    result = fr.select(X, y, method)
    assert_allclose(result.p_values[:3], specialists.f_test(X[:, :3], y), rtol=0.2)
    assert result.n_permutations is None
    assert "upper bounds" not in repr(result)
    for cut in ({"fdr": 1e-12}, {"fwer": 0.05}):
        assert_array_equal(fr.select(X, y, method, **cut).p_values, result.p_values)


@pytest.mark.parametrize("make", [designs.shifts, designs.many_classes, designs.pairs])
def test_anova_is_the_linear_models_test(make):
    X, y, options = run(make, 0, 100, 10)
    options |= {"adjust": pd.DataFrame({"dose": np.random.default_rng(1).normal(size=len(y))})}
    result = fr.select(X, y, "anova", **options)
    explained, variance, contrasts, _ = specialists.linear_model(X, y, **options)
    # The few others have a variance that goes with the target's, or fail a test of normality.
    assert np.isclose(result.p_values, specialists.linear_test(X, y, **options)).mean() > 0.9
    assert np.isclose(result.scores, explained / contrasts / variance).mean() > 0.9


def test_fwer_is_holms():
    result = fr.select(*run(designs.shifts, 0, 50, 10)[:2], fwer=0.05)
    order = result.p_values.argsort()
    n_kept = np.argmin(result.p_values[order] <= 0.05 / np.arange(50, 0, -1))
    assert set(np.flatnonzero(result.mask)) == set(order[:n_kept]) != set()


@pytest.mark.parametrize(
    "make",
    [
        designs.rare_flags,
        designs.five_and_five,
        designs.broken_pairs,
        designs.donors,
        designs.sites,
        designs.confounded_with_gaps,
        designs.few_counts,
        designs.counts,
    ],
)
def test_storage_threads_and_order_change_nothing(make, tmp_path):
    X, y, options = run(make, 0, 700, 20)
    X = np.where(np.abs(X) < 0.2, 0, X)
    first = fr.select(X, y, n_jobs=1, **options)
    assert_allclose(first.scores, fr.rank(X, y, **options).scores, rtol=1e-12)
    np.save(tmp_path / "X.npy", X)
    for other in (X, sparse.csr_array(X), tmp_path / "X.npy"):
        result = fr.select(other, y, n_jobs=4, memory_limit="60MB", **options)
        assert_allclose(result.p_values, first.p_values, rtol=1e-9)
        assert result.names == first.names
    rows = np.random.default_rng(0).permutation(len(y))
    moved = {k: v if k == "counts" else getattr(v, "iloc", v)[rows] for k, v in options.items()}
    result = fr.select(X[rows, ::-1], y[rows], **moved)
    assert_allclose(result.p_values[::-1], first.p_values, rtol=1e-4)
    first.save(tmp_path / "kept.json")
    assert fr.load(tmp_path / "kept.json").to_frame().equals(first.to_frame())


@pytest.mark.parametrize(
    "make", [designs.pairs, designs.few_pairs, designs.donors, designs.confounded]
)
def test_the_ranking_follows_the_design(make):
    X, y, options = run(make, 0, 300, 20)
    with_design, without = (fr.rank(X, y, **own).ranks[:20] <= 20 for own in (options, {}))
    assert with_design.sum() >= 15
    assert with_design.sum() >= without.sum()
    stable = fr.stability(X, y, k=20, n_resamples=20, fraction=0.75, **options)
    assert (stable.ranks[:20] <= 20).sum() >= 14


def test_too_few_groups_are_refused_and_few_are_explained():
    X, y, _ = run(designs.shifts, 0, 30, 5)
    with pytest.raises(fr.InputError, match="too few groups"):
        fr.select(X, y, groups=y)
    assert "pass them as adjust" in fr.select(X, y, groups=np.arange(100) % 3).notes[-1]


def test_the_explanation_promises_no_freedom_from_confounding():
    X, y, options = run(designs.confounded, 0, 100, 20)
    assert "may still come from a confounder" in fr.select(X, y).explanation
    assert "given 'batch', 'age', 'sex'" in fr.select(X, y, **options).explanation
