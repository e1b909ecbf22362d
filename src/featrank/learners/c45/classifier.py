"""The C4.5 decision tree as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._data.target import as_weights, per_row
from featrank._errors import InputError, check_count, check_limit, suggest
from featrank._kernels.c45.tree import TINY, TreeRules, predict, reachable
from featrank._text import inert
from featrank.learners.c45.columns import read_cells
from featrank.learners.c45.training import train
from featrank.learners.table_input import TableInput


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(ClassifierMixin, TableInput):
    """Quinlan's C4.5 decision tree, with the rules and defaults of Weka's J48.

    It splits by gain ratio, in two on a number and a branch a level on a category. A row that
    misses the value goes down every branch with a part of its weight. Text and categorical columns
    need no encoding, and a level that training did not know counts as missing.

    Parameters
    ----------
    confidence : float, default=0.25
        Above 0 and at most 0.5. Smaller values prune more.
    min_samples_leaf : int, default=2
        The rows that at least two branches of a split must hold.
    prune : bool, default=True
        Whether to prune by estimated errors. Splits that save no training error go either way.
    raise_subtrees : bool, default=True
        Whether pruning may replace a node by its heaviest child.
    min_gap : float, default=0.0
        Values no further apart than this are never parted. Weka's 1e-5 hides features of a
        small scale.
    categorical_features : list of names, positions or booleans, default=None
        Numeric columns whose numbers stand for levels.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels.
    n_leaves_ : int
        The number of leaves.
    n_nodes_ : int
        The number of all nodes, which is Weka's "size".
    depth_ : int
        The number of splits on the longest path.
    feature_importances_ : ndarray
        Each feature's share of the class entropy that the splits remove.

    Examples
    --------
    >>> from featrank import C45Classifier
    >>> model = C45Classifier().fit([[1], [2], [3], [4]], ["no", "no", "yes", "yes"])
    >>> print(model.export_text())
    x0 <= 2: no (2.0)
    x0 > 2: yes (2.0)
    """

    confidence: float = 0.25
    min_samples_leaf: int = 2
    prune: bool = True
    raise_subtrees: bool = True
    min_gap: float = 0.0
    categorical_features: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> C45Classifier:
        """Grow and prune the tree. Only the weights' proportions matter, and 0 leaves a row out."""
        table = self._table(X, reset=True)
        self._require(y)
        classes, labels = _classes(y, table)
        weights = as_weights(sample_weight, table)
        rules = self._rules(int(np.count_nonzero(np.bincount(labels, weights))))
        tree, levels = train(table, labels, weights, self._coded(table), rules, self.prune)
        used = tree.column[tree.n_branches > 0].tolist()
        self.classes_, self.tree_ = classes, tree
        self.n_nodes_, self.n_leaves_ = len(tree.first), len(tree.first) - len(used)
        self.depth_ = int(reachable(tree)[1][-1])
        self._names = {j: table.names[j] for j in used}
        self._levels = {j: levels[j] for j in used if j in levels}
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """The class rates in each row's leaf, blended over the branches where a cell is missing."""
        check_is_fitted(self, "tree_")
        table = self._table(X, reset=False)
        probabilities = np.zeros((table.n_rows, len(self.classes_)))
        cells = read_cells(table, self.tree_, self._levels)
        predict(self.tree_, cells, self._rates(), probabilities)
        return np.minimum(probabilities, 1, out=probabilities)  # a blend may round to just above

    def predict(self, X: Any) -> np.ndarray:
        """Each row's most probable class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self, "tree_")
        counts, parents = self.tree_.counts, self._parents()
        totals = counts.sum(axis=1)
        entropy = xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1)
        removed = entropy - np.bincount(parents, entropy[1:], len(entropy))
        removed = np.maximum(removed, 0) * (self.tree_.n_branches > 0)
        return np.bincount(self.tree_.column, removed, self.n_features_in_) / (removed.sum() or 1)

    def export_text(self) -> str:
        """The tree, a branch a line. A leaf shows its class, its weight and any it gets wrong."""
        check_is_fitted(self, "tree_")
        tree, likeliest = self.tree_, self._rates().argmax(axis=1)
        lines, waiting = [], [(0, -1, "")]
        while waiting:
            node, depth, test = waiting.pop()
            line = "|   " * depth + test
            if tree.n_branches[node]:
                branches = enumerate(self._tests(node), tree.first[node])
                waiting += reversed([(child, depth + 1, text) for child, text in branches])
            else:
                weight = tree.counts[node].sum()
                wrong = weight - tree.counts[node].max()
                errors = f"/{round(wrong, 2)}" if wrong > TINY else ""
                line += f": {self.classes_[likeliest[node]]} ({round(weight, 2)}{errors})"
            if line:
                lines.append(inert(line))
        return "\n".join(lines)

    def _tests(self, node: int) -> Iterator[str]:
        column = self.tree_.column[node]
        if column in self._levels:
            return (f"{self._names[column]} = {level}" for level in self._levels[column])
        threshold = f"{self.tree_.threshold[node]:.15g}"
        return (f"{self._names[column]} {sign} {threshold}" for sign in ("<=", ">"))

    def _parents(self) -> np.ndarray:
        """The parent of each node but the root."""
        return np.repeat(np.arange(self.n_nodes_), self.tree_.n_branches)

    def _rates(self) -> np.ndarray:
        """Each node's class rates. One that no row reached has its parent's."""
        counts = self.tree_.counts.copy()
        empty = np.flatnonzero(counts.sum(axis=1) < TINY)
        counts[empty] = counts[self._parents()[empty - 1]]
        return counts / counts.sum(axis=1, keepdims=True)

    def _rules(self, n_classes: int) -> TreeRules:
        check_count("min_samples_leaf", self.min_samples_leaf)
        confidence, min_gap = self.confidence, self.min_gap
        if not (isinstance(confidence, Real) and 0 < confidence <= 0.5):
            raise InputError(f"confidence must be above 0 and at most 0.5, not {confidence!r}.")
        if not (isinstance(min_gap, Real) and min_gap >= 0):
            raise InputError(f"min_gap must be 0 or more, not {min_gap!r}.")
        return TreeRules(
            min_rows=float(self.min_samples_leaf),
            min_gap=float(min_gap),
            n_classes=n_classes,
            confidence=float(confidence),
            z=-NormalDist().inv_cdf(confidence),
            raise_subtrees=bool(self.raise_subtrees),
        )

    def _coded(self, table: Table) -> np.ndarray:
        """`categorical_features` as a mask."""
        mask = np.zeros(table.n_columns, np.bool_)
        if self.categorical_features is None:
            return mask
        given = np.atleast_1d(np.asarray(self.categorical_features, object)).tolist()
        if len(given) == len(mask) and all(isinstance(item, bool | np.bool_) for item in given):
            return np.array(given)
        position_of = {name: j for j, name in enumerate(table.names)}
        for item in given:
            if isinstance(item, str) and item not in position_of:
                raise InputError(f"X has no column {item!r}.{suggest(item, table.names)}")
            position = position_of.get(item, item)
            if isinstance(position, bool) or position not in range(len(mask)):
                raise InputError(
                    f"categorical_features takes names, positions below {len(mask):,}, or one "
                    f"boolean for each column, not {item!r}."
                )
            mask[int(position)] = True
        return mask


def _classes(y: Any, table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The sorted labels and each row's position among them. Rows match by position."""
    if not isinstance(y, list | tuple):  # `per_row` keeps a NaN among a list's text
        y = np.asarray(y)
        y = y if y.ndim == 1 else column_or_1d(y, warn=True)
    labels, classes = pd.factorize(per_row(y, table, "y"), sort=True)
    if labels.min() < 0:
        raise InputError("y has missing labels (NaN). Drop those rows, or give them a class.")
    if classes.dtype.kind == "O":
        classes = pd.Series(classes).infer_objects().to_numpy()
    if classes.dtype.kind == "f":
        check_classification_targets(classes[labels])
    check_limit("y has {} classes", len(classes), budgets.MOST_CLASSES, "Merge rare ones.")
    return classes, labels.astype(np.uint32)
