import itertools
import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import featrank as fr
from featrank import measures

NAMES = [name for name, entry in measures.MEASURES.items() if entry.kind == "rankings"]
A, B = [1, 3, 3, 3, 5], [4.5, 1.5, 1.5, 3, 4.5]


def value(name, *rankings):
    options = {"k": 2} if name in ("top_overlap", "bottom_overlap") else {}
    return getattr(measures, name)(*rankings, **options)


def tie_breaks(ranks):
    """Every order, best first, that agrees with `ranks`."""
    orders = itertools.permutations(range(len(ranks)))
    return [order for order in orders if [ranks[i] for i in order] == sorted(ranks)]


def test_hand_worked_values():
    assert measures.s_r([1, 2, 3], [3, 2, 1]) == pytest.approx(math.sqrt(2))
    assert measures.s_r([1, 2, 3], [1, 1, 3]) == pytest.approx(math.sqrt(2) / 4)
    assert measures.canberra([1, 2, 3], [3, 1, 2]) == pytest.approx(2 / 4 + 1 / 3 + 1 / 5)
    assert measures.canberra([1, 2, 3], [3, 1, 2], k=1) == pytest.approx(2 / 3)
    assert measures.kendall([1, 2, 3], [1, 3, 2]) == pytest.approx(1 / 3)
    assert measures.top_overlap([1, 2, 3], [1, 3, 2], k=1) == 1
    assert measures.bottom_overlap([1, 2, 3], [1, 3, 2], k=1) == 0
    assert measures.top_overlap([1, 2, 3], [3, 2, 1], k=30) == 1


def test_spearman_equals_scipy_on_tied_scores():
    a, b = np.random.default_rng(0).integers(-5, 5, size=(2, 200))
    assert measures.spearman(a, b) == pytest.approx(stats.spearmanr(a, b).statistic)


def test_overlaps_are_means_over_every_way_to_break_ties():
    orders = list(itertools.product(tie_breaks(A), tie_breaks(B)))
    top = {d: np.mean([len({*a[:d]} & {*b[:d]}) / d for a, b in orders]) for d in range(1, 6)}
    for k in top:
        bottom = np.mean([len({*a[-k:]} & {*b[-k:]}) / k for a, b in orders])
        assert measures.top_overlap(A, B, k=k) == pytest.approx(top[k])
        assert measures.bottom_overlap(A, B, k=k) == pytest.approx(bottom)
    for p in (1e-9, 0.5, 0.9):
        expected = p**5 + (1 - p) * sum(p ** (d - 1) * top[d] for d in top)
        assert measures.rank_biased_overlap(A, B, p=p) == pytest.approx(expected)


def test_top_memberships_share_the_places_left():
    assert measures.top_memberships(A, 2) == pytest.approx([1, 1 / 3, 1 / 3, 1 / 3, 0])
    assert measures.top_memberships([A, B], 1).tolist() == [[1, 0, 0, 0, 0], [0, 0.5, 0.5, 0, 0]]
    assert measures.top_memberships(np.array([A]), 9).tolist() == [[1] * 5]


@pytest.mark.parametrize("name", NAMES)
def test_every_spelling_gives_the_same_float(name):
    expected = value(name, A, B)
    names = list("vwxyz")
    assert type(expected) is float
    for rankings in (
        (B, A),
        (A[::-1], B[::-1]),
        ([A, B],),
        (np.array([A, B]),),
        ([1, 2, 2, 2, 3], [3, 0, 0, 2, 3]),
        (pd.Series(A, names), pd.Series(B, names)[::-1]),
        (dict(zip(names, A, strict=True)), SimpleNamespace(names=names[::-1], ranks=B[::-1])),
    ):
        assert value(name, *rankings) == pytest.approx(expected)
    assert value(name, list("abc"), list("cab")) == value(name, [1, 2, 3], [2, 3, 1])


@pytest.mark.parametrize("name", NAMES)
def test_declared_properties(name):
    entry, first = measures.MEASURES[name], [1, 2, 3, 4]
    assert value(name, first, first) == pytest.approx(entry.identical)
    mean = np.mean([value(name, first, other) for other in itertools.permutations(first)])
    assert (abs(mean) < 1e-12) == entry.corrected


@pytest.mark.parametrize("name", NAMES)
def test_several_rankings_give_the_mean_over_pairs(name):
    ranks = measures.mean_ranks(np.random.default_rng(0).integers(20, size=(4, 50)))
    square = measures.pairwise(name, ranks)
    assert square[2, 1] == getattr(measures, name)(ranks[1], ranks[2])
    assert getattr(measures, name)(ranks) == pytest.approx(square[np.triu_indices(4, 1)].mean())


def test_paired_s_r_compares_neighbours_only():
    assert measures.s_r([A, A, B, B], paired=True) == 0 < measures.s_r([A, A, B, B])


@pytest.mark.filterwarnings("error")
def test_all_tied_is_no_agreement():
    tied = [1] * 10
    assert math.isnan(measures.spearman(tied, tied))
    assert math.isnan(measures.kendall(tied, range(10)))
    assert measures.top_overlap(tied, tied, k=3) == pytest.approx(0.3)
    assert measures.s_r(tied, tied) == measures.s_r([1], [1]) == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measures.s_r(A), "several rankings"),
        (lambda: measures.s_r(A, [1, 2]), "differ in length"),
        (lambda: measures.s_r([], []), "empty"),
        (lambda: measures.s_r([1, np.nan], [1, 2]), "missing rank"),
        (lambda: measures.s_r({1, 2}, {1, 2}), "no order"),
        (lambda: measures.s_r(["a", "b"], ["a", "c"]), "Not every ranking has 'b', 'c'"),
        (lambda: measures.s_r(["a", "a"], ["a", "b"]), "twice"),
        (lambda: measures.s_r([A, B, A], paired=True), "even number"),
        (lambda: measures.top_overlap([0.9, 0.6], [0.7, 0.8]), "mean_ranks"),
        (lambda: measures.top_overlap(A, B, k=0), "whole number"),
        (lambda: measures.rank_biased_overlap(A, B, p=1), "between 0 and 1"),
        (lambda: measures.pairwise("spearmann", [A, B]), "Did you mean 'spearman'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(fr.InputError, match=message):
        call()
