"""An ensemble in which each learner gets the ranking that suits it."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from featrank import _adapter
from featrank import _budgets as budgets
from featrank._data.target import CLASSIFICATION
from featrank._docstrings import takes
from featrank._engine.job import prepare
from featrank._options import picked
from featrank._options.studies import CompareOptions, FitOptions, fit_options
from featrank.estimators.pipeline import Encoder
from featrank.learners.table_input import TableInput
from featrank.studies.comparison.plan import SEVEN, make_plan
from featrank.studies.evaluation.evaluator import FLAT, Evaluator, Plan
from featrank.studies.evaluation.fitting import fitting
from featrank.studies.evaluation.fold_scores import best_cell
from featrank.studies.evaluation.rankings import top_columns


@takes(CompareOptions, FitOptions)
@dataclass(eq=False, repr=False)
class EnsembleClassifier(ClassifierMixin, TableInput, FitOptions):
    """The mean chances of several learners, each on the features that suit it best.

    `fit` cross-validates every learner on every ranker's top features, ranked inside each fold,
    and gives each learner the ranker and size of its highest score, as Fakhraei et al. propose.

    Parameters
    ----------
    rankers : method, list or dict, optional
        The methods that rank. By default, the paper's seven classifiers and their ensemble.
    shared : bool, default=False
        Give all learners the one ranker that is best on average. Each still has its own size.
    max_rows : int or None, default=5000
        Choose on a sample of this many rows. The members are fitted on all.
    metric : str or scorer, optional
        What the choice goes by: "auc" by default, or any other metric of `featrank.compare`.

    Attributes
    ----------
    members_ : DataFrame
        A row for each learner: ranker, size, settings, features, and score. The score won a
        choice, so it is optimistic: cross-validate the whole classifier for an honest one.
    estimators_ : list
        The fitted learners, in that order.
    classes_ : ndarray
        The sorted labels.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featrank import EnsembleClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> model = EnsembleClassifier(["lr", "knn"], ["nb", "knn"], [2, 5]).fit(X, y)
    >>> model.members_["size"].tolist()
    [5, 5]
    """

    learners: Any = None
    rankers: Any = None
    sizes: Any = None
    _: KW_ONLY
    grid: Any = None
    shared: bool = False
    max_rows: int | None = budgets.SAMPLED_ROWS

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose each learner's features, and fit it. `groups` stay on one side of every split."""
        table = self._table(X, reset=True)
        self._require(y)
        check_classification_targets(labels := column_or_1d(y, warn=True))
        options = fit_options(
            self, groups=groups, sample_weight=sample_weight, task=CLASSIFICATION, counts=False
        )
        job = prepare(table, y, options, keep_sorted=True)
        given = picked(CompareOptions, self.get_params(deep=False) | {"baselines": False})
        given.rankers = [*SEVEN, "ensemble"] if self.rankers is None else self.rankers
        plan = replace(make_plan(job, given), protocol=FLAT)
        scores = Evaluator(job, plan).scores().mean

        self.classes_ = np.array(job.target.classes, labels.dtype)

        rows, codes, weights = job.draw.sample()
        self._trained, codes = _adapter.renumbered(codes, job.draw.n_classes)
        orders, members = {}, []
        self.estimators_, self._views = [], []
        for v, r, s in _choices(scores, plan, self.shared):
            learner, size = plan.learners[v], plan.sizes[s]
            ranker, method = list(plan.rankers.items())[r]
            if r not in orders:
                orders[r] = top_columns(job, method, plan.sizes[-1])
            columns = np.sort(orders[r][:size])
            encoder = Encoder().fit(table.take(columns), sample_weight=job.draw.weights[0])
            model = learner.estimator(CLASSIFICATION, job.seed)
            with fitting():
                encoded = encoder.transform(table.take(columns))[rows]
                self.estimators_.append(_adapter.fit(model, encoded, codes, weights))
            self._views.append((columns, encoder))
            features, score = [table.names[j] for j in orders[r][:size]], scores[v, r, s]
            members.append((learner.name, ranker, size, learner.searched, features, score))
        names = ["learner", "ranker", "size", "settings", "features", "score"]
        self.members_ = pd.DataFrame(members, columns=names).set_index("learner")
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "members_")
        table = self._table(X, reset=False)
        total = np.zeros((table.n_rows, len(self.classes_)))
        for model, (columns, encoder) in zip(self.estimators_, self._views, strict=True):
            encoded = encoder.transform(table.take(columns))
            found = _adapter.predict(model, encoded, len(self._trained))
            total += found.widened(self._trained, len(self.classes_)).chances()
        return total / len(self.estimators_)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _choices(scores: np.ndarray, plan: Plan, shared: bool) -> list[tuple[int, int, int]]:
    """Each learner's best cell."""
    names = np.array([learner.name for learner in plan.learners])[:, None, None]
    each = np.array([np.where(names == name, scores, np.nan) for name in plan.learner_names])
    if shared:
        peaks = np.nan_to_num(each, nan=-np.inf).max(axis=(1, 3))
        each[:, :, np.arange(len(plan.rankers)) != peaks.mean(axis=0).argmax()] = np.nan
    return [best_cell(cells) for cells in each]
