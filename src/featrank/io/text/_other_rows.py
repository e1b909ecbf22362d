"""Rows of a text file or a sheet that are not data: blanks, notes, repeated headers and totals."""

import re
from collections.abc import Container, Sequence
from itertools import chain, islice

import numpy as np

from featrank._errors import InputError, listing
from featrank._options.reading import option
from featrank._text import counted
from featrank.io.text._layout import is_value
from featrank.io.text._table import Column, RawTable, Text, cells_of, is_blank, tidied

_SUMMARY = re.compile(
    r"^ *((?:grand |sub-?|column )?(?:totals?|totale|totaal|sum|summe|gesamt|mean|average|avg)"
    r"\b.{0,20}|.{1,20} total|all|overall|median|s\.?d\.?|std|stdev|min|max|合计|合計|итого) *$",
    re.IGNORECASE,
)
_SUBTOTAL = re.compile(r".*total", re.IGNORECASE)  # the only word that may come many times
_MEAN = re.compile(r"mean|average|avg|all|overall", re.IGNORECASE)
_MOST_COLUMNS = 20  # that are searched for a word such as Total, or summed
_ENDS = 200  # distinct texts at each end of a column that are searched

Summaries = dict[int, str]  # by row, the word that calls it a summary


def drop_other_rows(table: RawTable) -> None:
    """Drop empty rows, repeats of the header, and notes below the table."""
    first, *others = [*table.side.values(), *table.columns.values()]
    bare = np.ones(table.n_rows, dtype=bool)  # nothing after the first cell
    for column in sorted(others, key=lambda column: isinstance(column, Text)):
        bare &= is_blank(column)
        if not bare.any():
            break
    drop = bare & is_blank(first) if bare.any() else bare
    end = 1 + np.flatnonzero(~bare).max(initial=-1)
    if len(others) == 1:  # a lone cell is half a row, and a note only below an empty one
        end += np.append(drop[end:], True).argmax()
    notes = end + np.flatnonzero(~drop[end:])
    if end and len(notes) and isinstance(first, Text):
        notes = notes[~np.isin(first.codes[notes], first.codes[:end])]
        notes = notes[[not is_value(cell) for cell in cells_of(first[notes])]]
        if len(notes):
            shown = listing(cells_of(first[notes]), 2)
            table.remarks.append(f"Skipped {counted(len(notes), 'row')} below the table: {shown}.")
            drop[notes] = True
    drop[_header_repeats(table)] = True
    if drop.any():
        table.keep_rows(~drop)


def _header_repeats(table: RawTable) -> np.ndarray:
    """The rows that repeat the header, as they do in files that were joined end to end."""
    rows = np.arange(table.n_rows)
    if {type(column) for column in table.columns.values()} != {Text}:
        return rows[:0]
    for column in table.columns.values():
        is_name = np.array([level in table.columns for level in tidied(column.levels)])
        rows = rows[is_name[column.codes[rows]]]
        if not len(rows):
            return rows
    names = list(table.columns)
    cells = zip(*(cells_of(column[rows]) for column in table.columns.values()), strict=True)
    written = dict(zip(rows, map(list, cells), strict=True))
    for row, again in written.items():
        if again != names and sorted(again) == sorted(names) and len(names) > 2:
            raise InputError(
                f"Data row {row + 1} repeats the header in another order ({listing(again)}), so "
                "the rows below it do not line up. Join the tables by column name."
            )
    repeats = np.array([row for row, again in written.items() if again == names], dtype=int)
    if len(repeats):
        table.remarks.append(f"Skipped {counted(len(repeats), 'repeat')} of the header.")
    return repeats


def summary_words(table: RawTable, exempt: Container[str] = ()) -> Summaries:
    """The rows that hold a word such as 'Total'. Call it before the columns get their kinds."""
    found: Summaries = {}
    for name, column in islice(chain(table.side.items(), table.columns.items()), _MOST_COLUMNS):
        if not isinstance(column, Text) or name in exempt:
            continue
        codes = range(len(column.levels))
        for code in {*codes[:_ENDS], *codes[-_ENDS:]}:
            if word := _SUMMARY.match(column.levels[code]):
                rows = np.flatnonzero(column.codes == code)
                if len(rows) == 1 or _SUBTOTAL.fullmatch(word[1].strip()):
                    found |= dict.fromkeys(rows.tolist(), word[1].strip())
    return found


def check_no_totals(table: RawTable, columns: Sequence[Column], words: Summaries) -> None:
    """Refuse rows that sum up others. A word alone is not enough: Total is also a company."""
    if table.rows is None or len(columns[0]) < 3:
        return
    columns = [*columns[:-1][:_MOST_COLUMNS], columns[-1]]
    numeric = [c for c in columns if isinstance(c, np.ndarray) and c.dtype.kind in "iuf"]
    others = [column for column in columns if column.dtype.kind not in "iuf"]
    last = len(columns[0]) - 1
    plain = np.ones(last + 1, dtype=bool)
    plain[list(words) or last] = False

    def is_summary(row: int, start: int) -> bool:
        n_blank = sum(is_blank(column[row : row + 1])[0] for column in others)
        unlabelled = n_blank >= max(1, len(others) - 1)
        if row in words and unlabelled and all(below in words for below in range(row, last + 1)):
            return True
        block = plain & (np.arange(last + 1) >= start) & (np.arange(last + 1) < row)
        for summed in (plain, block) if row in words else (plain,):
            verdicts = [_sums_up(column[row], column[summed], words.get(row)) for column in numeric]
            n_yes, n_no = verdicts.count(True), verdicts.count(False)
            if row in words and n_yes >= max(n_no, min(2, len(numeric)), 1):
                return True
            if n_yes >= (1 if unlabelled else 2) and n_no <= n_yes // 3:
                return True
        return False

    rows = sorted(words) or [last]
    tried = list(zip(rows, [0, *rows], strict=False))
    if not any(is_summary(row, start) for row, start in tried[:3] + tried[3:][-3:]):
        return
    written = [row for row in table.rows() if row.filled]
    labels = set(words.values())
    at_fault = [row for row in written[1:] if not labels.isdisjoint(map(str.strip, row.cells))]
    at_fault = at_fault or [row for row in written if row.filled > 1][-1:]
    lines = [row.line for row in at_fault]
    skip = [-1] if lines == [written[-1].line] else lines
    raise InputError(
        f"Line {lines[0]} ({at_fault[0]}) looks like a totals row, not like data. Pass "
        f"{option('skip_rows', skip[0] if len(skip) == 1 else skip)} to leave "
        f"{'it' if len(skip) == 1 else 'all such rows'} out."
    )


def _sums_up(value: float, cells: np.ndarray, word: str | None) -> bool | None:
    """Whether `value` is the sum of `cells`, or the mean if `word` says so. None is no evidence."""
    cells = cells[np.isfinite(cells)].astype(float)
    if not (np.isfinite(value) and value) or np.count_nonzero(cells) < (2 if word else 4):
        return None
    if word and _MEAN.match(word) and abs(cells.mean() - value) < 0.03 * cells.std():
        return True
    return bool(abs(cells.sum() - value) <= 1e-3 * abs(value))
