"""How far a ranking can be trusted."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from featrank import _budgets as budgets
from featrank import measures
from featrank._engine.inputs import is_file, listed_covariates
from featrank._engine.job import Job, prepare, study
from featrank._errors import InputError, check_count, listing
from featrank._options import names_of
from featrank._options.reading import ReadOptions
from featrank._options.studies import Resampling
from featrank._resampling.folds import Folds
from featrank._resampling.shuffles import Shuffler
from featrank._text import counted
from featrank.measures._inputs import tie_sizes
from featrank.methods import Method, as_method
from featrank.methods._parse import as_methods
from featrank.results.stability import Stabilities, Stability
from featrank.studies._resampling import (
    DrawSeries,
    check_memory,
    default_k,
    joined,
    labels_of,
    real_series,
    scored,
    shuffled_series,
)

_FEWEST_SHUFFLES = 5


class _Outcomes(NamedTuple):
    """One method's answers, as (resamples, features or groups)."""

    ranks: np.ndarray
    subsets: np.ndarray | None


@study(Resampling)
def stability(  # noqa: PLR0913
    X: Any,
    y: Any = None,
    method: Any = "auto",
    *,
    k: int | None = None,
    n_resamples: int = 100,
    scheme: str = "subsample",
    fraction: float = 0.5,
    test: Sequence[Any] | None = None,
    by_group: bool = False,
    **options: Any,
) -> Any:
    """Rank many resamples of the rows, and measure how much the top `k` moves.

    The same is done on shuffled labels, to read the value against.

    Parameters
    ----------
    method : method or list of methods, default="auto"
        Anything that `rank` takes. Several are all run on the same resamples.
    k : int, optional
        The size of the top: 30, or a third of the features if that is less. A subset method's
        own subsets are compared instead.
    test : tuple, optional
        `(X_test, y_test)` compares the two tables and resamples neither. A third item gives the
        test table's own `groups`, `adjust` or `sample_weight` in a dict. A file is read with
        the same options.
    by_group : bool, default=False
        Count features that repeat each other as one.

    Returns
    -------
    Stability or Stabilities
        Nogueira's stability with a verdict, and each feature's frequency; or one for each
        method.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from featrank import stability
    >>> stability(*load_breast_cancer(return_X_y=True), "anova", k=10).verdict
    'stable'
    """
    several = isinstance(method, list | tuple)
    methods = as_methods(method if several else [method], options.get("metric"))
    resampling = Resampling(n_resamples=n_resamples, scheme=scheme, fraction=fraction)
    if test is not None and scheme != "subsample":
        raise InputError("A test table is compared as it is. Leave out the scheme.")
    job = prepare(X, y, options, keep_sorted=True)
    other = None if test is None else _test_job(job, test, options)
    results = stability_job(job, methods, k, resampling, other, by_group)
    if not several:
        return results[0]
    return Stabilities(
        results={result.method: result for result in results},
        settings=results[0].settings | {"method": [result.method for result in results]},
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
    )


