"""Awkward tables for the filters' tests, and a way to score them under chosen draws."""

import numpy as np

from featrank._data.frames import as_table
from featrank._engine.engine import Engine
from featrank._parallel import Runner
from featrank._resampling.draws import Draws
from featrank.methods import as_method

WEIGHTINGS = ("none", "half", "copies", "fractions")


def awkward(seed, n_rows=60, n_classes=2):
    """Columns with signal, ties, zeros in every position, missing cells, and nothing at all."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    smooth = rng.normal(size=(n_rows, 4)) + y[:, None] * [0, 1, 2, 5]
    X = np.hstack([smooth, np.round(smooth), np.maximum(smooth - 1, 0), -np.abs(np.round(smooth))])
    holes = np.where(rng.random(X.shape) < 0.1 + 0.2 * (y[:, None] == 0), np.nan, X)
    flat = np.tile([0.0, 0.1, np.nan], (n_rows, 1))
    return np.hstack([X, holes[:, ::2], flat, np.where(y == 0, np.nan, 3.0)[:, None]]), y


def weighted(kind, shape, seed=0):
    rng = np.random.default_rng(seed)
    return {
        "none": np.ones(shape),
        "half": rng.integers(2, size=shape) * 1.0,
        "copies": rng.poisson(1, shape) * 1.0,
        "fractions": rng.exponential(size=shape) * (rng.random(shape) < 0.8),
    }[kind]


def score(X, y, weights, method, n_classes=None, details=False, n_jobs=1):
    """`y` and `weights` hold one draw, or a row a draw."""
    y, weights = np.broadcast_arrays(np.atleast_2d(y), np.atleast_2d(weights))
    n_classes = int(y.max()) + 1 if n_classes is None else n_classes
    arrays = (np.array(array, float, order="C") for array in (y, weights))
    draws = Draws(*arrays, np.arange(len(y)), tuple(range(n_classes)))
    return Engine(as_table(X), Runner(n_jobs)).score([as_method(method)], draws, details)[0]
