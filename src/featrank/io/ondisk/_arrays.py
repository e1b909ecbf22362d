"""Matrices on disk: .npy files, memory maps, and the X of an .h5ad file.

They are read, not mapped, so their pages never count as the process's memory.
"""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._errors import InputError
from featrank._parallel import Memory
from featrank.io.formats._matrices import anndata_file
from featrank.io.ondisk._spill import DenseSpill, SparseSpill, fill
from featrank.io.ondisk._stored import PerProcess, StoredFile

_SPARSE_CELL_BYTES = 12


class _Matrix(StoredFile):
    """A source that reads runs of neighbouring columns."""

    def run(self, start: int, stop: int) -> Any:
        raise NotImplementedError

    def _run_edges(self, positions: np.ndarray) -> np.ndarray:
        """For each position but the first, whether a new run starts there."""
        far = np.diff(positions) > 1 + budgets.SKIPPED_CELLS // self.n_rows
        return far | (np.diff(positions // self.load_columns) > 0)

    def read(self, positions: np.ndarray) -> Any:
        if positions[-1] - positions[0] == len(positions) - 1:
            return self.run(int(positions[0]), int(positions[-1]) + 1)
        runs = np.split(positions, np.flatnonzero(self._run_edges(positions)) + 1)
        parts = [self.run(int(run[0]), int(run[-1]) + 1)[:, run - run[0]] for run in runs]
        if isinstance(parts[0], np.ndarray):
            return np.concatenate([part.T for part in parts]).T
        from scipy.sparse import hstack

        return hstack(parts, format="csc")


class _Storage(NamedTuple):
    dtype: np.dtype
    offset: int
    by_rows: bool
    pitch: int | None = None


class RawMatrix(_Matrix):
    """Lines of cells, `pitch` bytes apart from `offset` on. A line is a row or a column."""

    def __init__(self, path: Path, shape: tuple[int, ...], memory: Memory, how: _Storage) -> None:
        dtype, offset, by_rows, pitch = how
        _check_matrix(path, shape, dtype)
        super().__init__(path, shape, memory)
        self.dtype, self._offset, self._by_rows = dtype, offset, by_rows
        n_lines, length = shape if by_rows else shape[::-1]
        self._pitch = pitch or length * dtype.itemsize
        self._spill: PerProcess[DenseSpill] = PerProcess()
        size, needed = path.stat().st_size, offset + (n_lines - 1) * self._pitch
        if size < (needed := needed + length * dtype.itemsize):
            raise EOFError(f"it is truncated, with {size:,} of its {needed:,} bytes")

    def _run_edges(self, positions: np.ndarray) -> np.ndarray:
        # A run costs a call for each row.
        if self._by_rows and self.load_columns >= budgets.CELLS_WORTH_A_READ:
            return np.diff(positions // self.load_columns) > 0
        return super()._run_edges(positions)

    def run(self, start: int, stop: int) -> np.ndarray:
        if not self._by_rows:
            return self._lines(start, stop, 0, self.n_rows).T
        if self.load_columns >= min(budgets.CELLS_WORTH_A_READ, self.n_columns):
            return self._lines(0, self.n_rows, start, stop)
        return self._spill.get(self._turned).read(start, stop)

    def _turned(self) -> DenseSpill:
        height = max(1, self.load_cells // self.n_columns)
        bands = (
            [self._lines(first, min(first + height, self.n_rows), 0, self.n_columns)]
            for first in range(0, self.n_rows, height)
        )
        return DenseSpill(bands, self.dtype)

    def _lines(self, first: int, last: int, start: int, stop: int) -> np.ndarray:
        """Cells `start:stop` of the lines `first:last`."""
        out = np.empty((last - first, stop - start), self.dtype)
        offset = self._offset + first * self._pitch + start * out.itemsize
        wanted = out.shape[1] * out.itemsize
        with self.path.open("rb", buffering=0) as file:
            if wanted == self._pitch:
                return fill(file, offset, out)
            # Lines that lie close together are read in one piece, with what lies between them.
            close = self._pitch - wanted < budgets.CELLS_WORTH_A_READ * out.itemsize
            step = max(1, self.load_bytes // self._pitch) if close else 1
            for line in range(0, len(out), step):
                part, at = out[line : line + step], offset + line * self._pitch
                if len(part) == 1:
                    fill(file, at, part)
                    continue
                piece = fill(file, at, np.empty((len(part) - 1) * self._pitch + wanted, np.uint8))
                part[:] = np.ndarray(part.shape, out.dtype, piece, 0, (self._pitch, out.itemsize))
        return out


def npy_matrix(path: Path, memory: Memory) -> RawMatrix:
    with path.open("rb") as file:
        short = np.lib.format.read_magic(file) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0
        shape, by_columns, dtype = read(file)
        return RawMatrix(path, shape, memory, _Storage(dtype, file.tell(), not by_columns))


def mapped_matrix(array: np.ndarray, memory: Memory) -> RawMatrix | None:
    """The file behind a memory map or a slice of one, if it has a name and the same cells."""
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if not (isinstance(whole, np.memmap) and isinstance(whole.base, mmap.mmap)):
        return None
    if whole.filename is None or whole.mode == "c" or not Path(whole.filename).is_file():
        return None
    if array.ndim != 2 or not array.size or array.itemsize not in array.strides:
        return None
    by_rows = array.strides[0] > array.strides[1] == array.itemsize
    pitch, length = array.strides[not by_rows], array.shape[by_rows]
    if array.strides[by_rows] != array.itemsize or pitch < length * array.itemsize:
        return None
    if whole.mode != "r":
        whole.flush()  # for workers on other machines
    offset = whole.offset + array.ctypes.data - whole.ctypes.data
    path = Path(whole.filename).absolute()
    source = RawMatrix(path, array.shape, memory, _Storage(array.dtype, offset, by_rows, pitch))
    # The name may have passed to another file since the map was made.
    ends = ((0, 0), (array.shape[not by_rows] - 1, max(0, length - budgets.CELLS_WORTH_A_READ)))
    for line, start in ends:
        stop = min(start + budgets.CELLS_WORTH_A_READ, length)
        mapped = (array if by_rows else array.T)[line, start:stop]
        if source._lines(line, line + 1, start, stop).tobytes() != mapped.tobytes():
            return None
    return source


@contextmanager
def hdf5(path: Path) -> Iterator[Any]:
    # By its name, HDF5 would refuse a file that a backed AnnData has open for writing.
    with path.open("rb") as stream, anndata_file(stream) as file:
        yield file


def h5ad_matrix(path: Path, memory: Memory) -> StoredFile:
    with hdf5(path) as file:
        X = file["X"]
        if not hasattr(X, "shape"):
            return _SparseHDF5(path, X, memory)
        if (offset := X.id.get_offset()) is not None:
            return RawMatrix(path, X.shape, memory, _Storage(X.dtype, offset, by_rows=True))
        return _ChunkedHDF5(path, X, memory)


class _ChunkedHDF5(_Matrix):
    def __init__(self, path: Path, X: Any, memory: Memory) -> None:
        _check_matrix(path, X.shape, X.dtype)
        super().__init__(path, X.shape, memory)
        self.dtype, self._chunk = X.dtype, X.chunks or X.shape
        self._spill: PerProcess[DenseSpill] = PerProcess()

    def run(self, start: int, stop: int) -> np.ndarray:
        return self._spill.get(self._turned).read(start, stop)

    def _turned(self) -> DenseSpill:
        """In tiles of whole chunks, so that none is unpacked twice."""
        tall, wide = self._chunk
        height = max(1, self.load_cells // self.n_columns // tall) * tall
        width = max(1, self.load_cells // height // wide) * wide
        with hdf5(self.path) as file:
            X = file["X"]
            bands = (
                (X[i : i + height, j : j + width] for j in range(0, self.n_columns, width))
                for i in range(0, self.n_rows, height)
            )
            return DenseSpill(bands, self.dtype)


class _SparseHDF5(_Matrix):
    def __init__(self, path: Path, X: Any, memory: Memory) -> None:
        shape = tuple(X.attrs["shape"])
        _check_matrix(path, shape, X["data"].dtype)
        super().__init__(path, shape, memory)
        self._by_rows = {"csr_matrix": True, "csc_matrix": False}[X.attrs["encoding-type"]]
        self._starts = X["indptr"][:].astype(np.int64)
        lengths = np.diff(self._starts)
        if len(lengths) != shape[not self._by_rows] or (lengths < 0).any() or self._starts[0]:
            raise ValueError("the index of its sparse matrix is damaged")
        self._spill: PerProcess[SparseSpill] = PerProcess()
        self._sizes = self._spill.get(self._turned).sizes if self._by_rows else lengths
        self._reach = self._sizes.cumsum()

    @property
    def load_cells(self) -> int:
        return self.load_bytes // _SPARSE_CELL_BYTES

    def sizes(self) -> np.ndarray:
        return self._sizes

    def _run_edges(self, positions: np.ndarray) -> np.ndarray:
        reach = self._reach[positions]
        far = np.diff(reach) - self._sizes[positions[1:]] > 4 * budgets.SKIPPED_CELLS
        return far | (np.diff(reach // self.load_cells) > 0)

    def run(self, start: int, stop: int) -> Any:
        if self._by_rows:
            return self._spill.get(self._turned).read(start, stop)
        with hdf5(self.path) as file:
            return self._lines(file["X"], start, stop)

    def _turned(self) -> SparseSpill:
        # A band costs as much as it has columns, so it gets at least as many cells.
        bands = self._starts[:-1] // max(self.load_cells, self.n_columns)
        edges = [0, *(np.flatnonzero(np.diff(bands)) + 1).tolist(), self.n_rows]
        with hdf5(self.path) as file:
            parts = (self._lines(file["X"], *ends) for ends in pairwise(edges))
            return SparseSpill(parts, self.n_columns)

    def _lines(self, X: Any, first: int, last: int) -> Any:
        from scipy.sparse import csc_array, csr_array

        starts = self._starts[first : last + 1]
        stored, starts = slice(starts[0], starts[-1]), starts - starts[0]
        places = X["indices"][stored]
        starts = starts.astype(np.int32) if starts[-1] < 2**31 else starts
        if self._by_rows:
            part = csr_array((X["data"][stored], places, starts), (last - first, self.n_columns))
        else:
            part = csc_array((X["data"][stored], places, starts), (self.n_rows, last - first))
        part.check_format(full_check=True)  # SciPy trusts indices, and crashes on wrong ones
        return part


def _check_matrix(path: Path, shape: tuple[int, ...], dtype: np.dtype) -> None:
    if len(shape) != 2 or not all(shape) or dtype.kind not in "biuf":
        raise InputError(
            f"{str(path)!r} must hold a table of real numbers, but it has {dtype} "
            f"in the shape {tuple(map(int, shape))}."
        )
