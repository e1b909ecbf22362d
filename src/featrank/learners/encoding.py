"""Columns as a learner needs them: complete, numeric and on one scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MOST_LEVELS = 32
_FARTHEST = 1e30  # a test cell this many deviations out still fits in float32


@dataclass(frozen=True, eq=False)
class Encoding:
    """What was learned from the training rows. It never sees the target.

    A number is standardised, and a missing one becomes the mean, with a 0/1 column that marks it.
    A category becomes a 0/1 column for each of its commonest levels, missing being one of them.
    """

    centre: np.ndarray
    scale: np.ndarray  # infinite for a constant column, which so becomes 0
    marked: np.ndarray  # bool: the numeric columns that had missing cells
    levels: dict[int, np.ndarray]  # the codes kept for each categorical column; -1 is missing

    @classmethod
    def learn(cls, cells: np.ndarray, categorical: np.ndarray, weights: np.ndarray) -> Encoding:
        """`cells` is (columns, rows), as from `Table.dense`, and all `weights` are positive."""
        known = ~np.isnan(cells)
        top, bottom = np.fmax.reduce(cells, axis=1), np.fmin.reduce(cells, axis=1)
        varies = top > bottom
        unit = np.where(varies, np.maximum(top, -bottom), 1)  # so that squares cannot overflow
        shrunk = np.where(known & varies[:, None], cells / unit[:, None], 0)
        mass = np.where(varies, np.einsum("ji,i->j", known, weights), 1)
        centre = np.einsum("ji,i->j", shrunk, weights) / mass
        shrunk -= centre[:, None]
        shrunk *= known
        deviation = np.sqrt(np.einsum("ji,ji,i->j", shrunk, shrunk, weights) / weights.sum())
        levels = {int(j): _commonest(cells[j], weights) for j in np.flatnonzero(categorical)}
        marked = ~known.all(axis=1) & ~categorical
        return cls(centre * unit, np.where(varies, deviation * unit, np.inf), marked, levels)

    @property
    def widths(self) -> np.ndarray:
        """How many columns each one becomes."""
        widths = 1 + self.marked.astype(np.int64)
        widths[list(self.levels)] = [len(codes) for codes in self.levels.values()]
        return widths

    def apply(self, cells: np.ndarray) -> np.ndarray:
        """(encoded columns, rows), in the order of the columns they come from."""
        missing = np.isnan(cells)
        with np.errstate(over="ignore"):
            numbers = np.subtract(cells, self.centre[:, None], order="C")
            numbers /= self.scale[:, None]
        numbers[missing] = 0
        np.clip(numbers, -_FARTHEST, _FARTHEST, out=numbers)
        if not self.levels and not self.marked.any():
            return numbers
        widths = self.widths
        starts, encoded = widths.cumsum() - widths, np.empty((widths.sum(), cells.shape[1]))
        encoded[starts] = numbers
        encoded[starts[self.marked] + 1] = missing[self.marked]
        for j, codes in self.levels.items():
            found = np.where(missing[j], -1, cells[j])
            encoded[starts[j] : starts[j] + len(codes)] = found == codes[:, None]
        return encoded


def _commonest(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Codes in order of weight and then of appearance, so that spelling cannot matter."""
    codes, first, inverse = np.unique(np.where(np.isnan(cells), -1, cells), True, True)
    mass = np.bincount(inverse, weights)
    order = np.lexsort((first, -mass))[:MOST_LEVELS]
    repeated = order[(np.bincount(inverse) > 1)[order] | (mass[order] >= 2)]
    return codes[repeated] if len(repeated) else np.array([np.inf])  # an ID: one empty column
