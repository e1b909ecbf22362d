"""Which ranker suits which model."""

from __future__ import annotations

from importlib.metadata import version
from os import PathLike
from typing import Any, Unpack

import numpy as np
import pandas as pd

from featrank._data.fingerprint import fingerprint
from featrank._errors import InputError
from featrank._text import counted
from featrank._version import __version__
from featrank.methods import Method, as_method
from featrank.results.comparison import ALL_FEATURES, RANDOM_FEATURES, Best, Comparison, Failure
from featrank.studies._job import Job, Options, prepare
from featrank.studies.comparison import choices
from featrank.studies.comparison.cells import Bench, Chain, Grid, fitting, mark_grid, ranked_chains
from featrank.studies.comparison.choices import Marks
from featrank.studies.comparison.ledger import Ledger, digest
from featrank.studies.comparison.plan import RANK_ONCE, Plan, make_plan
from featrank.studies.comparison.rankings import Rankings, rank_training_sets, top_columns
from featrank.studies.comparison.scoring import interval
from featrank.studies.comparison.splits import make_splits, with_fewer_rows

_QUICK_ROWS = 5000
_RANDOM_DRAWS = 3  # random subsets a fold
_LOSSES = ("loss", "loss_at_best", "paper_loss", "paper_loss_at_best")


def compare(
    X: Any,
    y: Any,
    rankers: Any = None,
    learners: Any = None,
    sizes: Any = None,
    *,
    grid: Any = None,
    protocol: str | None = None,
    preset: str | None = None,
    baselines: Any = True,
    max_rows: int | str | None = "auto",
    checkpoint: str | PathLike[str] | None = None,
    **options: Unpack[Options],
) -> Comparison:
    """Cross-validate every learner on every ranker's top features, at every size.

    `rankers` are any methods. `learners` are "lr", "nb", "knn", "adaboost", "rf", "svm", "mlp" and
    "c45", with options ("rf:trees=50"), or scikit-learn estimators. Either may be a dict by name.
    Left out, they and `sizes` are chosen to suit the table, and the result states them. `grid`
    gives settings to search along with the features: `{"knn": {"k": [3, 9]}}`.

    Features are ranked inside each training fold, and `best.score` and `loss` come from a second,
    inner cross-validation, so no choice inflates them. `protocol="rank_once"` ranks once on all
    rows and chooses in hindsight, as Fakhraei et al. do; it is optimistic, and the result says so.
    `preset="paper"` takes their rankers, learners, sizes and protocol as the defaults.

    `baselines` is True, False, "all" or "random". `max_rows` runs the study on a stratified sample:
    "auto" is 5,000 rows with the default learners and all rows otherwise, and None is all rows.
    `checkpoint` names a file from which the same call goes on if it was cut short. `options` are
    those of `featrank.rank`.

    >>> from sklearn.datasets import load_iris
    >>> study = compare(*load_iris(return_X_y=True), ["nb", "knn"], ["nb"], [1, 2])
    >>> study.best.score > 0.95
    True
    """
    return compare_job(
        prepare(X, y, options, keep_sorted=True),
        rankers,
        learners,
        sizes,
        grid=grid,
        protocol=protocol,
        preset=preset,
        baselines=baselines,
        max_rows=max_rows,
        checkpoint=checkpoint,
    )


def quick_comparison(job: Job, rankers: Any = None) -> Comparison:
    """A small study for a report: three learners, six sizes and at most 5,000 rows."""
    classify = job.draw.n_classes > 0
    if rankers is None:
        rankers = ["lr", "nb", "knn", "mrmr"] if classify else ["lr", "knn", "adaboost"]
    learners = {
        "lr": "lr",
        "knn": "knn:k=15" if job.table.n_rows > 300 else "knn",
        "rf": "rf:trees=30",
    }
    n_rows, n_columns = min(job.table.n_rows, _QUICK_ROWS), job.table.n_columns
    sizes = sorted({min(size, n_columns) for size in (1, 2, 5, 10, 20, 30)})
    baselines = True if n_rows * n_columns <= 2_000_000 else "random"
    return compare_job(job, rankers, learners, sizes, baselines=baselines, max_rows=_QUICK_ROWS)


