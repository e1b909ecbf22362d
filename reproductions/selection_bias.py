"""What `featrank.compare` reports where the truth is known.

    python reproductions/selection_bias.py DATA_FOLDER

On colon with shuffled labels the true AUC is 0.5. On generated data the truth is the score of
`best.pipeline()`, fitted on the table, on 4,000 new rows.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _markdown import markdown
from paper1 import read
from sklearn.metrics import get_scorer

import featrank as fr

KEYS = ["lr", "nb", "knn"]


def shuffled(X, y, rng):
    return X, rng.permutation(y), lambda best: 0.5


def generated(n, strength, classify, rng):
    """`n` rows by 200 columns, five of which matter."""
    X = rng.standard_normal((n + 4000, 200))
    y = strength * X[:, -5:].sum(axis=1) + rng.standard_normal(n + 4000)
    y, scorer = (y > 0, get_scorer("roc_auc")) if classify else (y, get_scorer("r2"))

    def truth(best):
        return scorer(best.pipeline().fit(X[:n], y[:n]), X[n:], y[n:])

    return X[:n], y[:n], truth


def by_other_folds(study):
    """The score of choosing, for each fold, the cell that did best on the other folds."""
    cells = study.fold_scores.reshape(-1, study.fold_scores.shape[-1])
    picks = (cells.sum(axis=1, keepdims=True) - cells).argmax(axis=0)
    return cells[picks, np.arange(len(picks))].mean()


def trial(make, seed, jobs):
    X, y, truth = make(np.random.default_rng([seed, 1]))  # apart from the folds' seed
    keys = [key for key in KEYS if key != "nb" or y.dtype.kind != "f"]
    run = partial(fr.compare, X, y, keys, keys, baselines=False, random_state=seed, n_jobs=jobs)
    study = run()
    true, (low, high) = truth(study.best), study.best.interval
    return {
        "truth": true,
        "best.score": study.best.score,
        "interval holds the truth": float(low <= true <= high),
        "interval lies above it": float(low > true),
        "interval's width": high - low,
        "chosen by the other folds": by_other_folds(study),
        "the best cell": study.best.apparent,
        "the best cell, ranked once": run(protocol="rank_once").best.score,
        "loss": study.loss.mean(),
        "paper_loss": study.losses["paper_loss"].mean(),
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds colon.parquet")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--jobs", type=int, help="threads")
    given = parser.parse_args(arguments)
    X, y = read(given.data, "colon")
    cases = {
        "colon, shuffled": partial(shuffled, X.to_numpy(), y.to_numpy()),
        "weak signal": partial(generated, 100, 0.4, True),
        "strong signal": partial(generated, 100, 1.5, True),
        "numeric target": partial(generated, 100, 0.6, False),
        "weak signal, 500 rows": partial(generated, 500, 0.4, True),
        "numeric target, 500 rows": partial(generated, 500, 0.6, False),
    }
    means = {}
    for name, make in cases.items():
        trials = pd.DataFrame([trial(make, seed, given.jobs) for seed in range(given.trials)])
        means[name] = trials.mean()
        means[name]["standard error of best.score's mean"] = trials["best.score"].sem()
    print(markdown(f"Means of {given.trials} trials", pd.DataFrame(means), 3))


if __name__ == "__main__":
    main()
