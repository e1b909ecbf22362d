"""Checking the study's design against the table and the target."""

from dataclasses import replace
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.counts import LogCounts, looks_like_counts, measure_depths
from featrank._data.covariates import Covariate
from featrank._data.design import Design
from featrank._data.tables import Table
from featrank._data.target import Target
from featrank._errors import InputError, listing
from featrank._parallel import Memory
from featrank._text import counted


def complete_rows(
    covariates: tuple[Covariate, ...], weights: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    """The weights without the rows that lack a covariate, as those would stay confounded."""
    gaps = {one.name: np.isnan(one.values) & (weights > 0) for one in covariates}
    lacking = np.any([np.zeros(len(weights), np.bool_), *gaps.values()], axis=0)
    if not lacking.any():
        return weights, []
    names = listing(name for name, rows in gaps.items() if rows.any())
    if np.count_nonzero(weights * ~lacking) < 4:
        raise InputError(f"Hardly a row has all covariates. Fill in {names}, or adjust for fewer.")
    note = (
        f"Left out {counted(int(lacking.sum()), 'row')} with no value for {names}. To keep them, "
        "fill the gaps first."
    )
    return weights * ~lacking, [note]


def as_measured(
    table: Table, design: Design, target: Target, weights: np.ndarray
) -> tuple[Table, Design, list[str]]:
    """The table as methods must see it: counts go on a log scale, at one depth."""
    if design.counts not in (None, True, False):
        raise InputError(f"counts must be True or False, not {design.counts!r}.")
    if design.counts is None and looks_like_counts(table):
        raise InputError(
            "These look like raw sequencing counts, in which a sample's depth alone can make any "
            "gene differ. Pass counts=True (--counts) to correct for depth, or counts=False "
            "(--no-counts) to take the cells as they are."
        )
    if not design.counts:
        return table, design, []
    depths = measure_depths(table, weights > 0, smallest_class(target, weights))
    if not depths.enough.any():
        raise InputError(
            f"No column has {depths.rule}, so none can be tested. Check that each row is a "
            "sample; for values that are already normalised, leave out counts."
        )
    notes = ["Counts were corrected for each row's depth, and put on a log2 scale."]
    if few := int(np.count_nonzero(~depths.enough)):
        notes.append(
            f"{counted(few, 'feature')} of {table.n_columns:,} had too few counts to be tested, "
            f"and scored as constant. It takes {depths.rule}."
        )
    depth = Covariate("depth", np.log(depths.sizes)) if depths.shallow else None
    return LogCounts(table, depths), replace(design, depth=depth), notes


def check_room(design: Design, target: Target, memory: Memory) -> None:
    """Refuse a design whose null models, which hold dense columns, would not fit."""
    if not design.plain:
        numbers = sum(not one.nominal for one in design.covariates) + (design.depth is not None)
        columns = 7 * numbers + len(design.covariates) + 2 * max(len(target.classes) - 1, 1)
        needed = len(target.values) * (budgets.NULL_ROW_BYTES + budgets.NULL_CELL_BYTES * columns)
        remedy = "Allow more, adjust for fewer covariates, or use part of the rows."
        memory.require_overhead(needed, "Allowing for the groups and covariates", remedy)


def smallest_class(target: Target, weights: np.ndarray) -> int:
    """Its rows; a quarter of all for a numeric target."""
    present = target.values[weights > 0]
    return int(
        np.unique(present, return_counts=True)[1].min() if target.classes else len(present) // 4
    )


def design_settings(design: Design) -> dict[str, Any]:
    return {
        "n_groups": None if design.groups is None else int(design.groups.max()) + 1,
        "adjust": [covariate.name for covariate in design.covariates],
        "counts": design.counts,
    }
