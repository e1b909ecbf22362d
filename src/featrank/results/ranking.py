"""The result of `featrank.rank`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featrank._errors import listing
from featrank._text import counted
from featrank.results.base import Ranked, Result

_DIRECTIONS = np.array(["", "positive", "negative"])  # indexed by 0, 1 and -1


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Ranking(Ranked, Result):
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
        1 is best, and ties share their mean rank. `auto` first orders equal scores by evidence.
    missing : ndarray
        The share of missing cells.
    direction : ndarray of int
        1 if the target (or the chance of the `positive` class, by default the last) rises with
        the feature, and -1 if it falls. 0 if the effect is not monotone, the feature is
        categorical, or the classes are more than two and none was named.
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

    def _columns(self) -> dict[str, Any]:
        return {
            "score": self.scores,
            "rank": self.ranks,
            "spread": self.spread,
            "missing": self.missing,
            "direction": _DIRECTIONS[self.direction],
            **self.members,
        }

    def summary(self) -> list[str]:
        classes = self.settings["classes"]
        kind = counted(len(classes), "class", "classes") if classes else "a numeric target"
        unit = "" if self.scale == self.method else f" ({self.scale})"
        lines = [
            f"{counted(len(self.names), 'feature')} ranked by {self.method}{unit} for "
            f"{self.settings['target']}: {counted(self.settings['n_rows'], 'row')}, {kind}."
        ]
        if adjusted := self.settings.get("adjust"):
            lines.append(f"Scores are of what a feature says beyond {listing(adjusted)}.")
        if len(classes) == 2 or self.settings.get("positive"):
            lines.append(f"Positive direction: higher values go with {classes[-1]}.")
        return lines + [str(finding) for finding in self.findings]
