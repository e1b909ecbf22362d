"""Formats that hold one matrix: svmlight, MATLAB, NumPy and AnnData. Sparse stays sparse."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from featrank import _budgets as budgets
from featrank._errors import InputError, check_limit, listing
from featrank._options.reading import ReadOptions, option
from featrank.io._limits import check_cells
from featrank.io._source import Content
from featrank.io.text._kinds import whole_if_possible
from featrank.io.text._table import Column, RawTable, as_text, cells_of, distinct

# What the parts are usually called, in lower case.
_MATRICES = ("x", "data", "fea", "features")
_TARGETS = ("y", "target", "labels", "label", "gnd", "class")
_NAMES = ("feature_names", "names", "columns", "genes")
_IDS = ("ids", "id", "sample_ids", "samples")
_SPARSE_PARTS = ("format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets")
_NUMBER = rb"[+-]?(?:\d+\.?\d*|\.\d+|nan|inf)(?:[eE][+-]?\d+)?"
_SVMLIGHT_ROW = re.compile(rb"%s(?:\s+qid:\d+)?((?:\s+\d+:%s)*+)" % (_NUMBER, _NUMBER), re.I)
_WIDTH_REMEDY = "Number the features consecutively."


def read_svmlight(content: Content, options: ReadOptions) -> RawTable:
    from sklearn.datasets import load_svmlight_file

    data = content.utf8(options.encoding or "latin-1")
    try:
        matrix, y, queries = load_svmlight_file(io.BytesIO(data), zero_based=True, query_id=True)
    except (ValueError, OverflowError):
        _blame_line(data)
        raise
    check_limit(
        "The largest index is {}", matrix.shape[1] - 1, budgets.MOST_SPARSE_COLUMNS, _WIDTH_REMEDY
    )
    first = int(matrix.nnz > 0 and matrix.indices.min() > 0)  # most files count from 1
    names = [f"x{index}" for index in range(first, matrix.shape[1])]
    table = _table(matrix[:, first:], names, {"label": whole_if_possible(y)}, options)
    table.roles["target"] = "label"
    if len(queries) == len(y):
        table.side["qid"], table.roles["group"] = queries, "qid"
    elif len(queries):
        raise InputError("Only some of the svmlight rows have a qid. Give one to all or to none.")
    return table


def _blame_line(data: bytes) -> None:
    for number, line in enumerate(data.splitlines(), 1):
        text = line.partition(b"#")[0].strip()
        row = _SVMLIGHT_ROW.fullmatch(text)
        indices = [int(pair.partition(b":")[0][:30]) for pair in row[1].split()] if row else []
        largest = max(indices, default=0)
        check_limit(
            f"Line {number} has the index {{}}", largest, budgets.MOST_SPARSE_COLUMNS, _WIDTH_REMEDY
        )
        if text and (not row or indices != sorted(set(indices))):
            raise InputError(
                f"Line {number} is not an svmlight row: one numeric label, then index:value "
                "pairs with rising indices."
            )


def read_mat(content: Content, options: ReadOptions) -> RawTable:
    from scipy.io import loadmat

    try:
        variables = loadmat(content.stream)
    except NotImplementedError:
        raise InputError(
            "This is a MATLAB 7.3 file. Save it again with save(..., '-v7')."
        ) from None
    arrays = {name: array for name, array in variables.items() if not name.startswith("__")}
    return _from_arrays(arrays, options)


def read_npz(content: Content, options: ReadOptions) -> RawTable:
    archive = np.load(content.stream, allow_pickle=False)
    if isinstance(archive, np.ndarray):
        return _from_arrays({"X": archive}, options)
    try:
        arrays = dict(archive)
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise InputError(
            "The file holds Python objects, which are unsafe to load. Save text with "
            ".astype(str), and a sparse matrix as its data, indices, indptr and shape."
        ) from None
    if "shape" in arrays and "data" in arrays and not arrays["data"].ndim > 1:
        parts = {name: arrays.pop(name) for name in _SPARSE_PARTS if name in arrays}
        arrays["X"] = _sparse_from(parts)
    return _from_arrays(arrays, options)


def _sparse_from(parts: dict[str, np.ndarray]) -> Any:
    """A matrix from the arrays that `scipy.sparse.save_npz` writes."""
    from scipy import sparse

    shape = tuple(map(int, parts["shape"]))
    if "indptr" not in parts:
        where = tuple(parts["coords"]) if "coords" in parts else (parts["row"], parts["col"])
        return sparse.coo_array((parts["data"], where), shape=shape)
    by_row = len(parts["indptr"]) == shape[0] + 1
    layout = parts["format"].astype(str).item() if "format" in parts else "csr" if by_row else "csc"
    build = {"csr": sparse.csr_array, "csc": sparse.csc_array}[layout]
    return build((parts["data"], parts["indices"], parts["indptr"]), shape=shape)


def _from_arrays(arrays: Mapping[str, Any], options: ReadOptions) -> RawTable:
    def called(usual: Sequence[str], among: Any) -> str | None:
        return next((name for word in usual for name in among if name.lower() == word), None)

    grids = [
        name for name, array in arrays.items() if array.ndim == 2 and array.dtype.kind in "biuf"
    ]
    wide = [name for name in grids if min(arrays[name].shape) > 1]
    key = called(_MATRICES, grids) or (wide[0] if len(wide) == 1 else None)
    if key is None:
        raise InputError(
            f"Cannot tell which array holds the features among {listing(arrays, 10)}. "
            "Save a two-dimensional numeric array as X, and the labels as y."
        )
    matrix = arrays[key].T if options.features_in_rows else arrays[key]
    vectors = {name: _vector(array) for name, array in arrays.items() if name != key}
    lengths = {name: len(vector) for name, vector in vectors.items() if vector is not None}
    listed = called(_NAMES, lengths)
    if listed and lengths[listed] != matrix.shape[1]:
        raise InputError(
            f"{listed!r} has {lengths[listed]:,} names for {matrix.shape[1]:,} columns."
        )
    side = {n: vectors[n] for n, size in lengths.items() if size == matrix.shape[0] and n != listed}
    target = options.target if options.target in vectors else called(_TARGETS, vectors)
    if target and target not in side:
        turned = lengths.get(target) == matrix.shape[1] and not options.features_in_rows
        raise InputError(
            f"{target!r} must hold one label for each of the {matrix.shape[0]:,} rows of {key!r}, "
            f"but its shape is {arrays[target].shape}."
            + (f" If the rows are features, pass {option('features_in_rows', True)}." * turned)
        )
    table = _table(matrix, cells_of(vectors[listed]) if listed else None, side, options)
    roles = {"target": target, "id": called(_IDS, side)}
    table.roles |= {role: name for role, name in roles.items() if name}
    if not (side or options.target or options.first_is_id or options.purpose == "features"):
        raise InputError(f"The file holds {key!r} but no labels. Save them beside it as y.")
    return table


def _vector(array: Any) -> Column | None:
    """An array with one value for each row or column as a column, and any other as None."""
    if array.ndim == 0 or max(array.shape) != np.prod(array.shape):
        return None
    values = (array if isinstance(array, np.ndarray) else array.toarray()).ravel()
    if values.dtype.kind == "O":  # a MATLAB cell array
        cells = [np.ravel(cell) for cell in values]
        if any(len(cell) > 1 or cell.dtype.kind in "OV" for cell in cells):
            return None
        values = np.array([cell[0] if len(cell) else "" for cell in cells], dtype=object)
    if values.dtype.kind in "OSU":
        return as_text(values.astype(object))
    return _native(values) if values.dtype.kind in "biufM" else None


def _native(array: np.ndarray) -> np.ndarray:
    return array.astype(
        np.float32 if array.dtype == np.float16 else array.dtype.newbyteorder("="), copy=False
    )


@contextmanager
def anndata_file(stream: Any) -> Iterator[Any]:
    """An open HDF5 file that has AnnData's parts."""
    try:
        import anndata  # noqa: F401
        import h5py
    except ImportError:
        raise InputError("Reading .h5ad needs anndata: pip install anndata.") from None

    with h5py.File(stream, "r") as file:
        if not all(part in file for part in ("X", "obs", "var")):
            raise InputError("This HDF5 file is not an AnnData file with X, obs and var.")
        yield file


