import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import friedmanchisquare, rankdata, trim_mean
from sklearn.datasets import load_diabetes, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featrank as fr
from featrank._adapter import MARGINS, Predictions
from featrank._engine.job import prepare
from featrank.metrics import METRICS
from featrank.metrics.interval import HeldOut, interval
from featrank.studies.evaluation.folds import usable_folds

FOLDS = StratifiedKFold(4, shuffle=True, random_state=0)


def table(seed=0, n_rows=120, n_columns=12, shift=0.9):
    rng = np.random.default_rng(seed)
    y, X = rng.permutation(n_rows) % 2, rng.standard_normal((n_rows, n_columns))
    X[:, -3:] += shift * y[:, None]
    return X, y


def small(X, y, rankers=("anova", "knn"), learners=("nb", "knn"), sizes=(1, 3), **options):
    return fr.compare(X, y, rankers, learners, sizes, **options)


def messy(n_rows=150):
    X, y = table(n_rows=n_rows, n_columns=4, shift=0.4)
    frame, rng = pd.DataFrame(X, columns=list("abcd")), np.random.default_rng(1)
    frame["site"] = np.where(rng.random(n_rows) < 0.2 + 0.6 * y, "north", None)
    frame["ward"] = pd.Categorical(rng.integers(3, size=n_rows) + y)
    frame["id"], frame["same"] = [f"p{i}" for i in range(n_rows)], 1.0
    frame.loc[rng.random(n_rows) < 0.5 * y, "a"] = np.nan
    return frame, pd.Series(np.array(["no", "yes"])[y])


class Counting(GaussianNB):
    fits = 0

    def fit(self, X, y):
        Counting.fits += 1
        return super().fit(X, y)


class Fragile(GaussianNB):
    def fit(self, X, y):
        if X.shape[1] == 3:
            raise ArithmeticError("three is\ntoo many")
        return super().fit(X, y)


def test_cells_and_baseline_equal_a_scikit_learn_loop():
    X, y = table()
    peers = [LogisticRegression(tol=1e-8), GaussianNB(), KNeighborsClassifier()]
    peers.append(LinearDiscriminantAnalysis())
    study = small(X, y, ["anova"], ["lr", "nb", "knn", peers[-1]], [1, 2, 5], cv=FOLDS)
    for row, peer in enumerate(peers):
        for size, ours in zip([1, 2, 5], study.fold_scores[row, 0], strict=True):
            model = make_pipeline(SelectKBest(k=size), StandardScaler(), peer)
            assert_allclose(ours, cross_val_score(model, X, y, cv=FOLDS, scoring="roc_auc"))
        whole = cross_val_score(
            make_pipeline(StandardScaler(), peer), X, y, cv=FOLDS, scoring="roc_auc"
        )
        assert study.all_features[row] == pytest.approx(whole.mean())
    assert (study.random_features[:, 1] < study.scores[:, 0, 1]).all()


def test_best_score_equals_nested_grid_search():
    X, y = table(shift=0.5)
    fold, sizes, ks = np.arange(len(y)) % 4, [1, 2, 4, 8], [3, 9]
    study = small(
        X, y, ["anova"], ["knn"], sizes, grid={"knn": {"k": ks}}, cv=PredefinedSplit(fold)
    )
    model = make_pipeline(SelectKBest(), StandardScaler(), KNeighborsClassifier())
    points = [{"selectkbest__k": [s], "kneighborsclassifier__n_neighbors": ks} for s in sizes]

    def searched(rows):
        search = GridSearchCV(model, points, scoring="roc_auc", cv=PredefinedSplit(fold[rows]))
        return search.fit(X[rows], y[rows])

    outer = [searched(fold != f).score(X[fold == f], y[fold == f]) for f in range(4)]
    assert study.best.score == pytest.approx(np.mean(outer))
    final = searched(fold >= 0)
    assert study.best.apparent == pytest.approx(final.best_score_)
    assert [study.best.settings["k"], study.best.size] == list(
        dict(sorted(final.best_params_.items())).values()
    )
    assert study.best.pipeline()["learn"].k == study.best.settings["k"]


