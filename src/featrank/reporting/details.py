"""The top features up close: how their values are spread, and what each classifier makes of it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from featrank._engine.job import Job
from featrank._parallel import check_interrupt
from featrank.methods import as_method
from featrank.reporting.bins import (
    MISSING,
    NamedBins,
    Speller,
    bin_column,
    cell_means,
    speller,
    telling_class,
    with_missing,
)
from featrank.reporting.curves import fitted_curves
from featrank.results.report import FeatureDetail

_MOST_LEVELS, _MOST_VALUES, _MOST_CLASSES = 15, 16, 6
_STEPS = (np.arange(4) + 0.5) / 4  # where in a bin the curves are evaluated


def feature_details(
    job: Job, names: Sequence[str], classifiers: Sequence[str]
) -> tuple[FeatureDetail, ...]:
    """The details of the named features."""
    wanted = set(names)
    position = {name: j for j, name in enumerate(job.table.names) if name in wanted}
    columns = np.array([position[name] for name in names])
    methods = [as_method(key, job.target.task) for key in classifiers]
    scores = np.array(
        [found.values[0] for found in job.engine.take(columns).score(methods, job.draw)]
    )
    return tuple(
        _detail(job, int(j), dict(zip(classifiers, own.tolist(), strict=True)))
        for j, own in zip(columns, scores.T, strict=True)
    )


def _detail(job: Job, column: int, scores: dict[str, float]) -> FeatureDetail:
    check_interrupt()
    table, (rows, y, weights) = job.table, job.draw.sample()
    whole = table.dense(np.array([column]))[0]
    cells, classes = whole[rows], job.target.classes
    spell = speller(table, column, cells)
    layout, bins = _layout(cells, table.levels.get(column), spell)
    n_bins = len(bins.names)

    shown = telling_class(bins.codes, y, weights, job.draw)
    sizes = np.bincount(y.astype(np.intp), weights) if classes else np.empty(0)
    commonest = sorted(np.flatnonzero(sizes), key=lambda c: (c != shown, -sizes[c]))
    listed = sorted(commonest[:_MOST_CLASSES])
    masses = [weights * (y == c) for c in listed] or [weights]

    spans = np.reshape(bins.spans, (-1, 2))
    steps = np.array([0.5]) if layout == "values" else _STEPS
    grid = (spans[:, :1] + steps * np.diff(spans)).ravel()
    return FeatureDetail(
        feature=table.names[column],
        layout=layout,
        bins=bins.names,
        ticks=_ticks(layout, bins, spell),
        rows=np.bincount(bins.codes, minlength=n_bins),
        classes=[str(classes[c]) for c in listed],
        shares=np.array([np.bincount(bins.codes, mass, n_bins) / mass.sum() for mass in masses]),
        label=None if shown is None else str(classes[shown]),
        means=cell_means(bins.codes, n_bins, y if shown is None else y == shown, weights),
        positions=(np.arange(len(spans))[:, None] + steps).ravel(),
        curves=fitted_curves(whole, job.draw, list(scores), grid, shown) if len(grid) > 1 else {},
        scores=scores,
    )


def _layout(
    cells: np.ndarray, levels: Sequence[object] | None, spell: Speller
) -> tuple[str, NamedBins]:
    if levels is not None:
        return "levels", bin_column(cells, levels, _MOST_LEVELS)
    known = ~np.isnan(cells)
    values = cells[known]
    if len(np.unique(values)) <= _MOST_VALUES:
        return "values", bin_column(cells, None, _MOST_VALUES, spell)
    count = int(np.clip(np.sqrt(len(values)), 8, 24))
    low, tenth, ninetieth, high = np.quantile(values, [0, 0.1, 0.9, 1])
    if ninetieth - tenth < (high - low) / 5:  # even bins would put nearly all rows in a few
        return "quantiles", bin_column(cells, None, min(count, 16), spell)
    power = 10 ** np.floor(np.log10((high - low) / count))
    width = next(
        step * power for step in (1, 2, 5, 10) if (high - low) / (step * power) <= 1.5 * count
    )
    if not (values % 1).any():
        width = max(width, 1)
    numbers = np.floor(values / width + 1e-9)
    edges = (numbers.min() + np.arange(np.ptp(numbers) + 2)) * width
    spans = list(pairwise(edges.tolist()))
    names = [f"{spell(start)} to under {spell(stop)}" for start, stop in spans]
    return "even", with_missing(known, (numbers - numbers.min()).astype(np.intp), names, spans)


def _ticks(layout: str, bins: NamedBins, spell: Speller) -> list[tuple[float, str]]:
    if layout in ("levels", "values"):
        return [(i + 0.5, name) for i, name in enumerate(bins.names)]
    starts = [start for start, _ in bins.spans]
    ticks = [(float(i), spell(start)) for i, start in enumerate(starts)]
    if layout == "even":  # the roundest edges
        width = starts[1] - starts[0]
        every = 2 if len(starts) < 13 else 4 if f"{width:.0e}".startswith("5") else 5
        ticks = [
            tick for tick, x in zip(ticks, starts, strict=True) if round(x / width) % every == 0
        ]
    return ticks + [(len(starts) + 0.5, MISSING)] * (len(bins.names) > len(starts))
