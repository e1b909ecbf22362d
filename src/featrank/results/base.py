"""What every result has: its record, a table, a readable form, a plot and a saved form.

Subclasses repeat the decorator, and define `to_frame` and `summary`. Fields hold numbers, text,
lists, tuples, dicts, arrays, DataFrames or other dataclasses of `featrank.results`.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from featrank._docstrings import entries, set_section
from featrank._errors import check_count
from featrank._order import best_first
from featrank._text import counted, inert
from featrank._version import __version__
from featrank.results._display import html_table, html_text, text_table

if TYPE_CHECKING:
    from os import PathLike

    import numpy as np
    import pandas as pd
    from matplotlib.axes import Axes

_GLANCE = 10  # rows that a result shows of itself


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """What every result has. It is plain frozen data, and so can be saved.

    Attributes
    ----------
    settings : dict
        The method, its options, the shape of the table and the seed.
    notes : tuple of str
        What limited or changed the answer.
    version : str
        The version of featrank that made it.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> rank(*load_iris(return_X_y=True)).settings["n_rows"]
    150
    """

    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    version: str = __version__

    def __init_subclass__(cls) -> None:
        if own := entries(cls, "Attributes"):
            set_section(cls, "Attributes", (own | entries(Result, "Attributes")).values())

    def to_frame(self) -> pd.DataFrame:
        """The result's main table."""
        raise NotImplementedError

    def summary(self) -> list[str]:
        """The answer in a few plain sentences."""
        raise NotImplementedError

    def head(self, n: int = _GLANCE) -> pd.DataFrame:
        """The first `n` rows of the main table. A result with many builds only those."""
        return self.to_frame().head(n)

    def tables(self, n: int | None) -> dict[str, pd.DataFrame]:
        """What to show under the summary, by caption, with at most `n` rows each if `n` is given.

        An index of labels shows as the first column.
        """
        return {"": self.to_frame() if n is None else self.head(n)}

    def plot(self, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the result on `ax`, or on a new figure. `kind` picks among a result's plots."""
        from featrank.plots import plot

        return plot(self, ax, **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result as JSON, for `featrank.load`."""
        from featrank.results.store import dumps, write_text

        write_text(dumps(self), path)

    def to_text(self, rows: int | None = _GLANCE, more: str = "to_frame() has all") -> str:
        """The summary and the first `rows` rows, safe to print in a terminal."""
        lines = [inert(line) for line in (*self.summary(), *self.notes)]
        for caption, frame, footer in self._shown(rows, more):
            lines += ["", *filter(None, (inert(caption), *text_table(frame), footer))]
        return "\n".join(lines)

    def _shown(self, rows: int | None, more: str) -> list[tuple[str, pd.DataFrame, str]]:
        shown = []
        for caption, frame in self.tables(None if rows is None else rows + 1).items():
            cut = rows is not None and len(frame) > rows
            footer = f"(the first {counted(rows or 0, 'row')}; {more})" if cut else ""
            if len(frame):
                shown.append((caption, frame.iloc[:rows], footer))
        return shown

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        parts = [f"<p>{'<br>'.join(map(html_text, (*self.summary(), *self.notes)))}</p>"]
        for caption, frame, footer in self._shown(_GLANCE, "to_frame() has all"):
            parts += [f"<p><b>{html_text(caption)}</b></p>" if caption else "", html_table(frame)]
            parts.append(f"<p><small>{footer}</small></p>" if footer else "")
        return f"<div>{''.join(parts)}</div>"


class Ranked:
    """A result that ranks every feature. It defines `_columns`, the arrays of its main table."""

    names: list[str]
    ranks: np.ndarray

    def _columns(self) -> dict[str, Any]:
        raise NotImplementedError

    def top(self, k: int = _GLANCE) -> list[str]:
        """The names of the `k` best features, best first. Tied ones come in order of name."""
        check_count("k", k, least=0)
        return [self.names[j] for j in best_first(self.ranks, self.names, k)]

    def to_frame(self) -> pd.DataFrame:
        """A row for each feature, best first."""
        return self.head(len(self.names))

    def head(self, n: int = _GLANCE) -> pd.DataFrame:
        """The first `n` rows of that."""
        return feature_rows(self.names, best_first(self.ranks, self.names, n), self._columns())


def feature_rows(names: list[str], rows: np.ndarray, columns: dict[str, Any]) -> pd.DataFrame:
    """Some features' entries in those of the `columns` that are not None."""
    import pandas as pd

    shown = {name: cells[rows] for name, cells in columns.items() if cells is not None}
    return pd.DataFrame({"feature": [names[j] for j in rows], **shown})
