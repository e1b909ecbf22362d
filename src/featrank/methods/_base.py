"""What a method is, what it returns, and the registry of them all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from featrank._data.tables import Table
from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._kernels.core.sorting import Block
from featrank._resampling.draws import Draws

if TYPE_CHECKING:
    from featrank.methods._engine import Engine

BOTH_TASKS = (CLASSIFICATION, REGRESSION)


@dataclass(frozen=True, eq=False)
class Scores:
    """A method's answer for each draw and column. Arrays are (draws, columns)."""

    values: np.ndarray  # larger is better; for a greedy method, its criterion at each pick
    picks: np.ndarray | None = None  # greedy methods: 1 for the first pick, 0 for the unpicked
    selected: np.ndarray | None = None  # subset methods: the subset, as bool
    # Only if details were asked for, and of the first draw: arrays with an entry a column.
    # "spread" and "cuts" (an object array) become those fields of a ranking, others its members.
    details: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def merits(self) -> np.ndarray:
        """What to rank by."""
        if self.picks is None:
            return self.values
        return np.where(self.picks > 0, -self.picks.astype(np.float64), -np.inf)

    @staticmethod
    def join(parts: Sequence[Scores], axis: int) -> Scores:
        """Put together the answers for runs of draws (axis 0) or of columns (axis 1)."""
        if len(parts) == 1:
            return parts[0]

        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if arrays[0] is None else np.concatenate(arrays, axis)

        details = parts[0].details
        if axis == 1:
            details = {key: np.concatenate([p.details[key] for p in parts]) for key in details}
        return Scores(joined("values"), joined("picks"), joined("selected"), details)


@dataclass(frozen=True)
class Method:
    """A way to score features. Its fields are its options, checked in `__post_init__`."""

    key: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]] = (CLASSIFICATION,)
    greedy: ClassVar[bool] = False  # it ranks by order of picking
    subset: ClassVar[bool] = False  # it chooses a subset by itself, and needs no cut

    @property
    def per_column(self) -> bool:
        """Whether a column's score depends on that column alone."""
        return False

    def scale(self, task: str) -> str:
        """The unit of the scores, such as 'AUC'. Scores on one scale can be averaged."""
        return self.key

    def for_task(self, task: str) -> Method:
        """The method with any option that depends on the task filled in."""
        return self

    def test_statistic(self, task: str) -> Method:
        """What a permutation test computes: a test needs no folds, and has more power without."""
        return self

    def n_splits(self, draws: Draws) -> int:
        """How many splits the scores are cross-validated over: 0 if they need none."""
        return max((part.n_splits(draws) for part in self.parts()), default=0)

    def parts(self) -> tuple[Method, ...]:
        """The methods whose scores `combine` needs; none for a method that scores by itself."""
        return ()

    def combine(self, parts: Sequence[Scores], draws: Draws, details: bool) -> Scores:
        raise NotImplementedError

    def __call__(self, X: Any, y: Any) -> Any:
        """Scores for scikit-learn, so that `SelectKBest(KNN())` works."""
        import featrank

        return featrank.score_func(self)(X, y)

    def __str__(self) -> str:
        """The key and the options that differ from their defaults, as `parse` reads them."""
        options = [
            f"{option.name}={spelled(value)}"
            for option in fields(self)
            if (value := getattr(self, option.name)) != option.default
        ]
        return f"{self.key}:{','.join(options)}" if options else self.key


def spelled(value: object) -> str:
    """An option's value as it is written after the equals sign."""
    if isinstance(value, tuple):
        return "+".join(f"({item})" if ":" in str(item) else str(item) for item in value)
    return str(value).lower() if isinstance(value, bool) or value is None else str(value)


@dataclass(frozen=True)
class ColumnMethod(Method):
    """A method that scores each sorted column by itself, under many draws at once."""

    @property
    def per_column(self) -> bool:
        return True

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        raise NotImplementedError

    @staticmethod
    def score_together(
        methods: Sequence[Any], block: Block, draws: Draws, details: bool
    ) -> list[Scores]:
        """Score several methods on one block. A family that can share work overrides this."""
        return [method.score(block, draws, details) for method in methods]

    def prepare(self, draws: Draws) -> None:
        """Check the draws and cache what all blocks need, before the work is shared out."""


@dataclass(frozen=True)
class TableMethod(Method):
    """A method that reads the table through the engine, one draw at a time."""

    many_draws: ClassVar[bool] = False  # it takes all draws in one call, to share work among them

    def memory(self, table: Table, draw: Draws) -> int:
        """About the peak bytes of scoring one draw, so that a run can be refused in advance."""
        return 24 * int(table.sizes().sum())

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        raise NotImplementedError


REGISTRY: dict[str, type[Method]] = {}
Declared = TypeVar("Declared", bound=type[Method])


def register(key: str) -> Callable[[Declared], Declared]:
    """Declare a method under `key`. The first line of its docstring is its summary everywhere."""

    def declare(method: Declared) -> Declared:
        method.key = key
        REGISTRY[key] = method
        return method

    return declare
