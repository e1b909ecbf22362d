"""Train and test splits, as how often each row is on each side."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from featrank._data.target import by_appearance
from featrank._errors import InputError, check_count

DEFAULT_FOLDS = 5
_NUMERIC_STRATA = 5


class Folds(NamedTuple):
    """uint8 counts up to 15, with (splits, rows) as last axes. A row may be on neither side."""

    train: np.ndarray
    test: np.ndarray

    def on_rows(self, rows: np.ndarray) -> Folds:
        return Folds(self.train[..., rows], self.test[..., rows])


def strata(y: np.ndarray, n_classes: int) -> np.ndarray:
    """What splits keep in balance: classes, rarest first, or fifths of a numeric target."""
    if not n_classes:
        return np.searchsorted(np.quantile(y, np.arange(1, _NUMERIC_STRATA) / _NUMERIC_STRATA), y)
    codes = by_appearance(y.astype(np.intp))
    return np.bincount(codes).argsort(kind="stable").argsort()[codes]


def unit_strata(row_strata: np.ndarray, units: np.ndarray) -> np.ndarray:
    """A stratum for each group of rows, numbered from 0 without gaps: the lowest that it holds."""
    lowest = np.full(units.max() + 1, row_strata.max())
    np.minimum.at(lowest, units, row_strata)
    return lowest


def stratified_folds(
    y: np.ndarray,
    n_classes: int,
    present: np.ndarray,
    groups: np.ndarray | None,
    n_folds: int,
    rng: np.random.Generator,
) -> Folds:
    """Assign the `present` rows, or their whole groups, to folds, one stratum after another."""
    rows = np.flatnonzero(present)
    layers = strata(y[rows], n_classes)
    if groups is None:
        order = rng.permutation(len(rows))
        order = order[layers[order].astype(np.int16).argsort(kind="stable")]
    else:
        units = np.unique(groups[rows], return_inverse=True)[1]
        # Large groups first keeps the folds near equal in size.
        sizes = np.bincount(units)
        order = np.lexsort((rng.random(len(sizes)), -sizes, unit_strata(layers, units)))
    assigned = np.empty(len(order), np.int32)
    assigned[order] = np.arange(len(order)) % n_folds
    fold = np.full(len(y), -1, np.int32)
    fold[rows] = assigned if groups is None else assigned[units]
    test = fold == np.arange(n_folds, dtype=np.int32)[:, None]
    return Folds((~test & present).view(np.uint8), test.view(np.uint8))


def default_fold_count(y: np.ndarray, n_classes: int, groups: np.ndarray | None) -> int:
    """Five, or as many as a tiny table can fill."""
    n_units = len(y) if groups is None else groups.max() + 1
    if n_units >= DEFAULT_FOLDS * max(n_classes, 2):
        return DEFAULT_FOLDS
    if not n_classes:
        return max(2, n_units // 2)
    layers = strata(y, n_classes)
    largest = np.bincount(layers if groups is None else unit_strata(layers, groups)).max()
    return int(np.clip(largest, 2, DEFAULT_FOLDS))


def as_folds(cv: Any, labels: np.ndarray, groups: np.ndarray | None) -> int | Folds:
    """`cv` as a checked number of folds, or as the folds that a splitter or index pairs give."""
    n_rows = len(labels)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        check_count("cv, as a number of folds,", cv, least=2, most=max(n_rows, 2))
        return int(cv)
    with warnings.catch_warnings():
        # Folds that lack a class, and splitters that ignore groups, are dealt with here.
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
        pairs = list(
            cv.split(np.empty((n_rows, 0)), labels, groups) if hasattr(cv, "split") else cv
        )
    if not pairs or any(not hasattr(pair, "__len__") or len(pair) != 2 for pair in pairs):
        raise InputError("cv must be a number of folds, a splitter, or (train, test) index pairs.")
    folds = Folds(*(np.array([_counts(pair[side], n_rows) for pair in pairs]) for side in (0, 1)))
    for number, (train, test) in enumerate(zip(folds.train > 0, folds.test > 0, strict=True), 1):
        if (train & test).any():
            raise InputError(f"Split {number} of cv tests on rows that it trains on.")
        if groups is not None and np.isin(groups[test], groups[train]).any():
            raise InputError(
                f"Split {number} of cv has rows of one group on both sides. Pass a number of "
                "folds, or a splitter that respects groups, such as StratifiedGroupKFold."
            )
    return folds


def _counts(indices: Any, n_rows: int) -> np.ndarray:
    rows = np.asarray(indices)
    if rows.dtype == np.bool_ and rows.shape == (n_rows,):
        return rows.astype(np.uint8)
    if not rows.size:
        raise InputError("A split of cv has no rows on one side.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n_rows:
        raise InputError(f"cv must hold row positions from 0 to {n_rows - 1:,}.")
    counts = np.bincount(rows.astype(np.intp), minlength=n_rows)
    if counts.max() > 15:
        raise InputError("A split of cv repeats a row over 15 times. Use sample_weight.")
    return counts.astype(np.uint8)
