"""The test that a statistician would choose for each design, written plainly.

Each takes X, y and the design's options, and returns a p-value for each column.
"""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats


def _classes(X, y):
    return [np.asarray(X, float)[y == label] for label in np.unique(y)]


def f_test(X, y, **_):
    """F-test."""
    return stats.f_oneway(*_classes(X, y)).pvalue


def rank_test(X, y, **_):
    """Mann-Whitney."""
    return stats.mannwhitneyu(*_classes(X, y)).pvalue


def variance_test(X, y, **_):
    """Bartlett."""
    return stats.bartlett(*_classes(X, y), axis=0).pvalue


def welch_test(X, y, **_):
    """Welch."""
    return stats.ttest_ind(*_classes(X, y), equal_var=False).pvalue


def signed_rank_test(X, y, **_):
    """Signed ranks."""
    return stats.wilcoxon(*_classes(X, y)).pvalue


def spearman(X, y, **_):
    """Spearman."""
    return stats.pearsonr(stats.rankdata(X, axis=0), stats.rankdata(y)[:, None]).pvalue


def fisher(X, y, **_):
    """Fisher."""
    flags, hits = (X > 0).sum(axis=0), (X[y == 1] > 0).sum(axis=0)
    chances = stats.hypergeom.pmf(np.arange(y.sum() + 1)[:, None], len(y), y.sum(), flags)
    return (
        (chances * (chances <= chances[hits, range(len(hits))] * (1 + 1e-9))).sum(axis=0).clip(0, 1)
    )


def chi_squared(X, y, **_):
    """Chi-squared."""
    tables = (stats.contingency.crosstab(x, y).count for x in X.to_numpy(int).T)
    return np.array([stats.chi2_contingency(table).pvalue for table in tables])


def linear_model(X, y, groups=None, adjust=None):
    """Each column's sum of squares for the target, its residual variance, and both freedoms.

    Groups are fixed effects, and rows that lack a covariate or the cell are left out.
    """
    X, y = np.asarray(X, float), np.asarray(y)
    design = pd.DataFrame(adjust, index=range(len(y))).assign(one=1.0)
    if groups is not None:
        design["group"] = pd.Categorical(groups)
    complete = design.notna().all(axis=1).to_numpy()
    small = pd.get_dummies(design).to_numpy(float)
    large = np.c_[small, y if y.dtype.kind == "f" else pd.get_dummies(y).to_numpy(float)]
    found = np.full((4, X.shape[1]), np.nan)
    patterns, which = np.unique(~np.isnan(X) & complete[:, None], axis=1, return_inverse=True)
    for i, rows in enumerate(patterns.T):
        cells, fits = X[rows][:, which.ravel() == i], []
        for columns in (small[rows], large[rows]):
            slopes, _, rank, _ = np.linalg.lstsq(columns, cells)
            fits.append((((cells - columns @ slopes) ** 2).sum(axis=0), rank))
        (before, low), (after, high) = fits
        if high > low and rows.sum() > high:
            parts = before - after, after / (rows.sum() - high), high - low, rows.sum() - high
            found[:, which.ravel() == i] = np.broadcast_arrays(*parts)
    return found


def linear_test(X, y, **design):
    """Linear model."""
    explained, variance, contrasts, freedom = linear_model(X, y, **design)
    return np.nan_to_num(stats.f.sf(explained / contrasts / variance, contrasts, freedom), nan=1)


def moderated_test(X, y, **design):
    """Moderated F."""
    explained, variance, contrasts, freedom = linear_model(X, y, **design)
    logs = np.log(variance) - special.digamma(freedom / 2) + np.log(freedom / 2)
    scatter = np.nanvar(logs, ddof=1) - np.nanmean(special.polygamma(1, freedom / 2))
    half = optimize.brentq(lambda x: special.polygamma(1, x) - max(scatter, 1e-6), 1e-3, 1e7)
    prior = np.exp(np.nanmean(logs) + special.digamma(half) - np.log(half))
    variance = (2 * half * prior + freedom * variance) / (2 * half + freedom)
    ratio = explained / contrasts / variance
    return np.nan_to_num(stats.f.sf(ratio, contrasts, freedom + 2 * half), nan=1)


def on_logs(test):
    def tested(X, y, **design):
        return test(np.log(X), y, **design)

    tested.__doc__ = f"{test.__doc__[:-1]} of logs."
    return tested


def on_means(test):
    """The test on the means of each group's rows of each class: a pseudobulk analysis."""

    def tested(X, y, groups):
        means = pd.DataFrame(X).groupby([groups, y]).mean()
        units, labels = (means.index.get_level_values(level).to_numpy() for level in (0, 1))
        return test(
            means.to_numpy(), labels, groups=None if units.max() + 1 == len(units) else units
        )

    tested.__doc__ = f"{test.__doc__[:-1]} of means."
    return tested


def cluster_robust(X, y, groups):
    """Cluster-robust slope."""
    X, y = np.asarray(X, float) - np.mean(X, axis=0), y - y.mean()
    slopes = y @ X / (X**2).sum(axis=0)
    sums = pd.DataFrame(X * (y[:, None] - X * slopes)).groupby(groups).sum().to_numpy()
    return 2 * stats.t.sf(np.abs(y @ X) / np.sqrt((sums**2).sum(axis=0)), len(sums) - 1)


def counts_test(X, y, counts, **design):
    """Moderated F, at the median of ratios."""
    logs = np.log(X + 0.5)
    common = logs[:, (X > 0).all(axis=0)]
    logs -= np.median(common - common.mean(axis=0), axis=1)[:, None]
    enough, p_values = (X >= 10).sum(axis=0) >= np.bincount(y).min(), np.full(X.shape[1], np.nan)
    p_values[enough] = moderated_test(logs[:, enough], y, **design)
    return p_values
