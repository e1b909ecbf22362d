"""Studies of many designs, each with the specialist's test to set `select` against.

A study takes a generator, the number of columns and how many of the first ones matter. It returns
X, y and the design's options.
"""

import numpy as np
import pandas as pd
from oracles import specialists as sp
from scipy import sparse
from scipy.special import expit
from scipy.stats import false_discovery_control

from support import simulations

STUDIES = {}


def study(name, specialist):
    def listed(make):
        STUDIES[name] = make, specialist
        return make

    return listed


def _shifted(rng, y, m, n_true, shift, noise=None):
    X = rng.standard_normal((len(y), m)) if noise is None else noise
    X[:, :n_true] += shift * np.asarray(y)[:, None] * rng.choice([-1, 1], n_true)
    return X


def _gene_spreads(rng, m):
    return np.sqrt(4 / rng.chisquare(4, m))


@study("Plain shifts, 100 rows", sp.f_test)
def shifts(rng, m, n_true):
    return simulations.independent(rng, m, n_true, 0.6)


@study("Skewed columns", sp.on_logs(sp.f_test))
def skewed(rng, m, n_true):
    X, y, _ = simulations.independent(rng, m, n_true, 0.7)
    return np.exp(X), y, {}


@study("Heavy tails", sp.rank_test)
def heavy_tails(rng, m, n_true):
    y = np.arange(100) % 2
    return _shifted(rng, y, m, n_true, 0.9, rng.standard_t(3, (100, m))), y, {}


@study("Twice the spread", sp.variance_test)
def spreads(rng, m, n_true):
    return simulations.spread_only(rng, m, n_true)


@study("A shift with unequal spreads", sp.welch_test)
def unequal_spreads(rng, m, n_true):
    y = (np.arange(100) < 30).astype(int)
    X = rng.standard_normal((100, m))
    X[:, :n_true] *= 1 - 0.35 * y[:, None]
    return _shifted(rng, y, m, n_true, 0.6, X), y, {}


@study("A rare class, skewed columns", sp.rank_test)
def rare_class(rng, m, n_true):
    return simulations.imbalanced(rng, m, n_true)


@study("A rare class, rare flags", sp.fisher)
def rare_flags(rng, m, n_true):
    y = (np.arange(2000) < 60).astype(int)
    rates = rng.uniform(0.005, 0.05, m) * np.where(np.arange(m) < n_true, 1 + 6 * y[:, None], 1)
    return 1.0 * (rng.random(rates.shape) < rates), y, {}


@study("Eight classes", sp.f_test)
def many_classes(rng, m, n_true):
    y, X = np.arange(160) % 8, rng.standard_normal((160, m))
    X[:, :n_true] += 0.4 * rng.standard_normal((8, n_true))[y]
    return X, y, {}


@study("Categories of 8 levels", sp.chi_squared)
def categories(rng, m, n_true):
    y, levels = (np.arange(600) < 150).astype(int), rng.integers(8, size=(600, m))
    levels[:, :n_true] &= np.where(rng.random((600, n_true)) < 0.35 * y[:, None], 6, 7)
    return pd.DataFrame(levels).astype("category"), y, {}


@study("30% of cells missing", sp.linear_test)
def missing_cells(rng, m, n_true):
    X, y, _ = simulations.independent(rng, m, n_true, 0.85)
    return np.where(rng.random(X.shape) < 0.3, np.nan, X), y, {}


@study("Uneven weights", sp.f_test)
def weights(rng, m, n_true):
    X, y, _ = simulations.independent(rng, m, n_true, 0.7)
    return X, y, {"sample_weight": rng.lognormal(y, 1)}


def _tiny(rng, m, n_true, y, shift):
    return _shifted(rng, y, m, n_true, shift) * _gene_spreads(rng, m) + rng.normal(8, 2, m), y, {}


@study("5 against 5", sp.moderated_test)
def five_and_five(rng, m, n_true):
    return _tiny(rng, m, n_true, np.arange(10) % 2, 2.8)


@study("3 against 3", sp.moderated_test)
def three_and_three(rng, m, n_true):
    return _tiny(rng, m, n_true, np.arange(6) % 2, 4.5)


@study("3 against 12", sp.moderated_test)
def three_and_twelve(rng, m, n_true):
    return _tiny(rng, m, n_true, (np.arange(15) < 3).astype(int), 2.8)


@study("Three classes of 4", sp.moderated_test)
def three_of_four(rng, m, n_true):
    return _tiny(rng, m, n_true, np.arange(12) % 3, 1.7)


