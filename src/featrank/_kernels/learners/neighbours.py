"""Nearest neighbours on nested sets of columns, which share their distances."""

import numpy as np

from featrank._kernels.core.jit import Array, kernel, step
from featrank._kernels.core.lanes import DOUBLES, load, total, where
from featrank._kernels.learners.targets import Targets

_TOGETHER = 8  # test rows that share one pass over a training column
_TIED = 1 + 1e-9  # distances this close differ only by rounding


@step
def _near_rows(
    distance: Array, weight: Array, k: float, radius: float, nearest: Array, near: Array
) -> tuple[int, float]:
    """List in `near` some rows that include all voters. Returns their count and the k-th distance.

    `radius` is any upper bound of that distance, and `distance` is padded with NaN.
    """
    n_near, n_nearest, held = 0, 0, 0.0
    for start in range(0, len(distance), DOUBLES):
        lanes = load(distance, start)
        if total(where(lanes <= radius * _TIED, lanes + 1.0, 0.0)) == 0:
            continue
        for i in range(start, start + DOUBLES):
            if not distance[i] <= radius * _TIED:
                continue
            near[n_near] = i
            n_near += 1
            if held >= k and distance[i] >= radius:
                continue
            place = n_nearest
            while place and distance[nearest[place - 1]] > distance[i]:
                nearest[place] = nearest[place - 1]
                place -= 1
            nearest[place] = i
            n_nearest += 1
            held += weight[i]
            while held - weight[nearest[n_nearest - 1]] >= k:
                n_nearest -= 1
                held -= weight[nearest[n_nearest]]
            if held >= k:
                radius = distance[nearest[n_nearest - 1]]
    return n_near, radius


@kernel
def neighbour_votes(
    train: Array, test: Array, widths: Array, targets: Targets, k: float, out: Array
) -> None:
    """Fill `out` (widths, test rows, outputs), zero on entry, with the neighbours' mean targets.

    `train` and `test` are (columns, rows), and stage s uses the first `widths[s]` columns. The
    nearest rows vote until their weight reaches `k`, and so does every row tied with the last.
    """
    slot, value, weight, _ = targets
    n_rows, n_test = train.shape[1], test.shape[1]
    distances = np.empty((_TOGETHER, -(-n_rows // DOUBLES) * DOUBLES))
    nearest, near = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    voters, n_voters = np.empty((_TOGETHER, n_rows), np.int64), np.empty(_TOGETHER, np.int64)
    for first in range(0, n_test, _TOGETHER):
        n_together = min(_TOGETHER, n_test - first)
        for t in range(n_together):
            n_voters[t] = 0
            for i in range(distances.shape[1]):
                distances[t, i] = 0.0 if i < n_rows else np.nan
        for stage in range(len(widths)):
            for j in range(widths[stage - 1] if stage else 0, widths[stage]):
                column = train[j]
                for t in range(n_together):
                    distance, cell = distances[t], test[j, first + t]
                    for i in range(n_rows):
                        distance[i] += (column[i] - cell) ** 2
            for t in range(n_together):
                distance, votes = distances[t], out[stage, first + t]
                # The last stage's voters weigh enough, so none beyond the farthest of them votes.
                radius, held = 0.0, 0.0
                for i in voters[t, : n_voters[t]]:
                    radius, held = max(radius, distance[i]), held + weight[i]
                    if held >= k:
                        break
                if held < k:
                    radius = np.inf
                n_near, radius = _near_rows(distance, weight, k, radius, nearest, near)
                n_voters[t], held = 0, 0.0
                for i in near[:n_near]:
                    if distance[i] <= radius * _TIED:
                        voters[t, n_voters[t]] = i
                        n_voters[t] += 1
                        votes[slot[i]] += weight[i] * value[i]
                        held += weight[i]
                for output in range(len(votes)):
                    votes[output] /= held
