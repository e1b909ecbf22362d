"""The final learners: what users may pass, their scikit-learn form, and their predictions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any

import numpy as np

from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._errors import InputError, check_choice, check_count, check_positive, listing
from featrank._parallel import check_interrupt
from featrank.methods._parse import _typed, split_outside_brackets
from featrank.studies.comparison import linear, nested
from featrank.studies.comparison.nested import Fold

# Each built-in learner's settings. Whole defaults take whole numbers, the others positive ones.
SETTINGS: dict[str, dict[str, Any]] = {
    "lr": {"C": 1.0},
    "nb": {"smoothing": 1e-9},
    "knn": {"k": 5},
    "adaboost": {"rounds": 50},
    "rf": {"trees": 100},
    "svm": {"C": 1.0, "degree": 1},
    "mlp": {"hidden": 16, "epochs": 200, "rate": 0.01},
    "c45": {"confidence": 0.25, "min_samples_leaf": 2},
}
CLASSIFIERS_ONLY = ("nb", "c45")
MOST_SETTINGS = 1000  # in one learner's grid
_LARGEST_COUNT = 10_000
_MOST_COPIES = 10**7


@dataclass(frozen=True, eq=False)
class Learner:
    """A built-in learner or a user's estimator, at one point of its grid."""

    name: str
    model: Any  # a key of SETTINGS, or an estimator
    fixed: dict[str, Any] = field(default_factory=dict)
    searched: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str | None:
        return self.model if isinstance(self.model, str) else None

    @property
    def settings(self) -> dict[str, Any]:
        return {**SETTINGS.get(self.key or "", {}), **self.fixed, **self.searched}

    def estimator(self, task: str, seed: int) -> Any:
        """An unfitted scikit-learn estimator, seeded wherever it was not."""
        from sklearn.base import clone

        if self.key is None:
            model = clone(self.model).set_params(**clone(self.settings, safe=False))
        else:
            build = _classifier if task == CLASSIFICATION else _regressor
            model = build(self.key, self.settings)
        unseeded = (name for name, value in model.get_params().items() if value is None)
        return model.set_params(
            **{name: seed % 2**32 for name in unseeded if name.endswith("random_state")}
        )

    def predictions(self, fold: Fold, sizes: Sequence[int]) -> Iterator[np.ndarray | Exception]:
        """For each size, the predictions as `nested` describes them, or the error that arose."""
        done = 0
        while done < len(sizes):
            try:
                left = sizes[done:]
                for predicted in self._nested(fold, left) or self._refitted(fold, left):
                    if not np.isfinite(predicted).all():
                        raise ValueError("its predictions are not all finite")
                    done += 1
                    yield predicted
            except CancelledError:
                raise
            except Exception as error:
                done += 1
                yield error

    def _nested(self, fold: Fold, sizes: Sequence[int]) -> nested.Predictions | None:
        settings, n_classes = self.settings, fold.n_classes
        n_coefficients = fold.ends[sizes[-1] - 1] * fold.targets.n_outputs
        match self.key:
            case "lr" if n_coefficients <= linear.MOST_COEFFICIENTS:
                return linear.regression(fold, sizes, settings["C"])
            case "svm" if n_classes and settings["degree"] == 1:
                return linear.support_vectors(fold, sizes, settings["C"])
            case "nb":
                return nested.naive_bayes(fold, sizes, **settings)
            case "knn":
                return nested.neighbours(fold, sizes, **settings)
            case "rf":
                return nested.forest(fold, sizes, **settings)
            case "adaboost" if n_classes:
                return nested.adaboost(fold, sizes, **settings)
            case "mlp":
                return nested.network(fold, sizes, **settings)
        return None

    def _refitted(self, fold: Fold, sizes: Sequence[int]) -> nested.Predictions:
        y = fold.y.astype(np.intp) if fold.n_classes else fold.y
        for size in sizes:
            check_interrupt()
            columns = fold.columns(size)
            model = self.estimator(CLASSIFICATION if fold.n_classes else REGRESSION, fold.seed)
            fit_weighted(model, fold.train[columns].T, y, fold.weights)
            yield _outputs(model, fold.test[columns].T, fold.n_classes)


