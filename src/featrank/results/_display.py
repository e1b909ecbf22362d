"""Tables for reading: in a terminal and in a notebook."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

from featrank._text import inert

if TYPE_CHECKING:
    import pandas as pd

_LONGEST_NAME = 48


class TextColumn(NamedTuple):
    title: str
    cells: list[str]
    numeric: bool


def shorten(text: str, most: int) -> str:
    """`text` without its middle if it is too long, as names often differ only at the end."""
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail - 1]}…{text[-tail:]}"


def spell_numbers(values: Sequence[float]) -> list[str]:
    """A column of numbers, with the same decimals throughout. Missing ones are blank."""
    finite = [value for value in values if math.isfinite(value)]
    largest = max(map(abs, finite), default=0)
    if all(value == round(value) for value in finite):
        decimals = 0
    elif largest > 1 and all(2 * value == round(2 * value) for value in finite):
        decimals = 1  # shared ranks
    else:
        decimals = 1 if largest >= 100 else 2 if largest >= 10 else 3

    def spell(value: float) -> str:
        if math.isnan(value):
            return ""
        if abs(value) >= 1e12 or 0 < abs(value) < 10**-decimals:
            return f"{value:.1e}" if abs(value) > 1e-300 else "0"
        return f"{value + 0:.{decimals}f}"

    return [spell(value) for value in values]


def columns_of(frame: pd.DataFrame) -> list[TextColumn]:
    """A frame as text. An index of labels comes first, and columns with no text are left out."""
    import pandas as pd

    found = [(title, cells.tolist()) for title, cells in frame.items()]
    if frame.index.dtype.kind not in "iu" or frame.index.name is not None:
        found.insert(0, (frame.index.name or "", frame.index.tolist()))
    columns = []
    for title, values in found:
        values = [math.nan if value is None or value is pd.NA else value for value in values]
        numeric = all(isinstance(value, Real) and not isinstance(value, bool) for value in values)
        cells = spell_numbers(values) if numeric else [_spell(value) for value in values]
        if title == "feature":
            cells = [shorten(cell, _LONGEST_NAME) for cell in cells]
        if any(cells):
            columns.append(TextColumn(inert(title), cells, numeric))
    return columns


def _spell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_spell, value))
    if isinstance(value, Real) and not isinstance(value, Integral):
        return spell_numbers([float(value)])[0]
    return inert(value)


def text_table(frame: pd.DataFrame) -> list[str]:
    """Aligned lines, in which wide characters count double."""
    from rich.cells import cell_len

    padded = []
    for title, cells, numeric in columns_of(frame):
        widths = [len(cell) if cell.isascii() else cell_len(cell) for cell in (title, *cells)]
        widest = max(widths)
        gaps = [" " * (widest - width) for width in widths]
        pairs = zip(gaps, (title, *cells), strict=True)
        padded.append([gap + cell if numeric else cell + gap for gap, cell in pairs])
    return ["  ".join(row).rstrip() for row in zip(*padded, strict=True)]


def html_text(text: str) -> str:
    """Text for a notebook. Each $ gets an element of its own, or MathJax would typeset $x$."""
    return escape(inert(text)).replace("$", "<span>$</span>")


def html_table(frame: pd.DataFrame) -> str:
    def cell(tag: str, text: str, numeric: bool) -> str:
        return (
            f'<{tag} style="text-align:{"right" if numeric else "left"}">{html_text(text)}</{tag}>'
        )

    columns = columns_of(frame)
    head = "".join(cell("th", column.title, column.numeric) for column in columns)
    cells = ([cell("td", text, column.numeric) for text in column.cells] for column in columns)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
