"""From a file to features and a target."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from featrank._errors import InputError
from featrank._text import inert
from featrank.io._omics import join_labels, transposed
from featrank.io._options import Format, Kind, Options, Source, option
from featrank.io._roles import assign_roles
from featrank.io._source import Content, name_of, opened
from featrank.io._table import RawTable
from featrank.io.formats._arff import read_arff
from featrank.io.formats._arrow import read_feather, read_parquet
from featrank.io.formats._delimited import read_delimited
from featrank.io.formats._matrices import read_h5ad, read_mat, read_npz, read_svmlight
from featrank.io.formats._sheets import read_sheet
from featrank.io.loaded import Loaded, ReadWarning, shortened
from featrank.io.text._other_rows import drop_other_rows

_READERS: dict[str, Callable[[Content, Options], RawTable]] = {
    "csv": read_delimited,
    "excel": read_sheet,
    "parquet": read_parquet,
    "feather": read_feather,
    "arff": read_arff,
    "svmlight": read_svmlight,
    "mat": read_mat,
    "npz": read_npz,
    "h5ad": read_h5ad,
}
_ONLY_FOR = {
    "sheet": {"excel"},
    "sep": {"csv"},
    "header": {"csv", "excel"},
    "skip_rows": {"csv", "excel"},
    "features_in_rows": _READERS.keys() - {"svmlight"},
}


def read(source: Source, target: str | None = None, **options: Any) -> tuple[Any, pd.Series]:
    """The features `X` and the target `y` of a file.

    It takes the options of `read_table`. Anything that is skipped, coerced or not returned, such
    as row weights, is reported in one `ReadWarning`.

    Examples
    --------
    >>> import io
    >>> X, y = read(io.StringIO("dose;outcome\\n0,5;ill\\n1,25;well"), target="outcome")
    >>> X["dose"].tolist(), y.tolist()
    ([0.5, 1.25], ['ill', 'well'])
    """
    loaded = read_table(source, target, **options)
    unreturned = tuple(
        f"The row {part} ({column.name!r}) are not in X or y; read_table(...).{part} has them."
        for part, column in (("weights", loaded.weights), ("groups", loaded.groups))
        if column is not None
    )
    if lines := shortened(unreturned + loaded.remarks):
        warnings.warn(f"{inert(loaded.name)}: " + "\n".join(lines), ReadWarning, stacklevel=2)
    return loaded.X, loaded.y


def read_table(
    source: Source,
    target: str | None = None,
    *,
    ignore: str | Iterable[str] | None = None,
    kinds: Mapping[str, Kind] | None = None,
    id: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    labels: Source | None = None,
    features_in_rows: bool = False,
    sheet: str | int | None = None,
    encoding: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    skip_rows: int | Iterable[int] | None = None,
    missing: str | float | Iterable[str | float] | None = None,
    date_format: str | None = None,
    rename_duplicates: bool = False,
    input_format: Format | None = None,
) -> Loaded:
    """Read a table, with its ID, group and weight columns and a note on what was read.

    Parameters
    ----------
    source : path, "-" or open file
        CSV or TSV, Excel, ODS, Parquet, Feather, ARFF, svmlight, .mat, .npz or .h5ad, compressed
        or not. "-" is standard input. URLs are not fetched.
    target : str, optional
        The column to predict. By default the format's own target, or else a first or last column
        called class, target or label. Column names may be given in any letter case.
    ignore : str or list of str, optional
        Columns to leave out.
    kinds : dict, optional
        Column name to "numeric", "date", "nominal" or "text". Text is nominal with only empty
        cells missing, so that "NA" can be a label.
    id, group, weight : str, optional
        The columns that name the rows, tie related rows together, and weight the rows.
    labels : path or open file, optional
        A second table that holds the target. It is joined by sample ID.
    features_in_rows : bool
        The first column names the features, and the header names the samples.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    encoding, sep, decimal : str, optional
        The text encoding, the separator and the decimal mark, if they are not found.
    header : int, optional
        The line with the column names, counted from 1, or 0 if there is none.
    skip_rows : int or list of int, optional
        Lines to leave out, counted from 1. The last line that holds anything is -1.
    missing : str, number or list of them, optional
        More values that stand for a missing cell, such as -999.
    date_format : str, optional
        "day-first", "month-first" or a `strptime` pattern.
    rename_duplicates : bool
        Call a second "a" "a (2)". By default duplicate names are refused.
    input_format : str, optional
        The format, if neither the content nor the name shows it.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way. The message names the
        cause and the option that settles it.
    """
    options = Options(
        target=_name(target),
        ignore=tuple(map(str, _several(ignore))),
        kinds={str(name): kind for name, kind in (kinds or {}).items()},
        id=_name(id),
        group=_name(group),
        weight=_name(weight),
        sheet=sheet,
        encoding=encoding,
        sep=sep,
        decimal=decimal,
        header=header,
        skip_rows=_several(skip_rows),
        missing=tuple(map(str, _several(missing))),
        date_format=date_format,
        rename_duplicates=rename_duplicates,
        features_in_rows=features_in_rows,
        input_format=input_format,
        first_is_id=features_in_rows or labels is not None,
    )
    table = _parsed(source, options)
    if features_in_rows and table.matrix is None:
        table = transposed(table, options)
    if labels is not None:
        about_labels = Options(options.target, encoding=encoding, all_text=True)
        try:
            label_table = _parsed(labels, about_labels)
        except InputError as error:
            raise InputError(f"In the labels file: {error}") from error
        join_labels(table, label_table, options)
        options = replace(options, id=None)
    return assign_roles(table, options, name_of(source))


def _name(column: object) -> str | None:
    return None if column is None else str(column)


def _several(values: Any) -> tuple[Any, ...]:
    if values is None:
        return ()
    return (values,) if isinstance(values, str | int | float) else tuple(values)


def _parsed(source: Source, options: Options) -> RawTable:
    read_as = ""
    try:
        content = opened(source, options)
        read_as = f" as {content.format}"
        with content.stream:
            _check_options_apply(options, content.format)
            table = _READERS[content.format](content, options)
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        # A dozen libraries have as many errors for a damaged file, and a panic in calamine's
        # Rust is not even an Exception.
        reason = getattr(error, "strerror", None) or str(error)[:200] or type(error).__name__
        raise InputError(f"Cannot read {name_of(source)!r}{read_as}: {inert(reason)}") from error
    if table.rows and table.n_rows:
        drop_other_rows(table)
    if not table.n_rows:
        raise InputError("There are no rows of data.")
    return table


def _check_options_apply(options: Options, kind: str) -> None:
    for name, kinds in _ONLY_FOR.items():
        if kind not in kinds and getattr(options, name) != getattr(Options, name):
            raise InputError(f"{option(name)} does not apply to {kind} files.")
