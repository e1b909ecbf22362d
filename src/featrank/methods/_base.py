"""The public base classes of methods, and the registry."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from inspect import get_annotations, signature
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from featrank import _budgets as budgets
from featrank._adapter import name_of
from featrank._data.tables import SparseTable, Table
from featrank._data.target import CLASSIFICATION, REGRESSION
from featrank._docstrings import inherit
from featrank._engine.engine import Engine
from featrank._engine.job import prepare
from featrank._engine.method import BaseMethod, Scores
from featrank._errors import InputError, check_choice
from featrank._kernels.core.sorting import Block
from featrank._parallel import check_interrupt
from featrank._resampling.draws import Draws

BOTH_TASKS = (CLASSIFICATION, REGRESSION)
ROBUST, LINEAR = "score test", "F-test"  # the tests in closed form
REGISTRY: dict[str, type[Method]] = {}

Declared = TypeVar("Declared", bound="type[Method]")


class Dataset(NamedTuple):
    """What `score_features` gets: the rows of one resample, training fold or shuffle.

    Attributes
    ----------
    X : ndarray of shape (rows, columns)
        Floats, with categories as the codes 0, 1, ... and missing cells as NaN. It is a copy. A
        method that declares `sparse` may get a SciPy sparse matrix.
    y : ndarray of shape (rows,)
        Classes as 0, 1, ..., or the numeric target.
    weights : ndarray of shape (rows,)
        Positive. A weight of 2 stands for two copies of a row, as in a bootstrap sample.
    categorical : ndarray of bool, of shape (columns,)
        Which columns hold codes.
    n_classes : int
        Of the whole table, or 0 for a numeric target.
    groups : ndarray of int or None
        Each row's group, if the study has groups.
    seed : int
        For anything random, so that results repeat.

    Examples
    --------
    >>> from featrank.methods import ColumnMethod, Dataset
    >>> class Variance(ColumnMethod):
    ...     def score_features(self, data: Dataset):
    ...         return data.X.var(axis=0)
    >>> Variance()([[0, 1], [4, 1]], ["a", "b"]).tolist()
    [4.0, 0.0]
    """

    X: Any
    y: np.ndarray
    weights: np.ndarray
    categorical: np.ndarray
    n_classes: int
    groups: np.ndarray | None
    seed: int


@dataclass(frozen=True)
class Method(BaseMethod):
    """A way to score features. Subclass `ColumnMethod` or `TableMethod` to add one.

    Its options are the fields of a frozen dataclass, which `__post_init__` may check. They must be
    hashable. What it can do is declared by its class attributes, and studies go by those alone.

    Attributes
    ----------
    key : str
        Its name in results: the one given to `register`, or else that of its class.
    tasks : tuple of str
        "classification", which is the default, "regression", or both.
    greedy : bool
        It ranks by order of picking, and returns `Scores` with `picks`.
    subset : bool
        It chooses a subset by itself, and returns `Scores` with `selected`.
    sparse : bool
        It takes a SciPy sparse matrix.
    adjusts : bool
        It scores what a column says beyond covariates. Only built-in methods can.
    quick : bool
        It costs about one pass over a column, so a permutation test can afford more precision.

    Examples
    --------
    >>> from featrank.methods import KNN
    >>> str(KNN().set_params(k=3)), KNN().get_params()
    ('knn:k=3', {'metric': None, 'k': 5})
    """

    key: ClassVar[str]
    tasks: ClassVar[tuple[str, ...]] = (CLASSIFICATION,)
    greedy: ClassVar[bool] = False
    subset: ClassVar[bool] = False
    sparse = quick = False
    adjusts: ClassVar[bool] = False
    closed_form: ClassVar[str | None] = None  # its test, if that needs no shuffles

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        # Two methods that differed only in what __init__ sets would pass for one.
        if "__init__" in vars(cls) and "__dataclass_fields__" not in vars(cls):
            raise TypeError(
                f"Declare the options of {cls.__name__} as fields of a frozen dataclass."
            )
        cls.key = vars(cls).get("key", cls.__name__)

    def score_features(self, data: Dataset) -> Any:
        """A score for each column of `data.X`, or `Scores`. Larger is better; NaN ranks last."""
        raise NotImplementedError

    @classmethod
    def summary(cls) -> str:
        """The first line of its docstring."""
        return (cls.__doc__ or "").partition("\n")[0]

    @property
    def kind(self) -> object:
        """What it shares with the learner whose own ranker it is."""
        return self.key

    def scale(self, task: str) -> str:
        """The unit of the scores, such as 'AUC'. Scores on one scale can be averaged."""
        return self.key

    def for_task(self, task: str) -> Method:
        """A copy, with any option that depends on the task filled in."""
        return replace(self)

    def with_picks(self, k: int, *, no_more: bool = False) -> Method:
        """The method, set to pick at least `k` features if it is greedy and has a limit."""
        return self

    def test_statistic(self, task: str) -> Method:
        """What a permutation test computes: a test needs no folds, and has more power without."""
        return self

    def n_splits(self, draws: Draws) -> int:
        """How many splits the scores are cross-validated over: 0 if they need none."""
        if self.parts():
            return max(part.n_splits(draws) for part in self.parts())
        form, draws = self.form(draws)
        return draws.folds.test.shape[1] if form.cross_validated else 0

    def suits(self, draws: Draws) -> bool:
        """Whether it can do the task and honour the design."""
        honours = all(part.suits(draws) for part in self.parts()) if self.parts() else self.adjusts
        return draws.task in self.tasks and (honours or not draws.design.covariates)

    def form(self, draws: Draws) -> tuple[Any, Draws]:
        check_adjusts(self, draws)
        return self, draws

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options by name, as for a scikit-learn estimator."""
        options = {option.name: getattr(self, option.name) for option in fields(self)}
        inner = {n: v.get_params() for n, v in options.items() if deep and hasattr(v, "get_params")}
        return options | {f"{n}__{k}": v for n, own in inner.items() for k, v in own.items()}

    def set_params(self, **options: Any) -> Self:
        """Check these options and set them in place, as for a scikit-learn estimator."""
        for name in options:
            check_choice(f"option of {self.key}", name.partition("__")[0], self.get_params(False))
        own = {name: value for name, value in options.items() if "__" not in name}
        vars(self).update(vars(replace(self, **own)))
        for name, _, inner in (name.partition("__") for name in options if "__" in name):
            getattr(self, name).set_params(**{inner: options[f"{name}__{inner}"]})
        return self

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        return replace(self, **clone(self.get_params(deep=False), safe=False))

    def __call__(self, X: Any, y: Any, **options: Any) -> np.ndarray:
        """Scores for scikit-learn, so that `SelectKBest(KNN())` works, as `score_func` gives."""
        job = prepare(X, y, {"progress": False, **options})
        scores = job.score(suited(self, job.target.task))
        if scores.picks is None:
            return scores.values[0]
        return np.where(scores.picks[0] > 0, 1 / scores.picks[0].clip(1), 0.0)

    def __str__(self) -> str:
        """The key and the options that differ from their defaults, as `parse` reads them."""
        options = [
            f"{option.name}={spelled(value)}"
            for option in fields(self)
            if (value := getattr(self, option.name)) != option.default
        ]
        return f"{self.key}:{','.join(options)}" if options else self.key

    def _score_draws(self, X: Any, categorical: np.ndarray, draws: Draws) -> Scores:
        """`score_features` under each draw."""
        answers = []
        for y, weights, seed in zip(draws.y, draws.weights, draws.seeds.tolist(), strict=True):
            check_interrupt()
            rows = np.flatnonzero(weights)
            y = y[rows].astype(np.intp if draws.n_classes else np.float64)
            groups = None if draws.groups is None else draws.groups[rows]
            data = Dataset(
                X[rows], y, weights[rows], categorical.copy(), draws.n_classes, groups, seed % 2**32
            )
            answers.append(self._checked(self.score_features(data), X.shape[1]))
        return Scores.join(answers, 0)

    def _checked(self, answer: Any, n_columns: int) -> Scores:
        answer = answer if isinstance(answer, Scores) else Scores(answer)
        arrays: list[Any] = []
        for noun, part, kind, needed in (
            ("score", answer.values, np.float64, True),
            ("pick", answer.picks, np.int64, self.greedy),
            ("selected flag", answer.selected, np.bool_, self.subset),
        ):
            if (needed or part is not None) and np.shape(part) != (n_columns,):
                found = None if part is None else f"an array of shape {np.shape(part)}"
                raise InputError(
                    f"{self} must return one {noun} for each of the {n_columns:,} columns that it "
                    f"is given, not {found}."
                )
            arrays.append(None if part is None else np.array(part, kind)[None])
        evidence = None if answer.evidence is None else np.array(answer.evidence, np.float64)[None]
        return replace(Scores(*arrays), evidence=evidence)


