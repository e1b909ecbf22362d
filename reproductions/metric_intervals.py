"""How often `compare`'s interval holds the truth under metrics other than AUC and R².

    python reproductions/metric_intervals.py

Tables have 300 rows and 50 columns, of which five or none matter, and a fifth of the rows are in
the positive class. The truth is the score of `best.pipeline()` on 10,000 new rows.
"""

import argparse

import numpy as np
import pandas as pd
from _markdown import markdown
from sklearn.metrics import get_scorer

import featrank as fr

METRICS = ("average_precision", "balanced_accuracy", "f1", "neg_mean_absolute_error")
ROWS, SIZES = 300, [2, 5, 10]


def trial(metric, strength, seed):
    rng = np.random.default_rng([seed, 1])  # apart from the folds' seed
    X = rng.standard_normal((ROWS + 10_000, 50))
    y = strength * X[:, -5:].sum(axis=1) + rng.standard_normal(len(X))
    y = y if metric.startswith("neg_mean") else 1 * (y > np.quantile(y, 0.8))
    options = {"metric": metric, "baselines": False, "random_state": seed}
    study = fr.compare(X[:ROWS], y[:ROWS], ["lr", "knn"], ["lr", "knn"], SIZES, **options)
    model = study.best.pipeline().fit(X[:ROWS], y[:ROWS])
    true, (low, high) = get_scorer(metric)(model, X[ROWS:], y[ROWS:]), study.best.interval
    return {
        "truth": true,
        "best.score": study.best.score,
        "holds the truth": float(low <= true <= high),
        "lies above it": float(low > true),
        "beats_chance": float(study.beats_chance),
    }


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=100)
    trials = range(parser.parse_args(arguments).trials)
    means = {
        f"{metric}, {name}": pd.DataFrame([trial(metric, strength, i) for i in trials]).mean()
        for metric in METRICS
        for name, strength in (("noise", 0), ("signal", 0.4))
    }
    print(markdown(f"Means of {len(trials)} trials", pd.DataFrame(means).T, 3))


if __name__ == "__main__":
    main()
