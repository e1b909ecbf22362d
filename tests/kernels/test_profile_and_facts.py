"""The profile's and the audit's kernels against their definitions, cell by cell."""

from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import mannwhitneyu, rankdata

from featrank._data.frames import as_table
from featrank._kernels.audit.facts import (
    BESIDE_MODE,
    FACTS,
    KNOWN,
    MISSING,
    LeakCosts,
    class_facts,
    describe_columns,
    number_facts,
)
from featrank._kernels.audit.profile import profile_columns
from featrank.studies.audit.inspection import on_rows

SEEDS = range(6)


def awkward(rng, n_rows, residual=0.0):
    """Columns with and without ties, zeros, negative values and missing cells."""
    base = rng.standard_normal((n_rows, 8)) + np.reshape(residual, (-1, 1))
    base[:, 1:5] = base[:, 1:5].round()
    base[:, 2] = np.abs(base[:, 2]) + 1
    base[:, 3] *= base[:, 3] > 0
    base[:, 5] *= rng.random(n_rows) < 0.5
    base[:, 4:7][rng.random((n_rows, 3)) < 0.25] = np.nan
    return np.column_stack([base, np.zeros(n_rows), np.full(n_rows, np.nan)])


def described(X):
    block, facts = as_table(X).sorted(), np.zeros(X.shape[1], FACTS)
    marks = np.random.PCG64(0).random_raw(len(X)).view(np.int64)
    describe_columns(block, marks, marks.sum(), facts)
    return block, facts


