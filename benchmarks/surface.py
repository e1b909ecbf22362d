"""Every method and study, through every interface, on seven shapes of table, with one thread.

python benchmarks/surface.py [sorts] [peers] [estimator] [cli] [studies]
"""

from __future__ import annotations

import sys
import tempfile
import warnings
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import command, duration, gaussian, seconds
from ranking import CLASSIFIERS
from scipy import sparse
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.model_selection import cross_val_score

import featrank as fr

SHAPES = {
    "tiny": "150 x 4, 3 classes",
    "wide": "90 x 12,000",
    "tall": "60,000 x 15",
    "many classes": "2,000 x 200, 20 classes",
    "categorical": "10,000 x 80, 2 to 41 levels",
    "missing": "1,500 x 600, 40% missing",
    "sparse": "5,000 x 20,000, 0.5% stored",
}
STUDIES = ("stability", "agreement", "select", "audit", "compare", "report")
QUADRATIC = ("relieff", "multisurf")
MOST_PAIRED_ROWS = 2000


@cache
def table(shape: str):
    rng = np.random.default_rng(1)
    if shape == "sparse":
        X = sparse.random_array((5000, 20_000), density=0.005, format="csc", rng=rng)
        X.data = np.ceil(-np.log(X.data))
        return X, (X[:, :100].sum(axis=1) + rng.normal(size=5000) > 0.7).astype(int)
    X, y = gaussian(
        *{
            "tiny": (150, 4, 3),
            "wide": (90, 12_000),
            "tall": (60_000, 15),
            "many classes": (2000, 200, 20),
            "categorical": (10_000, 80),
            "missing": (1500, 600),
        }[shape],
        seed=1,
    )
    if shape == "missing":
        X[rng.random(X.shape) < 0.4] = np.nan
    X = pd.DataFrame(X).add_prefix("x")
    if shape == "categorical":
        X = X.apply(lambda x: pd.qcut(x, 2 + int(x.name[1:]) // 2, labels=False)).astype("category")
    return X, y


def spec(key: str, shape: str) -> str:
    """ReliefF on all rows is quadratic, so long tables get a sample of target rows."""
    long = key in QUADRATIC and len(table(shape)[1]) > MOST_PAIRED_ROWS
    return f"{key}:sample=500" if long else key


def timed(work) -> float:
    """One run of slow work, after one that may compile; the best of several of quick work."""
    first = seconds(work, 1, warm=False)
    return min(first, seconds(work, 1 if first > 0.1 else 5, warm=False))


@cache
def function_seconds(key: str, shape: str) -> float:
    return timed(lambda: fr.rank(*table(shape), spec(key, shape), n_jobs=1))


@cache
def sort_seconds(shape: str) -> float:
    X = table(shape)[0]
    if sparse.issparse(X):
        cells = X.data[: X.nnz // 25 * 25].reshape(-1, 25)  # a column's share of the non-zeros
    else:
        cells = np.ascontiguousarray(X.astype(float).fillna(0).to_numpy().T)
    return timed(lambda: np.argsort(cells))


def some_columns(shape: str, count: int) -> np.ndarray:
    X = table(shape)[0]
    return (
        X[:, -count:].toarray()
        if sparse.issparse(X)
        else X.iloc[:, -count:].astype(float).fillna(0).to_numpy()
    )


@cache
def peer_seconds(peer: str, shape: str) -> float | None:
    """Peers get codes for categories and zeros for gaps. Loops are timed on a sample."""
    X, y = table(shape)
    n_rows, n_columns = X.shape
    if peer in CLASSIFIERS:
        rows, x = np.random.default_rng(0).permutation(n_rows), some_columns(shape, 1)
        fold = [(rows[n_rows // 5 :], rows[: n_rows // 5])]
        model = CLASSIFIERS[peer]
        if peer == "svm" and y.max() > 1:  # it gives no probabilities to take a mean AUC of
            return 5 * n_columns * timed(lambda: cross_val_score(model, x, y, cv=fold))
        scoring = "roc_auc" if y.max() == 1 else "roc_auc_ovr"
        run = partial(cross_val_score, model, x, y, cv=fold, scoring=scoring)
        return 5 * n_columns * seconds(run, 1 if peer in ("rf", "mlp") else 3, warm=False)
    if peer == "ensemble":
        return sum(peer_seconds(key, shape) for key in CLASSIFIERS)
    if peer == "f_classif":
        cells = X if sparse.issparse(X) else some_columns(shape, n_columns)
        return timed(lambda: f_classif(cells, y))
    if peer == "mutual_info_classif":
        cells, discrete = some_columns(shape, 4), shape in ("categorical", "sparse")
        run = partial(mutual_info_classif, cells, y, discrete_features=discrete)
        return timed(run) * n_columns / 4
    if peer in QUADRATIC and n_rows <= MOST_PAIRED_ROWS and find_spec("fast_select"):
        from fast_select import MultiSURF, ReliefF

        kind = partial(ReliefF, n_neighbors=10) if peer == "relieff" else MultiSURF
        cells = some_columns(shape, n_columns)
        return timed(lambda: kind(backend="cpu", n_jobs=1).fit(cells, y))
    return None


def peer_of(key: str) -> str:
    filters = ("auto", "info_gain", "gain_ratio", "chi2", "symmetrical_uncertainty")
    return "mutual_info_classif" if key in filters else "f_classif" if key == "anova" else key


@cache
def file(shape: str) -> Path:
    X, y = table(shape)
    path = Path(FOLDER.name, shape + (".npz" if sparse.issparse(X) else ".parquet"))
    if sparse.issparse(X):
        np.savez(
            path,
            data=X.data,
            indices=X.indices,
            indptr=X.indptr,
            shape=X.shape,
            format="csc",
            target=y,
        )
    else:
        X.assign(target=y).to_parquet(path, index=False)
    return path


def cli_seconds(name: str, shape: str, *options: str) -> float:
    output = Path(FOLDER.name, "out.json")
    nominal = [f"--kind={x}=nominal" for x in table(shape)[0]] if shape == "categorical" else []
    run = command(name, file(shape), "--jobs", 1, "--output", output, *nominal, *options)
    return seconds(run, 1, warm=False)


def ratio(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def sorts(key: str, shape: str) -> str:
    """`fr.rank`, in sorts of the columns (`np.argsort`); for the tiny table, its time"""
    ours = function_seconds(key, shape)
    return duration(ours) if shape == "tiny" else ratio(ours / sort_seconds(shape))


def peers(key: str, shape: str) -> str:
    """How many times faster `fr.rank` is than the peer"""
    theirs = peer_seconds(peer_of(key), shape)
    return ratio(theirs and theirs / function_seconds(key, shape))


def estimator(key: str, shape: str) -> str:
    """`Selector(method, k=3).fit`, as a multiple of `fr.rank`"""
    selector = fr.Selector(spec(key, shape), k=3, n_jobs=1)
    return ratio(timed(lambda: selector.fit(*table(shape))) / function_seconds(key, shape))


def cli(key: str, shape: str) -> str:
    """Seconds that `featrank rank FILE` adds to `fr.rank`: starting, reading and writing"""
    ours = function_seconds(key, shape)  # first, so that the kernels are compiled
    return f"{cli_seconds('rank', shape, '--method', spec(key, shape)) - ours:.1f}"


def studies(name: str, shape: str) -> str:
    """Seconds for each study with its defaults: function / command"""
    run = partial(getattr(fr, name), *table(shape), n_jobs=1)
    whole = cli_seconds(name, shape)
    return f"{ratio(seconds(run, 1, warm=False))} / {ratio(whole)}"


def main(*names: str) -> None:
    print("; ".join(f"{shape}: {size}" for shape, size in SHAPES.items()))
    for part in (sorts, peers, estimator, cli, studies):
        if part.__name__ in names or not names:
            print(f"\n{part.__doc__}\n\n| | {' | '.join(SHAPES)} |\n|---|{'--:|' * len(SHAPES)}")
            for row in STUDIES if part is studies else fr.methods.REGISTRY:
                cells = [part(row, shape) for shape in SHAPES]
                if any(cells):
                    print(f"| `{row}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn of noise and of constant columns
    FOLDER = tempfile.TemporaryDirectory()
    main(*sys.argv[1:])
