import numpy as np
import pytest

from featrank._resampling.folds import stratified_folds


@pytest.mark.parametrize("seed", range(5))
def test_folds_partition_the_present_rows_and_balance_each_class(seed):
    rng = np.random.default_rng(seed)
    y, present = rng.choice(3, 203, p=[0.8, 0.15, 0.05]).astype(float), rng.random(203) < 0.8
    train, test = stratified_folds(y, 3, present, None, 5, rng)
    assert (test.sum(axis=0) == present).all() and (train + test == present).all()
    assert np.ptp(test.sum(axis=1)) <= 1
    assert all(np.ptp(test[:, y == c].sum(axis=1)) <= 1 for c in range(3))


@pytest.mark.parametrize("seed", range(5))
def test_grouped_folds_keep_groups_whole_and_spread_a_rare_class(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(40, size=300)
    y = 1.0 * (groups < 5)
    _, test = stratified_folds(y, 2, np.ones(300, bool), groups, 5, rng)
    assert all(len(set(test.argmax(axis=0)[groups == g])) == 1 for g in set(groups))
    assert (test @ y > 0).all()


def test_label_spelling_does_not_change_the_folds():
    y, present = np.arange(60) % 3.0, np.ones(60, bool)
    one, other = (
        stratified_folds(labels, 3, present, None, 5, np.random.default_rng(0))
        for labels in (y, 2 - y)
    )
    assert (one.test == other.test).all()
