"""Fitting and scoring learners on subsets of features."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from featrank import _budgets as budgets
from featrank._adapter import CHANCES, Predictions, renumbered
from featrank._data.tables import Table
from featrank._errors import InputError, error_text
from featrank._order import mean_ranks
from featrank._parallel import Runner
from featrank._resampling.draws import Draws, Sample
from featrank._resampling.folds import Folds
from featrank._text import counted
from featrank.learners.base import Encoded, Learner
from featrank.learners.encoding import Encoding
from featrank.metrics.base import Metric
from featrank.studies.evaluation.checkpoint import Checkpoint, digest


class FitTask(NamedTuple):
    """The top columns at some sizes, for some learners, on splits with one training set."""

    splits: range
    columns: np.ndarray  # best first
    sizes: tuple[int, ...]
    learners: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Fitter:
    """What all the tasks of a study share."""

    table: Table
    draw: Draws
    folds: Folds
    learners: Sequence[Learner]
    metric: Metric
    seed: int

    def tests(self, splits: range) -> list[Sample]:
        return [self.draw.sample(self.folds.test[split]) for split in splits]

    def predictions(self, task: FitTask) -> Iterator[list[Any]]:
        """For each learner and size, an error or the predictions for one test after another."""
        trained = self.draw.sample(self.folds.train[task.splits[0]])
        tested = np.concatenate([test.rows for test in self.tests(task.splits)])
        columns = task.columns[: task.sizes[-1]]
        cells = self.table.dense(columns)
        train, test = cells.take(trained.rows, axis=1), cells.take(tested, axis=1)
        del cells
        encoding = Encoding.learn(train, self.table.categorical[columns], trained.weights)
        train, test, widths = encoding.apply(train), encoding.apply(test), encoding.widths
        classes, y = renumbered(trained.y, self.draw.n_classes)
        ends, sources, n_classes = widths.cumsum(), columns.repeat(widths), self.draw.n_classes
        data = Encoded(train, test, ends, sources, y, trained.weights, len(classes), self.seed)
        for learner in (self.learners[position] for position in task.learners):
            found = learner.predictions(data, task.sizes, self.metric.order_only)
            yield [p if isinstance(p, Exception) else p.widened(classes, n_classes) for p in found]

    def fit_and_score(self, task: FitTask) -> tuple[np.ndarray, np.ndarray]:
        """(learners, sizes, splits), NaN where a fit failed; and (learners, sizes), its error."""
        tests = self.tests(task.splits)
        counts = self.metric.row_counts(self.draw, tests)
        scores, errors = np.full((len(task.learners), len(task.sizes), len(tests)), np.nan), []
        for out, found in zip(scores, self.predictions(task), strict=True):
            fitted = [s for s, item in enumerate(found) if not isinstance(item, Exception)]
            try:
                if models := self._settled([found[s] for s in fitted]):
                    out[fitted] = self.metric.row_sums(self.draw, tests, models) / counts
            except InputError as error:
                found = [error] * len(found)
            errors.append([error_text(p) if isinstance(p, Exception) else "" for p in found])
        return scores, np.array(errors)

    def _settled(self, models: list[Predictions]) -> list[Predictions]:
        """As ranks where only order counts, since matrix products round equal rows differently."""
        if not (models and self.metric.order_only):
            return models
        values = np.stack([model.values.T for model in models])
        wanted = self.metric.positives(self.draw)
        values[:, wanted] = -mean_ranks(values[:, wanted])
        return [Predictions(ranks.T, CHANCES) for ranks in values]


@contextmanager
def fitting() -> Iterator[None]:
    """Tasks share the cores, so each keeps to one. A fixed number of epochs is no fault."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")
        yield


def score_tasks(
    fitter: Fitter, tasks: Sequence[FitTask], runner: Runner, checkpoint: Checkpoint
) -> list[list[np.ndarray]]:
    """`Fitter.fit_and_score` of each task. A subset that several of them hold is fitted once."""
    owners: dict[tuple[Any, ...], tuple[int, int]] = {}
    sources, keys, waiting = [], [], {}
    for number, task in enumerate(tasks):
        own: list[int] = []
        found = []
        for size in task.sizes:
            subset = (task.splits, task.learners, np.sort(task.columns[:size]).tobytes())
            found.append(owners.setdefault(subset, (number, len(own))))
            if found[-1][0] == number:
                own.append(size)
        sources.append(found)
        keys.append(digest(str(task.splits), task.columns, str((own, task.learners))))
        if own and f"scores {keys[-1]}" not in checkpoint.entries:
            waiting[keys[-1]] = task._replace(sizes=tuple(own))

    widest = max((task.sizes[-1] for task in waiting.values()), default=0)
    runner.memory.require(
        budgets.LEARNED_CELL_BYTES * widest * fitter.table.n_rows,
        f"Fitting a learner on {counted(widest, 'feature')}",
        "Use smaller sizes or max_rows, or leave out the baselines.",
    )
    order = sorted(waiting, key=lambda key: -waiting[key].sizes[-1])  # the longest first
    queue = [waiting[key] for key in order]
    with fitting():
        done = runner.completed(Fitter.fit_and_score, queue, fitter, label="Fitting")
        for i, (scores, errors) in done:
            checkpoint.add({f"scores {order[i]}": scores, f"errors {order[i]}": errors})

    def gathered(part: str, found: list[tuple[int, int]]) -> np.ndarray:
        return np.stack([checkpoint.entries[f"{part} {keys[n]}"][:, s] for n, s in found], axis=1)

    return [[gathered("scores", found), gathered("errors", found)] for found in sources]
