"""Plots of a ranking."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from featrank._errors import InputError, check_count
from featrank._order import best_first
from featrank.plots import _style as style
from featrank.plots._registry import Canvas, draws
from featrank.results.ranking import Ranking


def top_rows(
    canvas: Canvas, ranks: np.ndarray, names: list[str], k: int, spare: int = 0
) -> tuple[np.ndarray, Axes, np.ndarray]:
    """The positions of the best `k` features, and axes with a row for each."""
    check_count("k", k)
    top = best_first(ranks, names, k)
    return top, *style.named_rows(canvas, "Feature", [names[j] for j in top], spare)


def score_label(scale: str, method: str) -> str:
    return style.plain(f"Score ({method})" if scale == method else f"{scale} ({method})")


def mark_chance(ax: Axes, scale: str) -> list[tuple[Any, str]]:
    """Draw the score of a useless feature, where the scale has one, and give its legend entry."""
    chance = 0.5 if "AUC" in scale or scale == "balanced accuracy" else 0 if scale == "R²" else None
    if chance is None:
        return []
    return [(ax.axvline(chance, color=style.GREY, linestyle=":"), "no signal")]


@draws(Ranking, "scores")
def scores(ranking: Ranking, canvas: Canvas, k: int = 20) -> Axes:
    """The scores of the best `k` features, with their spread."""
    top, ax, rows = top_rows(canvas, ranking.ranks, ranking.names, k)
    values = ranking.scores[top]
    entries: list[tuple[Any, str]] = []
    if ranking.spread is not None:
        spread = ranking.spread[top]
        bars = ax.hlines(rows, values - spread, values + spread, color=style.BLUE, alpha=0.45)
        fold_free = ranking.settings.get("n_splits") == 0
        entries.append((bars, "± 1 standard error" if fold_free else "± 1 SD over folds"))
    ax.plot(values, rows, "o", color=style.BLUE)
    endless = rows[np.isposinf(values)]
    if len(endless):
        edge = np.ones(len(endless))
        on_edge: Any = {"transform": ax.get_yaxis_transform(), "clip_on": False}
        entries.append((ax.plot(edge, endless, ">", color=style.BLUE, **on_edge)[0], "infinite"))
    ax.set_xlabel(score_label(ranking.scale, ranking.method))
    style.legend(ax, entries + mark_chance(ax, ranking.scale))
    return ax


@draws(Ranking, "members")
def members(ranking: Ranking, canvas: Canvas, k: int = 20) -> Axes:
    """Each ensemble member's score of the best `k` features."""
    if not ranking.members:
        raise InputError(f"{ranking.method} has no members to plot. Rank with ensemble.")
    top, ax, rows = top_rows(canvas, ranking.ranks, ranking.names, k, spare=2)
    entries = [
        (ax.plot(values[top], rows, linestyle="", markersize=4, **style.series(i))[0], name)
        for i, (name, values) in enumerate(ranking.members.items())
    ]
    ax.set_xlabel(score_label(ranking.scale, ranking.method))
    style.legend(ax, entries + mark_chance(ax, ranking.scale), columns=4)
    return ax
