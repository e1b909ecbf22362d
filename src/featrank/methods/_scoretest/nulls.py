"""The null models of one draw: the target by its design alone, as the kernels read it.

Independent rows have one. Groups with one label each are the units of theirs. Other groups have
two: one compares rows within a group, and the other pools all rows and sums by group.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from featrank._data.covariates import curves, expected, model_columns, normal_scores, widest_apart
from featrank._data.target import constant_within
from featrank._errors import InputError, listing
from featrank._kernels.core.lanes import DOUBLES, padded
from featrank._kernels.testing.null import Fit, NullModel, fit_null, leave_residuals
from featrank._kernels.testing.tails import Law
from featrank._kernels.testing.target import TRUSTED_VARIANCE
from featrank._resampling.draws import Draws

ROWS, WITHIN, POOLED, BETWEEN = "rows", "rows within groups", "rows across groups", "groups"
_UNITS_AN_INDEX = 100
_STRAIGHT_UNITS = 500  # from here, a linear model would find a covariate's curve in a feature
_UNEVEN = 1.1  # by how much small groups must inflate the variance of a slope, to be allowed for
_MATCHED = 0.75  # of the groups: with a case in more, they were built around their cases
_DOUBT = 2.5  # standard errors
_NONE, _NO_CODES, _NO_ROWS = np.empty(0), np.empty(0, np.uint32), np.empty((0, 0))


class Null(NamedTuple):
    kind: str
    model: NullModel
    contrasts: int  # how many independent ones the target has
    skew: float = 0.0  # the largest among them
    balanced: bool = True  # no class is rare, so the t law holds for columns of any shape
    share: float = 1.0  # of the target's variation that it speaks for
    cluster_freedom: float = np.inf  # of the variance of the groups' sums
    rate: float = 0.0  # of the second of two unequal classes, with nothing to take out
    most_freedom: float = np.inf  # of any variance, where a few units make up most of it
    shift_only: bool = False  # other terms would have tails that no law here describes
    only_levels: bool = False  # it stands by for categories, which another model cannot test


@dataclass
class _Builder:
    """With `robust`, a numeric target counts by its ranks, and covariates may act along curves."""

    draw: Draws
    robust: bool

    def __post_init__(self) -> None:
        draw, design = self.draw, self.draw.design
        self.rows, self.y, self.weights = draw.sample()
        covariates = [*design.covariates, *([design.depth] if design.depth else ())]
        self.covariates = [covariate.on_rows(self.rows) for covariate in covariates]
        self.groups = None if design.groups is None else design.on_rows(self.rows).groups

    def nulls(self) -> list[Null]:
        groups = self.groups
        if not np.ptp(self.y):
            return []
        if groups is None or groups.max() + 1 == len(groups):
            found = [self._of_rows(ROWS) if self.covariates else self._plain()]
        elif constant_within(groups, self.y):
            pooled = self._of_rows(POOLED)._replace(only_levels=True)
            found = [self._between(groups), pooled]
            if not _testable(found[0]):
                return []
        elif (events := self._lone_events(groups)) is not None and _may_end_there(events, groups):
            found = [self._of_rows(POOLED)]
        elif events is not None and events.mean() > _MATCHED:
            found = [self._of_rows(WITHIN)]  # the sets' rates were chosen, and tell nothing
        else:
            within, pooled = self._of_rows(WITHIN), self._of_rows(POOLED)
            share = within.model.fit.squares.sum() / max(pooled.model.fit.squares.sum(), 1e-300)
            own = float(np.clip(share, 0.2, 0.8))
            found = [within._replace(share=own), pooled._replace(share=1 - own)]
            found = [within] if share > 0.99 else found
        return list(filter(_testable, found))

    def _lone_events(self, groups: np.ndarray) -> np.ndarray | None:
        """Whether each group has a row of the class that none has twice, if there is one."""
        if self.draw.n_classes == 2 and np.bincount(groups).max() > 2:
            for label in (0, 1):
                if (events := np.bincount(groups, self.y == label)).max() == 1:
                    return np.asarray(events > 0)
        return None

    def _contrasts(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if self.draw.n_classes:
            present = np.flatnonzero(np.bincount(y.astype(np.intp)))
            return (y == present[int(len(present) == 2) :, None]).astype(np.float64)
        return normal_scores(y, weights)[None] if self.robust else _standard(y)

    def _plain(self) -> Null:
        weights, y = self.draw.weights[0], self.draw.y[0]
        sizes = np.bincount(self.y.astype(np.intp), self.weights) if self.draw.n_classes else _NONE
        if np.count_nonzero(sizes) <= 2:
            target = np.zeros((1, len(y)))
            target[:, self.rows] = self._contrasts(self.y, self.weights)
            fit = _fitted(weights, _NO_CODES, np.empty((0, len(y))), target)
            return _null(ROWS, self._model(fit, _NO_CODES, _NONE))
        rates, freedom = sizes / sizes.sum(), np.array([len(self.rows) - 1.0])
        squares = sizes * (1 - rates)
        fit = Fit(
            _padded(weights), _NO_CODES, _NO_ROWS, _NO_ROWS, _NO_ROWS, squares, sizes, freedom
        )
        classes = np.minimum(y, len(sizes) - 1).astype(np.uint16)
        model = self._model(fit, _NO_CODES, _NONE)._replace(classes=classes)
        return _null(ROWS, model)

    def _of_rows(self, kind: str) -> Null:
        covariates, factor, groups = self.covariates, _NO_CODES, self.groups
        if kind == WITHIN:
            assert groups is not None
            factor = groups
            covariates = [c for c in covariates if not constant_within(groups, c.values)]
        else:
            factor, covariates = widest_apart(covariates)
        target = self._contrasts(self.y, self.weights)
        columns = model_columns(covariates, len(self.rows))
        numbers = [c.values for c in covariates if not c.nominal]
        columns = self._curved(columns, numbers, target, self.weights, factor)
        fit = _fitted(self.weights, factor, columns, target)
        if self.robust and not self.draw.n_classes:
            # Where the design explains much, ranks blur what is left. Lighter tails show that.
            fit = min(fit, _fitted(self.weights, factor, columns, _standard(self.y)), key=_kurtosis)
        model = self._model(fit, np.arange(len(self.rows)), np.ones(len(self.rows)))
        null = _null(kind, _with_variances(model))
        if kind == ROWS or groups is None:
            return null
        # Where a block holds each class once, its rows have nothing more to share.
        n_labels = self.draw.n_classes
        once = np.bincount(groups * n_labels + self.y.astype(int) if n_labels else groups).max()
        if kind == WITHIN and once <= (1 if n_labels else 2):
            return null
        return _with_clusters(null, groups)

    def _between(self, groups: np.ndarray) -> Null:
        totals, sizes = np.bincount(groups, self.weights), np.bincount(groups)
        shares, weights, y = self.weights / totals[groups], totals / sizes, np.empty(len(sizes))
        y[groups] = self.y

        def means(rows: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
            return np.reshape([np.bincount(groups, shares * row) for row in rows], (-1, len(y)))

        target = self._contrasts(y, weights)
        columns = means(model_columns(self.covariates, len(self.rows)))
        numbers = list(means([c.values for c in self.covariates if not c.nominal]))
        columns = self._curved(columns, numbers, target, weights, _NO_CODES)
        model = self._model(_fitted(weights, _NO_CODES, columns, target), groups, shares)
        null = _null(BETWEEN, _with_variances(model._replace(of_rows=False)))
        return _by_size(null, sizes)

    def _curved(
        self,
        columns: np.ndarray,
        numbers: list[np.ndarray],
        target: np.ndarray,
        weights: np.ndarray,
        factor: np.ndarray,
    ) -> np.ndarray:
        """With further columns, or a feature's ranks and the target would share their curves."""
        n_units, logistic = len(weights) - int(factor.max(initial=0)), bool(self.draw.n_classes)
        if not self.robust and n_units < _STRAIGHT_UNITS:
            return columns
        parts = [columns, curves(numbers, weights, n_units)]
        several = bool(numbers) or len(self.covariates) > 1
        if several and len(columns) and n_units >= _UNITS_AN_INDEX * (len(target) + 1):
            indexes = [expected(columns, factor, row, weights, logistic) for row in target]
            parts.append(np.array(indexes) if logistic else curves(indexes, weights, n_units))
        return np.vstack(parts)

    def _model(self, fit: Fit, unit: np.ndarray, share: np.ndarray) -> NullModel:
        """`unit` and `share` are those of the present rows."""
        weights = np.ascontiguousarray(self.draw.weights[0])
        units, shares = _NO_CODES, _NONE
        if len(unit):
            units, shares = np.zeros(len(weights), np.uint32), np.zeros(len(weights))
            units[self.rows], shares[self.rows] = unit, share
        return NullModel(
            weights=_NONE if (weights == 1).all() else weights,
            total=float(self.weights.sum()),
            n_rows=len(self.rows),
            of_rows=True,
            unit=units,
            share=shares,
            classes=np.empty(0, np.uint16),
            fit=fit,
            variances=_NO_ROWS,
            doubts=_NONE,
            whitening=_NO_ROWS,
            law=Law(_NO_ROWS, _NO_ROWS, _NO_ROWS),
            clusters=_NO_CODES,
            leverage=_NO_ROWS,
            drift=_NONE,
        )


