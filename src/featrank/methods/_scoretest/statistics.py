"""Each column's terms against the target, under one null model."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from featrank._kernels.core.lanes import DOUBLES, padded
from featrank._kernels.core.sorting import Block
from featrank._kernels.testing import target
from featrank._kernels.testing.levels import MANY_ROWS, RARE_LEVEL, correlate_levels
from featrank._kernels.testing.null import Fit, NullModel
from featrank._kernels.testing.tails import BINS
from featrank._kernels.testing.target import EXCESS, LEAST_EXCESS, SHARE, Scratch
from featrank._kernels.testing.terms import LEVELS, N_FACTS, N_TERMS, SHIFT, VALUES, correlate
from featrank._parallel.steps import steps
from featrank.methods._scoretest.nulls import WITHIN, Null

_QUANTILES = 4096


class Statistics(NamedTuple):
    """A row for each column, as the kernel defines them. NaN where a column has no such thing."""

    terms: np.ndarray
    facts: np.ndarray
    dimensions: np.ndarray  # a category's levels less one, or fewer if its groups tie them together


def statistics(
    block: Block, null: Null, n_terms: int, spare: list[Scratch] | None = None
) -> Statistics:
    """`spare` keeps scratch for the next block under the same null model."""
    count, model = len(block.zero), null.model
    n_terms = SHIFT + 1 if null.shift_only else n_terms
    terms, facts = (
        np.full((count, N_TERMS, target.N_FIGURES), np.nan),
        np.full((count, N_FACTS), np.nan),
    )
    wide = block.categorical & (np.diff(block.columns) > 2)
    if wide.any() or not null.only_levels:
        spare, fit = [] if spare is None else spare, model.fit
        try:
            scratch = spare.pop()
        except IndexError:  # a test first would race with other threads
            scratch = _scratch(block, model)
        private = model._replace(fit=fit._replace(sums=fit.sums.copy()))  # which are scratch too
        effort = (len(fit.basis) + len(fit.squares)) * len(model.unit) + len(block.rows) // count
        for start, stop in steps(count, effort + 1):
            some = slice(start, stop)
            part = block._replace(
                columns=block.columns[start : stop + 1],
                zero=block.zero[some],
                categorical=block.categorical[some],
            )
            correlate(part, private, n_terms, scratch, terms[some], facts[some])
            if model.of_rows and wide[some].any():
                correlate_levels(part, private, scratch, terms[some], facts[some])
        spare.append(scratch)
    if null.only_levels:
        terms[~wide] = np.nan
    dimensions = facts[:, LEVELS].copy()
    if null.kind == WITHIN:  # the groups' means take as much from a level as from the target
        terms[wide, VALUES, SHARE:EXCESS] *= model.n_rows / (model.fit.freedom[0] + 1)
    if model.of_rows and (len(model.clusters) or null.kind == WITHIN):
        for j in np.flatnonzero(wide & (dimensions > 0)).tolist():
            terms[j, VALUES, LEAST_EXCESS], dimensions[j] = _rao_scott(block, j, model)
    return Statistics(terms, facts, dimensions)


@cache
def _normal_quantiles() -> np.ndarray:
    from scipy.special import ndtri

    shares = np.arange(_QUANTILES + 2) / _QUANTILES
    return np.asarray(ndtri(shares.clip(0.25 / _QUANTILES, 1 - 0.25 / _QUANTILES)))


def _scratch(block: Block, model: NullModel) -> Scratch:
    fit, n_groups = model.fit, padded(block.n_rows, DOUBLES) + 2 * DOUBLES
    # Memory that a block leaves untouched costs nothing.
    known = Fit(np.empty_like(fit.weights), fit.factor, *map(np.empty_like, fit[2:]))
    return Scratch(
        _normal_quantiles(),
        np.empty((N_TERMS, n_groups)),
        np.zeros((N_TERMS, 4)),
        np.empty((target.N_VECTORS, n_groups)),
        known,
        np.zeros((8, len(fit.squares))),
        np.zeros((2, model.leverage.shape[1])),
        np.zeros((2, BINS)),
        np.zeros(1, np.bool_),
    )


def _rao_scott(block: Block, j: int, model: NullModel) -> tuple[float, float]:
    """By how much groups inflate a category's trace, and over how many dimensions that spreads.

    These are Rao and Scott's corrections, from the residuals' sums by group and level.
    """
    from scipy.sparse import csr_array

    offsets = block.offsets[block.columns[j] : block.columns[j + 1] + 1]
    codes = np.full(block.n_rows, len(offsets) - 1)
    codes[block.rows[offsets[0] : offsets[-1]]] = np.arange(len(offsets) - 1).repeat(
        np.diff(offsets)
    )
    codes, fit = codes[model.share > 0], model.fit
    if model.n_rows >= MANY_ROWS:
        codes[np.bincount(codes)[codes] < RARE_LEVEL] = len(offsets)
    groups, weights = (
        model.clusters if len(model.clusters) else fit.factor,
        fit.weights[: len(codes)],
    )
    sizes = np.bincount(codes, weights)
    along, freedom = np.sqrt(sizes / sizes.sum()), int(np.count_nonzero(sizes)) - 1

    def spread(residuals: np.ndarray, variance: float) -> tuple[float, float]:
        sums = csr_array((weights * residuals / np.sqrt(sizes[codes] * variance), (groups, codes)))
        common = sums @ along  # what all levels share is no part of the trace
        trace = (sums.data**2).sum() - common @ common
        if trace < 1e-9:
            return 1e-9, freedom
        by_group, by_level = np.diff(sums.indptr) * 1.0, np.bincount(sums.indices) * 1.0
        gram = sums.T @ sums if by_group @ by_group < by_level @ by_level else sums @ sums.T
        squares = (gram.data**2).sum() - 2 * ((sums.T @ common) ** 2).sum() + (common @ common) ** 2
        return trace / freedom, float(np.clip(trace**2 / max(squares, 1e-300), 1, freedom))

    found = []
    for c in np.flatnonzero(fit.squares):
        variance = fit.squares[c] / model.total
        own = [spread(fit.residuals[c, : len(codes)], variance)]
        if len(model.drift) and model.drift[c] > 1e-12 * variance:
            own.append(spread(np.sqrt(model.drift[c]) * np.ones(len(codes)), variance))
        found.append(max(own))
    excess, dimensions = np.mean(found, axis=0)
    return excess, dimensions


def f_ratio(
    share: np.ndarray, contrasts: int, levels: np.ndarray | float, freedom: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Pillai's trace as an F statistic, and the residual degrees of freedom of that."""
    least = np.minimum(contrasts, levels)
    left = least * (freedom - contrasts - levels + least)
    left = np.where((left > 0) & (levels > 0), left, np.nan)
    return share / np.maximum(least - share, 1e-12) * left / np.maximum(contrasts * levels, 1), left
