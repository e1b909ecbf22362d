"""Cutting at an error rate: by a test in closed form where the method has one, else by shuffles."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.counts import LogCounts, depths_in_logs
from featrank._data.covariates import Covariate
from featrank._engine.engine import Engine, Visit
from featrank._engine.job import Job
from featrank._engine.method import Scores
from featrank._errors import InputError, listing
from featrank._kernels.core.sorting import Block
from featrank._order import benjamini_hochberg, holm
from featrank._resampling.draws import Draws
from featrank._resampling.periods import periods, serial_obstacle
from featrank._text import counted
from featrank.methods import Method
from featrank.methods._base import ROBUST, check_adjusts
from featrank.methods._scoretest.nulls import BETWEEN, ROWS, Null, by_row, check_testable, nulls_of
from featrank.methods._scoretest.scores import Beyond
from featrank.methods._scoretest.test import ScoreTest, joined
from featrank.studies._cuts import Kept
from featrank.studies._permutation import (
    PermutationTest,
    counted_once,
    for_shuffling,
    passes,
    refuse_test,
)
from featrank.studies.audit.inspection import Inspection

_NOT_PROOF = (
    "That does not prove that none matters: weak effects need more rows, and features that "
    "matter only together need a method such as relieff."
)
_FEW_GROUPS = 6


def by_error_rate(
    job: Job, method: Method, rate: str, level: float, most: int | None, inspect: bool
) -> Kept:
    """The columns that a test finds at this "fdr" or "fwer". `inspect` is for the audit's facts."""
    check_adjusts(method, job.draw)
    if method.closed_form:
        kept = _in_closed_form(job, method, rate, level, inspect)
    else:
        kept = _by_shuffling(job, method, rate, level, most)
    return replace(kept, explanation=_explanation(job, kept, rate, level))


def with_enough_counts(job: Job) -> tuple[Job, np.ndarray]:
    """A job on counts as a test must see it, and the genes that can be tested."""
    assert isinstance(job.table, LogCounts)
    table = job.table
    for null in nulls_of(counted_once(job)[0].draw, 0, True)[:1]:
        table = table.centred(*by_row(null))
    return replace(job, engine=Engine(table, job.runner)), table.depths.enough


def _explanation(job: Job, kept: Kept, rate: str, level: float) -> str:
    covariates = [covariate.name for covariate in job.draw.design.covariates]
    beyond = "beyond chance" + (f", given {listing(covariates)}" if covariates else "")
    if not kept.mask.any():
        return (
            f"No feature is linked to the target {beyond} ({rate}={level:g}; the lowest q-value "
            f"is {kept.figures['q_values'].min():.2g}). {_NOT_PROOF}"
        )
    promise = (
        f"on average at most {100 * level:g}% of a list made this way has no such link"
        if rate == "fdr"
        else f"the chance that any of them has no such link is at most {100 * level:g}%"
    )
    return (
        f"Each is linked to the target {beyond} ({rate}={level:g}): {promise}. A link may still "
        f"come from {'another confounder' if covariates else 'a confounder, such as a batch'}."
    )


def _in_closed_form(job: Job, method: Method, rate: str, level: float, inspect: bool) -> Kept:
    even, notes = counted_once(job)
    draw, design = even.draw, job.draw.design
    if obstacle := serial_obstacle(draw):
        refuse_test(obstacle)
    if (period := periods(draw)).any():
        covariates = (*design.covariates, Covariate("the periods of cv", period, nominal=True))
        draw = replace(draw, design=replace(design, covariates=covariates))
        notes.append("As cv is ordered in time, rows were compared only within each period.")
    test = ScoreTest(draw, method.closed_form == ROBUST)
    check_testable(draw, test.robust)
    scores, visits, facts = _one_pass(job, method, test, inspect)
    p_values, moderated = test.verdict(visits)
    if test.robust and design.counts is None:
        notes += _retest_small_counts(job, test.draw, p_values)
    q_values = (benjamini_hochberg if rate == "fdr" else holm)(p_values)
    kinds = [null.kind for null in test.nulls if not null.only_levels]
    name = f"moderated {method.closed_form}" if moderated else method.closed_form
    settings = {"test_statistic": name, "compared": kinds}
    figures = {"p_values": p_values, "q_values": q_values}
    return Kept(
        passes(q_values, level), "", figures, settings, (*notes, *_units(test.nulls)), scores, facts
    )


