"""Bin each column under each draw, and score its table of bins by classes."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step
from featrank._kernels.core.sorting import Block
from featrank._kernels.core.tally import (
    LabelledRows,
    Tally,
    add_segments,
    clear,
    merge_runs,
    tally_column,
)
from featrank._kernels.information.binning import (
    frequency_bins,
    mdl_bins,
    own_bins,
    pooled_bins,
    width_bins,
)

MDL, FREQUENCY, WIDTH, DISCRETE = range(4)
INFO_GAIN, GAIN_RATIO, CHI2, UNCERTAINTY = range(4)


class Labels(NamedTuple):
    """Draws as classes. Every array has a row a draw."""

    y: Array  # uint16, a class a row
    weights: Array
    totals: Array  # the weight of each class
    heads: Array  # the number of rows present in each class
    entropy: Array  # of the classes, in bits


class BinRule(NamedTuple):
    binning: int
    bins: Array  # a number a draw, for FREQUENCY and WIDTH
    few: Array  # a number a draw: under FREQUENCY, a column with no more values keeps them
    max_levels: int
    spread: bool  # share missing cells out over the bins, instead of giving them a bin


class Bins(NamedTuple):
    """The first draw's bins. An empty array is not filled."""

    of_group: Array  # int32 for each group of the block, preset to -1: absent from the draw
    n_bins: Array  # int64 a column; missing cells are in the bin of that number
    cuts: Array  # all columns' cut points, end to end
    n_cuts: Array  # int64 a column


class TableScores(NamedTuple):
    wanted: Array  # bool (draws, columns)
    scores: Array  # (4, draws, columns)
    bins: Bins


@bare_kernel
def score_tables(
    block: Block,
    labels: Labels,
    rule: BinRule,
    tally: Tally,
    run: tuple[int, int],
    out: TableScores,
) -> None:
    """Fill `out` where it is wanted, for a `run` of draws."""
    wanted, scores, bins = out
    n_cuts = 0
    for draw in range(run[0], run[1]):
        totals = labels.totals[draw]
        for j in range(wanted.shape[1]):
            if not wanted[draw, j]:
                continue
            count, n_bins = _bin_column(block, j, labels, draw, rule, tally)
            gain, entropy, chi2 = _score_table(tally, count, n_bins, totals, rule.spread)
            gain = min(gain, entropy, labels.entropy[draw])
            if gain > 1e-15:  # less is rounding, on a table whose sides are independent
                scores[INFO_GAIN, draw, j], scores[GAIN_RATIO, draw, j] = gain, gain / entropy
                scores[CHI2, draw, j] = chi2
                scores[UNCERTAINTY, draw, j] = 2 * gain / (entropy + labels.entropy[draw])
            if draw == 0 and len(bins.of_group):
                bins.n_bins[j] = n_bins
                for segment in range(count):
                    for value in range(tally.rank[segment], tally.rank[segment + 1]):
                        bins.of_group[tally.source[value]] = tally.level[segment]
                for absent in tally.absent:
                    if absent > 0:
                        bins.of_group[block.columns[j + 1] - 1] = n_bins
            if draw == 0 and len(bins.n_cuts) and n_bins > 1 and not block.categorical[j]:
                bins.n_cuts[j] = _write_cuts(tally, count, block.values, rule, bins.cuts[n_cuts:])
                n_cuts += bins.n_cuts[j]


@step
def _bin_column(
    block: Block, j: int, labels: Labels, draw: int, rule: BinRule, tally: Tally
) -> tuple[int, int]:
    """Tally a column and bin it. Returns the numbers of segments and of bins."""
    rows = LabelledRows(labels.y[draw], labels.weights[draw], labels.totals[draw])
    once = draw < 0  # False, which as a literal would compile the tally twice
    count = tally_column(block, j, rows, once, tally)
    if block.categorical[j]:
        n_rows = n_classes = 0.0
        for heads in labels.heads[draw]:
            n_rows, n_classes = n_rows + heads, n_classes + (heads > 0)
        names_rows = n_classes < count == n_rows
        if rule.max_levels and (count > rule.max_levels or names_rows):
            tally_column(
                block, j, LabelledRows(rows.y, rows.weights, labels.heads[draw]), not once, tally
            )
            n_bins = pooled_bins(tally, count)
            return tally_column(block, j, rows, once, tally), n_bins
    elif count > 1:
        if rule.binning == MDL:
            count = merge_runs(tally, count)
            return count, mdl_bins(tally, count)
        if rule.binning == WIDTH:
            return count, width_bins(tally, count, block.values, rule.bins[draw])
        if rule.binning == FREQUENCY and count > rule.few[draw]:
            return count, frequency_bins(tally, count, rule.bins[draw])
    return count, own_bins(tally, count)


@step
def _score_table(
    tally: Tally, count: int, n_bins: int, totals: Array, spread: bool
) -> tuple[float, float, float]:
    """The information gain, the entropy of the bins, and chi-squared."""
    weight = absent = 0.0
    for c in range(len(totals)):
        weight, absent = weight + totals[c], absent + tally.absent[c]
    if n_bins + (absent > 0 and not spread) < 2:
        return 0.0, 0.0, 0.0

    gain = entropy = chi2 = 0.0
    first, other = tally.sums[0], tally.sums[1]
    clear(first)
    clear(other)
    start = 0
    # A row of the table at a time. Bin 0 may be scattered, so it waits, and missing cells follow.
    for stop in range(1, count + (2 if spread or absent == 0 else 3)):
        row = first if stop == count + 1 else tally.absent
        if stop <= count:
            if stop < count and tally.level[stop] == tally.level[start]:
                continue
            row, waits = other, tally.level[start] == 0
            add_segments(tally, start, stop, first if waits else other)
            start = stop
            if waits:
                continue
        size = 0.0
        for own in row:
            size += own
        share = size / (weight - absent) if spread else 0.0
        size += share * absent
        entropy += size * np.log2(weight / size)
        for c in range(len(totals)):
            cell, expected = row[c] + share * tally.absent[c], size * totals[c] / weight
            if expected > 0:
                chi2 += (cell - expected) ** 2 / expected
                gain += cell * np.log2(cell / expected) if cell > 0 else 0.0
        clear(other)
    return gain / weight, entropy / weight, chi2


@step
def _write_cuts(tally: Tally, count: int, values: Array, rule: BinRule, cuts: Array) -> int:
    n_cuts = 0
    if rule.binning == WIDTH:
        low, high = values[tally.source[0]], values[tally.source[count - 1]]
        n_cuts = rule.bins[0] - 1
        for i in range(n_cuts):
            share = (i + 1) / rule.bins[0]
            cuts[i] = low * (1 - share) + high * share
        return n_cuts
    for segment in range(1, count):
        if tally.level[segment] != tally.level[segment - 1]:
            value = tally.rank[segment]
            below, above = values[tally.source[value - 1]], values[tally.source[value]]
            middle = below / 2 + above / 2
            cuts[n_cuts] = middle if middle < above else below
            n_cuts += 1
    return n_cuts
