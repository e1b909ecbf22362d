"""Plots of an audit."""

from __future__ import annotations

from collections import Counter

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from featrank._errors import check_count
from featrank.plots import _style as style
from featrank.plots._registry import Canvas, draws
from featrank.results.audit import KINDS, Audit


@draws(Audit, "findings")
def findings(checks: Audit, canvas: Canvas) -> Axes:
    """How many features have each kind of finding."""
    tally = Counter(finding.kind for finding in checks.findings)
    ax = canvas(style.size_for_rows(len(KINDS)))
    _count_bars(ax, {plural: tally[kind] for kind, (_, plural) in KINDS.items()})
    ax.set(xlabel=f"Features, of {len(checks.names):,}", ylabel="Finding")
    return ax


@draws(Audit, "groups")
def groups(checks: Audit, canvas: Canvas, k: int = 20) -> Axes:
    """The sizes of the `k` largest redundancy groups."""
    check_count("k", k)
    sizes = {group[0]: len(group) for group in checks.groups[:k]}
    ax = canvas(style.size_for_rows(len(sizes)))
    if not sizes:
        return style.say(ax, "No features repeat each other.")
    _count_bars(ax, sizes)
    ax.set(xlabel="Features in the group", ylabel="Representative")
    return ax


def _count_bars(ax: Axes, counts: dict[str, int]) -> None:
    bars = ax.barh(style.name_rows(ax, list(counts)), list(counts.values()), 0.7, color=style.BLUE)
    ax.bar_label(bars, [f"{count:,}" for count in counts.values()], padding=3, fontsize="small")
    ax.set_xlim(0, 1.12 * max(*counts.values(), 1))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
