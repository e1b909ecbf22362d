"""Nearest neighbours in which every row tied with the last one votes.

On tie-free data these equal scikit-learn's. On a few discrete features, where its choice among
equally near rows depends on their order, they do not.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from featrank._data.tables import ArrayTable
from featrank._data.target import as_weights
from featrank._errors import check_count
from featrank._kernels.learners.targets import as_targets
from featrank.learners.votes import votes


class _Neighbours(BaseEstimator):
    def __init__(self, k: int = 5) -> None:
        self.k = k

    def _keep(self, X: np.ndarray, y: np.ndarray, n_classes: int, sample_weight: Any) -> Self:
        check_count("k", self.k)
        weights = as_weights(sample_weight, ArrayTable(X))
        held = weights > 0
        self.train_ = np.array(X[held].T, order="C")
        self.targets_ = as_targets(y[held], weights[held], n_classes)
        return self

    def _means(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return votes(self.train_, X.T, np.array([X.shape[1]]), self.targets_, self.k)[0]


class NeighboursClassifier(ClassifierMixin, _Neighbours):
    """The class shares among the `k` nearest rows and any tied with them."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._keep(X, codes, len(self.classes_), sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        shares = self._means(X)
        if len(self.classes_) > 2:
            return shares
        return np.hstack([1 - shares, shares])[:, : len(self.classes_)]

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class NeighboursRegressor(RegressorMixin, _Neighbours):
    """The mean target of the `k` nearest rows and any tied with them."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._keep(X, y, 0, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return self._means(X)[:, 0]
