"""What every study starts from: checked data, an engine, and the options they all share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from featrank._data.frames import as_table
from featrank._data.tables import Table
from featrank._data.target import Target, as_groups, as_target, as_weights
from featrank._errors import InputError, check_count
from featrank._parallel import Memory, Runner
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds, as_folds
from featrank._text import counted
from featrank.methods._engine import Engine
from featrank.studies._inputs import Inputs, located


class Options(TypedDict, total=False):
    """Keyword arguments that every study takes.

    cv: a number of stratified folds (5 by default), a scikit-learn splitter, or index pairs.
    groups: a label a row; rows that share one stay on one side of every split.
    sample_weight: a weight a row.
    task: "classification" or "regression"; inferred from `y` by default.
    random_state: the seed, 0 by default. None draws one, which the result records.
    n_jobs: threads, all cores by default. Results do not depend on it.
    progress: True or False; by default a bar shows in terminals and notebooks.
    memory_limit: the memory that the study may add to its process, in bytes or as "1GB".
    client: a Dask client, or its scheduler's address. The workers then take the threads' place.

    If `X` is a path or an AnnData, `y`, `groups` and `sample_weight` may be names of columns.
    """

    cv: Any
    groups: Any
    sample_weight: Any
    task: str | None
    random_state: Any
    n_jobs: int | None
    progress: bool | None
    memory_limit: int | float | str | None
    client: Any


@dataclass(frozen=True)
class Job:
    engine: Engine
    target: Target
    draw: Draws  # all rows, with their own labels and weights
    seed: int
    settings: dict[str, Any]  # plain data, for the result's record
    notes: tuple[str, ...]  # what the user should know about the input

    @property
    def table(self) -> Table:
        return self.engine.table

    @property
    def runner(self) -> Runner:
        return self.engine.runner

    def rng(self, purpose: str) -> np.random.Generator:
        """Random numbers that follow from the seed and are independent between purposes."""
        return np.random.default_rng([self.seed, *purpose.encode()])


def prepare(X: Any, y: Any, options: Options, *, keep_sorted: bool = False) -> Job:
    """Check the input. `keep_sorted` is for studies that call the engine more than once."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"Unexpected keyword argument {name!r}.")
    runner = _runner(options)
    given = Inputs(X, y, options.get("groups"), options.get("sample_weight"), options.get("cv"))
    given = located(given, runner)
    table = as_table(given.X)
    target = as_target(given.y, table, options.get("task"))
    weights = as_weights(given.weights, table)
    groups = as_groups(given.groups, table)
    seed = _as_seed(options.get("random_state", 0))

    notes = list(given.notes)
    if not weights.all():
        notes.append(f"Left out {counted(int((weights == 0).sum()), 'row')} of weight 0.")
        if np.ptp(target.values[weights > 0]) == 0:
            raise InputError("The rows of positive weight have only one class or target value.")
    cv = options.get("cv")
    if cv is not None:
        cv = as_folds(cv, target.values.astype(int) if target.classes else target.values, groups)

    draw = Draws(
        target.values[None], weights[None], np.array([seed]), len(target.classes), groups, cv
    )
    settings = {
        "target": target.name,
        "task": target.task,
        "classes": [str(label) for label in target.classes],
        "n_rows": table.n_rows,
        "n_features": table.n_columns,
        "cv": f"{len(cv.train)} given splits" if isinstance(cv, Folds) else cv,
        "n_groups": None if groups is None else int(groups.max()) + 1,
        "weighted": options.get("sample_weight") is not None,
        "random_state": seed,
    }
    return Job(Engine(table, runner, keep_sorted), target, draw, seed, settings, tuple(notes))


def _runner(options: Options) -> Runner:
    memory, cluster = Memory.of(options.get("memory_limit")), None
    if options.get("client") is not None:
        from featrank._parallel.cluster import Cluster

        cluster = Cluster(options["client"])
    return Runner(options.get("n_jobs"), options.get("progress"), memory, cluster)


def _as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_count("random_state", random_state, least=0, most=2**63 - 1)
    return int(random_state)
