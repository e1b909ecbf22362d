"""Which features matter."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any, Unpack

import numpy as np

from featrank._errors import InputError
from featrank._order import best_first, mean_ranks
from featrank.methods import Method, as_method
from featrank.methods._base import Scores, TableMethod
from featrank.methods._profile import Profile, missing_shares
from featrank.results.audit import Finding
from featrank.results.ranking import Ranking
from featrank.studies._job import Job, Options, prepare
from featrank.studies.audit.findings import findings_for, judge
from featrank.studies.audit.inspection import Inspection

_TOP = 10  # features whose findings a ranking shows; it shows a leak wherever it saw one
_FEW_COLUMNS, _INSPECTED = 128, 30
_MANY_COLUMNS, _DIRECTED = 1000, 100


def rank(
    X: Any, y: Any, method: Any = "auto", *, metric: str | None = None, **options: Unpack[Options]
) -> Ranking:
    """Score every column of `X` against `y`, and rank them.

    `method` is a key such as "knn" or "knn:k=7", an object from `featrank.methods`, a scikit-learn
    estimator, or a function `(X, y) -> scores`. For cross-validated methods `metric` is "auc" (the
    default), "average_precision", "balanced_accuracy" or "pooled_auc", and "r2" for a numeric
    target. `options` are `cv`, `groups`, `sample_weight`, `task`, `random_state`, `n_jobs`,
    `progress`, `memory_limit` and `client`.

    >>> rank([[1, 5], [2, 3], [3, 4], [7, 4], [8, 5], [9, 3]], list("aaabbb"), "lr").top(1)
    ['x0']
    """
    chosen = as_method(method)
    if metric is not None:
        if "metric" not in {option.name for option in fields(chosen)}:
            raise InputError(f"{chosen.key} is not cross-validated, so it takes no metric.")
        chosen = replace(chosen, metric=metric)  # type: ignore[call-arg]
    return rank_job(prepare(X, y, options), chosen)


def rank_job(job: Job, method: Method) -> Ranking:
    """The ranking on all rows of a prepared job."""
    fitted = as_method(method, job.target.task)
    scores, ranks, missing, direction, findings = _score_and_describe(job, fitted)
    if findings and job.table.n_columns > _TOP:
        top = {job.table.names[j] for j in best_first(ranks, job.table.names, _TOP)}
        findings = tuple(f for f in findings if f.feature in top or f.kind == "leak")
    members = dict(scores.details)
    spread, cuts = members.pop("spread", None), members.pop("cuts", None)
    return Ranking(
        method=str(method),
        scale=fitted.scale(job.target.task),
        names=job.table.names,
        scores=scores.values[0],
        ranks=ranks,
        missing=missing,
        direction=direction,
        spread=spread,
        picks=None if scores.picks is None else scores.picks[0],
        members=members,
        cuts=None if cuts is None else list(cuts),
        findings=findings,
        settings={"method": str(method), **job.settings, "n_splits": fitted.n_splits(job.draw)},
        notes=job.notes,
    )


def _score_and_describe(
    job: Job, method: Method
) -> tuple[Scores, np.ndarray, np.ndarray, np.ndarray, tuple[Finding, ...]]:
    """Scores, ranks, missing shares, directions and findings, with as little sorting as can be."""
    table, engine = job.table, job.engine
    # Few columns are inspected while they are sorted. Of many, the best are sorted again.
    profiler = Inspection(job) if table.n_columns <= _FEW_COLUMNS else Profile(job.draw)
    joint = isinstance(method, TableMethod) and not method.per_column
    if joint and table.n_columns > _MANY_COLUMNS and table.sizes().min() == table.n_rows:
        # Such a method has no pass over sorted columns to share, and one would rival its own cost.
        (scores,) = engine.score([method], job.draw, details=True)
        ranks = mean_ranks(scores.merits[0])
        best = best_first(ranks, table.names, _DIRECTED)
        (profile,) = engine.take(best).score([profiler], job.draw, details=True)
        direction = np.zeros(table.n_columns, np.int8)
        direction[best] = profile.details["direction"]
        return scores, ranks, missing_shares(table), direction, findings_for(job, best[:_INSPECTED])

    scores, profile = engine.score([method, profiler], job.draw, details=True)
    ranks = mean_ranks(scores.merits[0])
    if isinstance(profiler, Inspection):
        findings = tuple(judge(job, profiler, np.arange(table.n_columns), profile.details["facts"]))
    else:
        findings = findings_for(job, best_first(ranks, table.names, _INSPECTED))
    return scores, ranks, profile.values[0], profile.details["direction"], findings
