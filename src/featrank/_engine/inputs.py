"""Inputs that point to data instead of holding it: paths, memory maps, AnnData and column names."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from featrank._data.frames import as_table
from featrank._data.tables import Table
from featrank._errors import InputError, listing, suggest
from featrank._options.reading import ReadOptions
from featrank._options.studies import StudyOptions
from featrank._parallel import Runner


class Inputs(NamedTuple):
    table: Table
    y: Any
    groups: Any
    weights: Any
    covariates: list[Any]  # columns and tables
    notes: tuple[str, ...] = ()


def is_file(X: Any) -> bool:
    return isinstance(X, str | os.PathLike | io.IOBase)


def listed_covariates(adjust: Any) -> list[Any]:
    """`adjust` as names, columns and tables. A list of cells is one column."""
    if (
        type(adjust).__name__ in ("Index", "ndarray")
        and adjust.ndim == 1
        and adjust.dtype.kind in "OU"
    ):
        adjust = list(adjust)  # perhaps names, as `frame.columns[:2]` gives them
    if not isinstance(adjust, list | tuple):
        return [] if adjust is None else [adjust]
    if all(isinstance(part, str) for part in adjust):
        return list(adjust) if len(set(adjust)) == len(adjust) else [adjust]
    are_columns = all(
        isinstance(part, str) or (hasattr(part, "__len__") and len(part) > len(adjust))
        for part in adjust
    )
    return list(adjust) if are_columns else [adjust]


def located(
    X: Any, y: Any, options: StudyOptions, reading: dict[str, Any], runner: Runner
) -> Inputs:
    """The inputs with a table in place of a file, and values in place of column names."""
    if is_file(X):
        return _from_file(X, y, options, reading, runner)
    for name in ReadOptions(**reading).given if reading else ():
        raise InputError(f"{name}= is an option for reading a file, and X is not one.")
    parts = [y, options.groups, options.sample_weight, *listed_covariates(options.adjust)]
    anndata = sys.modules.get("anndata")
    if anndata is not None and isinstance(X, anndata.AnnData):
        from featrank.io.ondisk import from_anndata

        parts = _looked_up(parts, list(map(str, X.obs)), "obs", lambda j: X.obs.iloc[:, j])
        table = as_table(from_anndata(X, runner.memory))
        table.index = X.obs_names
        return Inputs(table, parts[0], parts[1], parts[2], parts[3:])
    # A map's pages would count against the limit, and a cluster would be sent all of them.
    if isinstance(X, np.memmap) and (runner.memory.limit or runner.cluster):
        from featrank.io.ondisk import from_map

        X = from_map(X, runner.memory) or X
    table = as_table(X)
    if named := [part for part in parts if isinstance(part, str)]:
        parts = _looked_up(parts, table.names, "X", lambda j: _column(X, table, j))
        table = table.take(np.flatnonzero(~np.isin(table.names, named)))
    return Inputs(as_table(table), parts[0], parts[1], parts[2], parts[3:])


def _looked_up(
    parts: list[Any], names: list[str], where: str, column: Callable[[int], Any]
) -> list[Any]:
    for part in parts:
        if isinstance(part, str) and part not in names:
            raise InputError(
                f"There is no column {part!r} in {where}.{suggest(part, names)} "
                f"There are: {listing(names, 12)}."
            )
    return [column(names.index(part)) if isinstance(part, str) else part for part in parts]


def _column(X: Any, table: Table, j: int) -> Any:
    """One column as a Series of its own type, since floats would merge long IDs."""
    import narwhals as nw
    import pandas as pd

    if isinstance(X, pd.DataFrame):
        return X.iloc[:, j].rename(table.names[j])
    if isinstance(frame := nw.from_native(X, eager_only=True, pass_through=True), nw.DataFrame):
        return frame[:, j].to_pandas().rename(table.names[j])
    cells: Any = table.raw(slice(j, j + 1))[0]
    if j in table.levels:
        cells = pd.Categorical.from_codes(np.nan_to_num(cells, nan=-1).astype(int), table.levels[j])
    return pd.Series(cells, name=table.names[j])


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
    covariates = listed_covariates(options.adjust)
    reading["adjust"] = [part for part in covariates if isinstance(part, str)]
    covariates = [part for part in covariates if not isinstance(part, str)]
    purpose: Any = "table" if arrays["target"] is None else "features"
    loaded = open_table(X, ReadOptions(**reading, purpose=purpose), runner)
    index_pairs = isinstance(options.cv, Iterable) and not hasattr(options.cv, "split")
    by_position = index_pairs or covariates or any(part is not None for part in arrays.values())
    if loaded.row_doubt and by_position:
        raise InputError(loaded.row_doubt)
    own = zip(arrays.values(), (loaded.y, loaded.groups, loaded.weights), strict=True)
    y, groups, weights = (column if part is None else part for part, column in own)
    table = as_table(loaded.X)
    table.index = None  # a file's rows match arrays by position
    covariates += [] if loaded.covariates is None else [loaded.covariates]
    return Inputs(table, y, groups, weights, covariates, loaded.remarks)
