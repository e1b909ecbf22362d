import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.stats import chisquare
from sklearn.model_selection import KFold, TimeSeriesSplit

from featrank._data.copies import rearranged
from featrank._data.frames import as_table
from featrank._engine.job import prepare
from featrank._errors import InputError
from featrank._options.studies import Resampling
from featrank._resampling.resamples import resampled
from featrank._resampling.shuffles import Shuffler


def draw_of(y, **options):
    return prepare(np.zeros((len(y), 1)), np.asarray(y), options).draw


@pytest.mark.parametrize(
    ("y", "groups", "n_layouts"),
    [
        ([0, 0, 0, 1, 1], None, 10),
        ([0, 0, 0, 0, 1, 1, 1, 1], [0, 0, 1, 1, 2, 2, 3, 3], 6),  # whole groups
        ([0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 2, 2], 3),  # ... of unequal sizes
        ([0, 1, 0, 1, 0, 1], [0, 0, 1, 1, 2, 2], 8),  # pairs
        ([0, 1, 0, 0, 1, 1], [0, 0, 1, 1, 2, 2], 12),  # pure and mixed trade too
        ([0, 1, 0, 0, 1], [0, 0, 1, 1, 1], 6),  # mixed groups of unlike size do not
    ],
)
def test_every_layout_of_the_labels_is_equally_likely(y, groups, n_layouts):
    shuffler = Shuffler(draw_of(y, groups=groups))
    seen = Counter(map(tuple, shuffler.draws(0, 1, 3000).y))
    assert len(seen) == n_layouts
    assert tuple(y) in seen
    assert chisquare(list(seen.values())).pvalue > 0.001
    assert_allclose(math.exp(shuffler.log_count), n_layouts)


def test_a_series_starts_with_the_real_labels_and_ignores_how_it_is_split():
    draw = draw_of(np.arange(900) % 3, groups=np.arange(900) // 7)
    shuffler = Shuffler(draw)
    whole = shuffler.sources(5, 0, 200)
    assert_array_equal(whole[0], np.arange(900))
    pieces = [shuffler.sources(5, *ends) for ends in ((0, 1), (1, 75), (75, 200))]
    assert_array_equal(np.concatenate(pieces), whole)
    assert_array_equal(list(shuffler.each(5, range(3, 200))), whole[3:])


def test_a_label_that_goes_with_group_size_stays_with_it():
    groups = np.repeat(np.arange(30), [2] * 15 + [9] * 15)
    labels = np.r_[[1] * 3, [0] * 12, [1] * 12, [0] * 3]
    shuffled = Shuffler(draw_of(labels[groups], groups=groups)).draws(0, 1, 50).y
    assert (shuffled[:, :30].sum(axis=1) == 6).all()
    assert Shuffler(draw_of(groups >= 15, groups=groups)).obstacle()


@pytest.mark.parametrize("cv", [None, KFold(4, shuffle=True, random_state=0)])
def test_folds_travel_with_the_labels(cv):
    draw = draw_of(np.arange(40) % 5 == 0, cv=cv)
    shuffled = Shuffler(draw).draws(0, 1, 9)
    positives = (draw.folds.test[0] * draw.y).sum(axis=1)
    for part in (shuffled, shuffled[2:4]):
        assert ((part.folds.test * part.y[:, None]).sum(axis=2) == positives).all()


def test_weights_travel_and_absent_rows_stay_absent():
    y = np.arange(30) % 3 == 0
    weights = np.where(y, 2.0, 1.0) * (np.arange(30) < 24)
    shuffler = Shuffler(draw_of(y, sample_weight=weights))
    shuffled = shuffler.draws(0, 1, 20)
    assert_array_equal(shuffled.weights[:, :24], 1 + shuffled.y[:, :24])
    assert not shuffled.weights[:, 24:].any()


def test_time_ordered_labels_stay_in_their_period():
    y = np.random.default_rng(0).random(120) < np.repeat([0.2, 0.4, 0.6, 0.8], 30)
    shuffler = Shuffler(draw_of(y, cv=TimeSeriesSplit(3)))
    assert shuffler.obstacle() is None
    assert (shuffler.sources(0, 1, 20) // 30 == np.arange(120) // 30).all()
    assert (
        "time order" in Shuffler(draw_of(np.arange(120) // 8 % 2, cv=TimeSeriesSplit(3))).obstacle()
    )


@pytest.mark.parametrize("scheme", ["subsample", "bootstrap", "halves"])
def test_resamples_keep_class_shares_and_whole_groups(scheme):
    groups = np.arange(120) // 3
    y = groups % 4 == 0
    draw = draw_of(y, groups=groups)
    weights = resampled(draw, Resampling(scheme=scheme, fraction=0.5), 0, 0, 12).weights
    size = 120 if scheme == "bootstrap" else 60
    assert (weights.sum(axis=1) == size).all()
    assert (weights[:, y].sum(axis=1) == size / 4).all()
    assert not np.ptp(weights.reshape(12, 40, 3), axis=2).any()
    assert (weights.max() > 1) == (scheme == "bootstrap")
    assert len(np.unique(weights, axis=0)) == 12
    assert_array_equal(
        resampled(draw, Resampling(scheme=scheme, fraction=0.5), 0, 5, 9).weights, weights[5:9]
    )
    if scheme == "halves":
        assert (weights[::2] + weights[1::2] == 1).all()


def test_a_subsample_keeps_two_of_a_rare_class_and_needs_rows_to_leave_out():
    y = np.arange(50) < 3
    assert (
        resampled(draw_of(y), Resampling(scheme="subsample", fraction=0.2), 0, 0, 9)
        .weights[:, y]
        .sum(axis=1)
        == 2
    ).all()
    with pytest.raises(InputError, match="too few rows"):
        resampled(draw_of([0, 0, 1, 1]), Resampling(scheme="subsample", fraction=0.5), 0, 0, 2)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_rearranged_copies_read_rows_in_the_order_given(container):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 5)) * (rng.random((40, 5)) < 0.1)
    X[3, 2] = np.nan
    first, second = rng.permutation(40), rng.integers(40, size=40)
    copy = rearranged(as_table(container(X)), [(None, first), (np.array([2, 4]), second)])
    assert_array_equal(copy.dense().T, np.c_[X[first], X[second][:, [2, 4]]])
