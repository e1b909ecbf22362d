"""The list of measures, and the arithmetic that they all share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

import numpy as np

from featrank._errors import InputError

MeasureKind = Literal["rankings", "subsets", "similar subsets"]
Formula = TypeVar("Formula", bound=Callable[..., float])


@dataclass(frozen=True)
class Measure:
    """A measure's function and what the manual says of it.

    `identical` is its value when all rankings or subsets are the same, and `corrected` says whether
    it is 0 on average when they are random.
    """

    function: Callable[..., float]
    kind: MeasureKind
    formula: str
    range: str
    identical: float | None
    corrected: bool


MEASURES: dict[str, Measure] = {}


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
        function.__doc__ = f"{(function.__doc__ or '').rstrip()}\n\n{formula}. Range: {span}."
        return function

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
