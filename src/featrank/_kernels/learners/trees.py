"""A random forest and boosted stumps on several columns, for the learners.

Both read columns as ranks, so that a split search is a histogram and never a sort, and both
predict the test rows as they go, so that no model is stored.
"""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_unsigned, kernel, step
from featrank._kernels.core.row_sets import lowest_bit
from featrank._kernels.learners.targets import Targets


class RankedColumns(NamedTuple):
    """Training columns as ranks of their distinct values. float32, as in scikit-learn's trees."""

    codes: Array  # uint32 (columns, rows)
    values: Array  # float32 (columns, most levels): the value of each code
    counts: Array  # int64 a column: its number of levels
    test: Array  # float32 (columns, rows)


def rank_columns(cells: Array, test: Array) -> RankedColumns:
    codes = np.empty(cells.shape, np.uint32)
    distinct = []
    for column, out in zip(cells.astype(np.float32), codes, strict=True):
        distinct.append(np.unique(column))
        out[:] = distinct[-1].searchsorted(column)
    counts = np.array([len(found) for found in distinct])
    values = np.zeros((len(cells), counts.max()), np.float32)
    values[np.arange(counts.max()) < counts[:, None]] = np.concatenate(distinct)
    return RankedColumns(codes, values, counts, test.astype(np.float32))


class Bootstraps(NamedTuple):
    copies: Array  # (trees, rows): how often each tree holds each row
    uniforms: Array  # a tree picks columns by reading them in a circle ...
    offsets: Array  # ... from its own offset


class _CutScratch(NamedTuple):
    sums: Array  # (levels, outputs + 1): each output's sum, then the weight; zero between uses
    seen: Array  # uint64: a bit a level
    seen_words: Array  # uint64: a bit for each word of `seen`
    left: Array  # (outputs,)
    whole: Array  # (outputs + 1,): the node's sums and weight


@step
def _best_cut(
    codes: Array, rows: Array, slot: Array, amount: Array, weight: Array, work: _CutScratch
) -> tuple[float, int, int]:
    """The best cut's merit and the levels on its two sides; a merit of -1 for a constant column."""
    sums, seen, seen_words, left, whole = work
    n_outputs, one = len(left), as_unsigned(1)
    first, constant = codes[rows[0]], True
    for i in rows:
        if codes[i] != first:
            constant = False
            break
    if constant:
        return -1.0, 0, 0
    for i in rows:
        code = as_unsigned(codes[i])
        sums[code, slot[i]] += amount[i]
        sums[code, n_outputs] += weight[i]
        seen[code >> as_unsigned(6)] |= one << (code & as_unsigned(63))
        seen_words[code >> as_unsigned(12)] |= one << ((code >> as_unsigned(6)) & as_unsigned(63))

    best, below, above, previous = -1.0, 0, 0, -1
    on_left, first_sum = 0.0, 0.0
    for output in range(1, n_outputs):
        left[output] = 0.0
    for group in range(len(seen_words)):
        words, seen_words[group] = seen_words[group], 0
        while words:
            word = 64 * group + lowest_bit(words)
            words &= words - one
            bits, seen[word] = seen[word], 0
            while bits:
                level = 64 * word + lowest_bit(bits)
                bits &= bits - one
                at = as_unsigned(level)
                # Less Gini impurity and less squared error both mean more of this merit.
                near, far = first_sum**2, (whole[0] - first_sum) ** 2
                first_sum += sums[at, 0]
                sums[at, 0] = 0.0
                for output in range(1, n_outputs):
                    near += left[output] ** 2
                    far += (whole[output] - left[output]) ** 2
                    left[output] += sums[at, output]
                    sums[at, output] = 0.0
                on_right = whole[n_outputs] - on_left
                merit = (near * on_right + far * on_left) / (on_left * on_right)
                if merit > best:  # NaN at the first level, which has nothing to its left
                    best, below, above = merit, previous, level
                on_left += sums[at, n_outputs]
                sums[at, n_outputs] = 0.0
                previous = level
    return best, below, above


@step
def _partition(rows: Array, cells: Array, limit: float) -> int:
    """Move the rows whose cell is at most `limit` to the front, and count them."""
    n_left = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position] = rows[as_unsigned(n_left)]
        rows[as_unsigned(n_left)] = row
        n_left += cells[row] <= limit
    return n_left


@step
def _midpoint(values: Array, below: int, above: int) -> float:
    return np.float64(values[below]) / 2 + np.float64(values[above]) / 2


