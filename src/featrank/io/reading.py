"""From a file to features and a target."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from featrank._docstrings import takes
from featrank._errors import InputError, check_keywords
from featrank._options import names_of
from featrank._options.reading import ReadOptions, Source, option
from featrank._text import inert
from featrank.io._omics import join_labels, transposed
from featrank.io._roles import assign_roles
from featrank.io._source import Content, name_of, opened
from featrank.io.formats._arff import read_arff
from featrank.io.formats._arrow import read_feather, read_parquet
from featrank.io.formats._delimited import read_delimited
from featrank.io.formats._matrices import read_h5ad, read_mat, read_npz, read_svmlight
from featrank.io.formats._sheets import read_sheet
from featrank.io.loaded import Loaded, ReadWarning, shortened
from featrank.io.text._other_rows import drop_other_rows
from featrank.io.text._table import RawTable

if TYPE_CHECKING:
    from featrank._parallel import Runner

_READERS: dict[str, Callable[[Content, ReadOptions], RawTable]] = {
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


@takes(ReadOptions)
def read(source: Source, target: str | None = None, **options: Any) -> tuple[Any, pd.Series]:
    """The features `X` and the target `y` of a file.

    Anything that is skipped, coerced or not returned, such as row weights, is reported in one
    `featrank.io.ReadWarning`. `read_table` returns it all.

    Parameters
    ----------
    source : path, "-" or open file
        CSV or TSV, Excel, ODS, Parquet, Feather, ARFF, svmlight, .mat, .npz or .h5ad, compressed
        or not. "-" is standard input. URLs are not fetched.

    Returns
    -------
    X : pandas.DataFrame
        The features. Very wide sparse input is a table with `.matrix` and `.names`.
    y : pandas.Series
        The target.

    Examples
    --------
    >>> import io
    >>> from featrank import read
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
    if loaded.covariates is not None:
        unreturned += ("The covariates are not in X; read_table(...).covariates has them.",)
    if lines := shortened(unreturned + loaded.remarks):
        warnings.warn(f"{inert(loaded.name)}: " + "\n".join(lines), ReadWarning, stacklevel=2)
    return loaded.X, loaded.y


@takes(ReadOptions)
def read_table(source: Source, target: str | None = None, **options: Any) -> Loaded:
    """Read a table, with its ID, group and weight columns and a note on what was read.

    Parameters
    ----------
    source : path, "-" or open file
        CSV or TSV, Excel, ODS, Parquet, Feather, ARFF, svmlight, .mat, .npz or .h5ad, compressed
        or not. "-" is standard input. URLs are not fetched.

    Returns
    -------
    featrank.io.Loaded
        The features, the target, the columns with other roles, and the note.

    Raises
    ------
    InputError
        If the file cannot be read, or could be read in more than one way. The message names the
        cause and the option that settles it.

    Examples
    --------
    >>> import io
    >>> from featrank import read_table
    >>> loaded = read_table(io.StringIO("ward,dose,class\\nA,2,ill\\nB,3,well"), group="ward")
    >>> list(loaded.X), loaded.groups.tolist()
    (['dose'], ['A', 'B'])
    """
    check_keywords(options, names_of(ReadOptions))
    return open_table(source, ReadOptions(target=target, **options))


def open_table(source: Source, options: ReadOptions, runner: Runner | None = None) -> Loaded:
    """The one way in. With a `runner`, the features stay on disk if the file allows that."""
    if runner is not None and isinstance(source, str | os.PathLike):
        from featrank.io.ondisk import left_on_disk

        if loaded := left_on_disk(Path(source).expanduser(), options, runner):
            return loaded
    table = _parsed(source, options)
    if options.features_in_rows and table.matrix is None:
        table = transposed(table, options)
    if options.labels is not None:
        of_labels = ReadOptions(target=options.target, encoding=options.encoding, purpose="labels")
        try:
            label_table = _parsed(options.labels, of_labels)
        except InputError as error:
            raise InputError(f"In the labels file: {error}") from error
        join_labels(table, label_table, options)
        options = replace(options, id=None)
    return assign_roles(table, options, name_of(source))


def _parsed(source: Source, options: ReadOptions) -> RawTable:
    read_as = ""
    try:
        content = opened(source, options)
        read_as = f" as {content.format}"
        with content.stream:
            for name in options.given:
                if content.format not in _ONLY_FOR.get(name, _READERS):
                    raise InputError(f"{option(name)} does not apply to {content.format} files.")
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
