"""A plot for every result. Each takes and returns matplotlib axes."""

from os import PathLike
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from featrank._errors import InputError, check_choice
from featrank.plots import _agreement, _audit, _comparison, _ranking, _report, _stability  # noqa: F401
from featrank.plots._registry import PLOTS, Canvas
from featrank.plots._style import find_fonts
from featrank.results.base import Result

_FORMATS = (".png", ".svg", ".pdf")
# Journals ask for embedded TrueType fonts. The salt and the lack of dates make files repeatable.
_FOR_PRINT: Any = {"pdf.fonttype": 42, "svg.hashsalt": "featrank", "savefig.dpi": 300}
_NO_DATE = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def kinds(result: Result) -> list[str]:
    """The plots that `result` has, the default first."""
    return list(_plots_of(result))


def _plots_of(result: Result) -> dict[str, Any]:
    return next(PLOTS[kind] for kind in type(result).__mro__ if kind in PLOTS)


def plot(result: Result, ax: Axes | None = None, kind: str | None = None, **options: Any) -> Axes:
    """Draw `result` on `ax`, or on a new pyplot figure of a size that suits it."""

    def canvas(size: tuple[float, float]) -> Axes:
        if ax is not None:
            return ax
        from matplotlib import pyplot

        return pyplot.figure(figsize=size, layout="constrained").add_subplot()

    return _draw(result, canvas, kind, options)


def figure(result: Result, kind: str | None = None, **options: Any) -> Any:
    """The plot on a figure of its own, which needs no display and is unknown to pyplot."""

    def canvas(size: tuple[float, float]) -> Axes:
        return Figure(figsize=size, layout="constrained").add_subplot()

    return _draw(result, canvas, kind, options).figure


def _draw(result: Result, canvas: Canvas, kind: str | None, options: dict[str, Any]) -> Axes:
    plots = _plots_of(result)
    kind = next(iter(plots)) if kind is None else kind
    check_choice("kind of plot", kind, plots)
    ax = plots[kind](result, canvas, **options)
    find_fonts(ax)
    return ax


def check_plot(path: str | PathLike[str], kind: str | None = None) -> None:
    """Refuse a name or a kind that no result could be drawn to. Call it before long work."""
    if kind is not None:
        check_choice("kind of plot", kind, sorted(set().union(*PLOTS.values())))
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(
            f"Cannot tell how to draw {str(path)!r}. End the name with .png, .svg or .pdf."
        )


def save_plot(result: Result, path: str | PathLike[str], kind: str | None = None) -> None:
    """Write the plot as PNG, SVG or PDF, all or nothing."""
    from featrank.io.writing import atomic_path

    check_plot(path)
    ending = Path(path).suffix.lower()
    with mpl.rc_context(_FOR_PRINT), atomic_path(path) as draft:
        figure(result, kind).savefig(draft, format=ending[1:], metadata=_NO_DATE[ending])
