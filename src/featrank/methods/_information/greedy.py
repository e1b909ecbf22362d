"""Information criteria that pick one feature at a time, given those already picked."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._engine.engine import Engine
from featrank._engine.method import Scores
from featrank._errors import InputError, check_count
from featrank._resampling.draws import Draws
from featrank.methods._base import Method, TableMethod, register
from featrank.methods._information.binning import Binned
from featrank.methods._information.codes import TIE, Coded, coded_bytes


@dataclass(frozen=True)
class Greedy(Binned, TableMethod):
    """A method that picks one feature at a time. Equal candidates are taken in order of name.

    Parameters
    ----------
    n : int, optional
        How many features to pick: 50 by default, and for fcbf all that qualify. A study that
        needs a longer list picks on until it has it.
    """

    greedy = True

    n: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n is not None:
            check_count("n", self.n)

    def with_picks(self, k: int, *, no_more: bool = False) -> Method:
        return replace(self, n=k) if no_more or k > (self.n or budgets.USUAL_PICKS) else self

    def memory(self, table: Table, draw: Draws) -> int:
        return coded_bytes(table, self.binner)


@dataclass(frozen=True)
class Forward(Greedy):
    """Forward selection on a criterion that each pick updates. The first has the highest gain.

    Parameters
    ----------
    debias : bool, default=True
        Take off each information what chance gives a feature of as many levels. Without that,
        noise with many levels is preferred, and the picks are praznik's.
    """

    capped: ClassVar[bool] = True  # the criterion never exceeds a feature's own gain

    binning: str = "frequency"
    debias: bool = field(default=True, kw_only=True)

    def scale(self, task: str) -> str:
        return f"{self.key} bits"

    def start(self, coded: Coded) -> np.ndarray:
        """Each candidate's running value, before any pick."""
        return np.zeros(len(coded))

    def update(self, coded: Coded, pick: int, some: np.ndarray, running: np.ndarray) -> np.ndarray:
        """The running values of `some` candidates, once they have met `pick`."""
        raise NotImplementedError

    def criterion(self, gain: np.ndarray, running: np.ndarray, n_picks: int) -> np.ndarray:
        return running

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        coded = Coded(engine, draw, self.binner, relevant=False, details=details)
        n = min(self.n or budgets.USUAL_PICKS, len(coded))
        if n == 0:
            return coded.scores([], [])
        if self.debias:
            coded.debias()
        picked = [coded.best(coded.gain, np.arange(len(coded)))]
        criteria = [coded.gain[picked[0]]]
        # Under a cap, a candidate need not be counted until the best value sinks to its gain.
        waiting = np.argsort(-coded.gain) if self.capped else np.arange(len(coded))
        waiting = waiting[waiting != picked[0]]
        active, running = waiting[:0], self.start(coded)
        with engine.runner.stage("Picking", n - 1) as advance:
            while len(picked) < n:
                if len(active):
                    running[active] = self.update(coded, picked[-1], active, running[active])
                while True:
                    values = self.criterion(coded.gain[active], running[active], len(picked))
                    best = values.max(initial=-np.inf)
                    if not len(waiting) or coded.gain[waiting[0]] < best - 2 * TIE:
                        break
                    count = max(3 * len(active), 4 * n) if self.capped else len(waiting)
                    joining, waiting = np.sort(waiting[:count]), waiting[count:]
                    for pick in picked:
                        running[joining] = self.update(coded, pick, joining, running[joining])
                    active = np.concatenate((active, joining))
                picked.append(coded.best(values, active))
                criteria.append(values[active == picked[-1]][0])
                active = active[active != picked[-1]]
                advance()
        return coded.scores(picked, criteria)


@register("mrmr")
@dataclass(frozen=True)
class MRMR(Forward):
    """Minimum redundancy, maximum relevance: gain less the mean overlap with earlier picks.

    I(x; y) - mean I(x; w) over the picked w, in bits: the difference form on mutual information
    (Peng, Long and Ding, 2005), not the quotient of an F statistic and a correlation.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import MRMR
    >>> rank(*load_iris(return_X_y=True), MRMR(n=2)).top(2)
    ['x2', 'x3']
    """

    def update(self, coded: Coded, pick: int, some: np.ndarray, running: np.ndarray) -> np.ndarray:
        return running + coded.overlaps(pick, some)

    def criterion(self, gain: np.ndarray, running: np.ndarray, n_picks: int) -> np.ndarray:
        return gain - running / n_picks


@register("jmi")
@dataclass(frozen=True)
class JMI(Forward):
    """Joint mutual information: what a feature tells of the class, paired with each earlier pick.

    The sum of I(x, w; y) over the picked w, in bits (Yang and Moody, 1999).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import JMI
    >>> rank(*load_iris(return_X_y=True), JMI(n=2)).top(2)
    ['x2', 'x3']
    """

    capped = False

    def update(self, coded: Coded, pick: int, some: np.ndarray, running: np.ndarray) -> np.ndarray:
        return running + (coded.gain[pick] + coded.additions(pick, some, for_least=False))


@register("cmim")
@dataclass(frozen=True)
class CMIM(Forward):
    """Conditional mutual information: what a feature adds to the earlier pick that it most repeats.

    The least of I(x; y) and of I(x; y | w) over the picked w, in bits (Fleuret, 2004).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import CMIM
    >>> rank(*load_iris(return_X_y=True), CMIM(n=2)).top(2)
    ['x2', 'x3']
    """

    def start(self, coded: Coded) -> np.ndarray:
        return coded.gain.copy()

    def update(self, coded: Coded, pick: int, some: np.ndarray, running: np.ndarray) -> np.ndarray:
        return np.minimum(coded.additions(pick, some, for_least=True), running)


@register("fcbf")
@dataclass(frozen=True)
class FCBF(Greedy):
    """Fast correlation-based filter: keep a feature unless a better one predicts it.

    Features whose symmetrical uncertainty with the class exceeds `threshold` are visited best
    first. One is dropped if its uncertainty with a kept feature is at least that with the class
    (Yu and Liu, 2003). The kept ones are the subset; `n` can end it early.

    Parameters
    ----------
    threshold : float, default=0.0
        The symmetrical uncertainty with the class that a feature must exceed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featrank import rank
    >>> from featrank.methods import FCBF
    >>> rank(*load_iris(return_X_y=True), FCBF()).top(2)
    ['x3', 'x2']
    """

    subset = True

    threshold: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.threshold, int | float) and 0 <= self.threshold < 1):
            raise InputError(f"threshold must be at least 0 and below 1, not {self.threshold!r}.")

    def scale(self, task: str) -> str:
        return "symmetrical_uncertainty"

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        coded = Coded(engine, draw, self.binner, relevant=True, details=details)
        left = coded.falling(coded.uncertainty)
        left = left[coded.uncertainty[left] > self.threshold]
        kept: list[int] = []
        while len(left) and len(kept) != self.n:
            kept.append(left[0])
            left = left[1:]
            left = left[coded.uncertainties(kept[-1], left) < coded.uncertainty[left] - TIE]
        return coded.scores(kept, coded.uncertainty[kept].tolist(), kept)
