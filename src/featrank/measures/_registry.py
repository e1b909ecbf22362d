"""The list of measures, and the arithmetic that they all share."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import signature
from typing import Any, Literal, TypeVar

import numpy as np

from featrank._docstrings import inherit, set_section
from featrank._errors import InputError

MeasureKind = Literal["rankings", "subsets", "similar subsets"]
Formula = TypeVar("Formula", bound=Callable[..., Any])


@dataclass(frozen=True)
class Measure:
    """A measure's function and what the manual says of it.

    Attributes
    ----------
    function : callable
        The measure.
    kind : str
        What it compares: "rankings", "subsets" or "similar subsets".
    formula : str
        Its formula, in the notation of the manual.
    range : str
        The values that it can take.
    identical : float or None
        Its value when all rankings or subsets are the same, or None if that varies.
    corrected : bool
        Whether it is 0 on average when they are random.

    Examples
    --------
    >>> from featrank.measures import MEASURES
    >>> MEASURES["kappa"].corrected
    True
    """

    function: Callable[..., float]
    kind: MeasureKind
    formula: str
    range: str
    identical: float | None
    corrected: bool


MEASURES: dict[str, Measure] = {}


def explained(function: Formula) -> Formula:
    """Give a function's docstring those of these parameters that it has.

    Parameters
    ----------
    a : ranking or list of rankings
        Ranks (1 is best), names (best first) or a `Ranking`. Several give the mean over pairs.
    b : ranking, optional
        The second ranking, if `a` is one.
    rankings : list of rankings
        Each is a list of ranks (1 is best), a list of names (best first) or a `Ranking`.
    sets : list of subsets, or matrix
        Each subset's names or column numbers, or a subsets x features matrix of memberships.
    n_features : int, optional
        The number of all features, where the formula needs it and `sets` does not show it.
    k : int
        The number of places that count.
    paired : bool, default=False
        Compare only the first with the second, the third with the fourth, and so on.
    confidence : float, default=0.95
        That of the interval.
    similarity : matrix of shape (features, features)
        How alike each two features are, from 0 to 1.
    threshold : float, default=0.9
        The least similarity that counts.
    """
    inherit(function, [explained], signature(function).parameters)
    return function


def measure(
    kind: MeasureKind,
    formula: str,
    span: str,
    *,
    identical: float | None = 1,
    corrected: bool = False,
) -> Callable[[Formula], Formula]:
    """Declare a measure under its function's name."""

    def declare(function: Formula) -> Formula:
        MEASURES[function.__name__] = Measure(function, kind, formula, span, identical, corrected)
        set_section(function, "Returns", [f"float\n    {formula}. Range: {span}."])
        return explained(function)

    return declare


def ratio(above: Any, below: Any) -> np.ndarray:
    """A quotient that is NaN where the divisor is 0."""
    return np.divide(above, np.where(np.equal(below, 0), np.nan, below))


def pairs(count: int, paired: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The two indices of every pair; or, if `paired`, of (0, 1), (2, 3) and so on."""
    if not paired:
        first, second = np.triu_indices(count, 1)
        return first, second
    if count % 2:
        raise InputError(f"paired=True needs an even number of rankings or subsets, not {count}.")
    return np.arange(0, count, 2), np.arange(1, count, 2)


def mean_over_pairs(square: np.ndarray, paired: bool = False) -> float:
    return float(square[pairs(len(square), paired)].mean())
