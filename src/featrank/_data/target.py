"""The target, and the other things that come one to a row: weights and groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._data.tables import Table
from featrank._errors import InputError, check_choice, check_limit, listing, suggest
from featrank._text import counted

CLASSIFICATION, REGRESSION = "classification", "regression"


@dataclass(frozen=True)
class Target:
    values: np.ndarray  # float64: the numbers, or each row's position in `classes`
    classes: tuple[Any, ...]  # sorted labels; empty for a numeric target
    name: str

    @property
    def task(self) -> str:
        return CLASSIFICATION if self.classes else REGRESSION


def as_target(y: Any, table: Table, task: str | None = None) -> Target:
    """Encode `y`, inferring the task unless it is given."""
    if task is not None:
        check_choice("task", task, (CLASSIFICATION, REGRESSION))
    name = getattr(y, "name", None)
    declared_labels = str(getattr(y, "dtype", "")) == "category"
    values = per_row(y, table, "y")
    _refuse_missing(values, "target value", "Drop those rows, or give them a value.")
    labels, codes = _factorize(values)
    if len(labels) < 2:
        raise InputError(
            f"The target has only one class or value, {listing(labels)}. "
            "Features can only be ranked against a target that varies."
        )
    if task is None:
        counts = np.bincount(codes)
        numeric = labels.dtype.kind in "iuf" and not declared_labels
        task = REGRESSION if numeric and _is_quantity(labels, counts) else CLASSIFICATION
        if task == CLASSIFICATION and len(labels) > max(20, len(values) / 2):
            raise InputError(
                f"The target has {len(labels):,} labels in {len(values):,} rows "
                f"({listing(labels, 3)}), so it looks like an ID or like numbers stored as text. "
                "Choose another target, or state task='regression'."
            )
    elif task == CLASSIFICATION and len(labels) > max(5, 0.75 * len(values)):
        raise InputError(
            f"The target has {len(labels):,} classes in {len(values):,} rows, so nearly every row "
            "is a class of its own. State task='regression' if it is a quantity, or merge classes."
        )
    name = "y" if name is None else str(name)
    if task == REGRESSION:
        return Target(_finite_numbers(values, "A numeric target"), (), name)
    remedy = "Merge rare classes, or state task='regression' if it is a quantity."
    check_limit("The target has {} classes", len(labels), budgets.MOST_CLASSES, remedy)
    return Target(codes.astype(np.float64), tuple(labels.tolist()), name)


def with_positive(target: Target, positive: Any) -> Target:
    """The target with that class last, where directions and charts look for it."""
    if not target.classes:
        raise InputError("positive names a class, and the target is numeric. Leave it out.")
    classes, typed = target.classes, str(positive).strip().casefold()
    for matches in (
        lambda label: label == positive,
        lambda label: str(label).casefold() == typed,
        lambda label: isinstance(label, int | float) and typed in (f"{label:g}", f"{label:.1f}"),
    ):
        if len(found := [c for c, label in enumerate(classes) if matches(label)]) == 1:
            order = np.r_[np.delete(np.arange(len(classes)), found), found]
            codes = order.argsort()[target.values.astype(np.intp)].astype(np.float64)
            return Target(codes, tuple(classes[c] for c in order), target.name)
    raise InputError(
        f"positive={positive!r} is no class of {target.name}.{suggest(typed, map(str, classes))} "
        f"The classes are {listing(classes, 12)}."
    )


def _is_quantity(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether distinct numbers are amounts rather than class codes."""
    if len(values) == 2:
        return False
    if (values != np.round(values)).any():
        return len(values) > 5 or counts.min() < 5
    if len(values) <= 20:
        return len(values) > 5 and counts.mean() < 2
    # Many codes run on from 0 or 1 and all are common, where counts and ages thin out.
    numbered = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
    return not (numbered and len(values) <= 100 and counts.min() >= max(5, counts.mean() / 2))


