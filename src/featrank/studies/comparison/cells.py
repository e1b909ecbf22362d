"""Fit and score every learner on every subset: the grid of a comparison."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from featrank._data.encoding import Encoding
from featrank._data.tables import Table
from featrank._parallel import Runner
from featrank._resampling.draws import Draws
from featrank._text import counted
from featrank.studies.comparison.learners import Learner
from featrank.studies.comparison.ledger import Ledger
from featrank.studies.comparison.nested import Fold
from featrank.studies.comparison.rankings import error_text
from featrank.studies.comparison.scoring import Test
from featrank.studies.comparison.splits import Splits

_BYTES_A_CELL = 40  # as read, split, encoded, and a learner's copies


class Chain(NamedTuple):
    """Nested subsets on one training set. One task fits them all, with every learner."""

    train: int
    columns: np.ndarray  # best first
    sizes: tuple[int, ...]
    learners: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Bench:
    """What all the tasks of a study share."""

    table: Table
    draw: Draws
    splits: Splits
    learners: Sequence[Learner]
    seed: int

    def tests(self, train: int) -> list[Test]:
        return [
            Test.of(self.draw, rows) for rows in self.splits.tests[self.splits.trained_on == train]
        ]

    def predictions(self, chain: Chain) -> Iterator[list[np.ndarray | Exception]]:
        """For each learner and size, (rows, outputs) for the rows of one test after another."""
        fold, classes = self._fold(chain)
        for position in chain.learners:
            found = self.learners[position].predictions(fold, chain.sizes)
            yield [
                item if isinstance(item, Exception) else self._for_all_classes(item, classes)
                for item in found
            ]

    def _fold(self, chain: Chain) -> tuple[Fold, np.ndarray]:
        trained = Test.of(self.draw, self.splits.trains[chain.train])
        tested = np.concatenate([test.rows for test in self.tests(chain.train)])
        columns = chain.columns[: chain.sizes[-1]]
        cells = self.table.dense(columns)
        train, test = cells.take(trained.rows, axis=1), cells.take(tested, axis=1)
        del cells
        encoding = Encoding.learn(train, self.table.categorical[columns], trained.weights)
        classes, y = np.empty(0), trained.y
        if self.draw.n_classes:
            classes, y = np.unique(y, return_inverse=True)
        fold = Fold(
            train=encoding.apply(train),
            test=encoding.apply(test),
            ends=encoding.widths.cumsum(),
            sources=columns.repeat(encoding.widths),
            y=y.astype(np.float64),
            weights=trained.weights,
            n_classes=len(classes),
            seed=self.seed,
        )
        return fold, classes.astype(np.intp)

    def _for_all_classes(self, predicted: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """A class that the training rows lack gets the same prediction in every row."""
        if len(classes) == self.draw.n_classes:
            return predicted
        widened = np.zeros((len(predicted), self.draw.n_classes))
        widened[:, classes] = predicted * [-1, 1] if len(classes) == 2 else predicted
        return widened


class Marked(NamedTuple):
    scores: np.ndarray  # (learners, sizes, tests of the training set); NaN where a fit failed
    errors: np.ndarray  # text (learners, sizes); empty where it did not


def _mark_chain(bench: Bench, chain: Chain) -> Marked:
    tests = bench.tests(chain.train)
    edges = np.cumsum([len(test.rows) for test in tests])[:-1]
    scores, errors = np.full((len(chain.learners), len(chain.sizes), len(tests)), np.nan), []
    for out, found in zip(scores, bench.predictions(chain), strict=True):
        errors.append([error_text(item) if isinstance(item, Exception) else "" for item in found])
        if fitted := [s for s, error in enumerate(errors[-1]) if not error]:
            parts = np.split(np.stack([np.asarray(found[s]) for s in fitted]), edges, axis=1)
            for t, (test, part) in enumerate(zip(tests, parts, strict=True)):
                out[fitted, t] = test.scores(part)
    return Marked(scores, np.array(errors))


@contextmanager
def fitting() -> Iterator[None]:
    """Tasks share the cores, so each keeps to one. A fixed number of epochs is no fault."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Stochastic Optimizer: Maximum iterations")
        yield


def mark_chains(
    bench: Bench, chains: Sequence[Chain], runner: Runner, ledger: Ledger
) -> list[Marked]:
    """Every chain's marks. A subset that several chains hold on one training set is fitted once."""
    owners: dict[tuple[int, tuple[int, ...], bytes], tuple[int, int]] = {}
    sources, tasks = [], {}
    for number, chain in enumerate(chains):
        own: list[int] = []
        found = []
        for size in chain.sizes:
            subset = (chain.train, chain.learners, np.sort(chain.columns[:size]).tobytes())
            found.append(owners.setdefault(subset, (number, len(own))))
            if found[-1][0] == number:
                own.append(size)
        sources.append(found)
        if own and f"scores {number}" not in ledger.entries:
            tasks[number] = chain._replace(sizes=tuple(own))

    widest = max((task.sizes[-1] for task in tasks.values()), default=0)
    runner.memory.require(
        _BYTES_A_CELL * widest * bench.table.n_rows,
        f"Fitting a learner on {counted(widest, 'feature')}",
        "Use smaller sizes or max_rows, or leave out the baselines.",
    )
    numbers = sorted(tasks, key=lambda number: -tasks[number].sizes[-1])  # the longest first
    waiting = [tasks[number] for number in numbers]
    with fitting():
        for position, marked in runner.completed(_mark_chain, waiting, bench, label="Fitting"):
            ledger.add(
                {f"{part} {numbers[position]}": got for part, got in marked._asdict().items()}
            )

    def gathered(part: str, found: list[tuple[int, int]]) -> np.ndarray:
        return np.stack([ledger.entries[f"{part} {number}"][:, s] for number, s in found], axis=1)

    return [Marked(gathered("scores", found), gathered("errors", found)) for found in sources]


class Grid(NamedTuple):
    scores: np.ndarray  # (learners, rows, sizes, tests); NaN where nothing was fitted
    errors: dict[tuple[int, int], dict[int, str]]  # by learner and row, and then by size


def mark_grid(
    bench: Bench, rows: Sequence[Sequence[Chain]], n_sizes: int, runner: Runner, ledger: Ledger
) -> Grid:
    """Mark some rows of chains, such as a row a ranker."""
    grid = Grid(
        np.full((len(bench.learners), len(rows), n_sizes, len(bench.splits.tests)), np.nan), {}
    )
    placed = [(r, chain) for r, chains in enumerate(rows) for chain in chains]
    marks = mark_chains(bench, [chain for _, chain in placed], runner, ledger)
    for (r, chain), marked in zip(placed, marks, strict=True):
        tests = np.flatnonzero(bench.splits.trained_on == chain.train)
        grid.scores[:, r][np.ix_(np.array(chain.learners), np.arange(len(chain.sizes)), tests)] = (
            marked.scores
        )
        for v, s in np.argwhere(marked.errors != ""):
            failed = grid.errors.setdefault((chain.learners[v], r), {})
            failed.setdefault(chain.sizes[s], str(marked.errors[v, s]))
    return grid


def ranked_chains(
    bench: Bench, tops: Sequence[np.ndarray | None], sizes: Sequence[int]
) -> list[Chain]:
    """One ranker's chains, for every learner, on the training sets where it gave a ranking."""
    everyone = tuple(range(len(bench.learners)))
    return [
        Chain(t, top["column"][: sizes[-1]].copy(), tuple(sizes), everyone)
        for t, top in enumerate(tops)
        if top is not None
    ]
