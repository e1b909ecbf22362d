"""How well predictions order the rows of each class above the rest."""

from __future__ import annotations

from featrank._kernels.core.jit import Array, kernel

_SAME = 1e-12  # matrix products round equal rows differently


@kernel
def outranked(predictions: Array, order: Array, member: Array, weight: Array, out: Array) -> None:
    """For each row, the weight of the other side that it is in the right order with; ties half.

    `predictions`, its argsort `order`, `member` (bool) and `out` are all (problems, rows).
    """
    n_rows = len(weight)
    for problem in range(len(predictions)):
        scores, rising, inside = predictions[problem], order[problem], member[problem]
        members_above, others_below = 0.0, 0.0
        for i in range(n_rows):
            members_above += weight[i] * inside[i]
        start = 0
        while start < n_rows:
            stop, members, others = start, 0.0, 0.0
            reach = scores[rising[start]] + _SAME * abs(scores[rising[start]])
            while stop == start or (stop < n_rows and scores[rising[stop]] <= reach):
                members += weight[rising[stop]] * inside[rising[stop]]
                others += weight[rising[stop]] * (not inside[rising[stop]])
                stop += 1
            for i in rising[start:stop]:
                out[problem, i] = (
                    others_below + others / 2 if inside[i] else members_above - members / 2
                )
            members_above, others_below, start = (
                members_above - members,
                others_below + others,
                stop,
            )
