"""Every learner on every ranker's top features, for `compare`, `k="auto"` and the ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from featrank._engine.fingerprint import fingerprint
from featrank._engine.job import Job
from featrank._errors import InputError
from featrank._version import __version__
from featrank.learners.base import Learner
from featrank.methods import Method
from featrank.methods._base import check_adjusts
from featrank.metrics import as_metric
from featrank.metrics.interval import HeldOut
from featrank.studies.evaluation.checkpoint import Checkpoint, digest
from featrank.studies.evaluation.fitting import FitTask, Fitter, fitting, score_tasks
from featrank.studies.evaluation.fold_scores import FoldScores
from featrank.studies.evaluation.folds import usable_folds
from featrank.studies.evaluation.rankings import Rankings, rank_in_draws

# Features are ranked in each training fold, with inner splits or without; or once, on all rows.
NESTED, FLAT, RANK_ONCE = "nested", "flat", "rank_once"
RANDOM_DRAWS = 3  # random subsets a fold


@dataclass(frozen=True, eq=False)
class Plan:
    rankers: dict[str, Method]
    learners: list[Learner]  # each at every point of its grid
    sizes: list[int]
    protocol: str = FLAT
    baselines: tuple[str, ...] = ()
    max_rows: int | None = None
    notes: tuple[str, ...] = ()

    @property
    def learner_names(self) -> list[str]:
        return list(dict.fromkeys(learner.name for learner in self.learners))


class Grid(NamedTuple):
    # (learners, rows, sizes), NaN where nothing was fitted. The rows are the rankers, then all
    # features at the first size, then the random draws.
    scores: FoldScores
    errors: dict[tuple[int, int], dict[int, str]]  # by learner and row, and then by size


class Evaluator:
    """One plan on one job. With a `path`, finished work outlives the process."""

    def __init__(self, job: Job, plan: Plan, path: Any = None) -> None:
        self.job, self.plan, self.sample = job, plan, job.sampled(plan.max_rows)
        self.metric, draw = as_metric(job.metric, job.target.task), self.sample.draw
        if self.metric.pooled:
            raise InputError(f"A model is scored on each fold, unlike {job.metric}. Use auc.")
        for ranker in plan.rankers.values():
            check_adjusts(ranker, draw)
        nested, rng = plan.protocol == NESTED, job.rng("inner folds")
        self.folds, self._guides = usable_folds(draw, self.metric, nested, rng)
        self.n_folds, n_splits = int(np.count_nonzero(self._guides < 0)), len(self._guides)
        table = self.sample.table
        # Learners know no covariates, so they train and are scored where those tell nothing.
        self._judged = draw.balanced
        self._fitter = Fitter(table, self._judged, self.folds, plan.learners, self.metric, job.seed)
        # Neighbouring inner splits may have the same training rows, and so share their models.
        new = np.r_[True, np.diff(self.folds.train, axis=0).any(axis=1)] | (self._guides < 0)
        edges = [*np.flatnonzero(new).tolist(), n_splits]
        self._training_sets = list(map(range, edges, edges[1:]))
        self._checkpoint = Checkpoint(path, path and self._identity())

    @cached_property
    def rankings(self) -> Rankings:
        """On each training set, or under `RANK_ONCE` on all rows."""
        draw, plan, sets = self.sample.draw, self.plan, self._training_sets
        seeds = self.job.rng("training sets").integers(2**31, size=(len(sets), 1))
        unsplit = replace(draw, cv=None)  # a ranker makes its own folds within the training rows
        draws: list[Any] = [
            partial(unsplit.varied, seed, copies=self.folds.train[splits[0]])
            for seed, splits in zip(seeds, sets, strict=True)
        ]
        draws = [lambda: draw] if plan.protocol == RANK_ONCE else draws
        return rank_in_draws(self.sample, plan.rankers, draws, plan.sizes[-1], self._checkpoint)

    def grid(self, sizes: Sequence[int] | None = None) -> Grid:
        """The scores at the plan's sizes, or at some that are no larger."""
        sizes, n_rankers = sizes or self.plan.sizes, len(self.plan.rankers)
        try:
            placed = [
                (r, task)
                for r in range(n_rankers)
                for t in range(len(self._training_sets))
                if (task := self._ranked_task(r, t, sizes))
            ]
            placed += [(n_rankers + row, task) for row, task in self._baseline_tasks(sizes)]
            tasks = [task for _, task in placed]
            done = score_tasks(self._fitter, tasks, self.job.runner, self._checkpoint)
        finally:
            self._checkpoint.save()
        shape = (len(self.plan.learners), n_rankers + 1 + RANDOM_DRAWS, len(sizes))
        scores = np.full((*shape, len(self._guides)), np.nan)
        errors: dict[tuple[int, int], dict[int, str]] = {}
        for (r, task), (own, messages) in zip(placed, done, strict=True):
            splits = slice(task.splits.start, task.splits.stop)
            scores[list(task.learners), r, : len(task.sizes), splits] = own
            for v, s in np.argwhere(messages != ""):
                by_size = errors.setdefault((task.learners[v], r), {})
                by_size.setdefault(task.sizes[s], str(messages[v, s]))
        tests = self._fitter.tests(range(len(self._guides)))
        counts = self.metric.row_counts(self._judged, tests)
        return Grid(FoldScores.of(scores, self._guides, counts), errors)

    def scores(self, sizes: Sequence[int] | None = None) -> FoldScores:
        """The rankers' part of the grid, for a caller that needs every ranker and learner."""
        for name, message in self.rankings.errors.items():
            raise InputError(f"The ranker {name} failed: {message}")
        scores, errors = self.grid(sizes)
        for name in self.plan.learner_names:
            own = [v for v, learner in enumerate(self.plan.learners) if learner.name == name]
            if np.isnan(scores.mean[own]).all():
                reasons = errors.get((own[0], 0)) or {0: f"its {self.metric.name} is undefined"}
                raise InputError(f"The learner {name} failed: {reasons.popitem()[1]}")
        return scores[:, : len(self.plan.rankers)]

    def held_out(self, cells: Sequence[tuple[int, int, int]]) -> HeldOut:
        """The predictions of one (learner, ranker, size) on each outer fold."""
        tasks = [
            self._ranked_task(r, f, [self.plan.sizes[s]])._replace(learners=(v,))
            for f, (v, r, s) in enumerate(cells)
        ]
        with fitting():
            found = self.job.runner.map(_predicted, tasks, self._fitter, label="Scoring the best")
        tests = self._fitter.tests(range(self.n_folds))
        return HeldOut(self.metric, self._judged, tests, found)

    def _ranked_task(self, ranker: int, t: int, sizes: Sequence[int]) -> Any:
        """The task of one training set, or None if the ranker failed on it."""
        top = self.rankings.tops[ranker][0 if self.plan.protocol == RANK_ONCE else t]
        if top is None:
            return None
        columns, everyone = top["column"][: sizes[-1]].copy(), tuple(range(len(self.plan.learners)))
        return FitTask(self._training_sets[t], columns, tuple(sizes), everyone)

    def _baseline_tasks(self, sizes: Sequence[int]) -> list[tuple[int, FitTask]]:
        """Row 0 has all features, and the others random ones. Inner splits only pick settings."""
        plan, n_columns, rng = self.plan, self.job.table.n_columns, self.job.rng("random features")
        placed, searched = [], tuple(v for v, one in enumerate(plan.learners) if one.searched)
        for t, splits in enumerate(self._training_sets):
            learners = tuple(range(len(plan.learners))) if t < self.n_folds else searched
            if learners and "all" in plan.baselines:
                placed.append((0, FitTask(splits, np.arange(n_columns), (n_columns,), learners)))
            for row in range(RANDOM_DRAWS if learners and "random" in plan.baselines else 0):
                columns = rng.choice(n_columns, sizes[-1], replace=False)
                placed.append((1 + row, FitTask(splits, columns, tuple(sizes), learners)))
        return sorted(placed, key=lambda entry: entry[0])

    def _identity(self) -> dict[str, str]:
        plan, job = self.plan, self.job
        return {
            "versions of featrank or scikit-learn": f"{__version__} {version('scikit-learn')}",
            "data": fingerprint(job),
            "rankers": digest(list(plan.rankers.items())),
            "learners": digest(plan.learners),
            "sizes": digest(plan.sizes),
            "settings (protocol, metric, baselines or max_rows)": digest(
                plan.protocol, job.metric, plan.baselines, plan.max_rows
            ),
            "folds or another seed": digest(job.seed, self.folds),
        }


def _predicted(fitter: Fitter, task: FitTask) -> Any:
    (found,) = next(fitter.predictions(task))
    if isinstance(found, Exception):
        raise found
    return found