def _classifier(key: str, settings: dict[str, Any]) -> Any:
    from sklearn import ensemble, linear_model, naive_bayes, neural_network, svm

    from featrank.estimators.c45 import C45Classifier
    from featrank.estimators.neighbours import NeighboursClassifier

    match key:
        case "lr":
            # scikit-learn 1.10 warns of any C that is passed, even its default.
            cost = {} if settings["C"] == 1 else settings
            return linear_model.LogisticRegression(**cost, tol=1e-6, max_iter=1000)
        case "nb":
            return naive_bayes.GaussianNB(var_smoothing=settings["smoothing"])
        case "knn":
            return NeighboursClassifier(**settings)
        case "adaboost":
            return ensemble.AdaBoostClassifier(n_estimators=settings["rounds"])
        case "rf":
            return ensemble.RandomForestClassifier(settings["trees"])
        case "svm" if settings["degree"] == 1:
            return svm.LinearSVC(C=settings["C"], dual=False, tol=1e-6)
        case "svm":
            return svm.SVC(kernel="poly", coef0=1, **settings)
        case "mlp":
            return neural_network.MLPClassifier(**_network(settings))
    return C45Classifier(**settings)


def _regressor(key: str, settings: dict[str, Any]) -> Any:
    from sklearn import compose, ensemble, linear_model, neural_network, preprocessing, svm

    from featrank.estimators.neighbours import NeighboursRegressor

    match key:
        case "lr":
            return linear_model.Ridge(alpha=1 / settings["C"])
        case "knn":
            return NeighboursRegressor(**settings)
        case "adaboost":
            return ensemble.GradientBoostingRegressor(
                n_estimators=settings["rounds"], max_depth=1, learning_rate=0.5
            )
        case "rf":
            return ensemble.RandomForestRegressor(settings["trees"], max_features=1 / 3)
        case "svm" if settings["degree"] == 1:
            loss = "squared_epsilon_insensitive"
            model = svm.LinearSVR(C=settings["C"], epsilon=0.1, loss=loss, dual=False)
        case "svm":
            model = svm.SVR(kernel="poly", coef0=1, **settings)
        case _:
            model = neural_network.MLPRegressor(**_network(settings))
    return compose.TransformedTargetRegressor(model, transformer=preprocessing.StandardScaler())


def _network(settings: dict[str, Any]) -> dict[str, Any]:
    return {
        "hidden_layer_sizes": (settings["hidden"],),
        "learning_rate_init": settings["rate"],
        "max_iter": settings["epochs"],
        "n_iter_no_change": settings["epochs"],
    }


