"""C4.5 against Weka's J48, which grows the same tree, and scikit-learn's, which does not prune."""

from __future__ import annotations

import _weka
import pandas as pd
from _harness import DATA, faster, gaussian, real, seconds, show
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from featrank import C45Classifier


def against_weka():
    for name, target in [("internet_ads", 5), ("adult", 2), ("madelon", 2)]:
        X, y = real(name)
        theirs = _weka.run("classifiers.trees.J48", X, y, repeats=2).seconds
        ours = seconds(lambda X=X, y=y: C45Classifier().fit(X, y))
        yield faster(f"C4.5 on {name}", ours, "Weka's J48", theirs, target)


def tables():
    for shape in [(200, 30), (200, 20_000), (50_000, 20)]:
        yield "{:,} x {:,}".format(*shape), *gaussian(*shape)
    yield "5,000 x 100, 10 classes", *gaussian(5000, 100, 10)
    if DATA.is_dir():
        X, y = real("basehock")
        yield "basehock, sparse", sparse.csc_array(X.to_numpy()), y
        X, y = real("adult")
        yield "adult, one-hot", pd.get_dummies(X), y


def rows():
    if DATA.is_dir() and _weka.available():
        yield from against_weka()
    peer = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    for name, X, y in tables():
        ours = seconds(lambda X=X, y=y: C45Classifier().fit(X, y))
        theirs = seconds(lambda X=X, y=y: peer.fit(X, y), repeats=2, warm=False)
        yield faster(f"C4.5 on {name}", ours, "`DecisionTreeClassifier`", theirs, 2)


if __name__ == "__main__":
    show(rows())
