"""What every study starts from: checked data, an engine, and the options they all share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featrank._data.copies import copied_rows
from featrank._data.covariates import as_covariates, check_leaves_target
from featrank._data.design import Design
from featrank._data.tables import Table
from featrank._data.target import Target, as_groups, as_target, as_weights, with_positive
from featrank._docstrings import Documented, takes
from featrank._engine.design import as_measured, check_room, complete_rows, design_settings
from featrank._engine.engine import Engine, Visit
from featrank._engine.inputs import located
from featrank._engine.method import BaseMethod, Scores
from featrank._errors import InputError, check_count, check_keywords
from featrank._options import names_of, picked
from featrank._options.reading import ReadOptions
from featrank._options.studies import StudyOptions
from featrank._parallel import Memory, Runner
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds, as_folds
from featrank._resampling.resamples import sampled_rows
from featrank._text import counted


@dataclass(frozen=True)
class Job:
    engine: Engine
    target: Target
    draw: Draws  # all rows, with their own labels and weights
    seed: int
    settings: dict[str, Any]  # plain data, for the result's record
    notes: tuple[str, ...]  # what the user should know about the input
    metric: Any = None  # as given

    @property
    def table(self) -> Table:
        return self.engine.table

    @property
    def runner(self) -> Runner:
        return self.engine.runner

    def rng(self, purpose: str) -> np.random.Generator:
        """Random numbers that follow from the seed and are independent between purposes."""
        return np.random.default_rng([self.seed, *purpose.encode()])

    def score(self, method: BaseMethod, details: bool = False) -> Scores:
        """One method's scores on all rows."""
        return self.engine.score([method], self.draw, details)[0]

    def visit(self, visit: Visit) -> list[Any]:
        """What `visit` makes of each sorted block."""
        return self.engine.score_and_visit([], self.draw, False, visit)[1]

    def take(self, columns: np.ndarray, keep_sorted: bool = False) -> Job:
        """The same on some of the columns."""
        return replace(self, engine=self.engine.take(columns, keep_sorted))

    def sampled(self, most: int | None) -> Job:
        """The same on a stratified sample of about `most` rows, or itself if it has no more."""
        draw = self.draw
        if most is None or np.count_nonzero(draw.weights) <= most:
            return self
        rows = sampled_rows(draw, most, self.rng("rows to compare"))
        if (table := copied_rows(self.table, rows)) is None:
            copies = np.bincount(rows, minlength=self.table.n_rows)
            return replace(self, draw=draw.varied(draw.seeds, copies=copies))
        target = replace(self.target, values=self.target.values[rows])
        engine = Engine(table, self.runner, keep=True)
        return replace(self, engine=engine, target=target, draw=draw.on_rows(rows))


def study(*records: Any) -> Callable[[Documented], Documented]:
    """Give a study the shared options in its help, and explain its own by these records."""
    return takes(*records, StudyOptions, others=ReadOptions)


def prepare(X: Any, y: Any, keywords: Mapping[str, Any], *, keep_sorted: bool = False) -> Job:
    """Check the input. `keep_sorted` is for studies that call the engine more than once."""
    check_keywords(keywords, [*names_of(StudyOptions), *names_of(ReadOptions)])
    options, cluster = picked(StudyOptions, keywords), None
    memory = Memory.of(options.memory_limit)
    if options.client is not None:
        from featrank._parallel.cluster import Cluster

        cluster = Cluster(options.client)
    runner = Runner(options.n_jobs, options.progress, memory, cluster)
    only_reading = set(names_of(ReadOptions)) - set(names_of(StudyOptions))
    reading = {name: value for name, value in keywords.items() if name in only_reading}
    given = located(X, y, options, reading, runner)
    table, notes = given.table, list(given.notes)
    target = as_target(given.y, table, options.task)
    if options.positive is not None:
        target = with_positive(target, options.positive)
    weights = as_weights(given.weights, table)
    groups = as_groups(given.groups, table)
    covariates = as_covariates(given.covariates, table)
    seed = _as_seed(options.random_state)

    if not weights.all():
        notes.append(f"Left out {counted(int((weights == 0).sum()), 'row')} of weight 0.")
    weights, left_out = complete_rows(covariates, weights)
    if not weights.all() and np.ptp(target.values[weights > 0]) == 0:
        which = "with every covariate" if left_out else "of positive weight"
        raise InputError(f"The rows {which} have only one class or target value.")
    for covariate in covariates:
        check_leaves_target(covariate, target, np.flatnonzero(weights))
    design = Design(groups, covariates, options.counts, positive=options.positive is not None)
    table, design, measured = as_measured(table, design, target, weights)
    check_room(design, target, memory)
    cv = options.cv
    if cv is not None:
        cv = as_folds(cv, target.values.astype(int) if target.classes else target.values, groups)

    draw = Draws(target.values[None], weights[None], np.array([seed]), target.classes, design, cv)
    settings = {
        "target": target.name,
        "task": target.task,
        "classes": [str(label) for label in target.classes],
        "positive": str(target.classes[-1]) if design.positive else None,
        "n_rows": table.n_rows,
        "n_features": table.n_columns,
        "cv": f"{len(cv.train)} given splits" if isinstance(cv, Folds) else cv,
        **design_settings(design),
        "weighted": given.weights is not None,
        "random_state": seed,
    }
    engine = Engine(table, runner, keep_sorted)
    return Job(engine, target, draw, seed, settings, (*notes, *left_out, *measured), options.metric)


def _as_seed(random_state: Any) -> int:
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    check_count("random_state", random_state, least=0, most=2**63 - 1)
    return int(random_state)
