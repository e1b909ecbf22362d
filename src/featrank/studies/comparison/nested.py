"""The built-in learners on nested subsets of features, without scikit-learn's cost per fit.

Each function yields, for every size, what its scikit-learn twin in `learners` predicts for the test
rows: (rows, 1) for two classes or a number, else (rows, classes), on a scale that keeps order.
The forest and the network run the same algorithm as their twins on other random numbers.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featrank._kernels.core.lanes import SINGLES
from featrank._kernels.learners.neighbours import neighbour_votes
from featrank._kernels.learners.network import train_network
from featrank._kernels.learners.trees import RankedColumns, add_stumps, add_trees, rank_columns
from featrank._parallel import check_interrupt

Predictions = Iterator[np.ndarray]

_EFFORT = 1 << 24  # cells that a kernel visits between two chances to be interrupted
_UNIFORMS = 65_537
BATCH, WEIGHT_DECAY = 200, 1e-4  # scikit-learn's defaults for a network


@dataclass(frozen=True, eq=False)
class Fold:
    """Encoded training and test rows of some features, the best feature first."""

    train: np.ndarray  # (encoded columns, rows)
    test: np.ndarray
    ends: np.ndarray  # how many encoded columns the first 1, 2, ... features take
    sources: np.ndarray  # each encoded column's position in the table
    y: np.ndarray  # numbers, or codes of the classes that the training rows hold
    weights: np.ndarray
    n_classes: int
    seed: int

    def columns(self, size: int) -> np.ndarray:
        """The encoded columns of the top `size` features in table order, as a pipeline has them."""
        return self.sources[: self.ends[size - 1]].argsort(kind="stable")

    @cached_property
    def levels(self) -> RankedColumns:
        return rank_columns(self.train)

    @cached_property
    def narrow_test(self) -> np.ndarray:
        return self.test.astype(np.float32)

    @cached_property
    def targets(self) -> Targets:
        return Targets.of(self.y, self.n_classes)


@dataclass(frozen=True, eq=False)
class Targets:
    """Row i's target is `value[i]` in the output `slot[i]`, and 0 in any other."""

    slot: np.ndarray
    value: np.ndarray
    n_outputs: int

    @classmethod
    def of(cls, y: np.ndarray, n_classes: int) -> Targets:
        if n_classes > 2:
            return cls(y.astype(np.uint32), np.ones(len(y)), n_classes)
        return cls(np.zeros(len(y), np.uint32), y.astype(np.float64), 1)

    def matrix(self) -> np.ndarray:
        return (self.slot[:, None] == np.arange(self.n_outputs)) * self.value[:, None]


