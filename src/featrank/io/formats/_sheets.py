"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import IO, Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported

from featrank import _budgets as budgets
from featrank._errors import InputError, check_limit, listing
from featrank._options.reading import ReadOptions, option
from featrank.io._source import Content
from featrank.io.text._kinds import whole_if_possible
from featrank.io.text._layout import Row, find_layout, head_of, without_skipped
from featrank.io.text._numbers import NumberMarks
from featrank.io.text._table import Column, RawTable, Text, find, lookup, named, spelled

_EXTENT = re.compile(rb'dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
SheetCells = list[list[Any]]


def read_sheet(content: Content, options: ReadOptions) -> RawTable:
    _check_extents(content.stream)
    try:
        book = CalamineWorkbook.from_filelike(content.stream)
    except CalamineError as error:
        raise InputError(
            f"Cannot open the workbook ({error}). It may be damaged, have a password, or hold a "
            "stray cell very far from the table. Save the table again in a new workbook."
        ) from error
    with book:
        grid, above, remarks = _chosen(book, options)

    def rows() -> Iterator[Row]:
        for line, cells in enumerate(grid, above + 1):
            yield Row(line, [spelled(cell) for cell in cells])

    head = head_of(without_skipped(rows(), [n for n in options.skip_rows if n > 0]))
    layout = find_layout(head, options, unit="row")
    lines = [above + 1 + i for i, cells in enumerate(grid) if cells.count("") < len(cells)]
    skipped = {lines[n] if -len(lines) <= n < 0 else n for n in options.skip_rows}
    body = [grid[n - above - 1] for n in lines if n > layout.after and n not in skipped]
    if not body:
        raise InputError("There are no rows of data below the header.")
    columns = [_column(cells) for cells in zip(*body, strict=True)]
    table = named(layout.names + [""] * (len(columns) - len(layout.names)), columns, options)
    tops = zip(*(cells[:200] for cells in body[:100]), strict=True)
    texts = [[cell.strip() for cell in top if isinstance(cell, str)] for top in tops]
    table.marks, table.rows = NumberMarks.judged(texts, options.decimal), rows
    table.remarks[:0] = remarks + layout.remarks
    return table


def _check_extents(stream: IO[bytes]) -> None:
    """Refuse a sheet with a stray cell so far out that its rectangle would fill the memory."""
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            for name in archive.namelist():
                with archive.open(name) as part:
                    extent = _EXTENT.search(part.read(4096))
                if extent:
                    left, right = (
                        sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))
                        for letters in extent.group(1, 3)
                    )
                    size = (right - left + 1) * (int(extent[4]) - int(extent[2]) + 1)
                    remedy = f"Delete what is not data up to {(extent[3] + extent[4]).decode()}."
                    check_limit("A sheet spans {} cells", size, budgets.MOST_SHEET_CELLS, remedy)
    stream.seek(0)


def _chosen(book: Any, options: ReadOptions) -> tuple[SheetCells, int, list[str]]:
    """The cells of the sheet to read, the number of empty rows above them, and any remark."""

    def cells(name: str) -> tuple[SheetCells, int]:
        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = sheet.merged_cell_ranges or []
        except MergedCellsNotSupported:  # OpenDocument
            sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
        grid, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        # A cell that is merged down a column is stored once, and meant for every row.
        for (first, column), (last, _) in merged:
            if first >= top and grid and 0 <= column - left < len(grid[0]):
                for row in grid[first - top + 1 : last - top + 1]:
                    row[column - left] = grid[first - top][column - left]
        return grid, top

    names = book.sheet_names
    if options.sheet is not None:
        wanted = str(options.sheet)
        by_number = isinstance(options.sheet, int) or lookup(wanted, names) is None
        if by_number and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            wanted = names[int(wanted) - 1]
        return *cells(find(wanted, names, "sheet")), []
    sheets = {name: cells(name) for name in names}
    held = [name for name, (grid, _) in sheets.items() if grid]
    tables = [name for name in held if len(sheets[name][0]) > 2 and len(sheets[name][0][0]) > 1]
    if len(tables) > 1 and options.target:
        tables = [name for name in tables if _heads(sheets[name][0], options.target)] or tables
    if len(tables) > 1:
        raise InputError(
            f"Several sheets hold a table: {listing(tables, 10)}. "
            f"Choose one, as in {option('sheet', tables[0])}."
        )
    name = (tables or held or names)[0]
    others = listing(other for other in held if other != name)
    remark = f"Read the sheet {name!r} and not {others}; {option('sheet')} chooses another."
    return *sheets[name], [remark] if others else []


def _heads(grid: SheetCells, target: str) -> bool:
    """Whether `target` heads a column. A data dictionary has it in a later row."""
    head = head_of(Row(i, [spelled(cell) for cell in cells]) for i, cells in enumerate(grid))
    width = max((row.filled for row in head), default=0)
    full = [row for row in head if row.filled > width / 2]
    wanted = target.strip().casefold()
    rows = full[:1] + [row for row in full[1:10] if row.filled > max(3, full[0].filled)]
    return any(cell.strip().casefold() == wanted for row in rows for cell in row.cells)


def _column(cells: Sequence[Any]) -> Column:
    """Cells as an array if all are numbers or all are dates, and otherwise as text."""
    kinds = {type(cell) for cell in cells if cell != ""}
    if kinds <= {int, float}:
        values = [np.nan if cell == "" else cell for cell in cells]
        return whole_if_possible(np.array(values, dtype=float))
    if kinds <= {date, datetime}:
        return np.array([cell or None for cell in cells], dtype="datetime64[us]")
    return Text.of(map(_unmistakable, cells))


def _unmistakable(cell: Any) -> str:
    """A cell as text. The number 1.234 becomes 1.2340, which cannot be taken for 1234."""
    text = spelled(cell.total_seconds() if isinstance(cell, timedelta) else cell)
    return text + "0" if not isinstance(cell, str) and text[-4:-3] == "." else text
