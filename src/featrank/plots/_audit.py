"""Plots of an audit."""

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
    counts = {plural: tally[kind] for kind, (_, plural) in KINDS.items()}
    return _count_bars(canvas, counts, f"Features, of {len(checks.names):,}", "Finding")


@draws(Audit, "groups")
def groups(checks: Audit, canvas: Canvas, k: int = 20) -> Axes:
    """The sizes of the `k` largest redundancy groups."""
    check_count("k", k)
    sizes = {group[0]: len(group) for group in checks.groups[:k]}
    if not sizes:
        return style.say(canvas((style.WIDTH, 2.2)), "No features repeat each other.")
    return _count_bars(canvas, sizes, "Features in the group", "Representative")


def _count_bars(canvas: Canvas, counts: dict[str, int], across: str, down: str) -> Axes:
    ax, rows = style.named_rows(canvas, down, list(counts))
    bars = ax.barh(rows, list(counts.values()), 0.7, color=style.BLUE)
    ax.bar_label(bars, [f"{count:,}" for count in counts.values()], padding=3, fontsize="small")
    ax.set(xlim=(0, 1.12 * max(*counts.values(), 1)), xlabel=across)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    return ax
