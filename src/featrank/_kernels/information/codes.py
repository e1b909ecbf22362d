"""Binned columns stored by level, which is the form that counting pairs of them needs."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_unsigned, bare_kernel, step
from featrank._kernels.core.row_sets import lowest_bit
from featrank._kernels.core.sorting import Block
from featrank._kernels.information.contingency import Bins


class Codes(NamedTuple):
    """The rows of each level of some columns, counting only the rows that a draw holds.

    One level of each column, that of its zeros, is not stored: its rows are all the others. A level
    is a list of rows or a set of bits, whichever is smaller, so a sparse column stays sparse.
    """

    columns: Array  # int64: column j stores the levels `columns[j]:columns[j + 1]`
    missing: Array  # bool a column: whether its first level is that of missing cells
    size: Array  # int64 a level: its rows
    weight: Array  # float64 a level
    packed: Array  # bool a level: whether it is in `sets` rather than in `rows`
    start: Array  # int64 a level: where it is
    rows: Array  # uint32
    sets: Array  # uint64 (sets, words)


def join_codes(parts: list[Codes]) -> Codes:
    starts, columns, n_levels, n_rows, n_sets = [], [np.zeros(1, np.int64)], 0, 0, 0
    for part in parts:
        starts.append(part.start + np.where(part.packed, n_sets, n_rows))
        columns.append(part.columns[1:] + n_levels)
        n_levels += len(part.size)
        n_rows, n_sets = n_rows + len(part.rows), n_sets + len(part.sets)
    joined = Codes(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(columns=np.concatenate(columns), start=np.concatenate(starts))


def pack_codes(
    block: Block, bins: Bins, chosen: Array, place: Array, weights: Array, words: int
) -> Codes:
    """The `chosen` columns of a block. `place` numbers the rows present, and is -1 for others."""
    missing = bins.of_group[block.columns[chosen + 1] - 1] == bins.n_bins[chosen]
    columns = np.concatenate(([0], np.cumsum(bins.n_bins[chosen] - 1 + missing)))
    level_of, room = np.full(len(block.values), -1), np.zeros(columns[-1], np.int64)
    _number_levels(block, bins, chosen, columns, level_of, room)
    packed = room >= 2 * words
    room[packed] = 0
    codes = Codes(
        columns,
        missing,
        np.zeros(len(room), np.int64),
        np.zeros(len(room)),
        packed,
        np.where(packed, packed.cumsum() - 1, room.cumsum() - room),
        np.empty(room.sum(), np.uint32),
        np.zeros((packed.sum(), words), np.uint64),
    )
    _fill_levels(block, level_of, place, weights, codes)
    return codes


@bare_kernel
def _number_levels(
    block: Block, bins: Bins, chosen: Array, columns: Array, level_of: Array, room: Array
) -> None:
    for i, j in enumerate(chosen):
        missing = bins.of_group[block.columns[j + 1] - 1] == bins.n_bins[j]
        unstored = max(bins.of_group[block.zero[j]], 0) if block.zero[j] >= 0 else 0
        for group in range(block.columns[j], block.columns[j + 1]):
            own = bins.of_group[group]
            if own >= 0 and own != unstored:
                level = 0 if own == bins.n_bins[j] else missing + own - (own > unstored)
                level_of[group] = columns[i] + level
                room[columns[i] + level] += block.offsets[group + 1] - block.offsets[group]


@bare_kernel
def _fill_levels(block: Block, level_of: Array, place: Array, weights: Array, codes: Codes) -> None:
    for group in range(len(level_of)):
        level = level_of[group]
        if level < 0:
            continue
        start, size, weight = codes.start[level], codes.size[level], codes.weight[level]
        packed = codes.packed[level]
        for entry in range(
            as_unsigned(block.offsets[group]), as_unsigned(block.offsets[group + 1])
        ):
            row = block.rows[entry]
            if place[row] >= 0:
                own = as_unsigned(place[row])
                if packed:
                    bit = as_unsigned(1) << (own & as_unsigned(63))
                    codes.sets[as_unsigned(start), own >> as_unsigned(6)] |= bit
                else:
                    codes.rows[as_unsigned(start + size)] = own
                size, weight = size + 1, weight + weights[row]
        codes.size[level], codes.weight[level] = size, weight


@step
def unpack(bits: Array, rows: Array) -> None:
    """Write the rows of a set at the front of `rows`."""
    count = as_unsigned(0)
    for i, word in enumerate(bits):
        while word:
            rows[count] = 64 * i + lowest_bit(word)
            word &= word - as_unsigned(1)
            count += as_unsigned(1)
