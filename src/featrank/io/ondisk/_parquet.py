"""A Parquet file, or a folder of them, read a few columns at a time.

A column is always read in all of its rows, so its categories get the same codes every time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from featrank import _budgets as budgets
from featrank._data.columns import Converted, convert
from featrank._data.frames import arrow_matrix, plain_arrow, saved_index
from featrank._errors import InputError, listing
from featrank._options.reading import ReadOptions, option
from featrank._parallel import Memory, Runner, check_interrupt
from featrank.io.formats._arrow import from_arrow
from featrank.io.ondisk._footers import Piece, pieces_of
from featrank.io.ondisk._spill import ScratchFile
from featrank.io.ondisk._stored import PerProcess, StoredFile, reading
from featrank.io.text._kinds import ColumnParser
from featrank.io.text._numbers import NumberMarks
from featrank.io.text._table import Column

_NEVER_LABELS = (pa.bool_(), pa.float16(), pa.uint64(), pa.null())
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Parquet(StoredFile):
    def __init__(self, path: Path, runner: Runner, options: ReadOptions) -> None:
        self._runner, memory = runner.local, runner.memory
        files = _files_in(path) if path.is_dir() else [path]
        if files != sorted(files, key=_by_numbers):
            self.row_doubt = (
                "The folder's files have two orders, with 10 before 2 or after it, so an array may "
                "not match their rows. Name columns of the files, or pad the numbers with zeros."
            )
        self._options, self._pieces = options, []
        self.kinds: dict[str, str] = {}  # forced on columns, by name
        self.remarks: list[str] = []
        room = memory.most(budgets.KEPT_FOOTER_BYTES, 1)
        for file in files:
            with reading(file):
                self._pieces += pieces_of(file, memory, room)
        footers = budgets.FOOTER_GROWTH * sum(piece.footer_size for piece in self._pieces)
        self._keeps = len(self._pieces) == 1 or (
            footers <= room and len(files) <= budgets.OPEN_FILES
        )
        self._open: PerProcess[_Readers] = PerProcess()
        self._spill: PerProcess[_Bands] = PerProcess()

        self._heights, schema = self._survey_pieces(memory)
        self.index_names, self._stored = saved_index(schema), schema.names
        self._partitions = _partitions(path, self._pieces, set(self._stored))
        self.names = [*self._stored, *self._partitions]
        self._types = [*schema.types, *[pa.string()] * len(self._partitions)]
        self._odd = ~plain_arrow(self._types)
        super().__init__(path, (sum(self._heights), len(self.names)), memory)
        self._in_place = self._keeps or len(self._stored) <= budgets.REPARSED_COLUMNS
        if not self._in_place:
            self._spill.get(self._turned)  # now, while all threads can help

    def _survey_pieces(self, memory: Memory) -> tuple[list[int], Any]:
        """Each piece's rows, and a schema that holds the columns of them all."""
        heights, schema = [], None
        for number, piece in enumerate(self._pieces):
            check_interrupt()
            with reading(piece.path), self._reader(number) as file:
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                heights.append(sum(group.num_rows for group in groups))
                if not number or piece.path != self._pieces[number - 1].path:
                    schema = _joined(schema, file.schema_arrow, piece.path)
                    work = f"Opening {len(schema):,} columns of Parquet"
                    memory.require_overhead(
                        budgets.PARQUET_COLUMN_BYTES * len(schema),
                        work,
                        "Save them as a .npy file.",
                    )
        return heights, schema

    def force_kinds(self, kinds: dict[int, str]) -> None:
        self.kinds = {self.names[position]: kind for position, kind in kinds.items()}
        self._odd[list(kinds)] = True

    def read(self, positions: np.ndarray) -> np.ndarray:
        table, odd = self._arrow(positions), self._odd[positions]
        parser = self._parser([])
        if not odd.all():
            numbers = arrow_matrix(
                table.select(np.flatnonzero(~odd).tolist()) if odd.any() else table
            )
            numbers = parser.typed("", numbers)  # which blanks the caller's markers of missing
            if not odd.any():
                return numbers
        cells = np.empty((len(positions), self.n_rows))
        if not odd.all():
            cells[~odd] = numbers.T
        for i in np.flatnonzero(odd).tolist():
            self._converted(parser, positions[i], table.column(i)).write(cells[i])
        return cells.T

    def column(self, position: int) -> Column:
        return self._flat(position, self._arrow(np.array([position])).column(0))

    def typed(self, position: int) -> Column:
        name = self.names[position]
        return self._parser([]).typed(name, self.column(position), self.kinds.get(name))

    def survey(self, positions: np.ndarray) -> Iterator[tuple[int, Converted]]:
        parser, n_levels = self._parser(self.remarks), 0
        unknown = [
            position
            for position in positions[self._odd[positions]].tolist()
            if self._types[position] not in _NEVER_LABELS or self.names[position] in self.kinds
        ]
        width = max(1, self.load_columns // 4)  # text is wider than numbers
        for first in range(0, len(unknown), width):
            some = unknown[first : first + width]
            for position, cells in zip(some, self._arrow(np.array(some)).columns, strict=True):
                column, name = self._converted(parser, position, cells), self.names[position]
                n_levels += 0 if column.levels is None else len(column.levels)
                self.memory.require_overhead(
                    budgets.LEVEL_BYTES * n_levels,
                    f"The {n_levels:,} categories up to column {name!r}",
                    "Leave out IDs and free text (--ignore), or allow more memory.",
                )
                yield position, column

    def _parser(self, remarks: list[str]) -> ColumnParser:
        return ColumnParser(self._options, NumberMarks(), remarks)

    def _flat(self, position: int, cells: Any) -> Column:
        if pa.types.is_nested(cells.type):
            raise InputError(
                f"Column {self.names[position]!r} holds {cells.type}, not single values. "
                f"Leave it out with {option('ignore', self.names[position])}."
            )
        return from_arrow(cells)

    def _converted(self, parser: ColumnParser, position: int, cells: Any) -> Converted:
        name = self.names[position]
        typed = parser.typed(name, self._flat(position, cells), self.kinds.get(name))
        if isinstance(typed, np.ndarray) and typed.dtype.kind in "biuf":
            return Converted(typed)
        return convert(pd.Series(typed, name=name))

    def _arrow(self, positions: np.ndarray) -> Any:
        """The columns at rising positions, in all rows."""
        stored = positions[positions < len(self._stored)]
        if not len(stored):
            table = pa.table({"": pa.nulls(self.n_rows)}).select([])
        elif self._in_place:
            names = [self._stored[position] for position in stored.tolist()]
            parts = []
            for number, piece in enumerate(self._pieces):
                with reading(piece.path), self._reader(number) as file:
                    parts.append(_columns_of(file, names))
            table = _stacked(parts)
        else:
            table = self._spill.get(self._turned).read(stored)
        for name in (self.names[position] for position in positions[len(stored) :]):
            values = pa.array(self._partitions[name], pa.string())
            table = table.append_column(
                name, values.take(np.arange(len(values)).repeat(self._heights))
            )
        return table

    @contextmanager
    def _reader(self, number: int) -> Iterator[Any]:
        readers = self._open.get(_Readers) if self._keeps else _Readers()
        with readers.lent(self._pieces[number]) as file:
            yield file

    def _turned(self) -> _Bands:
        """Footers that cannot all be kept would be parsed again for every load. So parse once."""
        bands = _Bands(max(1, self.load_columns // 4))
        footer = budgets.FOOTER_GROWTH * max(piece.footer_size for piece in self._pieces)
        runner = self._runner.within_memory(2 * footer + self.load_bytes)
        bands.places = runner.map(self._turn, range(len(self._pieces)), bands, label="Reading")
        return bands

    def _turn(self, bands: _Bands, number: int) -> np.ndarray:
        with reading(self._pieces[number].path), self._reader(number) as file:
            starts = range(0, len(self._stored), bands.width)
            runs = (self._stored[j : j + bands.width] for j in starts)
            return np.array([bands.write(_columns_of(file, names)) for names in runs])


class _Readers:
    """Open files. Each serves one thread at a time, and those of a piece share its footer."""

    def __init__(self) -> None:
        self._pieces: dict[Piece, tuple[PerProcess[Any], list[Any]]] = {}

    @contextmanager
    def lent(self, piece: Piece) -> Iterator[Any]:
        shared, idle = self._pieces.setdefault(piece, (PerProcess(), []))
        try:
            file = idle.pop()
        except IndexError:
            metadata, stream = shared.get(lambda: (piece.metadata(), pa.OSFile(str(piece.path))))
            file = pq.ParquetFile(stream, metadata=metadata, pre_buffer=False)
        yield file
        idle.append(file)


class _Bands:
    """Each piece's columns in a scratch file, `width` of them to an Arrow stream."""

    def __init__(self, width: int) -> None:
        self.width, self._scratch = width, ScratchFile()
        self.places: list[np.ndarray] = []  # for each piece, what `write` gave for each band

    def write(self, band: Any) -> tuple[int, int]:
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, band.schema) as writer:
            writer.write_table(band)
        content = np.frombuffer(stream.getvalue(), np.uint8)
        start = self._scratch.append(content)
        return start, start + len(content)

    def read(self, positions: np.ndarray) -> Any:
        names, columns = [], []
        for run in np.split(positions, np.flatnonzero(np.diff(positions // self.width)) + 1):
            band, within = run[0] // self.width, (run % self.width).tolist()
            streams = (self._scratch.read(0, np.uint8, *at[band]) for at in self.places)
            parts = [pa.ipc.open_stream(pa.py_buffer(s)).read_all().select(within) for s in streams]
            table = _stacked(parts).combine_chunks()  # which lets the rest of the band go
            names += table.column_names
            columns += table.columns
        return pa.Table.from_arrays(columns, names)


def _columns_of(file: Any, names: list[str]) -> Any:
    return file.read(names, use_threads=False).replace_schema_metadata()


def _stacked(parts: Sequence[Any]) -> Any:
    if all(part.schema == parts[0].schema for part in parts):
        return pa.concat_tables(parts)
    return pa.concat_tables(parts, promote_options="permissive")


def _joined(schema: Any, other: Any, path: Path) -> Any:
    if schema is None or schema == other:
        return other if schema is None else schema
    if unshared := set(schema.names) ^ set(other.names):
        raise InputError(
            f"The files must all have the same columns, but {path.name!r} differs from those "
            f"before it in {listing(sorted(unshared))}."
        )
    try:
        return pa.unify_schemas([schema, other], promote_options="permissive")
    except pa.ArrowException as error:
        raise ValueError(f"a column has another type in the files before it. {error}") from error


def _files_in(folder: Path) -> list[Path]:
    """In the order of pyarrow and pandas, which also pass over names that start with . or _."""
    if (folder / "_delta_log").exists():
        raise InputError(
            f"{str(folder)!r} is a Delta table, whose files also hold deleted rows. "
            "Export its current version as plain Parquet."
        )
    found = (path for path in folder.rglob("*") if path.is_file())
    files = [p for p in found if not any(n[0] in "._" for n in p.relative_to(folder).parts)]
    if not files:
        raise InputError(f"The folder {str(folder)!r} holds no Parquet files.")
    return sorted(files, key=str)


def _by_numbers(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(40), str(path))


def _partitions(root: Path, pieces: Sequence[Piece], stored: set[str]) -> dict[str, list[Any]]:
    """The columns that folder names such as year=2024 hold, with a value for each piece."""
    columns: dict[str, list[Any]] = {}
    for number, piece in enumerate(pieces):
        for folder in piece.path.relative_to(root).parts[:-1]:
            name, equals, value = map(unquote, folder.partition("="))
            if equals and name not in stored:
                values = columns.setdefault(name, [None] * len(pieces))
                values[number] = None if value == _NO_PARTITION else value
    return columns
