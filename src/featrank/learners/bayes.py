"""Gaussian naive Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank._data.target import CLASSIFICATION
from featrank.learners.base import Encoded, Learner, Outputs


@dataclass(frozen=True)
class BayesLearner(Learner):
    smoothing: float = 1e-9

    key, tasks = "nb", (CLASSIFICATION,)

    def classifier(self) -> Any:
        from sklearn.naive_bayes import GaussianNB

        return GaussianNB(var_smoothing=self.smoothing)

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        """Each feature adds its term to a running sum.

        Its chances often round to 1. The ties that makes are kept, as a pipeline has them.
        """
        shares = (data.y == np.arange(data.n_classes)[:, None]) * data.weights
        priors = shares.sum(axis=1)
        shares /= priors[:, None]
        means = shares @ data.train.T
        by_class = zip(means, shares, strict=True)
        variances = np.array([(data.train - mean[:, None]) ** 2 @ row for mean, row in by_class])
        floors = self.smoothing * np.maximum.accumulate(data.train.var(axis=1))
        floor, done, joint = np.inf, 0, np.empty((data.n_classes, data.test.shape[1]))
        for size in sizes:
            width = data.ends[size - 1]
            if not abs(floors[width - 1] - floor) <= 1e-12 * floors[width - 1]:
                floor, done, joint[:] = floors[width - 1], 0, np.log(priors)[:, None]
            if floor > 0:  # else every column is constant
                for label, spread in enumerate(variances[:, done:width] + floor):
                    gaps = (data.test[done:width] - means[label, done:width, None]) ** 2
                    misfit = (gaps / spread[:, None]).sum(axis=0)
                    joint[label] -= (misfit + np.log(spread).sum()) / 2
            done = width
            chances = np.exp(joint - np.logaddexp.reduce(joint)).T[:, data.n_classes == 2 :]
            yield np.log(chances + 5e-324) - np.log(1 - chances + 5e-324)
