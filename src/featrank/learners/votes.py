"""The votes of the nearest neighbours, for the learner and for its scikit-learn form."""

import numpy as np

from featrank._kernels.learners.neighbours import neighbour_votes
from featrank._kernels.learners.targets import Targets
from featrank._parallel.steps import steps


def votes(
    train: np.ndarray, test: np.ndarray, widths: np.ndarray, targets: Targets, k: int
) -> np.ndarray:
    """The neighbours' mean targets on the first `widths` columns: (widths, test rows, outputs)."""
    parts = []
    for start, stop in steps(test.shape[1], 1 + train.size // 16):
        parts.append(np.zeros((len(widths), stop - start, targets.n_outputs)))
        asked = np.ascontiguousarray(test[:, start:stop])
        neighbour_votes(train, asked, widths, targets, float(k), parts[-1])
    return np.concatenate(parts, axis=1)
