"""Table 1 of Djatna and Morimoto, on COIL 2000 or on any other training and test file.

python reproductions/paper2.py DATA_FOLDER
python reproductions/paper2.py --train a.csv --test b.csv --target outcome
"""

import argparse
import time
from pathlib import Path

import pandas as pd
from _markdown import markdown
from sklearn.model_selection import StratifiedKFold, cross_val_score

import featrank as fr

# With Weka's habits, since the paper ran Weka.
METHODS = {
    "IG": "info_gain:missing=spread",
    "SYM": "symmetrical_uncertainty:missing=spread",
    "GR": "gain_ratio:missing=spread",
    "CHI": "chi2:missing=spread",
    "ReliefF": "relieff:ties=weka",
    "CFS": "cfs:missing=spread,independent=redundant",
}


def rank_and_select(X, y, method):
    """The ranks of all features, and the names that the paper's rule keeps."""
    if method.startswith("cfs"):  # a subset has no ranks, so take the order of forward search
        ranking = fr.rank(X, y, f"{method},n={X.shape[1]}", task="classification")
        return ranking.ranks, fr.select(X, y, method, task="classification").names
    ranking = fr.rank(X, y, method, task="classification")
    return ranking.ranks, list(X.columns[ranking.scores > 0])


def row(method, X, y, X_test, y_test):
    test_ranks, test_kept = rank_and_select(X_test, y_test, method)  # first, to warm up
    start = time.perf_counter()
    ranks, kept = rank_and_select(X, y, method)
    cells = {"features": len(kept), "S_R": f"{fr.measures.s_r(ranks, test_ranks):.3f}"}
    cells["selection ms"] = round(1000 * (time.perf_counter() - start))
    if not kept:
        return cells
    cells["Jaccard"] = fr.measures.jaccard([kept, test_kept], X.shape[1])

    columns, tree = [name for name in X if name in kept], fr.C45Classifier(min_gap=1e-5)
    folds = StratifiedKFold(min(10, y.value_counts().max()), shuffle=True, random_state=0)
    cells["cross-validated %"] = 100 * cross_val_score(tree, X[columns], y, cv=folds).mean()
    start = time.perf_counter()
    tree.fit(X[columns], y)
    cells["tree ms"] = round(1000 * (time.perf_counter() - start))
    cells["leaves/size"] = f"{tree.n_leaves_}/{tree.n_nodes_}"
    cells["test %"] = 100 * tree.score(X_test[columns], y_test)
    return cells


def table(X, y, X_test, y_test):
    if different := sorted(set(X.columns) ^ set(X_test.columns)):
        raise fr.InputError(f"Only one of the two files has the columns {different[:5]}.")
    rows = {name: row(method, X, y, X_test[X.columns], y_test) for name, method in METHODS.items()}
    order = ["features", "leaves/size", "cross-validated %", "test %", "S_R", "Jaccard"]
    return pd.DataFrame(rows, [*order, "selection ms", "tree ms"], dtype=object).T


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="?", help="the folder that holds COIL 2000")
    parser.add_argument("--train", type=Path, help="any file that featrank reads")
    parser.add_argument("--test", type=Path)
    parser.add_argument("--target", help="by default, a column named class, target or label")
    given = parser.parse_args(arguments)
    paths = [given.train, given.test]
    if given.data and not any(paths):
        paths = [given.data / f"coil2000_{side}.parquet" for side in ("train", "test")]
    if not all(paths):
        parser.error("give the data folder, or both --train and --test")
    try:
        (X, y), (X_test, y_test) = (fr.read(path, target=given.target) for path in paths)
        print(markdown(f"Table 1 on {paths[0].name}", table(X, y, X_test, y_test)))
    except fr.InputError as error:
        parser.error(str(error))
    commonest = y.mode()[0]
    print(
        f"Always answering {commonest} is right for {(y == commonest).mean():.2%} of the training "
        f"rows and {(y_test.astype(object) == commonest).mean():.2%} of the test rows. Features "
        "are selected once, before cross-validation, as in the paper."
    )


if __name__ == "__main__":
    main()
