"""Nearest neighbours and the random forest, which on one column both walk outward from a value."""

from __future__ import annotations

import numpy as np

from featrank._kernels.jit import Array, bare_kernel, step
from featrank._kernels.single.cases import MODEL, Cases, snapped, values_of
from featrank._kernels.single.numerics import left_out_error

CANDIDATE_KS = (1, 3, 5, 9, 15, 25, 41, 67, 109, 177)
FOREST_REACH = 16  # a tree's nearest sampled row lies further out once in 9 million times
_MOST_TRIALS = 1024  # training values that a choice of k is tried on
_SLACK = 1e-9  # fractional weights that add up to k must count as k


@step
def _next_ring(
    x: Array, weight: Array, mass: Array, n: int, value: float, left: int, right: int
) -> tuple[float, float, int, int]:
    """Take the nearer of the values just outside `left:right`, or both if they tie.

    Returns their weight and mass, and the wider span. Written to compile without branches.
    """
    below, above = np.uint64(max(left - 1, 0)), np.uint64(min(right, n - 1))
    down, up = value - x[below], x[above] - value
    go_down = (left > 0) & ((down <= up) | (right == n))
    go_up = (right < n) & ((up <= down) | (left == 0))
    return (
        weight[below] * go_down + weight[above] * go_up,
        mass[below] * go_down + mass[above] * go_up,
        left - go_down,
        right + go_up,
    )


@bare_kernel
def predict_neighbours(cases: Cases, ks: Array, out: Array) -> None:
    """The rate among the `ks[case]` nearest rows, and any that tie with the last."""
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        k = ks[case] - _SLACK
        for q in range(cases.test.start[case], cases.test.end[case]):
            left = right = np.int64(cases.place[q])
            value, votes, yes = cases.test.x[q], 0.0, 0.0
            while votes < k and right - left < n:
                more, more_yes, left, right = _next_ring(x, weight, mass, n, value, left, right)
                votes += more
                yes += more_yes
            out[q] = snapped(yes / votes)


@bare_kernel
def choose_k(cases: Cases, numeric: bool, errors: Array, ks: Array) -> None:
    """For each case, the candidate k with the least leave-one-out squared error in training."""
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        row, whole, n_candidates = cases.heaviest[case], 0.0, 1
        for i in range(n):
            whole += weight[i]
        for c in range(len(errors)):
            errors[c] = 0.0
            n_candidates += c > 0 and 2 * CANDIDATE_KS[c] <= whole
        for i in range(0, n, 1 + (n - 1) // _MOST_TRIALS):
            left, right, votes, yes = i, i + 1, weight[i], mass[i]
            for c in range(n_candidates):
                k = CANDIDATE_KS[c] + min(row, weight[i]) - _SLACK
                while votes < k and right - left < n:
                    more, more_yes, left, right = _next_ring(x, weight, mass, n, x[i], left, right)
                    votes += more
                    yes += more_yes
                errors[c] += left_out_error(weight[i], mass[i], row, numeric, votes, yes)
        best = 0
        for c in range(n_candidates):
            best = c if errors[c] < errors[best] * (1 - 1e-9) else best
        ks[case] = CANDIDATE_KS[best]


@bare_kernel
def predict_forest(cases: Cases, tables: Array, out: Array) -> None:
    """The mean of endlessly many fully grown trees.

    A tree answers with the nearest row of its bootstrap sample, and the j nearest of n rows are
    all left out with probability (1 - j/n)^n. `tables` starts as zeros and remembers those, in
    rows of FOREST_REACH + 3 numbers of which the last is n.
    """
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        whole = 0.0
        for i in range(n):
            whole += weight[i]
        n_rows = max(np.rint(whole), 1.0)
        missed = tables[int(n_rows) % len(tables)]
        if missed[-1] != n_rows:
            missed[-1] = n_rows
            for j in range(FOREST_REACH):
                missed[j] = max(1 - j / n_rows, 0.0) ** n_rows
        for q in range(cases.test.start[case], cases.test.end[case]):
            left = right = np.int64(cases.place[q])
            value, passed, rest, rate, mean = cases.test.x[q], 0.0, 1.0, 0.0, 0.0
            while passed < FOREST_REACH and right - left < n:
                more, more_mass, left, right = _next_ring(x, weight, mass, n, value, left, right)
                passed, rate = min(passed + more, FOREST_REACH), more_mass / more
                j = np.uint32(passed)
                beyond = missed[j] + (passed - j) * (missed[j + np.uint32(1)] - missed[j])
                mean += (rest - beyond) * rate
                rest = beyond
            out[q] = snapped(mean + rest * rate)
