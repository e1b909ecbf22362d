"""The chance of a correlation under shuffling, where the t law would misstate it.

That is with few rows, or where both sides are lopsided, as a rare class and a mostly zero column
are. The chance is Skovgaard's double saddlepoint: rows draw their targets independently,
given that the targets keep their sum. For two classes that is exactly the permutation law.
"""

import math
from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_unsigned, step

BINS = 64  # of a column's scores; what binning loses of their variance counts as normal
FEW_ROWS = 24
_LEAST_OF_STEP = 0.7
_LITTLE = 0.02  # of the variance lost, with which the bins still bound the sum
_TELLING = 1.6  # a deviate below which no decision rests on the law
_TOLERATED = 0.1  # the t law's relative error, by Edgeworth's series
SKEW, KURTOSIS, STEP = range(3)

Support = tuple[Array, Array]  # one contrast's values and chances
Shape = tuple[float, float, float]  # skewness, excess kurtosis, and the gap beside the mode


class Law(NamedTuple):
    """How each contrast of the target is distributed, standardised. A row for each contrast."""

    values: Array  # rising
    chances: Array
    shape: Array


@step
def in_doubt(share: float, rows: float, own: Shape, other: Array) -> bool:
    """Whether the t law may be off at this squared correlation."""
    z = np.sqrt(share * rows)
    error = abs(own[SKEW] * other[SKEW]) * z**3 / 6 + own[STEP] * other[STEP] * z / 2
    error = error / np.sqrt(rows) + abs(own[KURTOSIS] * other[KURTOSIS]) * z**4 / (24 * rows)
    return bool(z > _TELLING and error > _TOLERATED if rows >= FEW_ROWS else share > 0.1)


@step
def bin_scores(
    scores: Array, weights: Array, known: float, rows: float, sign: float, bins: Array
) -> float:
    """Write the rising, standardised means of `sign * scores`, and how many of `rows` have each.

    The scores are centred, and those of `known` rows; the others score 0. Unused bins come last,
    with no rows. Returns the share of the variance that lies within bins.
    """
    low = high = whole = first = second = 0.0
    for i in range(len(scores)):
        if weights[i] > 0:
            low, high = min(low, sign * scores[i]), max(high, sign * scores[i])
    for b in range(BINS):
        bins[0, b] = bins[1, b] = 0.0
    per_unit = (BINS - 1) / (high - low) if high > low else 0.0
    for i in range(len(scores)):
        if weights[i] > 0:
            place = (sign * scores[i] - low) * per_unit
            bins[0, as_unsigned(place + 0.5)] += weights[i] * place
            bins[1, as_unsigned(place + 0.5)] += weights[i]
            whole, first = whole + weights[i], first + weights[i] * place
            second += weights[i] * place * place
    place, absent = -low * per_unit, whole * (rows / known - 1)
    bins[0, as_unsigned(place + 0.5)] += absent * place
    bins[1, as_unsigned(place + 0.5)] += absent
    whole, first, second = whole + absent, first + absent * place, second + absent * place * place
    mean, used, kept = first / whole, 0, 0.0
    spread = np.sqrt(max(second / whole - mean * mean, 1e-300))
    for b in range(BINS):
        mass, weight, bins[1, b] = bins[0, b], bins[1, b], 0.0
        if weight > 0:
            bins[0, used], bins[1, used] = (mass / weight - mean) / spread, weight * rows / whole
            kept += bins[0, used] ** 2 * weight / whole
            used += 1
    return max(1 - kept, 0.0)


@step
def deviate(share: float, rows: float, gap: float, lost: float, bins: Array, law: Support) -> float:
    """The normal deviate that is as rare as this squared correlation, on the side of `bins`.

    Those and `lost` are from `bin_scores`. `gap` is the step of the sum, if it moves in steps.
    """
    goal = rows * np.sqrt(share) - gap / 2
    if lost < _LITTLE:
        goal = min(goal, 0.995 * _largest(bins, law[0], law[1]))
    if goal < 0.5 * np.sqrt(rows):
        return float(max(goal, 0.0) / np.sqrt(rows))
    return max(_saddlepoint(goal, rows, gap, lost * rows, bins, law), 0.0)


@step
def can_reach(
    share: float, rows: float, gap: float, lost: float, bins: Array, law: Support
) -> bool:
    return bool(
        lost >= _LITTLE or rows * np.sqrt(share) - gap / 2 <= _largest(bins, law[0], law[1])
    )


