"""Speed and memory of `stability`, `select` and `Selector`, on two threads."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from _harness import Row, command, extra_megabytes, gaussian, seconds, show, within
from sklearn.feature_selection import mutual_info_classif

import featrank as fr

_METHODS = ("lr", "nb", "info_gain")
_PEER_COLUMNS = 2_000  # its cost is the same for every column
_SETUP = """
import numpy as np, featrank as fr
X, y = np.random.default_rng(0).random((200, 20_000)), np.arange(200) % 2
fr.stability(X[:, :50], y, "info_gain", n_resamples=4)
"""


def rows() -> Iterator[Row]:
    X, y = gaussian(200, 20_000)
    once = partial(seconds, repeats=1, warm=False)
    part = once(lambda: mutual_info_classif(X[:, :_PEER_COLUMNS], y, random_state=0))
    peer = (
        f"one mutual_info_classif pass (from {_PEER_COLUMNS:,} columns)",
        part * X.shape[1] / _PEER_COLUMNS,
    )

    def row(work: str, study, cells, method: str, target: float | None = None, **options) -> Row:
        study(cells[:, :40], y, method, **options)  # load the kernels
        taken = once(lambda: study(cells, y, method, n_jobs=2, **options))
        return within(f"{work}, {method}, 200 x 20,000", taken, *peer, target)

    for method in _METHODS:
        yield row("stability, 100 resamples and the shuffled ones", fr.stability, X, method, 0.25)
        yield row("select(fdr=0.05), 200 true features", fr.select, X, method, 0.25)
    yield row("stability, 100 resamples and the shuffled ones", fr.stability, X, "auto", 1)

    lone = gaussian(200, 20_000, seed=1)[0]
    lone[:, 0] += y
    yield row("select(fdr=0.05), one true feature", fr.select, lone, "info_gain", 0.25)
    yield row("select(fwer=0.05)", fr.select, X, "info_gain", fwer=0.05)

    taken = once(lambda: fr.Selector("info_gain", n_jobs=2).fit_transform(X, y))
    yield within("Selector('info_gain').fit_transform, 200 x 20,000", taken, *peer, 0.25)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "wide.parquet"
        pd.DataFrame(X).add_prefix("x").assign(target=y).to_parquet(path)
        taken = once(command("select", path, "--method", "info_gain", "--jobs", 2))
    yield within("featrank select --method info_gain, from Parquet", taken, *peer)

    few, many = (
        extra_megabytes(_SETUP, f"fr.stability(X, y, 'info_gain', n_resamples={n}, n_jobs=2)")[0]
        for n in (100, 400)
    )
    yield Row(
        "stability's peak memory, 100 and 400 resamples of 200 x 20,000",
        f"{few:.0f} and {many:.0f} MB",
        "",
        f"{many / few:.1f}x",
        "at most 4x",
        many <= 4 * few,
    )


if __name__ == "__main__":
    show(rows())
