"""What a comparison will run: the user's choices, checked, and defaults that suit the table."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.target import CLASSIFICATION
from featrank._engine.job import Job
from featrank._errors import InputError, check_choice, check_count, check_limit
from featrank._options.studies import CompareOptions
from featrank._resampling.draws import Draws
from featrank.learners.parse import as_learners, named
from featrank.methods import REGISTRY, Method, as_method
from featrank.results.comparison import ALL_FEATURES, RANDOM_FEATURES
from featrank.studies.evaluation.evaluator import NESTED, RANK_ONCE, Plan

SEVEN = ("lr", "nb", "knn", "adaboost", "rf", "svm", "mlp")
DEFAULT_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30)


# Paper 1 ran Weka: pooled AUCs, a degree-1 kernel, 10 stumps, 10 trees, and one hidden unit for
# one feature.
_PAPER_RANKERS = {key: f"{key}:metric=pooled_auc" for key in SEVEN}
_PAPER_RANKERS["svm"] += ",degree=1"
_PAPER_RANKERS["mlp"] += ",hidden=1"
_PAPER_RANKERS["ensemble"] = "ensemble:members=" + "+".join(
    f"({m})" for m in _PAPER_RANKERS.values()
)
PAPER: dict[str, Any] = {
    "rankers": _PAPER_RANKERS,
    "learners": {key: key for key in SEVEN}
    | {"adaboost": "adaboost:rounds=10", "rf": "rf:trees=10"},
    "sizes": range(1, 31),
    "protocol": RANK_ONCE,
}


def make_plan(job: Job, given: CompareOptions) -> Plan:
    learners, preset, max_rows = given.learners, given.preset, given.max_rows
    task, n_columns = job.target.task, job.table.n_columns
    n_rows, notes = int(np.count_nonzero(job.draw.weights)), []
    if isinstance(max_rows, str) and max_rows == "auto":
        max_rows = budgets.SAMPLED_ROWS if learners is None and preset is None else None
    elif max_rows is not None:
        check_count("max_rows, unless 'auto' or None,", max_rows, least=20)
    n_used = min(n_rows, max_rows or n_rows)

    if preset is not None:
        check_choice("preset", preset, ["paper"])
        if task != CLASSIFICATION:
            raise InputError("The paper's preset is for classes, and the task is regression.")
    usual = PAPER if preset else _defaults(job.draw, n_used, n_columns)
    protocol = usual["protocol"] if given.protocol is None else given.protocol
    protocol = str(protocol).replace("-", "_")
    check_choice("protocol", protocol, (NESTED, RANK_ONCE))
    sizes = usual["sizes"] if given.sizes is None else _as_sizes(given.sizes)
    if given.sizes is not None and sizes[-1] > n_columns:
        notes.append(f"Sizes stop at {n_columns:,}, the number of features.")
    kept = sorted({min(size, n_columns) for size in sizes})

    wanted = _as_baselines(given.baselines)
    dense_cells = job.table.n_rows * n_columns * (n_used / n_rows)
    if "all" in wanted and dense_cells > budgets.BASELINE_CELLS:
        wanted = tuple(name for name in wanted if name != "all")
        notes.append(
            "The baseline of all features was left out: it would hold over "
            f"{budgets.BASELINE_CELLS:,} cells as a dense table."
        )
    plan = Plan(
        as_rankers(usual["rankers"] if given.rankers is None else given.rankers, task),
        as_learners(usual["learners"] if learners is None else learners, given.grid, task),
        kept,
        protocol,
        wanted,
        None if max_rows is None else int(max_rows),
        tuple(notes),
    )
    count = len(plan.rankers) * len(plan.learners) * len(kept)
    check_limit("The study has {} cells", count, budgets.MOST_COMPARED, "Compare fewer.")
    return plan


def _defaults(draw: Draws, n_rows: int, n_columns: int) -> dict[str, Any]:
    """They follow from the table's shape and never from the clock, so results repeat."""
    task = draw.task
    rankers = ["auto", "anova"] if draw.design.covariates else [*SEVEN, "ensemble", "mrmr"]
    if n_rows**2 * n_columns <= budgets.RELIEF_WORK:
        rankers.append("relieff")
    keys = SEVEN if task == CLASSIFICATION else ("lr", "knn", "rf", "mlp")
    learners = {key: key for key in keys}
    if n_rows > budgets.LIGHT_LEARNER_ROWS:
        learners |= {"rf": "rf:trees=40", "mlp": "mlp:epochs=50"}
    return {
        "rankers": [key for key in rankers if REGISTRY[key]().suits(draw)],
        "learners": learners,
        "sizes": DEFAULT_SIZES,
        "protocol": NESTED,
    }


def as_rankers(given: Any, task: str) -> dict[str, Method]:
    rankers: dict[str, Method] = {}
    for name, item in named(given, "rankers"):
        method = as_method(item)
        if (name := name or str(method)) in (*rankers, ALL_FEATURES, RANDOM_FEATURES):
            raise InputError(f"The ranker {name!r} is listed twice. Name each, in a dict.")
        rankers[name] = as_method(method, task)
    return rankers


def _as_sizes(given: Any) -> list[int]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    sizes = set()
    for count, size in enumerate(listed):
        check_count("Each of sizes", size)
        sizes.add(int(size))
        if count > budgets.MOST_COMPARED:
            raise InputError(f"sizes lists over {budgets.MOST_COMPARED:,} numbers.")
    if not sizes:
        raise InputError("sizes is empty. Name at least one, or leave it out for the defaults.")
    return sorted(sizes)


def _as_baselines(given: Any) -> tuple[str, ...]:
    known = ("all", "random")
    if given is None or isinstance(given, bool):
        return known if given else ()
    listed = list(given) if isinstance(given, list | tuple | set) else [given]
    for name in listed:
        check_choice("baseline", name, known)
    return tuple(name for name in known if name in listed)
