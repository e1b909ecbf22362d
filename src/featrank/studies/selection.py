"""Which features to keep."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any, Unpack, cast

import numpy as np

from featrank._errors import InputError, check_count
from featrank._order import best_first, mean_ranks
from featrank._text import counted
from featrank.methods import Method, as_method
from featrank.results.selection import Selection
from featrank.studies import _cuts
from featrank.studies._cuts import Kept
from featrank.studies._job import Job, Options, prepare
from featrank.studies._resampling import Resampling, check_share, with_picks
from featrank.studies.audit.findings import findings_for

if TYPE_CHECKING:
    from featrank.studies.audit.redundancy import Redundancy

DEFAULT_FDR = 0.05
_PROBES_A_FEATURE, _MOST_PROBES_A_FEATURE = 20, 10_000
_INSPECTED, _TOP = 100, 10
_BY_REPRESENTATIVE = ("fdr", "min_frequency", "auto", "min_gain")
_CUTS = ("min_frequency", "min_gain", "k", "fraction", "threshold", "probes", "fdr", "fwer")


@dataclass(frozen=True, kw_only=True)
class Cut:
    """Where to cut, as `select` takes it."""

    k: int | str | None = None
    fraction: float | None = None
    threshold: float | None = None
    min_frequency: float | None = None
    probes: int | bool | None = None
    fdr: float | None = None
    fwer: float | None = None
    min_gain: float | None = None
    one_per_group: bool = False
    n_resamples: int = 100
    max_permutations: int | None = None

    def __post_init__(self) -> None:
        given = self._given()
        automatic = isinstance(self.k, str) and self.k == "auto"
        allowed = ["min_gain", "k"] if automatic else ["min_frequency", "k"]
        if len(given) > 1 and given != allowed:
            raise InputError(f"Give one cut, not {' and '.join(given)}.")
        if self.k is not None and not automatic:
            check_count("k, unless it is 'auto',", self.k)
        for name in ("fraction", "min_frequency", "fdr", "fwer"):
            if name in given:
                check_share(name, getattr(self, name), whole=name in ("fraction", "min_frequency"))
        for name in ("threshold", "min_gain"):
            value = getattr(self, name)
            if name in given and not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{name} must be a number, not {value!r}.")
        if "probes" in given and self.probes is not True:
            check_count("probes, unless it is True,", self.probes)
        if self.max_permutations is not None:
            check_count("max_permutations", self.max_permutations)
        Resampling(n_resamples=self.n_resamples)

    def _given(self) -> list[str]:
        values = {name: getattr(self, name) for name in _CUTS}
        return [name for name, value in values.items() if value is not None and value is not False]

    def kind(self, method: Method) -> str:
        """The cut that applies."""
        kind = [*self._given(), "subset" if method.subset else "fdr"][0]
        return "auto" if kind == "k" and isinstance(self.k, str) else kind

    def level(self, method: Method, n_columns: int) -> Any:
        """The number that goes with the cut, if any does."""
        kind = self.kind(method)
        level = getattr(self, kind, None)
        if kind == "probes":
            level = _PROBES_A_FEATURE * n_columns if level is True else level
            check_count("probes", level, most=_MOST_PROBES_A_FEATURE * n_columns)
        if level is None:
            return DEFAULT_FDR if kind == "fdr" else None
        return int(level) if kind in ("k", "probes") else float(level)

    def repeats(self, method: Method) -> bool:
        """Whether the table is scored more than once, so that sorted columns are worth keeping."""
        return self.kind(method) not in ("k", "fraction", "threshold", "subset")


def select(
    X: Any,
    y: Any,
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
    **options: Unpack[Options],
) -> Selection:
    """Choose the features to keep, by one of these cuts.

    - `fdr`, 0.05 if no cut is given: those linked to the target by a permutation test, of which on
      average at most this share is false. `fwer` bounds the chance of any false one instead.
      `max_permutations` limits the work; the test then stays valid, and may find less.
    - `k` or `fraction`: the best so many. `threshold`: those that score at least this.
    - `k="auto"`: the fewest that predict within a standard error of the best. `min_gain`: stop when
      another feature would improve the prediction by less.
    - `min_frequency`: those in the top `k` of this share of `n_resamples` half-samples. Left out,
      `k` is chosen so that noise rarely passes.
    - `probes`: those that beat this many shuffled copies of features, or 20 a feature if True.

    A subset method such as "cfs" needs no cut. `one_per_group` keeps only the best of features that
    repeat each other. Keeping none is a normal result, which `.explanation` explains.

    >>> from sklearn.datasets import load_wine
    >>> select(*load_wine(return_X_y=True, as_frame=True), "anova", k=2).names
    ['flavanoids', 'proline']
    """
    chosen = as_method(method)
    cut = Cut(
        k=k,
        fraction=fraction,
        threshold=threshold,
        min_frequency=min_frequency,
        probes=probes,
        fdr=fdr,
        fwer=fwer,
        min_gain=min_gain,
        one_per_group=one_per_group,
        n_resamples=n_resamples,
        max_permutations=max_permutations,
    )
    return select_job(prepare(X, y, options, keep_sorted=cut.repeats(chosen)), chosen, cut)


def select_job(job: Job, method: Method, cut: Cut, *, findings: bool = True) -> Selection:
    """The selection on all rows of a prepared job, with the audit's `findings` on the best kept."""
    fitted, kind = as_method(method, job.target.task), cut.kind(method)
    names, level = job.table.names, cut.level(method, job.table.n_columns)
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
    if kind in _BY_REPRESENTATIVE or kind in ("fwer", "probes"):
        own = job if candidates is None else replace(job, engine=job.engine.take(candidates, True))
        kept = _widened(_resampled(own, fitted, cut, kind, level), candidates, len(names))
        size = kept.settings["k"] if kind in ("auto", "min_gain") else None
    elif kind in ("k", "fraction"):
        size = int(level if kind == "k" else max(1, level * len(names) + 0.5))
    if size is not None:
        fitted = with_picks(fitted, size if redundancy is None else 3 * size)

    scores = job.engine.score([fitted], job.draw)[0]
    ranks, scale = mean_ranks(scores.merits[0]), fitted.scale(job.target.task)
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
        findings=_findings(job, mask, ranks) if findings else (),
        settings={"method": str(method), **job.settings, **settings, **kept.settings},
        notes=notes,
        **kept.figures,
    )


