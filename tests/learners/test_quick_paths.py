"""Each quick learner against the scikit-learn estimator that `best.pipeline()` would hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from featrank._kernels.learners.network import TrainingRows
from featrank._kernels.learners.targets import as_matrix, as_targets
from featrank._kernels.learners.trees import Bootstraps, add_trees
from featrank.learners.base import Encoded
from featrank.learners.neighbour_models import NeighboursClassifier, NeighboursRegressor
from featrank.learners.parse import as_learner
from featrank.learners.votes import votes

pytestmark = pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
SIZES = [1, 2, 5]


def make_fold(n_classes, weighted=False, n_rows=90, width=5, n_test=40):
    rng = np.random.default_rng(n_classes)
    X = rng.standard_normal((width, n_rows + n_test))
    X[1] = X[1] * 0.5 + 0.2  # columns need not be standardised, as 0/1 ones are not
    signal = X[0] + X[1] * X[2] + 0.7 * rng.standard_normal(n_rows + n_test)
    y = signal.argsort().argsort() * n_classes // len(signal) if n_classes else 50 + 9 * signal
    return Encoded(
        train=X[:, :n_rows].copy(),
        test=X[:, n_rows:].copy(),
        ends=np.arange(1, width + 1),
        sources=rng.permutation(width),
        y=y[:n_rows].astype(float),
        weights=rng.uniform(0.3, 2, n_rows) if weighted else np.ones(n_rows),
        n_classes=n_classes,
        seed=0,
    )


def pairs(key, fold, sizes=SIZES, **settings):
    """For each size: our predictions, the fitted twin, and its test rows."""
    learner = as_learner(key, settings)
    for size, ours in zip(sizes, learner.quick(fold, sizes), strict=True):
        columns = fold.columns(size)
        twin = learner.estimator("classification" if fold.n_classes else "regression", 0)
        twin.fit(fold.train[columns].T, fold.y, sample_weight=fold.weights)
        yield ours, twin, fold.test[columns].T


def chances(twin, X):
    found = twin.predict_proba(X)
    return found[:, 1:] if found.shape[1] == 2 else found


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("key", "tolerance"), [("lr", 1e-4), ("nb", 1e-10), ("adaboost", 1e-9)])
def test_log_odds_equal_scikit_learn(key, tolerance, n_classes, weighted):
    settings = {"rounds": 12} if key == "adaboost" else {}
    for ours, twin, X in pairs(key, make_fold(n_classes, weighted), **settings):
        assert_allclose(expit(ours), chances(twin, X), atol=tolerance)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(("n_rows", "width"), [(90, 5), (30, 450)])
def test_margins_equal_linear_svc(n_classes, n_rows, width):
    fold = make_fold(n_classes, True, n_rows, width)
    for ours, twin, X in pairs("svm", fold, [2, width], C=0.1):
        assert_allclose(ours, twin.decision_function(X).reshape(ours.shape), atol=1e-3)


def test_ridge_equals_scikit_learn():
    for ours, twin, X in pairs("lr", make_fold(0, True), C=0.2):
        assert_allclose(ours[:, 0], twin.predict(X), rtol=1e-10)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_neighbours_equal_scikit_learn_without_ties(n_classes):
    fold = make_fold(n_classes)
    for size, ours in zip(SIZES, as_learner("knn", {}).quick(fold, SIZES), strict=True):
        kind = KNeighborsClassifier if n_classes else KNeighborsRegressor
        peer, X = kind(5).fit(fold.train[:size].T, fold.y), fold.test[:size].T
        assert_allclose(ours, chances(peer, X) if n_classes else peer.predict(X)[:, None])


@pytest.mark.parametrize("k", [1, 5, 500])
def test_tied_and_weighted_neighbours_follow_the_definition(k):
    rng = np.random.default_rng(k)
    train, test = rng.integers(3, size=(4, 61)) / 7, rng.integers(3, size=(4, 19)) / 7
    y, weights = rng.random(61), rng.choice([0.25, 1, 3], 61)
    ours = votes(train, test, np.array([1, 3, 4]), as_targets(y, weights, 0), k)
    for stage, width in enumerate([1, 3, 4]):
        for row in range(19):
            distance = (((train[:width] - test[:width, [row]]) * 7) ** 2).sum(axis=0).round()
            enough = (d for d in np.unique(distance) if weights[distance <= d].sum() >= k)
            voters = distance <= next(enough, np.inf)
            assert ours[stage, row, 0] == pytest.approx(
                np.average(y[voters], None, weights[voters])
            )


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_one_tree_equals_scikit_learn(n_classes):
    # On one column there is no choice between equally good columns to make at random.
    fold, copies = make_fold(n_classes), np.random.default_rng(0).integers(4, size=(1, 90))
    out, targets = np.zeros((40, fold.targets.n_outputs)), fold.targets
    sample = Bootstraps(copies.astype(np.uint32), np.zeros(1), np.zeros(1, np.int64))
    add_trees(fold.ranked, np.array([0]), targets, sample, 1, out)
    peer = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)()
    peer.fit(fold.train[:1].T, fold.y, sample_weight=copies[0])
    X = fold.test[:1].T
    assert_allclose(out, chances(peer, X) if n_classes else peer.predict(X)[:, None])


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_forest_is_as_near_to_scikit_learn_as_its_trees_allow(n_classes):
    fold = make_fold(n_classes, width=6)
    [ours] = as_learner("rf", {"trees": 3000}).quick(fold, [6])
    [(_, twin, X)] = pairs("rf", fold, [6], trees=200)
    each = np.array(
        [chances(tree, X) if n_classes else tree.predict(X)[:, None] for tree in twin.estimators_]
    )
    squared_error = ((ours - each.mean(axis=0)) ** 2).mean()
    assert squared_error < 1.6 * each.var(axis=0).mean() * (1 / 200 + 1 / 3000)


@pytest.mark.parametrize(("n_classes", "hidden"), [(0, 16), (2, 5), (3, 20)])
def test_network_equals_scikit_learn_from_the_same_start(n_classes, hidden):
    fold = make_fold(n_classes, n_rows=230)
    X, y = fold.train.T, fold.y if n_classes else (fold.y - 50) / 9
    learner = as_learner("mlp", {"hidden": hidden, "epochs": 30})
    twin = learner.estimator("classification" if n_classes else "regression", 0)
    twin = getattr(twin, "regressor", twin).set_params(shuffle=False)
    twin.set_params(learning_rate_init=1e-300, max_iter=1).fit(X, y)  # shows its starting weights
    start = [np.vstack(layer) for layer in zip(twin.coefs_, twin.intercepts_, strict=True)]
    twin.set_params(learning_rate_init=0.01, max_iter=30).fit(X, y)

    targets, order = (
        as_matrix(as_targets(y, fold.weights, n_classes)),
        np.arange(230, dtype=np.uint32),
    )
    first, second = learner.trained(
        start, TrainingRows(X, targets, fold.weights, n_classes > 0, order[None])
    )
    raw = np.maximum(X @ first[:-1] + first[-1], 0) @ second[:-1] + second[-1]
    ours = {0: raw, 2: expit(raw), 3: softmax(raw, axis=1)}[n_classes]
    assert_allclose(ours, chances(twin, X) if n_classes else twin.predict(X)[:, None], atol=1e-4)


@parametrize_with_checks([NeighboursClassifier(), NeighboursRegressor()])
def test_neighbours_are_scikit_learn_estimators(estimator, check):
    check(estimator)
