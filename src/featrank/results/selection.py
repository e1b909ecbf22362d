"""The result of `featrank.select`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from featrank._order import best_first
from featrank._text import counted
from featrank.results.base import Result, feature_rows

if TYPE_CHECKING:
    import pandas as pd

_BOUNDS = "Shuffling stops once a feature is sure to be kept, so its p and q are upper bounds."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Selection(Result):
    """The features to keep. Arrays have an entry for every feature, in the input's column order.

    Attributes
    ----------
    method : str
        The method, with its options.
    scale : str
        The unit of the scores, such as "AUC".
    cut : str
        "k", "fraction", "threshold", "min_frequency", "probes", "fdr", "fwer", "auto",
        "min_gain", or "subset" for a method's own choice.
    level : float or None
        The value given for the cut.
    explanation : str
        Why these features, or why none, in plain sentences.
    features : list of str
        All of them. `names` has those kept.
    mask : ndarray of bool
        True for those kept.
    scores : ndarray
        Larger is better.
    ranks : ndarray
        1 is best.
    p_values : ndarray or None
        In closed form for auto, anova and lr, and else by permutation. NaN for a feature that was
        not tested.
    q_values : ndarray or None
        The p-values, adjusted for the cut: fdr or fwer.
    n_permutations : ndarray or None
        How many shuffles each p-value rests on, in a permutation test.
    frequency : ndarray or None
        For min_frequency, the share of half-samples that chose each feature.
    findings : tuple of Finding
        What the audit says of the best features kept.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import select
    >>> select(*load_iris(return_X_y=True), "anova", k=2).mask.tolist()
    [False, False, True, True]
    """

    method: str
    scale: str
    cut: str
    level: float | None
    explanation: str
    features: list[str]
    mask: np.ndarray
    scores: np.ndarray
    ranks: np.ndarray
    p_values: np.ndarray | None = None
    q_values: np.ndarray | None = None
    n_permutations: np.ndarray | None = None
    frequency: np.ndarray | None = None
    findings: tuple[Any, ...] = ()

    @property
    def names(self) -> list[str]:
        """The features kept, best first."""
        return [self.features[j] for j in self._by_rank(self.mask)]

    def _by_rank(self, among: np.ndarray, n: int | None = None) -> np.ndarray:
        count = int(among.sum()) if n is None else min(n, int(among.sum()))
        if not count:
            return np.empty(0, np.intp)
        return best_first(np.where(among, self.ranks, np.inf), self.features, count)

    def to_frame(self) -> pd.DataFrame:
        """A row a feature: those kept, best first, and then the others."""
        return self.head(len(self.features))

    def head(self, n: int = 10) -> pd.DataFrame:
        kept = self._by_rank(self.mask, n)
        rows = np.concatenate([kept, self._by_rank(~self.mask, n - len(kept))])
        columns = {
            "score": self.scores,
            "rank": self.ranks,
            "selected": self.mask,
            "p_value": self.p_values,
            "q_value": self.q_values,
            "frequency": self.frequency,
        }
        if self.settings.get("untested"):
            columns["untested"] = reasons = np.full(len(self.features), "", object)
            reasons[self.settings["untested"]] = "too few counts"
        return feature_rows(self.features, rows, columns)

    def tables(self, n: int | None) -> dict[str, pd.DataFrame]:
        count = int(self.mask.sum())
        if not count:
            return {"The best features, none of them kept": self.head(5)}
        shown = self.head(count if n is None else min(n, count))
        return {"": shown.drop(columns=["selected", "untested"], errors="ignore")}

    def summary(self) -> list[str]:
        kept = f"{int(self.mask.sum()):,}" if self.mask.any() else "none"
        shuffled = self.n_permutations is not None
        return [
            f"Kept {kept} of {counted(len(self.features), 'feature')} for "
            f"{self.settings['target']}, by {self.method}.",
            self.explanation,
            *[_BOUNDS] * bool(self.cut == "fdr" and self.mask.any() and shuffled),
            *map(str, self.findings),
        ]
