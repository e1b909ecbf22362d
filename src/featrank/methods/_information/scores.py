"""Four scores of one table: a column's bins against the classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from featrank._engine.method import Scores
from featrank._kernels.core.sorting import Block
from featrank._kernels.information import contingency
from featrank._resampling.draws import Draws
from featrank.methods._base import ColumnMethod, register
from featrank.methods._information.binning import Binned, cut_points


@dataclass(frozen=True)
class InformationScore(Binned, ColumnMethod):
    """One of the four formulas, which share their table."""

    formula: ClassVar[int]
    quick = True

    missing: str = "level"

    def prepare(self, draws: Draws) -> None:
        self.binner.classes(draws)

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        return self.score_together([self], block, draws, details)[0]

    @staticmethod
    def score_together(
        methods: Sequence[Any], block: Block, draws: Draws, details: bool
    ) -> list[Scores]:
        found = {}
        for binner in {method.binner for method in methods}:
            scores, bins = binner.apply(block, draws, cuts=details)
            found[binner] = scores, {"cuts": cut_points(block, bins)} if details else {}
        # Copies let the scores that nobody asked for go.
        return [
            Scores(found[method.binner][0][method.formula].copy(), details=found[method.binner][1])
            for method in methods
        ]


@register("info_gain")
@dataclass(frozen=True)
class InfoGain(InformationScore):
    """Bits of class entropy that a binned feature removes.

    H(x) + H(y) - H(x, y), from 0 (no signal) to H(y). Numeric columns are cut by Fayyad and
    Irani's MDL rule, and one with no accepted cut scores exactly 0.

    Examples
    --------
    >>> from featrank import rank
    >>> rank([[1], [2], [3], [4]], list("aabb"), "info_gain").cuts
    [(2.5,)]
    """

    formula = contingency.INFO_GAIN

    def scale(self, task: str) -> str:
        return "bits"


@register("gain_ratio")
@dataclass(frozen=True)
class GainRatio(InformationScore):
    """Information gain as a share of the binned feature's own entropy.

    From 0 (no signal) to 1. It favours features with few bins, or with very uneven ones.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import GainRatio
    >>> rank(*load_iris(return_X_y=True), GainRatio()).top(2)
    ['x3', 'x2']
    """

    formula = contingency.GAIN_RATIO


@register("chi2")
@dataclass(frozen=True)
class Chi2(InformationScore):
    """Pearson's chi-squared of a binned feature against the class.

    0 with no signal, and with no continuity correction. Unlike scikit-learn's `chi2`, which sums
    the values themselves, it counts rows: x and 1 - x score the same.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import Chi2
    >>> rank(*load_iris(return_X_y=True), Chi2()).top(2)
    ['x2', 'x3']
    """

    formula = contingency.CHI2


@register("symmetrical_uncertainty")
@dataclass(frozen=True)
class SymmetricalUncertainty(InformationScore):
    """Information gain as a share of the mean entropy of feature and class.

    2 IG / (H(x) + H(y)), from 0 (no signal) to 1.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import SymmetricalUncertainty
    >>> rank(*load_iris(return_X_y=True), SymmetricalUncertainty()).top(2)
    ['x3', 'x2']
    """

    formula = contingency.UNCERTAINTY
