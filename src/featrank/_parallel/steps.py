"""Long work in steps, with a check for Ctrl-C between them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from featrank import _budgets as budgets
from featrank._parallel.runner import check_interrupt


def steps(count: int, effort: int) -> Iterator[tuple[int, int]]:
    """The start and stop of runs that cover `count` items of some `effort` each."""
    length = max(1, budgets.STEP_WORK // effort)
    for start in range(0, count, length):
        check_interrupt()
        yield start, min(start + length, count)


def spans(costs: np.ndarray, each: int) -> Iterator[slice]:
    """Runs that cover items of unequal `costs`, and cost about `each`."""
    edges = np.flatnonzero(np.diff(costs.cumsum() // each)) + 1
    for start, stop in pairwise([0, *edges.tolist(), len(costs)]):
        check_interrupt()
        yield slice(start, stop)
