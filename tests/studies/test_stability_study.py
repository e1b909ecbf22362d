import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import rankdata, spearmanr
from sklearn.feature_selection import f_classif
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from support import simulations

import featrank as fr
from featrank._options.studies import Resampling


def table(n_columns=40, n_true=5, shift=1.5, seed=0):
    return simulations.independent(np.random.default_rng(seed), n_columns, n_true, shift)[:2]


def test_figures_equal_those_of_a_plain_loop_over_the_same_resamples():
    X, y = table(shift=0.6)
    seen = []

    def spy(X, y):
        seen.append(f_classif(X, y)[0])
        return seen[-1]

    result = fr.stability(X, y, spy, k=6, n_resamples=40, n_jobs=1)
    ranks = rankdata(-np.array(seen[:40]), axis=1)
    share = (ranks <= 6).mean(axis=0)
    assert_allclose(result.frequency, share)
    published = 1 - (40 / 39 * share * (1 - share)).mean() / (6 / 40 * (1 - 6 / 40))
    assert_allclose(result.nogueira, published)
    assert_allclose(result.mean_rank, ranks.mean(axis=0))
    assert_array_equal(result.rank_interval, np.sort(ranks, axis=0)[[1, -2]].T)
    distances = [np.linalg.norm(a - b) / 39 for i, a in enumerate(ranks) for b in ranks[:i]]
    assert_allclose(result.s_r, np.mean(distances))
    at_k = result.curve.set_index("k").loc[6]
    assert_allclose(at_k, [result.nogueira, *result.nogueira_interval, result.shuffled])
    assert_allclose(fr.stability(X, y, "anova", k=6, n_resamples=40).frequency, share)


def test_a_strong_signal_is_stable_and_noise_reads_as_noise():
    strong = fr.stability(*table(), "lr", k=5, n_resamples=40)
    assert strong.verdict == "stable"
    assert set(strong.top(5)) == {f"x{j}" for j in range(5)}
    noise = fr.stability(*table(300, 0), "anova", k=20, fraction=0.8)
    assert noise.nogueira > 0.3
    assert abs(noise.nogueira - noise.shuffled) < 0.1
    assert noise.verdict == "like noise"
    assert "shuffled labels" in noise.summary()[0]
    assert "Monte Carlo" in repr(noise)


def test_equally_good_features_point_to_the_size_that_is_stable():
    assert "The top 5 is stable" in repr(fr.stability(*table(shift=2), "anova", k=2))
    assert " is stable" not in repr(fr.stability(*table(n_true=0), "anova", k=2))


@pytest.mark.parametrize("scheme", ["subsample", "bootstrap", "halves"])
def test_resamples_of_a_tiny_table_get_fewer_folds(scheme):
    X = np.random.default_rng(0).random((10, 4))
    X[:, 2] += 5 * (np.arange(10) % 2)
    assert fr.stability(X, np.arange(10) % 2, "lr", scheme=scheme).top(1) == ["x2"]


@pytest.mark.parametrize("method", ["anova", "info_gain", "nb", "mrmr"])
def test_noise_and_ties_have_no_stability_on_disjoint_halves(method):
    X, y = table(300, 0)
    for cells in (X, np.ones_like(X)):
        result = fr.stability(cells, y, method, k=20, scheme="halves", n_resamples=20)
        assert abs(result.nogueira) < 0.06
    assert result.tied_share == 1
    assert (result.rank_interval == [1, 300]).all()
    assert_allclose(result.frequency, 20 / 300)


def test_the_interval_covers_the_value_of_endless_resampling():
    X, y = table(12, 4, 0.5)
    endless = fr.stability(X, y, "anova", k=4, n_resamples=3000).nogueira
    runs = [fr.stability(X, y, "anova", k=4, n_resamples=20, random_state=i) for i in range(1, 41)]
    assert (
        sum(run.nogueira_interval[0] <= endless <= run.nogueira_interval[1] for run in runs) >= 35
    )


def test_the_bootstrap_keeps_copies_of_a_row_in_one_fold():
    from featrank._engine.job import prepare
    from featrank._resampling.resamples import resampled

    job = prepare(*table(60, 0), {})
    draws = resampled(job.draw, Resampling(scheme="bootstrap", fraction=0.5), 0, 0, 10)
    assert job.engine.score([fr.methods.KNN()], draws)[0].values.mean() < 0.53


def test_several_methods_share_resamples_and_round_trip(tmp_path):
    X, y = table()
    both = fr.stability(X, y, ["nb", "cfs"], k=5, n_resamples=10)
    assert_array_equal(
        both["nb"].frequency, fr.stability(X, y, "nb", k=5, n_resamples=10).frequency
    )
    assert both[1].k is None
    assert_allclose(both["cfs"].frequency.sum(), both["cfs"].mean_size)
    both.save(tmp_path / "both.json")
    again = fr.load(tmp_path / "both.json")
    assert repr(again) == repr(both)
    assert repr(again["cfs"]) == repr(both["cfs"])


@pytest.mark.parametrize(
    "method", ["auto", "chi2", "relieff", "jmi", "fcbf", "ensemble:members=lr+chi2", GaussianNB()]
)
def test_every_kind_of_method_finds_the_signal(method):
    X, y = table(5, 2, 2.5)
    assert (fr.stability(X, y, method, k=2, n_resamples=2).frequency[:2] > 0).all()


