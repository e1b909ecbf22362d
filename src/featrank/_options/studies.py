"""The options that every study takes, and those of cuts, resamples and comparisons."""

import math
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from featrank import _budgets as budgets
from featrank._errors import InputError, check_choice, check_count, check_share
from featrank._options import flag, names_of

_CUTS = ("min_frequency", "min_gain", "k", "fraction", "threshold", "probes", "fdr", "fwer")


@dataclass(kw_only=True, eq=False)
class FitOptions:
    """The options of a study that an estimator has as parameters.

    Parameters
    ----------
    cv : int, splitter or list of (train, test) index pairs, optional
        Cross-validation folds, 5 by default.
        A number gives stratified, shuffled folds. Any scikit-learn splitter works too.
    metric : str or scorer, optional
        What cross-validation measures, such as average_precision. By default auc, or r2.
        "balanced_accuracy" and "pooled_auc" are compiled too. Any scikit-learn scorer, or its name,
        works on a slower path. Larger must be better.
    random_state : int, Generator or None, default=0
        The seed of all randomness.
        None draws one, which the result records.
    n_jobs : int, optional
        Threads, all cores by default.
        Results do not depend on it.
    memory_limit : int or str, optional
        The memory that the study may add, such as 1GB. Large files are read in blocks.
    """

    cv: Any = flag(None, int, "FOLDS")
    metric: Any = flag(None, str, "NAME")
    random_state: Any = flag(0, int, "N", "--seed")
    n_jobs: int | None = flag(None, int, "N", "--jobs", "-j")
    memory_limit: float | str | None = flag(None, str, "SIZE")


def fit_options(estimator: FitOptions, **more: Any) -> dict[str, Any]:
    """The options of the study that an estimator runs."""
    own = {name: getattr(estimator, name) for name in names_of(FitOptions)}
    return {**own, **more, "progress": False}


@dataclass(kw_only=True, eq=False)
class DesignOptions:
    """How the data came about. No study ignores any of it.

    Parameters
    ----------
    groups : array-like or str, optional
        A label for each row, or the name of a column. Rows that share one belong together, as
        pairs, a donor's cells or a customer's months do. Tests allow for that, and no split parts
        them.
    adjust : array-like, table, str or list of str, optional
        Covariates, or the names of their columns. Scores and tests are of what a feature says
        beyond them. Rows that lack one are left out.
    counts : bool, optional
        The cells are sequencing counts: correct for depth, and work on a log scale.
        A table that is evidently such counts is refused until this is True or False.
    positive : label, optional
        The class that directions and charts speak of.
    """

    groups: Any = None
    adjust: Any = None
    counts: bool | None = flag(None, bool | None, None, "--counts/--no-counts")
    positive: Any = flag(None, str, "CLASS")


@dataclass(kw_only=True, eq=False)
class StudyOptions(FitOptions, DesignOptions):
    """The options of every study.

    Parameters
    ----------
    X : table or path
        A NumPy array, a pandas, polars or Arrow table, a sparse matrix or an AnnData. It is never
        modified. It may also be any file that `featrank.read` reads, with the other parameters.
    y : array-like or str
        The target: a class or a number for each row. It may be the name of a column of `X` or of an
        AnnData's `obs`, and so may `sample_weight`. A named column is not a feature.
    method : str, Method, estimator or function, default="auto"
        A key such as "knn" or "knn:k=7", an object from `featrank.methods`, a scikit-learn
        estimator to fit on one column at a time, or a function `(X, y) -> scores`.
    task : str, optional
        classification or regression. By default, inferred from the target.
    sample_weight : array-like or str, optional
        A weight for each row. Only the proportions matter, and 0 leaves a row out.
    progress : bool, optional
        Whether to show a progress bar. By default one shows in terminals and notebooks.
    client : dask.distributed.Client or str, optional
        Run on the Dask cluster at this address.
        Its workers take the place of the threads.
    """

    task: str | None = flag(None, str, "KIND")
    sample_weight: Any = None
    progress: bool | None = None
    client: Any = flag(None, str, "ADDRESS", "--scheduler")


@dataclass(kw_only=True, eq=False)
class Cut:
    """Where to cut a ranking. `Selector` inherits the fields, so nothing is checked at once.

    Parameters
    ----------
    k : int or "auto", optional
        Keep this many of the best, or with auto the fewest that predict as well.
        That is the fewest whose score is within a standard error of the best.
    fraction : float, optional
        Keep the best features, up to this share of them.
    threshold : float, optional
        Keep those that score at least this.
    min_frequency : float, optional
        Keep those that are in the top k of this share of the half-samples.
        Left out, `k` is chosen so that noise rarely passes.
    probes : int or True, optional
        Keep those that beat this many shuffled copies of features.
        True is 20 for each feature.
    fdr : float, optional
        The false discovery rate: 0.05 if no cut is given.
    fwer : float, optional
        The chance of any false discovery.
    min_gain : float, optional
        Stop when one more feature would improve the prediction by less than this.
    one_per_group : bool, default=False
        Of features that repeat each other, keep only the best.
    n_resamples : int, default=100
        How many half-samples a frequency is counted in.
    max_permutations : int, optional
        A limit on the shuffles of a permutation test, which stays valid and may find less.
        auto, anova and lr need none.
    """

    k: int | str | None = flag(None, str, "N", "--k", "-k")
    fraction: float | None = flag(None, float, "SHARE")
    threshold: float | None = flag(None, float, "SCORE")
    min_frequency: float | None = flag(None, float, "SHARE")
    probes: int | bool | None = flag(None, int, "N")
    fdr: float | None = flag(None, float, "RATE")
    fwer: float | None = flag(None, float, "RATE")
    min_gain: float | None = flag(None, float, "GAIN")
    one_per_group: bool = flag(False, bool)
    n_resamples: int = flag(100, int, "N", "--resamples", "--n-resamples")
    max_permutations: int | None = flag(None, int, "N")


