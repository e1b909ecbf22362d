"""What the engine asks of a method, and what it gets back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from featrank._data.tables import Table
from featrank._kernels.core.sorting import Block
from featrank._order import ranks_by
from featrank._resampling.draws import Draws


@dataclass(frozen=True, eq=False)
class Scores:
    """A method's answer, where that is more than a score for each column.

    A method of your own gives arrays with an entry for each column. Inside featrank they have a row
    for each draw.

    Attributes
    ----------
    values : ndarray
        Larger is better. For a greedy method, its criterion at each pick.
    picks : ndarray of int, optional
        For a greedy method: 1 for the first pick, 2 for the second, and 0 for the unpicked.
    selected : ndarray of bool, optional
        For a subset method: the subset.
    details : dict of ndarray
        Only if they were asked for, and of the first draw. "spread" and "cuts" become those fields
        of a ranking, and any others its members.
    evidence : ndarray, optional
        Of equal values, that with more of it ranks first.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.methods import Scores
    >>> Scores(np.array([0.2, 0.9, 0.5]), picks=np.array([0, 1, 2])).merits.tolist()
    [-inf, -1.0, -2.0]
    """

    values: np.ndarray
    picks: np.ndarray | None = None
    selected: np.ndarray | None = None
    details: dict[str, np.ndarray] = field(default_factory=dict)
    evidence: np.ndarray | None = None

    @property
    def merits(self) -> np.ndarray:
        """What to rank by."""
        if self.picks is None:
            return self.values
        return np.where(self.picks > 0, -self.picks.astype(np.float64), -np.inf)

    @property
    def ranks(self) -> np.ndarray:
        """1 is best, and ties share their mean rank."""
        return ranks_by(self.merits, self.evidence)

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
        return Scores(
            joined("values"), joined("picks"), joined("selected"), details, joined("evidence")
        )


class BaseMethod:
    """The engine's side of `featrank.methods.Method`. It may change between releases."""

    reads_blocks: ClassVar[bool] = False  # `score` takes a sorted block, and not the engine
    many_draws: ClassVar[bool] = False  # it takes the engine and all draws at once, to share work
    cross_validated: ClassVar[bool] = False  # it fits a model in each fold, and has a `metric`

    @property
    def per_column(self) -> bool:
        """Whether a column's score depends on that column alone."""
        return self.reads_blocks

    def parts(self) -> tuple[Any, ...]:
        """The methods whose scores `combine` needs; none for a method that scores by itself."""
        return ()

    def combine(self, parts: Sequence[Scores], draws: Draws, details: bool) -> Scores:
        raise NotImplementedError

    def form(self, draws: Draws) -> tuple[Any, Draws]:
        """The method that does its work under these draws, and the draws as that must see them."""
        return self, draws

    def finish(self, scores: Scores, draws: Draws) -> Scores:
        """The answer from what all blocks gave, for a method whose columns inform each other."""
        return scores

    def prepare(self, draws: Draws) -> None:
        """Check the draws and cache what all blocks need, before the work is shared out."""

    def memory(self, table: Table, draw: Draws) -> int:
        """About the peak bytes of scoring one draw, so that a run can be refused in advance."""
        return 0

    def score(self, source: Any, draws: Draws, details: bool, /) -> Scores:
        raise NotImplementedError

    @staticmethod
    def score_together(
        methods: Sequence[Any], block: Block, draws: Draws, details: bool
    ) -> list[Scores]:
        """Score several methods on one block. A family that can share work overrides this."""
        return [method.score(block, draws, details) for method in methods]
