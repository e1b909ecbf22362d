"""Variances from few rows, drawn towards what the other columns have (Smyth, 2004)."""

import numpy as np

from featrank._data.covariates import normal_scores

FEWEST_COLUMNS = 20
FEW_FREEDOM = 12  # with fewer, ranks cannot reach a small p-value
MOST_FREEDOM = 60  # with more, a variance is known well enough by itself
_COLUMNS_A_DEGREE, _HIGHEST_DEGREE = 100, 5
_MOST_PRIOR = 1e4


def moderated(
    logs: np.ndarray, freedom: np.ndarray, means: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of variances after shrinking, and their degrees of freedom.

    The variances are taken to scatter around one value, or around a smooth trend in `means`. The
    wider they scatter beyond chance, the less they are shrunk.
    """
    from scipy.special import digamma, fdtrc, polygamma

    if len(logs) < FEWEST_COLUMNS:
        return logs, freedom
    halves, which = np.unique(freedom / 2, return_inverse=True)
    bias, chance = (digamma(halves) - np.log(halves))[which], polygamma(1, halves)[which].mean()
    # A variance near 0 is as likely a matter of rounding, and must not pass for a wide scatter.
    floored = np.maximum(logs, np.median(logs) - 12) - bias
    trend, degree = np.full(len(logs), floored.mean()), 0
    if means is not None and (degree := min(len(logs) // _COLUMNS_A_DEGREE, _HIGHEST_DEGREE)):
        along = normal_scores(means.astype(np.float32), np.ones(len(means))).clip(-2.5, 2.5)
        powers = np.polynomial.legendre.legvander(along / 2.5, degree)
        trend = powers @ np.linalg.lstsq(powers, floored)[0]
    scatter = ((floored - trend) ** 2).sum() / (len(logs) - degree - 1) - chance
    # The prior's own error limits what it can add.
    prior = min(2 * _inverse_trigamma(scatter), freedom.sum() / (degree + 1), _MOST_PRIOR)
    trend += digamma(prior / 2) - np.log(prior / 2)
    shrunk = np.logaddexp(logs + np.log(freedom), trend + np.log(prior)) - np.log(freedom + prior)
    # A column too variable to be one of the crowd keeps its own variance.
    apart = fdtrc(freedom, prior, np.exp(np.minimum(logs - trend, 600))) < 0.1 / len(logs)
    return np.where(apart, logs, shrunk), np.where(apart, freedom, freedom + prior)


def _inverse_trigamma(value: float) -> float:
    from scipy.special import polygamma

    if value < 1 / _MOST_PRIOR:
        return np.inf
    root = 0.5 + 1 / value
    for _ in range(50):  # Newton's method on the reciprocal, which is nearly straight
        found = polygamma(1, root)
        root += (change := found * (1 - found / value) / polygamma(2, root))
        if abs(change) < 1e-10 * root:
            break
    return float(root)


def moderated_f(
    share: np.ndarray, log_squares: np.ndarray, left: np.ndarray, means: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The explained sum of squares over the moderated variance, and its degrees of freedom."""
    own = log_squares + np.log(np.maximum(1 - share, 1e-12) / left)
    logs, freedom = moderated(own, left, means)
    return share * np.exp(log_squares - logs), freedom
