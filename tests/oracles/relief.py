"""The Relief family by its definitions, with every pair of rows spelled out."""

import numpy as np
import pandas as pd


def differences(X):
    """(rows, rows, columns)."""
    layers = []
    for _, column in pd.DataFrame(X).items():
        missing = column.isna().to_numpy()
        either, both = missing[:, None] | missing, missing[:, None] & missing
        if missing.all():
            layers.append(np.zeros(both.shape))
        elif isinstance(column.dtype, pd.CategoricalDtype):
            codes = column.cat.codes.to_numpy()
            blank = 1 - 1 / len(column.cat.categories)
            layers.append(np.where(either, blank, codes[:, None] != codes))
        else:
            x = column.to_numpy(float)
            x = (x - np.nanmin(x)) / (np.nanmax(x) - np.nanmin(x) or 1)
            far = np.fmax(x, 1 - x)
            gaps = np.where(either, np.fmax(far[:, None], far), abs(x[:, None] - x))
            layers.append(np.where(both, 1, gaps))
    return np.stack(layers, axis=-1)


def _setting(X, y, weights, groups):
    gaps = differences(X)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, float)
    groups = np.arange(len(y)) if groups is None else np.asarray(groups)
    return gaps, gaps.sum(axis=2), np.asarray(y), weights, groups[:, None] != groups


def _nearest(distances, weights, k):
    """Each row's share of the weight k, dealt to one distance after another."""
    shares, left = np.zeros(len(weights)), k
    while left > 1e-9 and (waiting := (weights > 0) & (shares == 0)).any():
        level = waiting & (distances < distances[waiting].min() + 1e-10)
        shares[level] = weights[level] * min(1, left / weights[level].sum())
        left -= shares[level].sum()
    return shares / shares.sum()


def relieff(X, y, k=10, weights=None, groups=None):
    gaps, distances, y, weights, allowed = _setting(X, y, weights, groups)
    terms, counted = [], []
    for i in range(len(y)):
        means = {
            c: _nearest(distances[i], weights * allowed[i] * (y == c), k) @ gaps[i]
            for c in np.unique(y[allowed[i]])
        }
        hits = means.pop(y[i], None)
        if hits is not None and means:
            priors = [weights[y == c].sum() for c in means]
            terms.append(np.average(list(means.values()), axis=0, weights=priors) - hits)
            counted.append(weights[i])
    return np.average(terms, axis=0, weights=counted)


def rrelieff(X, y, k=10, weights=None, groups=None):
    gaps, distances, y, weights, allowed = _setting(X, y, weights, groups)
    shares = np.array(
        [weights[i] * _nearest(distances[i], weights * allowed[i], k) for i in range(len(y))]
    )
    apart = abs(y[:, None] - y) / np.ptp(y)
    misses, hits = shares * apart, shares * (1 - apart)
    return np.einsum("ij,ijf->f", misses / misses.sum() - hits / hits.sum(), gaps)


def multisurf(X, y, weights=None, groups=None, numeric=False):
    gaps, distances, y, weights, allowed = _setting(X, y, weights, groups)
    if numeric:
        squares = weights @ (y - np.average(y, weights=weights)) ** 2
        same = abs(y[:, None] - y) < np.sqrt(squares / (weights.sum() - 1))
    else:
        same = y[:, None] == y
    scores = np.zeros(gaps.shape[2])
    for i in range(len(y)):
        mean = np.average(distances[i], weights=weights * allowed[i])
        variance = np.average((distances[i] - mean) ** 2, weights=weights * allowed[i])
        near = allowed[i] & (distances[i] < mean - np.sqrt(variance) / 2 - 1e-10)
        for sign, rows in ((-1, near & same[i]), (1, near & ~same[i])):
            if rows.any():
                scores += sign * weights[i] * np.average(gaps[i, rows], 0, weights[rows])
    return scores / weights.sum()
