"""What the audit measures in a sorted column. Deciding what it means is left to the caller."""

from typing import NamedTuple

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, as_unsigned, bare_kernel, kernel
from featrank._kernels.core.sorting import Block

# The sets of rows that may give the target away.
MISSING, KNOWN, BESIDE_MODE, ZONE = 1, 2, 3, 4

FACTS = np.dtype(
    [
        ("distinct", "i8"),  # known values
        ("missing", "i8"),  # rows
        ("mode", "i8"),  # the group of the commonest known value
        ("mode_value", "f8"),
        ("mode_rows", "i8"),
        ("low", "f8"),
        ("high", "f8"),
        ("least_steps", "i8"),  # neighbouring values at the least distance; -1 unless all whole
        ("step", "f8"),  # that distance
        ("in_row_order", "i8"),  # neighbouring values whose rows rise, less those that fall
        ("partition", "i8"),  # equal in columns that group the rows alike
        ("order", "i8"),  # equal if they also order the groups alike; negated if in reverse
        ("holes", "i8"),  # equal if the same rows are missing
        ("fit", "f8"),  # balanced accuracy of a rule on the column, or R² of the target's ranks
        ("pieces", "i8"),  # how many pieces that rule has
        ("line", "f8"),  # R² of a straight line to a numeric target
        ("gap_class", "i8"),  # the class whose share of missing cells differs most
        ("gap", "f8"),  # that share less the other classes'; for a numeric target, 2 AUC - 1
        ("set", "i8"),  # the set of known or missing rows that is most telling, or 0
        ("set_class", "i8"),
        ("set_rows", "i8"),
        ("set_hits", "f8"),  # its rows of that class; for a numeric target, 2 AUC - 1
        ("zone_class", "i8"),  # the class with a range or levels to itself, or -1
        ("zone_low", "f8"),  # the ends of the range, or the code of the largest level
        ("zone_high", "f8"),
        ("zone_values", "i8"),
        ("zone_rows", "i8"),
        ("zone_hits", "i8"),
    ]
)


@bare_kernel
def describe_columns(block: Block, row_keys: Array, key_sum: int, facts: Array) -> None:
    """The facts that do not involve the target. `row_keys` holds a random int64 for each row."""
    rows, offsets, values = block.rows, block.offsets, block.values
    for j in range(len(facts)):
        fact, first, last, zero = facts[j], block.columns[j], block.columns[j + 1], block.zero[j]
        known = last - (values[last - 1] != values[last - 1])
        n_zeros = int(block.n_rows - as_signed(offsets[last] - offsets[first]))
        # Both hashes are polynomials in the groups' sums of keys, so zeros can be added last.
        # They wrap around on purpose.
        partition = order = key = 0
        rest, mode, most = key_sum, zero, n_zeros
        untied = n_zeros == 0 and known == last == first + block.n_rows
        if untied:
            own, mode, most = rows[offsets[first] : offsets[last]], first, 1
            for place in range(len(own)):
                key = row_keys[own[place]]
                partition += key * key
                order += key * (2 * place + 1 - len(own))
            rest = 0
        for group in range(first, first if untied else last):
            start, stop = offsets[as_unsigned(group)], offsets[as_unsigned(group + 1)]
            key = row_keys[rows[start]] if stop > start else 0
            for entry in range(start + 1, stop):
                key += row_keys[rows[entry]]
            rest -= key
            partition += key * key
            if group < known:
                order += key * (2 * group + 1 - first - known)
                if stop - start > most:
                    mode, most = group, int(as_signed(stop - start))
        fact["holes"] = key if known < last else 0
        fact["partition"] = partition + rest * rest
        fact["order"] = order + rest * (2 * zero + 1 - first - known)
        fact["distinct"], fact["missing"] = known - first, offsets[last] - offsets[known]
        fact["mode"], fact["mode_rows"], fact["zone_class"] = mode, most, -1
        fact["least_steps"] = -1
        if known == first:
            continue
        fact["low"], fact["high"] = values[first], values[known - 1]
        fact["mode_value"] = values[mode]

        step, steps, rising, whole = np.inf, 0, 0, values[first] % 1 == 0
        for group in range(first + 1, known):
            gap = values[group] - values[group - 1]
            if not whole or np.floor(gap) != gap:
                whole = False
                break
            if gap < step:
                step, steps = gap, 0
            steps += gap == step
            if group != zero and group - 1 != zero:
                rising += 1 if rows[offsets[group]] > rows[offsets[group - 1]] else -1
        if whole:
            fact["step"], fact["least_steps"], fact["in_row_order"] = step, steps, rising


