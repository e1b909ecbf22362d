"""Scores that need no folds: the default ranker's, and the statistic of a permutation test."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.testing.terms import SHIFT
from featrank._kernels.univariate import smooth
from featrank._kernels.univariate.cases import Cases, predict_rates
from featrank._kernels.univariate.metrics import curve_areas
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, ColumnMethod
from featrank.methods._scoretest.moderation import FEW_FREEDOM
from featrank.methods._scoretest.nulls import nulls_of
from featrank.methods._scoretest.scores import borrowed, borrows, carried
from featrank.methods._scoretest.statistics import statistics
from featrank.methods._univariate.anova import Anova
from featrank.methods._univariate.batches import Batch, batches, scratch_for
from featrank.metrics.base import positives

_POWER = 3  # of the mean over classes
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
class SmoothScore(FoldFree):
    """`auto` without folds: the plain AUC or R², raised by what flexible terms win beyond noise,
    and lowered by what noise gives any column."""

    key = "auto"

    def prepare(self, draws: Draws) -> None:
        super().prepare(draws)
        if not _ties_are_rare(draws):
            Anova().prepare(draws)

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        if draws.n_classes > 2:
            # A plain mean over many classes would bury a marker of one under any slight drift.
            powers, error = self._average(block, draws, _lead_powers, 2)
            values = 0.5 + np.sign(powers) * np.abs(powers.round(30)) ** (1 / _POWER)
        elif draws.n_classes:
            lead, error = self._average(block, draws, _lead, 2)
            values = 0.5 + lead
        else:
            values, error = self._average(block, draws, _share, 2)
        shown = {"spread": error[0]} if details else {}
        return Scores(values, details=shown, evidence=_evidence(block, draws, values))

    def finish(self, scores: Scores, draws: Draws) -> Scores:
        assert scores.evidence is not None
        evidence = scores.evidence[..., 0]
        for d in _tiny(draws):
            some, ratios = borrowed(scores.evidence[d, :, 1:], nulls_of(draws, d, False)[0])
            evidence[d, some] = ratios
        return replace(scores, evidence=evidence)


def _ties_are_rare(draws: Draws) -> bool:
    return draws.y.shape[1] > budgets.TIED_SCORE_ROWS


def _tiny(draws: Draws) -> list[int]:
    few = np.flatnonzero(draws.n_present <= FEW_FREEDOM + max(draws.n_classes, 2)).tolist()
    return [d for d in few if borrows(nulls_of(draws, d, False))]


def _evidence(block: Block, draws: Draws, scores: np.ndarray) -> np.ndarray:
    """(draws, columns, 1 or more): the F statistic, and what moderates it if the rows are few."""
    wanted = (scores > 1 - 1e-9) | (not _ties_are_rare(draws))
    ratios = wanted * (Anova().score(block, draws, False).values if wanted.any() else 0.0)
    if not (tiny := _tiny(draws)):
        return np.asarray(ratios[..., None])
    evidence = np.full((*scores.shape, 5), np.nan)
    evidence[..., 0] = ratios
    for d in tiny:
        found = statistics(block, nulls_of(draws, d, False)[0], SHIFT)
        evidence[d, :, 1:] = carried(found, draws.design.counts)
    return evidence


def _lead(batch: Batch, cases: Cases) -> np.ndarray:
    """The AUC less 1/2, and roughly its standard error."""
    square, further, noise = _assess(cases, True)
    flexible = further > 0
    if flexible.any():
        # Sums of squares only approximate an AUC, so never claim more than the fit achieves.
        guesses, test = batch.predictions, cases.test
        terms = np.empty(smooth.TERMS_SHAPE)
        smooth.fit_smooth(cases, flexible, scratch_for(cases, 1)[0], terms, guesses)
        predict_rates(cases, False, guesses)
        achieved = curve_areas(guesses, test, False, flexible)
        square = np.fmax(square, np.minimum(square + further, (achieved - 0.5) ** 2))
    noise = np.minimum(noise, _MOST_NOISE)
    # Rounded because the root would magnify rounding error around zero.
    excess = ((np.minimum(square, _PERFECT) - noise) / (_PERFECT - noise)).round(13)
    lead = np.sign(excess) * np.sqrt(np.minimum(np.abs(excess), 1) * _PERFECT)
    return np.array([lead, np.sqrt(noise * (1 - excess.clip(0)))])


def _lead_powers(batch: Batch, cases: Cases) -> np.ndarray:
    lead, error = _lead(batch, cases)
    return np.array([np.sign(lead) * np.abs(lead) ** _POWER, error])


def _share(batch: Batch, cases: Cases) -> np.ndarray:
    """The adjusted R², and roughly its standard error."""
    rows = np.maximum(cases.rows, 2)
    share = ((_chi_squared(cases, True, 1.0) - 1) / (rows - 1)).round(13).clip(None, 1)
    return np.array([share, (1 - share.clip(0)) * np.sqrt(4 * share.clip(0) / rows + 2 / rows**2)])


def _chi_squared(cases: Cases, ranked: bool, if_constant: float) -> np.ndarray:
    simple, further, noise = _assess(cases, ranked)
    return np.divide(simple + further, noise, np.full_like(noise, if_constant), where=noise > 0)


@dataclass(frozen=True)
class Parabola(FoldFree):
    """A chi-squared of a difference in mean and spread, for a permutation test."""

    key = "chi-squared of mean and spread"

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        return Scores(
            self._average(block, draws, lambda _, cases: _chi_squared(cases, False, 0))[0]
        )