def read_h5ad(content: Content, options: ReadOptions) -> RawTable:
    with anndata_file(content.stream) as file:
        from anndata.io import read_elem

        if hasattr(file["X"], "shape"):  # dense
            check_cells(*file["X"].shape)
        matrix, rows, features = (read_elem(file[part]) for part in ("X", "obs", "var"))
    if options.features_in_rows:
        matrix, rows, features = matrix.T, features, rows
    side = {"obs_names": as_text(rows.index.to_numpy())}
    side |= {str(name): from_pandas(column) for name, column in rows.items()}
    table = _table(matrix, list(map(str, features.index)), side, options)
    table.roles["id"] = "obs_names"
    return table


def from_pandas(column: pd.Series) -> Column:
    """A column of annotations: declared categories and numbers as they are, the rest as text."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array
    values = column.to_numpy()
    return as_text(values) if values.dtype.kind == "O" else values


def _table(
    matrix: Any, names: Sequence[str] | None, side: dict[str, Column], options: ReadOptions
) -> RawTable:
    n_rows, n_columns = matrix.shape
    check_limit("The matrix has {} columns", n_columns, budgets.MOST_SPARSE_COLUMNS, _WIDTH_REMEDY)
    check_limit("The matrix has {} rows", n_rows, budgets.MOST_ROWS, "Take a sample of them.")
    table = RawTable({}, side)
    if names is None:
        names = [f"x{position}" for position in range(n_columns)]
    else:
        names = distinct(names, options, table.remarks)
    if isinstance(matrix, np.ndarray):
        matrix = _native(matrix)
    else:
        if hasattr(matrix, "check_format"):  # SciPy trusts indices, and crashes on wrong ones
            matrix.check_format(full_check=True)
        matrix = matrix.tocsc()
    table.matrix, table.matrix_names = matrix, names
    return table
