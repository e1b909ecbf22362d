"""Rankings and subsets as users have them, turned into matrices."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from featrank._errors import InputError, check_count, listing
from featrank._order import mean_ranks


class Subsets(NamedTuple):
    """Memberships, subsets x `features`. Features that no subset holds may be left out."""

    members: np.ndarray
    features: Sequence[Hashable]
    n_features: int

    @property
    def sizes(self) -> np.ndarray:
        return self.members.sum(axis=1)

    @property
    def counts(self) -> np.ndarray:
        """How many subsets hold each feature."""
        return self.members.sum(axis=0)


def _several(items: Any, what: str) -> Any:
    """An array, or a list of two or more collections."""
    if hasattr(items, "columns"):
        items = items.to_numpy()
    if isinstance(items, Mapping):
        items = items.values()
    if not isinstance(items, np.ndarray):
        items = list(items) if isinstance(items, Iterable) else [items]
    if any(np.isscalar(item) or item is None for item in items):
        raise InputError(f"Expected several {what}: a list of lists, or a matrix with one a row.")
    if len(items) < 2:
        raise InputError(f"At least two {what} are needed for a comparison, not {len(items)}.")
    return items


def _names_and_ranks(ranking: Any) -> tuple[list[Hashable] | None, Any]:
    if hasattr(ranking, "ranks"):
        return list(ranking.names), ranking.ranks
    if isinstance(ranking, Mapping):
        return list(ranking), list(ranking.values())
    if isinstance(ranking, set | frozenset):
        raise InputError(
            "A set has no order. Give a list of ranks, or of names with the best first."
        )
    values = np.asarray(ranking)
    if values.ndim != 1:
        raise InputError("A ranking is a flat list of ranks, or of names with the best first.")
    if len(values) and isinstance(values[0], str):
        return values.tolist(), np.arange(1, len(values) + 1)
    return (list(ranking.keys()) if hasattr(ranking, "keys") else None), values


def _aligned(rankings: Iterable[Any]) -> list[Any]:
    """Each ranking's values, in the feature order of the first one that names its features."""
    rows, order = [], None
    for names, values in map(_names_and_ranks, rankings):
        if names is not None:
            by_name = dict(zip(names, values, strict=True))
            if len(by_name) < len(names):
                raise InputError("A ranking names a feature twice. Give each feature once.")
            order = order or by_name
            if unshared := by_name.keys() ^ order.keys():
                raise InputError(
                    f"Not every ranking has {listing(sorted(unshared, key=str))}. Rank the same "
                    "features in each, or compare their tops with a subset measure."
                )
            values = [by_name[name] for name in order]
        rows.append(values)
    if len(lengths := {len(row) for row in rows}) > 1:
        raise InputError(f"The rankings differ in length: {listing(sorted(lengths))}.")
    return rows


def tie_sizes(ranks: np.ndarray) -> np.ndarray:
    """For each mean rank, how many features in its row have it."""
    tied = np.empty(ranks.shape, np.int32)
    for row, sizes in zip(ranks, tied, strict=True):
        halves = (2 * row).astype(np.intp)
        sizes[:] = np.bincount(halves)[halves]
    return tied


def _are_mean_ranks(row: np.ndarray) -> bool:
    """Whether ranking `row` again would change nothing. This needs no sort."""
    halves = (2 * row).astype(np.intp)
    if (halves != 2 * row).any():
        return False
    counts = np.bincount(halves)
    used = np.flatnonzero(counts > 0)
    return np.array_equal(used, 2 * np.cumsum(counts[used]) - counts[used] + 1)


def _as_ranks(rows: Any, directed: bool) -> np.ndarray:
    try:
        ranks = np.ascontiguousarray(rows, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"A ranking must hold numbers only, or names only: {error}.") from None
    if not ranks.size or np.isnan(lowest := ranks.min()):
        raise InputError("A ranking is empty or has a missing rank. Give each feature a rank.")
    if lowest >= 0 and ranks.max() <= ranks.shape[1]:
        if all(map(_are_mean_ranks, ranks)):
            return ranks
        if lowest >= 1 or (ranks == ranks.round()).all():
            return mean_ranks(-ranks)
    if directed:
        raise InputError(
            f"Expected ranks, from 1 (best) to {ranks.shape[1]:,}, but the values run from "
            f"{lowest:g} to {ranks.max():g}. Turn scores into ranks with measures.mean_ranks."
        )
    return mean_ranks(-ranks)


