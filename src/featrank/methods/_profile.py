"""Missing share and direction, found in the same pass as the scores."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from featrank._data.draws import Draws
from featrank._kernels.profile import profile_columns
from featrank._kernels.sorting import Block
from featrank.methods._base import ColumnMethod, Scores


@dataclass(frozen=True)
class Profile(ColumnMethod):
    """Not a ranker: its values are the shares of missing cells, with `direction` as a detail."""

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        y, weights = draws.y[0], draws.weights[0]
        weight = weights.sum()
        pulls = np.zeros(len(y))
        if draws.n_classes <= 2:
            pulls = weights * (y - (weights * y).sum() / weight) / np.ptp(y)
        missing, direction = np.empty(len(block.zero)), np.empty(len(block.zero), np.int8)
        profile_columns(block, weights, pulls, weight, missing, direction)
        return Scores(missing[None], details={"direction": direction})
