"""The results of `featrank.compare` and `featrank.combine_comparisons`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from featrank._errors import check_choice
from featrank._text import counted
from featrank.results.base import Result

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

ALL_FEATURES, RANDOM_FEATURES = "all features", "random features"


@dataclass(frozen=True, kw_only=True)
class Best:
    """The recommended ranker, learner and size, and what to expect of them on new rows.

    Attributes
    ----------
    ranker : str
        The ranker of the cell with the highest mean score.
    learner : str
        Its learner.
    size : int
        Its number of features.
    score : float
        By nested cross-validation, so choosing among many cells does not inflate it.
    interval : tuple of float
        The 95% limits of `score`.
    apparent : float
        The winning cell's own score, which the choice does inflate.
    features : list of str
        The ranker's top `size` on all rows, best first.
    settings : dict
        The learner's, from its grid.
    recipe : dict
        What `pipeline` builds from.
    given : dict
        Your own ranker and learner objects, which a saved result cannot hold.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import compare
    >>> study = compare(*load_iris(return_X_y=True), ["lr", "nb"], "nb", [1, 2])
    >>> list(study.best.pipeline().named_steps)
    ['select', 'encode', 'learn']
    """

    ranker: str
    learner: str
    size: int
    score: float
    interval: tuple[float, float]
    apparent: float
    features: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    recipe: dict[str, Any] = field(default_factory=dict, repr=False)

    given: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def pipeline(self, *, ranker: Any = None, learner: Any = None) -> Pipeline:
        """An unfitted scikit-learn pipeline of the steps "select", "encode" and "learn".

        A result read from a file has lost any estimator or function of your own: pass it again.
        """
        from featrank.estimators.pipeline import recommended

        return recommended(self, ranker, learner)


@dataclass(frozen=True)
class Failure:
    """An error that left some cells without a score."""

    learner: str | None  # None if the ranker itself failed
    ranker: str
    sizes: list[int]
    message: str

    def __str__(self) -> str:
        if self.learner is None:
            return f"The ranker {self.ranker} failed: {self.message}"
        where = f" at size {', '.join(map(str, self.sizes))}" if self.sizes else ""
        return f"{self.learner} failed on {self.ranker}{where}: {self.message}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Comparison(Result):
    """How well each learner does on each ranker's top features. A failed cell is NaN.

    Attributes
    ----------
    rankers : list of str
        Their names.
    learners : list of str
        Their names.
    sizes : list of int
        The numbers of top features that were tried.
    scale : str
        The metric: "AUC" or "R²" by default.
    optimistic : bool
        Features were ranked once on all rows, so every score is inflated.
    best : Best
        The recommended cell.
    scores : ndarray of shape (learners, rankers, sizes)
        The mean over folds.
    errors : ndarray of shape (learners, rankers, sizes)
        The standard error over folds.
    fold_scores : ndarray of shape (learners, rankers, sizes, folds)
        The score on each fold.
    all_features : ndarray of shape (learners,)
        The score with every feature; NaN if that baseline did not run.
    random_features : ndarray of shape (learners, sizes)
        The score with random ones; likewise.
    placement : DataFrame
        For each learner and ranker, the trimmed mean place over sizes. 1 is best.
    placement_at_best : DataFrame
        The place with each ranker at its own best size.
    losses : DataFrame
        For each learner: own_ranker, loss, loss_at_best, paper_loss and paper_loss_at_best.
    stability : ndarray of shape (rankers, sizes)
        Nogueira's stability between folds; NaN if ranked once.
    seconds : ndarray of shape (rankers,)
        The time of one ranking.
    failures : tuple
        Each ranker or learner that raised an error, with its message.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import compare
    >>> study = compare(*load_iris(return_X_y=True), ["lr", "nb"], "nb", [1, 2])
    >>> study.scores.shape, study.beats_chance
    ((1, 2, 2), True)
    """

    rankers: list[str]
    learners: list[str]
    sizes: list[int]
    scale: str
    optimistic: bool
    best: Best
    scores: np.ndarray
    errors: np.ndarray
    fold_scores: np.ndarray
    all_features: np.ndarray
    random_features: np.ndarray
    placement: pd.DataFrame
    placement_at_best: pd.DataFrame
    losses: pd.DataFrame
    stability: np.ndarray
    seconds: np.ndarray
    failures: tuple[Failure, ...] = ()

    @property
    def loss(self) -> pd.Series:
        """For each learner, the score it gives up by keeping to its own ranker. NaN if it has none.

        The best ranker is chosen without the rows that score it, so this can be negative.
        """
        return self.losses["loss"]

    @property
    def loss_at_best(self) -> pd.Series:
        """`loss`, with each ranker at its best size instead of averaged over sizes."""
        return self.losses["loss_at_best"]

    @property
    def chance(self) -> float:
        """What ignoring the features scores: an AUC of 0.5, an R² of 0, or else as measured."""
        return float(self.settings.get("chance", 0.5 if self.scale == "AUC" else 0))

    @property
    def beats_chance(self) -> bool:
        """Whether the best score's whole interval lies above `chance`."""
        return self.best.interval[0] > self.chance

    def curves(self, learner: str | None = None) -> pd.DataFrame:
        """A learner's learning curves (the best's by default): size x ranker, and the baselines."""
        row = self._row(learner)
        columns = {
            **dict(zip(self.rankers, self.scores[row], strict=True)),
            ALL_FEATURES: self.all_features[row],
            RANDOM_FEATURES: self.random_features[row],
        }
        return pd.DataFrame(columns, pd.Index(self.sizes, name="size"))

    def tradeoff(self, learner: str | None = None, size: int | None = None) -> pd.DataFrame:
        """Each ranker's score, stability and time, by default for the best learner and size.

        `efficient` marks those that no other ranker beats on both score and stability.
        """
        size = self.best.size if size is None else size
        check_choice("size", str(size), map(str, self.sizes))
        column = self.sizes.index(int(size))
        score, stability = self.scores[self._row(learner), :, column], self.stability[:, column]
        points = np.nan_to_num(np.column_stack([score, stability]), nan=-np.inf)
        beats = (points[:, None] >= points).all(axis=2) & (points[:, None] > points).any(axis=2)
        columns = {"score": score, "stability": stability, "seconds": self.seconds}
        index = pd.Index(self.rankers, name="ranker")
        return pd.DataFrame({**columns, "efficient": ~beats.any(axis=0) & ~np.isnan(score)}, index)

    def _row(self, learner: str | None) -> int:
        learner = self.best.learner if learner is None else learner
        check_choice("learner", learner, self.learners)
        return self.learners.index(learner)

    def to_frame(self) -> pd.DataFrame:
        """A row a cell, best first, and then the baselines."""

        def rows(rankers: list[str], sizes: list[int], **columns: np.ndarray) -> pd.DataFrame:
            keys = {"learner": self.learners, "ranker": rankers, "size": sizes}
            index = pd.MultiIndex.from_product(list(keys.values()), names=list(keys))
            frame = pd.DataFrame({name: cells.ravel() for name, cells in columns.items()}, index)
            return frame.sort_values("score", ascending=False, kind="stable").reset_index()

        stability = np.broadcast_to(self.stability, self.scores.shape)
        parts = [
            rows(
                self.rankers, self.sizes, score=self.scores, error=self.errors, stability=stability
            ),
            rows([ALL_FEATURES], [self.settings["n_features"]], score=self.all_features).dropna(),
            rows([RANDOM_FEATURES], self.sizes, score=self.random_features).dropna(),
        ]
        return pd.concat([part for part in parts if len(part)], ignore_index=True)

    def tables(self, n: int | None) -> dict[str, pd.DataFrame]:
        shown = {"Best cells, each by its own score": self.to_frame().iloc[:n]}
        if len(self.rankers) > 1:
            shown["Mean place of each ranker (1 is best)"] = self.placement.round(1)
            losses = self.losses[["own_ranker", "loss", "loss_at_best"]].dropna()
            if len(losses):
                shown[f"{self.scale} lost by keeping to a learner's own ranker"] = losses.round(3)
        shown["Rankers at the best learner and size"] = self.tradeoff().round(3)
        return shown

    def summary(self) -> list[str]:
        best, (low, high) = self.best, self.best.interval
        settings = ", ".join(f"{name}={value}" for name, value in best.settings.items())
        figure = f"{best.score:.3f} (95% interval {low:.3f} to {high:.3f})"
        lines = [
            f"Best for {self.settings['target']}: {best.learner}{settings and f' ({settings})'} "
            f"on the top {counted(best.size, 'feature')} by {best.ranker}.",
            f"Optimistic {self.scale}: {figure}. Features were ranked once on all rows, and the "
            "best cell was chosen on the folds that score it."
            if self.optimistic
            else f"Expected {self.scale} on new rows: {figure}. The cell itself scored "
            f"{best.apparent:.3f}, which choosing it as the best tends to inflate.",
        ]
        if not self.beats_chance:
            lines.append("That cannot be told from chance, so the recommendation means little.")
        if not np.isnan(self.all_features).all():
            row = int(np.nanargmax(self.all_features))
            lines.append(
                f"With all {counted(self.settings['n_features'], 'feature')}, the best learner "
                f"({self.learners[row]}) scores {self.all_features[row]:.3f}."
            )
        lines.append(
            f"Rankers: {', '.join(self.rankers)}. Learners: {', '.join(self.learners)}. "
            f"Sizes: {_spans(self.sizes)}. Folds: {self.fold_scores.shape[-1]}."
        )
        lines += map(str, self.failures[:3])
        if len(self.failures) > 3:
            lines.append(f"{len(self.failures) - 3} more are listed in the result's failures.")
        return lines