@pytest.mark.parametrize("seed", SEEDS)
def test_profile_matches_running_sums(seed):
    rng = np.random.default_rng(seed)
    n_rows = 40 + seed
    X, y, weights = awkward(rng, n_rows), rng.random(n_rows), rng.integers(3, size=n_rows) * 1.0
    residuals, found = weights * (y - np.average(y, weights=weights)), np.empty((3, X.shape[1]))
    profile_columns(as_table(X).sorted(), weights, residuals, weights.sum(), found)
    for x, (missing, rise, fall) in zip(X.T, found.T, strict=True):
        known = ~np.isnan(x)
        mean = np.average(y[known], weights=weights[known]) if known.any() else 0
        sums = [0, *((weights * (y - mean))[x <= value].sum() for value in x[known])]
        assert_allclose(
            [missing, rise, fall], [1 - known.mean(), -min(sums), max(sums)], atol=1e-12
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_description_matches_counting(seed):
    X = awkward(np.random.default_rng(seed), 30)
    for x, fact in zip(X.T, described(X)[1], strict=True):
        values, counts = np.unique(x[~np.isnan(x)], return_counts=True)
        assert (fact["distinct"], fact["missing"]) == (len(values), np.isnan(x).sum())
        if len(values):
            assert (fact["low"], fact["high"]) == (values[0], values[-1])
            assert fact["mode_rows"] == counts.max() == (x == fact["mode_value"]).sum()
            gaps, whole = np.diff(values), (values % 1 == 0).all()
            assert fact["least_steps"] == ((gaps == gaps.min(initial=99)).sum() if whole else -1)


def test_hashes_are_equal_just_when_partitions_and_orders_are():
    X = np.array(list(product([-1, 0, 2, np.nan], repeat=4))).T
    X = np.column_stack([X, np.array(list(product([1, 2, 3, 4], repeat=4))).T])
    facts = described(X)[1]
    partitions = [
        frozenset(map(tuple, (x[:, None] == x) | np.isnan(x[:, None]) & np.isnan(x))) for x in X.T
    ]
    orders = [tuple(np.nan_to_num(np.sign(x[:, None] - x), nan=9).ravel()) for x in X.T]
    for truth, hashes in [
        (partitions, facts["partition"].tolist()),
        (orders, facts[["partition", "order", "holes"]].tolist()),
    ]:
        pairs = set(zip(truth, hashes, strict=True))
        assert len(pairs) == len(set(truth)) == len(set(hashes))
    assert_array_equal(described(-X)[1]["order"], -facts["order"])


@pytest.mark.parametrize(("seed", "n_classes"), list(product(SEEDS, [2, 3])))
def test_class_facts_match_exhaustive_search(seed, n_classes):
    rng, cost, stray_cost = np.random.default_rng(seed), 0.03, 1.5
    y = rng.permutation(9) % n_classes
    X, sizes = awkward(rng, 9, y), np.bincount(y)
    block, facts = described(X)
    ones = np.ones(n_classes)
    classes = np.array([sizes, 1 / sizes / n_classes, stray_cost * ones, ones, ones, ones])
    class_facts(
        block, np.arange(X.shape[1]), y.astype(np.uint16), LeakCosts(classes, cost, 0), facts
    )

    def net(rows, c):
        return (y[rows] == c).sum() - stray_cost * (y[rows] != c).sum()

    def best_class(rows):
        return (np.bincount(y[rows], minlength=n_classes) / sizes / n_classes).max()

    for x, fact in zip(X.T, facts, strict=True):
        absent, values = np.isnan(x), np.unique(x[~np.isnan(x)])
        rules = [
            sum(best_class((np.digitize(x, cuts) == piece) & ~absent) for piece in range(count + 1))
            - cost * count
            for count in range(max(len(values), 1))
            for cuts in combinations(values[1:], count)
        ]
        n_cuts = max(0, fact["pieces"] - 1 - absent.any())
        assert fact["fit"] - cost * n_cuts == pytest.approx(max(rules) + best_class(absent))

        gaps = [absent[y == c].mean() - absent[y != c].mean() for c in range(n_classes)]
        assert abs(fact["gap"]) == pytest.approx(np.abs(gaps).max())
        assert fact["gap"] == pytest.approx(gaps[fact["gap_class"]])

        sets = {MISSING: absent, KNOWN: ~absent, BESIDE_MODE: ~absent & (x != fact["mode_value"])}
        most = max(net(rows, c) for rows in sets.values() for c in range(n_classes))
        assert net(sets[fact["set"]], fact["set_class"]) == most if fact["set"] else most < 1

        if len(values) == (~absent).sum() > 0:  # a range counts only values that favour its class
            ranges = product(values, values, range(n_classes))
            most = max(net((x >= low) & (x <= high), c) for low, high, c in ranges)
            zone = (x >= fact["zone_low"]) & (x <= fact["zone_high"])
            assert net(zone, fact["zone_class"]) == most


@pytest.mark.parametrize("seed", SEEDS)
def test_number_facts_match_their_statistics(seed):
    rng = np.random.default_rng(seed)
    y = rng.standard_normal(60)
    X = awkward(rng, 60, y)[:, :8]
    block, facts = described(X)
    ranks, numbers = (rankdata(y) - 30.5) / 60, (y - y.mean()) / np.linalg.norm(y - y.mean())
    number_facts(block, np.arange(8), ranks, numbers, 5, facts)

    def gap(rows):
        return 2 * mannwhitneyu(y[rows], y[~rows]).statistic / rows.sum() / (~rows).sum() - 1

    for x, fact in zip(X.T, facts, strict=True):
        absent, bins = np.isnan(x), []
        for value in np.unique(x):
            rows = absent if np.isnan(value) else x == value
            if bins and bins[-1].sum() == 1 == rows.sum() and not np.isnan(value):
                bins[-1] = bins[-1] | rows
            else:
                bins.append(rows)
        explained = sum(rows.sum() * ranks[rows].mean() ** 2 for rows in bins)
        assert (fact["fit"], fact["pieces"]) == (
            pytest.approx(explained / (ranks @ ranks)),
            len(bins),
        )
        assert fact["line"] == pytest.approx(0 if absent.any() else np.corrcoef(x, y)[0, 1] ** 2)
        assert fact["gap"] == pytest.approx(gap(absent) if absent.any() else 0)
        mode = x == fact["mode_value"]
        assert fact["set_hits"] == pytest.approx(gap(mode) if mode.sum() >= 5 else 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_block_on_some_rows_is_those_rows_sorted(seed):
    rng = np.random.default_rng(seed)
    X, kept = awkward(rng, 20), rng.permutation(20) < 2 + 3 * seed
    narrowed, expected = on_rows(as_table(X).sorted(), kept), as_table(X[kept]).sorted()
    for ours, theirs in zip(narrowed, expected, strict=True):
        assert_array_equal(ours, theirs, strict=True)
