"""How alike several methods rank one table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from featrank import measures
from featrank._errors import InputError, check_count
from featrank._order import best_first
from featrank.measures._inputs import tie_sizes
from featrank.methods import REGISTRY, Method, as_method
from featrank.results.agreement import Agreement
from featrank.studies._job import Job, Options, prepare
from featrank.studies._resampling import as_methods, default_k, labels_of, with_picks

if TYPE_CHECKING:
    import pandas as pd

_USUAL = ("lr", "nb", "knn", "adaboost", "rf", "anova", "info_gain")


def agreement(
    X: Any, y: Any, methods: Any = None, *, k: int | None = None, **options: Unpack[Options]
) -> Agreement:
    """Rank the table with each of `methods`, on the same folds, and compare every pair.

    Gives Spearman's correlation, and the shares of the top and of the bottom `k` in common. `k` is
    30 by default, or a third of the features if that is less. Tied features share their places.
    By default the methods are the quick single-variable ones that suit the target.

    >>> from sklearn.datasets import load_wine
    >>> agreement(*load_wine(return_X_y=True), ["anova", "info_gain"], k=4).top.shape
    (2, 2)
    """
    if methods is not None and (not isinstance(methods, list | tuple) or len(methods) < 2):
        raise InputError("Agreement needs a list of two or more methods, such as ['nb', 'knn'].")
    chosen = None if methods is None else as_methods(methods)
    return agreement_job(prepare(X, y, options), chosen, k)


def agreement_job(
    job: Job, methods: Sequence[Method] | None = None, k: int | None = None
) -> Agreement:
    """The agreement on all rows of a prepared job."""
    import pandas as pd

    task, names, notes = job.target.task, job.table.names, list(job.notes)
    if methods is None:
        methods = [REGISTRY[key]() for key in _USUAL if task in REGISTRY[key].tasks]
    if k is None:
        k = default_k(len(names))
    check_count("k", k)
    if k >= len(names):
        k = len(names)
        notes.append(f"The top and bottom {k:,} hold every feature. A smaller k would say more.")
    fitted = [with_picks(as_method(method, task), k) for method in methods]
    answers = job.engine.score(fitted, job.draw)
    ranks = measures.mean_ranks([scores.merits[0] for scores in answers])
    labels = labels_of(methods)
    for label, tie in zip(labels, tie_sizes(ranks).max(axis=1), strict=True):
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
        settings={"methods": labels, **job.settings, "k": int(k)},
        notes=tuple(notes),
    )


def _disagreements(ranks: np.ndarray, k: int, labels: list[str], names: list[str]) -> pd.DataFrame:
    import pandas as pd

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
