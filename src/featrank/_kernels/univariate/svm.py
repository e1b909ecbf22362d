"""A polynomial support vector machine on one column, solved in the primal."""

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step
from featrank._kernels.core.lanes import DOUBLES, Lanes, load, splat, store, total, where
from featrank._kernels.univariate.cases import MODEL, Cases, snapped, values_of
from featrank._kernels.univariate.numerics import moments, solve


@step
def _margin(theta: Array, z: Lanes) -> Lanes:
    return ((z * theta[3] + theta[2]) * z + theta[1]) * z + theta[0]


@bare_kernel
def predict_svm(cases: Cases, degree: int, cost: float, scratch: Array, out: Array) -> None:
    """Minimise |theta|^2 / 2 + cost * squared hinge loss over the powers of standardised x.

    The loss is a least-squares problem on the rows inside the margin, so each Newton step solves
    that exactly, and the search ends when those rows stay the same. The margin estimates 2p - 1,
    and is returned as p. `scratch` is 7 x 4.
    """
    system, theta, previous, goal = scratch[:4], scratch[4], scratch[5], scratch[6]
    ridge, size = 0.5 / cost, degree + 1
    for case in range(cases.n_cases):
        if cases.kind[case] != MODEL:
            continue
        x, weight, mass, n = values_of(cases.train, case)
        _, _, offset, variance, _ = moments(x, weight, mass, n)
        centre, per_unit, least = x[n // 2] + offset, 1 / np.sqrt(variance), np.inf
        for k in range(4):
            theta[k] = 0.0
        for _ in range(200):
            a0 = a1 = a2 = a3 = a4 = a5 = a6 = b0 = b1 = b2 = b3 = loss = splat(0.0)
            for i in range(0, n, DOUBLES):
                z = (load(x, i) - centre) * per_unit
                margin, z2 = _margin(theta, z), z * z
                ones = where(margin < 1.0, load(mass, i), 0.0)
                rests = where(margin > -1.0, load(weight, i) - load(mass, i), 0.0)
                a, b, z3 = ones + rests, ones - rests, z2 * z
                loss = loss + (a * margin - 2.0 * b) * margin + a
                az3 = a * z3
                a0, a1, a2, a3 = a0 + a, a1 + a * z, a2 + a * z2, a3 + az3
                a4, a5, a6 = a4 + az3 * z, a5 + az3 * z2, a6 + az3 * z3
                b0, b1, b2, b3 = b0 + b, b1 + b * z, b2 + b * z2, b3 + b * z3
            objective = total(loss)
            for k in range(size):
                objective += ridge * theta[k] ** 2
            if objective > least * (1 + 1e-12):  # too many rows crossed the margin: go half back
                for k in range(size):
                    theta[k] = 0.5 * (theta[k] + previous[k])
                continue
            least = objective
            powers = total(a0), total(a1), total(a2), total(a3), total(a4), total(a5), total(a6)
            goal[0], goal[1], goal[2], goal[3] = total(b0), total(b1), total(b2), total(b3)
            for k in range(size):
                for j in range(k + 1):
                    system[k, j] = powers[k + j] + ridge * (j == k)
            solve(system, goal, size, ridge)
            change = 0.0
            for k in range(size):
                change += abs(goal[k] - theta[k])
                previous[k], theta[k] = theta[k], goal[k]
            if change < 1e-9:
                break
        for q in range(cases.test.start[case], cases.test.end[case], DOUBLES):
            z = (load(cases.test.x, q) - centre) * per_unit
            store(out, q, snapped(_margin(theta, z) * 0.5 + 0.5))
