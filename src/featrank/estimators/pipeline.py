"""A cell of a comparison as a scikit-learn pipeline."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from featrank._data.columns import recoded
from featrank._data.counts import LogCounts, measure_depths
from featrank._data.frames import as_table
from featrank._data.tables import SparseTable
from featrank._data.target import as_target, as_weights
from featrank._engine.design import smallest_class
from featrank._errors import InputError
from featrank.estimators.selector import Selector
from featrank.learners.encoding import Encoding
from featrank.learners.parse import as_learner
from featrank.learners.table_input import TableInput


class Encoder(TransformerMixin, TableInput):
    """Standardises numbers, fills and marks missing cells, and spreads categories over 0/1 columns.

    It is what every learner of `featrank.compare` sees, and its output is dense.
    """

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        table = as_table(X)
        weights = as_weights(sample_weight, table)
        held = weights > 0
        self.encoding_ = Encoding.learn(table.dense()[:, held], table.categorical, weights[held])
        self.levels_ = {j: list(levels) for j, levels in table.levels.items()}
        self.n_features_in_ = table.n_columns
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = as_table(X)
        if table.n_columns != self.n_features_in_:
            raise InputError(
                f"X has {table.n_columns} features, but Encoder is expecting "
                f"{self.n_features_in_} features as input."
            )
        cells = table.dense()
        for j in self.levels_.keys() | table.levels.keys():
            known = ~np.isnan(cells[j])
            if j not in self.levels_ and known.any():
                name = table.names[j]
                raise InputError(f"Column {name!r} held numbers in fit, and now holds text.")
            codes = recoded(cells[j, known], table.levels.get(j), self.levels_.get(j, ()))
            cells[j, known] = np.nan_to_num(codes, nan=-2)  # a level that training did not have
        return self.encoding_.apply(cells).T


class CountNormaliser(TransformerMixin, TableInput):
    """Puts counts on the log scale of `counts=True`, at the depth of the training rows."""

    def fit(self, X: Any, y: Any) -> Self:
        table = self._table(X, reset=True)
        weights = np.ones(table.n_rows)
        self.depths_ = measure_depths(
            table, weights > 0, smallest_class(as_target(y, table), weights)
        )
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = self._table(X, reset=False)
        depths = self.depths_._replace(sizes=self.depths_.reference.sizes(table))
        logs: Any = LogCounts(table, depths).loaded()
        if isinstance(logs, SparseTable):
            return logs.matrix
        return pd.DataFrame(logs.array, getattr(X, "index", None), table.names)


def recommended(best: Any, ranker: Any, learner: Any) -> Pipeline:
    """The pipeline of a `Best`. `ranker` and `learner` stand in for objects that saving lost."""

    recipe = best.recipe
    task, seed = recipe["task"], recipe["random_state"]
    if ranker is None:
        ranker = recipe["ranker"] or best.given.get("ranker")
    if learner is not None:
        chosen = as_learner(learner, recipe["settings"] if recipe["plain"] else {})
    elif recipe["learner"]:
        chosen = as_learner(recipe["learner"], recipe["settings"])
    else:
        chosen = best.given.get("learner")
    for role, found in (("ranker", ranker), ("learner", chosen)):
        if found is None:
            raise InputError(
                f"A saved result cannot hold the {role} {getattr(best, role)!r}. "
                f"Pass it again: best.pipeline({role}=...)."
            )
    if recipe.get("adjust"):
        raise InputError(
            "This study scored its models beyond covariates, which a pipeline would not be. Fit "
            "your model on best.features and the covariates, or put Selector(adjust=...) before it."
        )
    selector = Selector(ranker, k=best.size, task=task, random_state=seed, counts=False)
    steps = {"normalise": CountNormaliser()} if recipe.get("counts") else {}
    steps |= {"select": selector, "encode": Encoder(), "learn": chosen.estimator(task, seed)}
    return Pipeline(list(steps.items()))
