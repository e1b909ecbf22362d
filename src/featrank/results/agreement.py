"""The result of `featrank.agreement`."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from featrank._order import best_first
from featrank._text import counted
from featrank.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Agreement(Result):
    """How alike several methods rank the same table.

    Attributes
    ----------
    methods : list of str
        The methods, with their options.
    names : list of str
        Every feature, in the input's column order.
    k : int
        The size of the top and of the bottom.
    scores : ndarray of shape (methods, features)
        Each method's scores.
    ranks : ndarray of shape (methods, features)
        Each method's ranks.
    spearman : DataFrame
        Spearman's correlation of each pair of methods; NaN where one ties every feature.
    top : DataFrame
        The share, from 0 to 1, of the best `k` that two methods have in common.
    bottom : DataFrame
        The same of the worst `k`.
    disagreements : DataFrame
        The features in the top `k` of some methods but not all, widest gap first. The columns
        are feature, gap (worst rank less best), favoured_by, and the rank under each method.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import agreement
    >>> agreement(*load_iris(return_X_y=True), ["anova", "nb"], k=2).unanimous
    ['x2', 'x3']
    """

    methods: list[str]
    names: list[str]
    k: int
    scores: np.ndarray
    ranks: np.ndarray
    spearman: pd.DataFrame
    top: pd.DataFrame
    bottom: pd.DataFrame
    disagreements: pd.DataFrame

    @property
    def unanimous(self) -> list[str]:
        """The features that every method ranks in its top k, best first."""
        agreed = np.flatnonzero(self.ranks.max(axis=0) <= self.k)
        names = [self.names[j] for j in agreed]
        return [names[i] for i in best_first(self.ranks[:, agreed].mean(axis=0), names)]

    def to_frame(self) -> pd.DataFrame:
        """A row for each pair of methods."""
        return pd.DataFrame(
            {
                "method_a": self.methods[a],
                "method_b": self.methods[b],
                "spearman": self.spearman.iat[a, b],
                "top": self.top.iat[a, b],
                "bottom": self.bottom.iat[a, b],
            }
            for a, b in combinations(range(len(self.methods)), 2)
        )

    def tables(self, n: int | None) -> dict[str, pd.DataFrame]:
        return {
            "Spearman's correlation": self.spearman,
            f"Share of the top {self.k:,} in common": self.top,
            f"Share of the bottom {self.k:,} in common": self.bottom,
            "Ranks of the features they disagree on most": self.disagreements.iloc[:n],
        }

    def summary(self) -> list[str]:
        pairs = self.to_frame()
        lines = [
            f"Two of these {len(self.methods)} methods share on average {pairs['top'].mean():.0%} "
            f"of their top {self.k:,} of {counted(len(self.names), 'feature')}; random lists would "
            f"share {self.k / len(self.names):.0%}.",
            f"In the top {self.k:,} of every method: {counted(len(self.unanimous), 'feature')}.",
        ]
        if len(pairs) > 1:
            most, least = pairs.loc[pairs["top"].idxmax()], pairs.loc[pairs["top"].idxmin()]
            lines.append(
                f"Closest are {most.method_a} and {most.method_b} ({most.top:.0%}); furthest "
                f"apart are {least.method_a} and {least.method_b} ({least.top:.0%})."
            )
        return lines
