"""CSV, TSV and their kin.

The first rows show the separator, the header and the decimal mark. Arrow then parses the body:
unlike pandas' parser it reads every float exactly at full speed, and it notices short rows. A body
that it refuses is evened out row by row, or refused with the line at fault.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from featrank import _budgets as budgets
from featrank._errors import InputError
from featrank._options.reading import ReadOptions, option
from featrank._text import counted
from featrank.io._source import Content
from featrank.io.formats._arrow import from_arrow
from featrank.io.text._layout import Layout, Row, find_layout, head_of, without_skipped
from featrank.io.text._numbers import MISSING, NumberMarks, evidence, is_ambiguous, readings
from featrank.io.text._table import USUAL_TARGETS, Column, RawTable, Text, folded, named

_SEPARATORS = "\t;|,"  # on a tie the earlier wins: commas also occur inside numbers
_QUOTED = re.compile(r'"[^"]*"')
_SEP_LINE = re.compile(rb'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_FLOAT = re.compile(r"-?\d+\.\d+(?:[eE][+-]?\d+)?")
_SAMPLE_COLUMNS = 200


def read_delimited(content: Content, options: ReadOptions) -> RawTable:
    data = content.utf8(options.encoding)
    _check_is_table(data[:4096])
    sep = options.sep
    if declared := _SEP_LINE.match(data):
        sep, data = sep or declared[1].decode(), data[declared.end() :]
    sep = sep or _separator(data)
    head = head_of(without_skipped(_rows(data, sep), [n for n in options.skip_rows if n > 0]))
    layout = find_layout(head, options)
    spread = range(0, len(layout.names), 1 + len(layout.names) // _SAMPLE_COLUMNS)
    tops = [[row.cell(j) for row in layout.sample] for j in spread]
    marks = NumberMarks.judged(tops, options.decimal, sep)
    columns = _columns(data, sep, layout, marks, options)
    _check_quotes(columns, sep, data, layout.remarks)
    names = layout.names + [""] * (len(columns) - len(layout.names))
    table = named(names, columns, options)
    table.marks, table.rows = marks, lambda: _rows(data, sep)
    table.remarks[:0] = layout.remarks
    return table


def _check_is_table(start: bytes) -> None:
    if start.count(0) > len(start) / 4 or len(re.findall(rb"[\1-\10\16-\32]", start)) > 40:
        raise InputError(
            "The file is not text, nor in another known format. If it is UTF-16 without a "
            f"byte-order mark, pass {option('encoding', 'utf-16-le')}."
        )
    if re.match(rb'\s*(?:<[?!]|<html|<table|\[\s*[{\[]|\{\s*"|%PDF)', start, re.IGNORECASE):
        raise InputError("The file looks like HTML, XML, JSON or PDF. Save the table as CSV.")


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")


def _separator(data: bytes) -> str:
    """The separator that cuts the most lines into equally many cells."""
    taken, size = [], 0
    for line in islice(_lines(data), 2_000):
        if line.strip() and not line.startswith(("#", "!")):
            taken.append(line)
            size += len(line)
        if len(taken) >= 200 or (len(taken) >= 8 and size > 1 << 17):
            break
    text = "".join(taken) or data[: 1 << 17].decode(errors="ignore")
    lines = _QUOTED.sub("q", text).splitlines()

    def agreement(counts: list[int]) -> float:
        usual, n_lines = (Counter(filter(None, counts)).most_common(1) or [(0, 0)])[0]
        short_header = usual > 1 and counts[0] == usual - 1
        return (n_lines + short_header) / len(counts)

    scores = {sep: agreement([line.count(sep) for line in lines]) for sep in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    spaces = agreement([max(len(line.split()) - 1, 0) for line in lines])
    return " " if scores[best] < 0.3 and spaces > 0.7 else best if scores[best] else ","


def _rows(data: bytes, sep: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))
    lines = _lines(data)
    if sep == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield Row(line, cells)
        line = reader.line_num + 1


def _columns(
    data: bytes, sep: str, layout: Layout, marks: NumberMarks, options: ReadOptions
) -> list[Column]:
    width = max(len(layout.names), min(len(row.cells) for row in layout.sample))
    types = dict.fromkeys(_text_columns(layout, marks, options), pa.string())
    likely = _likely_types(layout.sample[0]) if width > budgets.TYPED_IN_BULK else {}
    decimal = "," if marks.for_point == "," else "."
    start = sum(len(line.encode()) for line in islice(_lines(data), layout.after))
    body = pa.py_buffer(data)[start:]
    row_bytes = 1 + sum(map(len, layout.sample[0].cells)) + width

    def parse(text: pa.Buffer, known: dict[int, pa.DataType], block: int) -> list[Column]:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=min(block, 1 << 30)
            ),
            pyarrow.csv.ParseOptions(delimiter=sep, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types={str(j): kind for j, kind in known.items()},
                null_values=sorted(MISSING),
                true_values=["True", "TRUE", "true"],
                false_values=["False", "FALSE", "false"],
                decimal_point=decimal,
            ),
        )
        return [from_arrow(column) for column in table.columns]

    if width == len(layout.names) or all(row.reach <= len(layout.names) for row in layout.sample):
        skips = any(line < 0 or line > layout.after for line in options.skip_rows)
        for known in [] if skips else [likely | types, types] if likely else [types]:
            try:
                columns = parse(body, known, max(1 << 20, 2_000 * row_bytes))
            except pa.ArrowInvalid:
                continue
            padded_quotes = b'"' in data and _has_padded_quotes(columns)
            if not padded_quotes and (sep != " " or data[start : start + 1] != b" "):
                return columns
            break
    width = len(layout.names)
    rows = (row for row in without_skipped(_rows(data, sep), options.skip_rows))
    even = _evened((row for row in rows if row.line > layout.after), sep, layout)
    return parse(pa.py_buffer(even), types, len(even) + 1)


def _likely_types(row: Row) -> dict[int, pa.DataType]:
    """Hints for a wide table: Arrow's search for a type costs as much as parsing 100 cells."""
    number, text = pa.float64(), pa.string()
    types = {}
    for position, cell in enumerate(row.cells):
        if cell[:1].isalpha():
            if cell.lower() not in MISSING:
                types[position] = text
        elif "." in cell and _FLOAT.fullmatch(cell):
            types[position] = number
    return types


