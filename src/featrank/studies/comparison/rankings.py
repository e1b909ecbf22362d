"""Each ranker's best features on each training set."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace

import numpy as np

from featrank._order import best_first, mean_ranks
from featrank._resampling.draws import Draws
from featrank.measures import nogueira_curve
from featrank.methods._base import Method, Scores
from featrank.methods._engine import Engine
from featrank.methods._information.greedy import Greedy
from featrank.studies._job import Job
from featrank.studies.comparison.ledger import Ledger
from featrank.studies.comparison.splits import Splits

_TOP = np.dtype([("column", np.int64), ("rank", np.float64)])


@dataclass(frozen=True, eq=False)
class Rankings:
    # [ranker][training set]: the best columns in order, then any tied with the last, and their
    # ranks. None where the ranker failed.
    tops: list[list[np.ndarray | None]]
    seconds: np.ndarray  # a ranker
    errors: dict[str, str]  # by ranker: its first

    def stability(self, n_folds: int, n_features: int, sizes: Sequence[int]) -> np.ndarray:
        """Nogueira's stability between the outer training sets: (rankers, sizes)."""
        values = np.full((len(self.tops), len(sizes)), np.nan)
        for out, tops in zip(values, self.tops, strict=True):
            found = [top for top in tops[:n_folds] if top is not None]
            if len(found) > 1:
                ranks = np.empty((len(found), n_features))
                for row, top in zip(ranks, found, strict=True):
                    row[:], row[top["column"]] = (len(top) + 1 + n_features) / 2, top["rank"]
                out[:] = nogueira_curve(ranks, sizes).value
        return values


def rank_training_sets(
    job: Job, rankers: Mapping[str, Method], splits: Splits, size: int, once: bool, ledger: Ledger
) -> Rankings:
    """Rank down to `size` on every training set or, if `once`, on all rows for all of them."""
    count = 1 if once else len(splits.trains)
    seeds = job.rng("training sets").integers(2**31, size=count)
    # A ranker deals its own folds within the training rows.
    undealt = replace(job.draw, cv=None)
    with job.runner.stage("Ranking", count * len(rankers)) as advance:
        for t in range(count):
            draw = job.draw if once else undealt.varied(seeds[t : t + 1], copies=splits.trains[t])
            scored: dict[Method, tuple[Scores, float]] = {}
            for r, method in enumerate(rankers.values()):
                if f"ranking {r} {t}" not in ledger.entries:
                    top, seconds = _attempt(job.engine, method, draw, size, scored)
                    ledger.add({f"ranking {r} {t}": top, f"seconds {r} {t}": np.array(seconds)})
                advance()

    tops, seconds_taken, errors = [], [], {}
    for r, name in enumerate(rankers):
        found = [ledger.entries[f"ranking {r} {t}"] for t in range(count)]
        if failed := [top for top in found if top.dtype != _TOP]:
            errors[name] = str(failed[0])
        tops.append(
            [top if top.dtype == _TOP else None for top in found] * (len(splits.trains) // count)
        )
        # The median leaves out the first ranking's compiling and sorting.
        outer = range(min(count, splits.n_folds))
        seconds_taken.append(np.median([ledger.entries[f"seconds {r} {t}"] for t in outer]))
    return Rankings(tops, np.array(seconds_taken), errors)


def top_columns(engine: Engine, method: Method, draw: Draws, size: int) -> np.ndarray:
    return _top(engine, method, draw, size, {})[0]["column"][:size]


def error_text(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"


def _attempt(
    engine: Engine,
    method: Method,
    draw: Draws,
    size: int,
    scored: dict[Method, tuple[Scores, float]],
) -> tuple[np.ndarray, float]:
    try:
        return _top(engine, method, draw, size, scored)
    except CancelledError:
        raise
    except Exception as error:
        return np.array(error_text(error)), np.nan


def _top(
    engine: Engine,
    method: Method,
    draw: Draws,
    size: int,
    scored: dict[Method, tuple[Scores, float]],
) -> tuple[np.ndarray, float]:
    if isinstance(method, Greedy) and method.n is None:
        method = replace(method, n=size)
    scores, seconds = _timed(engine, method, draw, scored)
    ranks = mean_ranks(scores.merits[0])
    best = best_first(ranks, engine.table.names, size)
    tied = np.setdiff1d(np.flatnonzero(ranks == ranks[best[-1]]), best)
    top = np.empty(len(best) + len(tied), _TOP)
    top["column"] = np.concatenate([best, tied])
    top["rank"] = ranks[top["column"]]
    return top, seconds


def _timed(
    engine: Engine, method: Method, draw: Draws, scored: dict[Method, tuple[Scores, float]]
) -> tuple[Scores, float]:
    """The method's scores, and what it would take alone. An ensemble reuses its members'."""
    if method not in scored:
        parts = [_timed(engine, part, draw, scored) for part in method.parts()]
        start = time.perf_counter()
        if parts:
            scores = method.combine([part for part, _ in parts], draw, False)
        else:
            scores = engine.score([method], draw)[0]
        scored[method] = scores, time.perf_counter() - start + sum(taken for _, taken in parts)
    return scored[method]
