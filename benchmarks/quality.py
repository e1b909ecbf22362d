"""How good each ranker's top 20 is: held-out AUC, stability, and recovery of the true features.

    python benchmarks/quality.py [held-out|design] [RANKER ...]

The held-out sets were set aside before `auto` was designed, and played no part in it.
"""

from __future__ import annotations

import sys
from functools import partial

import numpy as np
import pandas as pd
from _harness import real
from scipy.stats import rankdata
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

import featrank as fr

TOP, MOST_ROWS = 20, 2000
LEARNERS = {
    "lr": partial(LogisticRegression, max_iter=500),
    "knn": KNeighborsClassifier,
    "rf": partial(RandomForestClassifier, 50, random_state=0),
}


def simulated(kind: str, seed: int, n_rows: int, n_columns: int):
    """The first 20 columns are the relevant ones, from weak to moderate."""
    rng = np.random.default_rng([seed, *kind.encode()])
    y = (rng.permutation(n_rows) < n_rows * (0.1 if kind == "rare class" else 0.5)).astype(int)
    X = rng.standard_normal((n_rows, n_columns))
    effect = y[:, None] * np.linspace(0.5, 1.5, TOP) * np.sqrt(300 / n_rows)
    relevant, coin = X[:, :TOP], rng.random(X.shape)
    if kind in ("shifts", "rare class", "skewed shifts"):
        relevant += effect * (0.65 if kind == "rare class" else 0.4)
        X = np.exp(X) if kind == "skewed shifts" else X
    elif kind == "variance only":
        relevant *= 1 + 0.4 * effect
    elif kind == "U shapes":  # one class sits on both sides of the other
        relevant += effect * np.where(coin[:, :TOP] < 0.5, -1, 1)
    elif kind == "categories":  # six levels in no order, of which the class favours the even ones
        levels = rng.integers(6, size=X.shape)
        levels[:, :TOP] &= np.where(coin[:, :TOP] < 0.4 * effect, 6, 7)
        return pd.DataFrame(levels).astype("category"), y
    elif kind == "missingness":  # half are shifts, and half are missing more often in one class
        relevant[:, ::2] += 0.45 * effect[:, ::2]
        coin[:, 1:TOP:2] -= 0.18 * effect[:, 1::2]
        X[coin < 0.2] = np.nan
    return pd.DataFrame(X), y


SIMULATIONS = (
    "shifts",
    "skewed shifts",
    "variance only",
    "U shapes",
    "rare class",
    "categories",
    "missingness",
)
REAL = {
    "design": ("musk", "spectf", "madelon", "colon", "tox171", "basehock", "coil2000_train"),
    "held-out": ("arcene", "leukemia", "lymphoma", "internet_ads"),
}


def tables(part: str):
    """Name, whether it is simulated, X and y."""
    bundled = ("breast cancer", load_breast_cancer) if part == "design" else ("digits", load_digits)
    sets = [(name, *real(name)) for name in REAL[part]]
    for name, X, y in [*sets, (bundled[0], *bundled[1](return_X_y=True, as_frame=True))]:
        y = pd.factorize(y)[0]
        rows = np.flatnonzero(np.bincount(y)[y] >= 5)  # every class must reach every fold
        rows = np.sort(np.random.default_rng(0).permutation(rows)[:MOST_ROWS])
        yield name, False, X.iloc[rows].astype(float), pd.factorize(y[rows])[0]
    shape = (1, 300, 500) if part == "design" else (2, 400, 1000)
    for kind in SIMULATIONS:
        yield kind, True, *simulated(kind, *shape)


def filled(X: pd.DataFrame) -> np.ndarray:
    """What a user of scikit-learn's rankers passes: codes for categories, means for gaps."""
    cells = X.to_numpy(float)
    return np.where(np.isnan(cells), np.nanmean(cells, axis=0), cells)