@study("6 against 6, 15% missing", sp.moderated_test)
def tiny_with_gaps(rng, m, n_true):
    X, y, _ = _tiny(rng, m, n_true, np.arange(12) % 2, 2.8)
    return np.where(rng.random(X.shape) < 0.15, np.nan, X), y, {}


def _blocks(rng, m, n_true, y, groups, noise):
    X = _shifted(rng, y, m, n_true, 1.0, noise) + 3 * rng.normal(size=(groups.max() + 1, m))[groups]
    return X, y, {"groups": groups}


@study("20 pairs", sp.linear_test)
def pairs(rng, m, n_true):
    return _blocks(
        rng, m, n_true, np.arange(40) % 2, np.arange(40) // 2, rng.normal(0, 0.8, (40, m))
    )


@study("20 pairs, skewed columns", sp.on_logs(sp.linear_test))
def skewed_pairs(rng, m, n_true):
    X, y, options = pairs(rng, m, n_true)
    return np.exp(X / 3), y, options


@study("30 pairs, heavy tails", sp.signed_rank_test)
def heavy_pairs(rng, m, n_true):
    noise = 0.6 * rng.standard_t(3, (60, m))
    return _blocks(rng, m, n_true, np.arange(60) % 2, np.arange(60) // 2, noise)


@study("4 pairs", sp.moderated_test)
def few_pairs(rng, m, n_true):
    noise = 0.25 * rng.normal(size=(8, m)) * _gene_spreads(rng, m)
    return _blocks(rng, m, n_true, np.arange(8) % 2, np.arange(8) // 2, noise)


@study("25 pairs with gaps, and 10 single rows", sp.linear_test)
def broken_pairs(rng, m, n_true):
    groups = np.r_[np.arange(50) // 2, np.arange(25, 35)]
    X, y, options = _blocks(rng, m, n_true, np.arange(60) % 2, groups, rng.normal(0, 0.8, (60, m)))
    return np.where(rng.random(X.shape) < 0.1, np.nan, X), y, options


@study("6 blocks of three treatments, each twice", sp.linear_test)
def blocks(rng, m, n_true):
    noise = rng.normal(0, 1.1, (36, m))
    return _blocks(rng, m, n_true, np.arange(36) % 3, np.arange(36) // 6, noise)


@study("20 sites with their own class rates", sp.linear_test)
def sites(rng, m, n_true):
    X, y, options = simulations.sites(rng, m, 0)
    return _shifted(rng, y, m, n_true, 0.4, X), y, options


def _cells(rng, m, n_true, y_of, sizes, shift):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    y = y_of(groups)
    own = 0.5 * rng.normal(size=(2 * len(sizes), m))[2 * groups + y]
    X = own + rng.normal(size=(len(sizes), m))[groups] * 0.3 + rng.normal(size=own.shape)
    return _shifted(rng, y, m, n_true, shift, X), y, {"groups": groups}


@study("24 donors of 10 to 60 cells, with one label each", sp.on_means(sp.linear_test))
def donors(rng, m, n_true):
    return _cells(rng, m, n_true, lambda groups: groups % 2, rng.integers(10, 60, 24), 1.0)


@study("8 donors of 50 cells, with one label each", sp.on_means(sp.moderated_test))
def few_donors(rng, m, n_true):
    return _cells(rng, m, n_true, lambda groups: groups % 2, [50] * 8, 1.6)


@study("8 donors of 60 cells, with both labels each", sp.on_means(sp.moderated_test))
def paired_donors(rng, m, n_true):
    return _cells(rng, m, n_true, lambda groups: np.arange(len(groups)) % 2, [60] * 8, 1.0)


def _panel(rng, m, n_true, ends):
    """Even columns are fixed for each customer, and odd ones change each month."""
    customer, month = np.divmod(np.arange(800 * 10), 10)
    X = rng.normal(size=(800, m))[customer]
    X[:, 1::2] = 0.4 * X[:, 1::2] + rng.normal(size=X[:, 1::2].shape)
    risk = X[:, :n_true].sum(axis=1) / np.sqrt(max(n_true, 1)) + rng.normal(size=800)[customer] * (
        not ends
    )
    y = (rng.random(len(X)) < expit(risk - 3)).astype(int)
    before = y.reshape(-1, 10).cumsum(axis=1).ravel() - y
    rows = before == 0 if ends else month >= 0
    return X[rows], y[rows], {"groups": customer[rows]}


@study("A monthly panel that ends at churn", sp.cluster_robust)
def churn(rng, m, n_true):
    return _panel(rng, m, n_true, ends=True)


@study("A monthly panel of repeated arrears", sp.cluster_robust)
def arrears(rng, m, n_true):
    return _panel(rng, m, n_true, ends=False)


@study("Batch, age and sex follow the outcome", sp.linear_test)
def confounded(rng, m, n_true, n=120):
    y = np.arange(n) % 2
    batch = np.where(rng.random(n) < 0.5, 2 * y, rng.integers(3, size=n))
    age, sex = rng.normal(50 + 7 * y, 10), rng.random(n) < 0.35 + 0.3 * y
    X = _shifted(rng, y, m, n_true, 9 / np.sqrt(n))
    for effect in (
        rng.normal(0, 1.5, (3, m))[batch],
        np.outer(age / 12, rng.normal(size=m)),
        np.outer(sex, rng.normal(size=m)),
    ):
        X += effect * (rng.random(m) < 0.3)
    return (
        X,
        y,
        {"adjust": pd.DataFrame({"batch": np.array([*"abc"])[batch], "age": age, "sex": sex})},
    )


@study("The same, with gaps in age", sp.linear_test)
def confounded_with_gaps(rng, m, n_true):
    X, y, options = confounded(rng, m, n_true)
    options["adjust"].loc[rng.random(len(y)) < 0.2, "age"] = np.nan
    return X, y, options


@study("The same, 3,000 rows of skewed columns", sp.on_logs(sp.linear_test))
def confounded_and_skewed(rng, m, n_true):
    X, y, options = confounded(rng, m, n_true, 3000)
    return np.exp(X), y, options


@study("A numeric target, and two skewed covariates", sp.linear_test)
def confounded_amounts(rng, m, n_true):
    Z, own = rng.lognormal(size=(3000, 2)), rng.normal(size=3000)
    X = _shifted(rng, own, m, n_true, 0.07) + Z @ rng.normal(size=(2, m))
    return X, Z.sum(axis=1) + own, {"adjust": pd.DataFrame(Z)}


@study("Zero-inflated claim cost", sp.spearman)
def claims(rng, m, n_true):
    X = rng.normal(size=(4000, m))
    rate = np.exp(-2.9 + X[:, :n_true].sum(axis=1) * 1.2 / np.sqrt(max(n_true, 1)))
    return X, rng.poisson(rate) * rng.lognormal(7, 2, 4000), {}


def _counts(rng, m, n_true, n, fold):
    y, depth = np.arange(n) % 2, np.exp(rng.normal(0, 0.35, n) + 0.4 * (np.arange(n) % 2))
    means = np.outer(depth, rng.lognormal(4, 1.8, m))
    means[:, :n_true] *= fold ** y[:, None]
    return rng.poisson(rng.gamma(10, means / 10)), y, {"counts": True}


@study("Counts, 60 against 60, cases deeper", sp.counts_test)
def counts(rng, m, n_true):
    return _counts(rng, m, n_true, 120, 1.3)


@study("Counts, 4 against 4, cases deeper", sp.counts_test)
def few_counts(rng, m, n_true):
    return _counts(rng, m, n_true, 8, 3.0)


def discoveries(p_values, level):
    found, tested = np.zeros(len(p_values), bool), ~np.isnan(p_values)
    found[tested] = false_discovery_control(p_values[tested]) <= level
    return found


def _flags(rng, shape, share):
    return 1.0 * (rng.random(shape) < share)


def _mostly_zero(rng, shape, share):
    return _flags(rng, shape, share) * rng.lognormal(0, 1.5, shape)


# Columns of pure noise, whose tails the t law gets wrong.
NOISE = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "slightly skewed": lambda rng, shape: rng.gamma(10, size=shape),
    "95% zeros": lambda rng, shape: _mostly_zero(rng, shape, 0.05),
    "70% zeros": lambda rng, shape: _mostly_zero(rng, shape, 0.3),
    "flags of 3%": lambda rng, shape: _flags(rng, shape, 0.03),
    "small counts": lambda rng, shape: rng.poisson(0.4, shape) * 1.0,
    "20% missing": lambda rng, shape: np.where(
        rng.random(shape) < 0.2, np.nan, rng.lognormal(size=shape)
    ),
}

TRAPS = {}


def trap(name):
    """A table with no true feature, on which a test that missed part of the design finds many."""

    def listed(make):
        TRAPS[name] = make
        return make

    return listed


def _categories(cells):
    return pd.DataFrame(cells).astype("category")


@trap("Rare levels, and a rare class")
def rare_levels(rng, m):
    return _categories(rng.zipf(1.5, (1000, m)) % 100), (np.arange(1000) < 30) * 1, {}


@trap("Categories that follow the donor")
def donors_levels(rng, m):
    groups = np.arange(600) // 20
    cells = rng.normal(size=(30, m))[groups] + 0.6 * rng.normal(size=(600, m))
    return _categories(np.floor(cells)), (groups < 8) * 1, {"groups": groups}


@trap("Categories that follow a covariate")
def confounded_levels(rng, m):
    z = rng.normal(size=1500)
    cells = np.floor(z[:, None] + rng.normal(size=(1500, m)))
    return _categories(cells), (rng.random(1500) < expit(2 * z - 2)) * 1, {"adjust": z}


@trap("Five classes, most in one batch each")
def classes_by_batch(rng, m):
    batch = rng.integers(2, size=300)
    y = np.where(np.arange(300) < 20, 4, 2 * batch + rng.integers(2, size=300))
    return rng.lognormal(size=(300, m)) + np.outer(batch, rng.normal(size=m)), y, {"adjust": batch}


@trap("A batch with more spread and more cases")
def noisy_batch(rng, m):
    batch = rng.random(600) < 0.2
    y = (rng.random(600) < np.where(batch, 0.5, 0.05)) * 1
    return rng.normal(size=(600, m)) * (1 + 3 * batch[:, None]), y, {"adjust": batch}


@trap("A covariate that acts along a U")
def curved_covariate(rng, m):
    z = rng.normal(size=3000)
    X = rng.normal(size=(3000, m)) + np.outer(z * z, rng.normal(size=m))
    return X, (rng.random(3000) < expit(z * z - 2)) * 1, {"adjust": z}


@trap("200 districts and age")
def districts(rng, m):
    district, age = rng.integers(200, size=3000), rng.normal(size=3000)
    risk = rng.normal(size=200)[district] + age
    adjust = {"district": district.astype(str), "age": age}
    X = np.exp(rng.normal(size=(3000, m)) + risk[:, None])
    return X, (rng.random(3000) < expit(risk - 2)) * 1, {"adjust": adjust}


@trap("Groups with nearly one label, mostly zero columns")
def nearly_pure(rng, m):
    groups = np.arange(800) // 20
    y = (groups < 5) | (rng.random(800) < 0.005)
    X = _flags(rng, (40, m), 0.3)[groups] * rng.lognormal(size=(800, m))
    return X, y * 1, {"groups": groups}


@trap("Cases in far smaller groups")
def small_cases(rng, m):
    groups = np.repeat(np.arange(60), [2] * 15 + [20] * 45)
    return rng.lognormal(size=(len(groups), m)), (groups < 15) * 1, {"groups": groups}


@trap("Matched sets of 2 to 5 rows")
def matched_sets(rng, m):
    groups = np.repeat(np.arange(60), rng.integers(2, 6, 60))
    X = rng.lognormal(size=(len(groups), m)) + np.outer(
        np.bincount(groups)[groups], rng.normal(size=m)
    )
    return X, (np.diff(groups, prepend=-1) > 0) * 1, {"groups": groups}


@trap("Trends in a panel that ends at churn")
def trends(rng, m):
    events = rng.random((300, 12)) < 0.06
    rows = (events.cumsum(axis=1) == events).ravel()
    X = (rng.normal(size=(300, 12, m)) + rng.normal(size=m)).cumsum(axis=1).reshape(-1, m)
    return X[rows], events.ravel()[rows] * 1, {"groups": np.arange(3600)[rows] // 12}


@trap("Random walks in 30 patients")
def walks(rng, m):
    cells = rng.normal(size=(30, 20, m + 1)).cumsum(axis=1).reshape(600, -1)
    return cells[:, 1:], cells[:, 0], {"groups": np.arange(600) // 20}


@trap("Shallow counts, cases deeper")
def shallow_counts(rng, m):
    y = np.arange(1500) % 2
    means = np.outer(np.exp(rng.normal(0.5 * y, 0.4)), rng.lognormal(-2, 1.5, max(m, 500)))
    return sparse.csr_array(rng.poisson(rng.gamma(3, means / 3))), y, {"counts": True}


def batched():
    """A frame and its target. g0 to g2 matter, g3 to g14 follow the batch, and g0 does both."""
    rng = np.random.default_rng(0)
    case = np.arange(240) % 2 == 1
    first = rng.random(240) < np.where(case, 0.8, 0.2)
    X = pd.DataFrame(rng.normal(size=(240, 24))).add_prefix("g")
    X += np.outer(case, np.arange(24) < 3) * 1.2 + np.outer(first, [-4, 0, 0, *[2] * 12, *[0] * 9])
    design = {"batch": np.where(first, "B1", "B2"), "age": rng.normal(50 + 5 * case, 10)}
    return X.assign(**design, visit=np.arange(240) // 2), np.where(case, "case", "control")
