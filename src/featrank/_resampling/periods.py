"""Periods: the stretches of rows that a `cv` ordered in time treats alike."""

import math

import numpy as np

from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds, strata

_SERIAL_LIMIT = 3.0  # standard errors of a correlation between neighbours


def periods(draw: Draws) -> np.ndarray:
    """A number for each row: all 0, unless every split tests on later rows than it trains on."""
    found = np.zeros(draw.y.shape[1], np.intp)
    if isinstance(draw.cv, Folds):
        rows = np.flatnonzero(draw.weights[0])
        train, test = (side.reshape(-1, side.shape[-1])[:, rows] > 0 for side in draw.cv)
        last_trained = len(rows) - 1 - train[:, ::-1].argmax(axis=1)
        if len(train) > 1 and (last_trained < test.argmax(axis=1)).all():
            found[rows[1:]] = np.cumsum((np.diff(train) | np.diff(test)).any(axis=0))
    return found


def serial_obstacle(draw: Draws) -> str | None:
    """Why rows in time order cannot count as independent within their periods, if they cannot."""
    if draw.groups is not None or not (period := periods(draw)).any():
        return None
    rows, y, _ = draw.sample()
    period, layers = period[rows], strata(y, draw.n_classes)
    for values in [layers == top for top in np.unique(layers)[-5:]] if draw.n_classes else [layers]:
        rest = values - (np.bincount(period, values) / np.bincount(period))[period]
        if rest[1:] @ rest[:-1] * math.sqrt(len(rest)) > _SERIAL_LIMIT * (rest @ rest):
            return (
                "cv says that the rows are in time order, and neighbouring rows have alike "
                "targets, so any feature that drifts would pass for a signal"
            )
    return None
