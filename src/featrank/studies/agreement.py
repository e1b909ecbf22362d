"""How alike several methods rank one table."""

from typing import Any

import numpy as np
import pandas as pd

from featrank import measures
from featrank._engine.job import Job, prepare, study
from featrank._errors import InputError, check_count
from featrank._order import best_first
from featrank.measures._inputs import tie_sizes
from featrank.methods import REGISTRY, Method, as_method
from featrank.methods._parse import as_methods
from featrank.results.agreement import Agreement
from featrank.studies._resampling import default_k, labels_of

_USUAL = ("lr", "nb", "knn", "adaboost", "rf", "anova", "info_gain")


@study()
def agreement(
    X: Any, y: Any = None, methods: Any = None, *, k: int | None = None, **options: Any
) -> Agreement:
    """Rank the table with each of `methods`, on the same folds, and compare every pair.

    Parameters
    ----------
    methods : list, optional
        Two or more of anything that `rank` takes as a method. By default, the quick
        single-variable ones that suit the target.
    k : int, optional
        The size of the top and of the bottom: 30, or a third of the features if that is less.
        Tied features share their places.

    Returns
    -------
    Agreement
        Spearman's correlation of each pair, and the shares of their top and bottom in common.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featrank import agreement
    >>> agreement(*load_wine(return_X_y=True), ["anova", "info_gain"], k=4).top.shape
    (2, 2)
    """
    if methods is not None and (not isinstance(methods, list | tuple) or len(methods) < 2):
        raise InputError("Agreement needs a list of two or more methods, such as ['nb', 'knn'].")
    job = prepare(X, y, options)
    keys = ("auto", "anova") if job.draw.design.covariates else _USUAL
    usual = (key for key in keys if REGISTRY[key]().suits(job.draw))
    chosen = as_methods(methods or usual, job.metric)
    return agreement_job(job, dict(zip(labels_of(chosen), chosen, strict=True)), k)


def agreement_job(job: Job, methods: dict[str, Method], k: int | None = None) -> Agreement:
    """The agreement of some methods, by label, on all rows of a prepared job."""
    task, names, notes = job.target.task, job.table.names, list(job.notes)
    if k is None:
        k = default_k(len(names))
    check_count("k", k)
    if k >= len(names):
        k = len(names)
        notes.append(f"The top and bottom {k:,} hold every feature. A smaller k would say more.")
    fitted = [as_method(method, task).with_picks(k) for method in methods.values()]
    answers = job.engine.score(fitted, job.draw)
    ranks = np.array([scores.ranks[0] for scores in answers])
    labels, in_full = list(methods), labels_of(list(methods.values()))
    for label, tie in zip(in_full, tie_sizes(ranks).max(axis=1), strict=True):
        if tie > max(len(names) / 2, 1):
            notes.append(
                f"{label} ties {tie:,} of the {len(names):,} features, which holds down its "
                "agreement with any method."
            )

    def matrix(measure: str, **settings: int) -> pd.DataFrame:
        cells = measures.pairwise(measure, ranks, **settings)
        # A method agrees with itself, however its ties might be broken.
        np.fill_diagonal(cells, np.where(np.isnan(cells.diagonal()), np.nan, 1.0))
        return pd.DataFrame(cells, labels, labels)

    return Agreement(
        methods=labels,
        names=names,
        k=int(k),
        scores=np.array([scores.values[0] for scores in answers]),
        ranks=ranks,
        spearman=matrix("spearman"),
        top=matrix("top_overlap", k=k),
        bottom=matrix("bottom_overlap", k=k),
        disagreements=_disagreements(ranks, k, labels, names),
        settings={"methods": in_full, **job.settings, "k": int(k)},
        notes=tuple(notes),
    )


def _disagreements(ranks: np.ndarray, k: int, labels: list[str], names: list[str]) -> pd.DataFrame:
    disputed = np.flatnonzero((ranks.min(axis=0) <= k) & (ranks.max(axis=0) > k))
    gaps = np.ptp(ranks[:, disputed], axis=0)
    order = best_first(-gaps, [names[j] for j in disputed])
    disputed = disputed[order]
    return pd.DataFrame(
        {
            "feature": [names[j] for j in disputed],
            "gap": gaps[order],
            "favoured_by": [labels[i] for i in ranks[:, disputed].argmin(axis=0)],
            **dict(zip(labels, ranks[:, disputed], strict=True)),
        }
    )
