"""Which features matter."""

from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.job import Job, prepare, study
from featrank._engine.method import Scores
from featrank._order import best_first
from featrank.methods import Method, as_method
from featrank.methods._parse import as_methods
from featrank.results.audit import Finding
from featrank.results.ranking import Ranking
from featrank.studies.audit.findings import findings_for, judge
from featrank.studies.audit.inspection import Inspection
from featrank.studies.audit.profile import Profile, missing_shares

_TOP = 10  # features whose findings a ranking shows; it shows a leak wherever it saw one


@study()
def rank(X: Any, y: Any = None, method: Any = "auto", **options: Any) -> Ranking:
    """Score every column of `X` against `y`, and rank them.

    Returns
    -------
    Ranking
        Every feature's score, rank and direction, and what the audit says of the best.

    Examples
    --------
    >>> from featrank import rank
    >>> rank([[1, 5], [2, 3], [3, 4], [7, 4], [8, 5], [9, 3]], list("aaabbb"), "lr").top(1)
    ['x0']
    """
    (chosen,) = as_methods([method], options.get("metric"))
    return rank_job(prepare(X, y, options), chosen)


def rank_job(job: Job, method: Method) -> Ranking:
    """The ranking on all rows of a prepared job."""
    fitted = as_method(method, job.target.task)
    scores, ranks, (missing, direction, _), findings = _score_and_describe(job, fitted)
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
        direction=direction.astype(np.int8),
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
) -> tuple[Scores, np.ndarray, np.ndarray, tuple[Finding, ...]]:
    """Scores, ranks, a `Profile` and findings, with as little sorting as can be."""
    table = job.table
    # Few columns are inspected while they are sorted. Of many, the best are sorted again.
    few = table.n_columns <= budgets.INSPECTED_WITH_SCORES
    visit: Any = Inspection(job) if few else Profile(job.draw, beyond_design=True)
    # A joint method has no pass over sorted columns to share, and one would rival its own cost.
    apart = not (method.per_column or method.parts()) and table.n_columns > budgets.JOINT_COLUMNS
    apart = apart and table.sizes().min() == table.n_rows
    along = None if apart else visit
    (scores,), visits = job.engine.score_and_visit([method], job.draw, True, along)
    ranks = scores.ranks[0]
    if few:
        profiles, facts = zip(*visits, strict=True)
        found = judge(job, visit, np.arange(table.n_columns), np.concatenate(facts))
        if not job.draw.design.plain:  # the audit looks at columns as they are
            profiles = tuple(job.visit(Profile(job.draw, beyond_design=True)))
        return scores, ranks, np.hstack(profiles), tuple(found)
    best = best_first(ranks, table.names, budgets.DIRECTED if apart else budgets.INSPECTED_RANKED)
    if apart:
        visits = [np.zeros((3, table.n_columns))]
        visits[0][:, best] = np.hstack(job.take(best).visit(visit))
        visits[0][0] = missing_shares(table)
    return scores, ranks, np.hstack(visits), findings_for(job, best[: budgets.INSPECTED_RANKED])
