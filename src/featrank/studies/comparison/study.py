"""Which ranker suits which model."""

from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from featrank._engine.job import prepare, study
from featrank._errors import InputError, listing
from featrank._options import picked
from featrank._options.studies import CompareOptions
from featrank._text import counted
from featrank.methods import Method, as_method
from featrank.metrics.interval import chance_score, interval
from featrank.results.comparison import ALL_FEATURES, RANDOM_FEATURES, Best, Comparison, Failure
from featrank.studies.comparison import placements
from featrank.studies.comparison.plan import make_plan
from featrank.studies.evaluation.evaluator import RANDOM_DRAWS, RANK_ONCE, Evaluator, Grid, Plan
from featrank.studies.evaluation.fold_scores import FoldScores, best_cell
from featrank.studies.evaluation.rankings import top_columns

_LOSSES = ("loss", "loss_at_best", "paper_loss", "paper_loss_at_best")


@study(CompareOptions)
def compare(  # noqa: PLR0913
    X: Any,
    y: Any = None,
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
    **options: Any,
) -> Comparison:
    """Cross-validate every learner on every ranker's top features, at every size.

    Features are ranked inside each training fold, and `best.score` and `loss` come from a second,
    inner cross-validation, so no choice inflates them. The result states any defaults that it took.

    Parameters
    ----------
    metric : str or scorer, optional
        What the learners are scored by: "auc" or "r2" by default, "average_precision",
        "balanced_accuracy", or on a slower path any scikit-learn scorer or its name. A ranker
        keeps its own, as in "lr:metric=average_precision".

    Returns
    -------
    Comparison
        Every cell's score, and the best combination with what to expect of it on new rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import compare
    >>> study = compare(*load_iris(return_X_y=True), ["nb", "knn"], ["nb"], [1, 2])
    >>> study.best.score > 0.95
    True
    """
    given = picked(CompareOptions, locals())
    job = prepare(X, y, options, keep_sorted=True)
    return comparison_of(Evaluator(job, make_plan(job, given), given.checkpoint))


def comparison_of(evaluator: Evaluator) -> Comparison:
    """Run the evaluator, and sum it up."""
    job, plan, grid, rankings = evaluator.job, evaluator.plan, evaluator.grid(), evaluator.rankings
    rankers, learners, n = list(plan.rankers), plan.learner_names, len(plan.rankers)
    failures, once = _failures(plan, rankings.errors, grid), plan.protocol == RANK_ONCE
    if np.isnan(grid.scores[:, :n].mean).all():
        reason = failures[0] if failures else f"Its {evaluator.metric.name} is undefined."
        raise InputError(f"No cell of the study could be scored. {reason}")
    tuned = grid.scores.tuned([learner.name for learner in plan.learners])
    cells, index = tuned[:, :n], pd.Index(learners, name="learner")
    placement, placement_at_best = (
        pd.DataFrame(places, index, pd.Index(rankers, name="ranker"))
        for places in placements.placements(cells.mean)
    )
    owns = [_own_ranker(plan, name) for name in learners]
    losses = pd.DataFrame(np.nan, index, list(_LOSSES))
    for row, own in enumerate(owns):
        if own is not None:
            both = cells[row], cells[row].in_hindsight()
            losses.iloc[row] = [loss for one in both for loss in placements.losses(one, own)]
    losses.insert(0, "own_ranker", [None if own is None else rankers[own] for own in owns])
    best, chance = _best(evaluator, grid.scores[:, :n])
    settings = _settings(evaluator)
    if job.metric is not None:
        settings |= {"metric": evaluator.metric.name, "chance": chance}
    return Comparison(
        rankers=rankers,
        learners=learners,
        sizes=plan.sizes,
        scale=evaluator.metric.name,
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
        stability=rankings.stability(evaluator.n_folds, job.table.n_columns, plan.sizes),
        # The median leaves out the first ranking's compiling and sorting.
        seconds=np.median(rankings.seconds[:, : evaluator.n_folds], axis=1),
        failures=failures,
        settings=settings,
        notes=(*job.notes, *caveats(evaluator, best, " max_rows sets the number.")),
    )


