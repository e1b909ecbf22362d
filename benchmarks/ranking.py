"""Single-variable ranking against a scikit-learn loop, and against sorting the columns."""

from __future__ import annotations

import os
import tempfile
import warnings

import numpy as np
from _harness import (
    DATA,
    Row,
    command,
    extra_megabytes,
    faster,
    gaussian,
    seconds,
    show,
    under,
    within,
)
from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm
from sklearn.datasets import load_iris
from sklearn.feature_selection import f_classif
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import featrank as fr

# The columns are already standardised, so the loop is spared a scaler.
CLASSIFIERS = {
    "lr": linear_model.LogisticRegression(),
    "nb": naive_bayes.GaussianNB(),
    "knn": neighbors.KNeighborsClassifier(5),
    "adaboost": ensemble.AdaBoostClassifier(n_estimators=10),
    "rf": ensemble.RandomForestClassifier(),
    "svm": make_pipeline(PolynomialFeatures(3, include_bias=False), svm.LinearSVC()),
    "mlp": neural_network.MLPClassifier((4,)),
}
REGRESSORS = {
    "lr": linear_model.LinearRegression(),
    "knn": neighbors.KNeighborsRegressor(5),
    "adaboost": ensemble.GradientBoostingRegressor(n_estimators=10, max_depth=1, learning_rate=0.5),
    "rf": ensemble.RandomForestRegressor(),
}


def loop_seconds(model, X, y, scoring: str = "roc_auc") -> float:
    """A whole `cross_val_score` loop, scaled up from a sample of columns."""
    columns = X[:, -10:].T

    def run(some, **options):
        return [cross_val_score(model, x[:, None], y, scoring=scoring, **options) for x in some]

    warnings.simplefilter("ignore")  # the network seldom converges on noise
    if len(y) > 10_000:  # one fold of one column, as a forest takes minutes otherwise
        rows = np.arange(len(y))
        fold = [(rows[rows % 5 > 0], rows[::5])]
        return seconds(lambda: run(columns[:1], cv=fold), 1, warm=False) * 5 * X.shape[1]
    slow = seconds(lambda: run(columns[:1]), 1, warm=False) > 0.15
    sample = columns[: 3 if slow else 10]
    return seconds(lambda: run(sample), 1 if slow else 3, warm=False) / len(sample) * X.shape[1]


def rank_seconds(X, y, method, n_jobs: int = 1, repeats: int = 3) -> float:
    return seconds(lambda: fr.rank(X, y, method, n_jobs=n_jobs), repeats)


def rows():
    wide, classes = gaussian(200, 20_000)
    for shape, (X, y), target in (
        ("200 x 20,000", (wide, classes), 1000),
        ("100,000 x 20", gaussian(100_000, 20), 10),
    ):
        for key, model in CLASSIFIERS.items():
            ours, theirs = rank_seconds(X, y, key), loop_seconds(model, X, y)
            yield faster(f"`{key}`, {shape}", ours, "`cross_val_score` loop", theirs, target)
    amounts = wide[:, :5].sum(axis=1)
    for key, model in REGRESSORS.items():
        ours, theirs = rank_seconds(wide, amounts, key), loop_seconds(model, wide, amounts, "r2")
        work = f"`{key}`, numeric target, 200 x 20,000"
        yield faster(work, ours, "`cross_val_score` loop", theirs, 500)

    some, scorer = wide[:, :500], "nb:metric=neg_log_loss"
    theirs = loop_seconds(CLASSIFIERS["nb"], some, classes, "neg_log_loss")
    ours = rank_seconds(some, classes, scorer, repeats=1)
    yield faster(f"`{scorer}`, 200 x 500", ours, "`cross_val_score` loop", theirs, 2)
    ours = rank_seconds(wide, classes, fr.methods.Univariate(f_classif))
    theirs = seconds(lambda: f_classif(wide, classes))
    yield within("`Univariate(f_classif)`, 200 x 20,000", ours, "`f_classif`", theirs)

    columns = np.ascontiguousarray(wide.T)
    sort = seconds(lambda: np.argsort(columns), 10)
    for key, target in (("auto", None), ("lr", 3), ("ensemble", 50)):
        ours = rank_seconds(wide, classes, key, repeats=10)
        yield within(f"`{key}`, 200 x 20,000", ours, "`np.argsort`", sort, target)
    for key, target in (("ensemble", 1.7), ("lr", None)):
        one, two = (rank_seconds(wide, classes, key, n_jobs, 5) for n_jobs in (1, 2))
        yield faster(f"`{key}`, 200 x 20,000, two threads", two, "one thread", one, target)
    iris = load_iris(return_X_y=True)
    yield under("`auto`, 150 x 4", seconds(lambda: fr.rank(*iris), 50), 0.002)

    for n_rows, n_columns in ((200, 20_000), (1_000_000, 20)):
        setup = (
            "import numpy as np, featrank as fr\n"
            f"X = np.random.default_rng(0).random(({n_rows}, {n_columns}))\n"
            "y = np.arange(len(X)) % 2\n"
            "fr.rank(X[:200, :3], y[:200], 'ensemble')"
        )
        used = extra_megabytes(setup, "fr.rank(X, y, 'ensemble', n_jobs=2)")[0]
        limit = 4e-6 * n_rows * n_columns + 200
        work = f"Extra memory, `ensemble`, {n_rows:,} x {n_columns:,}, two threads"
        yield Row(work, f"{used:.0f} MB", "", "", f"under {limit:.0f} MB", used < limit)

    yield under("`featrank --help`", seconds(command("--help")), 0.3)
    for method in ("auto", "ensemble"):
        musk = ("rank", DATA / "musk.parquet", "--target", "class", "--method", method)
        with tempfile.TemporaryDirectory() as cache:
            run = command(*musk, env={**os.environ, "NUMBA_CACHE_DIR": cache})
            work = f"`featrank rank` on musk, `{method}`"
            yield under(f"{work}, first run ever", seconds(run, 1, warm=False), 20)
            yield under(work, seconds(run, warm=False), 2)


if __name__ == "__main__":
    show(rows())
