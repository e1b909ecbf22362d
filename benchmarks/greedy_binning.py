"""Which binning the greedy methods should default to. It times nothing, and takes two minutes.

Features are picked inside each of 5 training folds. A cell is the mean test AUC of logistic
regression and 5 nearest neighbours on the first 5 and the first 20 picks, over the data sets.
"""

from __future__ import annotations

import numpy as np
import pandas as pd
from _harness import real
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import featrank as fr

METHODS = ("mrmr", "jmi", "cmim", "fcbf")
BINNINGS = ("mdl", "frequency", *(f"frequency,bins={bins}" for bins in (2, 3, 5, 10)), "width")
SETS = ("musk", "spectf", "arcene", "tox171", "madelon", "basehock", "colon", "leukemia")


def picks(X, y, method: str, binning: str, n: int) -> np.ndarray:
    order = fr.rank(X, y, f"{method}:n={n},binning={binning}", n_jobs=1).picks
    return np.flatnonzero(order)[np.argsort(order[order > 0])]


def held_out_auc(X, y, train, test) -> float:
    if X.shape[1] == 0:
        return 0.5
    X = StandardScaler().fit(X[train]).transform(X)
    aucs = []
    for learner in (LogisticRegression(max_iter=300), KNeighborsClassifier(algorithm="brute")):
        chances = learner.fit(X[train], y[train]).predict_proba(X[test])
        aucs.append(roc_auc_score(y[test][:, None] == learner.classes_, chances))
    return float(np.mean(aucs))


def real_aucs():
    tables = {name: real(name) for name in SETS}
    tables["breast_cancer"] = datasets.load_breast_cancer(return_X_y=True)
    tables["digits"] = datasets.load_digits(return_X_y=True)
    for name, (X, y) in tables.items():
        X, y = np.asfortranarray(X, np.float64), np.asarray(y)
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            seen = np.asfortranarray(X[train])
            for method in METHODS:
                for binning in BINNINGS:
                    picked = picks(seen, y[train], method, binning, 20)
                    aucs = [held_out_auc(X[:, picked[:k]], y, train, test) for k in (5, 20)]
                    yield name, method, binning, np.mean(aucs)


def planted_shares():
    """The share of 6 planted columns of 200 in 10 picks: 4 are weak, 2 act only in products."""
    for n_rows in (100, 400, 2000):
        for seed in range(20):
            rng = np.random.default_rng(seed)
            X = rng.standard_normal((n_rows, 200))
            signal = X[:, :4].sum(axis=1) + 2 * (X[:, 0] * X[:, 4] + X[:, 1] * X[:, 5])
            y = signal + rng.standard_normal(n_rows) > 0
            X = X[:, ::-1]  # so that the tie rule cannot help
            for method in METHODS:
                for binning in BINNINGS:
                    yield (
                        n_rows,
                        method,
                        binning,
                        (picks(X, y, method, binning, 10) >= 194).sum() / 6,
                    )


if __name__ == "__main__":
    for found in (real_aucs, planted_shares):
        with threadpool_limits(1):
            table = pd.DataFrame(found(), columns=["data", "method", "binning", "value"])
        print(found.__name__)
        for rows, by in ((table, "method"), (table[table.method != "fcbf"], "data")):
            print(rows.pivot_table("value", "binning", by, sort=False).round(3).to_string())
