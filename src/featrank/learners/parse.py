"""From whatever users pass as learners to a `Learner` for each point of each grid."""

from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._adapter import check_estimator, name_of
from featrank._errors import InputError, check_choice, check_count, check_limit, check_positive
from featrank._text import split_outside_brackets, typed
from featrank.learners.base import EstimatorLearner, Learner
from featrank.learners.bayes import BayesLearner
from featrank.learners.linear import LinearLearner, SVMLearner
from featrank.learners.neighbours import NeighboursLearner
from featrank.learners.network import NetworkLearner
from featrank.learners.trees import C45Learner, ForestLearner, StumpsLearner

_BUILT_IN = (
    LinearLearner,
    BayesLearner,
    NeighboursLearner,
    StumpsLearner,
    ForestLearner,
    SVMLearner,
    NetworkLearner,
    C45Learner,
)
LEARNERS: dict[Any, type[Learner]] = {learner.key: learner for learner in _BUILT_IN}


def as_learner(model: Any, settings: dict[str, Any], **labels: Any) -> Learner:
    """A key or an estimator, with those of some settings that it has."""
    if not isinstance(model, str):
        return EstimatorLearner(model, settings, **labels)
    check_choice("learner", model, LEARNERS)
    own = {name: settings.get(name, usual) for name, usual in LEARNERS[model]().settings.items()}
    return LEARNERS[model](**own, **labels)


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
        kin = [n for n, (model, _) in bases.items() if name in (type(model).__name__, model)]
        for match in [name] if name in bases else kin or [name]:
            check_choice("learner in grid", match, bases)
            if not isinstance(values, Mapping):
                raise InputError(f"grid[{name!r}] must map settings to lists of values.")
            bases[match][1].update(values)
    return [found for name, base in bases.items() for found in _expanded(name, *base)]


def _read(item: Any, task: str) -> tuple[str, Any, dict[str, Any]]:
    """The name, the key or estimator, and the values to try for each setting."""
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Mapping):
        name, model, values = _read(item[0], task)
        return name, model, {**values, **item[1]}
    if not isinstance(item, str):
        model = item() if isinstance(item, type) else item
        check_estimator(model, task)
        return name_of(model), model, {}
    key, _, text = item.partition(":")
    key = key.strip().lower()
    check_choice("learner", key, LEARNERS)
    if task not in LEARNERS[key].tasks:
        raise InputError(f"The task is {task}, which the learner {key} cannot do.")
    options = [option.replace(" ", "") for option in split_outside_brackets(text, ",")]
    pairs = (option.partition("=") for option in options)
    values = {name: list(map(typed, tried.split("+"))) for name, _, tried in pairs}
    return f"{key}:{','.join(options)}" if options else key, key, values


def _expanded(name: str, model: Any, values: dict[str, Any]) -> list[Learner]:
    known = LEARNERS[model]().settings if isinstance(model, str) else model.get_params()
    lists = {}
    for setting, tried in values.items():
        check_choice(f"setting of {name}", setting, known)
        several = isinstance(tried, list | tuple | range | np.ndarray)
        if several and not 0 < len(tried) <= budgets.MOST_SETTINGS:
            raise InputError(
                f"{name} needs from 1 to {budgets.MOST_SETTINGS:,} values for {setting}."
            )
        lists[setting] = [
            value.item() if isinstance(value, np.generic) else value
            for value in (tried if several else [tried])
        ]
        for value in lists[setting] if isinstance(model, str) else ():
            if isinstance(known[setting], int):
                check_count(f"{setting} of {model}", value, most=budgets.MOST_ROUNDS)
            else:
                check_positive(f"{setting} of {model}", value)
    count = prod(map(len, lists.values()))
    check_limit(f"The grid of {name} has {{}} points", count, budgets.MOST_SETTINGS, "Try fewer.")
    fixed = {setting: tried[0] for setting, tried in lists.items() if len(tried) == 1}
    searched = {setting: tried for setting, tried in lists.items() if len(tried) > 1}
    points = (dict(zip(searched, point, strict=True)) for point in product(*searched.values()))
    return [as_learner(model, fixed | point, name=name, searched=point) for point in points]
