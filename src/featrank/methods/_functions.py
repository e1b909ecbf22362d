"""Plain functions as methods."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank import _adapter
from featrank._errors import InputError
from featrank.methods._base import BOTH_TASKS, ColumnMethod, Dataset, Method, TableMethod


@dataclass(frozen=True)
class _Wrapped(Method):
    function: Any

    tasks = BOTH_TASKS

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(f"Pass a function (X, y) -> scores, not {self.function!r}.")

    def __str__(self) -> str:
        return _adapter.name_of(self.function)

    def scale(self, task: str) -> str:
        return str(self)

    def score_features(self, data: Dataset) -> Any:
        answer = _adapter.call(self.function, data.X, data.y, data.weights)
        return answer[0] if isinstance(answer, tuple) else answer


@dataclass(frozen=True)
class Function(_Wrapped, TableMethod):
    """A function `(X, y) -> scores` that was passed bare, and so may look at all columns."""

    key, sparse = "function", True


@dataclass(frozen=True)
class Univariate(_Wrapped, ColumnMethod):
    """A function that scores each column by itself, such as scikit-learn's `f_classif`.

    Unlike a bare function, it gets p-values and so `fdr`, and runs out of core. It is called with a
    few columns at a time, from several threads. A constant column is not passed, and ranks last.

    Parameters
    ----------
    function : callable
        `(X, y) -> scores`, where larger is better and NaN ranks last. Of a tuple, the first item
        counts. `X` holds floats, with categories as codes and missing cells as NaN, and classes are
        0, 1, ... Weights go to its `sample_weight` if it has one, and else become copies of rows.
    sparse : bool, default=False
        Pass `X` as a SciPy sparse matrix, so that the work grows only with the non-zeros.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.feature_selection import f_classif
    >>> from featrank import select
    >>> from featrank.methods import Univariate
    >>> select(*load_iris(return_X_y=True), Univariate(f_classif), fdr=0.05).names
    ['x2', 'x3', 'x0', 'x1']
    """

    sparse: bool = False

    key = "univariate"

    def score_features(self, data: Dataset) -> Any:
        # Functions such as f_classif would warn of a constant column again in every shuffle.
        X, scores = data.X, np.full(data.X.shape[1], np.nan)
        spread = (X.max(axis=0) - X.min(axis=0)).toarray() if self.sparse else np.ptp(X, axis=0)
        if (varies := spread.ravel() != 0).all():
            return super().score_features(data)
        if varies.any():
            answer = super().score_features(data._replace(X=X[:, varies]))
            scores[varies] = self._checked(answer, int(varies.sum())).values[0]
        return scores
