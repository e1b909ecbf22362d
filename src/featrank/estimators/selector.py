"""`select` as a scikit-learn transformer, and any method as a `score_func`."""

import warnings
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import narwhals as nw
import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from featrank._data.frames import as_table
from featrank._docstrings import takes
from featrank._errors import InputError, check_keywords
from featrank._options import names_of
from featrank._options.studies import Cut, DesignOptions, FitOptions, StudyOptions, fit_options
from featrank.learners.table_input import TableInput
from featrank.methods import Method, as_method
from featrank.methods._parse import as_methods
from featrank.studies.selection import selection_of

_AS_GIVEN = {"accept_sparse": ("csc", "csr"), "dtype": None, "ensure_all_finite": False}


@takes(Cut, DesignOptions, StudyOptions)
@dataclass(eq=False, repr=False)
class Selector(SelectorMixin, TableInput, FitOptions, DesignOptions, Cut):
    """Keep the features that `featrank.select` chooses on the training rows.

    A table comes out as the kind of table that went in, with its columns' names, types and order.
    Its `groups` and `adjust` are best given as names of columns, which then follow the rows into
    any fold and are never kept. `fit` takes their values, and asks for those by default under
    scikit-learn's metadata routing. A grid search reaches the method's own options, as in
    `method__k`.

    Attributes
    ----------
    selection_ : featrank.Selection
        The whole result, with its explanation and any p-values.
    scores_ : ndarray of shape (n_features_in_,)
        Every feature's score. Larger is better. NaN for a column of the design.
    ranks_ : ndarray of shape (n_features_in_,)
        Every feature's rank. 1 is best.
    support_ : ndarray of bool, of shape (n_features_in_,)
        True for the features kept.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if they had any.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featrank import Selector
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> Selector("anova", k=2).fit_transform(X, y).columns.tolist()
    ['flavanoids', 'proline']
    """

    # Dropping the groups in silence would leak between the folds.
    __metadata_request__fit: ClassVar[dict[str, Any]] = {
        "groups": True,
        "adjust": True,
        "sample_weight": None,
    }

    method: Any = "auto"
    _: KW_ONLY
    task: str | None = None

    def set_params(self, **params: Any) -> Self:
        """As for any estimator. `method__k=3` also works where `method` is a key."""
        method = params.get("method", self.method)
        if isinstance(method, str) and any(name.startswith("method__") for name in params):
            params["method"] = as_method(method)
        return super().set_params(**params)

    def fit(self, X: Any, y: Any, groups: Any = None, **params: Any) -> Self:
        """Choose the features. `params` may hold `adjust` and `sample_weight`.

        Were that a named parameter, scikit-learn would expect a weight of 2 to act as two rows.
        That holds for scores, but in a test against chance a copy is no new evidence.
        """
        check_keywords(params, ["adjust", "sample_weight"])
        self._require(y)
        design = {name: getattr(self, name) for name in names_of(DesignOptions)}
        for name, values in (params | {"groups": groups}).items():
            if values is not None and design.get(name) is not None:
                raise InputError(f"{name} was given to both Selector and fit. Give it once.")
            design[name] = design.get(name) if values is None else values
        X = self._checked(X, reset=True)
        options = fit_options(self, task=self.task, **design)
        self.selection_ = chosen = selection_of(X, y, self.method, self, options, findings=False)
        features: Any = slice(None)
        if len(chosen.features) < self.n_features_in_:  # the others are the design's
            features = np.isin(as_table(X).names, chosen.features)
        self.scores_, self.ranks_ = np.full((2, self.n_features_in_), np.nan)
        self.support_ = np.zeros(self.n_features_in_, np.bool_)
        self.scores_[features], self.ranks_[features] = chosen.scores, chosen.ranks
        self.support_[features] = chosen.mask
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
        tags.input_tags.string = False
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


@dataclass(frozen=True, eq=False)
class _ScoreFunction:
    method: Method
    options: dict[str, Any]

    def __call__(self, X: Any, y: Any) -> np.ndarray:
        return self.method(X, y, **self.options)

    def __repr__(self) -> str:
        return f"score_func({str(self.method)!r})"


@takes(StudyOptions)
def score_func(method: Any = "auto", **options: Any) -> _ScoreFunction:
    """A method as a function `(X, y) -> scores`, for `SelectKBest` and `SelectPercentile`.

    A greedy method scores 1 over a feature's place in its order of picking, and 0 past its `n`.

    Returns
    -------
    callable
        A function `(X, y) -> scores`, which runs with these options.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.feature_selection import SelectKBest
    >>> from featrank import score_func
    >>> SelectKBest(score_func("knn:k=7"), k=3).fit_transform(*load_wine(return_X_y=True)).shape
    (178, 3)
    """
    return _ScoreFunction(as_methods([method], options.get("metric"))[0], options)
