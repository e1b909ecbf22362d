"""Missing share and direction, found in the same pass as the scores."""

from dataclasses import replace

import numpy as np

from featrank._data.tables import Table
from featrank._kernels.audit.profile import profile_columns
from featrank._kernels.core.sorting import Block
from featrank._resampling.draws import Draws
from featrank.methods._scoretest.scores import row_residuals

# An effect is monotone if its largest swing against the trend is under this share of the trend's.
_AGAINST = 1 / 3


class Profile:
    """A visit to a block, which gives three rows: missing share, direction and swing.

    With two classes, the swing is the largest difference between their shares of any range.
    """

    def __init__(self, draw: Draws, beyond_design: bool = False) -> None:
        y, self.weights = draw.ranked.y[0], draw.weights[0]
        self.weight, self.residuals = self.weights.sum(), np.zeros(len(y))
        if draw.n_classes > 2 and draw.design.positive:
            y = 1.0 * (y == draw.n_classes - 1)
            draw = replace(draw, y=y[None], classes=("others", draw.classes[-1]))
        if draw.n_classes <= 2:
            self.residuals = self.weights * (y - (self.weights * y).sum() / self.weight)
            if beyond_design and not draw.design.plain:
                self.residuals = row_residuals(draw)
            self.residuals /= max(np.abs(self.residuals).sum() / 2, 1e-300)

    def __call__(self, block: Block) -> np.ndarray:
        found = np.empty((3, len(block.zero)))
        profile_columns(block, self.weights, self.residuals, self.weight, found)
        _, rise, fall = found
        rises, falls = fall < _AGAINST * rise - 1e-9, rise < _AGAINST * fall - 1e-9
        found[1:] = (rises.view(np.int8) - falls.view(np.int8)) * ~block.categorical, rise + fall
        return found


def missing_shares(table: Table) -> np.ndarray:
    """Each column's share of missing cells, without sorting."""
    shares = np.zeros(table.n_columns)
    width = max(1, max(table.load_cells, 8 * table.block_cells) // table.n_rows)
    for first in range(0, table.n_columns, width):
        cells = table.cells(slice(first, first + width))
        if cells.dtype.kind == "f" and np.isnan(cells.min()):
            shares[first : first + width] = np.isnan(cells).mean(axis=0)
    return shares
