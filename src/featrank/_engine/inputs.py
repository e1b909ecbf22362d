"""Inputs that point to data instead of holding it: paths, memory maps, AnnData and column names."""

import io
import os
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from featrank._data.frames import as_table
from featrank._errors import InputError, listing, suggest
from featrank._options.reading import ReadOptions
from featrank._options.studies import StudyOptions
from featrank._parallel import Runner


class Inputs(NamedTuple):
    X: Any
    y: Any
    groups: Any
    weights: Any
    notes: tuple[str, ...] = ()


def is_file(X: Any) -> bool:
    return isinstance(X, str | os.PathLike | io.IOBase)


def located(
    X: Any, y: Any, options: StudyOptions, reading: dict[str, Any], runner: Runner
) -> Inputs:
    """The inputs with a table in place of a file, and values in place of column names."""
    if is_file(X):
        return _from_file(X, y, options, reading, runner)
    for name in ReadOptions(**reading).given if reading else ():
        raise InputError(f"{name}= is an option for reading a file, and X is not one.")
    groups, weights, anndata = options.groups, options.sample_weight, sys.modules.get("anndata")
    if anndata is not None and isinstance(X, anndata.AnnData):
        from featrank.io.ondisk import from_anndata

        y, groups, weights = (_observed(X.obs, part) for part in (y, groups, weights))
        X, index = from_anndata(X, runner.memory), X.obs_names
        X.index = index
    # A map's pages would count against the limit, and a cluster would be sent all of them.
    elif isinstance(X, np.memmap) and (runner.memory.limit or runner.cluster):
        from featrank.io.ondisk import from_map

        X = from_map(X, runner.memory) or X
    return Inputs(X, y, groups, weights)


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


def _from_file(
    X: Any, y: Any, options: StudyOptions, reading: dict[str, Any], runner: Runner
) -> Inputs:
    from featrank.io.reading import open_table

    arrays = {"target": y, "group": options.groups, "weight": options.sample_weight}
    for (role, part), keyword in zip(arrays.items(), ("y", "groups", "sample_weight"), strict=True):
        if part is not None and reading.get(role) is not None:
            raise InputError(f"{keyword}= and {role}= say the same thing. Give one of them.")
        if isinstance(part, str):
            reading[role], arrays[role] = part, None
    purpose: Any = "table" if arrays["target"] is None else "features"
    loaded = open_table(X, ReadOptions(**reading, purpose=purpose), runner)
    index_pairs = isinstance(options.cv, Iterable) and not hasattr(options.cv, "split")
    if loaded.row_doubt and (index_pairs or any(part is not None for part in arrays.values())):
        raise InputError(loaded.row_doubt)
    own = zip(arrays.values(), (loaded.y, loaded.groups, loaded.weights), strict=True)
    y, groups, weights = (column if part is None else part for part, column in own)
    table = as_table(loaded.X)
    table.index = None  # a file's rows match arrays by position
    return Inputs(table, y, groups, weights, loaded.remarks)
