"""The ways to cut a ranking. Each gives the columns kept, and says why in plain words."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featrank._data.copies import rearranged
from featrank._engine.engine import Engine
from featrank._engine.job import Job
from featrank._engine.method import Scores
from featrank._errors import InputError
from featrank._options.studies import Resampling
from featrank._order import best_first, mean_ranks
from featrank._text import counted
from featrank.measures import top_memberships
from featrank.methods import Method, as_method
from featrank.studies._permutation import PermutationTest, for_shuffling, matched_from
from featrank.studies._resampling import (
    DrawSeries,
    check_memory,
    real_series,
    scored,
    shuffled_series,
)

_CHECK_SHUFFLES = 3


@dataclass(frozen=True)
class Kept:
    mask: np.ndarray
    explanation: str
    figures: dict[str, Any] = field(default_factory=dict)  # further fields of a `Selection`
    settings: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # What came with the same sort: the method's scores, and an inspection with its facts.
    scores: Scores | None = None
    inspected: Any = None


def by_size(job: Job, ranks: np.ndarray, k: int) -> Kept:
    """The best `k` of finite rank. A second statistic settles a tie at the edge, then names do."""
    names = job.table.names
    eligible = int(np.isfinite(ranks).sum())
    if k >= eligible:
        return Kept(np.isfinite(ranks), f"There are no more than the {k:,} asked for.")
    explanation = f"They are the best {k:,}, whether or not they beat chance."
    edge = np.partition(ranks, k - 1)[k - 1]
    mask, tied = ranks < edge, np.flatnonzero(ranks == edge)
    places = k - int(mask.sum())
    if len(tied) == places:
        return Kept(ranks <= edge, explanation)
    second = as_method("anova", job.target.task)
    seconds = mean_ranks(job.take(tied).score(second).merits[0])
    chosen = best_first(seconds, [names[j] for j in tied], places)
    mask[tied[chosen]] = True
    last = seconds[chosen[-1]]
    by_name = ", and then by name" if (seconds <= last).sum() > places else ""
    note = (
        f"{len(tied):,} features tie for the last {counted(places, 'place')}. "
        f"The tie was settled by the F statistic{by_name}."
    )
    return Kept(mask, explanation, notes=(note,))


def by_threshold(scores: np.ndarray, threshold: float, scale: str) -> Kept:
    mask = scores >= matched_from(np.array(threshold))
    if mask.any():
        return Kept(mask, f"Each scores at least {threshold:g} ({scale}).")
    best = "" if np.isnan(scores).all() else f"; the best scores {np.nanmax(scores):.4g}"
    return Kept(mask, f"No feature scores {threshold:g} or more ({scale}){best}.")


def by_subset(method: Method, scores: Scores) -> Kept:
    assert scores.selected is not None
    mask = scores.selected[0]
    if not mask.any():
        return Kept(mask, f"{method} found no feature that tells anything of the target by itself.")
    return Kept(mask, f"They are the subset that {method} chose, with no test against chance.")


def by_probes(job: Job, method: Method, count: int) -> Kept:
    """The columns that beat every one of `count` shuffled copies of columns."""
    (job, shuffler, notes), rng = for_shuffling(job), job.rng("probes")
    names, n_columns = job.table.names, job.table.n_columns
    seed, (n_whole, n_left) = int(rng.integers(2**31)), divmod(count, n_columns)
    some = np.sort(rng.permutation(best_first(np.zeros(n_columns), names))[:n_left])
    mask = np.ones(n_columns, np.bool_)
    if method.per_column:  # shuffling a column or the labels is then the same, and this is quicker
        test = PermutationTest(job, method, shuffler)
        runs = [(job.engine, range(1, n_whole + 1))]
        if n_left:
            runs.append((job.engine.take(some), range(n_whole + 1, n_whole + 2)))
        best = max(m.max() for engine, run in runs for m in test.under_shuffles(engine, seed, run))
        mask = matched_from(test.observed) > best
    else:
        work, remedy = "The table with its probes", "Use a single-variable method, or another cut."
        job.runner.memory.require(48 * int(job.table.sizes().sum()), work, remedy)
        rounds = [np.arange(n_columns)] * n_whole + [some] * bool(n_left)
        with job.runner.stage("Probing", len(rounds)) as advance:
            for number, columns in enumerate(rounds, 1):
                rows = shuffler.sources(seed, number, number + 1)[0]
                mask &= _beat_probes(job, method, columns, rows)
                advance()
                if not mask.any():
                    break
    probes = f"all {count:,} probes" if count > 1 else "the probe"
    explanation = (
        f"Each beats {probes} (shuffled copies of the features). Of features with no link to the "
        f"target, about one in {count + 1:,} does so."
        if mask.any()
        else f"No feature beats {probes} (shuffled copies of the features)."
    )
    return Kept(mask, explanation, notes=(*notes,))


def _beat_probes(job: Job, method: Method, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Rank the table with probes beside it, as a method that sees features together needs."""
    names = job.table.names
    # Greedy methods give a tie to the shorter name, and a tie with a probe is no win.
    by_name = best_first(np.zeros(len(columns)), [names[j] for j in columns])
    probes = [f"\0{place}" for place in by_name.argsort()]
    padding = " " * max(map(len, probes))
    parts = [(None, np.arange(len(rows))), (columns, rows)]
    table = rearranged(job.table, parts, [padding + name for name in names] + probes)
    ranks = Engine(table, job.runner).score([method], job.draw)[0].ranks[0]
    return ranks[: len(names)] < ranks[len(names) :].min()


