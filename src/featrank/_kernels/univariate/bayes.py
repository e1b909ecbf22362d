"""Naive Bayes on one column, with Gaussian or kernel densities."""

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, kernel
from featrank._kernels.core.lanes import DOUBLES, load, splat, store, total
from featrank._kernels.univariate.cases import MODEL, Cases, snapped, values_of
from featrank._kernels.univariate.numerics import bulk, decay, left_out_error, quantile_bins

_VARIANCE_FLOOR = 1e-9  # of the column's variance, added to each class's as in scikit-learn
_MOST_BINS = 1024
_PRIOR_WEIGHT = 0.01  # far from all training values, the prediction falls back to the class rate


@bare_kernel
def predict_gaussian(cases: Cases, out: Array) -> None:
    """The log-odds from one normal density for the positive class and one for the rest."""
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        middle = x[n // 2]
        ones = rests = one_sum = rest_sum = splat(0.0)
        for i in range(0, n, DOUBLES):
            z, one, rest = load(x, i) - middle, load(mass, i), load(weight, i) - load(mass, i)
            ones, one_sum = ones + one, one_sum + one * z
            rests, rest_sum = rests + rest, rest_sum + rest * z
        n1, n0 = total(ones), total(rests)
        mean1, mean0 = total(one_sum) / n1, total(rest_sum) / n0
        one_sum = rest_sum = splat(0.0)
        for i in range(0, n, DOUBLES):
            z1, z0 = load(x, i) - middle - mean1, load(x, i) - middle - mean0
            one_sum = one_sum + load(mass, i) * z1 * z1
            rest_sum = rest_sum + (load(weight, i) - load(mass, i)) * z0 * z0
        squares1, squares0 = total(one_sum), total(rest_sum)
        between = (mean1 - mean0) ** 2 * n1 * n0 / (n1 + n0)
        floor = max(_VARIANCE_FLOOR * (squares1 + squares0 + between) / (n1 + n0), 1e-300)
        half1, half0 = 0.5 / (squares1 / n1 + floor), 0.5 / (squares0 / n0 + floor)
        level = np.log(n1 / n0 * np.sqrt(half1 / half0))
        for q in range(cases.test.start[case], cases.test.end[case], DOUBLES):
            z = load(cases.test.x, q) - middle
            z1, z0 = z - mean1, z - mean0
            store(out, q, snapped(z0 * z0 * half0 - z1 * z1 * half1 + level))


@kernel
def predict_density(cases: Cases, bandwidth: float, out: Array) -> None:
    """The class rate under a Laplace kernel, whose sums take one pass in each direction.

    A `bandwidth` of 0 tries eight, one to a lane, and keeps that with the least leave-one-out
    squared error on the training values.
    """
    bins = np.empty((3, _MOST_BINS))
    # For each bin and lane: the kernel sums of weight and mass from the left, then from the right.
    sums = np.empty((_MOST_BINS, 4, DOUBLES))
    widths, errors = np.empty(DOUBLES), np.empty(DOUBLES)
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        n = quantile_bins(x, weight, mass, n, _MOST_BINS, bins)
        x, weight, mass = bins[0], bins[1], bins[2]
        whole, scale = weight[:n].sum(), bulk(x, n)[1]
        prior_mass = _PRIOR_WEIGHT * mass[:n].sum() / whole
        for lane in range(DOUBLES):
            widths[lane] = scale * (bandwidth or 4 * whole**-0.2 / (1 << lane))
        rates = -1.0 / load(widths, 0)

        near_weight = near_mass = splat(0.0)
        for i in range(n):
            fading = decay(rates * (x[i] - x[max(i - 1, 0)]))
            near_weight, near_mass = near_weight * fading + weight[i], near_mass * fading + mass[i]
            store(sums, 4 * DOUBLES * i, near_weight)
            store(sums, (4 * i + 1) * DOUBLES, near_mass)
        near_weight = near_mass = error = splat(0.0)
        for i in range(n - 1, -1, -1):
            fading = decay(rates * (x[min(i + 1, n - 1)] - x[i]))
            near_weight, near_mass = near_weight * fading, near_mass * fading
            both_weight = near_weight + load(sums, 4 * DOUBLES * i) + _PRIOR_WEIGHT
            both_mass = near_mass + load(sums, (4 * i + 1) * DOUBLES) + prior_mass
            row = cases.heaviest[case]
            error = error + left_out_error(
                splat(weight[i]), splat(mass[i]), row, False, both_weight, both_mass
            )
            near_weight, near_mass = near_weight + weight[i], near_mass + mass[i]
            store(sums, (4 * i + 2) * DOUBLES, near_weight)
            store(sums, (4 * i + 3) * DOUBLES, near_mass)
        store(errors, 0, error)
        best = 0
        for lane in range(DOUBLES):
            best = lane if errors[lane] < errors[best] * (1 - 1e-9) else best

        i = 0
        for q in range(cases.test.start[case], cases.test.end[case]):
            while i < n and x[i] < cases.test.x[q]:
                i += 1
            kernel_weight, kernel_mass = _PRIOR_WEIGHT, prior_mass
            for neighbour, row_of_sums in ((i - 1, 0), (i, 2)):
                if 0 <= neighbour < n:
                    share = np.exp(-abs(cases.test.x[q] - x[neighbour]) / widths[best])
                    kernel_weight += share * sums[neighbour, row_of_sums, best]
                    kernel_mass += share * sums[neighbour, row_of_sums + 1, best]
            out[q] = snapped(kernel_mass / kernel_weight)
