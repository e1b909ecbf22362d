import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import featrank as fr
from featrank.methods._univariate.foldfree import Parabola

RNG = np.random.default_rng(0)
Y = RNG.permutation(1000) % 2
NOISE = RNG.normal(size=(1000, 300))


def test_a_steady_trend_scores_its_plain_auc():
    x = NOISE[:, 0] + Y
    assert fr.rank(x[:, None], Y).scores[0] == pytest.approx(roc_auc_score(Y, x), abs=0.003)


def test_curves_score_near_the_best_auc_there_is():
    X = np.c_[NOISE[:, 0] * (1 + Y), NOISE[:, 1] + 2 * Y * np.sign(NOISE[:, 2])]
    assert_allclose(fr.rank(X, Y).scores, [roc_auc_score(Y, abs(x)) for x in X.T], atol=0.02)


@pytest.mark.parametrize("n_rows", [100, 1000])
def test_noise_of_every_kind_scores_one_half(n_rows):
    noise = pd.DataFrame(NOISE[:n_rows])
    for X in (
        noise,
        noise > 1,
        noise.mask(abs(noise) < 0.5),
        (4 * noise).round().astype("category"),
    ):
        assert fr.rank(X, Y[:n_rows]).scores.mean() == pytest.approx(
            0.5, abs=0.15 / np.sqrt(n_rows)
        )


def test_the_spread_is_about_the_standard_error():
    ranking = fr.rank(NOISE + 0.5 * Y[:, None], Y)
    assert_allclose(ranking.spread, ranking.scores.std(), rtol=0.15)


def test_a_class_of_one_row_does_not_upset_the_ranking():
    X, mistyped = NOISE + np.linspace(0, 1, 300) * Y[:, None], np.r_[2, Y[1:]]
    assert_allclose(fr.rank(X, mistyped).scores, fr.rank(X, Y).scores, atol=0.03)


def test_copies_of_rows_do_not_make_an_id_look_good():
    ids = pd.DataFrame({"id": np.arange(1000).astype(str)})
    assert fr.rank(ids, Y, sample_weight=RNG.integers(1, 5, 1000)).scores[0] == 0.5


def test_without_folds_the_seed_is_irrelevant():
    assert_array_equal(fr.rank(NOISE, Y).scores, fr.rank(NOISE, Y, random_state=1).scores)


def test_given_folds_expose_an_effect_that_reverses_in_time():
    x = NOISE[:, :1] + np.where(np.arange(1000) < 700, 2 * Y, -2 * Y)[:, None]
    assert fr.rank(x, Y).scores[0] > 0.65
    assert fr.rank(x, Y, cv=[(range(700), range(700, 1000))]).scores[0] < 0.2


def test_a_numeric_target_gets_a_line_or_a_curve():
    x = np.exp(NOISE[:, 0])
    ranking = fr.rank(np.c_[x, NOISE[:, 1]], 3 * x + 5)
    assert ranking.scale == "R²"
    assert_allclose(ranking.scores, [1, 0], atol=0.03)
    wave = RNG.uniform(-3, 3, 1000)
    assert fr.rank(wave[:, None], np.cos(wave), metric="r2").scores[0] > 0.98


def test_the_gaussian_statistic_is_that_of_a_parabola():
    X = NOISE[:, :3] * (1 + 0.2 * Y[:, None])
    explained = [np.polyval(np.polyfit(x, Y, 2), x).var() / Y.var() for x in X.T]
    assert_allclose(fr.rank(X, Y, Parabola()).scores, 1000 * np.array(explained))


@pytest.mark.parametrize("options", [{}, {"cv": 5}, {"groups": np.arange(1000) // 4}])
def test_outliers_of_a_numeric_target_cannot_decide_the_order(options):
    X = NOISE[:, :20].copy()
    y = X[:, 0] + 2 * NOISE[:, 20]
    y[:10], X[:10, 1] = 1e6, 50
    ranking = fr.rank(X, y, **options)
    assert ranking.top(1) == ["x0"]
    assert ranking.direction[0] == 1


def test_the_order_of_the_rows_is_irrelevant_for_a_numeric_target():
    X, y, order = NOISE[:, :6], NOISE[:, 0] + NOISE[:, 9], RNG.permutation(1000)
    ranking = fr.rank(X, y)
    assert_allclose(fr.rank(X[order], y[order]).scores, ranking.scores, atol=1e-12)
    assert ranking.settings["n_splits"] == 0


@pytest.mark.parametrize("half", [3, 4, 5, 6])
def test_a_score_of_one_means_that_the_classes_separate(half):
    X = np.random.default_rng(half).normal(size=(2 * half, 5000))
    apart = (X[:half].max(0) < X[half:].min(0)) | (X[:half].min(0) > X[half:].max(0))
    assert_array_equal(fr.rank(X, np.repeat([0, 1], half)).scores > 1 - 1e-9, apart)


@pytest.mark.parametrize("n_rows", [8, 48, 2400])
def test_equal_scores_are_ordered_by_their_evidence(n_rows):
    y, X = np.arange(n_rows) % 2, np.random.default_rng(0).normal(size=(n_rows, 200))
    X[:, 100:] += y[:, None] * np.r_[np.full(90, 12), np.full(10, 30)]
    best, ranking = {f"x{j}" for j in range(190, 200)}, fr.rank(X, y)
    assert (ranking.scores[100:] == 1).all()
    assert set(ranking.top(10)) == set(fr.select(X, y, k=10).names) == best
    assert set(fr.compare(X, y, ["auto"], ["nb"], [10], baselines=False).best.features) == best
    stable = fr.stability(X, y, k=10, n_resamples=10)
    assert (set(stable.top(10)), stable.verdict) == (best, "stable")
    assert set(fr.select(X, y, k=10, min_frequency=0.8, n_resamples=10).names) == best


def test_a_column_and_its_copy_still_tie():
    X = NOISE[:60, :5] + Y[:60, None]
    ranks = fr.rank(np.c_[X, 3 * X + 1], Y[:60]).ranks
    assert_array_equal(ranks[:5], ranks[5:])


@pytest.mark.parametrize("n_classes", [30, 100])
def test_a_marker_of_one_class_ranks_above_a_weak_drift(n_classes):
    rng, y = np.random.default_rng(0), np.arange(100 * n_classes) % n_classes
    X = np.c_[rng.poisson(1 + 1.5 * y / n_classes), (y == 7) * (rng.poisson(8, len(y)) + 1)]
    assert fr.rank(X, y, task="classification").top(2) == ["x1", "x0"]


def test_a_class_for_nearly_every_row_is_refused():
    with pytest.raises(fr.InputError, match="nearly every row"):
        fr.rank(NOISE[:200, :4], NOISE[:200, 0].round(3), task="classification")