def test_noise_scores_as_chance_unless_ranked_once():
    options = {"rankers": ["anova", "nb", "knn"], "sizes": [1, 3, 8], "baselines": False}
    noise = [table(seed, 60, 40, shift=0) for seed in range(24)]
    studies = [small(X, y, n_jobs=1, **options) for X, y in noise]
    assert np.mean([s.best.score for s in studies]) == pytest.approx(0.5, abs=0.04)
    assert np.mean([s.best.apparent for s in studies]) > 0.58
    assert sum(s.best.interval[0] <= 0.5 <= s.best.interval[1] for s in studies) >= 22
    assert np.mean([s.loss for s in studies]) == pytest.approx(0, abs=0.02)
    assert np.mean([s.losses["paper_loss"] for s in studies]) > 0.03

    once = small(*noise[0], protocol="rank_once", **options)
    assert once.optimistic and "Optimistic" in repr(once) and not studies[0].optimistic
    assert once.best.score == pytest.approx(once.scores.max()) and once.best.score > 0.65
    assert_array_equal(once.loss, once.losses["paper_loss"])


def test_a_perfect_score_on_few_rows_has_a_wide_interval():
    best = small(*table(n_rows=20, shift=50)).best
    assert best.score == best.interval[1] == 1 and 0.6 < best.interval[0] < 0.9


def test_the_interval_reaches_toward_the_best_cell_only_as_far_as_chance_is_beaten():
    X, y = table()
    draw = prepare(X, y, {}).draw
    model = Predictions(X[:, -1:] * [-1, 1], MARGINS)
    held = HeldOut(METRICS["auc"], draw, [draw.sample()], [model])
    assert interval(held, 0.5, 0.7, 0.5, None) == interval(held, 0.5, 0.5, 0.5, None)
    (low, high), (same, higher) = (interval(held, 0.7, cell, 0.5, None) for cell in (0.7, 0.8))
    assert low == same < 0.7 < high < higher


def test_placement_and_loss_follow_the_paper():
    X, y = table(n_columns=25)
    study = small(X, y, ["lr", "nb", "knn:k=7"], ["knn", "svm"], range(1, 21), baselines=False)
    scores = study.scores.round(11)
    assert_allclose(study.placement, trim_mean(rankdata(-scores, axis=1), 0.05, axis=2))
    assert_allclose(study.placement_at_best, rankdata(-scores.max(axis=2), axis=1))
    knn = study.losses.loc["knn"]
    assert knn["own_ranker"] == "knn:k=7"
    assert knn["paper_loss"] == pytest.approx(trim_mean(scores[0].max(axis=0) - scores[0, 2], 0.05))
    assert knn["paper_loss_at_best"] == pytest.approx(scores[0].max() - scores[0, 2].max())
    assert np.isnan(study.loss["svm"])


def test_stability_is_that_of_the_training_folds():
    X, y = table(shift=0.4)
    study = small(X, y, ["anova", "knn"], sizes=[2, 4], cv=FOLDS)
    tops = [
        np.argsort(-f_classif(X[rows], y[rows])[0])[:4].tolist() for rows, _ in FOLDS.split(X, y)
    ]
    assert study.stability[0, 1] == pytest.approx(fr.measures.nogueira(tops, 12))
    points = study.tradeoff("nb", 4)
    assert points.loc[points["score"].idxmax(), "efficient"] and (points["seconds"] > 0).all()


def test_equal_subsets_are_fitted_once():
    Counting.fits = 0
    options = {"protocol": "rank_once", "baselines": False, "n_jobs": 1}
    study = small(*table(), ["anova", f_classif], [Counting()], **options)
    assert Counting.fits == 2 * 5 + 5  # sizes x folds, and the best again for its interval
    assert study.placement.to_numpy().tolist() == [[1.5, 1.5]]


