"""The options and the work that every discretising method shares."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from featrank import _budgets as budgets
from featrank._errors import InputError, check_choice, check_count
from featrank._kernels.core.sorting import Block
from featrank._kernels.core.tally import new_tally
from featrank._kernels.information.binning import RARE_ROWS, bin_targets
from featrank._kernels.information.contingency import (
    BinRule,
    Bins,
    Labels,
    TableScores,
    score_tables,
)
from featrank._kernels.information.mdl_screen import Screen, as_screen, screen_columns
from featrank._parallel.steps import steps
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, Method

BINNINGS = ("mdl", "frequency", "width", "discrete")  # in the order of the kernel's numbers
MANY_LEVELS = 20
_FEW_VALUES = 10


@dataclass(frozen=True)
class Binned(Method):
    """A method that works on bins, which are fitted anew in every draw.

    Parameters
    ----------
    binning : {"mdl", "frequency", "width", "discrete"}
        How numbers are cut. "discrete" takes every value as a level. The default is "frequency"
        for mrmr, jmi and cmim, and otherwise "mdl".
    bins : int, optional
        How many, for "frequency" and "width". By default it grows with the rows.
    target_bins : int, optional
        The classes of equal frequency that a numeric target is cut into.
    max_levels : int or None, default=20
        A categorical column with more has its rare levels pooled, and counts as constant unless
        it beats chance. None takes all levels as they are.
    missing : {"level", "spread"}, default="level"
        A bin for missing cells, or Weka's way of spreading them over the other bins.
    """

    tasks = BOTH_TASKS

    binning: str = "mdl"
    bins: int | None = None
    target_bins: int | None = None
    max_levels: int | None = MANY_LEVELS

    def __post_init__(self) -> None:
        check_choice("binning", self.binning, BINNINGS)
        if self.bins is not None:
            check_count("bins", self.bins, 2, budgets.MOST_BINS)
            if self.binning not in ("frequency", "width"):
                raise InputError(
                    f"binning={self.binning} finds its own bins. "
                    "With bins, also give binning=frequency or binning=width."
                )
        if self.target_bins is not None:
            check_count("target_bins", self.target_bins, 2, budgets.MOST_CLASSES)
        if self.max_levels is not None:
            check_count("max_levels", self.max_levels, 2, 2**32)
        check_choice("missing", getattr(self, "missing", "level"), ("level", "spread"))

    @property
    def binner(self) -> Binner:
        spread = getattr(self, "missing", "level") == "spread"
        return Binner(self.binning, self.bins, self.target_bins, self.max_levels, spread)


class BinnedTarget:
    """Draws in the form that the kernels read, with a numeric target cut into classes."""

    def __init__(self, draws: Draws, target_bins: int | None) -> None:
        weights = np.ascontiguousarray(draws.weights)
        self.weight = weights.sum(axis=1)
        if draws.n_classes:
            n_classes, y = draws.n_classes, draws.y.astype(np.uint16, order="C")
        else:
            bins = self.bin_counts(target_bins)
            n_classes, y = int(bins.max()), np.empty(draws.y.shape, np.uint16)
            bin_targets(np.ascontiguousarray(draws.y), weights, draws.y.argsort(axis=1), bins, y)
        cells = (y + n_classes * np.arange(len(y))[:, None]).ravel()
        totals, heads = (
            np.bincount(cells, own.ravel(), len(y) * n_classes).reshape(len(y), n_classes)
            for own in (weights, weights > 0)
        )
        shares = totals / np.maximum(self.weight, np.finfo(float).tiny)[:, None]
        # Summed in turn, so that classes which only other draws have cannot change the rounding.
        entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).cumsum(axis=1)[:, -1]
        self.labels = Labels(y, weights, totals, heads, entropy)

    def bin_counts(self, given: int | None) -> np.ndarray:
        """For each draw, the given number or one that grows slowly with its weight."""
        if given is not None:
            return np.full(len(self.weight), given, np.int64)
        return np.clip(np.cbrt(self.weight / 4 + 1e-6), 3, 10).astype(np.int64)

    @cached_property
    def screen(self) -> Screen | None:
        return as_screen(self.labels)


_CLASSES: WeakKeyDictionary[Draws, dict[int | None, BinnedTarget]] = WeakKeyDictionary()


class Binner(NamedTuple):
    """How to bin. The fields are the options of `Binned`."""

    binning: str = "mdl"
    bins: int | None = None
    target_bins: int | None = None
    max_levels: int | None = MANY_LEVELS
    spread: bool = False

    def classes(self, draws: Draws) -> BinnedTarget:
        """Made once for all blocks and methods."""
        known = _CLASSES.setdefault(draws, {})
        if self.target_bins not in known:
            known[self.target_bins] = BinnedTarget(draws, self.target_bins)
        return known[self.target_bins]

    def apply(
        self, block: Block, draws: Draws, *, cuts: bool = False, groups: bool = False
    ) -> tuple[np.ndarray, Bins]:
        """The four scores (4, draws, columns) and, as asked, the first draw's cuts or bins."""
        classes, n_columns = self.classes(draws), len(block.zero)
        labels = classes.labels
        counts = few = classes.bin_counts(self.bins)
        if self.bins is None:  # counts, grades and genotypes need no bins
            few = np.clip(classes.weight / RARE_ROWS, counts, _FEW_VALUES).astype(np.int64)

        wanted = np.ones((len(draws), n_columns), np.bool_)
        cuts = cuts and self.binning != "discrete"
        room = n_columns * counts[0] if self.binning == "width" else len(block.values)
        bins = Bins(
            np.full(len(block.values) * groups, -1, np.int32),
            np.zeros(n_columns * groups, np.int64),
            np.empty(room * cuts),
            np.zeros(n_columns * cuts, np.int64),
        )
        rule = BinRule(BINNINGS.index(self.binning), counts, few, self.max_levels or 0, self.spread)
        scores = np.zeros((4, *wanted.shape))
        tally = new_tally(block, labels.totals.shape[1])
        screen = classes.screen if self.binning == "mdl" and not groups else None
        for run in steps(len(draws), len(block.rows) + len(block.values)):
            if screen is not None:
                screen_columns(block, labels, screen, tally.table, run, wanted)
            score_tables(block, labels, rule, tally, run, TableScores(wanted, scores, bins))
        return scores, bins


def cut_points(block: Block, bins: Bins) -> np.ndarray:
    """An object array with a tuple of cuts a column, or None where values are taken as levels."""
    points = np.empty(len(block.zero), object)
    if len(bins.n_cuts):
        points.fill(())
        points[block.categorical] = None
        cut = np.flatnonzero(bins.n_cuts)
        ends = [0, *bins.n_cuts[cut].cumsum().tolist()]
        flat = tuple(bins.cuts[: ends[-1]].tolist())
        points[cut] = np.fromiter(map(flat.__getitem__, map(slice, ends, ends[1:])), object)
    return points
