"""ReliefF and MultiSURF against fast-select, and how they grow. A missing peer is skipped."""

from importlib.util import find_spec

import numpy as np
from _harness import Row, duration, extra_megabytes, faster, gaussian, seconds, show, within
from scipy import sparse

import featrank as fr
from featrank._engine.job import prepare
from featrank.methods import as_method


def genotypes(n_rows, n_columns):
    rng = np.random.default_rng(0)
    X = rng.binomial(2, rng.uniform(0.05, 0.5, n_columns), (n_rows, n_columns)).astype(np.int8)
    return X, (X[:, 0] + X[:, 1]) % 2


def ours(X, y, method="relieff", n_jobs=1, repeats=5):
    return seconds(lambda: fr.rank(X, y, method, n_jobs=n_jobs), repeats)


def against_peer(work, X, y, method, target):
    time_s = ours(X, y, method)
    if find_spec("fast_select") is None:
        return Row(work, duration(time_s), "fast-select is not installed", "")
    from fast_select import MultiSURF, ReliefF

    options = {"backend": "cpu", "n_jobs": 1}
    peer = ReliefF(n_neighbors=10, **options) if method == "relieff" else MultiSURF(**options)
    peer.fit(X[:50, :50], y[:50])  # it compiles in every process
    return faster(work, time_s, "fast-select", seconds(lambda: peer.fit(X, y), 3, False), target)


def rows():
    yield against_peer("ReliefF, 2,600 x 500", *gaussian(2600, 500), "relieff", 3)
    yield against_peer("ReliefF, 200 x 20,000", *gaussian(200, 20_000), "relieff", 3)
    yield against_peer("ReliefF, 10,000 x 100", *gaussian(10_000, 100), "relieff", 2)
    yield against_peer("ReliefF, genotypes 1,000 x 5,000", *genotypes(1000, 5000), "relieff", 20)
    yield against_peer("MultiSURF, 2,600 x 500", *gaussian(2600, 500), "multisurf", 2)

    X, y = gaussian(10_000, 100)
    yield faster("ReliefF, 10,000 x 100, two threads", ours(X, y, n_jobs=2), "one", ours(X, y), 1.7)

    X, y = gaussian(2000, 500)
    job, rng = prepare(X, y, {"n_jobs": 1}), np.random.default_rng(0)
    draws = job.draw.varied(np.arange(20), y=np.array([rng.permutation(y) for _ in range(20)]))
    together = seconds(lambda: job.engine.score([as_method("relieff")], draws))
    yield within("ReliefF, 2,000 x 500, 20 shuffles of y", together, "one ranking", ours(X, y))

    X = sparse.random_array((20_000, 200_000), density=5e-4, format="csc", rng=rng)
    time_s = ours(X, np.arange(20_000) % 2, repeats=1)
    yield Row("ReliefF, sparse 20,000 x 200,000, 2 million non-zeros", duration(time_s), "", "")

    megabytes, time_s = extra_megabytes(
        "import numpy as np, featrank as fr\n"
        "X, y = np.random.default_rng(0).normal(size=(50_000, 20)), np.arange(50_000) % 2\n"
        "fr.rank(X[:99], y[:99], 'relieff')",
        "fr.rank(X, y, 'relieff', n_jobs=1)",
    )
    yield Row("ReliefF, 50,000 x 20", duration(time_s), "", f"{megabytes:.0f} MB extra")


if __name__ == "__main__":
    show(rows())
