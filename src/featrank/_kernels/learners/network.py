"""A perceptron with one hidden layer of rectifiers, trained by Adam as scikit-learn trains it.

Hidden units lie across vector lanes, in blocks of 16. All weights are one float32 array: the hidden
layer as (blocks, inputs, 16), the output layer as (outputs, blocks, 16), and the output biases,
padded to a whole vector. The last input is the constant 1.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, kernel, step
from featrank._kernels.core.lanes import SINGLES, load, root, splat, store, total, where

_BATCH = 200  # rows, as in scikit-learn
_ROWS = 4  # rows in flight, which hides the latency of each one's chain of sums
_TINY = 1e-15  # weights that decay below this become 0, as subnormal numbers are slow


class TrainingRows(NamedTuple):
    cells: Array  # (rows, inputs)
    targets: Array  # (rows, outputs)
    weights: Array
    classify: bool
    orders: Array  # uint32: each epoch takes the next row


@step
def _forward(cells: Array, rows: Array, weights: Array, hidden: Array, outputs: Array) -> None:
    """Four rows' hidden units (blocks, 4, 16) and raw outputs (4, outputs)."""
    n_inputs, n_blocks, n_outputs = cells.shape[1], len(hidden), outputs.shape[1]
    a, b, c, d = cells[rows[0]], cells[rows[1]], cells[rows[2]], cells[rows[3]]
    for block in range(n_blocks):
        p = q = r = s = splat(np.float32(0))
        for j in range(n_inputs):
            lanes = load(weights, (block * n_inputs + j) * SINGLES)
            p, q, r, s = p + lanes * a[j], q + lanes * b[j], r + lanes * c[j], s + lanes * d[j]
        at = block * _ROWS * SINGLES
        store(hidden, at, where(p > 0, p, 0))
        store(hidden, at + SINGLES, where(q > 0, q, 0))
        store(hidden, at + 2 * SINGLES, where(r > 0, r, 0))
        store(hidden, at + 3 * SINGLES, where(s > 0, s, 0))
    for row in range(_ROWS):
        for output in range(n_outputs):
            summed = splat(np.float32(0))
            for block in range(n_blocks):
                lanes = load(weights, ((n_inputs + output) * n_blocks + block) * SINGLES)
                summed = summed + lanes * load(hidden, (block * _ROWS + row) * SINGLES)
            bias = weights[(n_inputs + n_outputs) * n_blocks * SINGLES + output]
            outputs[row, output] = total(summed) + bias


@step
def _to_chances(raw: Array) -> None:
    if len(raw) == 1:
        raw[0] = np.float32(1) / (np.float32(1) + np.exp(-max(raw[0], np.float32(-30))))
        return
    largest, summed = raw[0], np.float32(0)
    for output in range(len(raw)):
        largest = max(largest, raw[output])
    for output in range(len(raw)):
        raw[output] = np.exp(max(raw[output] - largest, np.float32(-30)))
        summed += raw[output]
    for output in range(len(raw)):
        raw[output] /= summed


@step
def _backward(
    cells: Array, rows: Array, weights: Array, hidden: Array, errors: Array, gradient: Array
) -> None:
    """Add four rows' gradients. `hidden` is overwritten."""
    n_inputs, n_blocks, n_outputs = cells.shape[1], len(hidden), errors.shape[1]
    for row in range(_ROWS):
        for output in range(n_outputs):
            gradient[(n_inputs + n_outputs) * n_blocks * SINGLES + output] += errors[row, output]
        for block in range(n_blocks):
            units, blame = load(hidden, (block * _ROWS + row) * SINGLES), splat(np.float32(0))
            for output in range(n_outputs):
                at = ((n_inputs + output) * n_blocks + block) * SINGLES
                store(gradient, at, load(gradient, at) + units * errors[row, output])
                blame = blame + load(weights, at) * errors[row, output]
            store(hidden, (block * _ROWS + row) * SINGLES, where(units > 0, blame, 0))
    a, b, c, d = cells[rows[0]], cells[rows[1]], cells[rows[2]], cells[rows[3]]
    for block in range(n_blocks):
        at = block * _ROWS * SINGLES
        p, q = load(hidden, at), load(hidden, at + SINGLES)
        r, s = load(hidden, at + 2 * SINGLES), load(hidden, at + 3 * SINGLES)
        for j in range(n_inputs):
            at = (block * n_inputs + j) * SINGLES
            store(gradient, at, load(gradient, at) + p * a[j] + q * b[j] + r * c[j] + s * d[j])


@step
def _adam(state: Array, decay: Array, batch_weight: float, rate: float) -> None:
    weights, gradient, mean, square = state[0], state[1], state[2], state[3]
    for at in range(0, len(weights), SINGLES):
        old = load(weights, at)
        slope = (load(gradient, at) + load(decay, at) * old) * (1 / batch_weight)
        first = load(mean, at) * 0.9 + slope * 0.1
        second = load(square, at) * 0.999 + (slope * slope + 1e-30) * 0.001
        new = old - first * rate / (root(second) + 1e-8)
        store(weights, at, where(abs(new) < _TINY, 0, new))
        store(mean, at, where(abs(first) < 1e-30, 0, first))
        store(square, at, second)
        store(gradient, at, splat(np.float32(0)))


@kernel
def train_network(
    data: TrainingRows,
    epochs: tuple[int, int],
    rate: float,
    n_blocks: int,
    decay: Array,
    state: Array,
) -> None:
    """Run the epochs in the range `epochs`.

    `state` holds the weights, their gradient and Adam's two moments, and `decay` each weight's
    penalty. They and the rows are float32.
    """
    cells, targets, row_weight, classify, orders = data
    n_rows, n_outputs = targets.shape
    hidden = np.empty((n_blocks, _ROWS, SINGLES), np.float32)
    errors, rows = np.empty((_ROWS, n_outputs), np.float32), np.empty(_ROWS, np.uint32)
    weights, gradient = state[0], state[1]
    n_steps = epochs[0] * -(-n_rows // _BATCH)
    for epoch in range(epochs[0], epochs[1]):
        order = orders[epoch % len(orders)]
        for start in range(0, n_rows, _BATCH):
            stop, batch_weight = min(start + _BATCH, n_rows), 0.0
            for first in range(start, stop, _ROWS):
                for row in range(_ROWS):
                    rows[row] = order[min(first + row, stop - 1)]
                _forward(cells, rows, weights, hidden, errors)
                for row in range(_ROWS):
                    share = row_weight[rows[row]] if first + row < stop else np.float32(0)
                    batch_weight += float(share)
                    if classify:
                        _to_chances(errors[row])
                    for output in range(n_outputs):
                        errors[row, output] -= targets[rows[row], output]
                        errors[row, output] *= share
                _backward(cells, rows, weights, hidden, errors, gradient)
            n_steps += 1
            corrected = rate * np.sqrt(1 - 0.999**n_steps) / (1 - 0.9**n_steps)
            _adam(state, decay, batch_weight, corrected)
