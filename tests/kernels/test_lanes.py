import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from featrank._kernels.core.lanes import (
    LANE_NUMBERS,
    count,
    leading,
    load,
    load_doubles,
    nearest,
    nibble,
    packed,
    power_of_two,
    root,
    splat,
    store,
    take,
    total,
    where,
)


def exercise(values, out):
    a, b = load(values, 1), load(values, 20)
    mixed = where(a < b, a * b + 2, 1 / b) - where(a >= 0.5, 0, root(abs(a))) + splat(values[0])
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


def rearrange(values, words, small, out):
    mask = load(values, 0) > 0.0
    store(out, 0, packed(load(values, 0), mask))
    store(out, 8, take(values, 7.0 - load(LANE_NUMBERS, 0)))
    store(out, 16, nibble(load(words, 0), 15) + load_doubles(small, 1))
    return count(mask), leading(mask)


def test_masks_gathers_and_conversions():
    rng, compiled = np.random.default_rng(0), numba.njit(rearrange)
    for _ in range(50):
        values, small = rng.normal(1, size=8), rng.integers(256, size=9, dtype=np.uint8)
        words, (fast, plain) = rng.integers(-(2**63), 2**63, 8), np.zeros((2, 24))
        assert compiled(values, words, small, fast) == rearrange(values, words, small, plain)
        assert (fast[8:] == plain[8:]).all()
        assert (fast[: (values > 0).sum()] == values[values > 0]).all()