def test_threads_and_sparse_input_change_nothing():
    X, y = table()
    X[X < 0] = 0
    learners = ["lr", "rf:trees=5", "mlp:epochs=5", "adaboost:rounds=5", "c45"]
    first = small(X, y, learners=learners, n_jobs=1)
    second = small(sparse.csr_array(X), y, learners=learners, n_jobs=3)
    assert not first.failures and first.best == second.best
    pd.testing.assert_frame_equal(first.to_frame(), second.to_frame(), check_exact=True)


def test_a_wide_sparse_table_is_never_made_dense():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    noise = sparse.random_array((2000, 40_000), density=2e-4, rng=rng)
    study = small(
        sparse.hstack([noise, y[:, None] * (rng.random((2000, 1)) < 0.8)]),
        y,
        ["anova"],
        ["lr"],
        [1],
        cv=3,
    )
    assert study.best.features == ["x40000"] and study.best.score > 0.85
    assert np.isnan(study.all_features).all() and "all features was left out" in study.notes[0]


@pytest.mark.parametrize("learner", ["lr", "knn", "c45"])
def test_the_pipeline_earns_the_score_of_its_cell_on_a_messy_table(learner):
    X, y = messy()
    study = small(X, y, ["info_gain"], [learner], [8], cv=FOLDS)
    scores = cross_val_score(study.best.pipeline(), X, y, cv=FOLDS, scoring="roc_auc")
    assert_allclose(scores, study.fold_scores[0, 0, 0])
    assert scores.mean() > 0.8


def test_naive_bayes_is_scored_by_its_chances_even_where_they_round_to_one():
    X, y = table(n_columns=4, shift=0.3)
    X[:, :2] = (X[:, :2] > 1.5) * (1 - y[:, None])  # words that one class never uses
    study = small(np.tile(X, 2), y, ["anova"], ["nb"], [8], cv=FOLDS)
    scores = cross_val_score(study.best.pipeline(), np.tile(X, 2), y, cv=FOLDS, scoring="roc_auc")
    assert_allclose(scores, study.fold_scores[0, 0, 0], atol=0.01)


def test_the_pipeline_reads_categories_by_label():
    X, y = messy()
    model = small(X, y, ["info_gain"], ["lr"], [8]).best.pipeline().fit(X, y)
    other = X[::-1].assign(ward=X["ward"].cat.reorder_categories([3, 1, 0, 2]))
    assert_allclose(model.predict_proba(other)[::-1], model.predict_proba(X))
    assert_allclose(model.predict_proba(X[:1]), model.predict_proba(X)[:1])
    assert np.isfinite(model.predict_proba(X.assign(site="new", b=np.nan))).all()


def test_a_saved_result_still_builds_its_pipeline(tmp_path):
    X, y = table()
    study = small(X, y, ["knn:k=7"], ["rf:trees=3+4"])
    study.save(tmp_path / "study.json")
    loaded = fr.load(tmp_path / "study.json")
    assert repr(loaded) == repr(study) and loaded.best == study.best
    model = loaded.best.pipeline().fit(X, y)
    assert set(model["select"].get_feature_names_out()) == set(study.best.features)

    own = small(X, y, [f_classif], {"mine": (LogisticRegression(), {"C": [0.1, 2.0]})})
    assert own.best.settings["C"] == pickle.loads(pickle.dumps(own)).best.pipeline()["learn"].C
    own.save(tmp_path / "study.json")
    best = fr.load(tmp_path / "study.json").best
    with pytest.raises(fr.InputError, match=r"pipeline\(ranker=...\)"):
        best.pipeline()
    model = best.pipeline(ranker=f_classif, learner=LogisticRegression())
    assert own.best.settings["C"] == model["learn"].C


def test_a_numeric_target_is_scored_by_r2():
    X, y = load_diabetes(return_X_y=True)
    learners = ["lr", "knn", "rf:trees=10", "svm", "mlp:epochs=20", "adaboost:rounds=3"]
    folds = ShuffleSplit(2, test_size=0.3, random_state=0)
    study = small(X, y, ["lr"], learners, [10], cv=folds, baselines=False)
    peer = cross_val_score(make_pipeline(StandardScaler(), Ridge()), X, y, cv=folds)
    assert_allclose(study.fold_scores[0, 0, 0], peer)
    assert study.scale == "R²" and (study.scores > 0.15).all() and study.beats_chance
    assert study.best.pipeline().fit(X, y).score(X, y) > 0.4


