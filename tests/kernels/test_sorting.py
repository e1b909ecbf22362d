import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from featrank._data.frames import as_table


def awkward_columns(n):
    rng = np.random.default_rng(n)
    normal = rng.normal(size=n)
    columns = [
        normal,
        normal.round(1),
        1e9 + normal * 1e-5,  # differs only in the bits that packing drops
        -1 - np.finfo(float).eps * rng.integers(5, size=n),
        rng.integers(-2, 3, n),
        rng.integers(0, 10**6, n),
        np.where(normal > 1, normal, 0),
        np.where(normal > 0, -0.0, 0.0),
        np.full(n, 7.0),
        np.full(n, np.nan),
    ]
    holes = [np.where(rng.random(n) < 0.3, np.nan, column) for column in columns]
    return np.column_stack(columns + holes)


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("n", [1, 2, 11, 40, 700])
def test_groups_are_the_distinct_values_with_their_rows(n, wrap):
    X = awkward_columns(n)
    block = as_table(wrap(X)).sorted()
    for j, x in enumerate(X.T):
        groups = range(block.columns[j], block.columns[j + 1])
        assert_array_equal(block.values[groups], np.unique(x))
        assert (block.zero[j] >= 0) == (x == 0).any()
        for g in groups:
            value, rows = block.values[g], block.rows[block.offsets[g] : block.offsets[g + 1]]
            expected = np.flatnonzero(np.isnan(x) if np.isnan(value) else x == value)
            assert_array_equal(rows, [] if g == block.zero[j] else expected)
            assert (value == 0) == (g == block.zero[j])
