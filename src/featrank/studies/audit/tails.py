"""Telling a leaking range from the long pure tail of an honest predictor.

An honest predictor grows pure by degrees: the other classes thin out towards the tail, and its
values run on without a break. A leak starts at a cliff.
"""

import numpy as np

_NEAR_STRAYS = 20  # the rows beside a range are enough to expect this many of the other classes
_MOST_AUC = 0.68
_MEASURED = 20  # distinct values from which distances between them mean something


def is_honest_tail(
    values: np.ndarray, hits: np.ndarray, strays: np.ndarray, start: int, stop: int
) -> bool:
    """Whether the pure range `values[start:stop]` is reached by degrees.

    `hits` and `strays` count each value's rows of the range's class, and of the others.
    """
    # A few outliers of the other classes do not end a tail.
    below, above = strays[:start].sum(), strays[stop:].sum()
    start = 0 if 20 * below < above else start
    stop = len(values) if 20 * above < below else stop
    if start == 0 and stop < len(values):
        flipped = -values[::-1], hits[::-1], strays[::-1]
        return is_honest_tail(*flipped, len(values) - stop, len(values))
    if 0 < start < stop == len(values) >= _MEASURED and strays[:start].any():
        outside, inside = strays[:start].cumsum(), hits[start:].cumsum()
        places = outside.searchsorted(outside[-1] * np.array([0.25, 0.75, 0.9, 1.0]))
        low, high, late, last = values[places].tolist()
        # A few rows of the class may lie on the near side of a gap.
        places = inside.searchsorted(inside[-1] * np.array([0.1, 0.25, 0.75]))
        first, early, far = values[start + places].tolist()
        if first - last > max(high - low, 0.5 * (far - early)) and first - last > last - late:
            return False
        if early - last < 0.6 * (far - early) and last - late > 0.5 * (high - low) > 0:
            return True
    return _leads_up(hits, strays, start, stop)


def _leads_up(hits: np.ndarray, strays: np.ndarray, start: int, stop: int) -> bool:
    """Whether, outside a range, its class is more common the nearer to it."""
    n_hits, n_strays = (side[:start].sum() + side[stop:].sum() for side in (hits, strays))
    if n_hits == 0 or n_strays == 0:
        return False
    near = min(0.25, _NEAR_STRAYS / n_strays)
    near_hits = near_strays = 0.0
    auc = 0.5
    for side in (slice(start - 1, None, -1), slice(stop, None))[start == 0 :]:
        sizes = hits[side] + strays[side]
        if len(sizes):
            reach = sizes.cumsum()
            auc += (strays[side] / n_strays - hits[side] / n_hits) @ (reach - sizes / 2) / reach[-1]
            share = np.minimum(np.maximum((near * reach[-1] - reach) / sizes + 1, 0), 1)
            near_hits += hits[side] @ share
            near_strays += strays[side] @ share
    return bool(
        auc > _MOST_AUC or near_strays < 0.6 * near * n_strays or near_hits > 2 * near * n_hits + 3
    )