def _own_ranker(plan: Plan, name: str) -> int | None:
    """The ranker of the learner's name, or else the first of its kind."""
    if name in plan.rankers:
        return list(plan.rankers).index(name)
    kind = next(learner.kind for learner in plan.learners if learner.name == name)
    return next((r for r, method in enumerate(plan.rankers.values()) if method.kind == kind), None)


def _best(evaluator: Evaluator, scores: FoldScores) -> tuple[Best, float]:
    """The best cell on all folds, with what that rule earns on unseen rows; and the chance."""
    job, plan, rng = evaluator.job, evaluator.plan, evaluator.job.rng("interval")
    picks = [best_cell(scores.guide[..., f]) for f in range(evaluator.n_folds)]
    score = float(np.dot([scores.outer[pick][f] for f, pick in enumerate(picks)], scores.shares))
    held_out = evaluator.held_out(picks)

    v, r, s = best_cell(scores.mean)
    (name, method), learner, size = list(plan.rankers.items())[r], plan.learners[v], plan.sizes[s]
    apparent, chance = float(scores.mean[v, r, s]), chance_score(held_out, rng)
    # Other methods may take quadratic time.
    whole = job if method.per_column or method.greedy else evaluator.sample
    best = Best(
        ranker=name,
        learner=learner.name,
        size=size,
        score=score,
        interval=interval(held_out, score, apparent, chance, rng),
        apparent=apparent,
        features=[job.table.names[j] for j in top_columns(whole, method, size)],
        settings=_plain(learner.searched),
        recipe={
            "ranker": str(method) if _is_spelled(method, job.target.task) else None,
            "learner": learner.key,
            "settings": _plain(learner.settings),
            "plain": _plain(learner.settings) == learner.settings,
            "task": job.target.task,
            "random_state": job.seed,
            **{name: job.settings[name] for name in ("adjust", "counts")},
        },
    )
    best.given.update(ranker=method, learner=learner)
    return best, chance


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


def _failures(plan: Plan, by_ranker: dict[str, str], grid: Grid) -> tuple[Failure, ...]:
    rows = [*plan.rankers, ALL_FEATURES, *[RANDOM_FEATURES] * RANDOM_DRAWS]
    merged: dict[tuple[str, str], dict[int, str]] = {}
    for (v, r), errors in sorted(grid.errors.items()):
        key = (plan.learners[v].name, rows[r])
        merged[key] = errors | merged.get(key, {})
    found = [Failure(None, name, [], message) for name, message in by_ranker.items()]
    found += [Failure(*key, sorted(errors), errors[min(errors)]) for key, errors in merged.items()]
    return tuple(found)


def _settings(evaluator: Evaluator) -> dict[str, Any]:
    job, plan, sample = evaluator.job, evaluator.plan, evaluator.sample
    tried: dict[str, list[Any]] = {}
    for learner in plan.learners:
        tried.setdefault(learner.name, []).append(_plain(learner.settings))
    return {
        "rankers": {name: str(method) for name, method in plan.rankers.items()},
        "learners": tried,
        "sizes": plan.sizes,
        "protocol": plan.protocol,
        "baselines": list(plan.baselines),
        "n_folds": evaluator.n_folds,
        "n_rows_used": int(np.count_nonzero(sample.draw.weights)),
        **job.settings,
    }


def caveats(evaluator: Evaluator, best: Best, remedy: str = "") -> list[str]:
    """What limited the study. `remedy` says how to run it on more rows."""
    job, plan, sample = evaluator.job, evaluator.plan, evaluator.sample
    notes = list(plan.notes)
    if sample is not job:
        used, held = (np.count_nonzero(some.draw.weights) for some in (sample, job))
        notes.append(
            f"The study ran on a stratified sample of {used:,} of the {held:,} rows, and a model "
            f"trained on all of them may do better.{remedy}"
        )
    if covariates := job.settings["adjust"]:
        how = "rows weighted to balance" if job.draw.n_classes else "the target's residual on"
        notes.append(f"Models were trained and scored on {how} {listing(covariates)}.")
    if skipped := sample.draw.folds.test.shape[1] - evaluator.n_folds:
        notes.append(f"Left out {counted(skipped, 'fold')} on which no score is defined.")
    if len(plan.sizes) > 1 and best.size == plan.sizes[-1] < job.table.n_columns:
        notes.append("The best size is the largest tried, so more features may do better.")
    return notes
