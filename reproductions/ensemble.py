"""Paper 1's closing proposal: a ranking for each member of an ensemble, against one for all.

python reproductions/ensemble.py DATA_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from _markdown import markdown
from paper1 import SETS, SEVEN, read
from sklearn.model_selection import StratifiedKFold, cross_val_score

import featrank as fr

LEARNERS = {key: key for key in SEVEN} | {"rf": "rf:trees=30", "mlp": "mlp:epochs=50"}
SIZES = [5, 10, 20, 30]
RIVALS = {
    "a ranker each": {},
    "the best shared ranker": {"shared": True},
    "the ensemble ranker": {"rankers": ["ensemble"]},
}


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--jobs", type=int, help="threads")
    given = parser.parse_args(arguments)
    folds, rows = StratifiedKFold(5, shuffle=True, random_state=0), {}
    for name in given.sets:
        X, y = read(given.data, name)
        scores = {
            rival: cross_val_score(
                fr.EnsembleClassifier(LEARNERS, sizes=SIZES, n_jobs=given.jobs, **options),
                X,
                y,
                cv=folds,
                scoring="roc_auc",
                error_score="raise",
            )
            for rival, options in RIVALS.items()
        }
        gain = scores["a ranker each"] - scores["the best shared ranker"]
        rows[name] = {rival: found.mean() for rival, found in scores.items()}
        rows[name]["each less shared"] = f"{gain.mean():+.3f} ± {gain.std(ddof=1) / np.sqrt(5):.3f}"
    print(markdown("5-fold AUC of the ensemble; ± one standard error", pd.DataFrame(rows).T, 3))


if __name__ == "__main__":
    main()
