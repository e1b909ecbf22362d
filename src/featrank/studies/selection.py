"""Which features to keep."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Unpack

import numpy as np

from featrank._errors import InputError, check_count
from featrank._order import best_first, mean_ranks
from featrank._text import counted
from featrank.methods import Method, as_method
from featrank.methods._base import Scores
from featrank.results.selection import Selection
from featrank.studies import _cuts
from featrank.studies._cuts import Kept
from featrank.studies._job import Job, Options, prepare
from featrank.studies._resampling import Resampling, check_share, with_picks

DEFAULT_FDR = 0.05
_MOST_PROBES_A_FEATURE = 10_000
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

    def repeats(self, method: Method) -> bool:
        """Whether the table is scored more than once, so that its sorted columns are worth keeping."""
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
    """The selection on all rows of a prepared job."""
    fitted, kind = as_method(method, job.target.task), cut.kind(method)
    n_columns = job.table.n_columns
    level = getattr(cut, kind, None)
    size = None
    if kind in ("k", "fraction"):
        size = int(level if kind == "k" else max(1, level * n_columns + 0.5))
        fitted = with_picks(fitted, min(size * (3 if cut.one_per_group else 1), n_columns))

    # These come before the scores, as they may refuse.
    kept = None
    if kind in ("fdr", "fwer"):
        level = level or DEFAULT_FDR
        kept = _cuts.by_error_rate(job, fitted, kind, level, cut.max_permutations)
    elif kind == "min_frequency":
        kept = _cuts.by_frequency(job, fitted, level, cut.k, cut.n_resamples)

    scores = job.engine.score([fitted], job.draw)[0]
    ranks, scale = mean_ranks(scores.merits[0]), fitted.scale(job.target.task)
    if kind == "threshold":
        kept = _cuts.by_threshold(scores.values[0], level, scale)
    elif kind == "probes":
        level = _cuts.PROBES_A_FEATURE * n_columns if level is True else level
        check_count("probes", level, most=_MOST_PROBES_A_FEATURE * n_columns)
        kept = _cuts.by_probes(job, fitted, scores.merits[0], int(level))
    elif kind == "subset":
        kept = _own_subset(method, scores)
    elif size is not None:
        kept = _cuts.by_size(job, ranks, size)

    return Selection(
        method=str(method),
        scale=scale,
        cut=kind,
        level=None if level is None else np.asarray(level).item(),
        explanation=kept.explanation,
        features=job.table.names,
        mask=kept.mask,
        scores=scores.values[0],
        ranks=ranks,
        settings={"method": str(method), **job.settings, "cut": kind, **kept.settings},
        notes=job.notes + kept.notes,
        **kept.figures,
    )


def _own_subset(method: Method, scores: Scores) -> Kept:
    assert scores.selected is not None
    mask = scores.selected[0]
    if not mask.any():
        return Kept(mask, f"{method} found no feature that tells anything of the target by itself.")
    return Kept(mask, f"They are the subset that {method} chose, with no test against chance.")