def _one_pass(job: Job, method: Method, test: ScoreTest, inspect: bool) -> tuple[Scores, Any, Any]:
    """The scores, the test's visits and, of few columns, the audit's facts, all from one sort."""
    form = method.form(job.draw)[0]
    shared = isinstance(form, Beyond) and test.draw is job.draw  # then both need the same sums
    inspection = (
        Inspection(job)
        if inspect and job.table.n_columns <= budgets.INSPECTED_WITH_SCORES
        else None
    )
    visit = partial(_both, test.visit, inspection)
    scores, found = job.engine.score_and_visit([] if shared else [method], job.draw, False, visit)
    visits, inspected = zip(*found, strict=True)
    if shared:
        own = form.unfinished([joined(visits)], job.draw, job.table.n_columns)
        scores = [form.finish(own, job.draw)]
    return scores[0], visits, inspection and (inspection, np.concatenate(inspected))


def _both(test: Visit, inspection: Inspection | None, block: Block) -> tuple[Any, Any]:
    return test(block), inspection and inspection(block)[1]


def _retest_small_counts(job: Job, draw: Draws, p_values: np.ndarray) -> list[str]:
    """In a table of log counts, replace the p-values of the genes that still follow the depth."""
    if (logs := depths_in_logs(job.table)) is None:
        return []
    depths, small = logs
    draw = replace(draw, design=replace(draw.design, depth=Covariate("depth", depths)))
    test = ScoreTest(draw, robust=True)
    if not (len(small) and test.nulls):
        return []
    p_values[small] = test.verdict(job.take(small).visit(test.visit)).p_values
    return [
        "These are logarithms of counts, and small counts follow a sample's depth even so. "
        f"{counted(len(small), 'such feature')} had to show a link beyond it. counts=False "
        "(--no-counts) turns that off."
    ]


def _units(nulls: list[Null]) -> list[str]:
    """What the test took for independent evidence, where there are groups."""
    first, model = nulls[0], nulls[0].model
    if first.kind == ROWS:
        return []
    if first.kind == BETWEEN:
        count = np.count_nonzero(model.fit.weights)
        return [
            f"Each group has one label, so the test compared the means of the {count:,} groups."
        ]
    notes = [f"The test compared {' and '.join(null.kind for null in nulls)}."]
    if 0 < model.leverage.shape[1] < _FEW_GROUPS:
        notes.append(
            f"A link must hold across the {model.leverage.shape[1]} groups, and few groups give "
            "little power. If they are batches or sites of independent rows, pass them as adjust."
        )
    return notes


def _by_shuffling(job: Job, method: Method, rate: str, level: float, most: int | None) -> Kept:
    statistic = method.test_statistic(job.target.task)
    if not statistic.per_column:
        own = ", or give no cut to take its own subset" if method.subset else ""
        raise InputError(
            f"A feature's score under {method} may depend on the other features, so no valid "
            f"test of it exists and {rate} cannot be controlled. Cut by k, fraction, threshold, "
            f"min_frequency or probes{own}. For {rate}, use a single-variable method such as "
            "auto, lr or anova."
        )
    lowest = max(budgets.LOWEST_RATE, job.table.n_columns / budgets.MOST_SHUFFLES)
    if level < lowest:
        raise InputError(
            f"{rate}={level:g} would take too many shuffles. With "
            f"{counted(job.table.n_columns, 'feature')} it must be at least {lowest:g}."
        )
    job, shuffler, notes = for_shuffling(job)
    test = PermutationTest(job, statistic, shuffler)
    tested = (test.false_discovery if rate == "fdr" else test.family_wise)(level, most)
    mask = passes(tested.q_values, level)
    # The p-value that one more discovery would need.
    needed = level * (mask.sum() + 1) / len(mask) if rate == "fdr" else level
    if not mask.all() and shuffler.log_count < -math.log(needed):
        notes.append(
            f"The labels can be shuffled in only {math.exp(shuffler.log_count):,.0f} ways, so even "
            "a perfect feature may not pass. More rows or groups would help."
        )
    elif (tested.p_values * (tested.n_permutations + 1) < 1.5)[~mask].any() and (
        needed * (tested.n_permutations.max() + 1) < 1
    ):
        notes.append(
            f"The test stopped at {tested.n_permutations.max():,} shuffles, too few to confirm "
            "features that beat them all. Raise max_permutations."
        )
    return Kept(mask, "", tested._asdict(), {"test_statistic": str(statistic)}, (*notes,))