def stability_job(
    job: Job,
    methods: Sequence[Method],
    k: int | None,
    resampling: Resampling,
    test: Job | None = None,
    by_group: bool = False,
) -> list[Stability]:
    """Each method's stability on a prepared job. Further resamples go to shuffled labels."""
    scheme, n_resamples = resampling.scheme, resampling.n_resamples
    group, notes = None, job.notes
    if by_group:
        from featrank.studies.audit.redundancy import redundancy_groups

        redundancy = redundancy_groups(job)
        group, notes = redundancy.group, notes + redundancy.notes
    k = _checked_k(k, job, group, methods)
    fitted = [as_method(method, job.target.task) for method in methods]
    fitted = [method if method.subset else method.with_picks(k) for method in fitted]
    if test is None:
        each = min(n_resamples, 2 * int(np.clip(n_resamples // 20, 2, 5)))
        n_shuffles = int(np.clip(n_resamples // each, _FEWEST_SHUFFLES, 20))
        if job.table.n_columns > budgets.STEADY_NOISE_COLUMNS:
            each = min(each, 4)
        real = [(job, real_series(job, resampling))]
        shuffled = [(job, shuffled_series(job, resampling, each))]
    else:
        scheme, n_resamples, each, n_shuffles = "train_test", 2, 2, _FEWEST_SHUFFLES
        real = [(job, _whole(job, "train", 0)), (test, _whole(test, "test", 0))]
        shuffled = [(job, _whole(job, "train", 1)), (test, _whole(test, "test", 1))]

    check_memory(job, max(n_resamples, each * n_shuffles), 30 + 9 * len(methods))
    paired = scheme in ("halves", "train_test")
    outcomes = _outcomes(real, fitted, n_resamples, group)
    figures = [_figures(outcomes.pop(0), k, paired, group) for _ in methods]
    outcomes = _outcomes(shuffled, fitted, each * n_shuffles, group)
    settings = {"scheme": scheme, "n_resamples": n_resamples, "n_shuffles": n_shuffles}
    if scheme == "subsample":
        settings["fraction"] = float(resampling.fraction)
    results = []
    for label, method, own in zip(labels_of(methods), fitted, figures, strict=True):
        baseline, curve = _baseline(outcomes.pop(0), each, k, own["curve"]["k"], paired)
        own["curve"]["shuffled"] = curve
        size = None if method.subset else k
        results.append(
            Stability(
                method=label,
                scheme=scheme,
                n_resamples=n_resamples,
                k=size,
                names=job.table.names,
                group=group,
                settings={"method": label, **job.settings, **settings, "k": size},
                notes=notes,
                **own,
                **baseline,
            )
        )
    return results


def _checked_k(k: Any, job: Job, group: np.ndarray | None, methods: Sequence[Method]) -> int:
    count = job.table.n_columns if group is None else int(group.max()) + 1
    things = counted(count, "feature" if group is None else "redundancy group")
    if count < 2:
        raise InputError(f"With {things} there is no ranking whose stability could be measured.")
    if k is None or all(method.subset for method in methods):
        return default_k(count)
    check_count("k", k)
    if k >= count:
        raise InputError(
            f"The top {k:,} of {things} is all of them in every resample. "
            f"Choose k from 1 to {count - 1:,}."
        )
    return int(k)


def _test_job(job: Job, test: Sequence[Any], options: dict[str, Any]) -> Job:
    """The test table, with its columns in the order of the training table's."""
    if not isinstance(test, list | tuple) or len(test) not in (2, 3):
        raise InputError("test must be a pair: (X_test, y_test).")
    own = dict(test[2]) if len(test) == 3 else {}
    if isinstance(job.draw.cv, Folds) and not hasattr(options.get("cv"), "split"):
        raise InputError(
            "Index pairs fit only one table. With test, give cv as a number or a splitter."
        )
    # A second file is read as the first was, and has its own rows of any column that was named.
    by_row = [
        name
        for name in ("groups", "adjust", "sample_weight")
        if not all(isinstance(part, str) for part in listed_covariates(options.get(name)))
    ]
    reading = ("target",) if is_file(test[0]) else set(names_of(ReadOptions)) - {"adjust"}
    dropped = {*by_row, *reading}
    shared = {name: value for name, value in options.items() if name not in dropped}
    shared |= {"task": job.target.task, "random_state": job.seed}
    other = prepare(test[0], test[1], shared | own, keep_sorted=True)
    if job.draw.groups is not None and other.draw.groups is None:
        raise InputError("The test rows need groups too: test=(X_test, y_test, {'groups': ...}).")
    if job.draw.design.covariates and not other.draw.design.covariates:
        raise InputError(
            "The test rows need covariates too: test=(X_test, y_test, {'adjust': ...})."
        )
    names, place = job.table.names, {name: j for j, name in enumerate(other.table.names)}
    if unshared := place.keys() ^ set(names):
        raise InputError(
            f"The training and test tables must have the same features, but only one has "
            f"{listing(sorted(unshared))}."
        )
    if names != other.table.names:
        other = other.take(np.array([place[n] for n in names]), keep_sorted=True)
    if (differ := np.flatnonzero(job.table.categorical != other.table.categorical)).size:
        raise InputError(
            f"{listing(names[j] for j in differ)}: numbers in one of the training and test "
            "tables, categories in the other. Give a column the same kind in both."
        )
    return other


def _whole(job: Job, purpose: str, first: int) -> DrawSeries:
    """All the rows, under shuffle `first` and those after it. Shuffle 0 is the real labels."""
    shuffler, seed = Shuffler(job.draw), int(job.rng(purpose).integers(2**31))
    return lambda start, stop: joined([shuffler.one(seed, first + i) for i in range(start, stop)])


def _outcomes(
    sources: Sequence[tuple[Job, DrawSeries]],
    methods: Sequence[Method],
    count: int,
    group: np.ndarray | None,
) -> list[_Outcomes]:
    """`count` answers of each method, taken from the sources in turn."""
    shape = (count, sources[0][0].table.n_columns if group is None else group.max() + 1)
    outcomes = [
        _Outcomes(np.empty(shape), np.empty(shape, np.bool_) if method.subset else None)
        for method in methods
    ]
    for turn, (job, series) in enumerate(sources):
        rows = np.arange(turn, count, len(sources))
        for batch, answers in scored(job, methods, series, len(rows)):
            for scores, outcome in zip(answers, outcomes, strict=True):
                ranks = scores.ranks
                if group is not None:
                    ranks = measures.mean_ranks(_best_of(group, -ranks))
                outcome.ranks[rows[batch]] = ranks
                if outcome.subsets is not None:
                    outcome.subsets[rows[batch]] = _best_of(group, scores.selected)
    return outcomes


def _best_of(group: np.ndarray | None, merits: Any) -> np.ndarray:
    """Each group's largest value, for each draw."""
    if group is None:
        return merits
    order = group.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(group[order], prepend=-1))
    return np.fmax.reduceat(merits[:, order], starts, axis=1)


def _sets(outcomes: _Outcomes, k: int, rows: slice = slice(None)) -> np.ndarray:
    if outcomes.subsets is not None:
        return outcomes.subsets[rows]
    return measures.top_memberships(outcomes.ranks[rows], k)


def _figures(outcomes: _Outcomes, k: int, paired: bool, group: np.ndarray | None) -> dict[str, Any]:
    """The fields of a `Stability` that come from the real labels."""
    ranks, sets = outcomes.ranks, _sets(outcomes, k)
    figures: dict[str, Any] = {
        "nogueira": measures.nogueira(sets, paired=paired),
        "nogueira_interval": measures.nogueira_interval(sets, paired=paired),
        "mean_size": float(sets.sum() / len(sets)),
        "s_r": measures.s_r(ranks, paired=paired),
    }
    frequency = sets.mean(axis=0)
    del sets
    ks = np.unique(np.r_[np.geomspace(1, ranks.shape[1] - 1, 30).round(), k].astype(int))
    curve = measures.nogueira_curve(ranks, ks, paired=paired)
    figures["curve"] = pd.DataFrame(dict(zip(("k", "nogueira", "low", "high"), curve, strict=True)))

    tied = tie_sizes(ranks)
    mean_rank = ranks.mean(axis=0)
    each = {
        "frequency": frequency,
        "rank_interval": _rank_interval(ranks, tied),
        "mean_rank": mean_rank,
        "ranks": measures.mean_ranks(-mean_rank),
    }
    figures["tied_share"] = float((tied > 1).mean())
    return figures | {
        name: cells if group is None else cells[group] for name, cells in each.items()
    }


def _rank_interval(ranks: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """A feature in a tie could be anywhere in it, so its interval takes in the whole tie."""
    ends, tail = np.empty((ranks.shape[1], 2)), int(0.025 * len(ranks))
    for start in range(0, len(ends), 1024):
        span = slice(start, start + 1024)
        middle, reach = ranks[:, span], (tied[:, span] - 1) / 2
        ends[span, 0] = np.sort(middle - reach, axis=0)[tail]
        ends[span, 1] = np.sort(middle + reach, axis=0)[-1 - tail]
    return ends


def _baseline(
    outcomes: _Outcomes, each: int, k: int, ks: Any, paired: bool
) -> tuple[dict[str, Any], np.ndarray]:
    """The fields that come from shuffled labels, and the curve. Only like labels are compared."""
    from scipy.special import stdtrit

    runs = [slice(start, start + each) for start in range(0, len(outcomes.ranks), each)]
    # A method that chooses nothing from noise shows no false stability.
    values = np.nan_to_num([measures.nogueira(_sets(outcomes, k, r), paired=paired) for r in runs])
    n = len(values)
    limit = values.mean() + stdtrit(n - 1, 0.95) * values.std(ddof=1) * math.sqrt(1 + 1 / n)
    rankings = [outcomes.ranks[run] for run in runs]
    curves = [measures.nogueira_curve(ranks, ks, paired=paired).value for ranks in rankings]
    figures = {
        "shuffled": float(values.mean()),
        "shuffled_limit": float(np.clip(limit, 1e-9, 1)),
        "shuffled_s_r": float(np.mean([measures.s_r(ranks, paired=paired) for ranks in rankings])),
    }
    return figures, np.mean(curves, axis=0)