def compare_job(
    job: Job, *listed: Any, checkpoint: str | PathLike[str] | None = None, **keywords: Any
) -> Comparison:
    """`compare` on a prepared job."""
    plan = make_plan(job, *listed, **keywords)
    sample, once = with_fewer_rows(job, plan.max_rows), plan.protocol == RANK_ONCE
    splits = make_splits(sample.draw, not once, job.rng("inner folds"))
    bench = Bench(sample.table, sample.draw, splits, plan.learners, job.seed)
    ledger = Ledger() if checkpoint is None else Ledger(checkpoint, _identity(job, plan, bench))
    try:
        rankings = rank_training_sets(sample, plan.rankers, splits, plan.sizes[-1], once, ledger)
        rows = [ranked_chains(bench, tops, plan.sizes) for tops in rankings.tops]
        rows += _baseline_chains(job, plan, bench)
        grid = mark_grid(bench, rows, len(plan.sizes), job.runner, ledger)
    finally:
        ledger.save()
    return _result(job, sample, plan, bench, rankings, grid)


def _identity(job: Job, plan: Plan, bench: Bench) -> dict[str, str]:
    return {
        "data": fingerprint(job.table, job.target, job.draw),
        "rankers": digest(list(plan.rankers.items())),
        "learners": digest(plan.learners),
        "sizes": digest(plan.sizes),
        "settings (protocol, baselines or max_rows)": digest(
            plan.protocol, plan.baselines, plan.max_rows
        ),
        "folds or another seed": digest(job.seed, bench.splits.trains, bench.splits.tests),
        "versions of featrank or scikit-learn": f"{__version__} {version('scikit-learn')}",
    }


def _baseline_chains(job: Job, plan: Plan, bench: Bench) -> list[list[Chain]]:
    """A row for all features, then some of random ones. Inner splits only pick settings."""
    n_columns, rng = job.table.n_columns, job.rng("random features")
    everyone = tuple(range(len(plan.learners)))
    searching = tuple(v for v in everyone if plan.learners[v].searched)
    rows: list[list[Chain]] = [[] for _ in range(1 + _RANDOM_DRAWS)]
    for t in range(len(bench.splits.trains)):
        learners = everyone if t < bench.splits.n_folds else searching
        if learners and "all" in plan.baselines:
            rows[0].append(Chain(t, np.arange(n_columns), (n_columns,), learners))
        for row in rows[1:] if learners and "random" in plan.baselines else ():
            columns = rng.choice(n_columns, plan.sizes[-1], replace=False)
            row.append(Chain(t, columns, tuple(plan.sizes), learners))
    return rows


def _result(
    job: Job, sample: Job, plan: Plan, bench: Bench, rankings: Rankings, grid: Grid
) -> Comparison:
    rankers, learners, n = list(plan.rankers), plan.learner_names, len(plan.rankers)
    failures, once = _failures(plan, rankings, grid), plan.protocol == RANK_ONCE
    by_setting = Marks.of(grid.scores, bench.splits)
    if np.isnan(by_setting[:, :n].mean).all():
        raise InputError(f"No cell of the study could be scored. {failures[0]}")
    tuned = by_setting.tuned([learner.name for learner in plan.learners])
    cells = tuned[:, :n]

    index = pd.Index(learners, name="learner")
    placement, placement_at_best = (
        pd.DataFrame(places, index, pd.Index(rankers, name="ranker"))
        for places in choices.placements(cells.mean)
    )
    owns = [plan.own_ranker(name) for name in learners]
    losses = pd.DataFrame(np.nan, index, list(_LOSSES))
    for row, own in enumerate(owns):
        if own is not None:
            marks = cells[row]
            losses.iloc[row] = (
                *choices.losses(marks, own),
                *choices.losses(marks.in_hindsight(), own),
            )
    losses.insert(0, "own_ranker", [None if own is None else rankers[own] for own in owns])

    best = _best(job, sample, plan, bench, rankings, by_setting[:, :n])
    stability = rankings.stability(
        0 if once else bench.splits.n_folds, job.table.n_columns, plan.sizes
    )
    return Comparison(
        rankers=rankers,
        learners=learners,
        sizes=plan.sizes,
        scale="AUC" if job.draw.n_classes else "R²",
        optimistic=once,
        best=best,
        scores=cells.mean,
        errors=cells.error,
        fold_scores=cells.outer,
        all_features=tuned.mean[:, n, 0],
        random_features=tuned.mean[:, n + 1 :].mean(axis=1),
        placement=placement,
        placement_at_best=placement_at_best,
        losses=losses,
        stability=stability,
        seconds=rankings.seconds,
        failures=failures,
        settings=_settings(job, sample, plan, bench),
        notes=(*job.notes, *plan.notes, *_notes(job, sample, plan, bench, best)),
    )


