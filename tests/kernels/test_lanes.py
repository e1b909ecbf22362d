import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from featrank._kernels.lanes import load, nearest, power_of_two, root, spread, store, total, where


def exercise(values, out):
    a, b = load(values, 1), load(values, 20)
    mixed = where(a < b, a * b + 2, 1 / b) - where(a >= 0.5, 0, root(abs(a))) + spread(values[0])
    mixed += power_of_two(nearest(3 * a))
    store(out, 3, mixed)
    return total(mixed)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_compiled_vectors_equal_their_numpy_twins(dtype):
    values = np.random.default_rng(0).normal(size=40).astype(dtype)
    compiled, plain = np.zeros(20, dtype), np.zeros(20, dtype)
    precision = 8 * np.finfo(dtype).eps
    assert_allclose(numba.njit(exercise)(values, compiled), exercise(values, plain), precision)
    assert_allclose(compiled, plain, precision)
    assert np.count_nonzero(compiled) == 64 // values.itemsize
