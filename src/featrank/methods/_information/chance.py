"""The information that a column of noise shows, for its number of levels alone."""

import numpy as np

from featrank._kernels.information.chance import chance_information


class Chance:
    def __init__(self, levels: np.ndarray, n_rows: float) -> None:
        self._counts, self._which = np.unique(levels.astype(np.float64), return_inverse=True)
        self._n_rows = n_rows
        self._deviations = np.sqrt(2 * np.log(len(levels)))

    def mean(self, candidates: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """I(x; columns of `cells` | its rows), in bits, where the cells are shares of all rows."""
        found = np.empty(len(self._counts))
        chance_information(self._counts, self._n_rows, cells, found)
        return np.asarray(found[self._which[candidates]])

    def luck(self, mean: np.ndarray) -> np.ndarray:
        """By how much the luckiest candidate would exceed this mean, as a chi-squared does."""
        return np.asarray(self._deviations * np.sqrt(mean.clip(0) / (self._n_rows * np.log(2))))