def test_many_classes_with_a_rare_one():
    X, y = load_wine(return_X_y=True)
    study = small(X, y, ["anova"], ["lr"], [3], cv=FOLDS)
    peer = cross_val_score(study.best.pipeline(), X, y, cv=FOLDS, scoring="roc_auc_ovr")
    assert_allclose(study.fold_scores[0, 0, 0], peer)
    y[0] = -1  # the fold that tests it cannot train on it
    study = small(X, y, learners=["lr", "nb", "svm", "rf:trees=5"])
    assert not study.failures and study.best.score > 0.9


def test_groups_do_not_leak():
    X, y = table(n_rows=40, n_columns=6, shift=0)
    X, y, patients = X.repeat(5, axis=0), y.repeat(5), np.arange(40).repeat(5)
    assert small(X, y, learners=["knn:k=3"]).best.score > 0.95
    best = small(X, y, learners=["knn:k=3"], groups=patients).best
    assert best.interval[0] < 0.5 < best.interval[1] and np.diff(best.interval) > 0.3


@pytest.mark.parametrize("cv", [None, 2, 10, TimeSeriesSplit(3)])
def test_inner_splits_never_hold_the_rows_that_score_them(cv):
    X, y = table()
    groups = np.arange(120) // 3
    draw = prepare(X, y, {"cv": cv, "groups": groups}).draw
    folds, guides = usable_folds(draw, METRICS["auc"], True, np.random.default_rng(0))
    assert set(guides) == {-1, *range(np.count_nonzero(guides < 0))}
    for train, test, fold in zip(folds.train > 0, folds.test > 0, guides, strict=True):
        assert not set(groups[train]) & set(groups[test])
        assert fold < 0 or folds.train[fold][train | test].all()


def test_weights_act_as_copies_and_zero_as_absence():
    X, y = table()
    copies, fold = np.random.default_rng(0).integers(3, size=120), np.arange(120) % 3
    learners = ["lr", "nb", "knn", "adaboost:rounds=3", LinearDiscriminantAnalysis()]
    options = {"rankers": ["anova"], "learners": learners}
    weighted = small(X, y, sample_weight=copies, cv=PredefinedSplit(fold), **options)
    X, y, fold = (a.repeat(copies, axis=0) for a in (X, y, fold))
    assert_allclose(weighted.scores, small(X, y, cv=PredefinedSplit(fold), **options).scores)


def test_a_sample_of_rows_is_stated_and_keeps_rare_classes():
    X, y = table(n_rows=2000, shift=0)
    y = np.arange(2000) < 12
    X[:, 0] += 4 * y
    study = small(X, y, max_rows=100)
    assert study.settings["n_rows_used"] == 109 and "109 of the 2,000 rows" in study.notes[0]
    assert study.best.score > 0.85 and study.best.features[0] == "x0"


def test_failures_cost_only_their_cells():
    def broken(X, y):
        raise KeyError("no")

    study = small(*table(), ["anova", broken], ["nb", Fragile()], [1, 3, 4])
    assert_array_equal(np.isnan(study.scores[:, 0]), [[0, 0, 0], [0, 1, 0]])
    assert_allclose(study.scores[0, 0, ::2], study.scores[1, 0, ::2])
    assert np.isnan(study.scores[:, 1]).all() and study.best.ranker == "anova"
    assert [str(failure) for failure in study.failures[:2]] == [
        "The ranker broken failed: KeyError: 'no'",
        "Fragile() failed on anova at size 3: ArithmeticError: three is too many",
    ]
    with pytest.raises(fr.InputError, match=r"No cell.*three is too many"):
        small(*table(), learners=[Fragile()], sizes=[3])


