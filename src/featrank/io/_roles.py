"""Giving the columns of a table their roles: features, target, ID, group, covariates and weight."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from featrank import _budgets as budgets
from featrank._errors import InputError, listing
from featrank._options.reading import ReadOptions, option
from featrank._text import counted
from featrank.io.loaded import Loaded
from featrank.io.text._kinds import ColumnParser, whole_if_possible
from featrank.io.text._other_rows import check_no_totals, summary_words
from featrank.io.text._table import USUAL_TARGETS, Column, RawTable, Text, find, lookup

_COVARIATE = "covariate"  # there may be several, so the role has a number too
_UNLABELLED = (
    "Some rows of the file have no target and are left out, so arrays and index pairs no "
    "longer match its rows. Name columns of the file instead, and give cv as a number."
)


def assign_roles(table: RawTable, options: ReadOptions, name: str) -> Loaded:
    """`table` with every column given its role and its kind."""
    names = dict.fromkeys([*table.side, *table.columns, *table.matrix_names])
    roles = roles_of(table, names, options)
    ignored = ignored_of(table, names, options)
    kinds = {find(wanted, names, "column"): kind for wanted, kind in options.kinds.items()}
    if options.purpose == "features" and (own := roles.pop("target", None)):
        ignored.add(own)
        table.remarks.append(f"Left out {own!r}, the file's own target.")
    for role, column in list(roles.items()):
        if column in ignored and (role == "target" or getattr(options, role, True)):
            raise InputError(
                f"{column!r} is the {role.split()[0]} column, so it cannot be ignored."
            )
        if column in ignored:
            del roles[role]
    words = summary_words(table, exempt=kinds) if table.rows else {}
    leaving = ignored | set(roles.values())
    _lift_from_matrix(table, leaving, set(kinds), bool(options.missing))
    parser = ColumnParser(options, table.marks, table.remarks)
    parts = {
        role: _part(parser, role, column, table.column(column), kinds.get(column))
        for role, column in roles.items()
    }
    features = {
        column: parser.typed(column, cells, kinds.get(column))
        for column, cells in table.columns.items()
        if column not in leaving
    }
    check_no_totals(table, [*features.values(), *[parts[r] for r in parts if r == "target"]], words)
    table.columns, table.side = features, parts
    if "target" in roles:
        _drop_unlabelled(table, roles["target"])
    _check_parts(table.side, roles)
    series = {role: pd.Series(cells, name=roles[role]) for role, cells in table.side.items()}
    covariates = [cells for role, cells in series.items() if role.startswith(_COVARIATE)]
    return Loaded(
        _features(table),
        series.get("target"),
        groups=series.get("group"),
        weights=series.get("weight"),
        covariates=pd.concat(covariates, axis=1) if covariates else None,
        ids=series.get("id"),
        name=name,
        remarks=tuple(table.remarks),
        row_doubt=_UNLABELLED * table.unlabelled,
    )


def ignored_of(table: RawTable, names: dict[str, None], options: ReadOptions) -> set[str]:
    """The columns to leave out."""
    return {
        find(name, names, "column to ignore called")
        for name in _listed(options.ignore, dict.fromkeys([*names, *table.left_out]))
        if not lookup(name, table.left_out)
    }


def _listed(texts: tuple[str, ...], names: dict[str, None]) -> Iterator[str]:
    """Text that names no column may be several names with commas between."""
    for text in texts:
        yield from [text] if lookup(text, names) else map(str.strip, text.split(","))


def roles_of(table: RawTable, names: dict[str, None], options: ReadOptions) -> dict[str, str]:
    """The column of each role: the one that the caller named, or else the format's own."""
    given = {
        role: find(wanted, names, f"{role} column")
        for role in ("target", "id", "group", "weight")
        if (wanted := getattr(options, role)) is not None
    }
    for number, wanted in enumerate(_listed(options.adjust, names)):
        given[f"{_COVARIATE} {number}"] = find(wanted, names, "covariate called")
    roles = {r: c for r, c in table.roles.items() if c not in given.values()} | given
    if "target" not in roles and options.purpose != "features":
        # In the middle of a table, "class" is as likely a passenger's as the outcome.
        features = [*table.columns, *table.matrix_names]
        likely = {*table.side, *features[:1], *features[-1:]}
        usual = [name for name in likely if name.lower() in USUAL_TARGETS]
        if len(usual) != 1:
            choices = [name for name in table.side if name not in roles.values()] or list(names)
            last = f" The last is {choices[-1]!r}." if len(choices) > 12 else ""
            raise InputError(
                f"Name the target column with {option('target')}. "
                f"The columns are {listing(choices, 12)}.{last}"
            )
        roles["target"] = usual[0]
    for role, column in roles.items():
        if role != "target" and column == roles.get("target"):
            raise InputError(
                f"{column!r} cannot be both the target and the {role.split()[0]} column."
            )
    return roles


