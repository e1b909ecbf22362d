"""What a comparison will run: the user's choices, checked, and defaults that suit the table."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank._data.target import CLASSIFICATION
from featrank._errors import InputError, check_choice, check_count
from featrank.methods import REGISTRY, Method, as_method
from featrank.results.comparison import ALL_FEATURES, RANDOM_FEATURES
from featrank.studies._job import Job
from featrank.studies.comparison.learners import Learner, as_learners, named

NESTED, RANK_ONCE = "nested", "rank_once"
SEVEN = ("lr", "nb", "knn", "adaboost", "rf", "svm", "mlp")
DEFAULT_SIZES = (1, 2, 3, 5, 7, 10, 15, 20, 30)
MOST_CELLS = 10**6  # learners at each setting x rankers x sizes
DENSE_CELLS = 1 << 24  # the most that a learner is given at once, unless asked for by size

_DEFAULT_ROWS = 5000
_RELIEF_EFFORT = 4e9  # pairs of rows times columns
_MANY_ROWS = 1000  # beyond them, the default forest and network are cut down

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


@dataclass(frozen=True, eq=False)
class Plan:
    rankers: dict[str, Method]
    learners: list[Learner]  # each at every point of its grid
    sizes: list[int]
    protocol: str
    baselines: tuple[str, ...]
    max_rows: int | None
    notes: tuple[str, ...]

    @property
    def learner_names(self) -> list[str]:
        return list(dict.fromkeys(learner.name for learner in self.learners))

    def own_ranker(self, name: str) -> int | None:
        """The ranker of the learner's name, or else the first of its kind."""
        learner = next(learner for learner in self.learners if learner.name == name)
        kin = [
            r
            for r, method in enumerate(self.rankers.values())
            if method.key == learner.key
            or type(getattr(method, "estimator", None)) is type(learner.model)
        ]
        return list(self.rankers).index(name) if name in self.rankers else next(iter(kin), None)


def make_plan(
    job: Job,
    rankers: Any = None,
    learners: Any = None,
    sizes: Any = None,
    *,
    grid: Any = None,
    protocol: str | None = None,
    preset: str | None = None,
    baselines: Any = True,
    max_rows: Any = "auto",
) -> Plan:
    task, n_columns = job.target.task, job.table.n_columns
    n_rows, notes = int(np.count_nonzero(job.draw.weights)), []
    if isinstance(max_rows, str) and max_rows == "auto":
        max_rows = _DEFAULT_ROWS if learners is None and preset is None else None
    elif max_rows is not None:
        check_count("max_rows, unless 'auto' or None,", max_rows, least=20)
    n_used = min(n_rows, max_rows or n_rows)

    if preset is not None:
        check_choice("preset", preset, ["paper"])
        if task != CLASSIFICATION:
            raise InputError("The paper's preset is for classes, and the task is regression.")
    usual = PAPER if preset else _defaults(task, n_used, n_columns)
    protocol = usual["protocol"] if protocol is None else str(protocol).replace("-", "_")
    check_choice("protocol", protocol, (NESTED, RANK_ONCE))
    if sizes is None:
        sizes = sorted({min(size, n_columns) for size in usual["sizes"]})
    kept = _as_sizes(sizes)
    if kept[-1] > n_columns:
        notes.append(f"Sizes stop at {n_columns:,}, the number of features.")
        kept = sorted({min(size, n_columns) for size in kept})

    wanted = _as_baselines(baselines)
    if "all" in wanted and job.table.n_rows * n_columns * (n_used / n_rows) > DENSE_CELLS:
        wanted = tuple(name for name in wanted if name != "all")
        notes.append(
            f"The baseline of all features was left out: it would hold over {DENSE_CELLS:,} "
            "cells as a dense table."
        )
    plan = Plan(
        as_rankers(usual["rankers"] if rankers is None else rankers, task),
        as_learners(usual["learners"] if learners is None else learners, grid, task),
        kept,
        protocol,
        wanted,
        None if max_rows is None else int(max_rows),
        tuple(notes),
    )
    if (count := len(plan.rankers) * len(plan.learners) * len(kept)) > MOST_CELLS:
        raise InputError(f"The study has {count:,} cells, and the limit is {MOST_CELLS:,}.")
    return plan


def _defaults(task: str, n_rows: int, n_columns: int) -> dict[str, Any]:
    """They follow from the table's shape and never from the clock, so results repeat."""
    rankers = [*SEVEN, "ensemble", "mrmr"]
    if n_rows**2 * n_columns <= _RELIEF_EFFORT:
        rankers.append("relieff")
    keys = SEVEN if task == CLASSIFICATION else ("lr", "knn", "rf", "mlp")
    learners = {key: key for key in keys}
    if n_rows > _MANY_ROWS:
        learners |= {"rf": "rf:trees=40", "mlp": "mlp:epochs=50"}
    return {
        "rankers": [key for key in rankers if task in REGISTRY[key].tasks],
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
        if count > MOST_CELLS:
            raise InputError(f"sizes lists over {MOST_CELLS:,} numbers.")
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
