"""What every result has: its record, a table, a readable form, a plot and a saved form."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from featrank._text import inert
from featrank._version import __version__

if TYPE_CHECKING:
    from os import PathLike

    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Plain frozen data. Subclasses repeat this decorator, and define `to_frame` and `summary`.

    Fields hold numbers, text, lists, tuples, dicts, arrays, DataFrames or other dataclasses of
    `featrank.results`, so that they can be saved.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    version: str = __version__

    def to_frame(self) -> pd.DataFrame:
        """The result's main table."""
        raise NotImplementedError

    def summary(self) -> list[str]:
        """The answer in a few plain sentences."""
        raise NotImplementedError

    def plot(self, ax: Axes | None = None, **options: Any) -> Axes:
        from featrank.plots import plot

        return plot(self, ax, **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result as JSON, for `featrank.load`."""
        from featrank.results.store import save

        save(self, path)

    def __repr__(self) -> str:
        lines = [*self.summary(), *self.notes]
        return "\n".join([*map(inert, lines), self.to_frame().head(10).to_string(index=False)])
