"""A digest of the data, to tell whether two runs saw the same."""

from __future__ import annotations

import hashlib
import json
from itertools import pairwise

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.job import Job
from featrank._parallel import check_interrupt


def fingerprint(job: Job) -> str:
    """SHA-256, in hex, of the names, cells, target, weights and groups.

    It reads a block of columns at a time, and is the same for a dense and a sparse table, and for
    any numeric type that holds the values.
    """
    table, target, draw = job.table, job.target, job.draw
    # A digest for each kind of array, so that where the blocks end cannot matter.
    parts = [hashlib.sha256() for _ in range(4)]
    reach = np.cumsum(table.sizes() + 1) // budgets.SCANNED_CELLS
    edges = [0, *(np.flatnonzero(np.diff(reach)) + 1).tolist(), table.n_columns]
    for start, stop in pairwise(edges):
        check_interrupt()
        for part, array in zip(parts, _contents(table, start, stop), strict=True):
            part.update(array.data)
    digest = hashlib.sha256(b"".join(part.digest() for part in parts))
    labels = [str(label) for label in target.classes]
    levels = [(int(j), list(map(str, table.levels[j]))) for j in sorted(table.levels)]
    digest.update(json.dumps([table.n_rows, table.names, levels, labels]).encode())
    for column in (target.values, draw.weights, () if draw.groups is None else draw.groups):
        digest.update(np.ascontiguousarray(column, "<f8").data)
    return digest.hexdigest()


def _contents(table: Table, start: int, stop: int) -> tuple[np.ndarray, ...]:
    """Each column's number of groups of equal cells, and the groups' sizes, rows and values."""
    block = table.sorted(slice(start, stop))
    values = np.where(np.isnan(block.values), np.nan, block.values + 0.0)
    counts = (np.diff(block.columns), np.diff(block.offsets), block.rows)
    return values.astype("<f8"), *(array.astype("<u4") for array in counts)
