"""A random forest, boosted stumps and C4.5."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank._adapter import CHANCES
from featrank._data.target import CLASSIFICATION
from featrank._kernels.learners.trees import Bootstraps, add_stumps, add_trees
from featrank._parallel.steps import steps
from featrank.learners.base import Encoded, Learner, Outputs, log_odds

_UNIFORMS = 65_537


@dataclass(frozen=True)
class ForestLearner(Learner):
    """The quick path runs the same algorithm on other random numbers."""

    trees: int = 100

    key, scale = "rf", CHANCES

    def classifier(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(self.trees)

    def regressor(self) -> Any:
        from sklearn.ensemble import RandomForestRegressor

        return RandomForestRegressor(self.trees, max_features=1 / 3)

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        rng, n_rows, trees = np.random.default_rng(data.seed), len(data.y), self.trees
        chances = None if np.ptp(data.weights) == 0 else data.weights / data.weights.sum()
        copies = np.empty((trees, n_rows), np.uint32)
        for row in copies:
            row[:] = np.bincount(rng.choice(n_rows, n_rows, p=chances), minlength=n_rows)
        uniforms, offsets = rng.random(_UNIFORMS), rng.integers(_UNIFORMS, size=trees)
        centre = 0.0 if data.n_classes else data.y.mean()  # a large mean would round merits away
        targets = data.targets._replace(value=data.targets.value - centre)
        for size in sizes:
            columns = data.columns(size)
            n_tried = max(1, int(len(columns) ** 0.5) if data.n_classes else len(columns) // 3)
            out = np.zeros((data.test.shape[1], data.targets.n_outputs))
            for start, stop in steps(trees, 16 * n_rows * n_tried):
                samples = Bootstraps(copies[start:stop], uniforms, offsets[start:stop])
                add_trees(data.ranked, columns, targets, samples, n_tried, out)
            yield out / trees + centre


@dataclass(frozen=True)
class StumpsLearner(Learner):
    rounds: int = 50

    key = "adaboost"

    def classifier(self) -> Any:
        from sklearn.ensemble import AdaBoostClassifier

        return AdaBoostClassifier(n_estimators=self.rounds)

    def regressor(self) -> Any:
        from sklearn.ensemble import GradientBoostingRegressor

        return GradientBoostingRegressor(n_estimators=self.rounds, max_depth=1, learning_rate=0.5)

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        if not data.n_classes:
            return
        y = data.y.astype(np.uint32)
        for size in sizes:
            columns, weights = data.columns(size), data.weights / data.weights.sum()
            out = np.zeros((data.test.shape[1], data.n_classes))
            for start, stop in steps(self.rounds, len(y) * len(columns)):
                if not add_stumps(data.ranked, columns, y, weights, stop - start, out):
                    break
            shares = out / (out[0].sum() or 1)
            yield log_odds(shares * data.n_classes / (data.n_classes - 1) ** 2)


@dataclass(frozen=True)
class C45Learner(Learner):
    confidence: float = 0.25
    min_samples_leaf: int = 2

    key, tasks = "c45", (CLASSIFICATION,)

    def classifier(self) -> Any:
        from featrank.learners.c45.classifier import C45Classifier

        return C45Classifier(**self.settings)
