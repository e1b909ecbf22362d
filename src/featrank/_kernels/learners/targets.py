"""A learner's target, as its kernel reads it."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array


class Targets(NamedTuple):
    """Row i's target is `value[i]` in the output `slot[i]`, and 0 in any other."""

    slot: Array
    value: Array
    weight: Array
    n_outputs: int


def as_targets(y: Array, weights: Array, n_classes: int) -> Targets:
    if n_classes > 2:
        return Targets(y.astype(np.uint32), np.ones(len(y)), weights, n_classes)
    return Targets(np.zeros(len(y), np.uint32), y.astype(np.float64), weights, 1)


def as_matrix(targets: Targets) -> Array:
    """(rows, outputs)."""
    return (targets.slot[:, None] == np.arange(targets.n_outputs)) * targets.value[:, None]
