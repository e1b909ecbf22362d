"""A perceptron with one hidden layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._kernels.core.lanes import SINGLES
from featrank._kernels.learners.network import TrainingRows, train_network
from featrank._kernels.learners.targets import as_matrix
from featrank._parallel.steps import steps
from featrank.learners.base import Encoded, Learner, Outputs, log_odds, on_standard_target

_WEIGHT_DECAY = 1e-4  # scikit-learn's default


@dataclass(frozen=True)
class NetworkLearner(Learner):
    """The quick path runs the same algorithm on other random numbers."""

    hidden: int = 16
    epochs: int = 200
    rate: float = 0.01

    key = "mlp"

    def classifier(self) -> Any:
        from sklearn.neural_network import MLPClassifier

        return self._set_up(MLPClassifier)

    def regressor(self) -> Any:
        from sklearn.neural_network import MLPRegressor

        return on_standard_target(self._set_up(MLPRegressor))

    def _set_up(self, kind: Any) -> Any:
        epochs = {"max_iter": self.epochs, "n_iter_no_change": self.epochs}
        return kind(hidden_layer_sizes=(self.hidden,), learning_rate_init=self.rate, **epochs)

    def quick(self, data: Encoded, sizes: Sequence[int]) -> Outputs:
        n_rows, targets = len(data.y), as_matrix(data.targets)
        centre, scale = (0.0, 1.0) if data.n_classes else (data.y.mean(), data.y.std() or 1.0)
        n_orders = min(self.epochs, max(8, budgets.SHUFFLED_ROWS // n_rows))
        orders = np.tile(np.arange(n_rows, dtype=np.uint32), (n_orders, 1))
        np.random.default_rng(data.seed).permuted(orders, axis=1, out=orders)
        for size in sizes:
            columns, rng = data.columns(size), np.random.default_rng([data.seed, 1])
            layers = [
                rng.uniform(-1, 1, (n_in + 1, n_out)) * np.sqrt(6 / (n_in + n_out))
                for n_in, n_out in ((len(columns), self.hidden), (self.hidden, targets.shape[1]))
            ]
            rows = (data.train[columns].T, (targets - centre) / scale, data.weights)
            first, second = self.trained(layers, TrainingRows(*rows, data.n_classes > 0, orders))
            units = np.maximum(data.test[columns].T @ first[:-1] + first[-1], 0)
            raw = units @ second[:-1] + second[-1]
            yield log_odds(raw) if data.n_classes > 2 else raw * scale + centre

    def trained(self, layers: Sequence[np.ndarray], rows: TrainingRows) -> list[np.ndarray]:
        """The two layers after training. Each is (inputs + 1, outputs), with the biases last."""
        X, targets, weights, classify, orders = rows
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
            state[0, place], decay[place[:-1]] = layer, _WEIGHT_DECAY
        cells = np.ones((len(X), n_inputs), np.float32)
        cells[:, :-1] = X
        narrow = (targets.astype(np.float32, order="C"), weights.astype(np.float32))
        rows = TrainingRows(cells, *narrow, classify, orders)
        for run in steps(self.epochs, len(X) * n_blocks * (n_inputs + 8 * n_outputs) // 4):
            train_network(rows, run, float(self.rate), n_blocks, decay, state)
        return [state[0, place].astype(np.float64) for place in (first, second)]
