"""What a caller may say about a file, and how messages name those options."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import IO, Any, Literal, get_args

from featrank._errors import InputError, check_choice, check_count

Source = str | os.PathLike[str] | IO[Any]
Kind = Literal["numeric", "nominal", "date", "text"]
Format = Literal["csv", "excel", "parquet", "feather", "arff", "svmlight", "mat", "npz", "h5ad"]

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class Options:
    """The keywords of `read_table`, which documents them."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    id: str | None = None
    group: str | None = None
    weight: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    sep: str | None = None
    decimal: str | None = None
    header: int | None = None
    skip_rows: tuple[int, ...] = ()
    missing: tuple[str, ...] = ()
    date_format: str | None = None
    rename_duplicates: bool = False
    features_in_rows: bool = False
    input_format: Format | None = None
    # Set by the reader itself:
    first_is_id: bool = False  # keep the first column as it is written
    all_text: bool = False  # keep every column as it is written

    def __post_init__(self) -> None:
        for kind in self.kinds.values():
            check_choice("kind", kind, get_args(Kind))
        if self.input_format is not None:
            check_choice("input format", self.input_format, get_args(Format))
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
            sep = _SEPARATOR_NAMES.get(self.sep, self.sep)
            if len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0':
                raise InputError(f"{option('sep')} must be one character or 'tab', not {sep!r}.")
            object.__setattr__(self, "sep", sep)


def option(name: str, value: object = None) -> str:
    """An option in both spellings, for a message: 'header=2 (--header 2)'."""
    flag = "--" + name.replace("_", "-")
    if value is None:
        return f"{name}= ({flag})"
    if value is True:
        return f"{name}=True ({flag})"
    if isinstance(value, list):
        return f"{name}={value} ({' '.join(f'{flag} {item}' for item in value)})"
    typed = repr(value) if isinstance(value, str) and not value.isalnum() else value
    return f"{name}={value!r} ({flag} {typed})"


def kind_option(column: str, kind: Kind) -> str:
    """The option that forces the kind of `column`, in both spellings."""
    return f"kinds={{{column!r}: {kind!r}}} (--kind {f'{column}={kind}'!r})"
