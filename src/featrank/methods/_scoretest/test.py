"""The score test of a whole table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from featrank._kernels.core.sorting import Block
from featrank._kernels.testing.target import Scratch
from featrank._kernels.testing.terms import LOG_SQUARES, MEAN, N_TERMS, SHIFT, VALUES
from featrank._resampling.draws import Draws
from featrank.methods._scoretest.laws import with_law
from featrank.methods._scoretest.moderation import MOST_FREEDOM
from featrank.methods._scoretest.nulls import Null, nulls_of
from featrank.methods._scoretest.pvalues import Verdict, p_values
from featrank.methods._scoretest.statistics import Statistics, statistics

_MOSTLY_POSITIVE = 0.9
_LOG_GAIN = 0.05  # in the logarithm of the residual variance, on one scale


@dataclass
class ScoreTest:
    """A `visit` to each block, and then a `verdict`. Unless `robust`, it is the linear model's."""

    draw: Draws
    robust: bool

    def __post_init__(self) -> None:
        self.nulls = [with_law(null, self.draw) for null in nulls_of(self.draw, 0, self.robust)]

    @property
    def visit(self) -> partial[list[Statistics]]:
        # Few rows are tested by their values, so it matters whether those are better as logs.
        first = self.nulls[0]
        few = first.model.fit.freedom[0] - first.contrasts <= MOST_FREEDOM
        logs = few and self.robust and not self.draw.design.counts
        return partial(
            _visit, [(null, []) for null in self.nulls], n_terms(self.draw, self.robust), logs
        )

    def verdict(self, visits: Sequence[list[Statistics]]) -> Verdict:
        found = joined(visits)
        if len(found) > len(self.nulls):
            _take_logs_if_better(found[0], found.pop())
        return p_values(self.nulls, found, self.robust, bool(self.draw.design.counts))


def joined(visits: Sequence[list[Statistics]]) -> list[Statistics]:
    """Those of all columns, under each null model."""
    return [
        Statistics(*map(np.concatenate, zip(*parts, strict=True)))
        for parts in zip(*visits, strict=True)
    ]


def n_terms(draw: Draws, robust: bool) -> int:
    """Counts are tested for a shift alone, as their spread follows the depth."""
    return SHIFT if not robust else SHIFT + 1 if draw.design.counts else N_TERMS


def _visit(
    nulls: list[tuple[Null, list[Scratch]]], count: int, logs: bool, block: Block
) -> list[Statistics]:
    found = [statistics(block, null, count, spare) for null, spare in nulls]
    if logs:
        starts, sizes = block.columns[:-1], np.diff(block.columns)
        lowest = block.values[starts]
        least = np.minimum.reduceat(np.where(block.values > 0, block.values, np.inf), starts)
        offsets = np.where(lowest > 0, 0, np.where(np.isfinite(least), least / 2, 1)).repeat(sizes)
        logged = block._replace(values=np.log(np.abs(block.values) + offsets))
        found.append(statistics(logged, nulls[0][0], SHIFT))
        found[-1].facts[lowest < 0] = np.nan
    return found


def _take_logs_if_better(plain: Statistics, logged: Statistics) -> None:
    """For the whole table, by Box and Cox's likelihood. The target has no say in it."""
    gains = plain.facts[:, LOG_SQUARES] - logged.facts[:, LOG_SQUARES] - 2 * logged.facts[:, MEAN]
    numeric, both = ~np.isnan(plain.facts[:, LOG_SQUARES]), ~np.isnan(gains)
    if both.sum() > _MOSTLY_POSITIVE * numeric.sum() and np.median(gains[both]) > _LOG_GAIN:
        plain.facts[numeric, LOG_SQUARES] = np.nan
        plain.facts[both], plain.terms[both, VALUES] = (
            logged.facts[both],
            logged.terms[both, VALUES],
        )
