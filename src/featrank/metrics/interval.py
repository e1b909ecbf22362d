"""An interval for a cross-validated score, and what guessing would score."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from featrank import _budgets as budgets
from featrank._adapter import CHANCES, NUMBERS, Predictions
from featrank._errors import InputError
from featrank._order import mean_ranks
from featrank._resampling.draws import Draws, Sample
from featrank.metrics.base import Metric
from featrank.metrics.compiled import AUC, RSquared

# Every pair of rows in different folds meets twice, once with each as the training row. That can
# double the variance that the test rows alone suggest, and for a weak model it does.
_SHARED_ROWS = 2.0


class HeldOut(NamedTuple):
    """Each fold's test rows, and a model's predictions for them."""

    metric: Metric
    draw: Draws
    tests: Sequence[Sample]
    predictions: Sequence[Predictions]

    def score(self) -> float:
        """The mean over the folds that have a score."""
        total = count = 0.0
        for test, model in zip(self.tests, self.predictions, strict=True):
            if len(test.y) and (own := self.metric.row_counts(self.draw, [test])[0]):
                with suppress(InputError):
                    total += self.metric.row_sums(self.draw, [test], [model])[0, 0]
                    count += own
        return total / count if count else np.nan

    def score_of(self, values: Sequence[np.ndarray]) -> float:
        """What these chances or numbers would score in the model's place."""
        scale = CHANCES if self.draw.n_classes else NUMBERS
        return self._replace(predictions=[Predictions(part, scale) for part in values]).score()


