"""A one-hidden-layer network on one column, trained for sixteen cases at once, one to a lane.

Training is full-batch Adam on the log loss of quantile bins, in float32, from a fixed start with
the units spread over the data. It draws no random numbers, lanes never mix, and every step is odd
in the labels, so swapping the two classes exactly negates the output.
"""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, kernel, step
from featrank._kernels.core.lanes import DOUBLES, SINGLES, Lanes, load, root, splat, store, where
from featrank._kernels.univariate.cases import MODEL, Cases, values_of
from featrank._kernels.univariate.numerics import bulk, quantile_bins

FEWEST_BINS, MOST_BINS = 16, 64
LEARNING_RATE, MOMENTUM, MEMORY, EPSILON = 0.3, 0.8, 0.95, 1e-3
_FARTHEST = 1e4  # in units of the bulk's scale, so that float32 cannot overflow
# Each is a row of `hidden` vectors in the parameters, and the output's bias comes last.
_SLOPE, _SHIFT, _SAY = 0, 1, 2


@kernel
def predict_perceptron(cases: Cases, hidden: int, epochs: int, out: Array) -> None:
    """The network's log-odds. Its hidden units are softsign: u / (1 + |u|)."""
    bins, lanes = np.empty((3, MOST_BINS)), np.empty(SINGLES, np.int64)
    scales = np.empty((SINGLES, 2))
    data = np.empty((4, MOST_BINS, SINGLES), np.float32)  # z, weight, signed weight, error
    state = np.empty((4, 3 * hidden + 1, SINGLES), np.float32)  # parameters, gradient, Adam's two
    gates = np.empty((hidden, MOST_BINS, SINGLES), np.float32)
    case = 0
    while case < cases.n_cases:
        n_lanes = n_bins = as_signed(0)
        data.fill(0)
        state.fill(0)
        while case < cases.n_cases and n_lanes < SINGLES:
            if cases.kind[case] == MODEL:
                x, weight, mass, n = values_of(cases.train, case)
                most = min(max(n // 16, FEWEST_BINS), MOST_BINS)
                n = quantile_bins(x, weight, mass, n, most, bins)
                scales[n_lanes, 0], scales[n_lanes, 1] = _load_lane(
                    bins, n, n_lanes, data, state[0]
                )
                lanes[n_lanes], n_bins = case, max(n_bins, n)
                n_lanes += 1
            case += 1
        _train(data, n_bins, state, gates, epochs if n_lanes else 0)

        parameters = state[0]
        for lane in range(n_lanes):
            for q in range(cases.test.start[lanes[lane]], cases.test.end[lanes[lane]], DOUBLES):
                z = _bounded((load(cases.test.x, q) - scales[lane, 0]) / scales[lane, 1], 1e12)
                log_odds = splat(np.float64(parameters[-1, lane]))
                for h in range(hidden):
                    u = z * parameters[_SLOPE * hidden + h, lane]
                    u = u + parameters[_SHIFT * hidden + h, lane]
                    log_odds = log_odds + u / (abs(u) + 1.0) * parameters[_SAY * hidden + h, lane]
                store(out, q, log_odds)


@step
def _load_lane(
    bins: Array, n: int, lane: int, data: Array, parameters: Array
) -> tuple[float, float]:
    """Put one case's bins and starting parameters in a lane. Returns the centre and scale of x."""
    centre, scale = bulk(bins[0], n)
    ones = rests = 0.0
    for i in range(n):
        ones += bins[2, i]
        rests += bins[1, i] - bins[2, i]
    # Scaled by the rarer class, so that a rare class trains as fast as a common one.
    per_weight = 0.25 / ones + 0.25 / rests
    for i in range(n):
        data[0, i, lane] = min(max((bins[0, i] - centre) / scale, -_FARTHEST), _FARTHEST)
        data[1, i, lane] = bins[1, i] * per_weight
        data[2, i, lane] = (2 * bins[2, i] - bins[1, i]) * per_weight
    hidden = len(parameters) // 3
    for h in range(hidden):
        parameters[_SLOPE * hidden + h, lane] = 1.0
        parameters[_SHIFT * hidden + h, lane] = 3.0 * (h + 0.5) / hidden - 1.5
    parameters[-1, lane] = np.log(ones) - np.log(rests)
    return centre, scale


@step
def _bounded(vector: Lanes, limit: float) -> Lanes:
    return where(vector > limit, limit, where(vector < -limit, -limit, vector))


@step
def _train(data: Array, n_bins: int, state: Array, gates: Array, epochs: int) -> None:
    zs, weights, signed, errors = data[0], data[1], data[2], data[3]
    parameters, gradient, mean, square = state[0], state[1], state[2], state[3]
    hidden, zero = len(gates), splat(np.float32(0))
    slopes, shifts, says = _SLOPE * hidden, _SHIFT * hidden, _SAY * hidden
    mean_lag = square_lag = 1.0
    for epoch in range(epochs):
        bias_gradient = zero
        for i in range(0, n_bins * SINGLES, SINGLES):
            z, output = load(zs, i), load(parameters, 3 * hidden * SINGLES)
            for h in range(hidden):
                u = z * load(parameters, (slopes + h) * SINGLES)
                u = u + load(parameters, (shifts + h) * SINGLES)
                gate = 1.0 / (abs(u) + 1.0)
                store(gates, h * MOST_BINS * SINGLES + i, gate)
                output = output + u * gate * load(parameters, (says + h) * SINGLES)
            error = load(weights, i) * _twice_centred_sigmoid(output) - load(signed, i)
            store(errors, i, error)
            bias_gradient = bias_gradient + error
        store(gradient, 3 * hidden * SINGLES, bias_gradient)
        for h in range(hidden):
            slope = load(parameters, (slopes + h) * SINGLES)
            shift = load(parameters, (shifts + h) * SINGLES)
            by_slope = by_shift = by_say = zero
            for i in range(0, n_bins * SINGLES, SINGLES):
                z, gate = load(zs, i), load(gates, h * MOST_BINS * SINGLES + i)
                gated = load(errors, i) * gate
                by_say = by_say + gated * (z * slope + shift)
                by_shift, by_slope = by_shift + gated * gate, by_slope + gated * gate * z
            say = load(parameters, (says + h) * SINGLES)
            store(gradient, (slopes + h) * SINGLES, by_slope * say)
            store(gradient, (shifts + h) * SINGLES, by_shift * say)
            store(gradient, (says + h) * SINGLES, by_say)

        mean_lag, square_lag = mean_lag * MOMENTUM, square_lag * MEMORY
        # The rate falls to nothing over the second half, so that the network settles.
        rate = LEARNING_RATE * min(1.0, 2 - 2 * epoch / epochs) / (1 - mean_lag)
        unbias = 1 / (1 - square_lag)
        for i in range(0, len(parameters) * SINGLES, SINGLES):
            slope = load(gradient, i)
            smooth = load(mean, i) * MOMENTUM + slope * (1 - MOMENTUM)
            power = load(square, i) * MEMORY + slope * slope * (1 - MEMORY)
            store(mean, i, smooth)
            store(square, i, power)
            move = smooth * rate / (root(power * unbias) + EPSILON)
            store(parameters, i, load(parameters, i) - move)


@step
def _twice_centred_sigmoid(log_odds: Lanes) -> Lanes:
    """2p - 1, which is tanh(log_odds / 2), by its continued fraction: within 1e-4."""
    half = _bounded(log_odds * 0.5, 4.97)
    s = half * half
    above = half * (((s + 378.0) * s + 17325.0) * s + 135135.0)
    return above / (((s * 28.0 + 3150.0) * s + 62370.0) * s + 135135.0)