def _best(
    job: Job, sample: Job, plan: Plan, bench: Bench, rankings: Rankings, marks: Marks
) -> Best:
    """The best cell on all folds, with the score that this rule earns on rows it did not see."""
    folds = range(bench.splits.n_folds)
    picks = [choices.best_cell(marks.guide[..., f]) for f in folds]
    score = float(np.dot([marks.outer[pick][f] for f, pick in enumerate(picks)], marks.shares))
    chains = [
        ranked_chains(bench, rankings.tops[r], [plan.sizes[s]])[f]._replace(learners=(v,))
        for f, (v, r, s) in enumerate(picks)
    ]
    with fitting():
        predictions = job.runner.map(_predicted, chains, bench, label="Scoring the best")
    tests = [bench.tests(f)[0] for f in folds]

    v, r, s = choices.best_cell(marks.mean)
    (name, method), learner, size = list(plan.rankers.items())[r], plan.learners[v], plan.sizes[s]
    apparent = float(marks.mean[v, r, s])
    whole = job if method.per_column or method.greedy else sample  # others may take quadratic time
    best = Best(
        ranker=name,
        learner=learner.name,
        size=size,
        score=score,
        interval=interval(score, apparent, tests, predictions, marks.shares, bench.draw),
        apparent=apparent,
        features=[job.table.names[j] for j in top_columns(whole.engine, method, whole.draw, size)],
        settings=_plain(learner.searched),
        recipe={
            "ranker": str(method) if _is_spelled(method, job.target.task) else None,
            "learner": learner.key,
            "settings": _plain(learner.settings),
            "plain": _plain(learner.settings) == learner.settings,
            "task": job.target.task,
            "random_state": job.seed,
        },
    )
    best.given.update(ranker=method, learner=learner)
    return best


def _predicted(bench: Bench, chain: Chain) -> np.ndarray:
    found = next(bench.predictions(chain))[0]
    if isinstance(found, Exception):
        raise found
    return found


def _is_spelled(method: Method, task: str) -> bool:
    """Whether the method can be read back from its text."""
    try:
        return as_method(str(method), task) == method
    except InputError:
        return False


def _plain(value: Any) -> Any:
    """`value` as data that can be saved, with any object as its text."""
    if isinstance(value, dict):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    return value if value is None or isinstance(value, str | int | float) else repr(value)


def _failures(plan: Plan, rankings: Rankings, grid: Grid) -> tuple[Failure, ...]:
    rows = [*plan.rankers, ALL_FEATURES, *[RANDOM_FEATURES] * _RANDOM_DRAWS]
    merged: dict[tuple[str, str], dict[int, str]] = {}
    for (v, r), errors in sorted(grid.errors.items()):
        key = (plan.learners[v].name, rows[r])
        merged[key] = errors | merged.get(key, {})
    return (
        *(
            Failure(learner=None, ranker=name, sizes=[], message=message)
            for name, message in rankings.errors.items()
        ),
        *(
            Failure(
                learner=learner, ranker=ranker, sizes=sorted(errors), message=errors[min(errors)]
            )
            for (learner, ranker), errors in merged.items()
        ),
    )


def _settings(job: Job, sample: Job, plan: Plan, bench: Bench) -> dict[str, Any]:
    tried: dict[str, list[Any]] = {}
    for learner in plan.learners:
        tried.setdefault(learner.name, []).append(_plain(learner.settings))
    return {
        "rankers": {name: str(method) for name, method in plan.rankers.items()},
        "learners": tried,
        "sizes": plan.sizes,
        "protocol": plan.protocol,
        "baselines": list(plan.baselines),
        "n_folds": bench.splits.n_folds,
        "n_rows_used": int(np.count_nonzero(sample.draw.weights)),
        **job.settings,
    }


def _notes(job: Job, sample: Job, plan: Plan, bench: Bench, best: Best) -> list[str]:
    notes = []
    if sample is not job:
        used, held = (np.count_nonzero(some.draw.weights) for some in (sample, job))
        notes.append(
            f"The study ran on a stratified sample of {used:,} of the {held:,} rows, and a model "
            "trained on all of them may do better. max_rows sets the number."
        )
    if skipped := sample.draw.folds.test.shape[1] - bench.splits.n_folds:
        notes.append(f"Left out {counted(skipped, 'fold')} on which no score is defined.")
    if len(plan.sizes) > 1 and best.size == plan.sizes[-1] < job.table.n_columns:
        notes.append("The best size is the largest tried, so more features may do better.")
    return notes
