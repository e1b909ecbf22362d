"""Tables whose true features are known, for the error-rate tests and benchmarks.

Each takes a generator, the number of columns and how many of the first ones matter. It returns
X, y and the keyword arguments to select with.
"""

import numpy as np
import pandas as pd


def _classes(rng, n_rows, share=0.5):
    return (rng.permutation(n_rows) < share * n_rows).astype(int)


def independent(rng, n_columns, n_true, shift=0.7):
    y = _classes(rng, 100)
    X = rng.standard_normal((100, n_columns))
    X[:, :n_true] += shift * y[:, None]
    return X, y, {}


def correlated(rng, n_columns, n_true):
    """Ten interleaved blocks, with a correlation of 0.7 within each."""
    y = _classes(rng, 100)
    shared = rng.standard_normal((100, 10))[:, np.arange(n_columns) % 10]
    X = 0.7**0.5 * shared + 0.3**0.5 * rng.standard_normal((100, n_columns))
    X[:, :n_true] += 0.7 * y[:, None]
    return X, y, {}


def imbalanced(rng, n_columns, n_true):
    """Classes of 10 to 1 and skewed columns, where an F-test's p-values are too small."""
    y = _classes(rng, 165, 1 / 11)
    X = rng.standard_normal((165, n_columns))
    X[:, :n_true] += 1.3 * y[:, None]
    return np.exp(X), y, {}


def mixed(rng, n_columns, n_true):
    """Continuous, counts, rare flags, few and many levels; up to 80% of a column is missing."""
    y = _classes(rng, 150)
    hidden = rng.standard_normal((150, n_columns))
    hidden[:, :n_true] += 1.2 * y[:, None]
    columns = {}
    for j, x in enumerate(hidden.T):
        kind = j % 5
        x = (x, np.floor(np.exp(x)), 1.0 * (x > 1.5), np.floor(x), np.floor(15 * x))[kind]
        x = np.where(rng.random(150) < (0, 0.1, 0.4, 0.8)[j % 4], np.nan, x)
        columns[f"x{j}"] = pd.Categorical(x) if kind > 2 else x
    return pd.DataFrame(columns), y, {}


def _grouped(rng, n_columns, n_true, sizes, y_of, shift):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    y = y_of(groups)
    X = rng.standard_normal((len(sizes), n_columns))[groups]
    X += 0.5 * rng.standard_normal(X.shape)
    X[:, :n_true] += shift * y[:, None]
    order = rng.permutation(len(y))
    return X[order], y[order], {"groups": groups[order]}


def patients(rng, n_columns, n_true):
    """40 groups of 4 alike rows, with one label each."""
    labels = _classes(rng, 40)
    return _grouped(rng, n_columns, n_true, [4] * 40, lambda groups: labels[groups], 1.3)


def unequal_patients(rng, n_columns, n_true):
    """As `patients`, with sizes from 1 to 8; the cases tend to have more rows."""
    labels = _classes(rng, 40)
    sizes = 1 + rng.binomial(7, 0.25 + 0.2 * labels)
    return _grouped(rng, n_columns, n_true, sizes, lambda groups: labels[groups], 1.5)


def sites(rng, n_columns, n_true):
    """20 groups of 6 to 9 rows, each with its own class rate and its own feature means."""
    rates = rng.beta(1, 1, 20)

    def labels(groups):
        return (rng.random(len(groups)) < rates[groups]).astype(int)

    return _grouped(rng, n_columns, n_true, rng.integers(6, 10, 20), labels, 1.0)


def survey(rng, n_columns, n_true):
    """Weights that go with the spread of the features, and also with the class."""
    y = _classes(rng, 150, 0.3)
    size = rng.uniform(0.3, 3, 150)
    X = rng.standard_normal((150, n_columns)) * size[:, None]
    X[:, :n_true] += 2 * y[:, None]
    return X, y, {"sample_weight": size * (1 + y)}


def numeric(rng, n_columns, n_true):
    """A skewed numeric target, and heavy-tailed columns."""
    hidden = rng.standard_normal(100)
    X = rng.standard_t(3, (100, n_columns))
    X[:, :n_true] += 0.8 * hidden[:, None]
    return X, np.exp(0.7 * hidden), {}


def spread_only(rng, n_columns, n_true):
    """The true columns have equal means, and twice the spread in one class."""
    X, y, options = independent(rng, n_columns, 0)
    X[:, :n_true] *= 1 + y[:, None]
    return X, y, options


def false_share(mask, n_true):
    return mask[n_true:].sum() / max(mask.sum(), 1)