_KNOWN: WeakKeyDictionary[Draws, dict[tuple[int, bool], list[Null]]] = WeakKeyDictionary()


def nulls_of(draws: Draws, d: int, robust: bool) -> list[Null]:
    """Those null models of one draw that have something to test."""
    known = _KNOWN.setdefault(draws, {})
    if (d, robust) not in known:
        known[d, robust] = _Builder(draws[d : d + 1], robust).nulls()
    return known[d, robust]


def check_testable(draws: Draws, robust: bool) -> None:
    """Refuse draws of which none leaves a feature anything to explain."""
    if not sum(len(nulls_of(draws, d, robust)) for d in range(len(draws))):
        units = "rows" if draws.groups is None else "groups"
        if names := listing(covariate.name for covariate in draws.design.covariates):
            raise InputError(
                f"No feature can be judged beside {names}: they fix the target, or leave too few "
                f"{units}. Adjust for fewer."
            )
        raise InputError(f"There are too few {units} to tell a link from chance. More would help.")


def by_row(null: Null) -> tuple[np.ndarray, np.ndarray]:
    """The target's residuals as (contrasts, rows), and each row's weight in the fit."""
    model, fit = null.model, null.model.fit
    if len(model.unit):
        return fit.residuals[:, model.unit], model.share * fit.weights[model.unit]
    n_rows = len(model.weights) or model.n_rows
    if not len(model.classes):
        return fit.residuals[:, :n_rows], fit.weights[:n_rows]
    members = model.classes == np.arange(len(fit.sizes))[:, None]
    return members - fit.sizes[:, None] / model.total, fit.weights[:n_rows]