def _spans(sizes: list[int]) -> str:
    if len(sizes) > 3 and sizes[-1] - sizes[0] == len(sizes) - 1:
        return f"{sizes[0]} to {sizes[-1]}"
    return ", ".join(map(str, sizes))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CombinedComparison(Result):
    """Comparisons of several data sets: plain means and deviations (`ddof=0`) over them.

    Attributes
    ----------
    datasets : list of str
        Their names.
    rankers : list of str
        Their names.
    learners : list of str
        Their names.
    scale : str
        The metric.
    optimistic : bool
        Features were ranked once on all rows.
    placement : DataFrame
        For each learner and ranker, the mean of `Comparison.placement`.
    placement_deviation : DataFrame
        Its deviation.
    placement_at_best : DataFrame
        The same mean of `Comparison.placement_at_best`.
    placement_at_best_deviation : DataFrame
        Its deviation.
    losses : dict of DataFrame
        For each kind of loss in `Comparison.losses`: a row for each data set, then "mean" and
        "deviation".
    friedman : DataFrame
        For each learner, whether the rankers' placements differ: statistic, p_value, and
        critical_difference, the least gap in mean rank that Nemenyi's test accepts at 5%.
    mean_ranks : DataFrame
        For each learner and ranker, the mean rank of the placements, as the test uses.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import combine_comparisons, compare
    >>> study = compare(*load_iris(return_X_y=True), ["lr", "nb"], "nb", [1, 2])
    >>> combine_comparisons({"a": study, "b": study}).datasets
    ['a', 'b']
    """

    datasets: list[str]
    rankers: list[str]
    learners: list[str]
    scale: str
    optimistic: bool
    placement: pd.DataFrame
    placement_deviation: pd.DataFrame
    placement_at_best: pd.DataFrame
    placement_at_best_deviation: pd.DataFrame
    losses: dict[str, pd.DataFrame]
    friedman: pd.DataFrame
    mean_ranks: pd.DataFrame

    @property
    def loss(self) -> pd.DataFrame:
        """Data set x learner, then the rows "mean" and "deviation"."""
        return self.losses["loss"]

    @property
    def loss_at_best(self) -> pd.DataFrame:
        return self.losses["loss_at_best"]

    def to_frame(self) -> pd.DataFrame:
        """A row a learner: its best-placed ranker, its mean loss, and Friedman's test."""
        placed = self.placement.dropna(how="all")
        return self.friedman.assign(
            best_ranker=placed.idxmin(axis=1),
            placement=placed.min(axis=1),
            loss=self.loss.iloc[-2],
            loss_deviation=self.loss.iloc[-1],
        ).reset_index()[
            ["learner", "best_ranker", "placement", "loss", "loss_deviation", *self.friedman]
        ]

    def summary(self) -> list[str]:
        differ = ", ".join(self.friedman.index[self.friedman["p_value"] < 0.05])
        lines = [
            f"{counted(len(self.rankers), 'ranker')} and {counted(len(self.learners), 'learner')} "
            f"compared on {counted(len(self.datasets), 'data set')}.",
            f"Friedman's test tells the rankers apart (p < 0.05) for {differ or 'no learner'}.",
        ]
        if self.optimistic:
            lines.append("Optimistic: features were ranked once on all rows.")
        return lines
