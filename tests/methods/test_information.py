import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import filters as naive
from scipy import sparse
from support import weka_sets
from support.filter_tables import WEIGHTINGS, awkward, score, weighted

import featrank as fr
from featrank._data.frames import as_table
from featrank._kernels.core.tally import xlogx_table
from featrank._kernels.information.mdl_screen import screen_columns
from featrank._resampling.draws import Draws
from featrank.methods._information.binning import Binner

KEYS = ("info_gain", "gain_ratio", "chi2", "symmetrical_uncertainty")
CUTS = {
    "binning=mdl": naive.mdl_cuts,
    "binning=frequency,bins=4": lambda x, y, w: naive.frequency_cuts(x, w, 4),
    "binning=width,bins=4": lambda x, y, w: naive.width_cuts(x, w, 4),
    "binning=discrete": lambda x, y, w: None,
}


@pytest.mark.parametrize("name", weka_sets.NAMES)
def test_cuts_and_scores_equal_wekas(shared, name):
    X, y, weka = weka_sets.load(shared, name)
    for key in KEYS:
        ranking = fr.rank(X, y, f"{key}:missing=spread")
        assert_allclose(ranking.scores, weka[key.replace("chi2", "chi_squared")], 0, 1e-9)
        if name == "coil2000_train":
            assert (ranking.scores > 0).sum() == 38
    assert [cuts and list(cuts) for cuts in ranking.cuts] == [
        tuple(cuts) if cuts == [] else cuts for cuts in weka["cuts"]
    ]


@pytest.mark.parametrize("weighting", WEIGHTINGS)
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("binning", CUTS)
def test_cuts_and_scores_equal_the_definitions(binning, n_classes, weighting):
    X, y = awkward(n_classes, 50, n_classes)
    w = weighted(weighting, len(y))
    cuts = [CUTS[binning](x, y.tolist(), w.tolist()) for x in X.T.tolist()]
    found = score(X, y, w, f"info_gain:{binning}", details=True).details["cuts"]
    assert [None if own is None else pytest.approx(own) for own in cuts] == list(found)

    columns = [naive.binned(x, own) for x, own in zip(X.T.tolist(), cuts, strict=True)]
    expected = {
        "level": [naive.table_scores(x, y, w) for x in columns],
        "spread": [naive.table_scores(*naive.spread_out(x, y, w)) for x in columns],
    }
    for missing, table in expected.items():
        for key, values in zip(KEYS, np.transpose(table), strict=True):
            scores = score(X, y, w, f"{key}:{binning},missing={missing}").values[0]
            assert_allclose(scores, values, atol=1e-10)


@pytest.mark.parametrize("n_classes", [2, 3, 7])
@pytest.mark.parametrize("n_rows", [8, 40, 300])
def test_many_draws_score_exactly_as_each_alone(n_rows, n_classes):
    """Only runs of draws are screened, so this also shows that the screen loses no cut."""
    rng = np.random.default_rng(n_rows)
    y = np.r_[np.arange(n_classes), np.minimum(rng.geometric(0.6, n_rows), n_classes) - 1]
    X = rng.normal(size=(len(y), 400)) + y[:, None] * np.linspace(0, 8, 400) / np.sqrt(n_rows)
    X[:, ::3], X[:, 1::6] = np.round(X[:, ::3]), np.maximum(X[:, 1::6], 0)
    weights = np.vstack([weighted(kind, (7, len(y))) for kind in ("none", "half", "copies")])
    labels = np.array([y if i % 3 else rng.permutation(y) for i in range(21)])
    together = score(X, labels, weights, "info_gain", n_classes).values
    alone = [score(X, *draw, "info_gain", n_classes).values[0] for draw in zip(labels, weights)]  # noqa: B905
    assert_array_equal(together, alone)
    assert 0 < (together > 0).mean() < 0.9


def test_screen_rules_out_nearly_all_noise():
    rng = np.random.default_rng(0)
    block = as_table(rng.normal(size=(200, 300))).sorted()
    draws = Draws(rng.integers(2, size=(16, 200)) * 1.0, np.ones((16, 200)), np.arange(16), (0, 1))
    classes, wanted = Binner().classes(draws), np.ones((16, 300), bool)
    screen_columns(block, classes.labels, classes.screen, xlogx_table(200), (0, 16), wanted)
    assert wanted.mean() < 0.05