def read_ranking(ranking: Any) -> np.ndarray:
    """The mean ranks of one ranking."""
    return _as_ranks(_aligned([ranking]), directed=True)[0]


def read_rankings(a: Any, b: Any = None, *, directed: bool = True) -> np.ndarray:
    """Mean ranks, rankings x features, of `a` and `b`, or of the several rankings in `a`.

    A `directed` measure tells the top from the bottom, so it refuses scores, whose best is largest.
    """
    rankings = _several(a if b is None else [a, b], "rankings")
    numeric = isinstance(rankings, np.ndarray) and rankings.dtype.kind in "iuf"
    return _as_ranks(rankings if numeric and rankings.ndim == 2 else _aligned(rankings), directed)


def _memberships(sets: Any, n_features: int | None) -> np.ndarray | None:
    """`sets` as a matrix if it holds memberships, None if it lists features."""
    if not isinstance(sets, np.ndarray):
        if any(isinstance(subset, set | frozenset) for subset in sets):
            return None
        if len({len(subset) for subset in sets}) > 1:
            return None
    matrix = np.asarray(sets)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.size:
        return None
    width = matrix.shape[1]
    if matrix.dtype.kind in "bf":
        if np.isnan(matrix).any():
            raise InputError("A membership is missing. Each must be a number from 0 to 1.")
        listed = matrix.dtype.kind == "f" and n_features not in (None, width)
    else:  # Rows of 0 and 1 can list column numbers only if no number comes twice.
        listed = width <= 2 and (np.diff(matrix, axis=1) != 0).all() and n_features != 1
    if listed or matrix.min() < 0 or matrix.max() > 1:
        return None
    if n_features not in (None, width):
        raise InputError(f"The memberships have {width:,} columns, but n_features is {n_features}.")
    return matrix.astype(float, copy=False)


def _listed(sets: Any, n_features: int | None) -> Subsets:
    """Memberships of the features that `sets` list, by name or by column number."""
    column_of: dict[Hashable, int] = {}
    rows = []
    for subset in sets:
        listed = subset.tolist() if hasattr(subset, "tolist") else list(subset)
        if any(isinstance(feature, bool | np.bool_) for feature in listed):
            raise InputError("The masks differ in length, or are mixed with lists of features.")
        rows.append([column_of.setdefault(feature, len(column_of)) for feature in listed])
        if len(set(listed)) < len(listed):
            raise InputError(f"Subset {len(rows) - 1} lists a feature twice: {listing(listed)}.")
    if n_features is not None:
        numbers = [f for f in column_of if isinstance(f, int | float | np.number)]
        if stray := [f for f in numbers if f < 0 or float(f) % 1]:
            raise InputError(f"{listing(stray)} is neither a column number nor a name.")
        if (needed := max([len(column_of), *numbers])) > n_features:
            raise InputError(
                f"n_features is {n_features:,}, but the subsets need at least {needed:,}. "
                "Give the number of all features, chosen or not."
            )
    members = np.zeros((len(rows), len(column_of)))
    for member, columns in zip(members, rows, strict=True):
        member[columns] = 1
    return Subsets(members, list(column_of), n_features or len(column_of))


def read_subsets(
    sets: Any, n_features: int | None, *, fractional: bool = False, needs_total: bool = True
) -> Subsets:
    """Subsets from lists of features, masks, `Selection`s or a matrix of memberships."""
    if n_features is not None:
        check_count("n_features", n_features)
        n_features = int(n_features)
    sets = _several(sets, "subsets")
    if not isinstance(sets, np.ndarray):
        sets = [s.mask if isinstance(getattr(s, "mask", None), np.ndarray) else s for s in sets]
    members = _memberships(sets, n_features)
    if members is None:
        if n_features is None and needs_total:
            raise InputError("Give n_features, the number of all features, chosen or not.")
        return _listed(sets, n_features)
    used = np.flatnonzero(members.any(axis=0))
    subsets = Subsets(members[:, used], used.tolist(), members.shape[1])
    if not fractional and (subsets.members % 1).any():
        raise InputError(
            "This measure needs memberships of 0 or 1. Use nogueira for fractional ones."
        )
    return subsets
