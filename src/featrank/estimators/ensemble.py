"""An ensemble in which each learner gets the ranking that suits it."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from featrank._data.frames import as_table
from featrank._data.tables import Table
from featrank._data.target import CLASSIFICATION
from featrank._errors import InputError
from featrank.estimators.pipeline import Encoder
from featrank.studies._job import Job, Options, prepare
from featrank.studies.comparison.cells import Bench, fitting, mark_grid, ranked_chains
from featrank.studies.comparison.choices import Marks, best_cell
from featrank.studies.comparison.learners import fit_weighted
from featrank.studies.comparison.ledger import Ledger
from featrank.studies.comparison.plan import SEVEN, Plan, make_plan
from featrank.studies.comparison.rankings import rank_training_sets, top_columns
from featrank.studies.comparison.splits import make_splits, with_fewer_rows


class EnsembleClassifier(ClassifierMixin, BaseEstimator):
    """The mean chances of several learners, each on the features that suit it best.

    `fit` cross-validates every learner on every ranker's top features, ranked inside each fold,
    and gives each learner the ranker and size of its highest AUC (Fakhraei et al.'s proposal).

    Parameters
    ----------
    learners, rankers, sizes, grid
        As for `featrank.compare`. By default the paper's seven learners, their seven rankers and
        the ensemble of those, and nine sizes up to 30.
    shared : bool, default=False
        Give all learners the one ranker that is best on average. Each still has its own size.
    max_rows : int or None, default=5000
        Choose on a sample of this many rows. The members are fitted on all.
    cv, random_state, n_jobs
        As for `featrank.rank`.

    Attributes
    ----------
    members_ : DataFrame
        A row a learner: ranker, size, settings, features, and score. The score won a choice, so it
        is optimistic: cross-validate the whole classifier for an honest one.
    estimators_ : list
        The fitted learners, in that order.
    classes_ : ndarray

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = EnsembleClassifier(["lr", "knn"], ["nb", "knn"], [2, 5]).fit(X, y)
    >>> model.members_["size"].tolist()
    [5, 5]
    """

    def __init__(
        self,
        learners: Any = None,
        rankers: Any = None,
        sizes: Any = None,
        *,
        grid: Any = None,
        shared: bool = False,
        max_rows: int | None = 5000,
        cv: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.learners = learners
        self.rankers = rankers
        self.sizes = sizes
        self.grid = grid
        self.shared = shared
        self.max_rows = max_rows
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Choose each learner's features, and fit it. `groups` stay on one side of every split."""
        table = self._table(X, reset=True)
        if y is None:
            raise InputError(
                "EnsembleClassifier requires y to be passed, but the target y is None."
            )
        check_classification_targets(labels := column_or_1d(y, warn=True))
        options: Options = {
            "cv": self.cv,
            "groups": groups,
            "sample_weight": sample_weight,
            "task": CLASSIFICATION,
            "random_state": self.random_state,
            "n_jobs": self.n_jobs,
            "progress": False,
        }
        job = prepare(table, y, options, keep_sorted=True)
        rankers = [*SEVEN, "ensemble"] if self.rankers is None else self.rankers
        plan = make_plan(
            job, rankers, self.learners, self.sizes, grid=self.grid, max_rows=self.max_rows
        )
        scores = _cell_scores(job, plan)
        self.classes_ = np.array(job.target.classes, labels.dtype)

        weights = job.draw.weights[0]
        held, codes = weights > 0, job.target.values.astype(np.intp)
        orders, members = {}, []
        self.estimators_, self._views = [], []
        for v, r, s in _choices(scores, plan, self.shared):
            learner, size = plan.learners[v], plan.sizes[s]
            ranker, method = list(plan.rankers.items())[r]
            if r not in orders:
                orders[r] = top_columns(job.engine, method, job.draw, plan.sizes[-1])
            columns = np.sort(orders[r][:size])
            encoder = Encoder().fit(table.take(columns), sample_weight=weights)
            model = learner.estimator(CLASSIFICATION, job.seed)
            with fitting():
                encoded = encoder.transform(table.take(columns))[held]
                self.estimators_.append(fit_weighted(model, encoded, codes[held], weights[held]))
            self._views.append((columns, encoder))
            features = [table.names[j] for j in orders[r][:size]]
            members.append(
                (learner.name, ranker, size, learner.searched, features, scores[v, r, s])
            )
        names = ["learner", "ranker", "size", "settings", "features", "score"]
        self.members_ = pd.DataFrame(members, columns=names).set_index("learner")
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "members_")
        table = self._table(X, reset=False)
        total = np.zeros((table.n_rows, len(self.classes_)))
        for model, (columns, encoder) in zip(self.estimators_, self._views, strict=True):
            total[:, model.classes_] += _chances(model, encoder.transform(table.take(columns)))
        return total / len(self.estimators_)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _table(self, X: Any, reset: bool) -> Table:
        if isinstance(X, np.ndarray) and X.dtype.kind in "biufc":  # for scikit-learn's messages
            check_array(X, dtype=None, ensure_all_finite=False)
        table = as_table(X)
        validate_data(self, X, skip_check_array=True, reset=reset)
        return table


def _cell_scores(job: Job, plan: Plan) -> np.ndarray:
    """(learners at each setting, rankers, sizes)."""
    sample = with_fewer_rows(job, plan.max_rows)
    splits = make_splits(sample.draw, False, job.rng("inner folds"))
    bench = Bench(sample.table, sample.draw, splits, plan.learners, job.seed)
    rankings = rank_training_sets(sample, plan.rankers, splits, plan.sizes[-1], False, Ledger())
    for name, message in rankings.errors.items():
        raise InputError(f"The ranker {name} failed: {message}")
    rows = [ranked_chains(bench, tops, plan.sizes) for tops in rankings.tops]
    grid = mark_grid(bench, rows, len(plan.sizes), job.runner, Ledger())
    scores = Marks.of(grid.scores, splits).mean
    for name in plan.learner_names:
        settings = [v for v, learner in enumerate(plan.learners) if learner.name == name]
        if np.isnan(scores[settings]).all():
            raise InputError(
                f"The learner {name} failed: {grid.errors[settings[0], 0].popitem()[1]}"
            )
    return scores


def _choices(scores: np.ndarray, plan: Plan, shared: bool) -> list[tuple[int, int, int]]:
    """Each learner's best cell."""
    names = np.array([learner.name for learner in plan.learners])[:, None, None]
    each = np.array([np.where(names == name, scores, np.nan) for name in plan.learner_names])
    if shared:
        peaks = np.nan_to_num(each, nan=-np.inf).max(axis=(1, 3))
        each[:, :, np.arange(len(plan.rankers)) != peaks.mean(axis=0).argmax()] = np.nan
    return [best_cell(cells) for cells in each]


def _chances(model: Any, X: np.ndarray) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    if not hasattr(model, "decision_function"):
        return 1.0 * (model.predict(X)[:, None] == model.classes_)
    # Near the boundary a margin estimates 2p - 1, which is the slope of this curve.
    margins = model.decision_function(X)
    chances = expit(2 * (np.column_stack([-margins, margins]) if margins.ndim == 1 else margins))
    return (chances + 1e-300) / (chances + 1e-300).sum(axis=1, keepdims=True)