def _resampled(job: Job, method: Method, cut: Cut, kind: str, level: Any) -> Kept:
    """The cuts that do not need the scores on all rows. A chosen size leaves all in the running."""
    if kind in ("fdr", "fwer"):
        return _cuts.by_error_rate(job, method, kind, level, cut.max_permutations)
    if kind == "probes":
        return _cuts.by_probes(job, method, level)
    if kind == "min_frequency":
        return _cuts.by_frequency(job, method, level, cast(int | None, cut.k), cut.n_resamples)
    from featrank.studies.sizing import choose_size

    sizing = choose_size(job, method, cut.min_gain)
    everything = np.ones(job.table.n_columns, np.bool_)
    return Kept(everything, sizing.explanation, settings={"k": int(sizing.k)})


def _findings(job: Job, mask: np.ndarray, ranks: np.ndarray) -> tuple[Any, ...]:
    """Leaks and identifiers among the best kept, and all findings for the very best."""
    names = job.table.names
    best = best_first(np.where(mask, ranks, np.inf), names, _INSPECTED)[: mask.sum()]
    top = {names[j] for j in best[:_TOP]}
    return tuple(f for f in findings_for(job, best) if f.feature in top or f.kind in ("leak", "id"))


def _widened(kept: Kept, columns: np.ndarray | None, n_columns: int) -> Kept:
    """An answer about some columns, as one about all. The others get False, 0 or NaN."""
    if columns is None:
        return kept

    def wide(cells: np.ndarray) -> np.ndarray:
        whole = np.full(n_columns, np.nan if cells.dtype.kind == "f" else 0, cells.dtype)
        whole[columns] = cells
        return whole

    figures = {name: wide(cells) for name, cells in kept.figures.items()}
    return replace(kept, mask=wide(kept.mask), figures=figures)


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
