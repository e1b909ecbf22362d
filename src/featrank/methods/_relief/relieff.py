"""ReliefF and MultiSURF. docs/relief.md has their formulas."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

import numpy as np

from featrank._data.tables import Table
from featrank._engine.engine import Engine
from featrank._engine.method import Scores
from featrank._errors import InputError, check_choice, check_count
from featrank._kernels.relief import neighbours
from featrank._kernels.relief.neighbours import Pairs, RowsByClass
from featrank._order import mean_ranks
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, TableMethod, register
from featrank.methods._relief.search import NeighbourRule, Strip, mirror_bytes, search
from featrank.methods._relief.space import in_sequence, keepable_bytes, least_bytes, space_of


@dataclass(frozen=True, kw_only=True)
class _Relief(TableMethod):
    """What the family shares: sampled targets, iterated elimination, and draws scored together.

    Parameters
    ----------
    sample : int, optional
        The number of target rows to draw. By default all are, which takes quadratic time.
    turf : float, default=0.0
        The share of the features to drop before scoring the rest again. 0 scores once.
    keep : int, default=10
        The number of features at which `turf` stops.
    """

    tasks: ClassVar[tuple[str, ...]] = BOTH_TASKS
    many_draws: ClassVar[bool] = True

    sample: int | None = None
    turf: float = 0.0
    keep: int = 10

    def __post_init__(self) -> None:
        if self.sample is not None:
            check_count("sample", self.sample)
        check_count("keep", self.keep)
        if not (isinstance(self.turf, Real) and 0 <= float(self.turf) < 1):
            raise InputError(
                "turf is the share of features to drop in each round: at least 0 and below 1, "
                f"such as 0.5, not {self.turf!r}."
            )

    @property
    def in_order(self) -> bool:
        """Whether distances must be summed column by column."""
        return False

    def rule(self, y: np.ndarray, weights: np.ndarray, n_classes: int) -> NeighbourRule:
        """The rule for rows with these `weights` under each line of `y`."""
        raise NotImplementedError

    def scale(self, task: str) -> str:
        # Scores from different rounds of elimination compare with nothing else.
        return str(self) if self.turf else self.key

    def memory(self, table: Table, draw: Draws) -> int:
        n_rows = int(np.count_nonzero(draw.weights, axis=1).max())
        return least_bytes(table, n_rows, self.in_order)

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        # Draws that differ only in their labels have the same distances.
        alike: dict[tuple[bytes, int], list[int]] = {}
        for i, (weights, seed) in enumerate(zip(draw.weights, draw.seeds, strict=True)):
            samples = (self.sample or np.inf) < np.count_nonzero(weights)
            alike.setdefault((weights.tobytes(), seed if samples else 0), []).append(i)
        runs = list(alike.values())
        values = np.empty((len(draw), engine.table.n_columns))
        n_rows = int(np.count_nonzero(draw.weights, axis=1).max())
        held = keepable_bytes(engine.table, n_rows) + mirror_bytes(n_rows)
        runner = engine.runner.within_memory(self.memory(engine.table, draw) + held)
        passes = in_sequence(runner, _Relief._one_pass, runs, self, engine, draw)
        for found, run in zip(passes, runs, strict=True):
            values[run] = found
        if not self.turf:
            return Scores(values)
        each = list(enumerate(values))
        parts = runner.map(_Relief._eliminate, each, self, engine, draw, label="Eliminating")
        return Scores.join(parts, 0)

    def _one_pass(self, engine: Engine, draws: Draws, run: list[int]) -> np.ndarray:
        """The scores of some draws that share their weights and their targets."""
        rows = np.flatnonzero(draws.weights[run[0]])
        targets = np.arange(len(rows))
        if self.sample is not None and self.sample < len(rows):
            rng = np.random.default_rng([draws.seeds[run[0]], *b"relief"])
            targets = np.sort(rng.choice(len(rows), self.sample, replace=False))
        groups = rows[:0] if draws.groups is None else draws.groups[rows].astype(np.int64)
        if len(groups):
            self._check_groups(groups, draws.y[run[0], rows] * (draws.n_classes > 0))
        rule = self.rule(
            draws.y[run].take(rows, axis=1), draws.weights[run[0], rows], draws.n_classes
        )
        space = space_of(engine, rows, len(targets), self.in_order)
        return search(space, targets, groups, rule)

    def _check_groups(self, groups: np.ndarray, classes: np.ndarray) -> None:
        _, first, codes = np.unique(classes, return_index=True, return_inverse=True)
        if (groups == groups[first][codes]).all():
            raise InputError(
                f"{self.key} compares a row with like rows of other groups, and there are none: "
                "each class lies within one group, or all rows do. Use finer groups, or none."
            )

    def _eliminate(self, engine: Engine, draws: Draws, first: tuple[int, np.ndarray]) -> Scores:
        """TuRF: drop the weakest features and score the rest again, until `keep` are left."""
        draw, values = first[0], first[1].copy()
        # Columns that tell no neighbours apart go first, so constant ones cannot sway the rounds.
        left = np.flatnonzero(values)
        places = mean_ranks(np.where(values == 0, np.nan, values))
        while len(left) > self.keep:
            wanted = max(self.keep, min(len(left) - 1, int(len(left) * (1 - self.turf))))
            ranks = places[left]
            # Tied features stay or go together, so column order cannot matter.
            edge = np.partition(ranks, wanted - 1)[wanted - 1]
            stays = (ranks <= edge) & (ranks < ranks.max())
            if not stays.any():
                break
            left = left[stays]
            values[left] = self._one_pass(engine.take(left), draws, [draw])[0]
            places[left] = mean_ranks(values[left])
        return Scores(values[None], np.searchsorted(np.sort(places), places)[None] + 1)


@register("relieff")
@dataclass(frozen=True)
class ReliefF(_Relief):
    """How much more a feature differs between near rows of different classes than of the same.

    For each target row, the mean difference to its `k` nearest rows of each other class, weighted
    by the classes' shares, less that to the `k` nearest of its own (Kononenko, 1994). A numeric
    target gets RReliefF (Robnik-Šikonja and Kononenko, 1997). Scores run from -1 to 1.

    Parameters
    ----------
    k : int, default=10
        The number of neighbours from each class.
    ties : {"share", "weka"}, default="share"
        Rows tied at the k-th distance share the remaining weight, or as in Weka exactly `k` are
        kept, by row order.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import ReliefF
    >>> rank(*load_iris(return_X_y=True), ReliefF(k=5)).top(2)
    ['x3', 'x2']
    """

    k: int = 10
    ties: str = "share"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("k", self.k)
        check_choice("ties", self.ties, ("share", "weka"))

    @property
    def in_order(self) -> bool:
        return self.ties == "weka"

    def rule(self, y: np.ndarray, weights: np.ndarray, n_classes: int) -> NeighbourRule:
        if n_classes:
            return _NearestByClass(self, [_classes(labels, weights) for labels in y], weights)
        return _NearestByValue(self, _unit_range(y), _classes(0 * weights, weights), weights)

    def nearest(
        self, strip: Strip, classes: RowsByClass, weights: np.ndarray
    ) -> tuple[Pairs, float]:
        choose = neighbours.nearest_in_slots if self.in_order else neighbours.nearest_sharing_ties
        return strip.pairs(choose, classes, weights, float(self.k))


@register("multisurf")
@dataclass(frozen=True)
class MultiSURF(_Relief):
    """Relief with no k: a row's neighbours are all the rows that are unusually near to it.

    Near is below the mean of the target's distances by half their standard deviation. A score is
    the mean difference to near rows of other classes, less that to near rows of the target's own
    (Urbanowicz et al., 2018), from -1 to 1. Values of a numeric target count as one class if they
    are within a standard deviation.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import MultiSURF
    >>> rank(*load_iris(return_X_y=True), MultiSURF()).top(2)
    ['x3', 'x2']
    """

    def rule(self, y: np.ndarray, weights: np.ndarray, n_classes: int) -> NeighbourRule:
        if n_classes:
            return _Near(y, weights, np.full(len(y), 0.5))
        y, mass = _unit_range(y), weights.sum()
        squares = np.square(y - (y * weights).sum(axis=1, keepdims=True) / mass) * weights
        deviations = np.sqrt(squares.sum(axis=1) / max(mass - 1, 1))
        return _Near(y, weights, deviations * (1 - 1e-12))


@dataclass(frozen=True)
class _NearestByClass:
    method: ReliefF
    labellings: list[RowsByClass]
    weights: np.ndarray

    def lists(self, strip: Strip) -> Iterator[tuple[Pairs, float]]:
        for classes in self.labellings:
            pairs, counted = self.method.nearest(strip, classes, self.weights)
            yield pairs, counted if np.count_nonzero(classes.priors) > 1 else 0.0

    def scores(self, sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return _means(sums, totals)


@dataclass(frozen=True)
class _NearestByValue:
    """RReliefF: each neighbour is a miss by its difference in the target, and a hit by the rest."""

    method: ReliefF
    y: np.ndarray
    one_class: RowsByClass
    weights: np.ndarray

    def lists(self, strip: Strip) -> Iterator[tuple[Pairs, float]]:
        pairs, counted = self.method.nearest(strip, self.one_class, self.weights)
        yield pairs, counted
        owners = np.repeat(strip.panel.targets, np.diff(pairs.starts))
        for y in self.y:
            shares = pairs.shares * np.abs(y[owners] - y[pairs.rows])
            yield pairs._replace(shares=shares), shares.sum()

    def scores(self, sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
        alike = totals[0] - totals[1:]
        alike[alike < 1e-12 * totals[0]] = 0.0
        return _means(sums[1:], totals[1:]) - _means(sums[0] - sums[1:], alike)


@dataclass(frozen=True)
class _Near:
    y: np.ndarray
    weights: np.ndarray
    alike: np.ndarray  # for each line of `y`, the difference below which a row is a hit

    def lists(self, strip: Strip) -> Iterator[tuple[Pairs, float]]:
        weights = np.pad(self.weights, (0, strip.panel.distances.shape[1] - len(self.weights)))
        for y, alike in zip(self.y, self.alike, strict=True):
            yield strip.pairs(neighbours.within_radius, y, alike, weights)

    def scores(self, sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
        return _means(sums, totals)


def _classes(labels: np.ndarray, weights: np.ndarray) -> RowsByClass:
    y = labels.astype(np.uint16)
    starts = np.concatenate(([0], np.bincount(y).cumsum()))
    return RowsByClass(
        y, y.argsort(kind="stable").astype(np.uint32), starts, np.bincount(y, weights)
    )


def _means(sums: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return sums / np.where(totals > 0, totals, np.inf)[:, None]


def _unit_range(y: np.ndarray) -> np.ndarray:
    y = y / 2 - y.min(axis=1, keepdims=True) / 2
    return _means(y, y.max(axis=1))