def _lift_from_matrix(table: RawTable, leaving: set[str], forced: set[str], recode: bool) -> None:
    """Take the columns that are not plain numeric features out of the table's matrix."""
    if table.matrix is None:
        return
    matrix, names = table.matrix, table.matrix_names
    is_dense = isinstance(matrix, np.ndarray)
    if is_dense and (recode or forced - table.side.keys()):
        table.columns, table.matrix = dict(zip(names, matrix.T, strict=True)), None
        return
    if recode or forced - leaving:
        raise InputError(
            f"The features of a sparse file are numbers; {option('missing')} and a forced kind "
            "do not apply to them."
        )
    lifted = [j for j, name in enumerate(names) if name in leaving]
    for j in lifted:
        cells = matrix[:, j] if is_dense else matrix[:, [j]].toarray()[:, 0]
        table.side.setdefault(names[j], whole_if_possible(cells))
    if lifted:
        table.matrix = matrix[:, np.delete(np.arange(len(names)), lifted)]
        table.matrix_names = [name for name in names if name not in leaving]


def _part(parser: ColumnParser, role: str, name: str, column: Column, kind: str | None) -> Column:
    if role == "target":
        column = parser.target(name, column, kind)
    elif role == "weight":
        column = parser.typed(name, column, "numeric")
    elif role.startswith(_COVARIATE):
        column = parser.typed(name, column, kind)
    elif kind or isinstance(column, Text):
        column = parser.typed(name, column, kind or "text")
    return column.to_dense() if isinstance(column, pd.arrays.SparseArray) else column


def _drop_unlabelled(table: RawTable, target: str) -> None:
    absent = np.asarray(pd.isna(table.side["target"]))
    if absent.all():
        raise InputError(f"No row has a value in the target column {target!r}.")
    if not absent.any():
        return
    table.remarks.append(
        f"Left out {counted(absent.sum(), 'row')} with no value for {target!r} "
        f"(first: data row {absent.argmax() + 1})."
    )
    table.keep_rows(~absent)
    table.unlabelled = True
    y = table.side["target"]
    if y.dtype.kind in "bf":  # the gaps were all that kept it from a plainer type
        table.side["target"] = np.asarray(y, bool) if y.dtype.kind == "b" else whole_if_possible(y)


def _check_parts(parts: dict[str, Column], roles: dict[str, str]) -> None:
    if "weight" in parts:
        wrong = ~(np.isfinite(parts["weight"]) & (parts["weight"] >= 0))
        if wrong.any():
            raise InputError(
                f"The weight column {roles['weight']!r} must hold a number of 0 or more in every "
                f"row, but data row {wrong.argmax() + 1} has {parts['weight'][wrong][0]}."
            )
    if "group" in parts and (absent := np.asarray(pd.isna(parts["group"]))).any():
        raise InputError(
            f"The group column {roles['group']!r} is empty in {counted(absent.sum(), 'row')} "
            f"(first: data row {absent.argmax() + 1}). Give every row a group."
        )


def _frame(columns: dict[str, Column]) -> pd.DataFrame:
    """Like `pd.DataFrame(columns)`, which takes longer than parsing when there are thousands."""
    alike: dict[np.dtype, list[str]] = defaultdict(list)
    others = {}
    for name, column in columns.items():
        if isinstance(column, np.ndarray):
            alike[column.dtype].append(name)
        else:
            others[name] = column
    if len(columns) - len(others) < budgets.FRAMED_IN_BULK:
        return pd.DataFrame(columns)
    blocks = [
        pd.DataFrame(np.array([columns[name] for name in names]).T, columns=names, copy=False)
        for names in alike.values()
    ]
    if others:
        blocks.append(pd.DataFrame(others, copy=False))
    return blocks[0] if len(blocks) == 1 else pd.concat(blocks, axis=1)[list(columns)]


def _features(table: RawTable) -> Any:
    matrix, names = table.matrix, table.matrix_names
    if not (table.columns if matrix is None else names):
        raise InputError(
            "There are no feature columns beside the target. If the columns were not told apart, "
            f"name the separator with {option('sep')}."
        )
    if matrix is None:
        return _frame(table.columns)
    if isinstance(matrix, np.ndarray):
        return pd.DataFrame(matrix, columns=names, copy=False)
    if len(names) > budgets.FRAMED_SPARSE_COLUMNS:
        from featrank._data.tables import SparseTable

        return SparseTable(matrix, names)
    matrix.sum_duplicates()
    frame = pd.DataFrame.sparse.from_spmatrix(matrix, columns=names)
    if frame.iloc[:, 0].dtype.fill_value == 0:
        return frame
    # pandas 3 takes the absent cells of a float matrix for missing ones.
    stored = {name: column.array for name, column in frame.items()}
    return pd.DataFrame(
        {
            name: pd.arrays.SparseArray(cells.sp_values, cells.sp_index, fill_value=0.0)
            for name, cells in stored.items()
        }
    )
