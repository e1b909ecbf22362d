"""`select` as a scikit-learn transformer, and any method as a `score_func`."""

from __future__ import annotations

import warnings
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, Unpack

import narwhals as nw
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from featrank._errors import InputError
from featrank.methods import Method, as_method
from featrank.studies._job import Options, prepare
from featrank.studies.selection import Cut, select_job

_AS_GIVEN = {"accept_sparse": ("csc", "csr"), "dtype": None, "ensure_all_finite": False}


class Selector(SelectorMixin, BaseEstimator):
    """Keep the features that `featrank.select` chooses on the training rows.

    The parameters are those of `featrank.select`. A table comes out as the kind of table that went
    in, with its columns' names, types and order. `fit` takes `groups`, and asks for them by default
    under scikit-learn's metadata routing.

    Attributes
    ----------
    selection_ : featrank.Selection
        The whole result, with its explanation and any p-values.
    scores_, ranks_ : ndarray of shape (n_features_in_,)
    support_ : ndarray of bool, of shape (n_features_in_,)
    n_features_in_ : int
    feature_names_in_ : ndarray of str, if the columns had names

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> Selector("anova", k=2).fit_transform(X, y).columns.tolist()
    ['flavanoids', 'proline']
    """

    # Dropping the groups in silence would leak between the folds.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {"groups": True, "sample_weight": None}

    def __init__(
        self,
        method: Any = "auto",
        *,
        k: int | str | None = None,
        fraction: float | None = None,
        threshold: float | None = None,
        min_frequency: float | None = None,
        probes: int | bool | None = None,
        fdr: float | None = None,
        fwer: float | None = None,
        min_gain: float | None = None,
        one_per_group: bool = False,
        n_resamples: int = 100,
        max_permutations: int | None = None,
        cv: Any = None,
        task: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.method = method
        self.k = k
        self.fraction = fraction
        self.threshold = threshold
        self.min_frequency = min_frequency
        self.probes = probes
        self.fdr = fdr
        self.fwer = fwer
        self.min_gain = min_gain
        self.one_per_group = one_per_group
        self.n_resamples = n_resamples
        self.max_permutations = max_permutations
        self.cv = cv
        self.task = task
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Choose the features. `params` may hold `sample_weight`.

        It is not a named parameter because scikit-learn then expects a weight of 2 to act as two
        rows. That holds for scores, but in a test against chance a copy is no new evidence.
        """
        sample_weight = params.pop("sample_weight", None)
        for name in params:
            raise TypeError(f"Unexpected keyword argument {name!r}.")
        method = as_method(self.method)
        cut = Cut(**{option.name: getattr(self, option.name) for option in fields(Cut)})
        if y is None:
            raise InputError("Selector requires y to be passed, but the target y is None.")
        options: Options = {
            "cv": self.cv,
            "groups": groups,
            "sample_weight": sample_weight,
            "task": self.task,
            "random_state": self.random_state,
            "n_jobs": self.n_jobs,
            "progress": False,
        }
        job = prepare(self._checked(X, reset=True), y, options, keep_sorted=cut.repeats(method))
        self.selection_ = select_job(job, method, cut, findings=False)
        self.scores_, self.ranks_ = self.selection_.scores, self.selection_.ranks
        self.support_ = self.selection_.mask
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns of `X`."""
        check_is_fitted(self)
        X, columns = self._checked(X, reset=False), np.flatnonzero(self.support_)
        if not len(columns):
            warnings.warn(f"No features were selected. {self.selection_.explanation}", stacklevel=2)
        if hasattr(X, "iloc"):
            return X.iloc[:, columns]
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        if isinstance(frame, nw.DataFrame):
            return frame.select([frame.columns[j] for j in columns]).to_native()
        return X[:, columns]

    def _checked(self, X: Any, reset: bool) -> Any:
        if hasattr(X, "iloc") or isinstance(nw.from_native(X, pass_through=True), nw.DataFrame):
            if len(X.shape) == 2:
                return validate_data(self, X, skip_check_array=True, reset=reset)
        elif isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U":
            X = np.asarray(X, dtype=object)  # or numbers beside text would become text
        X = validate_data(self, X, reset=reset, ensure_min_samples=1 + reset, **_AS_GIVEN)
        if X.dtype.kind == "O":
            with suppress(ValueError):  # text is fine, but containers raise scikit-learn's error
                X[:1].astype(np.float64)
        return X

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@dataclass(frozen=True, eq=False)
class _ScoreFunction:
    method: Method
    options: Options

    def __call__(self, X: Any, y: Any) -> np.ndarray:
        job = prepare(X, y, self.options)
        method = as_method(self.method, job.target.task)
        scores = job.engine.score([method], job.draw)[0]
        if scores.picks is None:
            return scores.values[0]
        return np.divide(
            1, scores.picks[0], out=np.zeros(job.table.n_columns), where=scores.picks[0] > 0
        )

    def __repr__(self) -> str:
        return f"score_func({str(self.method)!r})"


def score_func(method: Any = "auto", **options: Unpack[Options]) -> _ScoreFunction:
    """A method as a function `(X, y) -> scores`, for `SelectKBest` and `SelectPercentile`.

    A greedy method scores 1 over a feature's place in its order of picking, and 0 past its `n`.

    >>> from sklearn.datasets import load_wine
    >>> from sklearn.feature_selection import SelectKBest
    >>> SelectKBest(score_func("knn:k=7"), k=3).fit_transform(*load_wine(return_X_y=True)).shape
    (178, 3)
    """
    return _ScoreFunction(as_method(method), {"progress": False, **options})
