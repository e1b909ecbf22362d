"""Features in rows, and labels in a second file, joined by sample ID and never by position."""

import numpy as np

from featrank._errors import InputError, listing
from featrank._options.reading import ReadOptions, option
from featrank._text import counted
from featrank.io.text._kinds import ColumnParser
from featrank.io.text._numbers import MISSING, is_number
from featrank.io.text._other_rows import check_no_totals, summary_words
from featrank.io.text._table import Column, RawTable, Text, cells_of, distinct, find, lookup

_SAMPLES = "sample ID"


def transposed(table: RawTable, options: ReadOptions) -> RawTable:
    """A table whose first column names the features and whose header names the samples, turned."""
    columns = dict(table.columns)
    key = table.roles.get("id")
    names = cells_of(table.side[key] if key else columns.pop(next(iter(columns))))
    if "" in names:
        raise InputError(
            f"The feature in data row {names.index('') + 1} has no name. Name it, or leave its "
            f"line out with {option('skip_rows')}."
        )
    turned = RawTable({}, marks=table.marks, remarks=table.remarks)
    names = list(distinct(names, options, turned.remarks))
    for name in filter(None, (lookup(name, columns) for name in options.ignore)):
        turned.left_out.append(name)
        columns.pop(name, None)
    notes = [name for name, column in columns.items() if not _holds_numbers(column)]
    if notes and len(notes) <= len(columns) / 2:
        turned.remarks.append(f"Left out columns that hold no numbers: {listing(notes)}.")
        columns = {name: column for name, column in columns.items() if name not in set(notes)}
    if not columns:
        raise InputError("There is no column of samples beside the feature names.")
    turned.side[_SAMPLES], turned.roles["id"] = Text.of(columns), _SAMPLES
    if all(isinstance(column, Text) for column in columns.values()):  # some row may hold labels
        by_feature = zip(*map(cells_of, columns.values()), strict=True)
        turned.columns = dict(zip(names, map(Text.of, by_feature), strict=True))
        return turned
    parser = ColumnParser(options, table.marks, turned.remarks)
    samples = [parser.typed(name, column, "numeric") for name, column in columns.items()]
    # Among thousands of genes one is called MAX, and one has a value near the mean.
    totals = {row: word for row, word in summary_words(table).items() if "total" in word.lower()}
    check_no_totals(table, samples, totals)
    turned.matrix, turned.matrix_names = np.stack(samples), names
    return turned


def _holds_numbers(column: Column) -> bool:
    if not isinstance(column, Text):
        return column.dtype.kind != "O"
    texts = [text for text in column.levels[:200] if text.strip().lower() not in MISSING]
    return 2 * sum(is_number(text.strip()) for text in texts) >= len(texts)


def join_labels(table: RawTable, labels: RawTable, options: ReadOptions) -> None:
    """Add the columns of `labels` to the side of `table`, and drop the samples that have none."""
    given = {**labels.side, **labels.columns}
    written = {name: cells_of(column) for name, column in given.items()}
    key, other_key = _keys(table, written, options)
    ids = cells_of(table.column(key))
    if other_key in ids:  # the file has no header: its first line is a sample
        written = {f"x{j}": [name, *cells] for j, (name, cells) in enumerate(written.items())}
        other_key = f"x{list(given).index(other_key)}"
        given = {name: Text.of(cells) for name, cells in written.items()}
    row_of = _rows_by_id(written, other_key)
    unlabelled = [name for name in ids if name not in row_of]
    known = set(ids)
    unused = [name for name in row_of if name not in known]
    if len(unlabelled) > len(ids) / 2 and (unused or len(unlabelled) == len(ids)):
        turned = not options.features_in_rows and any(name in row_of for name in table.columns)
        raise InputError(
            f"{len(unlabelled):,} of {counted(len(ids), 'ID')} in {key!r} are not in the labels "
            f"file: {listing(unlabelled)}. Its unmatched IDs are {listing(unused)}. "
            + (
                f"They head the table's columns, so pass {option('features_in_rows', True)}."
                if turned
                else f"Spell the IDs alike, or name their column with {option('id')}."
            )
        )
    if unlabelled:
        table.unlabelled = True
        table.keep_rows(np.array([name in row_of for name in ids]))
        table.remarks.append(
            f"Left out {counted(len(unlabelled), 'sample')} that the labels file lacks: "
            f"{listing(unlabelled, 20)}."
        )
    if unused:
        table.remarks.append(
            f"The table lacks {counted(len(unused), 'sample')} of the labels file: "
            f"{listing(unused, 20)}."
        )
    rows = np.array([row_of[name] for name in ids if name in row_of])
    added = [name for name in given if name not in (key, other_key, labels.roles.get("id"))]
    table.side |= {name: given[name][rows] for name in added}
    table.roles["id"] = key
    table.roles.pop("target", None)
    if len(added) == 1:
        table.roles["target"] = added[0]
    table.remarks += [f"In the labels file: {remark}" for remark in labels.remarks]


def _keys(table: RawTable, labels: dict[str, list[str]], options: ReadOptions) -> tuple[str, str]:
    """The ID column of the table and that of the labels: the pair with the most IDs in common."""
    own = [*table.side, *table.columns]
    ours = [table.roles.get("id"), *(name for name in labels if name in table.columns), *own[:1]]
    ours += list(table.columns)[:1]
    theirs = [name for name in labels if name != lookup(options.target or "", labels)]
    if options.id:
        wanted = find(options.id, [*own, *(n for n in labels if n not in own)], "ID column")
        ours = [name] if (name := lookup(wanted, own)) else ours
        theirs = [name] if (name := lookup(wanted, labels)) else theirs
    if table.matrix is not None and "id" not in table.roles and not options.id:
        ours = []
    ids = {name: cells_of(table.column(name)) for name in ours if name}
    pairs = [
        (name, other)
        for name in ids
        for other in theirs
        if options.id
        or not (_numbers_rows(name, ids[name]) and _numbers_rows(other, labels[other]))
    ]
    if not pairs:
        raise InputError(
            "Labels are joined by sample ID, never by position, so both files need a column of "
            f"IDs. Name it with {option('id')}."
        )
    return max(pairs, key=lambda pair: len(set(ids[pair[0]]) & set(labels[pair[1]])))


def _numbers_rows(name: str, cells: list[str]) -> bool:
    """Whether a column is only the row numbers that pandas and R write."""
    counts = [list(map(str, range(first, first + len(cells)))) for first in (0, 1)]
    return name.startswith(("row names", "__index")) and cells in counts


def _rows_by_id(written: dict[str, list[str]], key: str) -> dict[str, int]:
    row_of: dict[str, int] = {}
    for row, name in enumerate(written[key]):
        first = row_of.setdefault(name, row) if name else row
        if first != row and any(cells[first] != cells[row] for cells in written.values()):
            raise InputError(
                f"The ID {name!r} comes more than once in the labels file, with different "
                "values. Keep one row for each sample."
            )
    return row_of
