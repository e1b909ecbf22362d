"""Which features to keep."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.job import Job, prepare, study
from featrank._errors import check_count
from featrank._options import picked
from featrank._options.studies import Cut, checked_cut
from featrank._order import best_first
from featrank._text import counted
from featrank.methods import Method, as_method
from featrank.methods._parse import as_methods, with_metric
from featrank.results.selection import Selection
from featrank.studies import _cuts
from featrank.studies._cuts import Kept
from featrank.studies._discoveries import by_error_rate, with_enough_counts
from featrank.studies.audit.findings import findings_for, judge

if TYPE_CHECKING:
    from featrank.studies.audit.redundancy import Redundancy

DEFAULT_FDR = 0.05
_PROBES_A_FEATURE, _MOST_PROBES_A_FEATURE = 20, 10_000
_TOP = 10
_BY_CURVE = ("auto", "min_gain")
_BY_REPRESENTATIVE = ("fdr", "min_frequency", *_BY_CURVE)


@study(Cut)
def select(  # noqa: PLR0913
    X: Any,
    y: Any = None,
    method: Any = "auto",
    *,
    k: int | str | None = None,
    fraction: float | None = None,
    threshold: float | None = None,
    min_frequency: float | None = None,
    probes: int | bool | None = None,
    fdr: float | None = None,
    fwer: float | None = None,
    min_gain: float | None = None,
    one_per_group: bool = False,
    n_resamples: int = 100,
    max_permutations: int | None = None,
    **options: Any,
) -> Selection:
    """Choose the features to keep, by one cut.

    With none given, it keeps those that a test links to the target at an `fdr` of 0.05, or the
    subset of a method such as "cfs". With `k="auto"` or `min_gain`, `metric` also scores the
    models that settle the size.

    Returns
    -------
    Selection
        The features kept. Keeping none is a normal result, which its `explanation` explains.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featrank import select
    >>> select(*load_wine(return_X_y=True, as_frame=True), "anova", k=2).names
    ['flavanoids', 'proline']
    """
    return selection_of(X, y, method, picked(Cut, locals()), options)


def selection_of(
    X: Any, y: Any, method: Any, cut: Cut, options: dict[str, Any], findings: bool = True
) -> Selection:
    """`select`, with the cut as a record."""
    method, kind, metric = as_method(method), checked_cut(cut), options.get("metric")
    if kind in _BY_CURVE:  # whose models take the metric, even if the method cannot
        method = with_metric(method, metric)
    else:
        (method,) = as_methods([method], metric)
    repeats = kind not in ("k", "fraction", "threshold") and bool(kind or not method.subset)
    repeats &= not (method.closed_form and kind in (None, "fdr", "fwer"))
    return select_job(prepare(X, y, options, keep_sorted=repeats), method, cut, findings=findings)


def _level(cut: Cut, kind: str, n_columns: int) -> Any:
    """The number that goes with the cut, if any does."""
    level = getattr(cut, kind, None)
    if kind == "probes":
        level = _PROBES_A_FEATURE * n_columns if level is True else level
        check_count("probes", level, most=_MOST_PROBES_A_FEATURE * n_columns)
    if level is None:
        return DEFAULT_FDR if kind == "fdr" else None
    return int(level) if kind in ("k", "probes") else float(level)


def select_job(job: Job, method: Method, cut: Cut, *, findings: bool = True) -> Selection:
    """The selection on all rows of a prepared job, with the audit's `findings` on the best kept."""
    fitted, names = as_method(method, job.target.task), job.table.names
    kind = checked_cut(cut) or ("subset" if method.subset else "fdr")
    level = _level(cut, kind, len(names))
    redundancy = None
    if cut.one_per_group:
        from featrank.studies.audit.redundancy import redundancy_groups

        redundancy = redundancy_groups(job)

    # Cuts that resample come first, as they may refuse, or settle how many picks are needed.
    kept, size, candidates = None, None, None
    if kind in _BY_REPRESENTATIVE and redundancy is not None:
        # Copies would split each other's votes, and dropping discoveries would raise their
        # false share. So a member chosen without the target stands for each group.
        candidates = np.sort(redundancy.representatives)
    own, untested = job, []
    if kind in ("fdr", "fwer") and job.draw.design.counts:
        own, enough = with_enough_counts(job)
        untested = np.flatnonzero(~enough).tolist()
        candidates = (
            np.flatnonzero(enough) if candidates is None else candidates[enough[candidates]]
        )
    if kind in _BY_REPRESENTATIVE or kind in ("fwer", "probes"):
        repeats = not method.closed_form or kind not in ("fdr", "fwer")
        own = own if candidates is None else own.take(candidates, keep_sorted=repeats)
        kept = _widened(
            _resampled(own, fitted, cut, kind, level, findings and own is job),
            candidates,
            len(names),
        )
        size = kept.settings["k"] if kind in _BY_CURVE else None
    elif kind in ("k", "fraction"):
        size = int(level if kind == "k" else max(1, level * len(names) + 0.5))
    if size is not None:
        fitted = fitted.with_picks(size if redundancy is None else 3 * size)

    scores = (kept and kept.scores) or job.score(fitted)
    ranks, scale = scores.ranks[0], fitted.scale(job.target.task)
    if kind == "threshold":
        kept = _cuts.by_threshold(scores.values[0], level, scale)
    elif kind == "subset":
        kept = _cuts.by_subset(method, scores)
    elif size is not None:
        eligible = np.ones(len(names), np.bool_) if kept is None else kept.mask
        eligible = _one_a_group(eligible, ranks, names, redundancy)
        best = _cuts.by_size(job, np.where(eligible, ranks, np.inf), size)
        kept = best if kept is None else replace(kept, mask=best.mask, notes=best.notes)
    assert kept is not None

    mask, notes = _one_a_group(kept.mask, ranks, names, redundancy), job.notes + kept.notes
    if redundancy is not None:
        others = np.isin(redundancy.group, redundancy.group[mask]).sum() - mask.sum()
        notes += (f"Left out {counted(int(others), 'repeat')} of those kept.", *redundancy.notes)
    settings = {"cut": kind, "level": level, "one_per_group": bool(cut.one_per_group)}
    if untested:
        settings["untested"] = untested
    return Selection(
        method=str(method),
        scale=scale,
        cut=kind,
        level=level,
        explanation=kept.explanation,
        features=names,
        mask=mask,
        scores=scores.values[0],
        ranks=ranks,
        findings=_findings(job, mask, ranks, kept.inspected) if findings else (),
        settings={"method": str(method), **job.settings, **settings, **kept.settings},
        notes=notes,
        **kept.figures,
    )


