"""Inputs that point to data instead of holding it: paths, memory maps, AnnData and column names."""

from __future__ import annotations

import os
import sys
from typing import Any, NamedTuple

import numpy as np

from featrank._errors import InputError, listing, suggest
from featrank._parallel import Runner


class Inputs(NamedTuple):
    X: Any
    y: Any
    groups: Any
    weights: Any
    cv: Any
    notes: tuple[str, ...] = ()


def located(given: Inputs, runner: Runner) -> Inputs:
    """The inputs with a table in place of a file, and values in place of column names."""
    X, anndata = given.X, sys.modules.get("anndata")
    if isinstance(X, str | os.PathLike):
        return _from_path(given, runner)
    if anndata is not None and isinstance(X, anndata.AnnData):
        from featrank.io.ondisk import from_anndata

        y, groups, weights = (_observed(X.obs, part) for part in given[1:4])
        table = from_anndata(X, runner.memory)
        table.index = X.obs_names
        return Inputs(table, y, groups, weights, given.cv)
    # A map's pages would count against the limit, and a cluster would be sent all of them.
    if isinstance(X, np.memmap) and (runner.memory.limit or runner.cluster):
        from featrank.io.ondisk import from_map

        return given._replace(X=from_map(X, runner.memory) or X)
    return given


def _observed(observations: Any, part: Any) -> Any:
    if not isinstance(part, str):
        return part
    if part not in observations:
        names = list(map(str, observations))
        raise InputError(
            f"There is no column {part!r} in obs.{suggest(part, names)} "
            f"There are: {listing(names, 12)}."
        )
    return observations[part]


def _from_path(given: Inputs, runner: Runner) -> Inputs:
    from featrank.io.ondisk import open_features, open_table

    parts = {"group": given.groups, "weight": given.weights}
    named = {role: part for role, part in parts.items() if isinstance(part, str)}
    by_position = any(part is not None for role, part in parts.items() if role not in named)
    by_position |= not (isinstance(given.cv, int | np.integer | None) or hasattr(given.cv, "split"))
    if given.y is None or isinstance(given.y, str):
        opened = open_table(given.X, given.y, runner, **named)
        groups = opened.groups if "group" in named else given.groups
        weights = opened.weights if "weight" in named else given.weights
        found = Inputs(opened.X, opened.y, groups, weights, given.cv, opened.remarks)
    elif named:
        raise InputError("groups and sample_weight can be names of columns only if y is one too.")
    else:
        found, by_position = given._replace(X=open_features(given.X, runner)), True
        found = found._replace(notes=tuple(found.X.source.remarks))

    if by_position and found.X.n_rows != found.X.source.n_rows:
        raise InputError(
            "Some rows of the file have no target and are left out, so arrays and index pairs no "
            "longer match its rows. Name columns of the file instead, and give cv as a number."
        )
    if by_position and not found.X.source.in_plain_order:
        raise InputError(
            "The folder's files have two orders, with 10 before 2 or after it, so an array may not "
            "match their rows. Name columns of the files instead, or pad the numbers with zeros."
        )
    return found
