"""Plots of a comparison of rankers and learners."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from featrank.plots import _style as style
from featrank.plots._registry import Canvas, draws
from featrank.results.comparison import (
    ALL_FEATURES,
    RANDOM_FEATURES,
    CombinedComparison,
    Comparison,
)


def _score_label(study: Comparison, learner: str | None) -> str:
    honesty = "Optimistic" if study.optimistic else "Cross-validated"
    return style.plain(f"{honesty} {study.scale} of {learner or study.best.learner}")


@draws(Comparison, "curves")
def curves(study: Comparison, canvas: Canvas, learner: str | None = None) -> Axes:
    """A learner's score (the best learner's by default) against the number of features."""
    scores = study.curves(learner)
    ax = canvas((style.WIDTH, 3.7))
    entries: list[tuple[Any, str]] = [
        (ax.plot(study.sizes, scores[ranker], markersize=4, **style.series(i))[0], ranker)
        for i, ranker in enumerate(study.rankers)
    ]
    if scores[RANDOM_FEATURES].notna().any():
        (line,) = ax.plot(study.sizes, scores[RANDOM_FEATURES], ".:", color=style.GREY)
        entries.append((line, RANDOM_FEATURES))
    if scores[ALL_FEATURES].notna().any():
        line = ax.axhline(scores[ALL_FEATURES].iloc[0], color=style.GREY, linestyle="--")
        entries.append((line, ALL_FEATURES))
    # A narrow axis would blow the wobbles of a weak model up into trends.
    low, high = ax.get_ylim()
    if study.scale in ("AUC", "R²") and high < study.chance + 0.25:
        ax.set_ylim(min(low, study.chance - 0.05), study.chance + 0.25)
    style.log_sizes(ax, study.sizes)
    style.tidy(ax)
    ax.set(xlabel="Number of top features", ylabel=_score_label(study, learner))
    style.legend(ax, entries, columns=4)
    return ax


@draws(CombinedComparison, "placement")
@draws(Comparison, "placement")
def placement(
    study: Comparison | CombinedComparison, canvas: Canvas, at_best: bool = False
) -> Axes:
    """Each ranker's place for each learner: its mean over sizes, or at its best size."""
    places = study.placement_at_best if at_best else study.placement
    shading = style.Shading((1, max(len(study.rankers), 2)), "Blues_r", ".1f")
    return style.heat_map(canvas, places, shading, "Place (1 is best)", ("Ranker", "Learner"))


@draws(CombinedComparison, "loss")
@draws(Comparison, "loss")
def loss(study: Comparison | CombinedComparison, canvas: Canvas, at_best: bool = False) -> Axes:
    """The score that each learner gives up by keeping to its own ranker."""
    losses, deviations = study.loss_at_best if at_best else study.loss, None
    if isinstance(study, CombinedComparison):
        losses, deviations = losses.iloc[-2], losses.iloc[-1]
    known = losses.notna().to_numpy()
    ax, rows = style.named_rows(canvas, "Learner", list(losses.index[known]))
    if not known.any():
        return style.say(ax, "No learner has its own ranker in this comparison.")
    spread = None if deviations is None else 100 * deviations[known]
    ax.barh(rows, 100 * losses[known], 0.7, xerr=spread, color=style.BLUE, ecolor=style.GREY)
    ax.axvline(0, color="black", linewidth=0.8)
    over = "" if deviations is None else ", ± 1 SD over data sets"
    ax.set_xlabel(style.plain(f"Loss with its own ranker (points of {study.scale}{over})"))
    return ax


@draws(Comparison, "tradeoff")
def tradeoff(
    study: Comparison, canvas: Canvas, learner: str | None = None, size: int | None = None
) -> Axes:
    """Each ranker's score against its stability, for one learner and size."""
    points = study.tradeoff(learner, size)
    ax = canvas((style.WIDTH, 3.7))
    if np.isnan(points["stability"]).all():
        return style.say(ax, "Stability is undefined: every fold has the same list by design.")
    entries = [
        (ax.plot(row.stability, row.score, ls="", markersize=8, **style.series(i))[0], row.Index)
        for i, row in enumerate(points.itertuples())
    ]
    best = points[points["efficient"]].sort_values("stability")
    if len(best) > 1:
        (front,) = ax.plot(best["stability"], best["score"], ":", color=style.GREY, zorder=1)
        entries.append((front, "unbeaten on both"))
    style.tidy(ax, "both")
    ax.set_xlabel(f"Stability of the top {size or study.best.size:,} between folds (Nogueira)")
    ax.set_ylabel(_score_label(study, learner))
    style.legend(ax, entries, columns=4)
    return ax
