"""The mutual information that chance gives a column of equally large levels."""

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step


@step
def _lost(share: float, rows: float) -> float:
    """The entropy of a cell that a sample of so many rows loses on average, to second order."""
    if share <= 0:
        return 0.0
    others = (rows - 1) * share
    seen = np.log((1 + others) / rows) - others * (1 - share) / (2 * (1 + others) ** 2)
    return float(share * (seen - np.log(share)))


@bare_kernel
def chance_information(levels: Array, n_rows: float, cells: Array, out: Array) -> None:
    """For each number of levels, I(x; v | w) in bits, where `cells` has the shares by w and v."""
    for i, count in enumerate(levels):
        mean, size = 0.0, max(n_rows / count, 1.0)
        for row in cells:
            whole = 0.0
            for share in row:
                mean, whole = mean + _lost(share, size) - _lost(share, n_rows), whole + share
            mean -= _lost(whole, size) - _lost(whole, n_rows)
        out[i] = max(mean, 0.0) / np.log(2.0)
