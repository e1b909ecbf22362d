import itertools

import numpy as np
import pytest

import featrank as fr
from featrank import measures


def published(masks):
    """Nogueira, Sechidis and Brown's definition."""
    rate = masks.mean()
    return 1 - masks.var(axis=0, ddof=1).mean() / (rate * (1 - rate))


def test_equals_the_definition_for_unequal_sizes():
    masks = np.random.default_rng(0).random((12, 40)) < np.linspace(0, 0.8, 40)
    assert measures.nogueira(masks) == pytest.approx(published(masks))


def test_fractional_memberships_give_the_mean_over_tie_breaks():
    ranks = [[1, 3, 3, 3, 5], [2, 2, 2, 4, 5], [1, 2, 3, 4, 5]]
    ways = [[(0, 1), (0, 2), (0, 3)], [(0, 1), (0, 2), (1, 2)], [(0, 1)]]
    expected = np.mean([measures.nogueira(sets, 5) for sets in itertools.product(*ways)])
    assert measures.nogueira(measures.top_memberships(ranks, 2)) == pytest.approx(expected)


def test_all_tied_scores_are_not_stable():
    members = measures.top_memberships(np.ones((10, 50)), 5)
    assert measures.nogueira(members) == pytest.approx(0, abs=1e-12)


def test_paired_compares_neighbours_only():
    sets = [[0, 1], [0, 1], [2, 3], [2, 4]]
    expected = np.mean([measures.nogueira(sets[:2], 9), measures.nogueira(sets[2:], 9)])
    assert measures.nogueira(sets, 9, paired=True) == pytest.approx(expected)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("n_values", [1, 4, 10**6])
def test_curve_equals_one_k_at_a_time(paired, n_values):
    scores = np.random.default_rng(0).integers(n_values, size=(8, 30)) * np.arange(30).clip(20)
    ranks, ks = measures.mean_ranks(scores), [30, 7, 7, *range(1, 30, 2)]
    curve = measures.nogueira_curve(ranks, ks, 0.9, paired=paired)
    assert curve.k.tolist() == ks
    for k, *point in zip(*curve, strict=True):
        members = measures.top_memberships(ranks, k)
        value = measures.nogueira(members, paired=paired)
        interval = measures.nogueira_interval(members, confidence=0.9, paired=paired)
        assert point == pytest.approx([value, *interval], abs=1e-9, nan_ok=True)


def test_default_curve_spans_all_sizes():
    curve = measures.nogueira_curve([range(500), range(500)])
    assert (curve.k[0], curve.k[-1]) == (1, 499)
    assert curve.value == pytest.approx(1)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("n_resamples", [6, 40])
@pytest.mark.parametrize("signal", [0, 1, 2.5, 5])
def test_interval_covers_the_value_of_endless_resampling(signal, n_resamples, paired):
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((2000, 60)) + signal * (np.arange(60) < 5)
    pool = measures.top_memberships(measures.mean_ranks(scores), 5)
    truth = (pool.mean(axis=0) @ pool.mean(axis=0) - 25 / 60) / (5 - 25 / 60)
    samples = pool[rng.integers(len(pool), size=(400, n_resamples))]
    low, high = np.array([measures.nogueira_interval(z, paired=paired) for z in samples]).T
    values = np.array([measures.nogueira(z, paired=paired) for z in samples])
    assert ((low <= truth) & (truth <= high)).mean() > 0.95 - 2 * np.sqrt(0.05 * 0.95 / 400)
    assert ((low <= values) & (values <= high)).all()
    if n_resamples == 40:  # and not by being far too wide
        assert (high - low).mean() < 1.6 * 3.92 * values.std()


def test_few_identical_subsets_prove_little():
    lows = [measures.nogueira_interval([[0, 1]] * n, 50)[0] for n in (2, 10, 100)]
    assert 0 == lows[0] < lows[1] < lows[2] < 1


def test_confidence_is_a_share():
    with pytest.raises(fr.InputError, match="between 0 and 1"):
        measures.nogueira_interval([[0], [1], [1]], 5, confidence=95)
