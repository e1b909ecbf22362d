"""Running the studies of a report, each within its budget."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.fingerprint import fingerprint
from featrank._engine.job import Job, prepare, study
from featrank._errors import InputError, check_share
from featrank._options.studies import CompareOptions, Cut, Resampling
from featrank._parallel.runner import Outcome
from featrank.methods import REGISTRY, Method, as_method
from featrank.methods._base import check_adjusts
from featrank.methods._parse import as_methods
from featrank.reporting.answer import with_answer
from featrank.reporting.details import feature_details
from featrank.reporting.interactions import InteractionSearch, find_interactions
from featrank.reporting.paragraph import methods_paragraph
from featrank.results.agreement import Agreement
from featrank.results.comparison import Comparison
from featrank.results.report import Report
from featrank.results.stability import Stability
from featrank.studies._resampling import default_k
from featrank.studies.agreement import agreement_job
from featrank.studies.audit import audit_job
from featrank.studies.comparison.plan import SEVEN, make_plan
from featrank.studies.comparison.study import caveats, comparison_of
from featrank.studies.evaluation.evaluator import Evaluator
from featrank.studies.ranking import rank_job
from featrank.studies.selection import DEFAULT_FDR, select_job
from featrank.studies.stability import stability_job


@study()
def report(
    X: Any,
    y: Any = None,
    method: Any = "auto",
    *,
    fdr: float = DEFAULT_FDR,
    n_resamples: int | None = None,
    title: str | None = None,
    **options: Any,
) -> Report:
    """Rank, test, resample, compare and audit a table, and put the answer in plain words.

    Parameters
    ----------
    method : method, default="auto"
        Anything that `rank` takes and that scores one feature at a time.
    fdr : float, default=0.05
        Features that pass the test of `select` at this false discovery rate count as reliable.
    n_resamples : int, optional
        For stability: 100, or by default fewer on a large table.
    title : str, optional
        The page's title.
    metric : str or scorer, optional
        That of `method`, as for `rank`. The report's models are always scored by AUC or R².

    Returns
    -------
    Report
        Its `save` writes the page to a name that ends in .html, and the data to one in .json.
        Its `shortcuts` say where a study was cut down.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import report
    >>> report(*load_iris(return_X_y=True), n_resamples=10).reliable
    ['x2', 'x3', 'x0', 'x1']
    """
    (method,) = as_methods([method], options.pop("metric", None))
    check_share("fdr", fdr)
    if n_resamples is not None:
        Resampling(n_resamples=n_resamples)
    job = prepare(X, y, options, keep_sorted=True)
    fitted = as_method(method, job.target.task)
    if not fitted.test_statistic(job.target.task).per_column:
        raise InputError(
            f"A report tests each feature by itself, which {method} cannot do. Use a "
            "single-variable method such as auto, lr or info_gain; ReliefF is always run too."
        )
    check_adjusts(fitted, job.draw)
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
        compared = done(sections.run("comparison", sections.comparison, method))
        for section, result in (("selection", chosen), ("audit", audit)):
            sections.note(section, *(() if result is None else result.notes))
        sections.note("together", search.note)

        made = Report(
            title=str(title or f"What predicts {job.target.name}"),
            headline="",
            answer=(),
            methods="",
            fingerprint=fingerprint(job),
            shortcuts=sections.shortcuts,
            ranking=ranking,
            selection=chosen,
            interactions=search.found,
            stability=stable,
            agreement=agree,
            comparison=compared,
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
        first = made.head(budgets.DETAILED)["feature"]
        shown = dict.fromkeys([*first, *made.only_together, *suspects])
        if len(shown) < job.table.n_columns:
            sections.note("details", f"The first {budgets.DETAILED} features open to their charts.")
        if job.draw.design.covariates:
            sections.note("details", "The charts and their classifiers are not adjusted.")
        job = replace(job, draw=replace(job.draw, design=replace(job.draw.design, covariates=())))
        made = replace(made, details=done(feature_details(job, list(shown), _classifiers(job))))
    return replace(with_answer(made), methods=methods_paragraph(made, fitted))


def _list_length(n_reliable: int, n_features: int) -> int:
    """The reliable list, unless it is empty or so long that it could hardly change."""
    return n_reliable if 0 < n_reliable <= n_features // 2 else min(default_k(n_features), 10)


def _classifiers(job: Job) -> list[str]:
    return [key for key in SEVEN if REGISTRY[key]().suits(job.draw)]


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
        self, section: str, work: Callable[..., Outcome], *listed: Any, **keywords: Any
    ) -> Outcome | None:
        """The study's result, or None if it refuses this table."""
        try:
            return work(*listed, **keywords)
        except InputError as error:
            self.shortcuts[section] = f"This could not be done. {error}"
            return None

    def _work(self, job: Job, n_models: int) -> float:
        n_problems = job.draw.n_classes if job.draw.n_classes > 2 else 1
        n_splits = self.job.draw.folds.test.shape[1]
        cells = float(job.table.sizes().sum() + job.table.n_columns)
        return cells * n_problems * n_models * n_splits / 5

    def _within(self, section: str, budget: float, n_models: int) -> Job:
        """The job, with fewer rows if that is what it takes to stay within `budget`."""
        n_rows = self.job.table.n_rows
        affordable = int(n_rows * budget / self._work(self.job, n_models))
        sample = self.job.sampled(int(np.clip(affordable, *budgets.REPORT_ROWS)))
        if sample is self.job:
            return sample
        used = int(np.count_nonzero(sample.draw.weights))
        self.note(section, f"To stay quick, this sampled {used:,} of the {n_rows:,} rows.")
        return replace(sample, settings=sample.settings | {"n_rows": used})

    def stability(self, method: Method, k: int, n_resamples: int | None) -> Stability:
        job, (fewest, usual) = self.job, budgets.REPORT_RESAMPLES
        if n_resamples is None:
            n_models = len(as_method(method, job.target.task).parts()) or 1
            job = self._within("stability", budgets.STABILITY_WORK / fewest, n_models)
            affordable = int(budgets.STABILITY_WORK / self._work(job, n_models)) // 10 * 10
            n_resamples = int(np.clip(affordable, fewest, usual))
            if n_resamples < usual:
                self.note(
                    "stability",
                    f"To stay quick, there were {n_resamples} reruns in place of {usual}, so "
                    "frequencies and rank intervals are coarser. n_resamples sets the number.",
                )
        return stability_job(job, [method], k, Resampling(n_resamples=n_resamples))[0]

    def agreement(self, method: Method) -> Agreement:
        if self.job.table.n_columns < 3:
            raise InputError("It takes three features for rankings to be worth comparing.")
        # No filters here or in the comparison: compiling them would add a fifth to the first run.
        methods = {str(method): method} | {key: as_method(key) for key in _classifiers(self.job)}
        job = self._within("agreement", budgets.AGREEMENT_WORK, len(methods))
        n_rows, cells = job.table.n_rows, int(job.table.sizes().sum()) + 1
        targets = min(int(budgets.RELIEF_WORK / cells), budgets.RELIEF_TARGETS)
        if job.draw.design.covariates:
            methods["anova"] = as_method("anova")
            self.note("agreement", "Only the methods that can adjust for covariates took part.")
        elif targets >= n_rows:
            methods["relieff"] = as_method("relieff")
        elif targets >= 100:
            methods["relieff"] = as_method(f"relieff:sample={targets}")
            self.note("agreement", f"To stay quick, ReliefF started from {targets:,} random rows.")
        else:
            self.note("agreement", "ReliefF was left out, as it would take long on this table.")
        agree = agreement_job(job, methods)
        self.note("agreement", *agree.notes)
        return agree

    def comparison(self, method: Method) -> Comparison:
        # The rankers never depend on what was found, which would flatter the best score.
        job = self.job
        rankers: dict[str, Any] = {str(method): method}
        rankers |= {key: key for key in ("lr", "nb", "knn") if key in _classifiers(job)}
        n_rows = min(job.table.n_rows, budgets.SAMPLED_ROWS)
        cells = job.table.sizes().sum() * n_rows / job.table.n_rows + 1
        if job.draw.design.covariates:
            self.note("comparison", "Only the rankers that can adjust for covariates took part.")
        elif (targets := int(budgets.RELIEF_WORK / 10 / cells)) >= min(n_rows, 100):
            targets = min(targets, budgets.RELIEF_TARGETS // 4)
            rankers["relieff"] = f"relieff:sample={targets}" if targets < n_rows else "relieff"
        else:
            self.note("comparison", "ReliefF was left out, as it would take long on this table.")
        learners = {
            "lr": "lr",
            "knn": "knn:k=15" if job.table.n_rows > 300 else "knn",
            "rf": "rf:trees=30",
        }
        sizes = {min(size, job.table.n_columns) for size in (1, 2, 5, 10, 20, 30)}
        baselines = n_rows * job.table.n_columns <= budgets.REPORT_BASELINE_CELLS or "random"
        small = CompareOptions(
            rankers=rankers,
            learners=learners,
            sizes=sizes,
            baselines=baselines,
            max_rows=budgets.SAMPLED_ROWS,
        )
        evaluator = Evaluator(job, make_plan(job, small))
        compared = comparison_of(evaluator)
        self.note(
            "comparison",
            "This is a small study; featrank compare tries more rankers, learners and sizes.",
            *caveats(evaluator, compared.best),
        )
        return compared