@dataclass(frozen=True)
class ColumnMethod(Method):
    """The base of methods that score each column by itself. Define `score_features`.

    It is called with a few columns at a time, from several threads, so a score must not depend on
    the other columns. In return the method gets p-values, and runs out of core and on Dask.

    Attributes
    ----------
    per_column : bool
        True. The others are those of `Method`.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.methods import ColumnMethod
    >>> class Range(ColumnMethod):
    ...     def score_features(self, data):
    ...         return np.ptp(data.X, axis=0)
    >>> Range()([[0, 1], [4, 2]], ["a", "b"]).tolist()
    [4.0, 1.0]
    """

    reads_blocks = True

    def score(self, block: Block, draws: Draws, details: bool) -> Scores:
        """The engine's way in. Compiled methods override it, and read the sorted block."""
        from scipy.sparse import csc_array

        cells = np.repeat(block.values, np.diff(block.offsets))
        places = (block.rows.astype(np.int32), block.offsets[block.columns].astype(np.int32))
        matrix = csc_array((cells, *places), (block.n_rows, len(block.zero)))
        if self.sparse:
            return self._score_draws(matrix.tocsr(), block.categorical, draws)
        width = max(1, budgets.BLOCK_CELLS // block.n_rows)
        spans = (slice(start, start + width) for start in range(0, len(block.zero), width))
        parts = [
            self._score_draws(matrix[:, s].toarray("C"), block.categorical[s], draws) for s in spans
        ]
        return Scores.join(parts, 1)


@dataclass(frozen=True)
class TableMethod(Method):
    """The base of methods that need all columns at once. Define `score_features`.

    The table is held in memory, and no column has a p-value of its own.

    Attributes
    ----------
    per_column : bool
        False. The others are those of `Method`.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.methods import Scores, TableMethod
    >>> class FirstOnly(TableMethod):
    ...     subset = True
    ...     def score_features(self, data):
    ...         first = np.arange(data.X.shape[1]) == 0
    ...         return Scores(first, selected=first)
    >>> from featrank import select
    >>> select([[0, 1], [4, 2]], ["a", "b"], FirstOnly()).names
    ['x0']
    """

    def memory(self, table: Table, draw: Draws) -> int:
        return 24 * (int(table.sizes().sum()) if self.sparse else table.n_rows * table.n_columns)

    def score(self, engine: Engine, draw: Draws, details: bool) -> Scores:
        """The engine's way in. Compiled methods override it, and read the table in blocks."""
        table = engine.table.loaded()
        if self.sparse and isinstance(table, SparseTable):
            return self._score_draws(table.matrix.tocsr(), table.categorical, draw)
        return self._score_draws(table.dense().T, table.categorical, draw)


def register(key: str) -> Callable[[Declared], Declared]:
    """Declare a method under a key, by which every study then takes it.

    Parameters
    ----------
    key : str
        Lower-case letters, digits and underscores. It may not be that of another method.

    Returns
    -------
    callable
        A decorator for a subclass of `ColumnMethod` or `TableMethod`. The first line of its
        docstring is its summary everywhere.

    Examples
    --------
    >>> import numpy as np
    >>> from featrank.methods import ColumnMethod, REGISTRY, register
    >>> @register("range")
    ... class Range(ColumnMethod):
    ...     def score_features(self, data):
    ...         return np.ptp(data.X, axis=0)
    >>> from featrank import rank
    >>> rank([[0, 1], [1, 5]], ["a", "b"], "range").top(1)
    ['x1']
    >>> del REGISTRY["range"]
    """
    if not (isinstance(key, str) and re.fullmatch("[a-z][a-z0-9_]*", key)):
        raise InputError(f"A key has lower-case letters, digits and underscores, unlike {key!r}.")

    def declare(method: Declared) -> Declared:
        if not (isinstance(method, type) and issubclass(method, Method)):
            raise TypeError(f"{method!r} must be a subclass of ColumnMethod or TableMethod.")
        if get_annotations(method) and "__dataclass_fields__" not in vars(method):
            raise TypeError(f"{method.__name__} has options, so it needs @dataclass(frozen=True).")
        if repr(REGISTRY.get(key, method)) != repr(method):  # a notebook may define it again
            raise InputError(f"The key {key!r} belongs to {REGISTRY[key].__name__}. Use another.")
        method.key = key
        inherit(method, method.__mro__, signature(method).parameters)
        REGISTRY[key] = method
        return method

    return declare


def suited(method: Method, task: str) -> Method:
    """The method, checked against the task and fitted to it."""
    if task not in method.tasks:
        suitable = ", ".join(key for key, other in REGISTRY.items() if task in other.tasks)
        raise InputError(
            f"The task is {task}, which {method.key} cannot do. Use one of {suitable}; "
            "or state the task, if it was inferred wrongly."
        )
    return method.for_task(task)


def check_adjusts(method: Method, draws: Draws) -> None:
    """Refuse a method that would ignore the covariates."""
    if draws.design.covariates and not method.suits(draws):
        able = ", ".join(key for key, other in REGISTRY.items() if other.adjusts)
        raise InputError(
            f"{method.key} cannot adjust for covariates. Use one of {able}, or leave out adjust."
        )


def spelled(value: object) -> str:
    """An option's value as it is written after the equals sign."""
    if isinstance(value, tuple):
        return "+".join(f"({item})" if ":" in str(item) else str(item) for item in value)
    if callable(value):
        return name_of(value)
    return str(value).lower() if isinstance(value, bool) or value is None else str(value)
