"""What the single-variable models predict along one column."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from featrank._data.tables import ArrayTable
from featrank._kernels.univariate.cases import NUMERIC
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds
from featrank.methods import as_method
from featrank.methods._univariate.batches import batches
from featrank.methods._univariate.crossvalidated import SingleVariable


def fitted_curves(
    cells: np.ndarray, draw: Draws, keys: Sequence[str], grid: np.ndarray, positive: int | None
) -> dict[str, np.ndarray]:
    """Each model's chance of class `positive`, or its predicted target, at the rising `grid`.

    The grid joins the column as the test rows of one split, so the ranking's own kernels answer.
    """
    n_rows = len(cells)
    is_test = np.arange(n_rows + len(grid)) >= n_rows
    y = np.pad(draw.y, [(0, 0), (0, len(grid))], "edge")
    weights = np.pad(draw.weights, [(0, 0), (0, len(grid))], constant_values=1)
    folds = Folds(*(side[None].view(np.uint8) for side in (~is_test, is_test)))
    extended = Draws(y, weights, draw.seeds, draw.classes, cv=folds)
    block = ArrayTable(np.concatenate([cells, grid])[:, None]).sorted()
    (batch,) = batches(block, extended.packed_folds, draw.n_classes, whole_draws=False)
    places = np.unique(grid, return_inverse=True)[1]

    curves = {}
    for key in keys:
        model = cast(SingleVariable, as_method(key, draw.task))
        log_odds = model.predict(batch, NUMERIC if positive is None else positive, False)
        curve = batch.predictions[places]
        if positive is None:
            curves[key] = extended.in_target_units(curve)
        else:
            curves[key] = (1 + np.tanh(curve / 2)) / 2 if log_odds else curve.clip(0, 1)
    return curves
