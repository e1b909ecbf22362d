"""What every format's reader returns, and the handling of column names."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from featrank._errors import InputError, listing, suggest
from featrank._options.reading import ReadOptions, option
from featrank._text import counted
from featrank.io.text._numbers import NumberMarks
from featrank.io.writing import unguarded

_PADDING = " \t\r\n\0\u200b\ufeff\u3000\u2009"
ROW_NAMES = ("", "Unnamed: 0")  # how R and pandas head the row names
USUAL_TARGETS = ("class", "target", "label")


@dataclass(frozen=True)
class Text:
    """A column of text whose kind is still open: cell i is `levels[codes[i]]`."""

    codes: np.ndarray
    levels: list[str]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Text:
        seen: dict[str, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in cells]
        return cls(np.array(codes, dtype=np.int32), list(seen))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Text:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Text(codes, [self.levels[code] for code in used.tolist()])


Column = Any  # a Text, a NumPy array or a pandas extension array


@dataclass
class RawTable:
    """Named columns on their way from a file to `Loaded`."""

    columns: dict[str, Column]  # features, unless given another role
    side: dict[str, Column] = field(default_factory=dict)  # may take a role; never features
    matrix: Any = None  # features in one dense or sparse matrix ...
    matrix_names: Sequence[str] = ()  # ... and their names
    roles: dict[str, str] = field(default_factory=dict)  # the column for "target", "id", ...
    marks: NumberMarks = field(default_factory=NumberMarks)
    rows: Callable[[], Iterable[Any]] | None = None  # of text or a sheet, as they are written
    remarks: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # ignored columns that are already gone
    unlabelled: bool = False  # rows were left out for lack of a target

    @property
    def n_rows(self) -> int:
        if self.matrix is not None:
            return self.matrix.shape[0]
        return len(next(iter((self.columns or self.side).values()), ()))

    def column(self, name: str) -> Column:
        return self.side[name] if name in self.side else self.columns[name]

    def keep_rows(self, keep: np.ndarray) -> None:
        """Keep the rows that a mask or an array of positions picks."""
        self.columns = {name: column[keep] for name, column in self.columns.items()}
        self.side = {name: column[keep] for name, column in self.side.items()}
        if self.matrix is not None:
            self.matrix = self.matrix[keep]


def tidy(text: str) -> str:
    """`text` without padding, and with one spelling for spaces and accents."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
    return unguarded(text.strip(_PADDING))


def tidied(texts: Sequence[str]) -> list[str]:
    """Each of `texts` made tidy. One look at them all shows that most lists need nothing."""
    joined = "\n".join(["", *texts, ""])
    plain = joined.isascii() and joined.count("\n") == len(texts) + 1
    if plain and not any(sign in joined for sign in ("\n ", " \n", "\n'", "\t", "\r", "\0")):
        return list(texts)
    return [tidy(text) for text in texts]


def spelled(cell: object) -> str:
    """A typed cell as a person would write it: 7 and not 7.0, and '' if it is missing."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(".0")


def as_text(column: Column) -> Text:
    """Any column as text."""
    if isinstance(column, Text):
        return column
    codes, levels = pd.factorize(column, use_na_sentinel=False)
    return Text(codes, [spelled(level) for level in levels])


def cells_of(column: Column) -> list[str]:
    """Every cell of a column as tidy text."""
    text = as_text(column)
    levels = tidied(text.levels)
    return [levels[code] for code in text.codes.tolist()]


def is_blank(column: Column) -> np.ndarray:
    """Which cells hold nothing."""
    if isinstance(column, Text):
        return np.array([not level.strip() for level in column.levels], dtype=bool)[column.codes]
    return np.asarray(pd.isna(column))


def named(names: Sequence[str], columns: Sequence[Column], options: ReadOptions) -> RawTable:
    """A table from a header and its columns. An unnamed first column holds the row names."""
    table = RawTable({})
    kept: list[tuple[str, Column]] = []
    unnamed = []
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if not name and is_blank(column).all():
            continue
        if name in ROW_NAMES and not kept and not table.side and _could_name_rows(column):
            key = "row names" if "row names" not in names else "row names (unnamed column)"
            table.side[key], table.roles["id"] = column, key
            continue
        if not name:
            unnamed.append(name := f"x{position}")
        kept.append((name, column))
    if unnamed:
        table.remarks.append(f"Columns without a name are called {listing(unnamed)}.")
    unique = distinct([name for name, _ in kept], options, table.remarks)
    table.columns = dict(zip(unique, (column for _, column in kept), strict=True))
    return table


def _could_name_rows(column: Column) -> bool:
    if isinstance(column, np.ndarray) and column.dtype.kind == "f":
        return not (np.nan_to_num(column) % 1).any()
    return True


def distinct(names: Sequence[str], options: ReadOptions, remarks: list[str]) -> Sequence[str]:
    """`names`, which may repeat only if the options allow numbering them."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if not options.rename_duplicates:
        raise InputError(
            f"Duplicate names: {listing(repeated)} {'is' if len(repeated) == 1 else 'are each'} "
            f"used more than once. Rename them, or pass {option('rename_duplicates', True)} to "
            f"number the repeats. If the names are on another line, give it in {option('header')}."
        )
    remarks.append(
        f"Numbered the repeats of {counted(len(repeated), 'name')}: {listing(repeated)}."
    )
    uses: Counter[str] = Counter()
    numbered = []
    for name in names:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return numbered


def folded(name: str) -> str:
    """The form in which names are compared when no name matches exactly."""
    return tidy(name).casefold()


def lookup(wanted: str, names: Collection[str]) -> str | None:
    """The name that `wanted` means, perhaps in another letter case, or None."""
    if wanted in names:
        return wanted
    key = folded(wanted)
    matches = [name for name in names if name.strip().casefold() == key]
    if len(matches) > 1:
        raise InputError(f"{wanted!r} could mean any of {listing(matches)}. Use the exact name.")
    return matches[0] if matches else None


def find(wanted: str, names: Collection[str], what: str) -> str:
    """Like `lookup`, but a name that is not there is an error."""
    name = lookup(wanted, names)
    if name is None:
        near = suggest(wanted, list(names)[:100_000])
        if len(names) == 1 and what.endswith("column"):
            near = f" The columns were not told apart; name the separator with {option('sep')}."
        raise InputError(f"There is no {what} {wanted!r}.{near} There are: {listing(names, 12)}.")
    return name
