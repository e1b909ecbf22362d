"""The one set of metrics: for single-variable models, for a user's estimator and for subsets."""

from typing import Any

from featrank._data.target import CLASSIFICATION
from featrank._errors import InputError
from featrank.metrics.base import Metric
from featrank.metrics.compiled import AUC, AveragePrecision, BalancedAccuracy, PooledAUC, RSquared
from featrank.metrics.scorer import Scorer

METRICS: dict[str, Metric] = {
    "auc": AUC(),
    "roc_auc": AUC(),
    "average_precision": AveragePrecision(),
    "balanced_accuracy": BalancedAccuracy(),
    "pooled_auc": PooledAUC(),
    "r2": RSquared(),
}


def as_metric(given: Any, task: str | None = None) -> Metric:
    """A key, a scikit-learn scorer or its name, or None for the default, as a metric."""
    if given is None:
        given = "auc" if task == CLASSIFICATION else "r2"
    if not (isinstance(given, str) and given in METRICS):
        return Scorer(given, METRICS)
    if task not in (None, METRICS[given].task):
        raise InputError(
            f"The metric {given} is for {METRICS[given].task}, but the task is {task}."
        )
    return METRICS[given]
