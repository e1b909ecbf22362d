import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import rankdata

from featrank._order import mean_ranks, ranks_by


def test_ties_share_their_mean_rank():
    scores = np.random.default_rng(0).integers(-3, 4, (5, 30))
    assert_array_equal(mean_ranks(scores), rankdata(-scores, axis=1))


def test_rounding_error_ties_and_missing_scores_come_last():
    scores = [0.1 + 0.2, np.nan, 0.3, np.inf, -np.inf, 0.3000001]
    assert_array_equal(mean_ranks(scores), [3.5, 5.5, 3.5, 1, 5.5, 2])


@pytest.mark.parametrize("shape", [(1, 1), (40, 3), (3, 4, 7000), (2, 20_000)])
def test_rows_are_ranked_apart_however_many_share_a_step(shape):
    scores = np.random.default_rng(0).integers(-3, 9, size=shape[::-1]).T
    assert np.array_equal(mean_ranks(scores), rankdata(-scores, axis=-1))


def test_evidence_orders_equal_scores_only():
    scores, evidence = np.random.default_rng(0).integers(5, size=(2, 6, 40)) * 1.0
    assert_array_equal(ranks_by(scores, evidence), rankdata(-10 * scores - evidence, axis=1))
