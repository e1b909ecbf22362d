"""The one set of metrics, and scikit-learn's scorers, in every place that scores."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, KFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import LinearSVC

import featrank as fr
from featrank._adapter import CHANCES, NUMBERS, Predictions
from featrank._engine.job import prepare
from featrank.metrics import METRICS
from featrank.metrics.interval import influence

CV = KFold(4, shuffle=True, random_state=0)
EACH_CLASS = OneVsRestClassifier(GaussianNB())  # as `nb` takes three classes or more


def table(n_classes=2, n_rows=160, n_columns=6, shift=1.2, seed=0):
    """Of two classes, the second is the rarer."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes if n_classes > 2 else rng.normal(size=n_rows)
    y = 1 * (y > 0.6) if n_classes == 2 else y
    X = rng.normal(size=(n_rows, n_columns)) + shift * y[:, None] / (1 + np.arange(n_columns)) ** 2
    return X, y if n_classes else 300 + 40 * y


def tied_predictions(n_classes, n_rows):
    rng = np.random.default_rng(0)
    y, weights = table(n_classes, n_rows)[1], rng.uniform(0.5, 2, n_rows)
    draw = prepare(np.zeros((n_rows, 1)), y, {"sample_weight": weights}).draw
    values = rng.integers(-3, 4, size=(n_rows, n_classes or 1)) + (0.0 if n_classes else 300.0)
    return draw, Predictions(values, CHANCES if n_classes else NUMBERS)