def chance_score(held: HeldOut, rng: np.random.Generator) -> float:
    """The best that ignoring the features does: a constant answer, or the model's shuffled."""
    if held.metric.chance is not None:
        return held.metric.chance
    _, y, weights = held.draw.sample()
    if n_classes := held.draw.n_classes:
        answers = [np.bincount(y.astype(np.intp), weights, n_classes) / weights.sum()]
        answers += list(np.eye(n_classes))
    else:
        answers = [np.array([centre]) for centre in (np.average(y, None, weights), np.median(y))]
    scores = [held.score_of([np.tile(a, (len(test.y), 1)) for test in held.tests]) for a in answers]
    shuffled = []
    for _ in range(budgets.INTERVAL_RESAMPLES // 4):
        mixed = [model.take(rng.permutation(len(model.values))) for model in held.predictions]
        shuffled.append(held._replace(predictions=mixed).score())
    return float(np.fmax.reduce(np.r_[scores, np.mean(shuffled)]))


def interval(
    held: HeldOut, score: float, apparent: float, chance: float, rng: np.random.Generator
) -> tuple[float, float]:
    """95% limits for `score`, the mean over the folds.

    The variance is DeLong's for the AUC, the delta method's for R², and otherwise the bootstrap's.
    A group of rows is one unit, and it allows for the folds sharing their rows.

    A nested score falls short of the final model's, which is chosen and trained on more rows. So
    the upper limit is measured from part of the way to the best cell's `apparent` score: the part
    of its lead over chance that the nested score confirms, which on noise is none.
    """
    from scipy.special import stdtrit

    metric, draw, tests, _ = held
    units = np.arange(draw.y.shape[1]) if draw.groups is None else draw.groups
    tested = np.concatenate([test.rows for test in tests])
    reach, hoped = stdtrit(max(len(np.unique(units[tested])) - 1, 1), 0.975), score
    if chance < score < apparent:
        hoped += (apparent - score) * (score - chance) / (apparent - chance)
    y = draw.y[0, tested] if draw.n_classes else np.zeros(len(tested))
    counts = np.array([len(np.unique(units[tested][y == label])) for label in np.unique(y)])
    if not isinstance(metric, AUC | RSquared):
        truths = [
            np.eye(draw.n_classes)[t.y.astype(np.intp)] if draw.n_classes else t.y[:, None]
            for t in tests
        ]
        perfect = held.score_of(truths)
        # Even a faultless score is unsure by as much as one unit of the rarest class is worth.
        least = (perfect - chance) / counts.min() if draw.n_classes else 0.0
        error = np.fmax(np.sqrt(_SHARED_ROWS) * _bootstrap_error(held, units, rng), least)
        highest = np.fmin(hoped + reach * error, max(perfect, score))
        return float(score - reach * error), float(highest)

    shares = metric.row_counts(draw, tests)
    slopes = map(np.multiply, map(influence, tests, held.predictions), shares)
    moves = np.bincount(units[tested], np.concatenate(list(slopes))) / shares.sum()
    variance = _SHARED_ROWS * float(moves @ moves)
    if draw.n_classes:
        return _auc_limits(score, hoped, variance, reach, counts)
    # The unexplained share is a ratio of sums, and nearer to normal in its logarithm.
    factor = np.exp(min(reach * np.sqrt(variance) / max(1 - score, 1e-300), 50))
    return float(1 - (1 - score) * factor), float(1 - (1 - hoped) / factor)


def influence(test: Sample, model: Predictions) -> np.ndarray:
    """How far each row moves the AUC, or R², to first order."""
    _, y, weights = test
    if model.scale == NUMBERS:
        errors = weights * (model.values[:, 0] - y) ** 2
        deviations = weights * (y - np.average(y, weights=weights)) ** 2
        return (deviations * errors.sum() / deviations.sum() - errors) / deviations.sum()
    labels = [1] if model.values.shape[1] == 2 else np.unique(y).astype(np.intp).tolist()
    slopes = np.zeros(len(y))
    for label in labels:
        member, place = y == label, np.unique(mean_ranks(model.values[:, label]), False, True)[1]
        inside, outside = (np.bincount(place, weights * side) for side in (member, ~member))
        # The share of the other side that each row is in the right order with. Place 0 is the top.
        below = 1 - (outside.cumsum() - outside / 2) / outside.sum()
        right = np.where(member, below[place], (inside.cumsum() - inside / 2)[place] / inside.sum())
        own_side = np.where(member, inside.sum(), outside.sum())
        slopes += (right - below @ inside / inside.sum()) / own_side
    return slopes * weights / len(labels)


def _bootstrap_error(held: HeldOut, units: np.ndarray, rng: np.random.Generator) -> float:
    scores = []
    for _ in range(budgets.INTERVAL_RESAMPLES):
        copies = rng.poisson(size=units.max() + 1)[units]
        picks = [np.arange(len(test.y)).repeat(copies[test.rows]) for test in held.tests]
        tests = list(map(Sample.take, held.tests, picks))
        models = list(map(Predictions.take, held.predictions, picks))
        scores.append(held._replace(tests=tests, predictions=models).score())
    return float(np.nanstd(scores))


def _auc_limits(
    auc: float, hoped: float, variance: float, reach: float, counts: np.ndarray
) -> tuple[float, float]:
    """The lowest AUC within `reach` standard errors of `auc`, and the highest of `hoped`.

    Hanley and McNeil's formula says how the variance changes with the true AUC, and is its floor,
    so that a perfect score on few rows still has a wide interval.
    """
    inside = counts[:1] if len(counts) == 2 else counts
    outside = counts.sum() - inside

    def modelled(area: np.ndarray) -> np.ndarray:
        shape = (1 - area) / (2 - area) + area / (1 + area)
        each = (1 + shape * (counts.sum() / 2 - 1)) * (1 / (inside * outside)).sum()
        return area * (1 - area) * each / len(inside) ** 2

    areas = np.union1d(np.arange(20_001) / 20_000, [auc])
    scale = max(1.0, variance / max(float(modelled(np.array(auc))), 1e-300)) if 0 < auc < 1 else 1.0
    gaps = areas - np.clip(areas, auc, hoped)
    near = areas[gaps**2 <= reach**2 * scale * modelled(areas)]
    return float(near[0]), float(near[-1])