def test_chi2_counts_rows():
    x = np.array([0, 0, 0, 1])
    assert_allclose(fr.rank(np.c_[x, 1 - x], x, "chi2").scores, 4)


def test_copies_tie_and_no_gain_exceeds_the_class_entropy():
    X, y = awkward(0, 90, 3)
    scores = fr.rank(np.c_[X, y, X, y], y, "info_gain").scores
    assert_array_equal(*np.split(scores, 2))
    assert np.log2(3) - 1e-12 < scores.max() <= np.log2(3)


@pytest.mark.parametrize("key", [*KEYS, "anova"])
def test_sparse_equals_dense(key):
    X, y = awkward(1)
    assert_array_equal(fr.rank(sparse.csr_array(X), y, key).scores, fr.rank(X, y, key).scores)


def test_informative_missingness_shows_unless_spread():
    y = np.arange(40) % 2
    X = np.where(y, np.nan, np.arange(40))[:, None]
    assert fr.rank(X, y, "info_gain").scores == pytest.approx(1)
    assert fr.rank(X, y, "info_gain:missing=spread").scores == 0


@pytest.mark.parametrize("key", [*KEYS, "anova", "mrmr", "jmi", "cmim", "fcbf", "cfs"])
@pytest.mark.parametrize("weighting", ["none", "copies"])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_many_levels_earn_nothing_but_can_still_show_signal(key, weighting, n_classes):
    rng = np.random.default_rng(n_classes)
    y = rng.integers(n_classes, size=1000) if n_classes else rng.normal(size=1000)
    ranked = y.argsort(kind="stable").argsort()
    X = pd.DataFrame(
        {
            "id": pd.Categorical(np.arange(1000)),
            "noise": pd.Categorical(rng.integers(200, size=1000)),
            "weak": 0.4 * y / y.std() + rng.normal(size=1000),
            "region": pd.Categorical(np.where(rng.random(1000) < 0.5, ranked // 20, ranked % 50)),
        }
    )
    merits = score(X, y, weighted(weighting, 1000), key, n_classes).merits[0]
    assert max(merits[:2]) < min(merits[2:])


def test_many_levels_seldom_pass_by_chance():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"zip": pd.Categorical(rng.zipf(1.3, 600) % 150)})
    for rate in (0.5, 0.05):
        labels = rng.permuted(np.tile(np.arange(600) < 600 * rate, (4000, 1)), axis=1)
        assert (score(X, labels, np.ones(600), "info_gain").values > 0).mean() < 0.002


def test_an_id_scores_nothing_in_a_tiny_table_unless_levels_are_taken_as_they_are():
    X, y = pd.DataFrame({"id": list("abcdefgh")}), [0, 1] * 4
    assert fr.rank(X, y, "info_gain").scores == 0
    assert fr.rank(X, y, "info_gain:max_levels=none").scores == 1


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_a_numeric_target_is_binned_inside_each_draw(weighting):
    X, _ = awkward(2)
    y = np.round(X[:, 3] + X[:, 1], 1)
    weights = weighted(weighting, (4, len(y)))
    found = score(X, y, weights, "info_gain:target_bins=3", 0).values
    for scores, w in zip(found, weights, strict=True):
        classes = naive.binned(y, naive.frequency_cuts(y, w, 3))
        assert_allclose(scores, score(X, classes, w, "info_gain").values[0], atol=1e-12)
    assert found.max() > 0.5


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("chi2:binning=freq", "Did you mean 'frequency'"),
        ("chi2:bins=5", "binning=frequency"),
        ("chi2:binning=width,bins=1", "bins must be"),
        ("chi2:missing=drop", "level, spread"),
        ("chi2:target_bins=1", "target_bins must be"),
        ("chi2:max_levels=0", "max_levels must be"),
        ("mrmr:n=0", "n must be"),
        ("fcbf:threshold=2", "threshold must be"),
        ("cfs:local=maybe", "true or false"),
    ],
)
def test_bad_options_are_named(method, message):
    with pytest.raises(fr.InputError, match=message):
        fr.methods.as_method(method)