@pytest.mark.parametrize("n_rows", [60, 900])
@pytest.mark.parametrize(
    ("key", "n_classes", "peer"),
    [
        *(("auc", count, metrics.roc_auc_score) for count in (2, 4)),
        *(("average_precision", count, metrics.average_precision_score) for count in (2, 4)),
        ("r2", 0, metrics.r2_score),
    ],
)
def test_scores_of_rows_equal_scikit_learn(key, n_classes, peer, n_rows):
    draw, model = tied_predictions(n_classes, n_rows)
    tests = [draw.sample().take(rows) for rows in np.split(np.arange(n_rows), [n_rows // 3])]
    models = [model, model._replace(values=model.values[::-1])]
    found = METRICS[key].row_sums(draw, tests, models) / METRICS[key].row_counts(draw, tests)
    for (m, t), score in np.ndenumerate(found):
        rows, y, weights = tests[t]
        labels = {0: [0], 2: [1]}.get(n_classes, range(n_classes))
        each = [
            peer(y == c if n_classes else y, models[m].values[rows, c], sample_weight=weights)
            for c in labels
        ]
        assert score == pytest.approx(np.mean(each), rel=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_influence_is_the_slope_of_the_score_in_a_rows_weight(n_classes):
    draw, model = tied_predictions(n_classes, 30)
    metric, test = METRICS["auc" if n_classes else "r2"], draw.sample()

    def score(weights):
        tests = [test._replace(weights=weights)]
        return (metric.row_sums(draw, tests, [model]) / metric.row_counts(draw, tests)).item()

    nudged = np.array([score(test.weights * (1 + 1e-6 * row)) for row in np.eye(30)])
    assert_allclose(influence(test, model), (nudged - score(test.weights)) / 1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("key", "peer", "n_classes", "scoring"),
    [
        *(("nb", GaussianNB(), 2, name) for name in ("f1", "neg_log_loss", "matthews_corrcoef")),
        *(("knn", KNeighborsClassifier(), 2, name) for name in ("accuracy", "neg_brier_score")),
        *(("nb", EACH_CLASS, 3, name) for name in ("f1_macro", "neg_log_loss", "roc_auc_ovo")),
        ("nb", GaussianNB(), 2, metrics.make_scorer(metrics.fbeta_score, beta=2)),
        ("nb", GaussianNB(), 2, lambda model, X, y: model.score(X, y)),
        ("lr", LinearRegression(), 0, "neg_mean_absolute_error"),
        ("knn", KNeighborsRegressor(), 0, "neg_mean_poisson_deviance"),
    ],
)
def test_a_scorer_ranks_as_cross_val_score(key, peer, n_classes, scoring):
    X, y = table(n_classes)
    expected = [cross_val_score(peer, x[:, None], y, cv=CV, scoring=scoring).mean() for x in X.T]
    for method in (key, peer):
        assert_allclose(fr.rank(X, y, method, cv=CV, metric=scoring).scores, expected, atol=1e-7)


@pytest.mark.parametrize("method", ["auto", "ensemble", GaussianNB(), LinearSVC()])
def test_a_scorer_meets_gaps_ties_zeros_and_weights_as_the_compiled_metric_does(method):
    X, y = table()
    X[:, 1], X[X[:, 2] > 1, 2], X[:, 3] = X[:, 1].round().clip(0), np.nan, 0
    options = {"cv": CV, "sample_weight": np.arange(160) % 3}
    expected = fr.rank(X, y, method, **options).scores
    for cells in (X, sparse.csc_array(X)):
        found = fr.rank(cells, y, method, metric=metrics.get_scorer("roc_auc"), **options)
        assert_allclose(found.scores, expected, atol=1e-9)


def test_a_scorer_sees_the_labels_and_its_name_goes_by_the_rarer_class():
    X, y = table()
    expected, labels = fr.rank(X, y, "nb", metric="f1").scores, np.take(["well", "ill"], y)
    for metric in ("f1", metrics.make_scorer(metrics.f1_score, pos_label="ill")):
        assert_array_equal(fr.rank(X, labels, "nb", metric=metric).scores, expected)


@pytest.mark.parametrize(
    ("metric", "method", "message"),
    [
        ("acuracy", "nb", "Did you mean 'accuracy'"),
        (["f1", "accuracy"], "nb", "Unknown metric"),
        (metrics.f1_score, "nb", "make_scorer"),
        ("neg_log_loss", "svm", "neg_log_loss cannot score.*predict_proba"),
        ("r2", "nb", "is for regression"),
        ("f1", "anova", "not cross-validated"),
    ],
)
def test_a_metric_that_cannot_serve_is_refused(metric, method, message):
    with pytest.raises(fr.InputError, match=message):
        fr.rank(*table(), method, metric=metric)


@pytest.mark.parametrize("metric", ["average_precision", "neg_log_loss"])
def test_every_study_takes_a_metric(metric):
    X, y = table()
    spelled = f"lr:metric={metric}"
    for study, options, figure in [
        (fr.stability, {"n_resamples": 4}, "mean_rank"),
        (fr.select, {"k": 2}, "scores"),
        (fr.select, {"fdr": 0.1}, "scores"),
    ]:
        found, expected = (
            study(X, y, "lr", metric=metric, **options),
            study(X, y, spelled, **options),
        )
        assert found.method == spelled
        assert_array_equal(getattr(found, figure), getattr(expected, figure))
    expected = fr.rank(X, y, spelled).scores
    assert_array_equal(fr.Selector("lr", k=2, metric=metric).fit(X, y).scores_, expected)
    assert_array_equal(fr.score_func("lr", metric=metric)(X, y), expected)
    assert fr.agreement(X, y, ["lr", "anova"], metric=metric).methods == [spelled, "anova"]
    report = fr.report(X, y, "lr", metric=metric, n_resamples=4)
    assert_array_equal(report.ranking.scores, expected)
    assert report.comparison.scale == "AUC"
    assert report.ranking.scale in fr.select(X, y, "mrmr", k="auto", metric=metric).explanation
    with pytest.raises(fr.InputError, match="takes no metric"):
        fr.audit(X, y, metric=metric)


@pytest.mark.parametrize(
    ("n_classes", "metric", "learner"),
    [
        *((2, "average_precision", learner) for learner in ("lr", "knn", "svm", "c45")),
        *((2, "balanced_accuracy", learner) for learner in ("lr", "nb", "svm")),
        *((2, "neg_log_loss", learner) for learner in ("lr", "nb", "adaboost:rounds=1")),
        *((3, "f1_macro", learner) for learner in ("lr", "svm", GaussianNB())),
        (3, "neg_log_loss", "lr"),
        (2, "f1", FixedThresholdClassifier(LogisticRegression(), threshold=0.2)),
        (2, "balanced_accuracy", FixedThresholdClassifier(LogisticRegression(), threshold=0.2)),
        (0, "neg_mean_absolute_error", "lr"),
    ],
    ids=str,
)
def test_compare_scores_as_its_pipeline_does(n_classes, metric, learner):
    X, y = table(n_classes)
    study = fr.compare(X, y, "anova", [learner], 3, cv=CV, metric=metric, baselines=False)
    expected = cross_val_score(study.best.pipeline(), X, y, cv=CV, scoring=metric)
    assert_allclose(study.fold_scores[0, 0, 0], expected, atol=1e-4)
    low, high = study.best.interval
    assert low < study.best.score < high


def test_average_precision_in_compare_is_of_the_rarer_class_and_judged_against_its_share(tmp_path):
    X, y = table(n_rows=400, shift=2)
    first, second = (
        fr.compare(X, t, "lr", "lr", 2, metric="average_precision") for t in (y, 1 - y)
    )
    assert first.scale == "average precision" and first.beats_chance
    assert first.best.score == pytest.approx(second.best.score)
    assert y.mean() < first.chance < y.mean() + 0.08
    first.save(tmp_path / "study.json")
    assert fr.load(tmp_path / "study.json").chance == first.chance
    with pytest.raises(fr.InputError, match="differ in their metric"):
        fr.combine_comparisons([first, fr.compare(X, y, "lr", "lr", 2)])


@pytest.mark.parametrize("metric", ["average_precision", "balanced_accuracy", "accuracy"])
def test_noise_does_not_beat_chance_by_any_metric(metric):
    for seed in range(3):
        X, y = table(shift=0, seed=seed)
        assert not fr.compare(X, y, "lr", ["lr", "knn"], [1, 4], metric=metric).beats_chance


def test_a_faultless_score_on_few_rows_keeps_a_wide_interval():
    best = fr.compare(*table(n_rows=40, shift=50), "lr", "lr", 1, metric="average_precision").best
    assert best.score == best.interval[1] == 1 and best.interval[0] < 0.92


def test_a_learner_without_chances_fails_alone_under_a_metric_that_needs_them():
    study = fr.compare(*table(), "lr", ["lr", "svm"], 2, metric="neg_log_loss", baselines=False)
    assert [failure.learner for failure in study.failures] == ["svm"]
    with pytest.raises(fr.InputError, match="each fold"):
        fr.compare(*table(), "lr", "lr", 2, metric="pooled_auc")
