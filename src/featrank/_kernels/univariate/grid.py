"""Values in a form that no shift or change of unit can disturb."""

import math

import numpy as np

from featrank._kernels.core.jit import Array, bare_kernel, step
from featrank._kernels.core.sorting import Block

_OFF_GRID = 1e-3  # of the pitch: more than float32's rounding of decimals
_FINEST_DIVISION = 8


@bare_kernel
def rescale(block: Block, x: Array) -> None:
    """Write each group's value to `x`.

    Values on a regular grid (counts, rounded readings) become whole numbers, so that equal
    distances stay exactly equal. Others are scaled by a power of two, so that squares fit a float.
    """
    for j in range(len(block.zero)):
        first, last = block.columns[j], block.columns[j + 1]
        last -= block.values[last - 1] != block.values[last - 1]
        values, out = block.values[first:last], x[first:last]
        if last > first:
            factor = math.ldexp(1.0, min(-math.frexp(max(-values[0], values[-1]))[1], 1000))
            for i in range(len(out)):
                out[i] = values[i] * factor
            _number_grid(out)


@step
def _number_grid(x: Array) -> None:
    finest, i = np.inf, 1
    # The first few gaps rule out most continuous columns, which saves a pass.
    for n in (min(len(x), 4), len(x)):
        while i < n:
            finest, i = min(finest, x[i] - x[i - 1]), i + 1
        if n < len(x) and not _pitch(x[:n], finest, 4 * _FINEST_DIVISION):
            return
    pitch = _pitch(x, finest, _FINEST_DIVISION) if x[-1] - x[0] < 1e9 * finest else 0.0
    if pitch:
        previous, x[0] = x[0], 0.0
        for i in range(1, len(x)):
            previous, x[i] = x[i], x[i - 1] + np.rint((x[i] - previous) / pitch)


@step
def _pitch(x: Array, finest: float, divisions: int) -> float:
    """The largest whole fraction of the finest gap that divides every gap, or 0."""
    for division in range(1, divisions + 1):
        per_unit, i = division / finest, 1
        while i < len(x):
            steps = (x[i] - x[i - 1]) * per_unit
            if abs(steps - np.rint(steps)) > _OFF_GRID:
                break
            i += 1
        if i == len(x):
            return finest / division
    return 0.0
