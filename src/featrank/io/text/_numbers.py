"""Numbers as people write them: decimal commas, thousands separators, currencies, percentages."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from featrank._errors import InputError
from featrank._options.reading import option

_MARKERS = (
    *(
        "",
        "?",
        "NA",
        "N/A",
        "N.A.",
        "NaN",
        "-NaN",
        "NULL",
        "<NA>",
        "\\N",
        "#N/A",
        "#NA",
        "#N/A N/A",
    ),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"),
    *("#NV", "#WERT!", "#ZAHL!", "#BEZUG!", "#VALEUR!", "#¡DIV/0!", "#¡VALOR!", "#N/D", "Err:502"),
)
# What stands for a missing cell in a column of any kind. Na, Nan and Nat are labels.
MISSING = frozenset({*_MARKERS, *map(str.lower, _MARKERS), "N/a", "Null", "NaT"})
# These are labels among labels, and missing only among numbers, dates or booleans. Lower case.
NO_VALUE = MISSING | {"nat", "none", "missing", ".", "..", "-", "--", "–", "—"}

_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF)"
_DRESSED = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[+-]?) ?(?:{_CURRENCY} ?)?(?P<late_sign>[+-]?)"
    rf"(?P<digits>[\d.,][\d.,' ]*?)(?P<exponent>[eE][+-]?\d+)?"
    rf" ?(?:(?P<percent>%)|{_CURRENCY})?(?(open)\)|(?P<last_sign>-)?)"
)
_GROUPED = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}(?:([{other}' ])\d{{3}})(?:\2\d{{3}})*"
        rf"|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:[{mark}](\d*))?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN_SIGNS = str.maketrans("−–’\u2009\xa0\u202f．，－", "--'   .,-")
_SEPARATORS = str.maketrans("", "", ".,' ")
_LONGEST = 60

NumberReadings = tuple[float | None, float | None]


@dataclass(frozen=True)
class NumberMarks:
    """The decimal mark to assume for 1.234 and for 1,234 when their column gives no clue."""

    for_point: str | None = "."
    for_comma: str | None = None
    only: str | None = None  # the mark that the caller named

    @classmethod
    def judged(
        cls, columns: Sequence[Sequence[str]], decimal: str | None, sep: str = ""
    ) -> NumberMarks:
        """What the top of some of a file's columns, and its separator, say about its mark."""
        if decimal:
            return cls(decimal, decimal, decimal)
        marked = {cell for cells in columns for cell in cells if "." in cell or "," in cell}
        seen = evidence(map(readings, marked))
        if seen == {","}:
            return cls(None if sep == "," else ",", ",")
        if seen == {"."} or (not seen and sep == ","):
            return cls(".", ".")
        doubtful = seen or sep == ";" or any(map(_could_be_counts, columns))
        return cls(None if doubtful else ".", None)


def _could_be_counts(cells: Sequence[str]) -> bool:
    """Whether 1.234 stands beside 567, as it does if the point separates thousands."""
    hundreds = any(len(cell) == 3 and cell.isdigit() for cell in cells)
    return hundreds and any(map(_EITHER_WAY.fullmatch, cells))


def readings(text: str) -> NumberReadings:
    """The value of `text` with a decimal point and with a decimal comma; None where it has none."""
    if "," not in text and "_" not in text:
        try:
            value = float(text)
        except ValueError:
            pass
        else:
            if "." not in text:
                return value, value
            either = text[-4:-3] == "." and _EITHER_WAY.fullmatch(text)
            return value, float(text.replace(".", "")) if either else None
    if len(text) > _LONGEST:
        return None, None
    found = _DRESSED.fullmatch(text if text.isascii() else text.translate(_PLAIN_SIGNS))
    if not found:
        return None, None
    return _value(found, "."), _value(found, ",")


def _value(found: re.Match[str], mark: str) -> float | None:
    parts = _GROUPED[mark].fullmatch(found["digits"])
    signs = "".join(filter(None, found.group("open", "sign", "late_sign", "last_sign")))
    if not parts or not (parts[1] or parts[3]) or len(signs) > 1:
        return None
    power = int((found["exponent"] or "e0")[1:]) - (2 if found["percent"] else 0)
    value = float(f"{parts[1].translate(_SEPARATORS)}.{parts[3] or ''}e{power}")
    return -value if signs in ("-", "(") else value


def is_number(text: str) -> bool:
    return readings(text) != (None, None) and text.lower() not in MISSING


def evidence(pairs: Iterable[NumberReadings]) -> set[str]:
    """The decimal marks that some cell can only be read with."""
    return {
        "." if comma is None else ","
        for point, comma in pairs
        if (point is None) != (comma is None)
    }


def is_ambiguous(pair: NumberReadings) -> bool:
    point, comma = pair
    return point is not None and comma is not None and abs(point - comma) > 0


def settle(
    name: str, texts: list[str], pairs: list[NumberReadings], marks: NumberMarks
) -> list[float | None]:
    """One value for each text of a column, or None. Refuses to guess what 1,234 means."""
    if marks.only:
        return [pair[marks.only == ","] for pair in pairs]
    seen = evidence(pairs)
    own = seen.pop() if len(seen) == 1 else None
    if own:
        return [pair[own == ","] for pair in pairs]
    values = []
    for text, pair in zip(texts, pairs, strict=True):
        mark: str | None = "," if pair[0] is None else "."
        if is_ambiguous(pair):
            mark = None if seen else marks.for_comma if "," in text else marks.for_point
        if mark is None:
            raise InputError(
                f"Column {name!r} holds {text!r}, which could be {pair[0]:g} or {pair[1]:g}. "
                f"Name the decimal mark: {option('decimal', '.')} or {option('decimal', ',')}."
            )
        values.append(pair[mark == ","])
    return values
