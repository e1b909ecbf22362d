"""Scores that need no folds: the default ranker's, and the statistics of permutation tests."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.univariate import smooth
from featrank._kernels.univariate.cases import Cases, predict_rates
from featrank._kernels.univariate.metrics import curve_areas
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, ColumnMethod
from featrank.methods._univariate.batches import Batch, batches, scratch_for
from featrank.metrics.base import positives

_PERFECT = 0.25  # the squared lead of an AUC of 1
_MOST_NOISE = 0.2  # a few rows of very unequal weight would leave no room for a signal


@dataclass(frozen=True)
class FoldFree(ColumnMethod):
    """Averages a measure of one class against the rest over the classes that a draw holds."""

    tasks, quick = BOTH_TASKS, True

    def prepare(self, draws: Draws) -> None:
        _ = draws.unsplit

    def _average(
        self,
        block: Block,
        draws: Draws,
        measure: Callable[[Batch, Cases], np.ndarray],
        count: int = 1,
    ) -> np.ndarray:
        """(count, draws, columns), where `measure` gives `count` numbers a case."""
        values = np.zeros((count, len(block.zero) * len(draws)))
        shares = _class_shares(draws) if draws.n_classes > 2 else None
        for batch in batches(block, draws.unsplit, draws.n_classes, False):
            draw = np.arange(batch.span.start, batch.span.stop) % len(draws)
            for positive in positives(draws.n_classes):
                check_interrupt()
                share = 1 if shares is None else shares[draw, positive]
                values[:, batch.span] += share * measure(batch, batch.cases(positive))
        return values.reshape(count, -1, len(draws)).transpose(0, 2, 1)


def _class_shares(draws: Draws) -> np.ndarray:
    """(draws, classes). Classes count alike from four rows up, and a single row counts for nothing:
    any column puts it somewhere, so a mistyped label would drown the other classes in noise."""
    sizes = draws.unsplit.train_totals[:, 0, 1:]
    shares = np.clip(sizes / draws.unsplit.typical[:, None] - 1, 1e-12, 3) * (sizes > 0)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def _assess(cases: Cases, ranked: bool) -> np.ndarray:
    found, terms = np.empty((3, cases.n_cases)), np.empty(smooth.TERMS_SHAPE)
    smooth.assess_smooth(cases, ranked, scratch_for(cases, 1)[0], terms, found)
    return found


@dataclass(frozen=True)
class SmoothAUC(FoldFree):
    """`auto` without folds: the plain AUC, raised by what flexible terms win beyond noise, and
    lowered by what noise gives any column."""

    key = "auto"

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        lead, error = self._average(block, draws, self._lead, 2)
        return Scores(0.5 + lead, details={"spread": error[0]} if details else {})

    @staticmethod
    def _lead(batch: Batch, cases: Cases) -> np.ndarray:
        """The AUC less 1/2, and roughly its standard error."""
        square, further, noise = _assess(cases, True)
        flexible = further > 0
        if flexible.any():
            # Sums of squares only approximate an AUC, so never claim more than the fit achieves.
            guesses, test = batch.predictions, cases.test
            terms = np.empty(smooth.TERMS_SHAPE)
            smooth.predict_smooth(cases, flexible, False, scratch_for(cases, 1)[0], terms, guesses)
            predict_rates(cases, False, guesses)
            achieved = curve_areas(guesses, test, False, flexible)
            square = np.fmax(square, np.minimum(square + further, (achieved - 0.5) ** 2))
        noise = np.minimum(noise, _MOST_NOISE)
        # Rounded because the root would magnify rounding error around zero.
        excess = ((np.minimum(square, _PERFECT) - noise) / (_PERFECT - noise)).round(13)
        lead = np.sign(excess) * np.sqrt(np.minimum(np.abs(excess), 1) * _PERFECT)
        return np.array([lead, np.sqrt(noise * (1 - excess.clip(0)))])


@dataclass(frozen=True)
class SmoothTest(FoldFree):
    """A chi-squared statistic for permutation tests: of `auto`'s polynomials in the ranks or,
    unless `ranked`, of a difference in mean and spread."""

    ranked: bool = True
    key = "smooth test"

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        return Scores(self._average(block, draws, self._statistic)[0])

    def _statistic(self, batch: Batch, cases: Cases) -> np.ndarray:
        simple, further, noise = _assess(cases, self.ranked)
        return np.divide(simple + further, noise, out=np.zeros_like(noise), where=noise > 0)