def _has_padded_quotes(columns: list[Column]) -> bool:
    """Arrow takes a quote for text when a space comes before it."""
    texts = (column for column in columns if isinstance(column, Text))
    return any(level.startswith(" ") and '"' in level for text in texts for level in text.levels)


def _text_columns(layout: Layout, marks: NumberMarks, options: ReadOptions) -> Iterator[int]:
    """The columns that Arrow must not read as numbers: 007 is not 7, and 1.234 may be 1234."""
    labels = [options.id, options.group, *(n for n, k in options.kinds.items() if k != "numeric")]
    wanted = {folded(name) for name in labels if name}
    targets = {folded(options.target)} if options.target else set(USUAL_TARGETS)
    for j, name in enumerate(layout.names):
        key = name.casefold()
        if options.purpose == "labels" or key in wanted or (j == 0 and options.first_is_id):
            yield j
        elif key in targets:
            if not any("." in row.cell(j) for row in layout.sample) or marks.for_point is None:
                yield j
        elif marks.for_point is None:
            pairs = [readings(row.cell(j)) for row in layout.sample]
            if not evidence(pairs) and any(map(is_ambiguous, pairs)):
                yield j


def _evened(rows: Iterable[Row], sep: str, layout: Layout) -> bytes:
    """The rows written again with one cell for each name. Notes and comments are left out."""
    width = len(layout.names)
    needed = Row(0, layout.names).reach
    out = io.StringIO()
    writer = csv.writer(out, delimiter=sep)
    skipped: list[Row] = []
    loose = None  # a lone cell is a note only if no data follows it
    for row in rows:
        n_cells = len(row.cells)
        if n_cells != width and row.cell(0).startswith(("#", "!")):
            skipped.append(row)
        elif n_cells == 1 < needed and "\n" not in row.cells[0].strip():
            skipped.append(row)
            loose = loose or row
        elif loose or n_cells < needed or (n_cells > width and row.reach > width):
            raise _ragged(loose or row, needed, sep)
        else:
            writer.writerow([*row.cells[:width], *[""] * (width - n_cells)])
    if skipped:
        layout.remarks.append(
            f"Skipped {counted(len(skipped), 'line')} of text among or below the data "
            f"(line {skipped[0].line}: {skipped[0]})."
        )
    if not out.tell():
        raise InputError("There are no rows of data below the header.")
    return out.getvalue().encode()


def _ragged(row: Row, width: int, sep: str) -> InputError:
    if any("\n" in cell for cell in row.cells):
        cause = "A quote may be left open"
    elif len(row.cells) > width:
        cause = f"A cell that holds {sep!r} needs quotes around it"
    else:
        cause = "Cells are missing, or the file is cut short"
    return InputError(
        f"Line {row.line} has {counted(len(row.cells), 'cell')} ({row}), but the header has "
        f"{width:,}. {cause}. Correct the line, or leave it out with "
        f"{option('skip_rows', row.line)}; {option('sep')} and {option('header')} name another "
        "separator or header line."
    )


def _check_quotes(columns: list[Column], sep: str, data: bytes, remarks: list[str]) -> None:
    """Refuse a stray quote that has swallowed whole rows into one cell."""
    n_separators = max(len(columns) - 1, 1)

    def swallows(cell: str) -> bool:
        lines = cell.splitlines()
        later = [line.count(sep) for line in lines[1:-1]]
        whole = cell.count(sep) >= n_separators and cell.count(sep) % n_separators == 0
        return len(lines) > 1 and whole and all(count in (0, n_separators) for count in later)

    texts = (column for column in columns if isinstance(column, Text))
    levels = (level for text in texts for level in text.levels if "\n" in level or "\r" in level)
    cell = next(filter(swallows, levels), None) if b'"' in data else None
    if cell is None:
        return
    line = next((row.line for row in _rows(data, sep) if any(map(swallows, row.cells))), 1)
    closed = re.escape(f'"{cell.replace(chr(34), 2 * chr(34))}"'.encode()[-200:])
    if not re.search(closed + rb"(?:[\r\n%s]|\Z)" % re.escape(sep.encode()), data):
        raise InputError(
            f"Line {line} opens a quote that is not closed, so the lines after it would be read "
            "as one cell. Remove the quote, or close it."
        )
    remarks.append(f"A quoted cell that starts on line {line} holds what look like rows of data.")
