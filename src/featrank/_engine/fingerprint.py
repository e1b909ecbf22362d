"""A digest of the data, to tell whether two runs saw the same."""

import hashlib
import json

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.job import Job
from featrank._kernels.core.sorting import Block
from featrank._parallel.steps import spans


def fingerprint(job: Job) -> str:
    """SHA-256, in hex, of the names, cells, target, weights, groups and covariates.

    It reads a block of columns at a time, and is the same for a dense and a sparse table, and for
    any numeric type that holds the values.
    """
    table, target, draw = job.table, job.target, job.draw
    # A digest for each kind of array, so that where the blocks end cannot matter.
    parts = [hashlib.sha256() for _ in range(4)]
    for span in spans(table.sizes() + 1, budgets.SCANNED_CELLS):
        for part, array in zip(parts, _contents(table.sorted(span)), strict=True):
            part.update(array.data)
    digest = hashlib.sha256(b"".join(part.digest() for part in parts))
    labels = [str(label) for label in target.classes]
    levels = [(int(j), list(map(str, table.levels[j]))) for j in sorted(table.levels)]
    digest.update(json.dumps([table.n_rows, table.names, levels, labels]).encode())
    groups, covariates = () if draw.groups is None else draw.groups, draw.design.covariates
    for column in (target.values, draw.weights, groups, *(one.values for one in covariates)):
        digest.update(np.ascontiguousarray(column, "<f8").data)
    return digest.hexdigest()


def _contents(block: Block) -> tuple[np.ndarray, ...]:
    """Each column's number of groups of equal cells, and the groups' sizes, rows and values."""
    values = np.where(np.isnan(block.values), np.nan, block.values + 0.0)
    counts = (np.diff(block.columns), np.diff(block.offsets), block.rows)
    return values.astype("<f8"), *(array.astype("<u4") for array in counts)
