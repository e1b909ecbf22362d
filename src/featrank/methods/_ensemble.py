"""Several methods' scores combined into one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._engine.method import Scores
from featrank._errors import InputError, check_choice
from featrank._order import mean_ranks
from featrank._resampling.draws import Draws
from featrank._text import split_outside_brackets
from featrank.methods._base import BOTH_TASKS, Method, register
from featrank.methods._parse import as_method, with_metric
from featrank.methods._univariate.crossvalidated import CrossValidated

_DEFAULT_MEMBERS = {
    CLASSIFICATION: ("lr", "nb", "knn", "adaboost", "rf", "svm", "mlp"),
    REGRESSION: ("lr", "knn", "adaboost", "rf"),
}
_AVERAGES: dict[str, Callable[..., np.ndarray]] = {
    "median": np.median,
    "mean": np.mean,
    "max": np.max,
    "rank": np.mean,
}
_BY_RANK = "mean rank share"


@register("ensemble")
@dataclass(frozen=True)
class Ensemble(CrossValidated):
    """The median score of the seven classifiers, or of any methods.

    Members on different scales are always combined by rank, as a share that runs from 0 for the
    worst feature to 1 for the best.

    Parameters
    ----------
    members : list of methods or str, optional
        As text, their keys are joined by "+", with options in brackets: "lr+(knn:k=7)".
    aggregate : {"median", "mean", "max", "rank"}, default="median"
        "rank" is the mean rank.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import Ensemble
    >>> rank(*load_iris(return_X_y=True), Ensemble(["lr", "nb"], "mean")).top(2)
    ['x3', 'x2']
    """

    members: Any = None
    aggregate: Literal["median", "mean", "max", "rank"] = "median"
    tasks = BOTH_TASKS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("aggregate", self.aggregate, _AVERAGES)
        members = self.members
        if members is not None:
            if not isinstance(members, list | tuple):
                members = split_outside_brackets(str(members), "+")
            if not members:
                raise InputError("An ensemble needs at least one member.")
            object.__setattr__(self, "members", tuple(map(as_method, members)))

    def for_task(self, task: str) -> Method:
        given = map(as_method, self.members or _DEFAULT_MEMBERS[task])
        members = (with_metric(one, getattr(one, "metric", None) or self.metric) for one in given)
        return replace(self, members=[as_method(member, task) for member in members])

    def parts(self) -> tuple[Method, ...]:
        return self.members or ()

    @property
    def per_column(self) -> bool:
        members = self.members or ()
        task = CLASSIFICATION if all(CLASSIFICATION in m.tasks for m in members) else REGRESSION
        if any(getattr(member, "metric", None) == "r2" for member in members):
            task = REGRESSION
        return self.scale(task) != _BY_RANK and all(member.per_column for member in members)

    @property
    def quick(self) -> bool:  # type: ignore[override]
        return all(member.quick for member in self.parts())

    def scale(self, task: str) -> str:
        scales = {member.scale(task) for member in self.parts()} or {super().scale(task)}
        greedy = any(member.greedy for member in self.parts())
        return _BY_RANK if self.aggregate == "rank" or len(scales) > 1 or greedy else scales.pop()

    def combine(self, parts: Sequence[Scores], draws: Draws, details: bool) -> Scores:
        values = np.stack([part.merits for part in parts])
        by_rank = self.scale(draws.task) == _BY_RANK
        if by_rank:
            values = 1 - (mean_ranks(values) - 1) / max(values.shape[-1] - 1, 1)
        shown = {}
        if details:
            for member, part in zip(self.members, parts, strict=True):
                shared = getattr(member, "metric", None) == self.metric is not None
                name = str(replace(member, metric=None) if shared else member)
                shown[name] = part.values[0]
            if not by_rank and all("spread" in part.details for part in parts):
                shown["spread"] = np.median([part.details["spread"] for part in parts], axis=0)
        return Scores(_AVERAGES[self.aggregate](values, axis=0), details=shown)