def _resampled(job: Job, method: Method, cut: Cut, kind: str, level: Any, inspect: bool) -> Kept:
    """The cuts that do not need the scores on all rows. A chosen size leaves all in the running."""
    if kind in ("fdr", "fwer"):
        return by_error_rate(job, method, kind, level, cut.max_permutations, inspect)
    if kind == "probes":
        return _cuts.by_probes(job, method, level)
    if kind == "min_frequency":
        return _cuts.by_frequency(job, method, level, cast(int | None, cut.k), cut.n_resamples)
    from featrank.studies.sizing import choose_size

    sizing = choose_size(job, method, cut.min_gain)
    everything = np.ones(job.table.n_columns, np.bool_)
    return Kept(everything, sizing.explanation, settings={"k": int(sizing.k)})


def _findings(job: Job, mask: np.ndarray, ranks: np.ndarray, inspected: Any) -> tuple[Any, ...]:
    """Leaks and identifiers among the best kept, and all findings for the very best."""
    names = job.table.names
    best = best_first(np.where(mask, ranks, np.inf), names, budgets.INSPECTED_KEPT)[: mask.sum()]
    top = {names[j] for j in best[:_TOP]}
    if inspected and len(best):
        found = tuple(judge(job, inspected[0], best, inspected[1][best]))
    else:
        found = findings_for(job, best)
    return tuple(f for f in found if f.feature in top or f.kind in ("leak", "id"))


def _widened(kept: Kept, columns: np.ndarray | None, n_columns: int) -> Kept:
    """An answer about some columns, as one about all. The others get False, 0 or NaN."""
    if columns is None:
        return kept

    def wide(cells: np.ndarray) -> np.ndarray:
        whole = np.full(n_columns, np.nan if cells.dtype.kind == "f" else 0, cells.dtype)
        whole[columns] = cells
        return whole

    figures = {name: wide(cells) for name, cells in kept.figures.items()}
    return replace(kept, mask=wide(kept.mask), figures=figures, scores=None, inspected=None)


def _one_a_group(
    mask: np.ndarray, ranks: np.ndarray, names: list[str], redundancy: Redundancy | None
) -> np.ndarray:
    """`mask` with only the best of each redundancy group."""
    if redundancy is None:
        return mask
    order = best_first(ranks, names)
    order = order[mask[order]]
    best = np.zeros(len(mask), np.bool_)
    best[order[np.unique(redundancy.group[order], return_index=True)[1]]] = True
    return best
