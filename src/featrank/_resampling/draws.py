"""Draws: the same rows seen under other weights, labels and folds.

A resample, a training fold and a permutation are all draws. None of them touches the columns,
so one sort serves them all.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from featrank._data.covariates import expected, mid_ranks, model_columns, widest_apart
from featrank._data.design import Design
from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._kernels.univariate.gathering import SPLITS_PER_WORD, PackedFolds, enter_side
from featrank._resampling.folds import Folds, default_fold_count, stratified_folds


class Sample(NamedTuple):
    """Some rows, with their targets and their positive weights."""

    rows: np.ndarray
    y: np.ndarray
    weights: np.ndarray

    def take(self, positions: np.ndarray) -> Sample:
        return Sample(*(part[positions] for part in self))


@dataclass(frozen=True, eq=False)
class Draws:
    y: np.ndarray  # float64 (draws, rows): class codes or numbers
    weights: np.ndarray  # float64 (draws, rows): 0 leaves a row out, 2 is two copies in one fold
    seeds: np.ndarray  # one a draw, for its folds and for any method that samples
    classes: tuple[Any, ...]  # the labels that the codes stand for; none for a numeric target
    design: Design = field(default_factory=Design)
    # A number of folds to make in each draw, or fixed folds: (splits, rows) for all draws alike,
    # or (draws, splits, rows). None where the user did not ask for any.
    cv: int | Folds | None = None
    usual_folds: int | None = None  # without `cv`, where a resample may fill fewer than the table

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, draws: slice) -> Draws:
        cv = self.cv
        if isinstance(cv, Folds) and cv.train.ndim == 3:
            cv = Folds(cv.train[draws], cv.test[draws])
        y, weights, seeds = self.y[draws], self.weights[draws], self.seeds[draws]
        return replace(self, y=y, weights=weights, seeds=seeds, cv=cv)

    @property
    def groups(self) -> np.ndarray | None:
        return self.design.groups

    @cached_property
    def n_present(self) -> np.ndarray:
        return np.asarray(np.count_nonzero(self.weights, axis=1))

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def task(self) -> str:
        return CLASSIFICATION if self.n_classes else REGRESSION

    def varied(
        self, seeds: np.ndarray, *, y: np.ndarray | None = None, copies: np.ndarray | None = None
    ) -> Draws:
        """One new draw of this single draw for each seed.

        `y` gives each its labels, and `copies` how often it holds each row: both (draws, rows).
        """
        shape = (len(seeds), self.y.shape[1])
        y = np.array(np.broadcast_to(self.y if y is None else y, shape), np.float64, order="C")
        weights = np.broadcast_to(self.weights, shape) * (1.0 if copies is None else copies)
        return replace(self, y=y, weights=np.ascontiguousarray(weights), seeds=np.asarray(seeds))

    def sample(self, copies: np.ndarray | int = 1) -> Sample:
        """The rows that the first draw holds, or those of them on one side of a split."""
        weights = self.weights[0] * copies
        rows = np.flatnonzero(weights)
        return Sample(rows, self.y[0, rows], weights[rows])

    def in_target_units(self, standard: np.ndarray) -> np.ndarray:
        """Predictions of the first draw's numeric target, which kernels see standardised."""
        return self.y[0].mean() + standard * np.ptp(self.y[0]) / np.ptp(_standardised(self.y[:1]))

    def on_rows(self, rows: np.ndarray) -> Draws:
        """The same draws of a table that has only these rows."""
        cv = self.cv.on_rows(rows) if isinstance(self.cv, Folds) else self.cv
        y, weights = self.y.take(rows, axis=1), self.weights.take(rows, axis=1)
        return replace(self, y=y, weights=weights, design=self.design.on_rows(rows), cv=cv)

    @property
    def ranked(self) -> Draws:
        """With a numeric target's ranks in its place."""
        return self if self.n_classes else self._ranked

    @cached_property
    def _ranked(self) -> Draws:
        return replace(self, y=np.array(list(map(mid_ranks, self.y, self.weights))))

    @property
    def balanced(self) -> Draws:
        """For a model that knows no covariates: draws in which they say nothing of the target.

        Classes get Li, Morgan and Zaslavsky's overlap weights, and a numeric target is
        replaced by its residual.
        """
        return self._balanced if self.design.covariates else self

    @cached_property
    def _balanced(self) -> Draws:
        y, weights = self.y.copy(), self.weights.copy()
        for own, weight in zip(y, weights, strict=True):
            rows = np.flatnonzero(weight)
            held, labels = weight[rows], own[rows]
            factor, others = widest_apart([one.on_rows(rows) for one in self.design.covariates])
            fit = partial(expected, model_columns(others, len(rows)), factor, weights=held)
            if not self.n_classes:
                own[rows] -= fit(labels, logistic=False)
                continue
            members = labels == np.unique(labels)[:, None]
            odds = 1 / np.array([fit(one, logistic=True) for one in members]).clip(1e-9)
            held *= (odds * members).sum(axis=0) / odds.sum(axis=0)
            weight[rows] = held * (weight.sum() / held.sum())
        return replace(self, y=y, weights=weights, design=replace(self.design, covariates=()))

    @cached_property
    def folds(self) -> Folds:
        """The splits of every draw: (draws, splits, rows)."""
        if isinstance(self.cv, Folds):
            shape = (len(self), *self.cv.train.shape[-2:])
            return Folds(*(np.array(np.broadcast_to(side, shape), order="C") for side in self.cv))
        count = self.cv or self.usual_folds
        count = count or default_fold_count(self.y[0], self.n_classes, self.groups)
        made = [
            stratified_folds(
                y, self.n_classes, weights > 0, self.groups, count, np.random.default_rng(seed)
            )
            for y, weights, seed in zip(self.y, self.weights, self.seeds, strict=True)
        ]
        return Folds(*(np.stack(side) for side in zip(*made, strict=True)))

    @cached_property
    def packed_folds(self) -> PackedFolds:
        """The folds as kernels read them. A numeric target is standardised, which R² ignores."""
        return self._packed(self.folds)

    @cached_property
    def unsplit(self) -> PackedFolds:
        """One split that trains and tests on all rows, for scores that need no folds."""
        everyone = np.ones((len(self), 1, self.y.shape[1]), np.uint8)
        return self._packed(Folds(everyone, everyone), unsplit=True)

    def _packed(self, folds: Folds, unsplit: bool = False) -> PackedFolds:
        y, weights = self.y if self.n_classes else _standardised(self.y), self.weights
        n_draws, n_splits, n_rows = folds.train.shape
        roles = np.zeros((n_draws, -(-n_splits // SPLITS_PER_WORD), n_rows), np.int64)
        totals = np.zeros((2, n_draws, n_splits, 1 + max(self.n_classes, 2)))
        typical = np.einsum("dr,dr->d", weights, weights) / weights.sum(axis=1)
        whole = (self.n_present == n_rows) & unsplit
        packed = PackedFolds(y, weights, weights.max(axis=1), typical, whole, roles, *totals)
        enter_side(folds.train, False, self.n_classes, packed)
        enter_side(folds.test, True, self.n_classes, packed)
        return packed


def _standardised(y: np.ndarray) -> np.ndarray:
    y = y - y.mean(axis=1, keepdims=True)
    y /= np.abs(y).max(axis=1, keepdims=True)  # so that its squares cannot overflow
    y /= y.std(axis=1, keepdims=True)
    return y