def checked_cut(cut: Cut) -> str | None:
    """Which cut was asked for, if any: its option, or "auto" for that `k`."""
    values = {name: getattr(cut, name) for name in _CUTS}
    given = [name for name, value in values.items() if value is not None and value is not False]
    automatic = isinstance(cut.k, str) and cut.k == "auto"
    if len(given) > 1 and given != ["min_gain" if automatic else "min_frequency", "k"]:
        raise InputError(f"Give one cut, not {' and '.join(given)}.")
    for name, value in ((name, values[name]) for name in given):
        if name in ("fraction", "min_frequency", "fdr", "fwer"):
            check_share(name, value, whole=name in ("fraction", "min_frequency"))
        elif name in ("threshold", "min_gain"):
            if not (isinstance(value, Real) and math.isfinite(value)):
                raise InputError(f"{name} must be a number, not {value!r}.")
        elif name == "k" and not automatic:
            check_count("k, unless it is 'auto',", value)
        elif name == "probes" and value is not True:
            check_count("probes, unless it is True,", value)
    if cut.max_permutations is not None:
        check_count("max_permutations", cut.max_permutations)
    Resampling(n_resamples=cut.n_resamples)
    return "auto" if automatic and given == ["k"] else next(iter(given), None)


@dataclass(kw_only=True)
class Resampling:
    """How to resample the rows.

    Parameters
    ----------
    n_resamples : int, default=100
        How many resamples.
    scheme : str, default="subsample"
        subsample, bootstrap or halves.
        Halves are disjoint, and each is compared with its other half.
    fraction : float, default=0.5
        The share of the rows in each subsample.
    """

    n_resamples: int = flag(100, int, "N", "--resamples", "--n-resamples")
    scheme: str = flag("subsample", str, "NAME")
    fraction: float = flag(0.5, float, "SHARE")

    def __post_init__(self) -> None:
        check_choice("scheme", self.scheme, ("subsample", "bootstrap", "halves"))
        check_count("n_resamples", self.n_resamples, least=2, most=budgets.MOST_RESAMPLES)
        check_share("fraction", self.fraction)
        if self.scheme == "halves" and self.n_resamples % 2:
            raise InputError("Halves come in pairs, so n_resamples must be even.")


@dataclass(kw_only=True)
class CompareOptions:
    """What to compare, and how.

    Parameters
    ----------
    rankers : method, list or dict, optional
        The methods that rank, such as nb,knn:k=7,mrmr. By default they suit the table.
        A dict gives them names.
    learners : str, estimator, list or dict, optional
        The models: lr, nb, knn, adaboost, rf, svm, mlp or c45, with settings as in rf:trees=50.
        Values joined by a plus sign are searched, as in knn:k=3+9.
        Any scikit-learn estimator works too, and a dict gives them names.
    sizes : int or list of int, optional
        How many top features to try. By default, nine sizes up to 30.
    grid : dict, optional
        Settings to search along with the features, by learner: `{"knn": {"k": [3, 9]}}`.
    protocol : str, optional
        nested (the default) ranks inside each training fold; rank_once is optimistic.
        rank_once ranks on all rows and chooses in hindsight, as Fakhraei et al. do.
    preset : str, optional
        paper takes Fakhraei et al.'s rankers, learners, sizes and protocol as the defaults.
    baselines : bool, "all" or "random", default=True
        Also score all features, and random ones.
    max_rows : int, "auto" or None, default="auto"
        Run on a sample of this many rows. By default 5,000, or all if learners are named.
        None uses all rows.
    checkpoint : path, optional
        Keep finished work in this file, and go on from it if the study was cut short.
    """

    rankers: Any = flag(None, list[str], "METHOD", "--method", "-m")
    learners: Any = flag(None, list[str], "LEARNER", "--learner", "-l")
    sizes: Any = flag(None, list[str], "1-10,20")
    grid: Any = None
    protocol: str | None = flag(None, str, "NAME")
    preset: str | None = flag(None, str, "NAME")
    baselines: Any = flag(True, bool, None, "--baselines/--no-baselines")
    max_rows: Any = flag("auto", int, "N|0")
    checkpoint: Any = flag(None, Path, "PATH")
