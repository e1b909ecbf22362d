"""Comparisons of several data sets, taken together."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from featrank._errors import InputError
from featrank._order import mean_ranks
from featrank.results.comparison import CombinedComparison, Comparison


def combine_comparisons(
    studies: Mapping[str, Comparison] | Sequence[Comparison],
) -> CombinedComparison:
    """The mean and deviation of placement and loss over data sets, and Friedman's test.

    Parameters
    ----------
    studies : dict or list of Comparison
        One for each data set, with the same rankers, learners, protocol and metric.

    Returns
    -------
    CombinedComparison
        The means, their deviations and the test.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import combine_comparisons, compare
    >>> X, y = load_iris(return_X_y=True)
    >>> parts = [compare(X[i::2], y[i::2], ["lr", "nb"], "nb", 2) for i in (0, 1)]
    >>> combine_comparisons(parts).placement.shape
    (1, 2)
    """
    if isinstance(studies, list | tuple):
        studies = {f"data set {number}": study for number, study in enumerate(studies, 1)}
    if not isinstance(studies, Mapping) or len(studies) < 2:
        raise InputError("Pass the comparisons of at least two data sets, in a dict or a list.")
    names, parts = list(map(str, studies)), list(studies.values())
    for name, study in zip(names, parts, strict=True):
        if not isinstance(study, Comparison):
            raise InputError(f"{name!r} is not the result of a comparison.")
        for aspect, value in _aspects(study).items():
            if value != (first := _aspects(parts[0])[aspect]):
                raise InputError(
                    f"{names[0]!r} and {name!r} differ in their {aspect}: {first} against {value}. "
                    f"Run every study with the same {aspect}."
                )
    index, columns = parts[0].placement.index, parts[0].placement.columns

    def stacked(table: str) -> np.ndarray:
        return np.array([getattr(study, table).loc[index, columns] for study in parts])

    def framed(cells: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(cells, index, columns)

    losses = {}
    for kind in parts[0].losses.columns.drop("own_ranker"):
        cells = np.array([study.losses.loc[index, kind] for study in parts])
        rows = pd.Index([*names, "mean", "deviation"], name="data set")
        losses[kind] = pd.DataFrame([*cells, cells.mean(axis=0), cells.std(axis=0)], rows, index)
    places, places_at_best = stacked("placement"), stacked("placement_at_best")
    ranks = np.where(np.isnan(places), np.nan, mean_ranks(-places))
    return CombinedComparison(
        datasets=names,
        rankers=parts[0].rankers,
        learners=parts[0].learners,
        scale=parts[0].scale,
        optimistic=parts[0].optimistic,
        placement=framed(places.mean(axis=0)),
        placement_deviation=framed(places.std(axis=0)),
        placement_at_best=framed(places_at_best.mean(axis=0)),
        placement_at_best_deviation=framed(places_at_best.std(axis=0)),
        losses=losses,
        friedman=pd.DataFrame([_friedman(table) for table in ranks.transpose(1, 0, 2)], index),
        mean_ranks=framed(ranks.mean(axis=0)),
        settings={name: study.settings for name, study in zip(names, parts, strict=True)},
    )


def _aspects(study: Comparison) -> dict[str, object]:
    return {
        "rankers": sorted(study.rankers),
        "learners": sorted(study.learners),
        "protocol": study.settings["protocol"],
        "task": study.settings["task"],
        "metric": study.scale,
    }


def _friedman(ranks: np.ndarray) -> dict[str, float]:
    """The chi-squared form, corrected for ties, on (data sets, rankers)."""
    from scipy.stats import chi2, studentized_range

    n, k = ranks.shape
    if k < 2 or np.isnan(ranks).any():
        return dict.fromkeys(("statistic", "p_value", "critical_difference"), np.nan)
    centred = ranks - (k + 1) / 2
    statistic = (k - 1) * (centred.sum(axis=0) ** 2).sum() / ((centred**2).sum() or 1)
    reach = studentized_range.ppf(0.95, k, np.inf)
    return {
        "statistic": statistic,
        "p_value": chi2.sf(statistic, k - 1),
        "critical_difference": reach * np.sqrt(k * (k + 1) / (12 * n)),
    }
