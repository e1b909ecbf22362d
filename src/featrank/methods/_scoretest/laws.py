"""The law of a null model's residuals, which the tails of p-values rest on."""

import numpy as np

from featrank._kernels.testing.tails import KURTOSIS, SKEW, Law
from featrank._resampling.draws import Draws
from featrank.methods._scoretest.nulls import BETWEEN, Null

_LAW_VALUES = 12


def with_law(null: Null, draw: Draws) -> Null:
    """The null model with what p-values need: the law of the target's contrasts."""
    model, fit, (rows, y, weights) = null.model, null.model.fit, draw.sample()
    weights = model.share[rows] if null.kind == BETWEEN else weights
    rates = (
        np.bincount(y.astype(np.intp), weights) / weights.sum() if draw.n_classes else np.empty(0)
    )
    if len(model.classes):
        chances = np.c_[1 - rates, rates].clip(1e-9)
        law = _law(np.tile([0.0, 1.0], (len(rates), 1)), chances)
    else:
        law = _law(*_binned(fit.residuals[:, fit.weights > 0]))
    skew, kurtosis = np.abs(law.shape[np.flatnonzero(fit.squares)]).max(axis=0)[[SKEW, KURTOSIS]]
    balanced = (
        rates[rates > 0].min() >= rates.max() / 2 if len(rates) else skew < 0.7 and kurtosis < 2
    )
    rate = rates[1] if len(rates) == 2 and skew > 0.1 and not len(model.unit) else 0.0
    model = model._replace(law=law)
    return null._replace(model=model, skew=float(skew), balanced=bool(balanced), rate=float(rate))


def _binned(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's values and their chances, in a few bins. Short rows repeat their last value."""
    values, chances = np.zeros((2, len(residuals), _LAW_VALUES))
    for own, value, chance in zip(residuals, values, chances, strict=True):
        own = own if np.ptp(own) else np.arange(2.0)  # the design fixes this class
        bins = np.rint((own - own.min()) * ((_LAW_VALUES - 1) / np.ptp(own))).astype(np.intp)
        sizes, sums = np.bincount(bins), np.bincount(bins, own)
        used = np.flatnonzero(sizes)
        value[:] = sums[-1] / sizes[-1]
        value[: len(used)], chance[: len(used)] = sums[used] / sizes[used], sizes[used] / len(own)
    width = np.count_nonzero(chances, axis=1).max()
    return values[:, :width], chances[:, :width].copy()


def _law(values: np.ndarray, chances: np.ndarray) -> Law:
    values = values - (values * chances).sum(axis=1, keepdims=True)
    values /= np.sqrt((values**2 * chances).sum(axis=1, keepdims=True))
    skew, kurtosis = ((values**power * chances).sum(axis=1) for power in (3, 4))
    mode = np.take_along_axis(values, chances.argmax(axis=1)[:, None], axis=1)
    gap = np.where(values == mode, np.inf, np.abs(values - mode)).min(axis=1) * (
        chances.max(axis=1) > 0.25
    )
    return Law(values, chances, np.c_[skew, kurtosis - 3, gap])
