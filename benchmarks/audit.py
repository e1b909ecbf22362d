"""The audit's speed, what findings add to `rank`, and (with --accuracy) its hits and alarms."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import DATA, Row, faster, gaussian, real, seconds, show, under, within
from scipy import sparse
from sklearn import datasets

import featrank as fr
from featrank._engine.job import prepare
from featrank.methods import as_method
from featrank.studies.ranking import rank_job

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import credit_tables


def _audit(X, y, repeats=1, warm=False):
    return seconds(lambda: fr.audit(X, y, n_jobs=1), repeats, warm)


def _findings_in_rank(n_rows, n_columns, repeats):
    job, method = prepare(*gaussian(n_rows, n_columns), {"n_jobs": 1}), as_method("lr")
    scoring = seconds(lambda: job.engine.score([method], job.draw, details=True), repeats)
    whole = seconds(lambda: rank_job(job, method), repeats)
    work = f"`lr` with ranks, direction and findings, {n_rows:,} x {n_columns:,}"
    return within(work, whole, "its scores alone", scoring)


def rows() -> Iterator[Row]:
    X, y = gaussian(200, 2000)
    frame = pd.DataFrame(X)
    peer = seconds(lambda: frame.corr("spearman"), 1, warm=False)
    yield faster("audit, 200 x 2,000", _audit(X, y, 3, True), "pandas' Spearman matrix", peer, 2)
    yield under("audit, 200 x 20,000, one thread", _audit(*gaussian(200, 20_000)), 5)
    yield under("audit, 200 x 50,000, one thread", _audit(*gaussian(200, 50_000)), 20)
    X, y, _ = credit_tables.planted(1_000_000, 0)
    yield under(f"audit, credit table of 1,000,000 x {X.shape[1]}", _audit(X, y), 20)
    rng, cells = np.random.default_rng(0), 20_000_000
    places = rng.integers(100_000, size=cells), (10**6 * rng.random(cells) ** 3).astype(int)
    X = sparse.csc_array((np.ones(cells, np.float32), places), shape=(100_000, 10**6))
    yield under("audit, sparse 100,000 x 1,000,000", _audit(X, np.arange(100_000) % 2), 30)
    for size in [(150, 4, 100), (200, 20_000, 5), (100_000, 20, 5)]:
        yield _findings_in_rank(*size)


def _alarms(X, y):
    return sum(f.kind in ("leak", "id") for f in fr.audit(X, y).findings)


def accuracy() -> None:
    print("| Rows | Defaults | Planted faults found | Honest columns blamed |\n|--:|--:|--:|--:|")
    for n_rows, rate in [(100, 0.4), (300, 0.2), (1000, 0.15), (10_000, 0.05)]:
        hits = faults = blamed = honest = 0
        for seed in range(100, 120):
            X, y, planted = credit_tables.planted(n_rows, seed, rate)
            found = {(f.feature, f.kind) for f in fr.audit(X, y).findings}
            hits, faults = hits + len(found & planted.items()), faults + len(planted)
            blamed += len({name for name, _ in found} - planted.keys())
            honest += X.shape[1] - len(planted)
        print(f"| {n_rows:,} | {rate:.0%} | {hits} of {faults} | {blamed} of {honest} |")

    rng, shifts = np.random.default_rng(100), (1, 1.5, 2, 2.5)
    print("\nOf 200 honest columns called leaks, at shifts of", shifts)
    for n_rows in (60, 200, 1000):
        y = np.arange(n_rows)[:, None] % 2
        for label, spread in [("equal spread", 0), ("unequal spread", 1)]:
            counts = []
            for shift in shifts:
                noise = rng.standard_normal((10, n_rows, 20)) * (1 + spread * shift * y)
                counts.append(sum(_alarms(X, y) for X in noise + shift * y / (1 + spread)))
            print(f"{n_rows} rows, {label}: {counts}")
    for n_rows in (10, 20, 40):
        y = np.arange(n_rows) % 2
        count = sum(_alarms(rng.standard_normal((n_rows, 10_000)), y) for _ in range(10))
        print(f"Alarms in 10 tables of noise, {n_rows} x 10,000: {count}")

    print("\n| Data | Findings | Groups | Features in them |\n|---|---|--:|--:|")
    bundled = ("iris", "wine", "breast_cancer", "digits", "diabetes")
    sets = [(name, getattr(datasets, f"load_{name}")(return_X_y=True)) for name in bundled]
    for name, data in sets + [(p.stem, real(p.stem)) for p in sorted(DATA.glob("*.parquet"))]:
        checks = fr.audit(*data)
        kinds = Counter(f.kind for f in checks.findings)
        found = ", ".join(f"{count} {kind}" for kind, count in kinds.items()) or "none"
        print(f"| {name} | {found} | {len(checks.groups):,} | {sum(map(len, checks.groups)):,} |")


if __name__ == "__main__":
    accuracy() if "--accuracy" in sys.argv else show(rows())
