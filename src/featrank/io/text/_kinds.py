"""Giving each column its kind: numeric, boolean, date or nominal.

The work is done once for each distinct text of a column, not once for each cell.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featrank._errors import InputError, listing
from featrank._options.reading import ReadOptions, kind_option, option
from featrank._text import counted
from featrank.io.text import _dates, _numbers
from featrank.io.text._numbers import MISSING, NO_VALUE, NumberMarks
from featrank.io.text._table import Column, Text, as_text, tidied

_SAMPLE = 200  # distinct texts that are tried before the whole column is
_FEW = 0.2  # the share of cells that can count as strays whatever they hold
_MOST_CODES = 25  # whole numbers that can be the names of categories, like chromosomes
_MANY_VALUES = 10
_FEW_LABELS = 6
_MOST_LABELS = 10_000  # more are IDs or free text, whose spellings are not compared
_BOUND = re.compile(r"[<>≤≥]=? ?[+-]?[\d.,]+(?:[eE][+-]?\d+)?")
_WITH_UNIT = re.compile(r"([+-]?[\d.,]+) ?([^\W\d_]{1,10}(?:/\w{1,5})?|°[CF]?)")
_DIGIT = re.compile(r"\d")
_ZERO_PADDED = re.compile(r"0\d+")
_FRACTION = re.compile(r"\d[.,]\d")
_TRUTHS = {"true": True, "false": False}


class ColumnParser:
    """Turns the columns of one file into arrays, and keeps remarks on what it had to assume."""

    def __init__(self, options: ReadOptions, marks: NumberMarks, remarks: list[str]) -> None:
        self.options, self.marks, self.remarks = options, marks, remarks
        markers = [marker.strip() for marker in options.missing]
        cases = (str, str.lower, str.upper, str.title, str.capitalize)
        self.missing = MISSING | {case(marker) for marker in markers for case in cases}
        self.no_value = NO_VALUE | self.missing
        values = (
            comma if point is None else point for point, comma in map(_numbers.readings, markers)
        )
        self.codes = [value for value in values if value is not None]
        self._known: dict[tuple[str, ...], pd.Categorical | None] = {}

    def typed(self, name: str, column: Column, kind: str | None = None) -> Column:
        """`column` as an array of the given kind, or of the kind that its cells suggest."""
        if not isinstance(column, Text):
            column = self._without_codes(column)
            fits = {"numeric": "iuf", "date": "M"}.get(kind or "", "")
            if kind is None or column.dtype.kind in fits:
                return column
            if kind in ("nominal", "text") and isinstance(column, pd.Categorical):
                return column
            if kind == "numeric" and column.dtype.kind in "bM":
                return _as_numbers(column)
            if kind == "numeric":
                column = as_text(column)
            elif kind == "nominal":
                return pd.Categorical(column)
        column = as_text(column)
        if kind is None and len(column.levels) <= _FEW_LABELS:
            # The columns of a wide table, such as genotypes, mostly hold the same few words.
            key = tuple(column.levels)
            if key not in self._known:
                self._known[key] = self._plain_words(column.levels)
            if (words := self._known[key]) is not None:
                codes = words.codes[column.codes]
                return pd.Categorical.from_codes(codes, dtype=words.dtype, validate=False)
        cells = Text(column.codes, tidied(column.levels))
        if kind == "text":
            return _categories(cells, frozenset({""}))
        if kind == "nominal":
            return _categories(cells, self.missing)
        found = self._ordered(name, cells, kind)
        if found is not None:
            return self._without_codes(found)
        return _categories(self._in_one_spelling(name, cells), self.missing)

    def _plain_words(self, texts: list[str]) -> pd.Categorical | None:
        """`texts` as categories, if they are that in whatever numbers they occur."""
        cells = Text(np.arange(len(texts)), tidied(texts))
        if any(map(_DIGIT.search, texts)) or _has_variants(cells.levels):
            return None
        return _categories(cells, self.missing) if self._ordered("", cells, None) is None else None

    def target(self, name: str, column: Column, kind: str | None = None) -> Column:
        """A target: numbers if it plainly holds numbers, and otherwise its labels as written."""
        if kind or not isinstance(column, Text):
            return self.typed(name, column, kind)
        cells = Text(column.codes, tidied(column.levels))
        texts = [text for text in cells.levels if text not in self.missing]
        numbers = [text for text in texts if _numbers.is_number(text)]
        if len(numbers) == len(texts):
            plain = not any(map(_ZERO_PADDED.fullmatch, texts))
        else:
            measured = len(numbers) > _MOST_CODES or any(map(_FRACTION.search, numbers))
            plain = measured and len(numbers) > max(len(texts) / 2, 5)
        if plain or all(text.lower() in _TRUTHS for text in texts):
            return self.typed(name, column)
        codes = all(text.isupper() for text in texts) and any(len(text) == 2 for text in texts)
        for marker in ["null", "NA"] if codes else ["null"]:
            if marker in cells.levels and marker not in self.options.missing:
                raise InputError(
                    f"In the target {name!r}, {marker!r} could be a class like {listing(texts, 2)} "
                    f"or a missing label. Pass {kind_option(name, 'text')} to keep it, or "
                    f"{option('missing', marker)} to leave its rows out."
                )
        return _categories(self._in_one_spelling(name, cells), self.missing)

    def _without_codes(self, column: Column) -> Column:
        """`column` without the values that the caller said stand for missing."""
        if self.options.missing and isinstance(column, pd.Categorical):
            return column.remove_categories(
                [level for level in column.categories if str(level) in self.options.missing]
            )
        if self.codes and column.dtype.kind in "iuf":
            coded = np.isin(column, self.codes)
            return np.where(coded, np.nan, column) if coded.any() else column
        return column

    def _ordered(self, name: str, cells: Text, kind: str | None) -> Column | None:
        """The column as booleans, numbers or dates, or None if it holds labels."""
        if (
            not kind
            and len(cells.levels) > _SAMPLE
            and self._are_names(cells)
            and not self.options.date_format
        ):
            return None
        present = [text.lower() not in self.no_value for text in cells.levels]
        texts = [text for text, held in zip(cells.levels, present, strict=True) if held]
        if not texts:
            labels = not kind and any(text not in self.missing for text in cells.levels)
            return None if labels else np.full(len(cells), np.nan)
        truths = len(texts) < _SAMPLE and all(text.lower() in _TRUTHS for text in texts)
        sample = texts[:: 1 + len(texts) // _SAMPLE]
        if not (kind or truths or any(map(_DIGIT.search, sample))):
            return None
        # From here on a missing cell has the code len(texts).
        codes = np.where(present, np.cumsum(present) - 1, len(texts))[cells.codes]
        held = Text(codes, texts)
        if truths and kind != "date":
            values = np.array([_TRUTHS[text.lower()] for text in texts] + [False])[codes]
            absent = codes == len(texts)
            flags = pd.arrays.BooleanArray(values, absent) if absent.any() else values
            return _as_numbers(flags) if kind else flags
        found = None if kind == "numeric" else self._dates(name, held, sample, forced=bool(kind))
        if found is None and kind != "date":
            found = self._numbers(name, held, sample, forced=bool(kind))
        if found is None and kind:
            raise InputError(
                f"Column {name!r} cannot be read as {kind}: it holds {listing(texts, 3)}."
                + (f" Give its pattern in {option('date_format')}." if kind == "date" else "")
            )
        return found

    @staticmethod
    def _are_names(cells: Text) -> bool:
        """A quick look at a column of many texts, such as IDs, that shows no value among them."""
        codes = cells.codes[:: 1 + len(cells) // _SAMPLE].tolist()
        texts = [cells.levels[code] for code in codes] + cells.levels[:_SAMPLE]
        return not any(
            _WITH_UNIT.fullmatch(text)
            or ":" in text
            or _numbers.is_number(text)
            or any(_dates.readings(text))
            for text in texts
        )

    def _numbers(self, name: str, cells: Text, sample: list[str], forced: bool) -> Column | None:
        texts = cells.levels
        if self.marks.for_point == "." and "_" not in "".join(texts):
            with suppress(ValueError):  # the usual case, without a look at each text
                return whole_if_possible(np.array([*map(float, texts), np.nan])[cells.codes])
        clocks = [text for text in sample if ":" in text]
        if len(clocks) > (1 - _FEW) * len(sample) and _share(_dates.seconds_of, clocks) == 1:
            values = [_dates.seconds_of(text) for text in texts]
            return self._spread(name, cells, values, "times")
        unit = _unit_of(sample) if forced or len(texts) > _MANY_VALUES else None
        if unit:
            texts = [text.removesuffix(unit).rstrip() for text in texts]
            self.remarks.append(f"Column {name!r} is read as numbers, without the unit {unit!r}.")
        elif not forced and sum(map(_numbers.is_number, sample)) < _FEW * len(sample):
            # Few of the distinct texts are numbers, yet they may fill most of the cells.
            commonest = texts[np.bincount(cells.codes)[: len(texts)].argmax()]
            if not _numbers.is_number(commonest):
                return None
        pairs = [_numbers.readings(text) for text in texts]
        numbers = [point if point is not None else comma for point, comma in pairs]
        if not (forced or unit or self._mostly_numbers(name, cells, numbers)):
            return None
        values = _numbers.settle(name, texts, pairs, self.marks)
        if all(value is None for value in values):
            return None
        if self.marks.for_comma != "," and not self.marks.only:
            odd = (t for t, (point, comma) in zip(texts, pairs, strict=True) if comma and not point)
            if text := next(odd, None):
                self.remarks.append(f"Column {name!r} is read with a decimal comma ({text!r}).")
        return self._spread(name, cells, values, "numbers")

    def _mostly_numbers(self, name: str, cells: Text, numbers: list[float | None]) -> bool:
        """Whether a column holds numbers with strays, and not labels of which some are digits."""
        strays = [i for i, number in enumerate(numbers) if number is None]
        if len(strays) in (0, len(numbers)):
            return not strays
        counts = np.bincount(cells.codes)[: len(numbers)]
        words = [i for i in strays if not _BOUND.fullmatch(cells.levels[i])]
        n_values, n_numbers = len(numbers) - len(strays), counts.sum() - counts[strays].sum()
        share = counts[words].sum() / counts.sum()
        coded = (
            n_values <= _MOST_CODES
            and n_numbers >= 3 * n_values
            and all(number is None or number % 1 == 0 for number in numbers)
        )
        if coded:  # 0, 1, 2, 3+ or 1 to 22, X, Y
            odd = strays if n_values < 5 else words
            numeric = counts[odd].sum() <= max(2, 0.02 * counts.sum()) and share < 0.5
        else:
            few_words = len(words) <= 3 and (n_values > _MANY_VALUES or share < 0.5)
            fractions = share < 0.5 and any(number and number % 1 for number in numbers)
            numeric = share <= _FEW or few_words or fractions
        if not numeric and n_numbers >= _FEW * counts.sum():
            self.remarks.append(
                f"Column {name!r} mixes numbers with text "
                f"({listing((cells.levels[i] for i in strays), 3)}) and is read as nominal; "
                f"{kind_option(name, 'numeric')} reads the text as missing."
            )
        return bool(numeric)

    def _dates(self, name: str, cells: Text, sample: list[str], forced: bool) -> Column | None:
        texts, order = cells.levels, self.options.date_format
        if order and "%" in order and _share(lambda t: _dates.by_pattern(t, order), sample) >= 0.5:
            moments = [_dates.by_pattern(text, order) for text in texts]
            return self._spread(name, cells, moments, "dates")
        if forced and all(len(text) == 8 and text.isdigit() for text in sample):
            texts = [f"{text[:4]}-{text[4:6]}-{text[6:]}" for text in texts]
        elif not forced and not _mostly_dates(sample):
            return None
        moments = _dates.settle(name, texts, [_dates.readings(text) for text in texts], order)
        if not any(moments):
            return None
        if short := next(filter(_dates.has_short_year, sample), None):
            first = _dates.FIRST_SHORT_YEAR
            self.remarks.append(
                f"Column {name!r} has two-digit years ({short!r}), "
                f"which are read as {first} to {first + 99}."
            )
        return self._spread(name, cells, moments, "dates")

    def _spread(self, name: str, cells: Text, values: Sequence[Any], what: str) -> np.ndarray:
        """A value for each cell from a value for each text. Texts without one are reported."""
        strays = [i for i, value in enumerate(values) if value is None]
        if strays:
            rows = np.flatnonzero(np.isin(cells.codes, strays))
            self.remarks.append(
                f"Column {name!r} holds {what}, so {counted(len(rows), 'other cell')} became "
                f"missing: {listing((cells.levels[i] for i in strays), 3)} "
                f"(first in data row {rows[0] + 1})."
            )
        if what == "dates":
            return pd.array([*values, None], dtype="datetime64[us]").to_numpy()[cells.codes]
        return whole_if_possible(np.array([*values, None], dtype=float)[cells.codes])

    def _in_one_spelling(self, name: str, cells: Text) -> Text:
        """Join Yes, YES and "yes.". Short codes stay apart: AA, Aa and aa are three genotypes."""
        if len(cells.levels) > _MOST_LABELS or not _has_variants(set(cells.levels)):
            return cells
        counts = np.bincount(cells.codes, minlength=len(cells.levels))
        spellings: dict[str, dict[str, int]] = defaultdict(dict)
        for text, count in zip(cells.levels, counts, strict=True):
            if text not in self.missing:
                uses = spellings[_bare(text).lower()]
                uses[text] = uses.get(text, 0) + count
        clashes = {key: uses for key, uses in spellings.items() if len(uses) > 1}
        if not clashes:
            return cells
        shown = listing(next(iter(clashes.values())), 3)
        cased = [forms for uses in clashes.values() if len(forms := set(map(_bare, uses))) > 1]
        if not all(_is_word(text) for forms in cased for text in forms):
            self.remarks.append(f"Column {name!r} has labels that differ only in case: {shown}.")
            return cells
        self.remarks.append(
            f"Column {name!r} has spellings such as {shown}, which are read as one label; "
            f"{kind_option(name, 'nominal')} keeps them apart."
        )
        usual = {key: max(sorted(uses), key=uses.__getitem__) for key, uses in clashes.items()}
        return Text(cells.codes, [usual.get(_bare(text).lower(), text) for text in cells.levels])


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Floats as integers, if all of them are."""
    whole = (np.abs(values) < 2**53).all() and (values == np.rint(values)).all()
    return values.astype(np.int64) if whole else values


