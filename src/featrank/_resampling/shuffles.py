"""Shuffles: draws whose labels have no link to the features, but keep all other structure.

Rows trade labels only with rows that could have had them by chance:

- Independent rows trade freely, or within their period if `cv` is ordered in time.
- A group trades all its labels with a group of like size, and they are mixed within it.

A label takes its weight with it, and its fold too where shuffles are one to one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featrank import _budgets as budgets
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds
from featrank._resampling.periods import periods, serial_obstacle

_SMALLEST_POOL = 12  # groups of one label trade across sizes until this many can trade
_MOSTLY_PURE = 0.75


@dataclass(frozen=True, eq=False)
class _Shuffled(Draws):
    """Draws whose folds travel with the labels, and are gathered only if a method asks."""

    real: Draws | None = None
    sources: np.ndarray | None = None

    def __getitem__(self, draws: slice) -> Draws:
        assert self.sources is not None
        return replace(super().__getitem__(draws), sources=self.sources[draws])  # type: ignore[call-arg]

    @cached_property
    def folds(self) -> Folds:
        assert self.real is not None
        moved = (side[0].take(self.sources, axis=1).swapaxes(0, 1) for side in self.real.folds)
        return Folds(*map(np.ascontiguousarray, moved))


class Shuffler:
    """The shuffles of one draw. A seed names an endless series, whose number 0 is no change."""

    def __init__(self, draw: Draws) -> None:
        self.draw = draw
        self._rows = np.flatnonzero(draw.weights[0])
        self._labels = draw.y[0, self._rows]
        self._periods = periods(draw)[self._rows]
        # A unit is a row or a group. It trades with the other units of its pool.
        if draw.groups is None:
            self._units, self._pools = None, self._periods
            self.one_to_one = True  # a shuffle only reorders the rows
        else:
            self._units = np.unique(draw.groups[self._rows], return_inverse=True)[1]
            self._sizes = np.bincount(self._units)
            self._by_unit = self._units.argsort(kind="stable")
            self._firsts = np.cumsum(self._sizes) - self._sizes
            self._pools = self._group_pools()
            kinds = np.unique(np.c_[self._pools, self._sizes], axis=0)
            self.one_to_one = len(kinds) == len(np.unique(self._pools))
        self._chunk = int(np.clip(budgets.SHUFFLE_CELLS // draw.y.shape[1], 1, 128))
        self._by_pool = self._pools.argsort(kind="stable")

    def _group_pools(self) -> np.ndarray:
        labels, firsts = self._labels[self._by_unit], self._firsts
        pure = np.minimum.reduceat(labels, firsts) == np.maximum.reduceat(labels, firsts)
        likeness = self._sizes.copy()
        # One label fits a group of any size. Where groups are pure only by luck, as small ones
        # often are, that would invent large pure groups.
        if pure[self._sizes > 1].sum() >= _MOSTLY_PURE * (self._sizes > 1).sum():
            likeness[pure] = -_size_bands(self._sizes[pure])
        period = self._periods[self._by_unit[self._firsts]]
        return np.unique(np.c_[period, likeness], axis=0, return_inverse=True)[1].ravel()

    @cached_property
    def log_count(self) -> float:
        """The logarithm of the number of distinct ways to lay out the labels."""
        if self._units is None:
            return _log_arrangements(self._pools, self._labels)
        held: dict[bytes, int] = {}
        parts = np.split(self._labels[self._by_unit], self._firsts[1:])
        contents = [np.sort(part) if np.ptp(part) else part[:1] for part in parts]
        kinds = np.array([held.setdefault(labels.tobytes(), len(held)) for labels in contents])
        return _log_arrangements(self._pools, kinds) + _log_arrangements(self._units, self._labels)

    @property
    def in_time_order(self) -> bool:
        return bool(self._periods.any())

    def obstacle(self) -> str | None:
        """Why these shuffles cannot stand for chance in a test, if they cannot."""
        if self.log_count < 1e-6:
            if self._units is None:
                return "the target does not vary within any period of the time-ordered cv"
            return "only groups of like size can trade labels, and here those have the same label"
        return serial_obstacle(self.draw)

    def sources(self, seed: int, start: int, stop: int) -> np.ndarray:
        """(shuffles, rows): the row that each row takes from. Rows of weight 0 keep their own."""
        n_rows = self.draw.y.shape[1]
        size = self._chunk
        chunks = range(start // size, -(-stop // size))
        made = [self._mixed(np.random.default_rng([seed, chunk]), size) for chunk in chunks]
        sources = made[0] if len(made) == 1 else np.concatenate(made)
        sources = sources[start % size :][: stop - start]
        if len(self._rows) < n_rows:
            present, sources = self._rows[sources], np.tile(np.arange(n_rows), (len(sources), 1))
            sources[:, self._rows] = present
        if start == 0:
            sources[0] = np.arange(n_rows)
        return sources

    def each(self, seed: int, numbers: range) -> Iterator[np.ndarray]:
        """`sources`, one shuffle at a time."""
        for start in numbers[:: self._chunk]:
            yield from self.sources(seed, start, min(start + self._chunk, numbers.stop))

    def _mixed(self, rng: np.random.Generator, count: int) -> np.ndarray:
        donors = _within(self._pools[self._by_pool], rng, count)
        if self._pools.any():
            donors = self._by_pool[donors].take(self._by_pool.argsort(), axis=1)
        if self._units is None:
            return donors
        seats = self._by_unit.argsort() - self._firsts[self._units]
        donors = donors.take(self._units, axis=1)
        places = self._firsts[donors] + (seats if self.one_to_one else seats % self._sizes[donors])
        mixed = _within(self._units[self._by_unit], rng, count)
        return self._by_unit[np.take_along_axis(mixed, places, axis=1)]

    def draws(self, seed: int, start: int, stop: int) -> Draws:
        """Shuffles `start` to `stop`, to be scored as they are."""
        sources = self.sources(seed, start, stop)
        plain = self._relabelled(sources, seed, start)
        if not self.one_to_one:
            return plain
        fields = (plain.y, plain.weights, plain.seeds, plain.classes, plain.design, plain.cv)
        return _Shuffled(*fields, real=self.draw, sources=sources)

    def one(self, seed: int, number: int) -> Draws:
        """One shuffle, to stand in for the real draw in a whole study."""
        sources = self.sources(seed, number, number + 1)
        shuffled = self._relabelled(sources, seed, number)
        if self.one_to_one and isinstance(shuffled.cv, Folds):
            return replace(shuffled, cv=shuffled.cv.on_rows(sources[0]))
        return shuffled

    def _relabelled(self, sources: np.ndarray, seed: int, start: int) -> Draws:
        weights = self.draw.weights
        alike = np.ptp(weights[0, self._rows]) == 0
        weights = weights.repeat(len(sources), axis=0) if alike else weights[0].take(sources)
        seeds = seed + np.arange(start, start + len(sources))
        if start == 0:
            seeds[0] = self.draw.seeds[0]
        return replace(self.draw, y=self.draw.y[0].take(sources), weights=weights, seeds=seeds)


def _within(blocks: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """`count` random orders of the positions, each staying in its run of the sorted `blocks`."""
    if blocks[0] == blocks[-1]:
        orders = np.tile(np.arange(len(blocks)), (count, 1))
        return rng.permuted(orders, axis=1, out=orders)
    return (2 * blocks + rng.random((count, len(blocks)))).argsort(axis=1)


def _size_bands(sizes: np.ndarray) -> np.ndarray:
    """Bands of neighbouring sizes, numbered from 1, in case the label goes with the size."""
    values, positions, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    if len(sizes) >= max(4 * _SMALLEST_POOL, 8 * len(values)):  # enough to keep every size apart
        return positions + 1
    bands, band, held, left = np.empty(len(values), np.intp), 1, 0, len(sizes)
    for i, count in enumerate(counts):
        if min(held, left) >= _SMALLEST_POOL:
            band, held = band + 1, 0
        bands[i], held, left = band, held + count, left - count
    return bands[positions]


def _log_arrangements(blocks: np.ndarray, items: np.ndarray) -> float:
    """The logarithm of the number of distinct orders of `items` within their `blocks`."""
    kinds = np.unique(items, return_inverse=True)[1]
    alike = np.unique(blocks * (kinds.max() + 1) + kinds, return_counts=True)[1]
    log_factorials = np.r_[0, np.cumsum(np.log(np.arange(1, len(items) + 1)))]
    return float(log_factorials[np.bincount(blocks)].sum() - log_factorials[alike].sum())
