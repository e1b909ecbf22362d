"""Plots of stability and of a selection."""

import numpy as np
from matplotlib.axes import Axes

from featrank._errors import InputError
from featrank._order import mean_ranks
from featrank.plots import _style as style
from featrank.plots._ranking import mark_chance, score_label, top_rows
from featrank.plots._registry import Canvas, draws
from featrank.results.selection import Selection
from featrank.results.stability import Stabilities, Stability

_NOGUEIRA = "Stability (Nogueira; 1 is identical)"


@draws(Stability, "frequency")
def frequency(stable: Stability, canvas: Canvas, k: int = 20) -> Axes:
    """How often each of the `k` most frequent features was chosen."""
    places = mean_ranks(stable.frequency) + stable.ranks / (2 * len(stable.ranks) + 1)
    top, ax, rows = top_rows(canvas, places, stable.names, k)
    ax.barh(rows, 100 * stable.frequency[top], 0.7, color=style.BLUE)
    chosen = f"in the top {stable.k:,}" if stable.k else "in the subset"
    ax.set(xlim=(0, 100), xlabel=f"Resamples with it {chosen} (%)")
    return ax


@draws(Stability, "ranks")
def ranks(stable: Stability, canvas: Canvas, k: int = 20) -> Axes:
    """The mean rank and the rank interval of the best `k` features."""
    top, ax, rows = top_rows(canvas, stable.ranks, stable.names, k)
    low, high = stable.rank_interval[top].T
    bars = ax.hlines(rows, low, high, color=style.BLUE, alpha=0.45, linewidth=3)
    (dots,) = ax.plot(stable.mean_rank[top], rows, "o", color=style.BLUE)
    style.log_sizes(ax, [1, int(np.nanmax([*high, 2]))])
    ax.set(xlabel="Rank (1 is best)")
    style.legend(ax, [(dots, "mean"), (bars, "95% of resamples")])
    return ax


@draws(Stability, "curve")
def curve(stable: Stability, canvas: Canvas) -> Axes:
    """Stability against the length of the list, beside that of shuffled labels."""
    return _curves([stable], canvas)


@draws(Stabilities, "methods")
def methods(several: Stabilities, canvas: Canvas) -> Axes:
    """Each method's stability, beside that of shuffled labels."""
    ax, rows = style.named_rows(canvas, "Method", list(several.results), spare=2)
    low, high = np.array([one.nogueira_interval for one in several]).T
    bars = ax.hlines(rows, low, high, color=style.BLUE, alpha=0.45, linewidth=3)
    (real,) = ax.plot([one.nogueira for one in several], rows, "o", color=style.BLUE)
    (shuffled,) = ax.plot([one.shuffled for one in several], rows, "x", color=style.GREY)
    ax.set(xlim=(min(ax.get_xlim()[0], 0), 1.02), xlabel=_NOGUEIRA)
    style.legend(ax, [(real, "real labels"), (bars, "Monte Carlo error"), (shuffled, "shuffled")])
    return ax


@draws(Stabilities, "curve")
def curves(several: Stabilities, canvas: Canvas) -> Axes:
    """Each method's stability against the length of the list."""
    return _curves(list(several), canvas)


def _curves(results: list[Stability], canvas: Canvas) -> Axes:
    results = [one for one in results if len(one.curve)]
    if not results:
        raise InputError("There is no curve over k for a subset method or a single feature.")
    ax = canvas((style.WIDTH, 3.7))
    entries = []
    for position, one in enumerate(results):
        points, look = one.curve, style.series(position)
        (line,) = ax.plot(points["k"], points["nogueira"], markersize=3.5, **look)
        band = ax.fill_between(
            points["k"], points["low"], points["high"], color=look["color"], alpha=0.15, linewidth=0
        )
        colour = look["color"] if len(results) > 1 else style.GREY
        (shuffled,) = ax.plot(points["k"], points["shuffled"], "--", color=colour, linewidth=1.2)
        entries.append((line, one.method if len(results) > 1 else "real labels"))
    style.log_sizes(ax, results[0].curve["k"].to_numpy())
    style.tidy(ax)
    ax.set(xlabel="Length of the list (k)", ylabel=_NOGUEIRA)
    ax.set_ylim(np.clip(ax.get_ylim()[0], -1, -0.02), 1.03)
    style.legend(ax, [*entries, (shuffled, "shuffled labels"), (band, "Monte Carlo error")])
    return ax


@draws(Selection, "scores")
def kept(chosen: Selection, canvas: Canvas, k: int = 20) -> Axes:
    """The scores of the best `k` features, marked as kept or not."""
    top, ax, rows = top_rows(canvas, chosen.ranks, chosen.features, k)
    values, mask = chosen.scores[top], chosen.mask[top]
    (taken,) = ax.plot(values[mask], rows[mask], "o", color=style.BLUE)
    (left,) = ax.plot(values[~mask], rows[~mask], "o", color=style.GREY, markerfacecolor="white")
    ax.set(xlabel=score_label(chosen.scale, chosen.method))
    entries = [(taken, f"kept ({int(chosen.mask.sum()):,} in all)"), (left, "not kept")]
    style.legend(ax, entries + mark_chance(ax, chosen.scale))
    return ax


@draws(Selection, "p_values")
def p_values(chosen: Selection, canvas: Canvas) -> Axes:
    """The sorted p-values against those expected of noise."""
    if chosen.p_values is None:
        raise InputError("This selection has no p-values. Select with fdr or fwer.")
    ax = canvas((style.WIDTH, 3.7))
    order = np.argsort(chosen.p_values)
    # Beyond the first few hundred, points would only lie on top of each other.
    places = np.unique(np.geomspace(1, len(order), 1500).round().astype(int))
    rows, entries = order[places - 1], []
    for mask, name, colour in (
        (chosen.mask[rows], "kept", style.BLUE),
        (~chosen.mask[rows], "not kept", style.GREY),
    ):
        (dots,) = ax.semilogy(places[mask], chosen.p_values[rows][mask], ".", color=colour)
        entries.append((dots, name))
    (noise,) = ax.plot(places, places / (len(order) + 1), ":", color="black")
    style.log_sizes(ax, places)
    style.tidy(ax)
    ax.set(xlabel="Features, in order of p-value", ylabel="p-value")
    style.legend(ax, [*entries, (noise, "expected of noise")])
    return ax