class LeakCosts(NamedTuple):
    """`classes` has a column for each class, and these rows: its size, what a row adds to balanced
    accuracy, the cost in hits of a stray row of another class, the evidence in one hit, and the
    net hits that codes or a set need, and that a range needs."""

    classes: Array
    cut: float  # in balanced accuracy
    most_codes: int  # cuts are free in a column of at most this many values


@kernel
def class_facts(
    block: Block, columns: Array, labels: Array, costs: LeakCosts, facts: Array
) -> None:
    """How the given columns give away `labels`, after `describe_columns`.

    The rule is the best in balanced accuracy less the cost of its cuts.
    """
    classes, cut_cost, most_codes = costs
    sizes, worth, stray_cost, evidence = classes[0], classes[1], classes[2], classes[3]
    n_classes, n_rows, rows, offsets = len(sizes), block.n_rows, block.rows, block.offsets
    present, state = np.empty(n_classes + 1, np.int64), np.empty((9, n_classes))
    counts, zeros, absent, modal = state[0], state[1], state[2], state[3]
    # The best rule so far that ends by predicting each class, and the best zone that ends in it.
    fits, cuts, nets, starts, ends = state[4], state[5], state[6], state[7], state[8]
    for j in columns:
        fact, first, last, zero = facts[j], block.columns[j], block.columns[j + 1], block.zero[j]
        known, categorical = first + fact["distinct"], block.categorical[j]
        state.fill(0.0)
        if zero >= 0:
            for entry in range(offsets[first], offsets[last]):
                zeros[labels[rows[entry]]] -= 1
        # Few values may be codes in no order, so a rule may change its class between any two.
        cost = 0.0 if categorical or known - first <= most_codes else cut_cost
        needed = classes[5 if cost > 0 else 4]
        level_evidence = np.log(2.0 * (last - first))
        fit = n_cuts = position = strongest = 0.0
        for group in range(first, last):
            n_present, size = 0, np.float64(offsets[group + 1] - offsets[group])
            for entry in range(offsets[group], offsets[group + 1]):
                c = labels[rows[entry]]
                present[n_present] = c
                n_present += counts[c] == 0
                counts[c] += 1
            if group == zero:
                for c in range(n_classes):
                    present[n_present], counts[c] = c, sizes[c] + zeros[c]
                    n_present += counts[c] > 0
                    size += counts[c]
            switched, switched_cuts = fit - cost * (group < known), n_cuts + (group < known)
            for i in range(n_present):
                c = present[i]
                hits, counts[c] = counts[c], 0.0
                if switched > fits[c]:
                    fits[c], cuts[c] = switched, switched_cuts
                fits[c] += hits * worth[c]
                if fits[c] > fit:
                    fit, n_cuts = fits[c], cuts[c]
                if group == fact["mode"]:
                    modal[c] = hits
                net = hits - stray_cost[c] * (size - hits)
                if group == known:
                    absent[c] = hits
                elif net * evidence[c] > (level_evidence if categorical else 0.0):
                    carried = nets[c] - (0 if categorical else stray_cost[c] * (position - ends[c]))
                    if carried <= 0:
                        carried, starts[c] = 0.0, block.values[group]
                    nets[c], ends[c] = carried + net, position + size
                    if nets[c] >= needed[c] and nets[c] * evidence[c] > strongest:
                        strongest, fact["zone_class"] = nets[c] * evidence[c], c
                        fact["zone_low"], fact["zone_high"] = starts[c], block.values[group]
            position += size
        fact["fit"] = fit + cost * n_cuts
        fact["pieces"] = n_cuts + 1 + last - known if cost > 0 else last - first

        strongest, n_missing = 0.0, fact["missing"]
        for c in range(n_classes):
            gap = absent[c] / sizes[c] - (n_missing - absent[c]) / (n_rows - sizes[c])
            if abs(gap) > abs(fact["gap"]) + 1e-9 or (abs(gap + fact["gap"]) < 1e-9 and gap > 0):
                fact["gap_class"], fact["gap"] = c, gap
            hits, count = absent[c], n_missing
            for kind in range(MISSING, ZONE):
                net = hits - stray_cost[c] * (count - hits)
                if net >= classes[4, c] and net * evidence[c] > strongest:
                    strongest, fact["set"], fact["set_class"] = net * evidence[c], kind, c
                    fact["set_rows"], fact["set_hits"] = count, hits
                hits, count = sizes[c] - absent[c], n_rows - n_missing
                if kind == KNOWN:
                    hits, count = hits - modal[c], count - fact["mode_rows"]


