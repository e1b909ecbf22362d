"""Measures of subsets that give credit for swapping a feature for a similar one.

Each takes `sets` and `similarity`, a symmetric features x features matrix from 0 to 1 (absolute
correlations, say): an array, a SciPy sparse matrix, or a DataFrame if the subsets hold names.
Similarities below `threshold` count as 0.
"""

from typing import Any

import numpy as np

from featrank._errors import InputError, listing
from featrank.measures._inputs import Subsets, read_subsets
from featrank.measures._registry import measure, pairs
from featrank.measures._subsets import SubsetPairs, beyond_chance, mean_ratio


def _links(similarity: Any, threshold: float) -> Any:
    """The similarities of distinct features that reach `threshold`, as a sparse matrix."""
    from scipy import sparse

    if not 0 < threshold <= 1:
        raise InputError(f"threshold must be above 0 and at most 1, not {threshold!r}.")
    matrix = similarity if sparse.issparse(similarity) else np.asarray(similarity, dtype=float)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"similarity must be a features x features matrix, not {matrix.shape}.")
    if sparse.issparse(matrix):
        matrix = sparse.csr_array(matrix, dtype=float)
    if not (matrix.min() >= 0 and matrix.max() <= 1 + 1e-6):
        raise InputError(
            "Similarities must run from 0 to 1. Take the absolute value of correlations, and set "
            "the missing ones of constant columns to 0."
        )
    rows, columns = (matrix >= threshold).nonzero()
    if not len(rows):
        return sparse.csr_array(matrix.shape)
    values = matrix[rows, columns]
    if not np.allclose(values, matrix[columns, rows], atol=1e-6):
        raise InputError("similarity must be symmetric.")
    upper = rows < columns
    half = sparse.csr_array((values[upper], (rows[upper], columns[upper])), shape=matrix.shape)
    return half + half.T


def _read(sets: Any, similarity: Any, threshold: float) -> tuple[Subsets, Any, Any]:
    """The subsets, the links among the features that they hold, and the links among all."""
    links = _links(similarity, threshold)
    subsets = read_subsets(sets, links.shape[0])
    column_of: dict[Any, int] = {column: column for column in range(links.shape[0])}
    if any(feature not in column_of for feature in subsets.features):
        column_of = {name: i for i, name in enumerate(getattr(similarity, "columns", ()))}
    if unknown := [feature for feature in subsets.features if feature not in column_of]:
        raise InputError(
            f"similarity has no column {listing(unknown)}. Use column numbers from 0, or give it "
            "as a DataFrame with the features' names."
        )
    used = np.array([column_of[feature] for feature in subsets.features], int)
    return subsets, links[used][:, used], links


@measure("similar subsets", "(r + S(A, B∖A) / b + S(B, A∖B) / a) / (a + b − r)", "0 to 1")
def zucknick(sets: Any, similarity: Any, threshold: float = 0.9) -> float:
    """Zucknick's extension of the Jaccard index.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.measures import zucknick
    >>> alike = np.kron(np.eye(3), np.ones((2, 2)))  # 0 and 1, 2 and 3, 4 and 5
    >>> round(zucknick([[0, 2], [1, 2], [0, 4]], alike), 3)
    0.417
    """
    subsets, links, _ = _read(sets, similarity, threshold)
    members = subsets.members
    credit = ((members @ links) * (1 - members)) @ members.T / np.maximum(subsets.sizes, 1)
    a, b, r, _ = SubsetPairs.of(subsets)
    return mean_ratio(r + (credit + credit.T)[pairs(len(members))], a + b - r)


@measure("similar subsets", "1 − trace(CV) / trace(CV₀)", "unbounded", corrected=True)
def sechidis(sets: Any, similarity: Any, threshold: float = 0.9) -> float:
    """Sechidis's effective stability, which extends Nogueira's.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.measures import sechidis
    >>> alike = np.kron(np.eye(3), np.ones((2, 2)))  # 0 and 1, 2 and 3, 4 and 5
    >>> round(sechidis([[0, 2], [1, 2], [0, 4]], alike), 3)
    0.375
    """
    subsets, links, all_links = _read(sets, similarity, threshold)
    sizes, m = subsets.sizes, subsets.n_features
    centred = subsets.members - subsets.members.mean(axis=0)
    seen = ((centred + centred @ links) * centred).sum() / (len(sizes) - 1)
    rate = sizes.mean() / m
    covariance = (sizes * (sizes - 1)).mean() / max(m * (m - 1), 1) - rate**2
    return 1 - mean_ratio(seen, m * rate * (1 - rate) + covariance * all_links.sum())


def _expected_matches(a: int, b: int, degrees: np.ndarray) -> float:
    """The mean number of features only in A that are similar to one only in B, for random A, B.

    By symmetry, only the number of a feature's similar ones matters: its degree.
    """
    from scipy.stats import hypergeom

    m = len(degrees)
    if a in (0, m) or b in (0, m):
        return 0.0
    # Given that the feature is in A and not in B, both are drawn from the other m - 1.
    b_only = np.arange(b + 1)
    chances = hypergeom.pmf(b_only, m - 1, m - a, b)
    degree, count = np.unique(degrees[degrees > 0], return_counts=True)
    matched = 1 - hypergeom.pmf(0, m - 1, degree[:, None], b_only) @ chances
    return float(a / m * (1 - b / m) * count @ matched)


@measure(
    "similar subsets",
    "(I − E[I]) / ((a + b) / 2 − E[I]), where I = r + (M(A, B) + M(B, A)) / 2",
    "at most 1",
    corrected=True,
)
def yu(sets: Any, similarity: Any, threshold: float = 0.9, corrected: bool = True) -> float:
    """Yu's measure, which counts a feature as shared if the other subset has a similar one.

    The correction for chance is exact at any size. Without it, this is the mean of I.

    Parameters
    ----------
    corrected : bool, default=True
        Whether to correct for chance.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.measures import yu
    >>> alike = np.kron(np.eye(3), np.ones((2, 2)))  # 0 and 1, 2 and 3, 4 and 5
    >>> round(yu([[0, 2], [1, 2], [0, 4]], alike), 3)
    0.265
    """
    subsets, links, all_links = _read(sets, similarity, threshold)
    members = subsets.members
    first, second = pairs(len(members))
    matches = np.empty((len(members), len(members)))
    for i, own in enumerate(members):
        held = np.flatnonzero(own)
        near = (members * (1 - own)) @ links[:, held] > 0
        matches[i] = (near * (1 - members[:, held])).sum(axis=1)
    a, b, r, m = SubsetPairs.of(subsets)
    shared = r + (matches + matches.T)[first, second] / 2
    if not corrected:
        return float(shared.mean())
    degrees = (all_links > 0).sum(axis=1)
    sizes, which = np.unique(subsets.sizes.astype(int), return_inverse=True)
    chance = np.array([[_expected_matches(i, j, degrees) for j in sizes] for i in sizes])
    expected = a * b / m + (chance + chance.T)[which[first], which[second]] / 2
    most = (a + b) / 2
    return beyond_chance(shared, np.where(np.isclose(expected, most), most, expected), most)