def _as_numbers(column: Column) -> np.ndarray:
    if column.dtype.kind == "M":
        return (column - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    return pd.array(column).to_numpy(dtype=float, na_value=np.nan)


def _bare(text: str) -> str:
    """`text` without a final full stop, and with full-width letters as ordinary ones."""
    return unicodedata.normalize("NFKC", text.removesuffix(".") if len(text) > 2 else text)


def _has_variants(texts: Collection[str]) -> bool:
    return len({_bare(text).lower() for text in texts}) < len(texts)


def _is_word(text: str) -> bool:
    letters = {letter for letter in text.lower() if letter.isalpha()}
    usual_case = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    return usual_case and (len(letters) > 2 or text.lower() in ("no", "ja", "ok", "off", "on"))


def _share(read: Callable[[str], object], texts: list[str]) -> float:
    return sum(read(text) is not None for text in texts) / len(texts)


def _mostly_dates(texts: list[str]) -> bool:
    n_others, allowed = 0, max(min(3, len(texts) // 2), 0.3 * len(texts))
    for text in texts:
        n_others += not any(_dates.readings(text))
        if n_others > allowed:
            return False
    return True


def _unit_of(texts: list[str]) -> str | None:
    """The one unit that follows most of the numbers, as in '12.5 kg'."""
    units = [found[2] for found in map(_WITH_UNIT.fullmatch, texts) if found]
    return units[0] if len(set(units)) == 1 and len(units) > (1 - _FEW) * len(texts) else None


def _categories(cells: Text, missing: frozenset[str]) -> pd.Categorical:
    texts = np.array(cells.levels, dtype=object)
    texts[list(map(missing.__contains__, cells.levels))] = None
    codes, labels = pd.factorize(texts)
    # Arrow sorts half a million IDs several times faster than Python.
    order = pc.sort_indices(pa.array(labels, pa.large_string())).to_numpy().astype(np.intp)
    position = np.full(len(labels) + 1, -1)
    position[order] = np.arange(len(labels))
    return pd.Categorical.from_codes(position[codes][cells.codes], labels[order], validate=False)
