"""Nearest neighbours and the random forest, which on one column both walk outward from a value."""

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step
from featrank._kernels.core.lanes import (
    DOUBLES,
    LANE_NUMBERS,
    Lanes,
    count,
    load,
    splat,
    store,
    take,
    total,
    where,
)
from featrank._kernels.univariate.cases import (
    MODEL,
    ROUNDING,
    Cases,
    Values,
    locate,
    snapped,
    values_of,
)
from featrank._kernels.univariate.numerics import left_out_error

CANDIDATE_KS = (1, 3, 5, 9, 15, 25, 41, 67, 109, 177)
FOREST_REACH = 16.0  # a tree's nearest sampled row lies further out once in 9 million times
_MOST_TRIALS = 1024  # training values that a choice of k is tried on
_SLACK = 1e-9  # fractional weights that add up to k must count as k

# Eight values walk at once, one to a lane. A walk is the values, the positions of the next
# training values below and above them, and the distances to those.
Walk = tuple[Lanes, Lanes, Lanes, Lanes, Lanes]


@step
def _inside(position: Lanes, n: int) -> Lanes:
    return where(position < 0.0, 0.0, where(position < n, position, n - 1))


@step
def _distance(x: Array, n: int, value: Lanes, position: Lanes) -> Lanes:
    inside = _inside(position, n)
    return where(inside == position, abs(take(x, inside) - value), np.inf)


@step
def _start(x: Array, n: int, value: Lanes, below: Lanes, above: Lanes) -> Walk:
    return value, below, above, _distance(x, n, value, below), _distance(x, n, value, above)


@step
def _next_ring(
    x: Array, weight: Array, mass: Array, n: int, walk: Walk, going: Lanes
) -> tuple[Lanes, Lanes, Walk]:
    """In the lanes still `going`, pass the nearest value left, or both if they tie.

    Returns their weight and mass, which are zero in the other lanes, and the longer walk.
    """
    value, below, above, down, up = walk
    tied = where(going, abs(down - up), np.inf) < ROUNDING * (
        abs(value) + where(down < up, down, up)
    )
    more = more_mass = splat(0.0)
    while True:
        goes_down = where(going, down - up, 1.0) <= 0.0
        goes_up = where(going, down - up, 0.0) > 0.0
        position = _inside(where(goes_down, below, above), n)
        more = where(going, more + take(weight, position), more)
        more_mass = where(going, more_mass + take(mass, position), more_mass)
        below, above = where(goes_down, below - 1.0, below), where(goes_up, above + 1.0, above)
        further = _distance(x, n, value, where(goes_down, below, above))
        # A side that tied must go next, however near the other side's new value is.
        down = where(goes_down, further, where(tied, -1.0, down))
        up = where(goes_up, further, where(tied, -1.0, up))
        if not count(tied):
            return more, more_mass, (value, below, above, down, up)
        going, tied = tied, value < value


@step
def _unfinished(walk: Walk, n: int, passed: Lanes, goal: Lanes) -> Lanes:
    """The lanes that have passed less weight than their goal, and have values left."""
    return where(passed < goal, walk[2] - walk[1], np.inf) <= n


@step
def _vote(
    values: Values, walk: Walk, votes: Lanes, yes: Lanes, k: Lanes
) -> tuple[Lanes, Lanes, Walk]:
    """Walk on until each lane has `k` votes."""
    x, weight, mass, n = values
    going = _unfinished(walk, n, votes, k - _SLACK)
    while count(going):
        more, more_yes, walk = _next_ring(x, weight, mass, n, walk, going)
        votes, yes = votes + more, yes + more_yes
        going = _unfinished(walk, n, votes, k - _SLACK)
    return votes, yes, walk


@bare_kernel
def predict_neighbours(cases: Cases, ks: Array, out: Array) -> None:
    """The rate among the `ks[case]` nearest rows, and any that tie with the last."""
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        locate(cases, case, out)
        for q in range(cases.test.start[case], cases.test.end[case], DOUBLES):
            walk, none = (
                _start(x, n, load(cases.test.x, q), load(out, q) - 1.0, load(out, q)),
                splat(0.0),
            )
            votes, yes, _ = _vote((x, weight, mass, n), walk, none, none, splat(ks[case]))
            store(out, q, snapped(yes / votes))


@bare_kernel
def choose_k(cases: Cases, numeric: bool, errors: Array, ks: Array) -> None:
    """For each case, the candidate k with the least leave-one-out squared error in training."""
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        row, whole, n_candidates = cases.heaviest[case], _weight_of(weight, n), 1
        for c in range(len(errors)):
            errors[c] = 0.0
            n_candidates += c > 0 and 2 * CANDIDATE_KS[c] <= whole
        stride = 1 + (n - 1) // _MOST_TRIALS
        for first in range(0, n, stride * DOUBLES):
            wanted = load(LANE_NUMBERS, 0) * stride + first
            at = _inside(wanted, n)
            walk = _start(x, n, take(x, at), at - 1.0, at + 1.0)
            votes, yes = take(weight, at), take(mass, at)
            own, own_mass, left_out = (
                where(at == wanted, votes, 0.0),
                yes,
                where(votes < row, votes, row),
            )
            for c in range(n_candidates):
                k = left_out + CANDIDATE_KS[c]
                votes, yes, walk = _vote((x, weight, mass, n), walk, votes, yes, k)
                errors[c] += total(left_out_error(own, own_mass, row, numeric, votes, yes))
        best = 0
        for c in range(n_candidates):
            best = c if errors[c] < errors[best] * (1 - 1e-9) else best
        ks[case] = CANDIDATE_KS[best]


@bare_kernel
def predict_forest(cases: Cases, out: Array) -> None:
    """The mean of endlessly many fully grown trees.

    A tree answers with the nearest row of its bootstrap sample, and the j nearest of n rows are
    all left out with probability (1 - j/n)^n.
    """
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        whole, reach = _weight_of(weight, n), splat(FOREST_REACH - _SLACK)
        locate(cases, case, out)
        for q in range(cases.test.start[case], cases.test.end[case], DOUBLES):
            walk = _start(x, n, load(cases.test.x, q), load(out, q) - 1.0, load(out, q))
            passed, rate, mean, rest = splat(0.0), splat(0.0), splat(0.0), splat(1.0)
            going = passed < reach
            while count(going):
                more, more_mass, walk = _next_ring(x, weight, mass, n, walk, going)
                passed, rate = passed + more, where(going, more_mass / more, rate)
                beyond = _power(abs(1.0 - passed * (1 / whole)), max(round(whole), 1))
                mean, rest = mean + (rest - beyond) * rate, beyond
                going = _unfinished(walk, n, passed, reach)
            store(out, q, snapped(mean + rest * rate))


@step
def _weight_of(weight: Array, n: int) -> float:
    whole = splat(0.0)
    for i in range(0, n, DOUBLES):
        whole = whole + load(weight, i)
    return total(whole)


@step
def _power(base: Lanes, exponent: int) -> Lanes:
    result = splat(1.0)
    while exponent:
        if exponent & 1:
            result = result * base
        # Tiny powers would turn subnormal, which is slow on some processors.
        base, exponent = where(base < 1e-30, 0.0, base * base), exponent >> 1
    return result
