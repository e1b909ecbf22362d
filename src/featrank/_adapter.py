"""The one adapter for a user's estimators and functions: checks, seeds, weights and outputs."""

from __future__ import annotations

import inspect
from typing import Any, NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.target import REGRESSION
from featrank._errors import InputError

NUMBERS, CHANCES, LOG_ODDS, MARGINS = "numbers", "chances", "log-odds", "margins"


class Predictions(NamedTuple):
    """What a model says of some rows."""

    values: np.ndarray  # (rows, classes). A number, or the second of two classes, may stand alone
    scale: str
    labels: np.ndarray | None = None  # the classes that it predicts, if not simply the likeliest

    def take(self, rows: Any) -> Predictions:
        labels = None if self.labels is None else self.labels[rows]
        return Predictions(self.values[rows], self.scale, labels)

    def widened(self, trained: np.ndarray, n_classes: int) -> Predictions:
        """With a column for every class, from a model that knows the classes `trained`."""
        values, chances = self.values, self.scale == CHANCES
        if n_classes and values.shape[1] == 1:
            values = np.hstack([chances - values, values])
        if len(trained) < n_classes:
            known, values = values, np.full((len(values), n_classes), 0.0 if chances else -np.inf)
            values[:, trained] = known
        labels = None if self.labels is None else trained[self.labels]
        return Predictions(values, self.scale, labels)

    def chances(self) -> np.ndarray:
        """Rows that sum to 1. Near the boundary, a margin estimates 2p - 1."""
        from scipy.special import expit

        slope = 2 if self.scale == MARGINS else 1
        chances = self.values.clip(0, 1) if self.scale == CHANCES else expit(slope * self.values)
        return (chances + 1e-300) / (chances + 1e-300).sum(axis=1, keepdims=True)


def name_of(model: Any) -> str:
    """A function's name, or else an object's text on one line."""
    inner = getattr(model, "func", model) if callable(model) else model  # through a partial
    plain = type(inner).__name__ if type(inner).__repr__ is object.__repr__ else repr(inner)
    return str(getattr(inner, "__name__", None) or " ".join(plain.split()))


def check_estimator(model: Any, task: str) -> None:
    from sklearn.base import is_classifier, is_regressor

    if not all(hasattr(model, name) for name in ("fit", "predict", "get_params")):
        raise InputError(
            f"{name_of(model)} cannot predict as a scikit-learn estimator does, so it cannot be "
            "scored. Pass a classifier, a regressor or a key such as 'knn'."
        )
    wrong_kind = is_classifier if task == REGRESSION else is_regressor
    if hasattr(model, "__sklearn_tags__") and wrong_kind(model):
        raise InputError(f"The task is {task}, which {name_of(model)} cannot do.")


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy, with the seed wherever it had none."""
    from sklearn.base import clone

    model = clone(model)
    unset = (n for n, v in model.get_params().items() if v is None and n.endswith("random_state"))
    return model.set_params(**dict.fromkeys(unset, seed % 2**32))


def renumbered(y: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes that some training rows hold, and their target as those classes' positions."""
    return np.unique(y.astype(np.intp), False, True) if n_classes else (np.empty(0, np.intp), y)


def fit(model: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
    """Fit `model`. A pipeline's last step gets the weights, and so does any that asks for them."""
    from sklearn import config_context

    # That setting is a thread's own, so following it would make results depend on n_jobs.
    with config_context(enable_metadata_routing=False):
        call(model, X, y, weights)
    return model


def call(given: Any, X: Any, y: np.ndarray, weights: np.ndarray) -> Any:
    """A function, or an estimator's `fit`, of `(X, y)`. One that takes no weights gets copies."""
    function = getattr(given, "fit", given)
    if (weights == 1).all():
        return function(X, y)
    if names := _weight_keywords(given):
        return function(X, y, **dict.fromkeys(names, weights))
    if (weights % 1).any() or weights.sum() > budgets.MOST_COPIES:
        raise InputError(
            f"{name_of(given)} takes no sample_weight, so weights must be small whole numbers."
        )
    rows = np.arange(len(y)).repeat(weights.astype(np.intp))
    return function(X[rows], y[rows])


def _weight_keywords(model: Any) -> list[str]:
    if getattr(model, "regressor", None) is not None:  # a transformed target passes them on
        return _weight_keywords(model.regressor)
    if not hasattr(model, "steps"):
        taken = inspect.signature(getattr(model, "fit", model)).parameters
        return ["sample_weight"] if "sample_weight" in taken else []
    from sklearn.utils.metadata_routing import get_routing_for_object

    *early, last = model.steps
    if not _weight_keywords(last[1]):
        return []
    asking = [s for s in early if get_routing_for_object(s[1]).consumes("fit", ["sample_weight"])]
    return [f"{name}__{key}" for name, step in [*asking, last] for key in _weight_keywords(step)]


def predict(
    model: Any, X: np.ndarray, n_classes: int, *, margins: bool = False, labels: bool = False
) -> Predictions:
    """The chances of the classes 0, 1, ... that `model` was fitted on, or else what it has.

    With `margins` those come first: they keep the order that saturated chances lose. With `labels`,
    the classes that it predicts come too.
    """
    responses = [("predict_proba", CHANCES), ("decision_function", MARGINS)] if n_classes else []
    for response, scale in reversed(responses) if margins else responses:
        if hasattr(model, response):
            values = np.asarray(getattr(model, response)(X), np.float64).reshape(len(X), -1)
            if n_classes > 2 and values.shape[1] != n_classes:
                raise ValueError(f"{response} must give one column a class")
            decided = np.ravel(model.predict(X)).astype(np.intp) if labels else None
            return Predictions(values, scale, decided)
    values = np.asarray(model.predict(X), np.float64).reshape(len(X), 1)
    decided = values[:, 0].astype(np.intp) if labels and n_classes else None
    if n_classes > 2:
        values = 1.0 * (values == np.arange(n_classes))
    return Predictions(values, CHANCES if n_classes else NUMBERS, decided)
