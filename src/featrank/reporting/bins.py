"""A column cut into a few named bins."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from featrank._data.tables import Table
from featrank._kernels.core.quantiles import quantile_bin
from featrank._resampling.draws import Draws

MISSING, OTHER = "(missing)", "(other)"
Speller = Callable[[float], str]


class NamedBins(NamedTuple):
    codes: np.ndarray  # a bin a row
    names: list[str]  # the last is for missing cells, if there are any
    spans: list[tuple[float, float]]  # the least and greatest value of each bin of numbers


def spell_number(value: float, digits: int = 4) -> str:
    """`value` in `digits` significant digits, or in full if it is a large whole number."""
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e15 else f"{value + 0:.{digits}g}"


def speller(table: Table, column: int, cells: np.ndarray) -> Speller:
    """How to write a column's values so that they can be told apart."""
    known = cells[~np.isnan(cells)]
    spread = float(np.ptp(known)) if len(known) else 0.0
    if column in table.dates:
        unit: Any = "D" if spread > 20 * 86_400 or not (known % 86_400).any() else "m"
        return lambda seconds: str(np.datetime64(int(seconds), "s").astype(f"M8[{unit}]"))
    offset = np.abs(known).min() / spread if spread else 1
    digits = min(4 + int(np.log10(max(offset, 1))), 15)
    return lambda value: spell_number(value, digits)


def bin_column(
    cells: np.ndarray, levels: Sequence[Any] | None, most: int, spell: Speller = spell_number
) -> NamedBins:
    """Up to `most` commonest levels and the others; or values or quantiles; and missing cells."""
    known = ~np.isnan(cells)
    values, positions, counts = np.unique(cells[known], return_inverse=True, return_counts=True)
    if levels is None:
        bin_of = np.arange(len(values))
        if len(values) > most:
            # One very common value, such as zero, must leave the others their share of bins.
            counts = np.minimum(counts, (counts.sum() - counts.max()) / (most - 1))
            places = quantile_bin(np.cumsum(counts) - counts, counts, counts.sum(), most)
            bin_of = np.unique(places, return_inverse=True)[1]
        edges = [*np.flatnonzero(np.diff(bin_of, prepend=-1)), len(values)]
        spans = [(values[start], values[stop - 1]) for start, stop in pairwise(edges)]
        names = [" to ".join(dict.fromkeys(map(spell, span))) for span in spans]
    else:
        spelled = np.array([str(level) for level in levels], object)[values.astype(np.intp)]
        kept = spelled.argsort()
        kept = kept[np.argsort(-counts[kept], kind="stable")][: most + (len(values) == most + 1)]
        bin_of = np.full(len(values), len(kept))
        bin_of[kept] = np.arange(len(kept))
        names, spans = [*spelled[kept], *[OTHER] * (len(kept) < len(values))], []
    return with_missing(known, bin_of[positions], names, spans)


def with_missing(
    known: np.ndarray, known_codes: np.ndarray, names: list[str], spans: list[tuple[float, float]]
) -> NamedBins:
    codes = np.full(len(known), len(names))
    codes[known] = known_codes
    return NamedBins(codes, names + [MISSING] * (not known.all()), spans)


def cell_means(
    cells: np.ndarray, n_cells: int, outcome: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The weighted mean of `outcome` in each cell, or NaN in an empty one."""
    sizes, sums = (np.bincount(cells, amounts, n_cells) for amounts in (weights, weights * outcome))
    return np.divide(sums, sizes, np.full(n_cells, np.nan), where=sizes > 0)


def telling_class(cells: np.ndarray, y: np.ndarray, weights: np.ndarray, draw: Draws) -> int | None:
    """The last class if it is one of two or `positive`, else that which differs most by cell."""
    if not (n_classes := draw.n_classes):
        return None
    if n_classes == 2 or draw.design.positive:
        return n_classes - 1
    joint = np.bincount(
        cells * n_classes + y.astype(np.intp), weights, (cells.max() + 1) * n_classes
    )
    joint = joint.reshape(-1, n_classes)
    sizes = joint.sum(axis=1, keepdims=True)
    surplus = joint - sizes * joint.sum(axis=0) / sizes.sum()
    return int((surplus**2 / np.where(sizes > 0, sizes, 1)).sum(axis=0).argmax())
