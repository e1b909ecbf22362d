"""A scratch file, for tables that are stored by rows and have to be read by columns.

Reading such a table once for each run of columns would take quadratic time. So it is read once,
in bands of rows, and each band is written out column after column.
"""

import tempfile
import threading
import weakref
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from featrank._errors import InputError
from featrank._parallel import check_interrupt


def fill(file: IO[bytes], offset: int, out: np.ndarray) -> np.ndarray:
    """Read into all of a contiguous array."""
    file.seek(offset)
    room = out.reshape(-1).view(np.uint8).data
    while len(room):
        count = file.readinto(room)  # type: ignore[attr-defined]
        if not count:
            raise EOFError("the file ends too early, so it is truncated")
        room = room[count:]
    return out


class ScratchFile:
    """Arrays in a file with no name, which the system removes however the process ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="featrank-")  # noqa: SIM115
        self._lock, self.size = threading.Lock(), 0
        weakref.finalize(self, self._file.close)

    def append(self, array: np.ndarray) -> int:
        """Returns where it starts. All appending comes before any reading."""
        check_interrupt()
        content = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        try:
            with self._lock:
                self._file.write(content)
                self._file.flush()
                self.size += len(content)
                return self.size - len(content)
        except OSError as error:
            raise InputError(
                f"Cannot write a working copy of the table in {tempfile.gettempdir()!r}: "
                f"{error.strerror}. Set TMPDIR to a folder with room for it."
            ) from error

    def read(self, offset: int, dtype: Any, start: int, stop: int) -> np.ndarray:
        """Items of the array at `offset`."""
        out = np.empty(stop - start, dtype)
        with self._lock:
            return fill(self._file, offset + int(start) * out.itemsize, out)


class DenseSpill:
    def __init__(self, bands: Iterable[Iterable[np.ndarray]], dtype: np.dtype) -> None:
        """Each band comes as (rows, columns) tiles, from left to right."""
        self._scratch, self._dtype = ScratchFile(), dtype
        self._bands = []
        for band in bands:
            start, height = self._scratch.size, 0
            for tile in band:
                height = len(tile)
                self._scratch.append(np.asarray(tile, dtype).T)
            self._bands.append((start, height))

    def read(self, start: int, stop: int) -> np.ndarray:
        cells = np.empty((stop - start, sum(height for _, height in self._bands)), self._dtype)
        row = 0
        for offset, height in self._bands:
            part = self._scratch.read(offset, self._dtype, start * height, stop * height)
            cells[:, row : row + height] = part.reshape(-1, height)
            row += height
        return cells.T


class SparseSpill:
    def __init__(self, bands: Iterable[Any], n_columns: int) -> None:
        """Each band is a sparse matrix."""
        self._scratch, self.sizes = ScratchFile(), np.zeros(n_columns, np.int64)
        self._bands: list[tuple[int, list[tuple[int, np.dtype]]]] = []
        for band in bands:
            band = band.tocsc()
            self.sizes += np.diff(band.indptr)
            parts = (band.indptr, band.indices, band.data)
            places = [(self._scratch.append(part), part.dtype) for part in parts]
            self._bands.append((band.shape[0], places))

    def read(self, start: int, stop: int) -> Any:
        from scipy.sparse import csc_array, vstack

        parts = []
        for height, (starts_at, rows_at, cells_at) in self._bands:
            starts = self._scratch.read(*starts_at, start, stop + 1)
            first, last = starts[0], starts[-1]
            cells, rows = (self._scratch.read(*at, first, last) for at in (cells_at, rows_at))
            parts.append(csc_array((cells, rows, starts - starts[0]), (height, stop - start)))
        return vstack(parts, format="csc")
