"""A run of dense columns, made ready for Relief's kernels."""

from typing import NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._kernels.core.lanes import aligned
from featrank._kernels.core.row_sets import words_for
from featrank._kernels.relief import dense
from featrank._kernels.relief.dense import ScaledCells


class Bits(NamedTuple):
    """Columns of 0, 1/2 and 1, such as genotypes, at two bits a cell."""

    packed: np.ndarray  # uint8 (rows, bytes)
    gaps: np.ndarray | float  # missing cells in each row, which are packed as 1/2


class Tile(NamedTuple):
    """Each column that can differ is in `bits`, `numeric` or `others`."""

    cells: ScaledCells
    bits: Bits | None
    numeric: np.ndarray
    others: np.ndarray  # levels, and numbers that must be summed in order
    noise: float


def rounding_noise(low: np.ndarray, high: np.ndarray) -> float:
    """About the variance that the last bits of the input give a distance over these columns."""
    varies = high > low
    low, high = low[varies] / 2, high[varies] / 2
    steps = np.maximum(-low, high) / (high - low) * 2.0**-52
    steps = np.minimum(steps + 1e-12, 1e-6)
    return float((steps * steps).sum())


def by_row(
    columns: np.ndarray, rows: np.ndarray, blanks: np.ndarray
) -> tuple[ScaledCells, np.ndarray]:
    """Some `rows` of `columns` as scaled cells, and each column's low, high and strays."""
    values = aligned(len(rows), len(blanks))
    values[:, len(columns) :] = 0.0
    dense.transpose(columns, rows, values, 0, len(columns))
    facts = np.zeros((6, len(blanks)))
    low, high, strays, gaps, origins, spans = facts
    low[:], high[:], spans[:] = np.inf, -np.inf, 1.0
    dense.survey(values, low, high, gaps)
    dense.scale(values, low, high, blanks, strays)
    return ScaledCells(values, origins, spans, blanks, gaps), facts[:3]


def make_tile(
    columns: np.ndarray,
    rows: np.ndarray,
    blanks: np.ndarray,
    *,
    in_order: bool,
    as_bits: bool,
    narrow: bool,
) -> Tile:
    """`as_bits` allows packing, and `narrow` keeps the cells in the smallest type that is exact."""
    cells, (low, high, strays) = by_row(columns, rows, blanks)
    empty = low > high
    cells.gaps[empty] = 0
    varies, numeric = (high > low) | (cells.gaps > 0), blanks < 0
    bits = None
    if as_bits:
        coarse = varies & (strays == 0) & (numeric | (cells.gaps == 0))
        if np.count_nonzero(coarse) >= budgets.BIT_TILE_COLUMNS:
            bits, varies = _bits(cells, coarse), varies & ~coarse
    if narrow:
        cells = _narrowed(
            cells, columns[:, rows] if len(rows) < columns.shape[1] else columns, low, high
        )
    plain = numeric & (not in_order)
    quick, others = np.flatnonzero(varies & plain), np.flatnonzero(varies & ~plain)
    return Tile(cells, bits, quick, others, rounding_noise(low, high))


def _bits(cells: ScaledCells, coarse: np.ndarray) -> Bits:
    values, chosen = cells.values, np.packbits(coarse)
    planes = [~np.packbits(values < 0.25), np.packbits(values > 0.75)]
    packed = np.hstack([plane.reshape(len(values), -1) & chosen for plane in planes])
    if not cells.gaps[coarse].any():
        return Bits(packed, 0.0)
    return Bits(packed, (np.isnan(values) & coarse).sum(axis=1))


def joined_bits(parts: list[Bits]) -> tuple[np.ndarray, np.ndarray]:
    """The bits of several tiles as whole words, and what each row adds to all its distances."""
    packed = np.hstack([part.packed for part in parts])
    words = aligned(len(packed), words_for(8 * packed.shape[1])).view(np.uint64)
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    words.view(np.uint8)[:, packed.shape[1] :] = 0
    return words, (np.bitwise_count(words).sum(axis=1) + sum(part.gaps for part in parts)) / 2


def _exactly(columns: np.ndarray, origins: np.ndarray | float, dtype: type) -> np.ndarray | None:
    for part in (columns[:, :32], columns):  # a few rows are enough to refuse most tables
        shifted = part - origins
        with np.errstate(over="ignore"):
            narrow: np.ndarray = shifted.astype(dtype)
        if ((narrow != shifted) & (shifted == shifted)).any():
            return None
    return narrow


def _narrowed(
    cells: ScaledCells, columns: np.ndarray, low: np.ndarray, high: np.ndarray
) -> ScaledCells:
    """The cells in one byte each, or four, if that loses nothing."""
    empty = low > high
    low, high = np.where(empty, 0.0, low), np.where(empty, 0.0, high)
    narrow, origins = None, cells.origins
    if (high / 2 - low / 2).max() < 128 and not cells.gaps.any() and not empty.any():
        narrow = _exactly(columns, low[: len(columns), None], np.uint8)
    if narrow is None:
        narrow, origins = _exactly(columns, 0.0, np.float32), low
    if narrow is None:
        return cells
    spans = np.where((cells.blanks < 0) & (high > low), high - low, 1.0)
    narrow[empty[: len(columns)]] = 0
    values = np.zeros(cells.values.shape, narrow.dtype)
    values[:, : len(columns)] = narrow.T
    return cells._replace(values=values, origins=origins, spans=spans)
