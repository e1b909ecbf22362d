"""ARFF, Weka's format: dense and sparse rows, dates, strings, row weights and comments."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from featrank import _budgets as budgets
from featrank._errors import InputError, listing
from featrank._options.reading import ReadOptions, option
from featrank._text import counted
from featrank.io._limits import check_cells
from featrank.io._source import Content
from featrank.io.text import _dates
from featrank.io.text._table import Column, RawTable, distinct

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TOKEN = re.compile(rf"""\s*+(?:({_QUOTED})|([,{{}}])|(%.*)|([^\s,{{}}%'"][^\s,{{}}%]*+)|(\S))""")
_NOT_PLAIN = re.compile(r"""['"%{}\s]""")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[0-3][0-7]{2}|.)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_PART = re.compile(r"'([^']*)'|([A-Za-z])\2*|.")
_DATE_FIELDS = {
    **{"yy": "%y", "y": "%Y", "MMM": "%b", "MMMM": "%B", "M": "%m", "d": "%d", "D": "%j"},
    **{"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "EEEE": "%A", "E": "%a"},
    **{"Z": "%z", "X": "%z", "z": "%Z"},
}
_WEIGHTS = "instance weights"


class _Sign(str):
    """A comma, a brace or the missing value, as opposed to a quoted text that looks like one."""


_SIGN_OF: dict[str, str] = {sign: _Sign(sign) for sign in ",{}?"}
_COMMA, _OPEN, _CLOSE, _MISSING = _SIGN_OF.values()


class _LineError(Exception):
    """What is wrong with the line being read."""


@dataclass
class _Attribute:
    name: str
    kind: str  # numeric, nominal, string or date
    levels: dict[str, int] = field(default_factory=dict)
    pattern: str | None = None
    rows: list[int] = field(default_factory=list)  # of the values, in a file with sparse rows
    values: list[Any] = field(default_factory=list)

    def parse(self, cell: str) -> Any:
        """A float, a level's code or a moment."""
        if self.kind == "numeric":
            try:
                return np.nan if cell == "?" else float(cell.replace("_", "?"))
            except ValueError:
                raise _LineError(f"{self.name!r} is numeric, but holds {cell[:40]!r}") from None
        if self.kind == "date":
            return None if cell == "?" else self._moment(cell)
        if cell is _MISSING:
            return -1
        if self.kind == "string":
            return self.levels.setdefault(cell, len(self.levels))
        if cell not in self.levels:
            raise _LineError(
                f"{cell[:40]!r} is not among the values declared for {self.name!r}: "
                f"{listing(self.levels)}"
            )
        return self.levels[cell]

    def _moment(self, cell: str) -> Any:
        day_first, month_first = _dates.readings(cell)
        if self.pattern:
            day_first = month_first = _dates.by_pattern(cell, self.pattern)
        if day_first is None or day_first != month_first:
            raise _LineError(f"{cell[:40]!r} does not fit the date format of {self.name!r}")
        return day_first

    def column(self, n_rows: int, sparse: bool) -> Column:
        """All the values. A cell that a sparse row leaves out is 0, or the first level."""
        dtype: Any = {"numeric": float, "date": "datetime64[us]"}.get(self.kind, np.int32)
        values = np.array(self.values, dtype=dtype)
        if len(values) < n_rows:
            absent = self.kind == "string" or (self.kind == "nominal" and not self.levels)
            stored, values = values, np.full(n_rows, -1 if absent else 0, dtype=dtype)
            values[self.rows] = stored
        if self.kind in ("nominal", "string"):
            return pd.Categorical.from_codes(values, list(self.levels))
        if sparse and self.kind == "numeric":
            return pd.arrays.SparseArray(values, fill_value=0.0)
        return values


def read_arff(content: Content, options: ReadOptions) -> RawTable:
    lines = re.split(r"\r\n?|\n", content.utf8(options.encoding).decode())
    number = 0

    def numbered() -> Iterator[str]:
        nonlocal number
        for number, line in enumerate(lines, 1):  # noqa: B007
            if (text := line.strip()) and not text.startswith("%"):
                yield text

    remaining = numbered()
    try:
        attributes = _header(remaining, options)
        weights, any_sparse = _body(remaining, attributes)
    except _LineError as error:
        raise InputError(f"ARFF line {number}: {error}.") from None
    sparse = any_sparse and len(weights) * len(attributes) > budgets.DENSE_ARFF_CELLS
    check_cells(len(weights), sum(not sparse or a.kind != "numeric" for a in attributes))
    table = RawTable({})
    names = distinct([attribute.name for attribute in attributes], options, table.remarks)
    for name, attribute in zip(names, attributes, strict=True):
        table.columns[name] = attribute.column(len(weights), sparse)
    table.roles["target"] = names[-1]
    if any(weight != 1 for weight in weights):
        table.side[_WEIGHTS], table.roles["weight"] = np.array(weights), _WEIGHTS
    return table


def _tokens(line: str) -> list[str]:
    tokens: list[str] = []
    for quoted, sign, comment, word, other in _TOKEN.findall(line):
        if other:
            raise _LineError("a quote is not closed")
        if quoted:
            tokens.append(_ESCAPE.sub(_unescaped, quoted[1:-1]))
        elif not comment:
            tokens.append(_SIGN_OF.get(sign or word, word))
    return tokens


def _unescaped(found: re.Match[str]) -> str:
    code = found[1]
    if len(code) == 1:
        return _ESCAPES.get(code, code)
    point = int(code[1:], 16) if code[0] == "u" else int(code, 8)
    return found[0] if 0xD800 <= point <= 0xDFFF else chr(point)


def _groups(tokens: Sequence[str]) -> list[list[str]]:
    """The tokens between commas."""
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token is _COMMA:
            groups.append([])
        elif token is _OPEN or token is _CLOSE:
            raise _LineError(f"{token!r} is out of place; a value that holds it needs quotes")
        else:
            groups[-1].append(token)
    return groups


def _joined(group: list[str]) -> str:
    return group[0] if len(group) == 1 else " ".join(group)


def _header(lines: Iterator[str], options: ReadOptions) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    seen = set()
    for line in lines:
        if line.lower().startswith("@relation"):
            continue
        keyword, *rest = _tokens(line)
        if keyword.lower() == "@data":
            if rest or not attributes:
                raise _LineError("@data must stand alone, after at least one @attribute")
            return attributes
        if keyword.lower() != "@attribute":
            raise _LineError(f"expected @relation, @attribute or @data, but found {line[:40]!r}")
        if len(rest) < 2 or not rest[0] or isinstance(rest[0], _Sign):
            raise _LineError("@attribute needs a name and a type")
        if rest[0] in seen and not options.rename_duplicates:
            raise _LineError(
                f"the name {rest[0]!r} is a duplicate. Rename it, or pass "
                f"{option('rename_duplicates', True)}"
            )
        seen.add(rest[0])
        attributes.append(_attribute(rest[0], rest[1:], lines))
    raise _LineError("the file ends before @data")


def _attribute(name: str, tokens: list[str], lines: Iterator[str]) -> _Attribute:
    if tokens[0] is _OPEN:
        while tokens[-1] is not _CLOSE:  # a long list may go on over several lines
            line = next(lines, "@")
            if line.startswith("@"):
                raise _LineError(f"the list of values of {name!r} does not end with '}}'")
            tokens += _tokens(line)
        groups = [group for group in _groups(tokens[1:-1]) if group]
        levels = groups[0] if len(groups) == 1 else map(_joined, groups)
        codes = {str(level): code for code, level in enumerate(dict.fromkeys(levels))}
        return _Attribute(name, "nominal", codes)
    kind = tokens[0].lower()
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric")
    if kind == "string":
        return _Attribute(name, kind)
    if kind == "date":
        pattern = _DATE_PART.sub(_date_field, " ".join(tokens[1:]))
        return _Attribute(name, kind, pattern=pattern or None)
    if kind == "relational":
        raise _LineError(f"{name!r} is relational. Flatten it to one value a cell first")
    raise _LineError(
        f"{name!r} has the unknown type {tokens[0][:40]!r}. Use numeric, string, date or a list "
        "of values in braces, and put quotes around a name with spaces"
    )


def _date_field(part: re.Match[str]) -> str:
    """A part of a Java date pattern as its `strptime` counterpart."""
    if not part[2]:
        return (part[1] or part[0][0]).replace("%", "%%")
    if part[2] not in _DATE_FIELDS:
        raise _LineError(f"the date format has the unknown field {part[0]!r}")
    return _DATE_FIELDS.get(part[0], _DATE_FIELDS[part[2]])


def _body(lines: Iterator[str], attributes: list[_Attribute]) -> tuple[list[float], bool]:
    """Fill the attributes. Returns each row's weight, and whether any row was sparse."""
    weights: list[float] = []
    any_sparse = False
    for row, line in enumerate(lines):
        weight, is_sparse = 1.0, False
        cells = line.split(",")
        if len(cells) == len(attributes) and not _NOT_PLAIN.search(line):
            cells = [_MISSING if cell == "?" else cell for cell in cells]
        else:
            tokens, weight = _without_weight(_tokens(line))
            is_sparse = tokens[0] is _OPEN
            cells = tokens if is_sparse else _dense_cells(tokens, len(attributes))
        if is_sparse and not any_sparse:
            any_sparse = True
            for attribute in attributes:
                attribute.rows = list(range(row))
        pairs = _sparse_cells(cells, attributes) if is_sparse else zip(attributes, cells)  # noqa: B905
        for attribute, cell in pairs:
            attribute.values.append(attribute.parse(cell))
            if any_sparse:
                attribute.rows.append(row)
        weights.append(weight)
    if not weights:
        raise _LineError("there are no rows of data after @data")
    return weights, any_sparse


def _without_weight(tokens: list[str]) -> tuple[list[str], float]:
    if len(tokens) < 4 or tokens[-3] is not _OPEN or tokens[-1] is not _CLOSE:
        return tokens, 1.0
    weight = _Attribute("the weight", "numeric").parse(tokens[-2])
    if not 0 <= weight < np.inf:
        raise _LineError(f"a weight must be a number of 0 or more, not {tokens[-2]!r}")
    return tokens[:-3], weight


def _dense_cells(tokens: list[str], width: int) -> list[str]:
    groups = [group for group in _groups(tokens) if group]
    if len(groups) == width:
        return [_joined(group) for group in groups]
    cells = [cell for group in groups for cell in group]  # spaces and tabs also separate
    if len(cells) != width or (len(groups) > 1 and not all(_groups(tokens)[:-1])):
        raise _LineError(
            f"found {counted(len(groups) if len(groups) > 1 else len(cells), 'value')} for "
            f"{counted(width, 'attribute')}. Write ? for a missing value"
        )
    return cells


def _sparse_cells(tokens: list[str], attributes: list[_Attribute]) -> list[tuple[_Attribute, str]]:
    if tokens[-1] is _COMMA:
        tokens = tokens[:-1]
    if tokens[-1] is not _CLOSE:
        raise _LineError("a sparse row must end with '}'")
    cells: dict[int, str] = {}
    for index, *value in filter(None, _groups(tokens[1:-1])):
        if not (value and index.isdecimal() and len(index) < 12 and int(index) < len(attributes)):
            raise _LineError(
                f"a sparse entry needs an index from 0 to {len(attributes) - 1} and a value, "
                f"not {' '.join([index, *value])[:40]!r}"
            )
        if int(index) in cells:
            raise _LineError(f"the sparse index {index} comes twice")
        cells[int(index)] = _joined(value)
    return [(attributes[index], cell) for index, cell in cells.items()]
