"""One pass over sorted columns that gathers the facts behind every finding."""

import numpy as np

from featrank import _budgets as budgets
from featrank._engine.job import Job
from featrank._kernels.audit.facts import (
    FACTS,
    LeakCosts,
    class_facts,
    describe_columns,
    number_facts,
)
from featrank._kernels.core.sorting import Block
from featrank._order import mean_ranks
from featrank.studies.audit.profile import Profile
from featrank.studies.audit.tails import is_honest_tail

# The share of a class that must stand alone: in a range, and in levels or a set such as the
# non-zero cells. Among thousands of words or genes, some honest ones belong to one class.
_ZONE_SHARE, _SET_SHARE = 0.25, 0.1
_ZONE_ROWS = 10
_WIDE, _WIDE_SHARE = 500, 0.3
# "None of the others" allows one stray row in 20, and 1/200 of the class's own share.
_STRAY_COST, _STRAY_RATIO = 20, 200
HONEST_ODDS = 4  # a zone must be too pure to come from an odds ratio this large
_QUIET_SWING = 0.2  # classes spread this much alike leave no room for a zone


class Inspection:
    """The audit's visit to a block. Rows of weight 0 are left out, and others count alike."""

    def __init__(self, job: Job) -> None:
        self.profile, self.n_classes = Profile(job.draw), job.draw.n_classes
        y, weights = job.draw.y[0], job.draw.weights[0]
        self.even = weights.min() == weights.max()
        self.present = None if self.even or weights.all() else weights > 0
        y = y if self.present is None else y[self.present]
        self.n_rows, self.wide = len(y), job.table.n_columns > _WIDE
        self.row_keys = np.random.PCG64(0).random_raw(len(y)).view(np.int64)
        if job.draw.n_classes:
            self.target = y.astype(np.uint16)
            sizes = np.bincount(self.target)
            self.class_codes = sizes.nonzero()[0]  # those with a present row
            if len(self.class_codes) < len(sizes):
                self.target = self.class_codes.searchsorted(self.target).astype(np.uint16)
            self.class_sizes: list[int] = sizes[self.class_codes].tolist()
            self.classes = _class_table(self.class_sizes, self.wide)
        else:
            self.target = ((len(y) + 1) / 2 - mean_ranks(y)) / len(y)
            self.numbers = y / np.abs(y).max()
            self.numbers -= self.numbers.mean()
            self.numbers /= np.sqrt(np.square(self.numbers).sum())

    def facts(self, job: Job) -> np.ndarray:
        """Those of all the job's columns."""
        return np.concatenate([facts for _, facts in job.visit(self)])

    def __call__(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """The block's profile, and its facts."""
        profile = self.profile(block)
        facts = self.describe(block := self.narrowed(block))
        columns = np.arange(len(facts))
        if block.n_rows >= budgets.QUIET_ROWS and self.even and self.n_classes <= 2:
            plain = (2 * facts["distinct"] > block.n_rows) & (facts["missing"] == 0)
            quiet = plain & ~block.categorical & (profile[2] < _QUIET_SWING)
            columns = columns[~quiet]
        if self.n_classes:
            self._add_class_facts(block, columns, facts)
        else:
            least_rows = max(5, block.n_rows // 50)
            number_facts(block, columns, self.target, self.numbers, least_rows, facts)
        return profile, facts

    def narrowed(self, block: Block) -> Block:
        return block if self.present is None else on_rows(block, self.present)

    def describe(self, block: Block) -> np.ndarray:
        """The facts of a narrowed block that do not involve the target."""
        facts = np.zeros(len(block.zero), FACTS)
        describe_columns(block, self.row_keys, self.row_keys.sum(), facts)
        return facts

    def _add_class_facts(self, block: Block, columns: np.ndarray, facts: np.ndarray) -> None:
        n_classes, smallest = len(self.class_codes), min(self.class_sizes)
        # A cut must gain a twentieth of a class, and more than a stray row or two.
        cut_cost = min(max(0.05, 2.5 / smallest), 0.5) / n_classes
        most_codes = min(100, smallest * n_classes // 20)
        if smallest >= 4 * budgets.GLANCE_ROWS:
            columns = np.array([j for j in columns if self._is_loud(block, j, facts[j])], np.intp)
        costs = LeakCosts(self.classes, cut_cost, most_codes)
        class_facts(block, columns, self.target, costs, facts)
        for j in (facts["zone_class"] >= 0).nonzero()[0].tolist():
            self._measure_zone(block, j, facts[j])

    def _is_loud(self, block: Block, j: int, fact: np.void) -> bool:
        """Whether a long column may hold a leak, by a lenient look at every so many of its rows."""
        smallest = min(self.class_sizes)
        if block.categorical[j] or 20 * (fact["mode_rows"] + fact["missing"]) > smallest:
            return True
        stride = smallest // budgets.GLANCE_ROWS
        first, last = block.offsets[block.columns[j : j + 2]]
        rows = block.rows[first:last:stride].copy()
        places, facts = np.arange(len(rows) + 1, dtype=np.uint32), np.zeros(1, FACTS)
        ends, no_zero = np.array([0, len(rows)]), np.array([-1])
        glance = Block(rows, places, places * 1.0, ends, no_zero, np.array([False]), len(rows))
        facts["distinct"], facts["zone_class"] = len(rows), -1
        # Sizes and a row's worth go by the stride. Strays cost less, and a smaller zone will do.
        classes = self.classes * np.array([[1 / stride, stride, 0.2, 1, 1, 0.6 / stride]]).T
        costs = LeakCosts(classes, 0.05 / classes.shape[1], 0)
        class_facts(glance, np.array([0]), self.target, costs, facts)
        return bool(facts["fit"][0] > 0.85 or facts["zone_class"][0] >= 0)

    def _measure_zone(self, block: Block, j: int, fact: np.void) -> None:
        """Count the rows of a zone, unless it is only the tail of an honest predictor."""
        c, n_classes = fact["zone_class"], len(self.class_codes)
        # One class set apart is no surprise in a measurement that also tells the others apart.
        measured = not block.categorical[j] and fact["zone_low"] < fact["zone_high"]
        if measured and fact["fit"] > 2 / n_classes + 0.15:
            return
        first = block.columns[j]
        values = block.values[first : first + fact["distinct"]]
        offsets = block.offsets[first : block.columns[j + 1] + 1].astype(np.intp)
        running = np.zeros(offsets[-1] - offsets[0] + 1)
        np.cumsum(self.target[block.rows[offsets[0] : offsets[-1]]] == c, out=running[1:])
        running = running[offsets - offsets[0]]
        hits, sizes = running[1:] - running[:-1], offsets[1:] - offsets[:-1]
        if block.zero[j] >= 0:
            hits[block.zero[j] - first] = self.classes[0, c] - running[-1]
            sizes[block.zero[j] - first] = block.n_rows - offsets[-1] + offsets[0]
        hits, sizes = hits[: len(values)], sizes[: len(values)]

        if block.categorical[j]:
            evidence = (hits - self.classes[2, c] * (sizes - hits)) * self.classes[3, c]
            zone = np.flatnonzero(evidence > np.log(2.0 * (len(offsets) - 1)))
            fact["zone_low"] = values[zone[sizes[zone].argmax()]]
        else:
            start, stop = values.searchsorted([fact["zone_low"], fact["zone_high"]]).tolist()
            zone = np.arange(start, stop + 1)
            if is_honest_tail(values, hits, sizes - hits, start, stop + 1):
                return
        fact["zone_values"] = len(zone)
        fact["zone_rows"], fact["zone_hits"] = sizes[zone].sum(), hits[zone].sum()


def _class_table(sizes: list[int], wide: bool) -> np.ndarray:
    n_rows = sum(sizes)
    set_share, zone_share = (_WIDE_SHARE, _WIDE_SHARE) if wide else (_SET_SHARE, _ZONE_SHARE)
    table = [
        (
            size,
            1 / (size * len(sizes)),
            max(_STRAY_COST, _STRAY_RATIO * size / (n_rows - size)),
            np.log1p((n_rows - size) / (HONEST_ODDS * size)),
            set_share * size,
            max(zone_share * size, _ZONE_ROWS),
        )
        for size in sizes
    ]
    return np.array(table).T.copy()


def on_rows(block: Block, kept: np.ndarray) -> Block:
    """The block that sorting only the `kept` rows (a mask) would give."""
    listed, n_rows = kept[block.rows], int(kept.sum())
    offsets = np.concatenate(([0], listed.cumsum()))[block.offsets]
    used = offsets[1:] > offsets[:-1]
    has_zeros = np.diff(offsets[block.columns]) < n_rows
    used[block.zero[has_zeros]] = True
    place = np.concatenate(([0], used.cumsum()))
    return Block(
        (kept.cumsum() - 1).astype(np.uint32)[block.rows[listed]],
        offsets[np.append(used, True)].astype(np.uint32),
        block.values[used],
        place[block.columns],
        np.where(has_zeros, place[block.zero], -1),
        block.categorical,
        n_rows,
    )
