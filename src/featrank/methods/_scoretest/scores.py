"""Scores of what a column says beyond the design, and the evidence that orders equal scores."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.testing import terms as kinds
from featrank._kernels.testing.target import EXCESS, LEAST_EXCESS, SHARE
from featrank._kernels.univariate.smooth import DEVIATIONS
from featrank._resampling.draws import Draws
from featrank.methods._base import BOTH_TASKS, ColumnMethod
from featrank.methods._scoretest.moderation import FEW_FREEDOM, moderated_f
from featrank.methods._scoretest.nulls import Null, by_row, check_testable, nulls_of
from featrank.methods._scoretest.statistics import Statistics, f_ratio, statistics
from featrank.methods._scoretest.test import n_terms

_FURTHER = ([kinds.MISSING], [kinds.SPREAD], [kinds.CUBIC, kinds.QUARTIC])
_CARRIED = [kinds.LOG_SQUARES, kinds.FREEDOM, kinds.MEAN]


def borrows(nulls: list[Null]) -> bool:
    """Whether there are so few units that each column needs the others to know its variance."""
    if not nulls or len(nulls[0].model.clusters):
        return False
    return bool(nulls[0].model.fit.freedom[0] - nulls[0].contrasts < FEW_FREEDOM)


def carried(found: Statistics, counts: bool | None) -> np.ndarray:
    """What `borrowed` needs of each column, or NaN."""
    usable = counts or found.facts[:, [kinds.CONTINUOUS]] > 0
    return np.where(
        usable, np.c_[found.terms[:, kinds.VALUES, SHARE], found.facts[:, _CARRIED]], np.nan
    )


def borrowed(facts: np.ndarray, null: Null) -> tuple[np.ndarray, np.ndarray]:
    """The columns that have a moderated F statistic, and those statistics."""
    share, log_squares, freedom, means = facts.T
    left = freedom - null.contrasts
    some = np.flatnonzero((left > 0) & ~np.isnan(share))
    ratios = moderated_f(share[some], log_squares[some], left[some], means[some])[0]
    return some, ratios / null.contrasts


@dataclass(frozen=True)
class Beyond(ColumnMethod):
    """A column's partial correlation with the target, given the design.

    It is stated as an F statistic; or, less what chance gives, as an R² or as the AUC that a normal
    shift would need for it. Unless `robust`, it is that of the linear model.
    """

    robust: bool = True
    as_f: bool = False
    tasks, adjusts = BOTH_TASKS, True

    def prepare(self, draws: Draws) -> None:
        check_testable(draws, self.robust)

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        count = n_terms(draws, self.robust)
        each = (nulls_of(draws, d, self.robust) for d in range(len(draws)))
        found = ([statistics(block, null, count) for null in nulls] for nulls in each)
        return self.unfinished(found, draws, len(block.zero))

    def unfinished(self, found: Iterable[list[Statistics]], draws: Draws, n_columns: int) -> Scores:
        """What `finish` takes, from the statistics of each draw under each of its null models."""
        deviances, facts = np.full((len(draws), n_columns), np.nan), None
        for d, own in enumerate(found):
            if nulls := nulls_of(draws, d, self.robust):
                deviances[d] = np.fmax.reduce(list(map(_deviance, nulls, own)))
            if self.robust and borrows(nulls):
                facts = np.full((*deviances.shape, 4), np.nan) if facts is None else facts
                facts[d] = carried(own[0], draws.design.counts)
        return Scores(deviances, evidence=facts)

    def finish(self, scores: Scores, draws: Draws) -> Scores:
        from scipy.special import ndtr

        values, deviances = np.zeros(scores.values.shape), scores.values
        for d, deviance in enumerate(deviances):
            if not (nulls := nulls_of(draws, d, self.robust)):
                continue
            contrasts = nulls[0].contrasts
            rows = max(_effective(n) * n.model.fit.freedom[0] for n in nulls if not n.only_levels)
            rows = max(rows - contrasts, 0.5)
            if scores.evidence is not None:
                some, ratios = borrowed(scores.evidence[d], nulls[0])
                deviance[some] = rows * np.log1p(contrasts * ratios / rows)
            if self.as_f:
                values[d] = np.expm1(np.nan_to_num(deviance) / rows) * rows / contrasts
                continue
            deviance[np.isnan(deviance)] = contrasts  # a constant scores what noise does
            odds = np.expm1((deviance - contrasts) / max(rows, contrasts))
            if draws.n_classes:  # the squared shift, in residual standard deviations
                units = _effective(nulls[0]) * np.count_nonzero(nulls[0].model.fit.weights)
                values[d] = odds * (rows + contrasts + 1) / (units * _class_variance(draws, d))
            else:
                values[d] = odds / (1 + odds)
        if draws.n_classes and not self.as_f:
            values = ndtr(np.sign(values) * np.sqrt(np.abs(values) / 2))
        return Scores(values, evidence=deviances)


def _effective(null: Null) -> float:
    """Kish's effective share of the units."""
    weights = null.model.fit.weights
    return float(weights.sum() ** 2 / (weights**2).sum() / np.count_nonzero(weights))


def _class_variance(draws: Draws, d: int) -> float:
    if draws.n_classes > 2:
        return 0.25
    rate = np.average(draws.y[d], weights=draws.weights[d])
    return float(rate * (1 - rate))


def _deviance(null: Null, found: Statistics) -> np.ndarray:
    """That of the shift, and what further terms and levels add beyond their toll."""
    terms, contrasts, effective = found.terms, null.contrasts, _effective(null)
    levels = np.ones(terms.shape[:2])
    levels[:, kinds.VALUES] = found.facts[:, kinds.LEVELS]
    share = terms[..., SHARE] / np.fmax(terms[..., LEAST_EXCESS], 1)
    ratio, left = f_ratio(share, contrasts, levels, found.facts[:, [kinds.FREEDOM]])
    ratio /= np.fmax(terms[..., EXCESS] / np.fmax(terms[..., LEAST_EXCESS], 1), 1)
    left = left / np.minimum(contrasts, levels).clip(1)
    each = effective * left * np.log1p(contrasts * levels * ratio / left)

    def toll(freedom: np.ndarray | int, deviations: float = DEVIATIONS) -> np.ndarray:
        return np.asarray(freedom + deviations * np.sqrt(2 * freedom))

    shift = np.where(np.isnan(each[:, kinds.SHIFT]), each[:, kinds.VALUES], each[:, kinds.SHIFT])
    levels = levels[:, kinds.VALUES].clip(1)
    shift = np.maximum(shift - toll(contrasts * (levels - 1)), shift / levels)
    further = sum(
        np.maximum(
            np.nansum(each[:, some], axis=1) - toll(contrasts * len(some), 2 * DEVIATIONS), 0
        )
        for some in _FURTHER
    )
    return np.asarray(np.where(further > 0, np.nan_to_num(shift) + further, shift))


def row_residuals(draw: Draws) -> np.ndarray:
    """Each row's weighted part in what the design leaves of a target of one contrast."""
    found = np.zeros(draw.y.shape[1])
    for null in nulls_of(draw, 0, True):
        if not null.only_levels:
            residuals, weights = by_row(null)
            own = residuals[0] * weights
            found += own * null.share / np.abs(own).sum()
    return found