def as_weights(sample_weight: Any, table: Table) -> np.ndarray:
    """Weights in units of rows, whatever their scale.

    Whole multiples of the smallest weight count as copies of a row. Any others are scaled to a
    mean of 1, so that "5 neighbours" keeps its meaning.
    """
    if sample_weight is None:
        return np.ones(table.n_rows)
    weights = _finite_numbers(per_row(sample_weight, table, "sample_weight"), "sample_weight")
    if weights.min() < 0 or weights.max() == 0:
        raise InputError("sample_weight must not be negative, nor zero in every row.")
    positive = weights[weights > 0]
    copies = weights / positive.min()
    if copies.max() < 1e9 and np.abs(copies - np.rint(copies)).max() < 1e-9:
        return np.rint(copies)
    return weights / positive.mean()


def as_groups(groups: Any, table: Table) -> np.ndarray | None:
    """Each row's group, numbered in order of appearance so that spelling cannot matter."""
    if groups is None:
        return None
    values = per_row(groups, table, "groups")
    _refuse_missing(values, "group", "Give every row a group.")
    labels, codes = _factorize(values)
    if len(labels) < 2:
        raise InputError("All rows are in one group, and a split needs at least two groups.")
    return by_appearance(codes)


def constant_within(groups: np.ndarray, values: np.ndarray) -> bool:
    """Whether each group has one value."""
    typical = np.empty(groups.max() + 1)
    typical[groups] = values
    return bool((typical[groups] == values).all())


def by_appearance(codes: np.ndarray) -> np.ndarray:
    """Small whole numbers, renumbered 0, 1, ... in the order they first occur."""
    first = np.full(codes.max() + 1, len(codes))
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first.argsort().argsort()[codes]


def per_row(given: Any, table: Table, what: str) -> np.ndarray:
    """One value for each row of the table, checked for length and alignment."""
    mixed = isinstance(given, list | tuple) and any(isinstance(item, str) for item in given)
    values = np.asarray(given, dtype=object if mixed else None)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        found = repr(given) if values.ndim == 0 else f"an array of shape {values.shape}"
        raise InputError(f"{what} must hold one value for each row of X, not {found}.")
    check_aligned(what, len(values), getattr(given, "index", None), table)
    return values


def check_aligned(what: str, length: int, index: Any, table: Table) -> None:
    """Refuse something of this length and pandas index, unless it has the table's rows."""
    if length != table.n_rows:
        raise InputError(
            f"X and {what} have different lengths: {table.n_rows:,} rows against {length:,}."
        )
    if table.index is not None and hasattr(index, "equals") and not table.index.equals(index):
        raise InputError(
            f"X and {what} have different pandas indexes, so their rows may not match. Align them "
            f"with {what}.loc[X.index], or pass {what}.to_numpy() to match by position."
        )


def _refuse_missing(values: np.ndarray, what: str, remedy: str) -> None:
    if values.dtype.kind == "O":
        import pandas as pd

        missing = pd.isna(values)
    else:
        missing = values != values
    if missing.any():
        raise InputError(
            f"The {what} is missing in {counted(int(missing.sum()), 'row')}, "
            f"first at position {missing.argmax()}. {remedy}"
        )


def _factorize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sorted distinct values, and each row's position among them."""
    if values.dtype.kind in "biuf":
        labels = np.unique(values, return_counts=True)[0]  # so it sorts, which beats hashing
        return labels, np.searchsorted(labels, values)
    import pandas as pd

    codes, found = pd.factorize(values)
    labels = pd.Series(found).infer_objects().to_numpy()
    order = np.argsort(labels if labels.dtype.kind in "biufMm" else labels.astype(str))
    return labels[order], order.argsort()[codes]


def _finite_numbers(values: np.ndarray, what: str) -> np.ndarray:
    try:
        numbers = values.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must hold numbers: {error}.") from error
    if not np.isfinite(numbers).all():
        first = np.isfinite(numbers).argmin()
        raise InputError(f"{what} must be finite, but is {numbers[first]} at position {first}.")
    return numbers
