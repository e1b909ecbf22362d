"""Opening a file as `read_table` would read it, but with its features left on disk."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import ArrayTable, SparseTable, Table, numbered_names
from featrank._errors import InputError
from featrank._options.reading import ReadOptions, option
from featrank._parallel import Memory, Runner
from featrank.io._roles import assign_roles, ignored_of, roles_of
from featrank.io.formats._matrices import from_pandas
from featrank.io.loaded import Loaded
from featrank.io.ondisk._arrays import h5ad_matrix, hdf5, mapped_matrix, npy_matrix
from featrank.io.ondisk._parquet import Parquet
from featrank.io.ondisk._stored import StoredFile, StoredTable, reading
from featrank.io.text._table import ROW_NAMES, RawTable, as_text, distinct, find, named

_SIGNATURES = {b"PAR1": "parquet", b"\x93NUMPY": "npy", b"\x89HDF": "h5ad"}
_FOR_ALL = {"target", "ignore", "id", "group", "adjust", "weight"}
_FOR_PARQUET = {"kinds", "missing", "date_format"}
_ROW_NUMBER = "\0row"


def left_on_disk(path: Path, options: ReadOptions, runner: Runner) -> Loaded | None:
    """The file, to be read in blocks; or None if it has to be read whole and there is room."""
    kind = "parquet" if path.is_dir() else None
    if path.is_file():
        with reading(path), path.open("rb") as file:
            start = file.read(8)
        kind = next((kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), None)
    others = set(options.given) - _FOR_ALL - (_FOR_PARQUET if kind == "parquet" else set())
    if kind is not None and not others:
        return _opened(*_outlined(path.absolute(), kind, runner, options), options)
    remedy = "Only Parquet, .npy and .h5ad are read in blocks of columns: save it as one."
    if kind is not None:
        remedy = f"To read it in blocks, leave out {', '.join(map(option, sorted(others)))}."
    if path.is_dir():
        raise InputError(f"A folder cannot be read whole. {remedy}")
    if runner.memory.limit and path.is_file():
        work = f"Reading {path.name!r} whole"
        runner.memory.require(budgets.READ_GROWTH * path.stat().st_size, work, remedy)
    return None


def _opened(file: StoredFile, outline: RawTable, options: ReadOptions) -> Loaded:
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
    own = replace(options, ignore=ignored & side.keys(), kinds=_among(kinds, side))
    loaded = assign_roles(RawTable({_ROW_NUMBER: numbers}, side, roles=roles), own, file.path.name)
    rows = None if len(loaded.X) == file.n_rows else loaded.X[_ROW_NUMBER].to_numpy().view(np.int64)

    leaving = ignored | side.keys()
    kept = {name: j for name, j in outline.columns.items() if name not in leaving}
    if not kept:
        raise InputError("There are no feature columns beside the target.")
    if isinstance(file, Parquet):
        file.force_kinds({kept[name]: kind for name, kind in _among(kinds, kept).items()})
    X = StoredTable(file, list(kept), np.fromiter(kept.values(), np.intp), rows)
    remarks = (*outline.remarks, *file.remarks, *loaded.remarks)
    return replace(loaded, X=X, remarks=remarks, row_doubt=loaded.row_doubt or file.row_doubt)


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
    path: Path, kind: str, runner: Runner, options: ReadOptions
) -> tuple[StoredFile, RawTable]:
    """The file, and a table that has a position in place of each column that stays in it."""
    with reading(path):
        if kind == "parquet":
            parquet = Parquet(path, runner, options)
            return parquet, _parquet_outline(parquet, options)
        if kind == "npy":
            file: StoredFile = npy_matrix(path, runner.memory)
            return file, RawTable(_numbered(numbered_names(file.n_columns)))
        rows, columns = _annotations(path)
        outline = RawTable({}, {"obs_names": as_text(rows.index.to_numpy())})
        outline.side |= {str(name): from_pandas(column) for name, column in rows.items()}
        outline.columns = _numbered(distinct(list(map(str, columns.index)), options, []))
        outline.roles["id"] = "obs_names"
        return h5ad_matrix(path, runner.memory), outline


def _parquet_outline(file: Parquet, options: ReadOptions) -> RawTable:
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


def _numbered(names: Iterable[str]) -> dict[str, int]:
    return {name: j for j, name in enumerate(names)}


def _among(kinds: Mapping[str, Any], names: Mapping[str, Any]) -> dict[str, Any]:
    return {name: kind for name, kind in kinds.items() if name in names}
