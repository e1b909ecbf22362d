"""How many of their top k features some rankings share, for many k at once."""

import numpy as np

from featrank._kernels.core.jit import as_unsigned, kernel


@kernel
def shared_top_places(ranks: np.ndarray, tied: np.ndarray, ks: np.ndarray) -> np.ndarray:
    """[i, c]: the overlap of ranking i's top ks[c] with each other ranking's, summed.

    `ranks` holds mean ranks, rankings x features; `tied` the size of each rank's tie group; `ks`
    rising floats. A tie group shares its places, so overlaps are expectations.
    """
    n_rankings, n_features = ranks.shape
    shared = np.zeros((n_rankings, len(ks)))
    member = np.empty((n_rankings, len(ks)))
    total = np.empty(len(ks))
    ahead = np.empty(n_rankings)
    for feature in range(n_features):
        fewest_ahead = np.inf
        for i in range(n_rankings):
            ahead[i] = ranks[i, feature] - (tied[i, feature] + 1) / 2
            fewest_ahead = min(fewest_ahead, ahead[i])
        first = len(ks)
        while first > 0 and ks[first - 1] > fewest_ahead:
            first -= 1
        if first == len(ks):
            continue
        # Unsigned indices spare the test for negative ones, which keeps the loops vectorised.
        reached = range(as_unsigned(first), as_unsigned(len(ks)))
        for c in reached:
            total[c] = 0.0
        for i in range(n_rankings):
            before, size = ahead[i], float(tied[i, feature])
            for c in reached:
                member[i, c] = min(max((ks[c] - before) / size, 0.0), 1.0)
                total[c] += member[i, c]
        for i in range(n_rankings):
            for c in reached:
                shared[i, c] += member[i, c] * (total[c] - member[i, c])
    return shared