def _runs(count: int, effort: int) -> Iterator[tuple[int, int]]:
    """Ranges that cover `count` steps of some `effort` each, with a checkpoint between them."""
    length = max(1, _EFFORT // effort)
    for start in range(0, count, length):
        check_interrupt()
        yield start, min(start + length, count)


def naive_bayes(fold: Fold, sizes: Sequence[int], smoothing: float) -> Predictions:
    """Each feature adds its term to a running sum.

    Its chances often round to 1. The ties that makes are kept, since a fitted pipeline has them.
    """
    shares = (fold.y == np.arange(fold.n_classes)[:, None]) * fold.weights
    priors = shares.sum(axis=1)
    shares /= priors[:, None]
    means = shares @ fold.train.T
    variances = np.array(
        [(fold.train - mean[:, None]) ** 2 @ row for mean, row in zip(means, shares, strict=True)]
    )
    floors = smoothing * np.maximum.accumulate(fold.train.var(axis=1))
    floor, done, joint = np.inf, 0, np.empty((fold.n_classes, fold.test.shape[1]))
    for size in sizes:
        width = fold.ends[size - 1]
        if not abs(floors[width - 1] - floor) <= 1e-12 * floors[width - 1]:
            floor, done, joint[:] = floors[width - 1], 0, np.log(priors)[:, None]
        if floor > 0:  # else every column is constant
            for label, spread in enumerate(variances[:, done:width] + floor):
                gaps = (fold.test[done:width] - means[label, done:width, None]) ** 2
                joint[label] -= ((gaps / spread[:, None]).sum(axis=0) + np.log(spread).sum()) / 2
        done = width
        chances = np.exp(joint - np.logaddexp.reduce(joint)).T[:, fold.n_classes == 2 :]
        yield np.log(chances + 5e-324) - np.log(1 - chances + 5e-324)


def log_odds(joint: np.ndarray) -> np.ndarray:
    """Each class against the rest, from log-likelihoods (rows, classes)."""
    if joint.shape[1] == 2:
        return joint[:, 1:] - joint[:, :1]
    padded = np.pad(joint, ((0, 0), (1, 1)), constant_values=-np.inf)
    before = np.logaddexp.accumulate(padded[:, :-2], axis=1)
    after = np.logaddexp.accumulate(padded[:, :1:-1], axis=1)[:, ::-1]
    return joint - np.logaddexp(before, after)


def neighbours(fold: Fold, sizes: Sequence[int], k: int) -> Predictions:
    """Each feature adds its term to the distances of the size before."""
    widths = fold.ends[np.array(sizes) - 1]
    yield from votes(fold.train, fold.test, widths, fold.targets, fold.weights, k)


def votes(
    train: np.ndarray,
    test: np.ndarray,
    widths: np.ndarray,
    targets: Targets,
    weights: np.ndarray,
    k: int,
) -> np.ndarray:
    """The neighbours' mean targets on the first `widths` columns: (widths, test rows, outputs)."""
    parts = []
    for start, stop in _runs(test.shape[1], 1 + train.size // 16):
        parts.append(np.zeros((len(widths), stop - start, targets.n_outputs)))
        asked = np.ascontiguousarray(test[:, start:stop])
        neighbour_votes(
            train, asked, widths, targets.slot, targets.value, weights, float(k), parts[-1]
        )
    return np.concatenate(parts, axis=1)


def forest(fold: Fold, sizes: Sequence[int], trees: int) -> Predictions:
    rng, n_rows = np.random.default_rng(fold.seed), len(fold.y)
    chances = None if np.ptp(fold.weights) == 0 else fold.weights / fold.weights.sum()
    copies = np.empty((trees, n_rows), np.uint32)
    for row in copies:
        row[:] = np.bincount(rng.choice(n_rows, n_rows, p=chances), minlength=n_rows)
    uniforms, offsets = rng.random(_UNIFORMS), rng.integers(_UNIFORMS, size=trees)
    centre = 0.0 if fold.n_classes else fold.y.mean()  # a large mean would round merits away
    slot, value = fold.targets.slot, fold.targets.value - centre
    for size in sizes:
        columns = fold.columns(size)
        n_tried = max(1, int(len(columns) ** 0.5) if fold.n_classes else len(columns) // 3)
        data = (fold.levels, fold.narrow_test, columns, slot, value)
        out = np.zeros((fold.test.shape[1], fold.targets.n_outputs))
        for start, stop in _runs(trees, 16 * n_rows * n_tried):
            add_trees(*data, copies[start:stop], uniforms, offsets[start:stop], n_tried, out)
        yield out / trees + centre


def adaboost(fold: Fold, sizes: Sequence[int], rounds: int) -> Predictions:
    y = fold.y.astype(np.uint32)
    for size in sizes:
        columns, weights = fold.columns(size), fold.weights / fold.weights.sum()
        out = np.zeros((fold.test.shape[1], fold.n_classes))
        for start, stop in _runs(rounds, len(y) * len(columns)):
            if not add_stumps(
                fold.levels, fold.narrow_test, columns, y, weights, stop - start, out
            ):
                break
        shares = out / (out[0].sum() or 1)
        yield log_odds(shares * fold.n_classes / (fold.n_classes - 1) ** 2)


def network(fold: Fold, sizes: Sequence[int], hidden: int, epochs: int, rate: float) -> Predictions:
    n_rows, targets = len(fold.y), fold.targets.matrix()
    centre, scale = (0.0, 1.0) if fold.n_classes else (fold.y.mean(), fold.y.std() or 1.0)
    n_orders = min(epochs, max(8, (1 << 20) // n_rows))
    orders = np.tile(np.arange(n_rows, dtype=np.uint32), (n_orders, 1))
    np.random.default_rng(fold.seed).permuted(orders, axis=1, out=orders)
    for size in sizes:
        columns, rng = fold.columns(size), np.random.default_rng([fold.seed, 1])
        layers = [
            rng.uniform(-1, 1, (n_in + 1, n_out)) * np.sqrt(6 / (n_in + n_out))
            for n_in, n_out in ((len(columns), hidden), (hidden, targets.shape[1]))
        ]
        first, second = trained_layers(
            layers, fold.train[columns].T, (targets - centre) / scale, fold.weights,
            classify=fold.n_classes > 0, orders=orders, epochs=epochs, rate=rate,
        )  # fmt: skip
        units = np.maximum(fold.test[columns].T @ first[:-1] + first[-1], 0)
        raw = units @ second[:-1] + second[-1]
        yield log_odds(raw) if fold.n_classes > 2 else raw * scale + centre


def trained_layers(
    layers: Sequence[np.ndarray],
    X: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    *,
    classify: bool,
    orders: np.ndarray,
    epochs: int,
    rate: float,
) -> list[np.ndarray]:
    """The two layers after training. Each is (inputs + 1, outputs), with the biases last."""
    (n_inputs, hidden), n_outputs = layers[0].shape, targets.shape[1]
    n_blocks = -(-hidden // SINGLES)
    # Where each weight lies in the kernel's one array.
    places = np.arange(n_blocks * (n_inputs + n_outputs) * SINGLES)
    first, second = np.split(places, [n_blocks * n_inputs * SINGLES])
    first = np.hstack(list(first.reshape(n_blocks, n_inputs, SINGLES)))[:, :hidden]
    second = np.vstack(
        [second.reshape(n_outputs, -1).T[:hidden], len(places) + np.arange(n_outputs)]
    )

    state = np.zeros((4, len(places) + -(-n_outputs // SINGLES) * SINGLES), np.float32)
    decay = np.zeros_like(state[0])
    for place, layer in zip((first, second), layers, strict=True):
        state[0, place], decay[place[:-1]] = layer, WEIGHT_DECAY
    cells = np.ones((len(X), n_inputs), np.float32)
    cells[:, :-1] = X
    data = (cells, targets.astype(np.float32, order="C"), weights.astype(np.float32), classify)
    for run in _runs(epochs, len(X) * n_blocks * (n_inputs + 8 * n_outputs) // 4):
        train_network(*data, orders, run, BATCH, float(rate), n_blocks, decay, state)
    return [state[0, place].astype(np.float64) for place in (first, second)]
