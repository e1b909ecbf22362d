"""Running the studies of a report, each within its budget."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, Unpack

import numpy as np

from featrank._data.fingerprint import fingerprint
from featrank._errors import InputError
from featrank.methods import REGISTRY, Method, as_method
from featrank.results.agreement import Agreement
from featrank.results.comparison import Comparison
from featrank.results.report import Report
from featrank.results.stability import Stability
from featrank.studies._job import Job, Options, prepare
from featrank.studies._resampling import Resampling, check_share, default_k
from featrank.studies.agreement import agreement_job
from featrank.studies.audit import audit_job
from featrank.studies.comparison import quick_comparison
from featrank.studies.comparison.splits import with_fewer_rows
from featrank.studies.comparison.plan import SEVEN
from featrank.studies.overview._answer import with_answer
from featrank.studies.overview._details import feature_details
from featrank.studies.overview._paragraph import methods_paragraph
from featrank.studies.overview._together import InteractionSearch, find_interactions
from featrank.studies.ranking import rank_job
from featrank.studies.selection import DEFAULT_FDR, Cut, select_job
from featrank.studies.stability import stability_job

Outcome = TypeVar("Outcome")

# Budgets follow from the table's shape and never from the clock, so a report repeats exactly.
# Their unit is one single-variable model cross-validated on one cell.
_STABILITY_WORK = 1e9
_AGREEMENT_WORK = 4e8
_RESAMPLES, _FEWEST_RESAMPLES = 100, 20
_FEWEST_ROWS, _MOST_ROWS = 5000, 200_000  # the range of a sample of rows
_RELIEF_WORK = 4e9  # pairs of rows times features
_RELIEF_TARGETS = 2000
_DETAILED = 40


def report(
    X: Any,
    y: Any,
    method: Any = "auto",
    *,
    fdr: float = DEFAULT_FDR,
    n_resamples: int | None = None,
    title: str | None = None,
    **options: Unpack[Options],
) -> Report:
    """Rank, test, resample, compare and audit a table, and put the answer in plain words.

    `method` scores the features one at a time, and those that pass its permutation test at `fdr`
    count as reliable. `n_resamples` is 100 by default, or fewer on a large table. The result's
    `shortcuts` say where a study was cut down. `options` are those of `rank`.

    `report(X, y).save("report.html")` writes the page, and a name ending in .json the data.
    """
    chosen = as_method(method)
    check_share("fdr", fdr)
    if n_resamples is not None:
        Resampling(n_resamples=n_resamples)
    return report_job(prepare(X, y, options, keep_sorted=True), chosen, fdr, n_resamples, title)


def report_job(
    job: Job,
    method: Method,
    fdr: float = DEFAULT_FDR,
    n_resamples: int | None = None,
    title: str | None = None,
) -> Report:
    """The report on a prepared job."""
    fitted = as_method(method, job.target.task)
    if not fitted.test_statistic(job.target.task).per_column:
        raise InputError(
            f"A report tests each feature by itself, which {method} cannot do. Use a "
            "single-variable method such as auto, lr or info_gain; ReliefF is always run too."
        )
    sections = _Sections(job)
    with job.runner.stage("Reporting", 8) as advance:

        def done(outcome: Outcome) -> Outcome:
            advance()
            return outcome

        audit = done(audit_job(job))
        ranking = done(rank_job(job, method))
        cut = Cut(fdr=fdr)
        chosen = done(sections.run("selection", select_job, job, method, cut, findings=False))
        reliable = np.zeros(job.table.n_columns, np.bool_) if chosen is None else chosen.mask
        search = done(sections.run("together", find_interactions, job, ranking.ranks, reliable))
        search = search or InteractionSearch((), 0, 0)
        k = _list_length(int(reliable.sum()), job.table.n_columns)
        stable = done(sections.run("stability", sections.stability, method, k, n_resamples))
        agree = done(sections.run("agreement", sections.agreement, method))
        study = done(sections.run("comparison", sections.comparison, method))
        for section, result in (("selection", chosen), ("audit", audit)):
            sections.note(section, *(() if result is None else result.notes))
        sections.note("together", search.note)

        made = Report(
            title=str(title or f"What predicts {job.target.name}"),
            headline="",
            answer=(),
            methods="",
            fingerprint=fingerprint(job.table, job.target, job.draw),
            shortcuts=sections.shortcuts,
            ranking=ranking,
            selection=chosen,
            interactions=search.found,
            stability=stable,
            agreement=agree,
            comparison=study,
            audit=audit,
            details=(),
            settings={
                "method": str(method),
                **job.settings,
                "fdr": float(fdr),
                "n_splits": fitted.n_splits(job.draw),
                "interaction_rows": (search.n_search_rows, search.n_test_rows),
            },
            notes=job.notes,
        )
        suspects = audit.flagged("leak", "id")[:10]
        shown = dict.fromkeys([*made.head(_DETAILED)["feature"], *made.only_together, *suspects])
        if len(shown) < job.table.n_columns:
            sections.note("details", f"The first {_DETAILED} features open to their charts.")
        made = replace(made, details=done(feature_details(job, list(shown), _classifiers(job))))
    return replace(with_answer(made), methods=methods_paragraph(made, fitted))


def _list_length(n_reliable: int, n_features: int) -> int:
    """The reliable list, unless it is empty or so long that it could hardly change."""
    return n_reliable if 0 < n_reliable <= n_features // 2 else min(default_k(n_features), 10)


def _classifiers(job: Job) -> list[str]:
    return [key for key in SEVEN if job.target.task in REGISTRY[key].tasks]


class _Sections:
    """The studies that may be cut down or left out, and the record of that."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.shortcuts: dict[str, str] = {}

    def note(self, section: str, *sentences: str) -> None:
        own = [sentence for sentence in sentences if sentence and sentence not in self.job.notes]
        if own:
            self.shortcuts[section] = " ".join([self.shortcuts.get(section, ""), *own]).strip()

    def run(
        self, section: str, study: Callable[..., Outcome], *listed: Any, **keywords: Any
    ) -> Outcome | None:
        """The study's result, or None if it refuses this table."""
        try:
            return study(*listed, **keywords)
        except InputError as error:
            self.shortcuts[section] = f"This could not be done. {error}"
            return None

    def _work(self, job: Job, n_models: int) -> float:
        n_problems = job.draw.n_classes if job.draw.n_classes > 2 else 1
        n_splits = self.job.draw.folds.test.shape[1]
        return (
            float(job.table.sizes().sum() + job.table.n_columns)
            * n_problems
            * n_models
            * n_splits
            / 5
        )

    def _within(self, section: str, budget: float, n_models: int) -> Job:
        """The job, with fewer rows if that is what it takes to stay within `budget`."""
        n_rows = self.job.table.n_rows
        affordable = int(n_rows * budget / self._work(self.job, n_models))
        sample = with_fewer_rows(self.job, min(max(affordable, _FEWEST_ROWS), _MOST_ROWS))
        if sample is self.job:
            return sample
        used = int(np.count_nonzero(sample.draw.weights))
        self.note(section, f"To stay quick, this sampled {used:,} of the {n_rows:,} rows.")
        return replace(sample, settings=sample.settings | {"n_rows": used})

    def stability(self, method: Method, k: int, n_resamples: int | None) -> Stability:
        job = self.job
        if n_resamples is None:
            n_models = len(as_method(method, job.target.task).parts()) or 1
            job = self._within("stability", _STABILITY_WORK / _FEWEST_RESAMPLES, n_models)
            affordable = int(_STABILITY_WORK / self._work(job, n_models)) // 10 * 10
            n_resamples = int(np.clip(affordable, _FEWEST_RESAMPLES, _RESAMPLES))
            if n_resamples < _RESAMPLES:
                self.note(
                    "stability",
                    f"To stay quick, there were {n_resamples} reruns in place of {_RESAMPLES}, so "
                    "frequencies and rank intervals are coarser. n_resamples sets the number.",
                )
        return stability_job(job, [method], k, n_resamples)[0]

    def agreement(self, method: Method) -> Agreement:
        if self.job.table.n_columns < 3:
            raise InputError("It takes three features for rankings to be worth comparing.")
        # No filters here or in the comparison: compiling them would add a fifth to the first run.
        methods = {str(method): method} | {key: as_method(key) for key in _classifiers(self.job)}
        job = self._within("agreement", _AGREEMENT_WORK, len(methods))
        n_rows, cells = job.table.n_rows, int(job.table.sizes().sum()) + 1
        targets = min(int(_RELIEF_WORK / cells), _RELIEF_TARGETS)
        if targets >= n_rows:
            methods["relieff"] = as_method("relieff")
        elif targets >= 100:
            methods["relieff"] = as_method(f"relieff:sample={targets}")
            self.note("agreement", f"To stay quick, ReliefF started from {targets:,} random rows.")
        else:
            self.note("agreement", "ReliefF was left out, as it would take long on this table.")
        agree = agreement_job(job, list(methods.values()))
        self.note("agreement", *agree.notes)
        short = dict(zip(agree.methods, methods, strict=True))  # the settings keep the full names
        matrices = {
            name: getattr(agree, name).rename(index=short, columns=short)
            for name in ("spearman", "top", "bottom")
        }
        disputed = agree.disagreements.rename(columns=short).replace({"favoured_by": short})
        return replace(agree, methods=list(short.values()), disagreements=disputed, **matrices)

    def comparison(self, method: Method) -> Comparison:
        # The rankers never depend on what was found, which would flatter the best score.
        job = self.job
        rankers: dict[str, Any] = {str(method): method}
        rankers |= {key: key for key in ("lr", "nb", "knn") if key in _classifiers(job)}
        n_rows = min(job.table.n_rows, _FEWEST_ROWS)
        cells = job.table.sizes().sum() * n_rows / job.table.n_rows + 1
        if (targets := int(_RELIEF_WORK / 10 / cells)) >= min(n_rows, 100):
            targets = min(targets, _RELIEF_TARGETS // 4)
            rankers["relieff"] = f"relieff:sample={targets}" if targets < n_rows else "relieff"
        else:
            self.note("comparison", "ReliefF was left out, as it would take long on this table.")
        study = quick_comparison(job, rankers)
        self.note(
            "comparison",
            "This is a small study; featrank compare tries more rankers, learners and sizes.",
            *(note.removesuffix(" max_rows sets the number.") for note in study.notes),
        )
        return study
