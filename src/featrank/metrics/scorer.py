"""Any scikit-learn scorer as a metric: the slow, general path."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from featrank import _adapter
from featrank._adapter import CHANCES, MARGINS, NUMBERS, Predictions
from featrank._errors import InputError, suggest
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws, Sample
from featrank.metrics.base import Metric
from featrank.metrics.compiled import rarer_class


class Scorer(Metric):
    """The scorer is called for each fold, with a stand-in that holds the model's predictions."""

    compiled = False

    def __init__(self, given: Any, others: Iterable[str]) -> None:
        from sklearn.metrics import check_scoring, get_scorer_names

        if not (callable(given) or (isinstance(given, str) and given in get_scorer_names())):
            raise InputError(
                f"Unknown metric {given!r}.{suggest(str(given), [*others, *get_scorer_names()])} "
                f"Choose from {', '.join(others)}, or give a scikit-learn scorer or its name."
            )
        try:
            self._scorer = check_scoring(scoring=given)
        except ValueError as error:
            raise InputError(str(error)) from error
        self._by_name = isinstance(given, str)
        self.name = given if self._by_name else _adapter.name_of(given)

    def row_sums(
        self, draw: Draws, tests: Sequence[Sample], models: Sequence[Predictions]
    ) -> np.ndarray:
        labels = np.array(draw.classes)
        if self._by_name and draw.n_classes == 2 and 1 not in draw.classes:
            labels = 1 * (np.arange(2) == rarer_class(draw))  # as "f1" asks for the label 1
        ends, sums = np.cumsum([len(test.y) for test in tests]), np.zeros((len(models), len(tests)))
        for t in np.flatnonzero(self.row_counts(draw, tests)).tolist():
            _, y, weights = tests[t]
            rows = np.arange(ends[t] - len(y), ends[t])[:, None]
            y = labels[y.astype(np.intp)] if draw.n_classes else y
            for m, model in enumerate(models):
                check_interrupt()
                scorer = partial(self._scorer, _stand_in(model, labels))
                try:
                    sums[m, t] = _adapter.call(scorer, rows, y, weights)
                except (ValueError, TypeError, AttributeError) as error:
                    message = f"The metric {self.name} cannot score this: {error}"
                    raise InputError(message) from error
        return sums


def _stand_in(model: Predictions, labels: np.ndarray) -> Any:
    """A fitted estimator whose `X` is a column of row numbers."""
    values, order = model.values, labels.argsort()
    fitted, responses = _blank(model.scale == NUMBERS)(), {"predict": values[:, 0]}
    if model.scale != NUMBERS:
        fitted.classes_ = labels[order]
        margins = (values[:, order] - 0.5 * (model.scale == CHANCES)).clip(-1e100, 1e100)
        responses["decision_function"] = margins[:, 1] if len(labels) == 2 else margins
        decided = values.argmax(axis=1) if model.labels is None else model.labels
        responses["predict"] = labels[decided]
        if model.scale != MARGINS:
            responses["predict_proba"] = model.chances()[:, order]
    for name, answers in responses.items():
        setattr(fitted, name, lambda X, answers=answers: answers[X[:, 0]])
        getattr(fitted, name).__name__ = name  # by which scikit-learn tells them apart
    return fitted


@cache
def _blank(numeric: bool) -> type:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    return type("Model", (RegressorMixin if numeric else ClassifierMixin, BaseEstimator), {})
