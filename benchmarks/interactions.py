"""How often the report's search calls noise an interaction, and how often it finds a real one."""

import numpy as np

from featrank._engine.job import prepare
from featrank.reporting.interactions import find_interactions

N_FEATURES = 12


def noise(rng):
    return rng.normal(size=(400, N_FEATURES)), rng.integers(2, size=400), set()


def beside_a_strong_feature(rng):
    X, y, _ = noise(rng)
    X[:, 0] += 4 * y
    return X, y, {"x0"}


def exclusive_or(n_rows):
    def table(rng):
        X = rng.integers(2, size=(n_rows, N_FEATURES))
        return X, X[:, 1] ^ X[:, 2] ^ (rng.random(n_rows) < 0.25), set()

    return table


def called(table, seed):
    X, y, reliable = table(np.random.default_rng(seed))
    job = prepare(X, y, {"random_state": seed, "n_jobs": 1})
    mask = np.isin(job.table.names, list(reliable))
    found = find_interactions(job, 2.0 - mask, mask).found
    return {name for interaction in found for name in interaction.hidden}


if __name__ == "__main__":
    print("| Table | Runs | True pair found | Any noise called |\n|---|---|---|---|")
    for name, table, pair, runs in (
        ("Noise, 400 rows", noise, set(), 300),
        ("Noise beside one strong feature, 400 rows", beside_a_strong_feature, set(), 300),
        ("Exclusive or, 25% of labels flipped, 200 rows", exclusive_or(200), {"x1", "x2"}, 50),
        ("The same, 400 rows", exclusive_or(400), {"x1", "x2"}, 50),
    ):
        answers = [called(table, seed) for seed in range(runs)]
        found = sum(pair <= answer for answer in answers) if pair else ""
        print(f"| {name} | {runs} | {found} | {sum(bool(answer - pair) for answer in answers)} |")
