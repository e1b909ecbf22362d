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
    """Every feature's score and rank. Arrays follow the input's column order."""

    method: str
    scale: str  # the unit of the scores, such as "AUC"
    names: list[str]
    scores: np.ndarray  # larger is better; a greedy method's criterion, NaN where unpicked
    ranks: np.ndarray  # 1 is best, and ties share their mean rank
    missing: np.ndarray  # the share of missing cells
    # 1 if the target (or the chance of the last class) rises with the feature, -1 if it falls,
    # 0 if the effect is not monotone, the feature categorical or the classes more than two.
    direction: np.ndarray
    # The standard deviation of the score over folds; for `auto` without folds, its standard error.
    spread: np.ndarray | None = None
    picks: np.ndarray | None = None  # a greedy method's order of picking, 0 where unpicked
    members: dict[str, np.ndarray] = field(default_factory=dict)  # an ensemble's members' scores
    cuts: list[Any] | None = None  # cut points, where the method discretises; None for categories
    findings: tuple[Any, ...] = ()  # what the audit says of the top features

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
