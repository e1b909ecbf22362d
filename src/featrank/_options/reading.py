"""What a caller may say about a file, and how messages name those options."""

import os
from dataclasses import dataclass, field
from typing import IO, Any, Literal

from featrank._errors import InputError, check_choice, check_count
from featrank._options import flag, names_of

Source = str | os.PathLike[str] | IO[Any]

_KINDS = ("numeric", "nominal", "date", "text")
_FORMATS = ("csv", "excel", "parquet", "feather", "arff", "svmlight", "mat", "npz", "h5ad")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(kw_only=True)
class ReadOptions:
    """How to read a file.

    Parameters
    ----------
    target : str, optional
        The column to predict. By default, one named class, target or label.
        That must be the first or the last, unless the format has a target of its own. Column names
        may be given in any letter case.
    ignore : str or list of str, optional
        Columns to leave out, which may be listed with commas.
    id : str, optional
        The column that names the rows.
    group : str, optional
        Rows that share this column's value belong together, as pairs or a donor's cells do.
    adjust : str or list of str, optional
        Covariates, which may be listed with commas.
    weight : str, optional
        The column of row weights.
    kinds : dict, optional
        Read a column as numeric, nominal, date or text.
        It maps names to kinds: `{"zip": "nominal"}`. Text is nominal with only empty cells missing,
        so that "NA" can be a label.
    labels : path or open file, optional
        A second file that holds the target, joined by sample ID.
    features_in_rows : bool, default=False
        Rows are features and columns are samples.
    sheet : str or int, optional
        A workbook's sheet, by name or by number from 1.
    header : int, optional
        The line of column names, counted from 1, or 0 if there is none.
    skip_rows : int or list of int, optional
        Lines to leave out, counted from 1. The last that holds anything is -1.
    missing : str, number or list of them, optional
        More values that stand for a missing cell, such as -999.
    sep : str, optional
        The separator of cells: one character, or tab.
    decimal : str, optional
        The decimal mark: a point or a comma.
    encoding : str, optional
        The text encoding, such as shift-jis.
    date_format : str, optional
        day-first, month-first, or a pattern such as %d.%m.%Y.
    rename_duplicates : bool, default=False
        Number the columns that share a name, which are otherwise refused.
    input_format : str, optional
        csv, excel, parquet, feather, arff, svmlight, mat, npz or h5ad.
        It is needed only if neither the content nor the name shows the format.
    """

    target: str | None = flag(None, str, "COLUMN", "--target", "-t")
    ignore: Any = flag(None, list[str], "COLUMN")
    id: str | None = flag(None, str, "COLUMN")
    group: str | None = flag(None, str, "COLUMN")
    adjust: Any = flag(None, list[str], "COLUMN")
    weight: str | None = flag(None, str, "COLUMN")
    kinds: Any = flag(None, list[str], "COLUMN=KIND", "--kind")
    labels: Source | None = flag(None, str, "PATH")
    features_in_rows: bool = flag(False, bool)
    sheet: str | int | None = flag(None, str, "NAME")
    header: int | None = flag(None, int, "LINE")
    skip_rows: Any = flag(None, list[str], "2,5-7")
    missing: Any = flag(None, list[str], "TEXT")
    sep: str | None = flag(None, str, "CHAR")
    decimal: str | None = flag(None, str, "CHAR")
    encoding: str | None = flag(None, str, "NAME")
    date_format: str | None = flag(None, str, "FORMAT")
    rename_duplicates: bool = flag(False, bool)
    input_format: str | None = flag(None, str, "FORMAT")
    # Features have their target elsewhere, and labels are kept as they are written.
    purpose: Literal["table", "features", "labels"] = field(default="table", repr=False)

    def __post_init__(self) -> None:
        for role in ("target", "id", "group", "weight"):
            if (column := getattr(self, role)) is not None:
                setattr(self, role, str(column))
        self.ignore = tuple(map(str, _several(self.ignore)))
        self.adjust = tuple(map(str, _several(self.adjust)))
        self.missing = tuple(map(str, _several(self.missing)))
        self.skip_rows = _several(self.skip_rows)
        self.kinds = {str(name): kind for name, kind in (self.kinds or {}).items()}
        for kind in self.kinds.values():
            check_choice("kind", kind, _KINDS)
        if self.input_format is not None:
            check_choice("input format", self.input_format, _FORMATS)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')} must be '.' or ',', not {self.decimal!r}.")
        if self.date_format is not None and "%" not in self.date_format:
            check_choice("date format", self.date_format, ("day-first", "month-first"))
        if self.header is not None:
            check_count("header", self.header, least=0)
        if not all(isinstance(line, int) and line for line in self.skip_rows):
            raise InputError(
                f"{option('skip_rows')} takes line numbers: 1 is the first, -1 the last."
            )
        if self.sep is not None:
            self.sep = sep = _SEPARATOR_NAMES.get(self.sep, self.sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise InputError(f"{option('sep')} must be one character or 'tab', not {sep!r}.")

    @property
    def given(self) -> list[str]:
        """The options that differ from their defaults."""
        usual = ReadOptions()
        return [name for name in names_of(self) if getattr(self, name) != getattr(usual, name)]

    @property
    def first_is_id(self) -> bool:
        """Whether the first column is to be kept as it is written."""
        return self.features_in_rows or self.labels is not None


def _several(values: Any) -> tuple[Any, ...]:
    if values is None:
        return ()
    return (values,) if isinstance(values, str | int | float) else tuple(values)


def option(name: str, value: object = None) -> str:
    """An option in both spellings, for a message: 'header=2 (--header 2)'."""
    flag = "--" + name.replace("_", "-").replace("kinds", "kind")
    if value is None:
        return f"{name}= ({flag})"
    if value is True:
        return f"{name}=True ({flag})"
    if isinstance(value, list):
        return f"{name}={value} ({' '.join(f'{flag} {item}' for item in value)})"
    typed = repr(value) if isinstance(value, str) and not value.isalnum() else value
    return f"{name}={value!r} ({flag} {typed})"


def kind_option(column: str, kind: str) -> str:
    """The option that forces the kind of `column`, in both spellings."""
    return f"kinds={{{column!r}: {kind!r}}} (--kind {f'{column}={kind}'!r})"
