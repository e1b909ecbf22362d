"""Plots of a report: those of its studies."""

from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes

from featrank._errors import InputError
from featrank.plots import _agreement, _audit, _comparison, _ranking, _stability
from featrank.plots._registry import Canvas, draws
from featrank.results.report import Report


@draws(Report, "scores")
def scores(report: Report, canvas: Canvas, k: int = 20) -> Axes:
    """The scores of the best `k` features, marked as reliable alone or not."""
    if report.selection is None:
        return _ranking.scores(report.ranking, canvas, k)
    return _stability.kept(report.selection, canvas, k)


def _borrow(section: str, *plots: Callable[..., Axes]) -> None:
    for plot in plots:

        def borrowed(report: Report, canvas: Canvas, plot: Any = plot, **options: Any) -> Axes:
            study = getattr(report, section)
            if study is None:
                raise InputError(f"The report has no {section}. {report.shortcuts[section]}")
            return plot(study, canvas, **options)

        draws(Report, plot.__name__)(borrowed)


_borrow("stability", _stability.frequency, _stability.ranks, _stability.curve)
_borrow("agreement", _agreement.spearman, _agreement.top, _agreement.scatter)
_borrow("comparison", _comparison.curves, _comparison.placement)
_borrow("audit", _audit.findings)
