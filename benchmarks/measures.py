"""The measures' speed. With `coverage`, how often Nogueira's interval holds the true value."""

from __future__ import annotations

import sys

import numpy as np
from _harness import faster, seconds, show, within
from scipy import stats

from featrank import measures

POOL, TRIALS, RESAMPLES = 5000, 2000, (5, 10, 30, 100)


def rows():
    scores = np.random.default_rng(0).standard_normal((100, 50_000))
    ranks = measures.mean_ranks(scores)
    members = measures.top_memberships(ranks, 30)
    sort = seconds(lambda: np.argsort(scores))
    for name, work in {
        "Top-30 memberships": lambda: measures.top_memberships(ranks, 30),
        "Nogueira's interval": lambda: measures.nogueira_interval(members),
        "Nogueira's curve, 30 sizes": lambda: measures.nogueira_curve(ranks),
        "Mean S_R": lambda: measures.s_r(ranks),
    }.items():
        yield within(f"{name}, 100 x 50,000", seconds(work), "sorting the scores", sort)
    yield faster(
        "Mean Spearman, 100 x 50,000",
        seconds(lambda: measures.spearman(ranks)),
        "`scipy.stats.spearmanr`",
        seconds(lambda: stats.spearmanr(ranks, axis=1)),
    )


def pools(rng):
    """Populations of subsets, as memberships."""

    def noisy(n_features, signals):
        scores = rng.standard_normal((POOL, n_features))
        scores[:, : len(signals)] += signals
        return scores

    def top(scores, k):
        return measures.top_memberships(measures.mean_ranks(scores), k)

    yield "Noise, top 20 of 200", top(noisy(200, []), 20)
    yield "Noise, top 3 of 1,000", top(noisy(1000, []), 3)
    yield "Faint signals, top 10 of 500", top(noisy(500, np.linspace(0, 1.5, 20)), 10)
    yield "Graded signals, top 20 of 500", top(noisy(500, np.linspace(0, 4, 40)), 20)
    yield "Clear signals, top 5 of 100", top(noisy(100, [5.5] * 5), 5)
    yield "One leader, top 1 of 50", top(noisy(50, [3.5]), 1)
    yield "Tied scores, top 10 of 100", top((noisy(100, [3] * 8) / 2).round(), 10)
    yield "Unequal sizes, of 200", 1.0 * (noisy(200, [3] * 10) > rng.normal(2.3, 0.3, (POOL, 1)))


def asymptotic_interval(members):
    """The published 95% interval: a normal quantile and the variance of the influence values."""
    m, rates, sizes = members.shape[1], members.mean(axis=0), members.sum(axis=1)
    value, k = measures.nogueira(members), sizes.mean()
    influence = members @ rates / m - sizes * k / m**2
    influence += value / 2 * (2 * sizes * k / m**2 - sizes / m - k / m + 1)
    error = 2 * np.sqrt(influence.var() / len(members)) / (k / m * (1 - k / m))
    return value - 1.96 * error, value + 1.96 * error


def coverage():
    rng = np.random.default_rng(0)
    print(f"| Subsets | True value | {' | '.join(f'{n} resamples' for n in RESAMPLES)} |")
    print("|---" * (2 + len(RESAMPLES)) + "|")
    for name, pool in pools(rng):
        rates = pool.mean(axis=0)
        chance = rates.sum() ** 2 / len(rates)
        truth = (rates @ rates - chance) / (rates.sum() - chance)
        cells = []
        for n in RESAMPLES:
            samples = (pool[rng.integers(POOL, size=n)] for _ in range(TRIALS))
            ends = np.array(
                [(measures.nogueira_interval(z), asymptotic_interval(z)) for z in samples]
            )
            ours, published = ((ends[..., 0] <= truth) & (truth <= ends[..., 1])).mean(axis=0)
            cells.append(f"{ours:.1%} ({published:.0%})")
        print(f"| {name} | {truth:.3f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    coverage() if sys.argv[1:] == ["coverage"] else show(rows())
