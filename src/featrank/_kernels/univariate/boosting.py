"""Boosted stumps on one column.

A stump needs only running totals of the weight and of the signed mass, and a round rescales those
on each side of its cut. So the totals are summed once and then updated a vector at a time.
"""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, step
from featrank._kernels.core.lanes import DOUBLES, leading, load, splat, store, where
from featrank._kernels.univariate.cases import MODEL, ROUNDING, Cases, Values, snapped, values_of

SHRINKAGE = 0.5  # of each least-squares stump
_Stump = tuple[int, float, float]  # its cut, and its votes below and above
_TIE = 1e-11
_CERTAIN = 30.0  # the log-odds of a stump that makes no mistake


@bare_kernel
def predict_boosted(cases: Cases, rounds: int, numeric: bool, scratch: Array, out: Array) -> None:
    """AdaBoost's margin (SAMME, Gini stumps), or least-squares boosting for a numeric target.

    `scratch` has four rows, each a vector longer than the longest case.
    """
    weights, signed, lasts, gains = scratch[0], scratch[1], scratch[2], scratch[3]
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        values = values_of(cases.train, case)
        x, n_cuts = values[0], _running_totals(values, numeric, weights, signed, lasts)
        first, end = cases.test.start[case], cases.test.end[case]
        level = signed[n_cuts] / weights[n_cuts] if numeric else 0.0
        for q in range(first, end, DOUBLES):
            store(out, q, splat(level))
        for i in range(0, n_cuts + 1, DOUBLES):
            store(signed, i, load(signed, i) - level * load(weights, i))

        for _ in range(rounds):
            cut = _best_cut(weights, signed, n_cuts, gains)
            whole, weight_left, left = weights[n_cuts], weights[cut], signed[cut]
            right, error = signed[n_cuts] - left, 1.0
            if numeric:
                low = SHRINKAGE * left / weight_left
                high = SHRINKAGE * right / (whole - weight_left)
                _subtract_stump(weights, signed, n_cuts, (cut, low, high))
            else:
                error = 0.5 - 0.5 * (abs(left) + abs(right)) / whole
                if error > 0.5 - _TIE:
                    break
                # A side that is evenly split sides with the majority, whichever class that is.
                low = np.sign(left if abs(left) > _TIE * whole else right)
                high = np.sign(right if abs(right) > _TIE * whole else left)
                _reweigh(weights, signed, n_cuts, (cut, low, high), error)
                say = np.log((1 - error) / error) if error > _TIE else _CERTAIN
                low, high = low * say, high * say
            last = int(lasts[cut])
            threshold = 0.5 * (x[last] + x[last + 1]) + ROUNDING * abs(x[last])
            for q in range(first, end, DOUBLES):
                vote = where(load(cases.test.x, q) <= threshold, splat(low), high)
                store(out, q, load(out, q) + vote)
            if error <= _TIE:
                break
        for q in range(first, end, DOUBLES):
            store(out, q, snapped(load(out, q)))


@step
def _running_totals(
    values: Values, numeric: bool, weights: Array, signed: Array, lasts: Array
) -> int:
    """Totals up to each place worth cutting, then the grand totals. Returns the number of cuts.

    The best cut never falls inside a run of one class.
    """
    _, weight, mass, n = values
    count, whole, balance = as_unsigned(0), 0.0, 0.0
    for i in range(n):
        following = min(i + 1, n - 1)
        whole += weight[i]
        balance += mass[i] if numeric else 2 * mass[i] - weight[i]
        weights[count], signed[count], lasts[count] = whole, balance, i
        pair = mass[i] + mass[following]
        mixed = (pair != 0) & (pair != weight[i] + weight[following])
        count += as_unsigned((numeric | mixed) & (i < n - 1))
    store(weights, count, splat(whole))
    store(signed, count, splat(balance))
    return as_signed(count)


@step
def _best_cut(weights: Array, signed: Array, n_cuts: int, gains: Array) -> int:
    """The leftmost cut that lowers the squared error, and so the Gini impurity, the most."""
    whole, balance = weights[n_cuts], signed[n_cuts]
    top = splat(0.0)
    for i in range(0, n_cuts, DOUBLES):
        weight = load(weights, i)
        excess, sizes = load(signed, i) * whole - weight * balance, weight * (whole - weight)
        gain = where(sizes > 1e-13 * whole * whole, excess * excess / sizes, 0.0)
        store(gains, i, gain)
        top = where(gain > top, gain, top)
    store(gains, n_cuts, top)
    bar = 0.0
    for lane in range(DOUBLES):
        bar = max(bar, gains[n_cuts + lane])
    bar *= 1 - _TIE
    cut = 0
    while cut < n_cuts and leading(load(gains, cut) < bar) == DOUBLES:
        cut += DOUBLES
    return min(cut + leading(load(gains, cut) < bar), n_cuts - 1)


@step
def _reweigh(weights: Array, signed: Array, n_cuts: int, stump: _Stump, error: float) -> None:
    """Give half of all weight to the rows that the stump gets wrong."""
    cut, low, high = stump
    right, wrong = 0.25 / (1 - error), 0.25 / max(error, _TIE)
    keep, swap = right + wrong, right - wrong
    weight_left, left = weights[cut], signed[cut]
    for i in range(0, n_cuts + 1, DOUBLES):
        weight, balance = load(weights, i), load(signed, i)
        is_left = weight <= weight_left
        weight_low, balance_low = where(is_left, weight, weight_left), where(is_left, balance, left)
        voted_weight = weight_low * (low - high) + weight * high
        voted_balance = balance_low * (low - high) + balance * high
        store(weights, i, weight * keep + voted_balance * swap)
        store(signed, i, balance * keep + voted_weight * swap)


@step
def _subtract_stump(weights: Array, signed: Array, n_cuts: int, stump: _Stump) -> None:
    cut, low, high = stump
    weight_left = weights[cut]
    for i in range(0, n_cuts + 1, DOUBLES):
        weight = load(weights, i)
        weight_low = where(weight <= weight_left, weight, weight_left)
        store(signed, i, load(signed, i) - weight_low * (low - high) - weight * high)