def fit_weighted(model: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Any:
    """Fit with weights: as such where the model takes them, or else as copies of rows."""
    from sklearn.utils.validation import has_fit_parameter

    if (weights == 1).all():
        return model.fit(X, y)
    steps = getattr(model, "steps", None)
    prefix, last = (f"{steps[-1][0]}__", steps[-1][1]) if steps else ("", model)
    if has_fit_parameter(getattr(last, "regressor", last), "sample_weight"):
        return model.fit(X, y, **{f"{prefix}sample_weight": weights})
    copies = weights.astype(np.intp)
    if (copies != weights).any() or copies.sum() > _MOST_COPIES:
        raise InputError("it takes no sample_weight, so weights must be small whole numbers")
    return model.fit(X.repeat(copies, axis=0), y.repeat(copies))


def _outputs(model: Any, X: np.ndarray, n_classes: int) -> np.ndarray:
    # With two classes a margin keeps the order that saturated chances lose.
    responses = ("decision_function", "predict_proba")[:: 1 if n_classes == 2 else -1]
    for response in responses if n_classes else ():
        if hasattr(model, response):
            found = np.asarray(getattr(model, response)(X), np.float64).reshape(len(X), -1)
            if n_classes > 2 and found.shape[1] != n_classes:
                raise ValueError(f"{response} must give one column a class")
            return found[:, -1:] if n_classes == 2 else found
    predicted = np.asarray(model.predict(X), np.float64).reshape(len(X), 1)
    return 1.0 * (predicted == np.arange(n_classes)) if n_classes > 2 else predicted


def named(given: Any, what: str) -> list[tuple[str | None, Any]]:
    """One item, a list or a dict by name, as (name, item) pairs. A list's names are None."""
    if isinstance(given, Mapping):
        pairs: list[tuple[str | None, Any]] = [(str(name), item) for name, item in given.items()]
    elif isinstance(given, str) or hasattr(given, "fit") or not isinstance(given, Iterable):
        pairs = [(None, given)]
    else:
        pairs = [(None, item) for item in given]
    if not pairs:
        raise InputError(f"{what} is empty. Name at least one, or leave it out for the defaults.")
    return pairs


def as_learners(given: Any, grid: Any, task: str) -> list[Learner]:
    """Every learner at every point of its grid, those of one name in a row."""
    bases: dict[str, tuple[Any, dict[str, Any]]] = {}
    for name, item in named(given, "learners"):
        spelled, model, values = _read(item, task)
        if (name := name or spelled) in bases:
            raise InputError(f"The learner {name!r} is listed twice. Name each, in a dict.")
        bases[name] = model, values
    if not isinstance(grid or {}, Mapping):
        raise InputError("grid must map a learner's name to its settings: {'knn': {'k': [3, 9]}}.")
    for name, values in (grid or {}).items():
        kin = [n for n, (model, _) in bases.items() if name in (_kind(model), model)]
        for match in [name] if name in bases else kin or [name]:
            check_choice("learner in grid", match, bases)
            if not isinstance(values, Mapping):
                raise InputError(f"grid[{name!r}] must map settings to lists of values.")
            bases[match][1].update(values)
    return [found for name, base in bases.items() for found in _expanded(name, *base)]


def _kind(model: Any) -> str:
    return type(model).__name__


def _read(item: Any, task: str) -> tuple[str, Any, dict[str, Any]]:
    """The name, the key or estimator, and the values to try for each setting."""
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping):
        name, model, values = _read(item[0], task)
        return name, model, {**values, **item[1]}
    if not isinstance(item, str):
        model = item() if isinstance(item, type) else item
        _check_estimator(model, task)
        return " ".join(repr(model).split()), model, {}
    key, _, text = item.partition(":")
    key = key.strip().lower()
    check_choice("learner", key, SETTINGS)
    if task == REGRESSION and key in CLASSIFIERS_ONLY:
        raise InputError(f"The task is regression, which the learner {key} cannot do.")
    options = [option.replace(" ", "") for option in split_outside_brackets(text, ",")]
    pairs = (option.partition("=") for option in options)
    values = {name: list(map(_typed, tried.split("+"))) for name, _, tried in pairs}
    return f"{key}:{','.join(options)}" if options else key, key, values


def _check_estimator(model: Any, task: str) -> None:
    from sklearn.base import is_classifier, is_regressor

    if not all(hasattr(model, name) for name in ("fit", "predict", "get_params")):
        raise InputError(
            f"A learner is {listing(SETTINGS, 8)} or a scikit-learn estimator, not {model!r}."
        )
    if hasattr(model, "__sklearn_tags__") and (
        is_classifier(model) if task == REGRESSION else is_regressor(model)
    ):
        raise InputError(f"The task is {task}, which the learner {model!r} cannot do.")


def _expanded(name: str, model: Any, values: dict[str, Any]) -> list[Learner]:
    known = SETTINGS[model] if isinstance(model, str) else model.get_params()
    lists = {}
    for setting, tried in values.items():
        check_choice(f"setting of {name}", setting, known)
        several = isinstance(tried, list | tuple | range | np.ndarray)
        if several and not 0 < len(tried) <= MOST_SETTINGS:
            raise InputError(f"{name} needs from 1 to {MOST_SETTINGS:,} values for {setting}.")
        lists[setting] = [
            value.item() if isinstance(value, np.generic) else value
            for value in (tried if several else [tried])
        ]
        for value in lists[setting] if isinstance(model, str) else ():
            if isinstance(known[setting], int):
                check_count(f"{setting} of {model}", value, most=_LARGEST_COUNT)
            else:
                check_positive(f"{setting} of {model}", value)
    if (count := prod(map(len, lists.values()))) > MOST_SETTINGS:
        raise InputError(
            f"The grid of {name} has {count:,} points; the limit is {MOST_SETTINGS:,}."
        )
    fixed = {setting: tried[0] for setting, tried in lists.items() if len(tried) == 1}
    searched = {setting: tried for setting, tried in lists.items() if len(tried) > 1}
    points = (dict(zip(searched, point, strict=True)) for point in product(*searched.values()))
    return [Learner(name, model, fixed, point) for point in points]
