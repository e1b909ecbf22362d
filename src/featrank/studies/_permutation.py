"""Permutation tests of each column against its own shuffles, so no two columns need be alike.

For a false discovery rate, columns are tested in doubling rounds. A column leaves once chance has
matched it `hits` times, with the p-value (matches + 1) / (shuffles + 1). While it stays, its
p-value is at most hits / (shuffles + 1), so it may also leave as soon as that bound gets it past
Benjamini and Hochberg's rule. Both bound the p-value that orders outcomes by the round of leaving
and then by matches, which is exact.

Small p-values need many shuffles of few columns, where making a shuffle costs far more than
scoring it. So late rounds cross C shuffled copies of a column with D shuffles of the labels. The
real pairing is one cell of that grid, and with no link every cell is as likely to be the largest:
C + D shuffles give an exact test of C x D.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, NoReturn

import numpy as np

from featrank import _budgets as budgets
from featrank._data.copies import rearranged
from featrank._engine.engine import Engine
from featrank._engine.job import Job
from featrank._errors import InputError
from featrank._order import benjamini_hochberg
from featrank._resampling.draws import Draws
from featrank._resampling.shuffles import Shuffler
from featrank.methods._base import Method

_TIE = 1e-9  # relative: equal statistics can differ by the order of a sum
_SHARP = 0.005  # a q-value that need not be known better
_PILOT = 48


class Tested(NamedTuple):
    p_values: np.ndarray
    q_values: np.ndarray
    n_permutations: np.ndarray


def passes(q_values: np.ndarray, level: float) -> np.ndarray:
    """These are ratios of whole numbers, so equality is common and must survive rounding."""
    return q_values <= level * (1 + 1e-12)


def matched_from(observed: np.ndarray) -> np.ndarray:
    """The least value that counts as matching each observed one."""
    return np.where(observed > 0, observed * (1 - _TIE), observed * (1 + _TIE)) - 1e-13


class PermutationTest:
    """Tests by `statistic`, which must score each column by itself."""

    def __init__(self, job: Job, statistic: Method, shuffler: Shuffler) -> None:
        self.job, self.statistic, self.shuffler = job, statistic, shuffler
        self._label_seed, self._copy_seed, self._pilot_seed = (
            job.rng("permutations").integers(2**31, size=3).tolist()
        )
        self.observed = self._merits(job.engine, job.draw)[0]
        # The plan follows from the table's shape alone, so storage and threads cannot change it.
        cells = job.table.n_rows * job.table.n_columns
        self._spare = budgets.SPARE_WORK if statistic.quick else 0
        # More hits make p-values near the cut more precise, at a cost in proportion.
        self._hits = 10 if statistic.quick and cells <= budgets.FEWER_HITS_CELLS else 5
        if job.table.n_rows > budgets.DEAR_SHUFFLE_ROWS and cells > budgets.FEWER_HITS_CELLS / 16:
            self._hits = 3
        self._affordable = min(self._spare // cells, 2048)

    def _merits(self, engine: Engine, draws: Draws) -> np.ndarray:
        merits = engine.score([self.statistic], draws)[0].merits
        return np.where(np.isnan(merits), -np.inf, merits)

    def under_shuffles(self, engine: Engine, seed: int, numbers: range) -> Iterator[np.ndarray]:
        """The statistic for these shuffles, as (shuffles, columns), a few at a time."""
        for batch in engine.batches(len(numbers), self.job.draw):
            run = numbers[batch]
            yield self._merits(engine, self.shuffler.draws(seed, run.start, run.stop))

    def false_discovery(self, level: float, most: int | None) -> Tested:
        """P-values resolved as far as a false discovery rate of `level` needs."""
        n_rows, n_columns = self.job.table.n_rows, self.job.table.n_columns
        enough = max(1.5 * n_columns / level, 10_000 if self._spare else 0)
        if most is None and not self.shuffler.one_to_one:
            most = min(math.ceil(enough), max(budgets.UNCROSSED_WORK // n_rows, 10_000))
        rounds = list(self._rounds(enough, math.inf if most is None else most + 1))

        matches, counts = np.zeros((2, n_columns), np.int64)
        p_values, active = np.ones(n_columns), np.arange(n_columns)
        with self.job.runner.stage("Shuffling", len(rounds)) as advance:
            for number, (copies, shuffles) in enumerate(rounds, 1):
                matches[active] += self._matches(active, copies, shuffles)
                total = copies.stop * shuffles.stop
                counts[active] = total - 1
                leaves = (matches[active] >= self._hits) | (number == len(rounds))
                bound = np.where(leaves, matches[active] + 1, self._hits) / total
                p_values[active] = np.minimum(p_values[active], bound)
                active = active[~leaves]
                q_values = benjamini_hochberg(p_values)[active]
                decided, sharp = passes(q_values, level), passes(q_values, min(level, _SHARP))
                # Going on cannot undo a discovery. Where it is cheap, it sharpens the q-values.
                cheap = (decided & ~sharp).sum() * n_rows * total <= 6 * self._spare
                active = active[~(sharp if cheap else decided)]
                advance()
                if not len(active):
                    break
        return Tested(p_values, benjamini_hochberg(p_values), counts)

    def _rounds(self, enough: float, most: float) -> Iterator[tuple[range, range]]:
        """The copies and shuffles that each round adds to the grid. Number 0 is the real one."""
        copies, shuffles = 1, int(min(max(self._affordable // 32, 1) * 32, most))
        yield range(1), range(1, shuffles)
        # Until then a copy, which must be sorted, would cost more than it saves.
        plain = 1024 if self.job.table.n_rows <= budgets.DEAR_SHUFFLE_ROWS else 128
        while copies * shuffles < enough and (copies * (shuffles + 1)) <= most:
            room = 2 * copies * shuffles <= most
            if self.shuffler.one_to_one and room and shuffles >= max(plain, 4 * copies):
                yield range(copies, 2 * copies), range(shuffles)
                copies *= 2
            else:
                more = 2 * shuffles if room else int(most // copies)
                yield range(copies), range(shuffles, more)
                shuffles = more

    def _matches(self, columns: np.ndarray, copies: range, shuffles: range) -> np.ndarray:
        """How many cells of this part of the grid match each column's real statistic."""
        least = matched_from(self.observed[columns])
        matches = np.zeros(len(columns), np.int64)
        for span, engine in self._engines(columns, copies):
            for merits in self.under_shuffles(engine, self._label_seed, shuffles):
                matches[span] += (merits.reshape(-1, len(least[span])) >= least[span]).sum(axis=0)
        return matches

    def _engines(self, columns: np.ndarray, copies: range) -> Iterator[tuple[slice, Engine]]:
        """Runs of `columns` in runs of `copies`, each small enough to be sorted once and kept."""
        table = self.job.table
        sizes = table.sizes()[columns] + 16
        room = self.job.runner.memory.most(max(budgets.COPIED_CELLS, 8 * int(sizes.max())), 40)
        together = int(np.clip(room // sizes.max(), 1, len(copies)))
        starts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) * together // room, prepend=-1))
        for span in (slice(*ends) for ends in pairwise([*starts, len(columns)])):
            if copies == range(1):
                yield span, self.job.engine.take(columns[span], keep=True)
                continue
            for first in copies[::together]:
                numbers = range(first, min(first + together, copies.stop))
                parts = ((None, rows) for rows in self.shuffler.each(self._copy_seed, numbers))
                copied = rearranged(table.take(columns[span]), parts)
                yield span, Engine(copied, self.job.runner, keep=True)

    def family_wise(self, level: float, most: int | None) -> Tested:
        """Westfall and Young's step-down test against the best column of each shuffle."""
        total = max(math.ceil(2 * self._hits / level), self._affordable // 100 * 100)
        total = total if most is None else min(total, most + 1)
        with self.job.runner.stage("Shuffling", total + _PILOT) as advance:
            centre, scale = self._handicaps()
            advance(_PILOT)
            least = matched_from(self.observed)
            rising = ((self.observed - centre) / scale).argsort()
            centre, scale, least = centre[rising], scale[rising], least[rising]
            own, best = np.ones((2, len(rising)))
            for merits in self.under_shuffles(self.job.engine, self._label_seed, range(1, total)):
                merits = merits.take(rising, axis=1)
                own += (merits >= least).sum(axis=0)
                rivals = np.maximum.accumulate((merits - centre) / scale, axis=1)
                best += (rivals >= (least - centre) / scale).sum(axis=0)
                advance(len(merits))
        p_values, q_values = np.empty((2, len(rising)))
        p_values[rising] = own / total
        q_values[rising] = np.maximum.accumulate(best[::-1])[::-1] / total
        return Tested(p_values, q_values, np.full(len(rising), total - 1))

    def _handicaps(self) -> tuple[np.ndarray, np.ndarray]:
        """A shift and a scale that keep a column which scores high by chance from hiding the rest.

        They come from shuffles of their own, so the test stays exact. Columns within the noise of
        the typical one get none, since a noisy handicap would cost power.
        """
        sums, squares = np.zeros((2, self.job.table.n_columns))
        for merits in self.under_shuffles(self.job.engine, self._pilot_seed, range(1, _PILOT + 1)):
            merits = np.where(np.abs(merits) < 1e100, merits, 0.0)
            sums += merits.sum(axis=0)
            squares += (merits**2).sum(axis=0)
        means = sums / _PILOT
        spreads = np.sqrt(np.maximum(squares / _PILOT - means**2, 0))
        typical = max(math.sqrt(np.mean(spreads**2)), 1e-6)
        noise = 3 * np.maximum(spreads, typical) / math.sqrt(_PILOT)
        return np.maximum(means - np.median(means) - noise, 0), np.maximum(spreads / typical / 2, 1)


def counted_once(job: Job) -> tuple[Job, list[str]]:
    """The job without its weights, which may go with both the labels and the features."""
    present = job.draw.weights > 0
    if not np.ptp(job.draw.weights[present]):
        return job, []
    note = (
        "The test against chance counts each row once, whatever its weight. If the weights "
        "are counts of separate observations, repeat the rows instead."
    )
    return replace(job, draw=replace(job.draw, weights=present.astype(np.float64))), [note]


def refuse_test(obstacle: str) -> NoReturn:
    raise InputError(
        f"There is no valid test here: {obstacle}. Cut by k, fraction, threshold or min_frequency."
    )


def for_shuffling(job: Job) -> tuple[Job, Shuffler, list[str]]:
    """The job and the shuffles of a valid test, and what the user should know of them."""
    job, notes = counted_once(job)
    shuffler = Shuffler(job.draw)
    if obstacle := shuffler.obstacle():
        refuse_test(obstacle)
    if shuffler.in_time_order:
        notes.append("As cv is ordered in time, labels were shuffled only within each period.")
    return job, shuffler, notes
