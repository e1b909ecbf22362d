"""The one rule for bins of equal weight."""

from typing import Any

import numpy as np

from featrank._kernels.core.jit import step


def quantile_bin(below: Any, own: Any, weight: float, bins: int) -> Any:
    """The bin of a run of tied rows: the one that holds its middle. It takes arrays too.

    The run weighs `own`, the rows before it `below`, and all rows `weight`.
    """
    # Rounding must not decide a run whose middle lies on an edge.
    return np.minimum(np.floor((below + own / 2) * (bins / weight) + 1e-9), bins - 1.0)


quantile_step = step(quantile_bin)  # the same, for kernels to call
