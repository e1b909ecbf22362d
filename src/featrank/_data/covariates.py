"""Covariates: as users give them, as the columns of a model, and what they say of the target."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._data.frames import as_table
from featrank._data.tables import Table
from featrank._data.target import Target, check_aligned
from featrank._errors import InputError, check_limit

_FEW_VALUES, _MOST_CODES = 10, 50
_BY_LUCK_ROWS = 12  # with fewer, a number may well keep the classes apart by chance
_ROWS_A_CURVE, _MOST_CURVES = 40, 6
_ABSORBED_LEVELS = 12  # from here, a covariate's means are cheaper than its columns


class Covariate(NamedTuple):
    name: str
    values: np.ndarray  # numbers or the codes of levels, with NaN where missing
    nominal: bool = False

    def on_rows(self, rows: np.ndarray) -> Covariate:
        return self._replace(values=self.values[rows])

    @property
    def codes(self) -> np.ndarray:
        return np.unique(self.values, return_inverse=True)[1]


def as_covariates(given: Iterable[Any], table: Table) -> tuple[Covariate, ...]:
    """Covariates from columns and tables that have a row for each row of `table`."""
    return tuple(one for i, part in enumerate(given, 1) for one in _checked(part, i, table))


def _checked(part: Any, number: int, table: Table) -> Iterator[Covariate]:
    import pandas as pd

    index = getattr(part, "index", None)
    if not isinstance(part, Mapping | Table) and np.ndim(part) < 2:
        name = getattr(part, "name", None) or f"covariate {number}"
        keeps_kind = isinstance(part, pd.Series | pd.Categorical | list | tuple)
        part = pd.Series(part if keeps_kind else np.asarray(part).ravel()).to_frame(str(name))
    try:
        own = as_table(part)
    except ValueError as error:
        raise InputError(f"In adjust: {error}") from error
    check_aligned("adjust", own.n_rows, index, table)
    for name, cells, nominal in zip(own.names, own.dense(), own.categorical, strict=True):
        yield Covariate(name, cells, bool(nominal) or _are_codes(cells))


def _are_codes(cells: np.ndarray) -> bool:
    """Whether numbers may stand for batches or sites. Taking an amount for one loses little."""
    values = np.unique(cells[~np.isnan(cells)])
    if len(values) <= 2:
        return True
    if (values != np.rint(values)).any() or len(values) > min(_MOST_CODES, len(cells) / 2):
        return False
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return bool(numbered or len(values) <= min(_FEW_VALUES, len(cells) / 3))


def check_leaves_target(covariate: Covariate, target: Target, rows: np.ndarray) -> None:
    """Refuse a covariate from which the target of these rows can be read."""
    x, y = covariate.values[rows], target.values[rows]
    order = x.argsort()
    steps = np.diff(y[order])
    if steps[np.diff(x[order]) == 0].any():
        return
    if target.classes:
        in_order = np.count_nonzero(steps) == len(np.unique(y)) - 1
    else:
        in_order = bool((steps >= 0).all() or (steps <= 0).all())
    if covariate.nominal or (in_order and len(x) >= _BY_LUCK_ROWS):
        raise InputError(
            f"The covariate {covariate.name!r} fixes {target.name} completely, so no feature can "
            "say anything beyond it. Leave it out of adjust. If it names units that each have "
            "one label, such as donors, pass it as groups."
        )


def widest_apart(covariates: list[Covariate]) -> tuple[np.ndarray, list[Covariate]]:
    """The codes of the category with most levels, or none if all have few; and the others."""
    widest = max(covariates, key=lambda one: one.nominal and one.codes.max(), default=None)
    if widest is None or not widest.nominal or widest.codes.max() < _ABSORBED_LEVELS:
        return np.empty(0, np.intp), covariates
    return widest.codes, [one for one in covariates if one is not widest]


def model_columns(covariates: Sequence[Covariate], n_rows: int) -> np.ndarray:
    """(columns, rows): each number standardised, and each level but the first as 0 or 1."""
    codes = [one.codes if one.nominal else None for one in covariates]
    width = sum(1 if own is None else int(own.max()) for own in codes)
    remedy = "Merge rare levels of the covariates, or adjust for fewer."
    most = min(budgets.MOST_COVARIATE_COLUMNS, max(budgets.COVARIATE_CELLS // n_rows, 20))
    check_limit("The covariates make {} columns", width, most, remedy)
    parts = [np.empty((0, n_rows))]
    for covariate, own in zip(covariates, codes, strict=True):
        if own is not None:
            parts.append(own == np.arange(1, own.max() + 1)[:, None])
        elif np.ptp(covariate.values):
            values = covariate.values / np.abs(covariate.values).max()
            parts.append((values - values.mean())[None] / values.std())
    return np.vstack(parts)


def normal_scores(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's mid-rank."""
    from scipy.special import ndtri

    return np.asarray(ndtri(mid_ranks(values, weights)))