def test_threads_storage_and_column_order_change_nothing():
    X, y = table()
    X[X < 0.8] = 0
    expected = fr.stability(X, y, "lr", k=5, n_resamples=8, n_jobs=1)
    other = fr.stability(sparse.csr_array(X[:, ::-1]), y, "lr", k=5, n_resamples=8, n_jobs=2)
    assert_allclose(other.mean_rank[::-1], expected.mean_rank)
    assert_allclose(other.shuffled, expected.shuffled)


@pytest.mark.parametrize("scheme", ["subsample", "bootstrap", "halves"])
@pytest.mark.parametrize(
    "make", [simulations.numeric, simulations.unequal_patients, simulations.survey]
)
def test_numeric_targets_groups_and_weights(make, scheme):
    X, y, options = make(np.random.default_rng(1), 20, 3)
    result = fr.stability(X, y, "anova", k=3, n_resamples=10, scheme=scheme, **options)
    assert set(result.top(3)) == {"x0", "x1", "x2"}


def test_given_folds_serve_every_resample():
    result = fr.stability(*table(), "lr", k=5, n_resamples=10, cv=StratifiedKFold(3))
    assert result.nogueira > result.shuffled_limit


def test_swapping_near_copies_is_not_instability_by_group():
    X, y = table(30, 2, 2.5)
    copies = X[:, :2].repeat(4, axis=1) + 0.05 * np.random.default_rng(1).standard_normal((100, 8))
    X = np.c_[copies, X[:, 2:]]
    assert fr.stability(X, y, "anova", k=2).nogueira < 0.5
    grouped = fr.stability(X, y, "anova", k=2, by_group=True)
    assert grouped.nogueira == 1
    assert (grouped.frequency[:8] == 1).all()
    assert grouped.n_ever == 2


def test_a_test_table_is_matched_by_name():
    (X, y), (Z, z) = table(), table(seed=1)
    X, Z = (pd.DataFrame(cells).add_prefix("g") for cells in (X, Z))
    result = fr.stability(X, y, "anova", k=5, test=(Z.iloc[:, ::-1], z))
    assert_allclose(result.s_r, fr.measures.s_r(fr.rank(X, y, "anova"), fr.rank(Z, z, "anova")))
    assert result.nogueira == 1
    with pytest.raises(ValueError, match="only one has 'g0'"):
        fr.stability(X, y, "anova", test=(Z.iloc[:, 1:], z))
    with pytest.raises(ValueError, match="need groups"):
        fr.stability(X, y, "anova", test=(Z, z), groups=np.arange(100) // 2)


@pytest.mark.parametrize(
    ("method", "s_r"),
    [
        ("info_gain", 1.733),
        ("symmetrical_uncertainty", 2.190),
        ("gain_ratio", 2.441),
        ("chi2", 1.877),
    ],
)
def test_s_r_of_coil_2000(real, method, s_r):
    result = fr.stability(*real("coil2000_train"), method, test=real("coil2000_test"))
    assert round(result.s_r, 3) == s_r


def test_a_subset_method_that_chooses_nothing_says_so():
    result = fr.stability(np.ones((40, 5)), np.arange(40) % 2, "cfs", n_resamples=4)
    assert "chose nothing" in result.summary()[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 40}, "from 1 to 39"),
        ({"k": 0}, "k must be"),
        ({"scheme": "boostrap"}, "Did you mean 'bootstrap'"),
        ({"scheme": "halves", "n_resamples": 5}, "even"),
        ({"n_resamples": 1}, "n_resamples"),
        ({"n_resamples": 10_000, "memory_limit": "5MB"}, "fewer resamples"),
        ({"fraction": 1}, "fraction"),
        ({"method": ["lr", "lr"]}, "twice"),
        ({"test": 3}, "pair"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        fr.stability(*table(), **options)


def test_agreement_equals_its_definitions(tmp_path):
    X, y = table(shift=0.8)
    X[:, 39] *= 1 + 4 * y  # only a change of spread
    X[:, 39] -= np.array([X[y == label, 39].mean() for label in (0, 1)])[y]
    methods = ["anova", "nb", "relieff"]
    result = fr.agreement(X, y, methods, k=6)
    ranks = np.array([fr.rank(X, y, method).ranks for method in methods])
    assert_array_equal(result.ranks, ranks)
    assert_allclose(result.spearman, spearmanr(ranks, axis=1).statistic)
    assert_allclose(result.top.loc["anova", "relieff"], (ranks[::2] <= 6).all(axis=0).sum() / 6)
    assert_allclose(result.bottom.loc["anova", "relieff"], (ranks[::2] > 34).all(axis=0).sum() / 6)
    assert result.disagreements["feature"][0] == "x39"
    assert set(result.unanimous) == {f"x{j}" for j in np.flatnonzero((ranks <= 6).all(axis=0))}
    result.save(tmp_path / "agreement.json")
    assert repr(fr.load(tmp_path / "agreement.json")) == repr(result)


def test_methods_that_tie_everything_agree_only_by_chance():
    result = fr.agreement(np.ones((30, 20)), np.arange(30) % 2, ["anova", "chi2"], k=5)
    assert_allclose(result.top, [[1, 0.25], [0.25, 1]])
    assert result.spearman.isna().all(axis=None)
    assert "ties 20" in repr(result)


def test_agreement_has_defaults_for_a_numeric_target_and_needs_two_methods():
    X, y, _ = simulations.numeric(np.random.default_rng(0), 9, 3)
    assert "nb" not in fr.agreement(X, y).methods
    with pytest.raises(ValueError, match="two or more"):
        fr.agreement(X, y, "lr")
