"""Resamples: draws that hold each row, or each whole group, some number of times."""

from dataclasses import replace

import numpy as np

from featrank._errors import InputError
from featrank._options.studies import Resampling
from featrank._resampling.draws import Draws
from featrank._resampling.folds import default_fold_count, strata, unit_strata

_FEWEST_TO_STRATIFY = 20  # units, for a numeric target


def resampled(draw: Draws, how: Resampling, seed: int, start: int, stop: int) -> Draws:
    """Resamples `start` to `stop` of a single draw, in the endless series that `seed` names.

    Each keeps the shares of the classes, or of the fifths of a numeric target. With "halves",
    resamples 2i and 2i + 1 split the rows between them.
    """
    rows, scheme = np.flatnonzero(draw.weights[0]), how.scheme
    layers, units = strata(draw.y[0, rows], draw.n_classes), None
    if draw.groups is not None:
        units = np.unique(draw.groups[rows], return_inverse=True)[1]
        layers = unit_strata(layers, units)
    if not draw.n_classes and len(layers) < _FEWEST_TO_STRATIFY:
        layers = np.zeros_like(layers)
    layers = np.unique(layers, return_inverse=True)[1].astype(np.int16)
    sizes = np.bincount(layers)
    if sizes.max() <= (2 if scheme == "subsample" else 1):
        unit = "rows" if units is None else "groups"
        raise InputError(f"There are too few {unit} to resample: some class needs at least three.")

    # These three describe the places in a list of the units that is sorted by stratum.
    size, first = np.repeat(sizes, sizes), np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Two of each class are the fewest that can be cross-validated.
    wanted = np.maximum(np.minimum(how.fraction * size + 0.5, size - 1) // 1, 2)
    taken = np.arange(len(layers)) - first < wanted
    copies = np.zeros((stop - start, draw.y.shape[1]))
    seeds = np.empty(stop - start, np.int64)
    for i, number in enumerate(range(start, stop)):
        rng = np.random.default_rng([seed, number // 2 if scheme == "halves" else number])
        order = rng.permutation(len(layers))
        order = order[layers[order].argsort(kind="stable")]
        if scheme == "bootstrap":
            chosen = order[first + rng.integers(size)]
        else:
            chosen = order[taken] if scheme == "subsample" else order[number % 2 :: 2]
        counts = np.bincount(chosen, minlength=len(layers))
        copies[i, rows] = counts if units is None else counts[units]
        seeds[i] = rng.integers(2**31) + number
    typical = np.sort(layers)[taken if scheme == "subsample" else slice(1, None, 2)]
    n_folds = default_fold_count(typical, draw.n_classes, None)
    return replace(draw.varied(seeds, copies=copies), usual_folds=n_folds)


def sampled_rows(draw: Draws, most: int, rng: np.random.Generator) -> np.ndarray:
    """A stratified sample of about `most` rows, in which rare classes are kept whole."""
    present = rng.permutation(np.flatnonzero(draw.weights[0]))
    layers = strata(draw.y[0, present], draw.n_classes)
    counts = np.bincount(layers)
    shares = np.maximum(counts * most // len(present), max(most // (5 * len(counts)), 5))
    return np.sort(np.concatenate([present[layers == s][:n] for s, n in enumerate(shares)]))
