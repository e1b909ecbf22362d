"""Finding the header of a text file or a sheet, and where its data starts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from featrank._errors import InputError, listing
from featrank._options.reading import ReadOptions, option
from featrank._text import counted
from featrank.io.text import _dates
from featrank.io.text._numbers import MISSING, NO_VALUE, is_number
from featrank.io.text._table import USUAL_TARGETS, tidied

_MOST_ROWS = 1_000  # looked at to find the header, of which ...
_ENOUGH_ROWS = 100  # ... this many have several cells, or ...
_ENOUGH_CELLS = 50_000  # ... fewer in a wide table
_LEAST_ROWS = 6
_MOST_COLUMNS = 100  # whose kind is looked at


@dataclass(frozen=True)
class Row:
    """The cells of a row as text, and its line in the file or sheet, counted from 1."""

    line: int
    cells: Sequence[str]

    @cached_property
    def filled(self) -> int:
        return len(self.cells) - list(map(str.strip, self.cells)).count("")

    @cached_property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return next((j for j in range(len(self.cells), 0, -1) if self.cells[j - 1].strip()), 0)

    def cell(self, position: int) -> str:
        return self.cells[position].strip() if position < len(self.cells) else ""

    def __str__(self) -> str:
        return listing((cell.strip()[:40] for cell in self.cells if cell.strip()), 4)


@dataclass(frozen=True)
class Layout:
    names: list[str]
    after: int  # the line after which the data starts
    sample: list[Row]  # the first rows of data
    remarks: list[str]


def head_of(rows: Iterable[Row]) -> list[Row]:
    """Enough of the first rows that hold something to find the header in."""
    head: list[Row] = []
    n_wide = n_cells = 0
    for row in rows:
        if row.filled:
            head.append(row)
            n_wide += row.filled > 2 and not _is_comment(row)
            n_cells += len(row.cells)
        enough = n_wide >= _ENOUGH_ROWS or (n_wide >= _LEAST_ROWS and n_cells > _ENOUGH_CELLS)
        if enough or len(head) >= _MOST_ROWS:
            break
    return head


def without_skipped(rows: Iterable[Row], skip_rows: Sequence[int]) -> Iterator[Row]:
    """The rows that hold something, less the lines that the caller named."""
    skipped = set(skip_rows)
    held: Iterable[Row] = (row for row in rows if any(map(str.strip, row.cells)))
    if any(line < 0 for line in skipped):
        held = list(held)
        skipped |= {held[line].line for line in skip_rows if -len(held) <= line < 0}
    return (row for row in held if row.line not in skipped)


def find_layout(head: list[Row], options: ReadOptions, unit: str = "line") -> Layout:
    """Where the names and the data are. `unit` is what messages call a row of the file."""
    if not head:
        raise InputError("The file is empty.")
    if options.header == 0:
        names = [f"x{position}" for position in range(max(row.reach for row in head))]
        return Layout(names, head[0].line - 1, head, [])
    if options.header is None:
        start = _header_position(head, options)
    else:
        start = next((i for i, row in enumerate(head) if row.line == options.header), -1)
        if start < 0:
            raise InputError(f"{option('header', options.header)}: that {unit} holds no names.")
    header, sample = head[start], head[start + 1 :]
    if not sample:
        raise InputError(f"There are no rows of data below the header ({unit} {header.line}).")
    remarks = []
    if options.header is None:
        _check_is_header(header, sample, options, unit)
        if start:
            _check_no_groups_above(head[start - 1], header, unit)
            skipped = counted(start, unit)
            remarks.append(f"Skipped {skipped} above the header ({unit} {header.line}): {head[0]}.")
    names = tidied(header.cells)
    if _lacks_first_name(header, sample):
        names = ["", *names[: header.reach]]
        firsts = [row.cell(0) for row in sample]
        if firsts[0].isdigit() and firsts[:10] != list(map(str, range(1, 11)))[: len(firsts)]:
            remarks.append(
                "The header is one cell short, so the first column is read as row names."
            )
    _check_first_row(header, sample, options, unit)
    return Layout(names, header.line, sample, remarks)


def _is_comment(row: Row) -> bool:
    return row.cell(0).startswith(("#", "!", "%", "//"))


def is_value(cell: str) -> bool:
    return is_number(cell) or any(_dates.readings(cell))


def _is_wordy(row: Row) -> bool:
    return not any(is_value(cell.strip()) for cell in row.cells[:_MOST_COLUMNS])


def _names_target(row: Row, options: ReadOptions) -> bool:
    wanted = {options.target.strip().casefold()} if options.target else set(USUAL_TARGETS)
    return not wanted.isdisjoint(map(str.casefold, map(str.strip, row.cells)))


def _usual(numbers: Iterable[int]) -> int:
    counts = Counter(numbers)
    return max(counts, key=lambda number: (counts[number], number))


def _header_position(head: list[Row], options: ReadOptions) -> int:
    """The first row that is not a title, a comment or part of a block of details."""
    plain = [row for row in head if not _is_comment(row)] or head
    lower = plain[len(plain) // 2 :]
    length = _usual(len(row.cells) for row in lower)
    width = max((row.filled for row in plain if len(row.cells) <= length), default=length)

    def could_head(row: Row) -> bool:
        if _is_comment(row) and len(row.cells) != length:
            return len(row.cells) == length - 1 > 1 and _names_target(row, options)
        return row.filled > width / 2

    candidates = [i for i, row in enumerate(head[:-1]) if could_head(row)]
    if not candidates:
        return 0
    first = candidates[0]
    if first and width == 2 and not head[first - 1].cell(0) and not _is_wordy(head[first]):
        return first - 1  # row names and a single column
    for i in candidates[1:20]:
        row, above = head[i], head[first:i]
        if head[i - 1].filled >= width - 1 and _names_target(head[i - 1], options):
            break
        if row.filled < max(other.filled for other in above):
            continue
        set_apart = row.line > head[i - 1].line + 1
        narrow = all(other.reach <= 2 < row.filled or _is_comment(other) for other in above)
        uneven = len(head[i - 1].cells) != length
        if (set_apart or narrow or uneven) and _names_target(row, options):
            return i
        fuller = all(other.filled < row.filled for other in above)
        apart = narrow or (set_apart and len(above) > 1)
        if fuller and apart and _is_wordy(row) and not _is_wordy(head[i + 1]):
            return i
    return first


def _value_columns(rows: list[Row]) -> tuple[list[int], list[int]]:
    """Among the first and last columns, those that hold numbers or dates, and those with labels."""
    width = max(len(row.cells) for row in rows)
    values: list[int] = []
    labels: list[int] = []
    half = _MOST_COLUMNS // 2
    for position in sorted({*range(min(width, half)), *range(max(0, width - half), width)}):
        cells = [row.cell(position) for row in rows[:20]]
        cells = [cell for cell in cells if cell.lower() not in NO_VALUE]
        if cells:
            (values if sum(map(is_value, cells)) > len(cells) / 2 else labels).append(position)
    return values, labels


def _recurs(row: Row, below: list[Row], positions: list[int]) -> bool:
    """Whether a cell of `row` comes again further down its column."""
    return any(
        row.cell(j) and any(other.cell(j) == row.cell(j) for other in below) for j in positions
    )


def _check_is_header(header: Row, sample: list[Row], options: ReadOptions, unit: str) -> None:
    # IDs will show what the names are.
    joined = options.features_in_rows or options.purpose == "labels"
    if joined or not header.cell(0) or _names_target(header, options):
        return
    values, labels = _value_columns(sample)
    cells = [header.cell(j) for j in values if header.cell(j).lower() not in NO_VALUE]
    if cells and all(map(is_value, cells)) and (not labels or _recurs(header, sample, labels)):
        raise InputError(
            f"{unit.title()} {header.line} looks like data ({header}), not like a header. Pass "
            f"{option('header', 0)} to call the columns x0, x1, ..., or "
            f"{option('header', header.line)} if these are the names."
        )


def _check_no_groups_above(above: Row, header: Row, unit: str) -> None:
    spread = above.filled > 1 and above.reach > above.filled and not _is_comment(above)
    if spread and above.line == header.line - 1 and len(above.cells) == len(header.cells):
        raise InputError(
            f"{unit.title()}s {above.line} ({above}) and {header.line} ({header}) look like two "
            f"header rows. Pass {option('header', header.line)} to take the names from the second."
        )


def _lacks_first_name(header: Row, sample: list[Row]) -> bool:
    """R writes no cell above the row names, so its header is one short."""
    if _usual(len(row.cells) for row in sample) != len(header.cells) + 1:
        return False
    rows = [row for row in sample if len(row.cells) == len(header.cells) + 1]
    firsts = {row.cell(0) for row in rows}
    measured = all(is_number(cell) and not cell.isdigit() for cell in firsts)
    return len(firsts) == len(rows) and not measured and any(row.cells[-1].strip() for row in rows)


def _check_first_row(header: Row, sample: list[Row], options: ReadOptions, unit: str) -> None:
    """Refuse a row of units, or a second row of names, above the numbers."""
    first, below = sample[0], sample[1:]
    if not below or (options.features_in_rows and _names_target(Row(0, first.cells[:1]), options)):
        return
    values, labels = _value_columns(below)
    absent = MISSING | {marker.lower() for marker in options.missing}
    held = {j: first.cell(j) for j in values if first.cell(j).lower() not in absent}
    words = [j for j, cell in held.items() if not is_value(cell.lstrip("<>≤≥= "))]
    if _recurs(first, below, words):
        return
    if values:
        several = len({held[j] for j in words}) > 1 and len(words) > len(held) / 2
        odd = several or (0 < len(words) == len(held) and not _recurs(first, below, labels))
    else:  # with labels alone, a row that shares none with the others stands out
        few = [j for j in labels if len({row.cell(j) for row in below}) <= len(below) / 4]
        new = [j for j in few if first.cell(j).lower() not in absent]
        odd = len(new) > 2 and not _recurs(first, below, new)
    if odd:
        raise InputError(
            f"{unit.title()} {first.line} ({first}) is unlike the rows below: it looks like a "
            f"units row or a second header row. Pass {option('skip_rows', first.line)} to leave it "
            f"out, or {option('header', first.line)} to take the names from it and not from {unit} "
            f"{header.line}. If it is data, name its odd cells in {option('missing')}."
        )
