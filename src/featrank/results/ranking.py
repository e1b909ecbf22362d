"""The result of `featrank.rank`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from featrank._errors import check_count
from featrank._order import best_first
from featrank._text import counted
from featrank.results.base import Result

if TYPE_CHECKING:
    import pandas as pd

_DIRECTIONS = np.array(["", "positive", "negative"])  # indexed by 0, 1 and -1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ranking(Result):
    """Every feature's score and rank. Arrays follow the input's column order.

    Attributes
    ----------
    method : str
        The method, with its options.
    scale : str
        The unit of the scores, such as "AUC".
    names : list of str
        Every feature, in the input's column order.
    scores : ndarray
        Larger is better. For a greedy method, its criterion, and NaN where unpicked.
    ranks : ndarray
        1 is best, and ties share their mean rank.
    missing : ndarray
        The share of missing cells.
    direction : ndarray of int
        1 if the target (or the chance of the last class) rises with the feature, and -1 if it
        falls. 0 if the effect is not monotone, the feature is categorical or the classes are
        more than two.
    spread : ndarray or None
        The standard deviation of the score over folds; for `auto` without folds, its standard
        error.
    picks : ndarray or None
        A greedy method's order of picking, with 0 where unpicked.
    members : dict of ndarray
        The scores of an ensemble's members.
    cuts : list or None
        Each feature's cut points, where the method makes bins; None for a category.
    findings : tuple of Finding
        What the audit says of the top features.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> rank(*load_iris(return_X_y=True), "anova").top(2)
    ['x2', 'x3']
    """

    method: str
    scale: str
    names: list[str]
    scores: np.ndarray
    ranks: np.ndarray
    missing: np.ndarray
    direction: np.ndarray
    spread: np.ndarray | None = None
    picks: np.ndarray | None = None
    members: dict[str, np.ndarray] = field(default_factory=dict)
    cuts: list[Any] | None = None
    findings: tuple[Any, ...] = ()

    def top(self, k: int = 10) -> list[str]:
        """The names of the `k` best features, best first. Tied ones come in order of name."""
        check_count("k", k, least=0)
        return [self.names[j] for j in best_first(self.ranks, self.names, k)]

    def to_frame(self) -> pd.DataFrame:
        """A row a feature, best first."""
        return self.head(len(self.names))

    def head(self, n: int = 10) -> pd.DataFrame:
        import pandas as pd

        best = best_first(self.ranks, self.names, n)
        columns = {
            "score": self.scores,
            "rank": self.ranks,
            "spread": self.spread,
            "missing": self.missing,
            "direction": _DIRECTIONS[self.direction],
            **self.members,
        }
        shown = {name: cells[best] for name, cells in columns.items() if cells is not None}
        return pd.DataFrame({"feature": [self.names[j] for j in best], **shown})

    def summary(self) -> list[str]:
        classes = self.settings["classes"]
        kind = counted(len(classes), "class", "classes") if classes else "a numeric target"
        unit = "" if self.scale == self.method else f" ({self.scale})"
        lines = [
            f"{counted(len(self.names), 'feature')} ranked by {self.method}{unit} for "
            f"{self.settings['target']}: {counted(self.settings['n_rows'], 'row')}, {kind}."
        ]
        if len(classes) == 2:
            lines.append(f"Positive direction: higher values go with {classes[1]}.")
        return lines + [str(finding) for finding in self.findings]
