"""Nearest neighbours, in which every row tied with the last one votes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank._adapter import CHANCES
from featrank.learners.base import Encoded, Learner, Outputs
from featrank.learners.votes import votes


@dataclass(frozen=True)
class NeighboursLearner(Learner):
    k: int = 5

    key, scale = "knn", CHANCES

    def classifier(self) -> Any:
        from featrank.learners.neighbour_models import NeighboursClassifier

        return NeighboursClassifier(self.k)

    def regressor(self) -> Any:
        from featrank.learners.neighbour_models import NeighboursRegressor

        return NeighboursRegressor(self.k)

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        """Each feature adds its term to the distances of the size before."""
        widths = data.ends[np.array(sizes) - 1]
        yield from votes(data.train, data.test, widths, data.targets, self.k)
