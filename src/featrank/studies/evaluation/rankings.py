"""Each ranker's best features on each training set."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass

import numpy as np

from featrank._engine.engine import Engine
from featrank._engine.job import Job
from featrank._engine.method import Scores
from featrank._errors import error_text
from featrank._order import best_first
from featrank._resampling.draws import Draws
from featrank.measures import nogueira_curve
from featrank.methods._base import Method
from featrank.studies.evaluation.checkpoint import Checkpoint

_TOP = np.dtype([("column", np.int64), ("rank", np.float64)])


@dataclass(frozen=True, eq=False)
class Rankings:
    # [ranker][training set]: the best columns in order, then any tied with the last, and their
    # ranks. None where the ranker failed.
    tops: list[list[np.ndarray | None]]
    seconds: np.ndarray  # (rankers, training sets)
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


def rank_in_draws(
    job: Job,
    rankers: Mapping[str, Method],
    draws: Sequence[Callable[[], Draws]],
    size: int,
    checkpoint: Checkpoint,
) -> Rankings:
    """Rank down to `size` under each of some single draws, which are made one at a time."""
    with job.runner.stage("Ranking", len(draws) * len(rankers)) as advance:
        for t, draw in enumerate(make() for make in draws):
            scored: dict[Method, tuple[Scores, float]] = {}
            for r, method in enumerate(rankers.values()):
                if f"ranking {r} {t}" not in checkpoint.entries:
                    try:
                        top, seconds = _top(job.engine, method, draw, size, scored)
                    except CancelledError:
                        raise
                    except Exception as error:
                        top, seconds = np.array(error_text(error)), np.nan
                    checkpoint.add({f"ranking {r} {t}": top, f"seconds {r} {t}": np.array(seconds)})
                advance()

    rankings = Rankings([], np.empty((len(rankers), len(draws))), {})
    for r, name in enumerate(rankers):
        found = [checkpoint.entries[f"ranking {r} {t}"] for t in range(len(draws))]
        if failed := [top for top in found if top.dtype != _TOP]:
            rankings.errors[name] = str(failed[0])
        rankings.tops.append([top if top.dtype == _TOP else None for top in found])
        rankings.seconds[r] = [checkpoint.entries[f"seconds {r} {t}"] for t in range(len(draws))]
    return rankings


def top_columns(job: Job, method: Method, size: int) -> np.ndarray:
    """The best columns on all rows."""
    return _top(job.engine, method, job.draw, size, {})[0]["column"][:size]


def _top(
    engine: Engine,
    method: Method,
    draw: Draws,
    size: int,
    scored: dict[Method, tuple[Scores, float]],
) -> tuple[np.ndarray, float]:
    scores, seconds = _timed(engine, method.with_picks(size, no_more=True), draw, scored)
    ranks = scores.ranks[0]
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