def _null(kind: str, model: NullModel) -> Null:
    fit = model.fit
    if len(model.classes):
        return Null(kind, model, int(np.count_nonzero(fit.sizes)) - 1)
    scaled = fit.residuals / np.sqrt(np.maximum(fit.squares, 1e-300))[:, None]
    sizes, axes = np.linalg.eigh(np.einsum("an,bn->ab", scaled * fit.weights, scaled))
    axes, sizes = axes[:, sizes > 1e-8], sizes[sizes > 1e-8]
    return Null(kind, model._replace(whitening=axes / sizes @ axes.T), len(sizes))


def _may_end_there(events: np.ndarray, groups: np.ndarray) -> bool:
    """Whether groups may be histories that stop at their event, and not matched sets.

    Within such a history, whatever grows with time would seem to bring the event about.
    """
    sizes = np.bincount(groups)
    if events.all():
        return False
    return bool(events.mean() <= _MATCHED or sizes[~events].mean() > sizes[events].mean())


def _testable(null: Null) -> bool:
    return bool(0 < null.contrasts < null.model.fit.freedom[0])


def _standard(y: np.ndarray) -> np.ndarray:
    y = y / np.abs(y).max()
    return ((y - y.mean()) / y.std())[None]


def _kurtosis(fit: Fit) -> float:
    """Up to a factor. A target that the design fixes has the least, so that nothing is tested."""
    return float(fit.weights @ fit.residuals[0] ** 4 / max(fit.squares[0] ** 2, 1e-300))