def plain_auc(X, y):
    ranks = rankdata(filled(X), axis=0)
    leads = [ranks[y == c].mean(axis=0) - ranks[y != c].mean(axis=0) for c in np.unique(y)]
    return np.abs(leads).mean(axis=0)


def ours(method: str):
    return lambda X, y: -fr.rank(X, y, method, n_jobs=1).ranks


RANKERS = {
    "auto": ours("auto"),
    "F-test": lambda X, y: f_classif(filled(X), y)[0],
    "plain AUC": plain_auc,
    "mutual_info_classif": lambda X, y: mutual_info_classif(filled(X), y, random_state=0),
    "relieff": ours("relieff"),
    "mrmr": ours(f"mrmr:n={TOP}"),
    "forest importance": lambda X, y: (
        RandomForestClassifier(random_state=0).fit(filled(X), y).feature_importances_
    ),
    "ensemble": ours("ensemble"),
}


def held_out_aucs(X: pd.DataFrame, y: np.ndarray, train, test) -> list[float]:
    cells = pd.get_dummies(X).to_numpy(float)
    gaps = np.isnan(cells)
    cells = np.where(gaps, np.nanmean(cells[train], axis=0), cells)
    cells = np.c_[cells, gaps[:, gaps[train].any(axis=0)]]
    cells = StandardScaler().fit(cells[train]).transform(cells)
    aucs = []
    for learner in LEARNERS.values():
        chances = learner().fit(cells[train], y[train]).predict_proba(cells[test])
        chances = chances[:, 1] if y.max() == 1 else chances
        aucs.append(roc_auc_score(y[test], chances, multi_class="ovr"))
    return aucs


def assess(ranker, X: pd.DataFrame, y: np.ndarray, known: dict) -> dict[str, float]:
    """Over two repeats of five folds. `known` remembers the AUCs of subsets already fitted."""
    tiebreak = np.random.default_rng(0).random(X.shape[1])  # position must not favour the truth
    subsets, aucs = [], []
    for fold, (train, test) in enumerate(
        RepeatedStratifiedKFold(n_repeats=2, random_state=0).split(X, y)
    ):
        scores = np.nan_to_num(ranker(X.iloc[train], y[train]), nan=-np.inf)
        top = tuple(sorted(np.lexsort((tiebreak, -scores))[:TOP].tolist()))
        if (fold, top) not in known:
            known[fold, top] = held_out_aucs(X.iloc[:, list(top)], y, train, test)
        subsets.append(top)
        aucs.append(known[fold, top])
    return {
        "AUC": np.mean(aucs),
        **dict(zip(LEARNERS, np.mean(aucs, axis=0), strict=True)),
        "stability": fr.measures.nogueira(subsets, X.shape[1]),
        "recovery": np.mean(np.array(subsets) < TOP),
    }


def markdown(frame: pd.DataFrame) -> str:
    rows = [[frame.index.name or "", *frame.columns], ["---"] * (frame.shape[1] + 1)]
    rows += [[name, *(f"{v:.3f}" for v in row)] for name, row in frame.iterrows()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + "\n"


def main(part: str = "held-out", *names: str) -> None:
    rows = []
    for table, is_simulated, X, y in tables(part):
        known: dict = {}
        for name in names or RANKERS:
            figures = assess(RANKERS.get(name) or ours(name), X, y, known)
            rows.append({"set": table, "simulated": is_simulated, "ranker": name, **figures})
    results = pd.DataFrame(rows).set_index("ranker")
    for is_simulated, some in results.groupby("simulated"):
        print("Simulations" if is_simulated else "Real sets", end="\n\n")
        measures = ["AUC", *LEARNERS, "stability", *["recovery"] * is_simulated]
        print(markdown(some.groupby("ranker", sort=False)[measures].mean()))
    for measure in ("AUC", "stability"):
        print(measure, end="\n\n")
        print(markdown(results.pivot_table(measure, "set", "ranker", sort=False)))


if __name__ == "__main__":
    np.seterr(all="ignore")  # the F-test divides by zero on constant columns
    main(*sys.argv[1:])
