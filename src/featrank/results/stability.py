"""The results of `featrank.stability`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featrank._text import counted
from featrank.results.base import Ranked, Result

# The usual reading of a chance-corrected agreement: under 0.4 is poor, over 0.75 excellent.
_VERDICTS = ((0.75, "stable"), (0.4, "partly stable"), (-math.inf, "unstable"))
_ADVICE = {
    "stable": "Other rows would give much the same list.",
    "partly stable": "Trust the features with a high frequency, not the whole list.",
    "unstable": "Other rows would give a largely different list: trust only high frequencies.",
    "like noise": "Either nothing stands out from noise, or more features than that are as good.",
}
_RESAMPLES = {
    "subsample": "{n:,} subsamples of {fraction:.0%} of the {units}",
    "bootstrap": "{n:,} bootstrap samples of the {units}",
    "halves": "{n:,} halves of the {units}, each compared with its other half",
    "train_test": "the training and the test table",
}


def _gained(value: Any, shuffled: Any) -> Any:
    """How much of the way from the shuffled value to 1 a stability has come."""
    floor = np.clip(shuffled, 0, 1 - 1e-9)
    return (value - floor) / (1 - floor)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Stability(Ranked, Result):
    """How a method's answer moves when the rows change. Arrays follow the input's column order.

    Attributes
    ----------
    method : str
        The method, with its options.
    scheme : str
        "subsample", "bootstrap", "halves" or "train_test".
    n_resamples : int
        How many rankings were compared.
    k : int or None
        The size of the sets compared; None for a subset method's own subsets.
    names : list of str
        Every feature, in the input's column order.
    nogueira : float
        1 for identical sets, and 0 for random ones.
    nogueira_interval : tuple of float
        The 95% limits of the Monte Carlo error on this one table.
    shuffled : float
        The mean of `nogueira` over shuffles of the labels, under the same scheme.
    shuffled_limit : float
        What 95% of shuffles stay under.
    s_r : float
        The mean S_R distance between rankings.
    shuffled_s_r : float
        The same under shuffled labels.
    tied_share : float
        The mean share of features that tie with another, which lowers S_R.
    mean_size : float
        The mean size of the sets.
    frequency : ndarray
        The share of sets that hold each feature. Ties share their places.
    rank_interval : ndarray of shape (features, 2)
        The middle 95% of the places that each took or tied for.
    mean_rank : ndarray
        Each feature's mean rank.
    ranks : ndarray
        The consensus: 1 for the best mean rank.
    curve : DataFrame
        For the top k at several k: nogueira, low, high and shuffled.
    group : ndarray or None
        If counted by redundancy group, each feature's group, whose figures it carries.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import stability
    >>> stability(*load_iris(return_X_y=True), "anova", k=2).verdict
    'stable'
    """

    method: str
    scheme: str
    n_resamples: int
    k: int | None
    names: list[str]
    nogueira: float
    nogueira_interval: tuple[float, float]
    shuffled: float
    shuffled_limit: float
    s_r: float
    shuffled_s_r: float
    tied_share: float
    mean_size: float
    frequency: np.ndarray
    rank_interval: np.ndarray
    mean_rank: np.ndarray
    ranks: np.ndarray
    curve: pd.DataFrame
    group: np.ndarray | None = None

    @property
    def verdict(self) -> str:
        """'stable', 'partly stable', 'unstable', or 'like noise' if shuffled labels do as well."""
        if not self.nogueira > self.shuffled_limit:
            return "like noise"
        gained = _gained(self.nogueira, self.shuffled)
        return next(word for least, word in _VERDICTS if gained >= least)

    @property
    def n_ever(self) -> int:
        """How many features, or groups, enter at least one set or tie for a place in it."""
        entered = self.frequency > 0
        return int(entered.sum()) if self.group is None else len(np.unique(self.group[entered]))

    def _columns(self) -> dict[str, Any]:
        return {
            "frequency": self.frequency,
            "rank": self.ranks,
            "mean_rank": self.mean_rank,
            "rank_low": self.rank_interval[:, 0],
            "rank_high": self.rank_interval[:, 1],
            "group": self.group,
        }

    def resamples_text(self) -> str:
        """What was compared, as a phrase."""
        units = "groups" if self.settings.get("n_groups") else "rows"
        fraction = self.settings.get("fraction")
        return _RESAMPLES[self.scheme].format(n=self.n_resamples, fraction=fraction, units=units)

    def _better_size(self) -> list[str]:
        """A pointer to a top that is clearly stable, if this one is not."""
        curve = self.curve[self.curve["k"] <= (self.curve["k"].max() + 1) / 2]
        gained = _gained(curve["low"], curve["shuffled"])
        if self.verdict == "stable" or not gained.max() >= _VERDICTS[0][0]:
            return []
        best = curve.loc[gained.idxmax()]
        return [
            f"The top {best.k:,.0f} is stable: {best.nogueira:.2f}, against {best.shuffled:.2f}."
        ]

    def summary(self) -> list[str]:
        unit = "feature" if self.group is None else "redundancy group"
        sets = f"top {counted(self.k, unit)}" if self.k else "subset"
        if math.isnan(self.nogueira):
            chose = f"every {unit}" if self.mean_size else "nothing"
            return [f"{self.method} chose {chose} in {self.resamples_text()}: no stability exists."]
        verdict = self.verdict.replace("like noise", "no more stable than on shuffled labels")
        lines = [
            f"The {sets} of {self.method}: {verdict}. {_ADVICE[self.verdict]}",
            f"Nogueira stability is {self.nogueira:.2f} over {self.resamples_text()}; shuffled "
            f"labels give {self.shuffled:.2f}, and by luck up to {self.shuffled_limit:.2f}.",
        ]
        if self.scheme != "train_test":
            low, high = self.nogueira_interval
            lines.append(
                f"Monte Carlo error: endless resampling of this table would give {low:.2f} to "
                f"{high:.2f} (95%). That says nothing of a new sample."
            )
            lines += self._better_size()
        entered = f"{counted(self.n_ever, unit)} entered a set at least once"
        if self.k is None:
            entered += f", and the mean size is {self.mean_size:.1f}"
        return [
            *lines,
            f"{entered}. S_R is {self.s_r:.3f} (0 is identical; shuffled labels "
            f"{self.shuffled_s_r:.3f}), with {self.tied_share:.0%} of {unit}s tied.",
        ]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Stabilities(Result):
    """Several methods on the same resamples. Index it by method or position for a `Stability`.

    Attributes
    ----------
    results : dict of Stability
        One for each method, in the order given.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import stability
    >>> stability(*load_iris(return_X_y=True), ["anova", "nb"], k=2)["nb"].top(2)
    ['x3', 'x2']
    """

    results: dict[str, Stability]

    def __getitem__(self, method: str | int) -> Stability:
        return self.results[method] if isinstance(method, str) else list(self)[method]

    def __iter__(self) -> Iterator[Stability]:
        return iter(self.results.values())

    def __len__(self) -> int:
        return len(self.results)

    def to_frame(self) -> pd.DataFrame:
        """A row a method, in the order given."""
        return pd.DataFrame(
            {
                "method": method,
                "nogueira": one.nogueira,
                "monte_carlo_low": one.nogueira_interval[0],
                "monte_carlo_high": one.nogueira_interval[1],
                "shuffled": one.shuffled,
                "verdict": one.verdict,
                "size": one.mean_size,
                "s_r": one.s_r,
                "tied_share": one.tied_share,
            }
            for method, one in self.results.items()
        )

    def summary(self) -> list[str]:
        lines = [f"{counted(len(self), 'method')} compared on {self[0].resamples_text()}."]
        real = [one for one in self if one.verdict != "like noise"]
        if not real:
            return [*lines, "None is more stable than it is on shuffled labels."]
        best = max(real, key=lambda one: one.nogueira - one.shuffled)
        return [
            *lines,
            f"Furthest above shuffled labels is {best.method}: a Nogueira stability of "
            f"{best.nogueira:.2f} against {best.shuffled:.2f}. Stable does not mean accurate.",
        ]
