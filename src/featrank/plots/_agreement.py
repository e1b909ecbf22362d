"""Plots of the agreement between methods."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from featrank._errors import check_count
from featrank.plots import _style as style
from featrank.plots._registry import Canvas, draws
from featrank.results.agreement import Agreement

_PERCENT, _AXES = style.Shading((0, 100), "Blues", ".0f"), ("Method", "Method")
_MOST_POINTS = 5000
_INSET = 0.05  # of a panel's side


@draws(Agreement, "spearman")
def spearman(agree: Agreement, canvas: Canvas) -> Axes:
    """Spearman's correlation of each pair of rankings."""
    look = ((-1, 1), "RdBu") if (agree.spearman < 0).any(axis=None) else ((0, 1), "Blues")
    title = "Spearman's correlation"
    return style.heat_map(canvas, agree.spearman, style.Shading(*look, ".2f"), title, _AXES)


@draws(Agreement, "top")
def top(agree: Agreement, canvas: Canvas) -> Axes:
    """The percentage of their best k that two methods share."""
    title = f"Top {agree.k:,} in common (%)"
    return style.heat_map(canvas, 100 * agree.top, _PERCENT, title, _AXES)


@draws(Agreement, "bottom")
def bottom(agree: Agreement, canvas: Canvas) -> Axes:
    """The percentage of their worst k that two methods share."""
    title, shares = f"Bottom {agree.k:,} in common (%)", 100 * agree.bottom
    return style.heat_map(canvas, shares, _PERCENT, title, _AXES)


@draws(Agreement, "scatter")
def scatter(agree: Agreement, canvas: Canvas) -> Axes:
    """A scatter matrix: each feature's rank under one method against its rank under another.

    The panels are tiles of one Axes, so that the plot can go wherever one Axes can.
    """
    count, n_features = agree.ranks.shape
    side = min(1.9 + 0.75 * count, 11)
    ax = canvas((side, side))
    shown = np.random.default_rng(0).permutation(n_features)[:_MOST_POINTS]
    places = _INSET + (1 - 2 * _INSET) * (agree.ranks[:, shown] - 1) / max(n_features - 1, 1)
    dots = {"markersize": np.clip(28 / len(shown) ** 0.5, 0.8, 4), "rasterized": len(shown) > 500}
    for a, b in combinations(range(count), 2):
        ax.plot(a + places[a], b + 1 - places[b], "o", color=style.BLUE, mew=0, alpha=0.6, **dots)
        ax.add_patch(Rectangle((a, b), 1, 1, fill=False, edgecolor=style.GREY, linewidth=0.6))
        rho = agree.spearman.iat[a, b]
        words = f"ρ = {rho:.2f}" if np.isfinite(rho) else "all tied"
        ax.text(b + 0.5, a + 0.5, words, ha="center", va="center", fontsize="small")
    for position in range(count):
        ax.add_patch(Rectangle((position, position), 1, 1, facecolor=style.PALE))
    style.name_cells(ax, agree.methods, agree.methods)
    ax.set(xlim=(0, count), aspect="equal")
    sample = f"\nfor a random {len(shown):,} features" if len(shown) < n_features else ""
    ax.set_xlabel(f"Rank, from 1 (left) to {n_features:,}{sample}")
    ax.set_ylabel(f"Rank, from 1 (bottom) to {n_features:,}")
    return ax


@draws(Agreement, "disagreements")
def disagreements(agree: Agreement, canvas: Canvas, k: int = 15) -> Axes:
    """Each method's rank of the `k` features that they disagree on most."""
    check_count("k", k)
    names = agree.disagreements["feature"].tolist()[:k]
    ax, rows = style.named_rows(canvas, "Feature", names, spare=2)
    if not names:
        return style.say(ax, f"All methods have the same top {agree.k:,}.")
    ranks = agree.ranks[:, [agree.names.index(name) for name in names]]
    entries = [
        (ax.plot(ranks[i], rows, linestyle="", markersize=4.5, **style.series(i))[0], method)
        for i, method in enumerate(agree.methods)
    ]
    style.log_sizes(ax, [1, int(ranks.max())])
    ax.set(xlabel="Rank (1 is best)")
    style.legend(ax, entries)
    return ax