def test_defaults_are_stated_and_sizes_stop_at_all_features():
    study = fr.compare(*table(n_rows=40, n_columns=4), cv=3)
    assert study.sizes == [1, 2, 3, 4] and not study.failures and study.loss.notna().all()
    assert "Learners: lr, nb, knn, adaboost, rf, svm, mlp" in repr(study)
    assert np.ptp(study.scores[:, :, -1] - study.all_features[:, None]) == 0
    assert fr.report(*table(), n_resamples=4).comparison.beats_chance


def test_a_greedy_ranker_picks_as_many_as_the_largest_size():
    X, y = table(n_columns=70)
    best = small(X, y, ["mrmr"], ["nb"], [60], cv=3).best
    assert best.features == fr.rank(X, y, "mrmr:n=60").top(60)
    model = best.pipeline().fit(X, y)
    assert set(model["select"].get_feature_names_out()) == set(best.features)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learners": ["forest"]}, "Unknown learner"),
        ({"learners": ["knn:kk=3"]}, "Did you mean 'k'"),
        ({"learners": ["knn:k=0"]}, "k of knn must be a whole number"),
        ({"learners": ["knn:k"]}, "k of knn must be a whole number"),
        ({"learners": ["lr:C=-1"]}, "C of lr"),
        ({"learners": ["nb", "nb"]}, "listed twice"),
        ({"learners": [StandardScaler()]}, "scikit-learn estimator"),
        ({"learners": [Ridge()]}, "task is classification"),
        ({"learners": []}, "empty"),
        ({"rankers": ["nb", "NB"]}, "listed twice"),
        ({"grid": {"svm": {"C": [1, 2]}}}, "learner in grid"),
        ({"grid": {"knn": [3, 5]}}, "must map settings"),
        ({"grid": {"knn": {"k": range(1, 10**9)}}}, "1,000 values"),
        ({"sizes": [0]}, "sizes must be a whole number"),
        ({"sizes": [0.5]}, "sizes must be a whole number"),
        ({"protocol": "once"}, "rank_once"),
        ({"baselines": ["none"]}, "Unknown baseline"),
        ({"max_rows": 3}, "max_rows"),
        ({"cv": LeaveOneOut()}, "fewer folds"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(fr.InputError, match=message):
        small(*table(), **options)


def test_studies_combine_with_friedmans_test(tmp_path):
    options = {"rankers": ["lr", "nb", "knn"], "baselines": False, "cv": 3}
    studies = {f"set {seed}": small(*table(seed, 60), **options) for seed in range(4)}
    fr.combine_comparisons(studies).save(tmp_path / "all.json")
    combined = fr.load(tmp_path / "all.json")
    places = np.array([study.placement for study in studies.values()])
    assert_allclose(combined.placement, places.mean(axis=0))
    assert_allclose(combined.placement_deviation, places.std(axis=0))
    assert_allclose(
        combined.loss.loc["deviation"], np.std([s.loss for s in studies.values()], axis=0)
    )
    test = combined.friedman.loc["knn"]
    assert_allclose(test[["statistic", "p_value"]], friedmanchisquare(*places[:, 1].T))
    assert test["critical_difference"] == pytest.approx(2.343 * np.sqrt(3 * 4 / (6 * 4)), abs=1e-3)
    assert "4 data sets" in repr(combined)
    with pytest.raises(fr.InputError, match="differ in their rankers"):
        fr.combine_comparisons([studies["set 0"], small(*table())])


@pytest.mark.parametrize("method", ["mrmr:n=2", "jmi:n=1", "cmim:n=3", "cfs:n=2", "fcbf:n=2"])
def test_a_greedy_ranker_picks_on_past_its_n_as_it_does_in_select(method):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = rng.normal(size=(600, 12)) + y[:, None] * np.linspace(0, 1.5, 12)
    expected = fr.rank(X, y, method[:-1] + "4").top(4)
    assert fr.select(X, y, method, k=4).names == expected
    assert fr.compare(X, y, method, "nb", 4).best.features == expected
    assert (
        fr.EnsembleClassifier("nb", method, 4).fit(X, y).members_.at["nb", "features"] == expected
    )