def by_frequency(job: Job, method: Method, least: float, k: int | None, n_resamples: int) -> Kept:
    """Stability selection: the columns in the top `k` of at least `least` of the half-samples."""
    resampling, n_columns = Resampling(n_resamples=n_resamples), job.table.n_columns
    if k is not None and k >= n_columns > 1:
        raise InputError(
            f"The top {k:,} of {n_columns:,} features is all of them in every resample. "
            f"Choose k from 1 to {n_columns - 1:,}."
        )
    check_memory(job, n_resamples, 128)
    if not method.subset:
        method = method.with_picks(k or _set_size(method, least, 0, n_columns))

    def answers(series: DrawSeries, count: int) -> np.ndarray:
        """(resamples, 2, columns): the merits, and the ranks or the subsets."""
        found = (each[0] for _, each in scored(job, [method], series, count))
        pairs: Any = ([s.merits, s.selected if method.subset else s.ranks] for s in found)
        return np.concatenate([np.stack(pair, 1) for pair in pairs])

    real = answers(real_series(job, resampling), n_resamples)
    shuffled = answers(shuffled_series(job, resampling, n_resamples), _CHECK_SHUFFLES * n_resamples)
    best_of_noise = np.median(np.fmax.reduce(shuffled[:, 0], axis=1))

    def frequencies(found: np.ndarray) -> tuple[int | None, np.ndarray]:
        merits, ranks = found.swapaxes(0, 1)
        if method.subset:
            return None, ranks.mean(axis=0)
        above = int(np.median((merits > best_of_noise).sum(axis=1)))
        size = k or _set_size(method, least, above, n_columns)
        if not size:
            return 0, np.zeros(n_columns)
        return size, top_memberships(ranks, size).mean(axis=0)

    size, frequency = frequencies(real)
    by_chance = [frequencies(found)[1] for found in np.split(shuffled, _CHECK_SHUFFLES)]
    mask, passed = _reach(frequency, least), _reach(np.array(by_chance), least).sum(axis=1).mean()
    where = (
        f"{'the subset' if size is None else f'the top {size:,}'} in at least {100 * least:g}% of "
        f"{n_resamples:,} half-samples"
    )
    if mask.any():
        explanation = f"Each is in {where}. With shuffled labels, {passed:.1f} pass on average."
    elif size == 0:
        explanation = "No feature outscores the best under shuffled labels in most half-samples."
    else:
        explanation = f"No feature is in {where}; the most frequent reaches {frequency.max():.0%}."
    settings = {"k": size, "n_resamples": n_resamples, "passed_when_shuffled": float(passed)}
    return Kept(mask, explanation, {"frequency": frequency}, settings)


def _set_size(method: Method, least: float, above: int, n_columns: int) -> int:
    """Room for the `above` features that usually outscore the best of noise, and a little more.

    By Meinshausen and Bühlmann's bound, q more places among m noise features let at most
    q² / ((2 least - 1) m) of them pass: here a quarter of one. A greedy method's scores cannot be
    set against noise, so it gets the places that let one pass.
    """
    share = max(2 * least - 1, 0.05)
    if method.greedy:
        return max(1, int(math.sqrt(share * n_columns)))
    return above + int(math.sqrt(share * (n_columns - above)) / 2)


def _reach(frequency: np.ndarray, least: float) -> np.ndarray:
    return frequency >= least - 1e-12
