"""The result of `featrank.report`."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from featrank._errors import InputError
from featrank._order import best_first
from featrank.results.agreement import Agreement
from featrank.results.audit import Audit
from featrank.results.base import Result
from featrank.results.comparison import Comparison
from featrank.results.ranking import Ranking
from featrank.results.selection import Selection
from featrank.results.stability import Stability

ALONE, TOGETHER = "alone", "together"


@dataclass(frozen=True)
class Statement:
    """One part of the answer, in plain words."""

    topic: str  # "leak", "reliable", "together", "stability", "model" or "audit"
    tone: str  # "good", "caution", "alarm" or "neutral"
    figure: str  # the gist, in a few words
    text: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Interaction:
    """Two or three features that say more together than alone. Arrays have an axis for each."""

    features: tuple[str, ...]
    hidden: tuple[str, ...]  # those that are not reliable alone, and passed the test
    bins: tuple[tuple[str, ...], ...]
    rows: np.ndarray
    means: np.ndarray  # the share of class `label`, or the mean target; NaN in an empty cell
    label: str | None


@dataclass(frozen=True, kw_only=True, eq=False)
class FeatureDetail:
    """A feature's distribution and fitted curves. Bin i lies from i to i + 1 on their axis."""

    feature: str
    layout: str  # "levels", "values" (a bin each), "even" (equal widths) or "quantiles"
    bins: list[str]  # a last bin holds the missing cells, if there are any
    ticks: list[tuple[float, str]]
    rows: np.ndarray  # (bins,)
    classes: list[str]  # the commonest ones; empty for a numeric target
    shares: np.ndarray  # (classes or 1, bins): how each class's rows are spread over the bins
    label: str | None  # the class whose chance `means` and `curves` give
    means: np.ndarray  # (bins,): that class's share of the bin, or the mean target
    positions: np.ndarray  # where the curves were evaluated
    curves: dict[str, np.ndarray]  # by classifier, fitted on all rows; none for categories
    scores: dict[str, float]  # each classifier's cross-validated score


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Report(Result):
    """Every study of one table, and what they come to. A study that could not run is None.

    Attributes
    ----------
    title : str
        The page's title.
    headline : str
        The answer in one sentence.
    answer : tuple
        Its parts, each with a topic, a tone, a figure and a text.
    methods : str
        A paragraph for a paper.
    fingerprint : str
        The SHA-256 of the names, cells, target, weights and groups.
    shortcuts : dict of str
        For each section, how it was cut down or why it is missing.
    ranking : Ranking
        Every feature's score.
    selection : Selection or None
        The features that are reliable alone.
    interactions : tuple
        Pairs and triples of features that say more together than alone.
    stability : Stability or None
        How much the list moves when the rows change.
    agreement : Agreement or None
        How alike the methods rank.
    comparison : Comparison or None
        What a model of the top features scores.
    audit : Audit
        Leaks, IDs and features that repeat each other.
    details : tuple
        The distributions and fitted curves of the top features.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import report
    >>> report(*load_iris(return_X_y=True), n_resamples=10).selection.cut
    'fdr'
    """

    title: str
    headline: str
    answer: tuple[Statement, ...]
    methods: str
    fingerprint: str
    shortcuts: dict[str, str]
    ranking: Ranking
    selection: Selection | None
    interactions: tuple[Interaction, ...]
    stability: Stability | None
    agreement: Agreement | None
    comparison: Comparison | None
    audit: Audit
    details: tuple[FeatureDetail, ...]

    @property
    def reliable(self) -> list[str]:
        """The features that are reliably related to the target: alone, then only together."""
        alone = [] if self.selection is None else self.selection.names
        return [*alone, *self.only_together]

    @property
    def only_together(self) -> list[str]:
        """The features that matter only together with others."""
        return list(dict.fromkeys(name for found in self.interactions for name in found.hidden))

    def summary(self) -> list[str]:
        return [self.headline, *(statement.text for statement in self.answer)]

    def to_frame(self) -> pd.DataFrame:
        """A row a feature: the reliable ones and then the others, each best first."""
        return self.head(len(self.ranking.names))

    def head(self, n: int = 10) -> pd.DataFrame:
        ranking, stable, chosen = self.ranking, self.stability, self.selection
        together = set(self.only_together)
        standing = np.array([1 if name in together else 2 for name in ranking.names])
        if chosen is not None:
            standing[chosen.mask] = 0
        rows = best_first(ranking.ranks + standing * (len(standing) + 1), ranking.names, n)
        names, unknown = [ranking.names[j] for j in rows], np.full(len(rows), np.nan)
        groups = {name: i for i, group in enumerate(self.audit.groups, 1) for name in group}
        findings: dict[str, list[str]] = {}
        for finding in self.audit.findings:
            findings.setdefault(finding.feature, []).append(finding.kind)
        q_values = None if chosen is None else chosen.q_values
        return pd.DataFrame(
            {
                "feature": names,
                "score": ranking.scores[rows],
                "rank": ranking.ranks[rows],
                "reliable": np.array([ALONE, TOGETHER, ""])[standing[rows]],
                "rank_low": unknown if stable is None else stable.rank_interval[rows, 0],
                "rank_high": unknown if stable is None else stable.rank_interval[rows, 1],
                "frequency": unknown if stable is None else stable.frequency[rows],
                "q_value": unknown if q_values is None else q_values[rows],
                "missing": ranking.missing[rows],
                "group": pd.array([groups.get(name) for name in names], "Int64"),
                "findings": [" ".join(findings.get(name, ())) for name in names],
            }
        )

    def tables(self, n: int | None) -> dict[str, pd.DataFrame]:
        rows = self.to_frame() if n is None else self.head(n)
        return {"": rows.drop(columns=["rank_low", "rank_high", "missing", "group"])}

    def to_html(self) -> str:
        """The page: one file that needs no network."""
        from featrank.reporting.page import render

        return render(self)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page to a name that ends in .html, or JSON for `featrank.load` to .json."""
        from featrank.results.store import dumps, write_text

        ending = Path(path).suffix.lower()
        if ending not in (".html", ".htm", ".json"):
            raise InputError(
                f"Cannot tell how to save a report as {str(path)!r}. End it with .html or .json."
            )
        write_text(dumps(self) if ending == ".json" else self.to_html(), path)

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and script cannot touch the notebook.
        return (
            '<iframe title="featrank report" sandbox="allow-scripts allow-downloads" '
            'style="width:100%;height:720px;border:1px solid #ddd" '
            f'srcdoc="{escape(self.to_html()).replace("$", "&#36;")}"></iframe>'
        )
