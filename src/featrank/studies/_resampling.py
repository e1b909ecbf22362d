"""Scoring many resamples, under the real labels and under shuffled ones."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from featrank._errors import InputError, check_choice, check_count
from featrank._resampling.draws import Draws
from featrank._resampling.folds import Folds
from featrank._resampling.resamples import SCHEMES, resampled
from featrank._resampling.shuffles import Shuffler
from featrank.methods import Method, as_method
from featrank.methods._base import Scores
from featrank.methods._information.greedy import USUAL_PICKS, Greedy
from featrank.studies._job import Job

MOST_RESAMPLES = 10_000
Series = Callable[[int, int], Draws]  # a run of draws, by start and stop


@dataclass(frozen=True)
class Resampling:
    """How to resample. `fraction` is the share of the rows in a subsample."""

    scheme: str = "subsample"
    n_resamples: int = 100
    fraction: float = 0.5

    def __post_init__(self) -> None:
        check_choice("scheme", self.scheme, SCHEMES)
        check_count("n_resamples", self.n_resamples, least=2, most=MOST_RESAMPLES)
        check_share("fraction", self.fraction)
        if self.scheme == "halves" and self.n_resamples % 2:
            raise InputError("Halves come in pairs, so n_resamples must be even.")

    def real(self, job: Job) -> Series:
        seed = int(job.rng("resamples").integers(2**31))
        return lambda start, stop: resampled(
            job.draw, self.scheme, self.fraction, seed, start, stop
        )

    def shuffled(self, job: Job, each: int) -> Series:
        """`each` resamples under one shuffle of the labels, then as many under the next."""
        shuffler = Shuffler(job.draw)
        labels, rows = job.rng("shuffled resamples").integers(2**31, size=2).tolist()

        def series(start: int, stop: int) -> Draws:
            parts = []
            for number in range(start // each, -(-stop // each)):
                run = max(start, number * each), min(stop, (number + 1) * each)
                draw = shuffler.one(labels, number + 1)
                parts.append(resampled(draw, self.scheme, self.fraction, rows, *run))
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
    job: Job, methods: Sequence[Method], series: Series, count: int
) -> Iterator[tuple[slice, list[Scores]]]:
    """Each batch of the first `count` draws, with every method's scores."""
    batches = list(job.engine.batches(count))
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


def with_picks(method: Method, k: int) -> Method:
    """The method, set to make at least `k` picks if it is a greedy one."""
    if isinstance(method, Greedy) and k > (method.n or USUAL_PICKS):
        return replace(method, n=k)
    return method


def as_methods(given: Any) -> list[Method]:
    """A list of distinct methods."""
    methods = [as_method(one) for one in given]
    if not methods:
        raise InputError("The list of methods is empty.")
    for i, method in enumerate(methods):
        if method in methods[:i]:
            raise InputError(f"The method {method} is listed twice. Give each once.")
    return methods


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


def check_share(option: str, value: object, *, whole: bool = False) -> None:
    """Refuse a `value` that is not a number above 0 and below 1, or up to 1 if `whole`."""
    share = float(value) if isinstance(value, Real) and not isinstance(value, bool) else -1
    if not (0 < share < 1 or (whole and share == 1)):
        top = "at most 1" if whole else "below 1"
        raise InputError(f"{option} must be a number above 0 and {top}, not {value!r}.")
