"""Outer folds that score, and inner ones that choose."""

from itertools import combinations

import numpy as np

from featrank._errors import InputError
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds, stratified_folds
from featrank.metrics.base import Metric

_INNER_FOLDS = 3


def usable_folds(
    draw: Draws, metric: Metric, nested: bool, rng: np.random.Generator
) -> tuple[Folds, np.ndarray]:
    """The splits of `draw` on which a score is defined and then, if `nested`, their inner splits.

    Also gives the outer split that each one guides the choices for, or -1 for an outer split.
    Neither side of an inner split holds a test row of that one.
    """
    y, present = draw.y[0], draw.weights[0] > 0

    def usable(*sides: np.ndarray) -> bool:
        return all(s.any() and metric.row_counts(draw, [draw.sample(s)])[0] for s in sides)

    trains, tests = (side[0] * present for side in draw.folds)
    outer = [f for f in range(len(tests)) if usable(trains[f], tests[f])]
    if not outer:
        lack = "two classes" if draw.n_classes else "two different target values"
        raise InputError(
            f"No fold has {lack} among both its training and its test rows, so no learner can be "
            "scored. This happens with one row or one group to a fold or a class: use fewer "
            "folds, or more rows."
        )
    inner = []
    partition = (tests.sum(axis=0) == present).all() and (trains + tests == present).all()
    if nested and partition and 3 <= len(tests) <= 2 * _INNER_FOLDS + 1:
        # A model trained without two folds serves as an inner model for both.
        for f, g in combinations(range(len(tests)), 2):
            inner += [(trains[f] * trains[g], tests[g], f), (trains[f] * trains[g], tests[f], g)]
    elif nested:
        for f in outer:
            own = stratified_folds(y, draw.n_classes, trains[f] > 0, draw.groups, _INNER_FOLDS, rng)
            inner += [(a * trains[f], b * trains[f], f) for a, b in zip(*own, strict=True)]
    inner = [(a, b, outer.index(f)) for a, b, f in inner if f in outer and usable(a, b)]
    if nested and not inner:
        raise InputError(
            "There are too few rows or groups of each class to choose a model on some and score "
            "it on others. Each class needs at least three."
        )
    splits = [(trains[f], tests[f], -1) for f in outer] + inner
    train, test, guides = map(np.array, zip(*splits, strict=True))
    return Folds(train, test), guides