@bare_kernel
def number_facts(
    block: Block, columns: Array, ranks: Array, numbers: Array, least_rows: int, facts: Array
) -> None:
    """How the given columns give away a numeric target, after `describe_columns`.

    `ranks` are its ranks as fractions and `numbers` its values scaled to length 1, both centred.
    A set must have `least_rows` rows, and leave as many out.
    """
    n_rows, rows, offsets = block.n_rows, block.rows, block.offsets
    spread = 0.0
    for rank in ranks:
        spread += rank * rank
    for j in columns:
        fact, first, last, zero = facts[j], block.columns[j], block.columns[j + 1], block.zero[j]
        known, categorical = first + fact["distinct"], block.categorical[j]
        zero_residual = cross = total = square = 0.0
        shift, scale = fact["mode_value"] * (zero < 0), max(-fact["low"], fact["high"])
        for group in range(first, last):
            value = (block.values[group] - shift) / scale if group < known else 0.0
            for entry in range(offsets[group], offsets[group + 1]):
                zero_residual -= ranks[rows[entry]]
                cross += value * numbers[rows[entry]]
                total, square = total + value, square + value * value
        square -= total * total / n_rows
        if square > 0 and not categorical and known == last:
            fact["line"] = cross * cross / square

        # The rule predicts the mean in each of about 100 bins, which never split equal values.
        bin_rows = 1 if categorical else max(2, n_rows // 100)
        explained, bin_residual, in_bin, n_bins = 0.0, 0.0, 0, 0
        for group in range(first, last):
            residual, size = 0.0, as_signed(offsets[group + 1] - offsets[group])
            for entry in range(offsets[group], offsets[group + 1]):
                residual += ranks[rows[entry]]
            if group == zero:
                residual, size = zero_residual, n_rows - as_signed(offsets[last] - offsets[first])
            if in_bin >= bin_rows or (in_bin > 0 and (size >= bin_rows or group == known)):
                explained, n_bins = explained + bin_residual * bin_residual / in_bin, n_bins + 1
                bin_residual, in_bin = 0.0, 0
            bin_residual, in_bin = bin_residual + residual, in_bin + int(size)
            if min(size, n_rows - size) >= least_rows:
                gap = 2 * residual * n_rows / size / (n_rows - size)
                if group == known:
                    fact["gap"] = gap
                elif (categorical or group == fact["mode"]) and abs(gap) > abs(fact["set_hits"]):
                    fact["set"], fact["set_rows"], fact["set_hits"] = ZONE, size, gap
                    fact["zone_low"] = block.values[group]
        fact["fit"] = (explained + bin_residual * bin_residual / in_bin) / spread
        fact["pieces"] = n_bins + 1
