"""The rows of a comparison: an optional sample, outer folds that score, inner ones that choose."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from featrank._data.tables import ArrayTable, SparseTable, Table
from featrank._errors import InputError
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds, strata, stratified_folds
from featrank.methods._engine import Engine
from featrank.studies._job import Job

_INNER_FOLDS = 3
_COPIED_CELLS = 1 << 25


@dataclass(frozen=True, eq=False)
class Splits:
    """Training sets, and the tests that their models take. The first `n_folds` of each are outer.

    An inner test guides the choices for one outer fold, and neither it nor its training set holds
    a test row of that fold.
    """

    trains: np.ndarray  # uint8 (training sets, rows): copies of each row
    tests: np.ndarray  # uint8 (tests, rows)
    trained_on: np.ndarray  # a test: its training set
    guides: np.ndarray  # a test: the outer fold that it guides, or -1 for an outer test
    marks: np.ndarray  # a test: how many AUCs it averages, which is its weight in any mean
    n_folds: int

    @property
    def nested(self) -> bool:
        return len(self.tests) > self.n_folds


def make_splits(draw: Draws, nested: bool, rng: np.random.Generator) -> Splits:
    """The folds of `draw` on which a score is defined and, if `nested`, their inner splits."""
    y, present = draw.y[0], draw.weights[0] > 0

    def marks(train: np.ndarray, test: np.ndarray) -> int:
        n_trained, n_tested = (len(np.unique(y[side > 0])) for side in (train, test))
        return 0 if min(n_trained, n_tested) < 2 else n_tested if draw.n_classes > 2 else 1

    all_trains, all_tests = (side[0] * present for side in draw.folds)
    outer = [f for f in range(len(all_tests)) if marks(all_trains[f], all_tests[f])]
    if not outer:
        lack = "two classes" if draw.n_classes else "two different target values"
        raise InputError(
            f"No fold has {lack} among both its training and its test rows, so no learner can be "
            "scored. This happens with one row or one group to a fold or a class: use fewer "
            "folds, or more rows."
        )
    trains = list(all_trains[outer])
    tests = [(all_tests[f], number, -1) for number, f in enumerate(outer)]

    def add(train: np.ndarray, guiding: list[tuple[np.ndarray, int]]) -> None:
        found = [(test, len(trains), outer.index(f)) for test, f in guiding if f in outer]
        if found := [entry for entry in found if marks(train, entry[0])]:
            trains.append(train)
            tests.extend(found)

    partition = (all_tests.sum(axis=0) == present).all() and (
        all_trains + all_tests == present
    ).all()
    if nested and partition and 3 <= len(all_tests) <= 2 * _INNER_FOLDS + 1:
        # A model trained without two folds serves as an inner model for both.
        for f, g in combinations(range(len(all_tests)), 2):
            add(all_trains[f] * all_trains[g], [(all_tests[g], f), (all_tests[f], g)])
    elif nested:
        for f in outer:
            held = all_trains[f]
            inner = stratified_folds(y, draw.n_classes, held > 0, draw.groups, _INNER_FOLDS, rng)
            for train, test in zip(*inner, strict=True):
                add(train * held, [(test * held, f)])
    if nested and len(tests) == len(outer):
        raise InputError(
            "There are too few rows or groups of each class to choose a model on some and score "
            "it on others. Each class needs at least three."
        )
    rows, trained_on, guides = map(np.array, zip(*tests, strict=True))
    weights = np.array([marks(trains[t], test) for test, t, _ in tests])
    return Splits(np.array(trains), rows, trained_on, guides, weights, len(outer))


def with_fewer_rows(job: Job, most: int | None) -> Job:
    """`job` on a stratified sample of about `most` rows, in which rare classes are kept whole."""
    draw = job.draw
    present = np.flatnonzero(draw.weights[0])
    if most is None or len(present) <= most:
        return job
    present = job.rng("rows to compare").permutation(present)
    layers = strata(draw.y[0, present], draw.n_classes)
    counts = np.bincount(layers)
    shares = np.maximum(counts * most // len(present), max(most // (5 * len(counts)), 5))
    rows = np.sort(np.concatenate([present[layers == s][:n] for s, n in enumerate(shares)]))

    table = _copied_rows(job.table, rows)
    if table is None:
        return replace(
            job, draw=draw.varied(draw.seeds, copies=np.bincount(rows, None, len(draw.y[0])))
        )
    cv = Folds(*(side[..., rows] for side in draw.cv)) if isinstance(draw.cv, Folds) else draw.cv
    groups = None if draw.groups is None else np.unique(draw.groups[rows], return_inverse=True)[1]
    y, weights = (np.ascontiguousarray(whole[:, rows]) for whole in (draw.y, draw.weights))
    return replace(
        job,
        engine=Engine(table, job.runner, keep=True),
        target=replace(job.target, values=y[0]),
        draw=replace(draw, y=y, weights=weights, groups=groups, cv=cv),
    )


def _copied_rows(whole: Table, rows: np.ndarray) -> Table | None:
    """A table of some rows, or None if it would be too large to hold."""
    if isinstance(whole, SparseTable):
        return SparseTable(whole.matrix[rows], whole.names)
    if len(rows) * whole.n_columns > _COPIED_CELLS:
        return None
    width = max(1, _COPIED_CELLS // 8 // whole.n_rows)
    spans = (slice(start, start + width) for start in range(0, whole.n_columns, width))
    table = ArrayTable(np.vstack([whole.dense(span)[:, rows] for span in spans]).T, whole.names)
    table.levels, table.categorical = whole.levels, whole.categorical
    return table
