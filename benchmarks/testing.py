"""Speed of `select` with the default test, on one thread."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import DATA, Row, command, duration, faster, gaussian, seconds, show, within
from scipy import sparse, stats

import featrank as fr


def _select(X, y, *method: str, **options) -> float:
    return seconds(partial(fr.select, X, y, *method, n_jobs=1, **options))


def _designs(y: np.ndarray) -> dict[str, dict]:
    rng, rows = np.random.default_rng(1), np.arange(len(y))
    place = np.where(y, y.cumsum(), (1 - y).cumsum())
    return {
        "three covariates": {"adjust": rng.normal(size=(len(y), 3))},
        "pairs": {"groups": place},
        "groups of 10 with mixed labels": {"groups": rows // 10},
    }


def rows() -> Iterator[Row]:
    X, y = gaussian(200, 20_000)
    peer = "`mannwhitneyu`", seconds(partial(stats.mannwhitneyu, X[y == 0], X[y == 1]))
    yield faster("`select`, 200 x 20,000", _select(X, y), *peer, 2)
    yield faster("The same by `Selector`", seconds(partial(fr.Selector(n_jobs=1).fit, X, y)), *peer)
    yield faster("The same with `anova`", _select(X, y, "anova"), *peer)
    yield faster("The same with a class of 5%", _select(X, np.arange(200) < 10), *peer)
    for name, options in _designs(y).items():
        yield faster(f"The same with {name}", _select(X, y, **options), *peer)

    X, y = gaussian(500_000, 10)
    for layout, cells in (("rows", X), ("columns", np.asfortranarray(X))):
        peer = "`np.sort` of the columns", seconds(partial(np.sort, cells, axis=0))
        yield within(f"`select`, 500,000 x 10, stored by {layout}", _select(cells, y), *peer, 5)
    for name, options in _designs(y).items():
        yield within(f"The same with {name}", _select(cells, y, **options), *peer)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tall.parquet"
        pd.DataFrame(X).add_prefix("x").assign(target=y).to_parquet(path)
        taken = seconds(command("select", path, "--jobs", 1))
    yield Row("`featrank select`, 500,000 x 10, from Parquet", duration(taken), "", "")

    rng = np.random.default_rng(0)
    cells = sparse.random_array((20_000, 4000), density=0.07, format="csc", rng=rng)
    cells.data, y = rng.geometric(0.6, cells.nnz) * 1.0, np.arange(20_000) % 2
    for name, declared in (("as they are", False), ("with `counts=True`", True)):
        taken = _select(cells, y, counts=declared)
        yield Row(f"`select`, sparse 20,000 x 4,000 counts, {name}", duration(taken), "", "")
    if DATA.is_dir():
        files = DATA / "airway_counts.csv.gz", "--labels", DATA / "airway_samples.csv"
        design = "--features-in-rows", "-t", "dex", "--group", "celltype", "--counts"
        taken = seconds(command("select", *files, *design, "--jobs", 1))
        yield Row("`featrank select`, airway from its raw files", duration(taken), "", "")


if __name__ == "__main__":
    show(rows())
