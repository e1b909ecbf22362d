"""Scoring many resamples, under the real labels and under shuffled ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from featrank._engine.job import Job
from featrank._engine.method import Scores
from featrank._options.studies import Resampling
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds
from featrank._resampling.resamples import resampled
from featrank._resampling.shuffles import Shuffler
from featrank.methods import Method

DrawSeries = Callable[[int, int], Draws]  # a run of draws, by start and stop


def real_series(job: Job, how: Resampling) -> DrawSeries:
    return partial(resampled, job.draw, how, int(job.rng("resamples").integers(2**31)))


def shuffled_series(job: Job, how: Resampling, each: int) -> DrawSeries:
    """`each` resamples under one shuffle of the labels, then as many under the next."""
    shuffler = Shuffler(job.draw)
    labels, rows = job.rng("shuffled resamples").integers(2**31, size=2).tolist()

    def series(start: int, stop: int) -> Draws:
        parts = []
        for number in range(start // each, -(-stop // each)):
            run = max(start, number * each), min(stop, (number + 1) * each)
            parts.append(resampled(shuffler.one(labels, number + 1), how, rows, *run))
        return joined(parts)

    return series


def joined(parts: Sequence[Draws]) -> Draws:
    cv = parts[0].cv
    if isinstance(cv, Folds):
        cv = Folds(*map(np.concatenate, zip(*(part.folds for part in parts), strict=True)))
    y, weights, seeds = (
        np.concatenate([getattr(part, name) for part in parts])
        for name in ("y", "weights", "seeds")
    )
    return replace(parts[0], y=y, weights=weights, seeds=seeds, cv=cv)


def scored(
    job: Job, methods: Sequence[Method], series: DrawSeries, count: int
) -> Iterator[tuple[slice, list[Scores]]]:
    """Each batch of the first `count` draws, with every method's scores."""
    batches = list(job.engine.batches(count, job.draw))
    if len(batches) == 1:  # the engine's own progress bar is then the finer one
        yield batches[0], job.engine.score(methods, series(0, count))
        return
    with job.runner.stage("Resampling", count) as advance:
        for batch in batches:
            yield batch, job.engine.score(methods, series(batch.start, batch.stop))
            advance(batch.stop - batch.start)


def check_memory(job: Job, n_resamples: int, bytes_each: int) -> None:
    """Refuse more resamples than there is room for, at `bytes_each` for each feature of each."""
    n_features = job.table.n_columns
    work = f"{n_resamples:,} resamples of {n_features:,} features"
    job.runner.memory.require(bytes_each * n_resamples * n_features, work, "Use fewer resamples.")


def labels_of(methods: Sequence[Method]) -> list[str]:
    """The methods' names, numbered where they are alike, as two lambdas would be."""
    names = list(map(str, methods))
    return [
        name if names.count(name) == 1 else f"{name} #{names[: i + 1].count(name)}"
        for i, name in enumerate(names)
    ]


def default_k(n_features: int) -> int:
    """30, or a third of the features, since a top that holds most of them cannot differ."""
    return int(np.clip(n_features // 3, 1, 30))
