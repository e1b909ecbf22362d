"""Opening a file as `read_table` would read it, but with its features left on disk."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from featrank._data.tables import ArrayTable, SparseTable, Table, numbered_names
from featrank._errors import InputError, suggest
from featrank._parallel import Memory, Runner
from featrank._text import counted, inert
from featrank.io._options import Options
from featrank.io._roles import assign_roles, ignored_of, roles_of
from featrank.io._table import ROW_NAMES, RawTable, as_text, distinct, find, named
from featrank.io.formats._matrices import from_pandas
from featrank.io.loaded import Loaded, outcomes, shortened
from featrank.io.ondisk._arrays import h5ad_matrix, hdf5, mapped_matrix, npy_matrix
from featrank.io.ondisk._parquet import Parquet
from featrank.io.ondisk._stored import StoredFile, StoredTable, reading

_SIGNATURES = {b"PAR1": "parquet", b"\x93NUMPY": "npy", b"\x89HDF": "h5ad"}
_FOR_ALL = {"ignore", "id", "group", "weight"}
_FOR_PARQUET = {"kinds", "missing", "date_format"}
_READ_GROWTH = 4  # the peak memory of reading a file whole, for each of its bytes
_ROW_NUMBER = "\0row"


@dataclass(frozen=True, eq=False)
class Opened(Loaded):
    """`X` is a `StoredTable`."""

    @cached_property
    def note(self) -> str:
        roles = {"IDs": self.ids, "groups": self.groups, "weights": self.weights}
        summary = (
            f"Reading {self.name} in blocks of columns: {counted(len(self.y), 'row')}, "
            f"{counted(self.X.n_columns, 'feature')} ({len(self.X.levels):,} nominal). "
            f"Target {self.y.name!r}: {outcomes(self.y)}."
        ) + "".join(f" Row {role}: {c.name!r}." for role, c in roles.items() if c is not None)
        return "\n".join([inert(summary), *shortened(self.remarks)])


def _format_of(source: str | os.PathLike[str]) -> str | None:
    """The format, if it is one that can be read in blocks: parquet, npy or h5ad."""
    path = Path(source).expanduser()
    if not path.is_file():
        return "parquet" if path.is_dir() else None
    with reading(path), path.open("rb") as file:
        start = file.read(8)
    return next((kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), None)


def open_if_possible(
    source: str, target: str | None, runner: Runner, keywords: Mapping[str, Any]
) -> Opened | None:
    """The file left on disk, or None if it has to be read whole and there is room for that."""
    memory, path, kind = runner.memory, Path(source).expanduser(), _format_of(source)
    others = set(keywords) - _FOR_ALL - (_FOR_PARQUET if kind == "parquet" else set())
    if kind is not None and not others:
        return open_table(source, target, runner, **keywords)
    if kind is None:
        remedy = "Only Parquet, .npy and .h5ad are read in blocks of columns: save it as one."
    else:
        flags = ("--kind" if name == "kinds" else f"--{name}" for name in others)
        remedy = f"To read it in blocks, leave out {', '.join(sorted(flags)).replace('_', '-')}."
    if path.is_dir():
        raise InputError(f"A folder cannot be read whole. {remedy}")
    if memory.limit and path.is_file():
        memory.require(_READ_GROWTH * path.stat().st_size, f"Reading {path.name!r} whole", remedy)
    return None


def open_table(
    source: str | os.PathLike[str], target: str | None, runner: Runner, **keywords: Any
) -> Opened:
    """As `read_table`, with those of its keywords that concern single columns."""
    keywords |= {name: tuple(keywords.get(name, ())) for name in ("ignore", "missing")}
    options = Options(target, **keywords)
    file, outline = _outlined(source, runner, options)
    names = dict.fromkeys([*outline.side, *outline.columns])
    roles = roles_of(outline, names, options)
    ignored = ignored_of(outline, names, options)
    kinds = {find(wanted, names, "column"): kind for wanted, kind in options.kinds.items()}

    # The columns with a role go the usual way. The row numbers show which rows come through.
    with reading(file.path):
        side = {
            name: outline.side[name] if name in outline.side else file.column(outline.columns[name])
            for name in roles.values()
        }
    numbers = np.arange(file.n_rows).astype("m8[s]")  # no marker of missing cells matches these
    own = replace(options, ignore=tuple(ignored & side.keys()), kinds=_among(kinds, side))
    loaded = assign_roles(RawTable({_ROW_NUMBER: numbers}, side, roles=roles), own, file.path.name)
    rows = None if len(loaded.y) == file.n_rows else loaded.X[_ROW_NUMBER].to_numpy().view(np.int64)

    leaving = ignored | side.keys()
    kept = {name: j for name, j in outline.columns.items() if name not in leaving}
    if isinstance(file, Parquet):
        file.force_kinds({kept[name]: kind for name, kind in _among(kinds, kept).items()})
    X = _features(file, kept, rows)
    remarks = (*outline.remarks, *file.remarks, *loaded.remarks)
    return Opened(X, loaded.y, loaded.groups, loaded.weights, loaded.ids, loaded.name, remarks)


def open_features(source: str | os.PathLike[str], runner: Runner) -> StoredTable:
    """All the columns of a file, for a target that comes apart from it."""
    file, outline = _outlined(source, runner, Options())
    return _features(file, outline.columns, None)


def from_map(array: np.ndarray, memory: Memory) -> StoredTable | None:
    """A memory map as its file, or None if that cannot be opened again."""
    try:
        file = mapped_matrix(array, memory)
    except (OSError, EOFError):
        return None
    return None if file is None else StoredTable(file)


def from_anndata(data: Any, memory: Memory) -> Table:
    """The X of an AnnData, which stays on disk if it is backed."""
    names = data.var_names.tolist()
    if not data.isbacked:
        if data.X is None:
            raise InputError("This AnnData has no X. Pass the layer to rank instead.")
        if hasattr(data.X, "tocsc"):
            return SparseTable(data.X, names)
        return ArrayTable(np.asarray(data.X), names)
    path = Path(data.filename).absolute()
    if data.file.is_open:
        data.file["X"].file.flush()
    with reading(path):
        file = h5ad_matrix(path, memory)
        if not data.is_view:
            return StoredTable(file, names)
        stored_rows, stored_columns = (part.index for part in _annotations(path))
    rows, columns = _places(stored_rows, data.obs_names), _places(stored_columns, data.var_names)
    return StoredTable(file, names, columns, rows)


def _places(stored: Any, wanted: Any) -> np.ndarray:
    if not stored.is_unique or (places := stored.get_indexer(wanted)).min(initial=0) < 0:
        raise InputError(
            "A view of a backed AnnData is found in its file by obs_names and var_names, so they "
            "must be unique and as saved. Write the view to a file of its own."
        )
    return np.asarray(places)


def _outlined(
    source: str | os.PathLike[str], runner: Runner, options: Options
) -> tuple[StoredFile, RawTable]:
    """The file, and a table that has a position in place of each column that stays in it."""
    path = Path(source).expanduser().absolute()
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*")]
        raise InputError(f"The file {str(source)!r} does not exist.{suggest(path.name, beside)}")
    kind = _format_of(path) or path.suffix[1:].lower()
    with reading(path):
        if kind == "parquet":
            parquet = Parquet(path, runner, options)
            return parquet, _parquet_outline(parquet, options)
        if kind == "npy":
            file: StoredFile = npy_matrix(path, runner.memory)
            return file, RawTable(_numbered(numbered_names(file.n_columns)))
        if kind == "h5ad":
            rows, columns = _annotations(path)
            outline = RawTable({}, {"obs_names": as_text(rows.index.to_numpy())})
            outline.side |= {str(name): from_pandas(column) for name, column in rows.items()}
            outline.columns = _numbered(distinct(list(map(str, columns.index)), options, []))
            outline.roles["id"] = "obs_names"
            return h5ad_matrix(path, runner.memory), outline
    raise InputError(
        f"Only Parquet, .npy and .h5ad files are read in blocks, and {path.name!r} is none of "
        "them. Read it first: X, y = featrank.read(path, target)."
    )


def _parquet_outline(file: Parquet, options: Options) -> RawTable:
    if not file.n_rows:
        raise InputError("There are no rows of data.")
    # Whether a column without a name is a feature depends on its cells.
    looked_at = {j: file.column(j) for j, name in enumerate(file.names) if name in ROW_NAMES}
    outline = named(file.names, [looked_at.get(j, j) for j in range(file.n_columns)], options)
    places = {id(cells): j for j, cells in looked_at.items()}
    outline.columns = {name: places.get(id(j), j) for name, j in outline.columns.items()}
    for name in filter(outline.columns.__contains__, file.index_names):
        outline.side[name] = file.column(outline.columns.pop(name))
        outline.roles.setdefault("id", name)
    return outline


def _annotations(path: Path) -> tuple[Any, Any]:
    with hdf5(path) as file:
        from anndata.io import read_elem

        return read_elem(file["obs"]), read_elem(file["var"])


def _features(file: StoredFile, kept: Mapping[str, int], rows: np.ndarray | None) -> StoredTable:
    if not kept:
        raise InputError("There are no feature columns beside the target.")
    return StoredTable(file, list(kept), np.fromiter(kept.values(), np.intp), rows)


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: j for j, name in enumerate(names)}


def _among(kinds: Mapping[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: kind for name, kind in kinds.items() if name in names}