@kernel
def add_trees(
    levels: RankedColumns,
    columns: Array,
    targets: Targets,
    samples: Bootstraps,
    n_tried: int,
    out: Array,
) -> None:
    """Add to `out` (test rows, outputs) the predictions of fully grown trees on `columns`.

    A node tries `n_tried` columns, and more until one is not constant. Nodes that no test row
    reaches are not grown.
    """
    (slot, value, _, _), (copies, uniforms, offsets) = targets, samples
    n_rows, (n_test, n_outputs), most = len(slot), out.shape, levels.values.shape[1]
    work = _CutScratch(
        np.zeros((most, n_outputs + 1)),
        np.zeros(most // 64 + 1, np.uint64),
        np.zeros(most // 4096 + 1, np.uint64),
        np.zeros(n_outputs),
        np.zeros(n_outputs + 1),
    )
    whole = work.whole
    rows, test_rows = np.empty(n_rows, np.uint32), np.empty(n_test, np.uint32)
    amount, weight = np.empty(n_rows), np.empty(n_rows)
    candidates, pending = np.empty(len(columns), np.int64), np.empty((n_rows + 1, 4), np.int64)
    for tree in range(len(copies)):
        n_held, drawn, depth = 0, offsets[tree], 1
        for i in range(n_rows):
            weight[i], amount[i], rows[n_held] = copies[tree, i], copies[tree, i] * value[i], i
            n_held += copies[tree, i] > 0
        for i in range(n_test):
            test_rows[i] = i
        for j in range(len(columns)):
            candidates[j] = columns[j]
        pending[0, 0], pending[0, 1], pending[0, 2], pending[0, 3] = 0, n_held, 0, n_test
        while depth:
            depth -= 1
            start, stop = pending[depth, 0], pending[depth, 1]
            test_start, test_stop = pending[depth, 2], pending[depth, 3]
            if test_start == test_stop:
                continue
            held, asked = rows[start:stop], test_rows[test_start:test_stop]
            for output in range(n_outputs + 1):
                whole[output] = 0.0
            mixed, first = False, held[0]
            for i in held:
                whole[slot[i]] += amount[i]
                whole[n_outputs] += weight[i]
                mixed |= (slot[i] != slot[first]) | (value[i] != value[first])

            best, column, below, above, tried = -1.0, 0, 0, 0, 0
            while mixed and tried < len(candidates) and (tried < n_tried or best < 0):
                drawn = drawn + 1 if drawn + 1 < len(uniforms) else 0
                pick = tried + int(uniforms[drawn] * (len(candidates) - tried))
                j, candidates[pick] = candidates[pick], candidates[tried]
                candidates[tried] = j
                tried += 1
                merit, low, high = _best_cut(levels.codes[j], held, slot, amount, weight, work)
                if merit > best:
                    best, column, below, above = merit, j, low, high
            if best < 0:
                for i in asked:
                    for output in range(n_outputs):
                        out[i, output] += whole[output] / whole[n_outputs]
                continue
            middle = start + _partition(held, levels.codes[column], below)
            threshold = _midpoint(levels.values[column], below, above)
            test_middle = test_start + _partition(asked, levels.test[column], threshold)
            pending[depth, 1], pending[depth, 3] = middle, test_middle
            pending[depth + 1, 0], pending[depth + 1, 1] = middle, stop
            pending[depth + 1, 2], pending[depth + 1, 3] = test_middle, test_stop
            depth += 2


@step
def _best_stump(
    codes: Array, y: Array, weight: Array, whole: Array, sums: Array, left: Array
) -> tuple[float, int]:
    """The merit of a column's cut of least Gini impurity, and the last level on its left."""
    n_classes, total = len(whole), 0.0
    for i in range(len(y)):
        sums[codes[i], y[i]] += weight[i]
    for label in range(n_classes):
        left[label] = 0.0
        total += whole[label]
    best, below, on_left = -1.0, 0, 0.0
    for level in range(len(sums)):
        near = far = 0.0
        for label in range(n_classes):
            left[label] += sums[level, label]
            on_left += sums[level, label]
            sums[level, label] = 0.0
            near += left[label] ** 2
            far += (whole[label] - left[label]) ** 2
        on_right = total - on_left
        if level < len(sums) - 1 and on_right > 1e-14:
            merit = (near * on_right + far * on_left) / (on_left * on_right)
            if merit > best:
                best, below = merit, level
    return best, below


@kernel
def add_stumps(
    levels: RankedColumns, columns: Array, y: Array, weight: Array, n_rounds: int, out: Array
) -> bool:
    """Add SAMME's votes to `out` (test rows, classes). Returns whether boosting can go on.

    `y` is uint32. `weight` sums to 1, and is left as the next round needs it.
    """
    n_classes = out.shape[1]
    sums, sides = np.zeros((levels.values.shape[1], n_classes)), np.zeros((2, n_classes))
    whole, left = np.zeros(n_classes), np.zeros(n_classes)
    for _ in range(n_rounds):
        for label in range(n_classes):
            whole[label] = sides[0, label] = sides[1, label] = 0.0
        for i in range(len(y)):
            weight[i] = max(weight[i], 2.0**-52)
            whole[y[i]] += weight[i]
        best, column, below = -1.0, 0, 0
        for j in columns:
            merit, level = _best_stump(
                levels.codes[j], y, weight, whole, sums[: levels.counts[j]], left
            )
            if merit > best:
                best, column, below = merit, j, level
        if best < 0:
            return False
        codes = levels.codes[column]
        for i in range(len(y)):
            sides[int(codes[i] > below), y[i]] += weight[i]
        low = high = 0
        for label in range(n_classes):
            low = label if sides[0, label] > sides[0, low] else low
            high = label if sides[1, label] > sides[1, high] else high
        error = total = 0.0
        for label in range(n_classes):
            error += sides[0, label] * (label != low) + sides[1, label] * (label != high)
            total += whole[label]
        if error / total >= 1 - 1 / n_classes:
            return False
        boost = (total - error) / error * (n_classes - 1)
        say = np.log(boost) if error > 0 else 1.0
        threshold = _midpoint(levels.values[column], below, below + 1)
        for i in range(len(out)):
            out[i, low if levels.test[column, i] <= threshold else high] += say
        if error <= 0:
            return False
        total += error * (boost - 1)
        for i in range(len(y)):
            wrong = y[i] != (low if codes[i] <= below else high)
            weight[i] *= (boost if wrong else 1.0) / total
    return True