def _padded(rows: np.ndarray) -> np.ndarray:
    longer = np.zeros((*rows.shape[:-1], padded(rows.shape[-1], DOUBLES)))
    longer[..., : rows.shape[-1]] = rows
    return longer


def _fitted(
    weights: np.ndarray, factor: np.ndarray, columns: np.ndarray, target: np.ndarray
) -> Fit:
    sums = np.zeros((2, int(factor.max(initial=0)) + 1))
    arrays = _padded(columns), _padded(target), np.zeros(len(target)), _NONE, np.zeros(1)
    fit = Fit(_padded(weights), factor.astype(np.uint32), sums, *arrays)
    fit_null(fit)
    return fit._replace(basis=fit.basis[fit.basis.any(axis=1)])


def _with_variances(model: NullModel) -> NullModel:
    """The design's guess at each residual's square, unless that is the same for all."""
    fit, weights = model.fit, model.fit.weights
    leave_residuals(left := fit.residuals**2, fit)
    guesses = np.maximum(fit.residuals**2 - left, 1e-300)
    guesses = 1 + TRUSTED_VARIANCE * (guesses / np.average(guesses, 1, weights)[:, None] - 1)
    spreads = np.average((guesses - 1) ** 2, 1, weights)
    if spreads.max() < 1e-12:
        return model
    doubts = _DOUBT * np.sqrt(2 * spreads / max(fit.freedom[0], 1))
    return model._replace(variances=guesses, doubts=doubts)


def _by_size(null: Null, sizes: np.ndarray) -> Null:
    """Allow for the means of small groups to vary more, if those groups go with the target."""
    noise, residuals = 1 / sizes, null.model.fit.residuals[:, : len(sizes)]
    if (residuals**2 @ noise > _UNEVEN * (residuals**2).sum(axis=1) * noise.mean()).any():
        null = _with_clusters(null, np.arange(len(sizes)))
    away = noise - noise.mean()
    shared = ((residuals @ away) ** 2 / np.maximum(null.model.fit.squares, 1e-300)).max()
    if shared * len(sizes) > _DOUBT**2 * max(away @ away, 1e-20):
        freedom = max(noise.sum() ** 2 / (noise @ noise) - 2, 1)
        null = null._replace(most_freedom=float(freedom), shift_only=True)
    return null


def _with_clusters(null: Null, groups: np.ndarray) -> Null:
    fit, n = null.model.fit, len(groups)
    weights, residuals = fit.weights[:n], fit.residuals[:, :n]
    leverage = np.array([np.bincount(groups, weights * row**2) for row in residuals])
    leverage = leverage / np.maximum(fit.squares, 1e-300)[:, None]
    sums = np.array([np.bincount(groups, weights * row) for row in residuals])
    drift = (
        (sums**2).sum(axis=1) / (np.bincount(groups, weights) ** 2).sum() * (null.kind == POOLED)
    )
    # Satterthwaite's count, as a few groups may hold most of the evidence.
    concentration = (leverage**2).sum(axis=1).max()
    freedom = max(1 / max(concentration, 1e-300) - 1, 0.5)
    model = null.model._replace(clusters=groups.astype(np.uint32), leverage=leverage, drift=drift)
    return null._replace(model=model, cluster_freedom=float(freedom))