def mid_ranks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The share of the weight below each value, with half of that at it."""
    codes = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(codes, weights)
    return np.asarray(((sizes.cumsum() - sizes / 2) / sizes.sum())[codes])


def curves(numbers: Sequence[np.ndarray], weights: np.ndarray, n_units: int) -> np.ndarray:
    """(columns, rows): smooth functions of each number's ranks, as many as the units can bear."""
    from scipy.special import ndtri

    count = min(n_units // (_ROWS_A_CURVE * max(len(numbers), 1)), _MOST_CURVES)
    found = [np.empty((0, len(weights)))]
    for values in numbers if count else ():
        ranks = mid_ranks(values, weights)
        z, waves = ndtri(ranks), (np.cos(k * np.pi * ranks) for k in range(1, count - 1))
        found += [z, z * z, *waves][:count]
    return np.vstack(found)


def expected(
    columns: np.ndarray, factor: np.ndarray, y: np.ndarray, weights: np.ndarray, logistic: bool
) -> np.ndarray:
    """The fit of `y` by a linear or logistic model, with an intercept for each level of `factor`.

    A slight ridge keeps it finite. Each of Newton's steps solves for the slopes first, with the
    intercepts taken out.
    """
    from scipy.special import expit

    factor = factor if len(factor) else np.zeros(len(y), np.intp)
    # On uncorrelated columns, the ridge cannot depend on how the levels were coded.
    columns = columns - np.average(columns, 1, weights)[:, None] if len(columns) else columns
    variances, axes = np.linalg.eigh(columns * weights @ columns.T / weights.sum())
    columns = (axes[:, variances > 1e-12] / np.sqrt(variances[variances > 1e-12])).T @ columns
    slopes, intercepts = np.zeros(len(columns)), np.zeros(factor.max() + 1)
    fit, ridge = np.full(len(y), 0.5 * logistic), 0.01 if logistic else 1e-9
    for _ in range(30 if logistic else 1):
        curvature = weights * (np.maximum(fit * (1 - fit), 1e-6) if logistic else 1)
        errors, weighed = weights * (y - fit), columns * curvature
        sizes = np.bincount(factor, curvature) + ridge
        pulls = (np.bincount(factor, errors) - ridge * intercepts) / sizes
        sums = np.reshape([np.bincount(factor, row) for row in weighed], (-1, len(sizes)))
        inner = weighed @ columns.T - sums / sizes @ sums.T + ridge * np.eye(len(columns))
        change = np.linalg.solve(inner, columns @ errors - ridge * slopes - sums @ pulls)
        moves = pulls - change @ sums / sizes
        length = max(1.0, np.abs(moves).max() / 4) if logistic else 1.0
        slopes, intercepts = slopes + change / length, intercepts + moves / length
        fit = slopes @ columns + intercepts[factor]
        fit = expit(fit) if logistic else fit
        if np.abs(np.r_[change, moves]).max() < 1e-7:
            break
    return fit