@step
def on_both_sides(near: float, far: float) -> float:
    """The deviate whose two tails hold what lies beyond these two. A lopsided sum has one tail."""
    if not near < far:
        return near
    if near > 25:  # where the tails underflow
        return near + np.log(2 / (1 + np.exp((near * near - far * far) / 2))) / near
    chance, z = (math.erfc(near / np.sqrt(2)) + math.erfc(far / np.sqrt(2))) / 2, near
    for _ in range(4):
        tails = math.erfc(z / np.sqrt(2))
        z += np.log(tails / chance) * tails * np.sqrt(np.pi / 2) * np.exp(z * z / 2)
    return z


@step
def as_share(z: float, rows: float) -> float:
    """The squared correlation that is as rare under the t law, by Wallace's approximation."""
    freedom = max(rows - 2, 1.0)
    return -math.expm1(-z * z * (freedom + 0.3) / (freedom * (freedom - 0.2)))


@step
def _largest(bins: Array, values: Array, chances: Array) -> float:
    """The sum of products when the targets are in the scores' order."""
    rows, largest, k = 0.0, 0.0, 0
    for b in range(BINS):
        rows += bins[1, b]
    left = chances[0] * rows
    for b in range(BINS):
        wanted = bins[1, b]
        while wanted > left and k + 1 < len(values):
            largest, wanted = largest + left * bins[0, b] * values[k], wanted - left
            k += 1
            left = chances[k] * rows
        largest, left = largest + wanted * bins[0, b] * values[k], left - wanted
    return largest


@step
def _cumulants(s: float, t: float, bins: Array, law: Support) -> tuple[float, ...]:
    """The joint generating function of the targets' sum and the sum of products, with its first
    and second derivatives."""
    values, chances = law
    value = by_s = by_t = by_ss = by_st = by_tt = 0.0
    for b in range(BINS):
        score, weight = bins[0, b], bins[1, b]
        if weight == 0:
            break
        tilt = s + t * score
        peak = values[-1] if tilt > 0 else values[0]
        whole = first = second = 0.0
        for k in range(len(values)):
            away = values[k] - peak
            mass = chances[k] * (np.exp(tilt * away) if away else 1.0)
            whole, first, second = whole + mass, first + mass * away, second + mass * away * away
        mean, variance = first / whole + peak, second / whole - (first / whole) ** 2
        value += weight * (np.log(whole) + tilt * peak)
        by_s, by_t = by_s + weight * mean, by_t + weight * mean * score
        by_ss, by_st = by_ss + weight * variance, by_st + weight * variance * score
        by_tt += weight * variance * score * score
    return value, by_s, by_t, by_ss, by_st, by_tt


@step
def _saddlepoint(
    goal: float, rows: float, gap: float, normal: float, bins: Array, law: Support
) -> float:
    """The normal deviate of a sum of products of at least `goal`, by Newton's damped method."""
    s = t = gain = 0.0
    determinant, along_s, along_t, length = rows * rows, 0.0, goal / rows, 1.0
    for _ in range(200):
        new_s, new_t = s + length * along_s, t + length * along_t
        value, by_s, by_t, by_ss, by_st, by_tt = _cumulants(new_s, new_t, bins, law)
        new_gain = new_t * goal - value - normal * new_t * new_t / 2
        by_t, by_tt = by_t + normal * new_t, by_tt + normal
        new_determinant = by_ss * by_tt - by_st * by_st
        if not (new_gain >= gain and new_determinant > 0):
            length /= 2
            if length < 1e-12:
                break
            continue
        s, t, gain, determinant = new_s, new_t, new_gain, new_determinant
        along_s = (-by_tt * by_s - by_st * (goal - by_t)) / determinant
        along_t = (by_ss * (goal - by_t) + by_st * by_s) / determinant
        if along_t * (goal - by_t) - along_s * by_s < 1e-10 * gain:
            break
        length = min(1.0, 2 * length)
    if not gain > 0:
        return 0.0
    root, half = np.sqrt(2 * gain), min(t * gap / 2, 30.0)
    slope = t * np.sqrt(determinant / rows) * (np.sinh(half) / half if half > 0 else 1.0)
    # A mid-p, which is right on average where the whole step would waste power, but within a bound.
    slope /= max((1 + np.exp(-2 * half)) / 2, _LEAST_OF_STEP)
    # At the edge of the possible the slope vanishes, while the chance tends to that of one layout.
    return min(root + np.log(max(slope, 1 / np.sqrt(rows)) / root) / root, root + 1)
