"""The filters, CFS and the greedy methods, against scikit-learn, Weka and praznik."""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import _weka
import numpy as np
from _harness import faster, gaussian, real, seconds, show
from sklearn.feature_selection import f_classif, mutual_info_classif, mutual_info_regression
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import featrank as fr

PRAZNIK = """
given <- commandArgs(TRUE)
shape <- as.integer(given[2:3])
cells <- matrix(readBin(given[1], "integer", prod(shape), size = 1), shape[1])
X <- as.data.frame(lapply(as.data.frame(cells), factor))
y <- X[[shape[2]]]
X <- X[-shape[2]]
for (method in c(praznik::MRMR, praznik::JMI, praznik::CMIM))
  cat(min(replicate(3, system.time(method(X, y, k = 50, threads = 1))[["elapsed"]])), "")
"""


def ours(X, y, method: str) -> float:
    return seconds(lambda: fr.rank(X, y, method, n_jobs=1))


def sampled(peer, X, y, n_columns: int = 200) -> float:
    """The peer's time on all columns, from that on a sample."""
    return seconds(lambda: peer(X[:, :n_columns], y), repeats=1) * X.shape[1] / n_columns


def regression_loop(X, y) -> None:
    for column in X.T:
        cross_val_score(LinearRegression(), column[:, None], y)


def scikit_learn_rows():
    X, y = gaussian(200, 20_000)
    theirs = sampled(mutual_info_classif, X, y)
    for key, target in (("info_gain", 200), ("chi2", None)):
        yield faster(
            f"`{key}`, 200 x 20,000", ours(X, y, key), "`mutual_info_classif`", theirs, target
        )
    theirs = seconds(partial(f_classif, X, y))
    yield faster("`anova`, 200 x 20,000", ours(X, y, "anova"), "`f_classif`", theirs)

    y = X[:, :5].sum(axis=1) + np.random.default_rng(1).standard_normal(len(X))
    for key, name, peer in (
        ("info_gain", "`mutual_info_regression`", mutual_info_regression),
        ("anova", "`cross_val_score` loop", regression_loop),
    ):
        work = f"`{key}`, numeric target, 200 x 20,000"
        yield faster(work, ours(X, y, key), name, sampled(peer, X, y), 500)


def weka_rows():
    X, y = real("internet_ads")
    for method, evaluator in (
        ("info_gain:missing=spread", "InfoGainAttributeEval"),
        ("cfs:missing=spread,independent=redundant", "CfsSubsetEval"),
    ):
        theirs = _weka.run(f"attributeSelection.{evaluator}", X, y).seconds
        work = f"`{method.partition(':')[0]}`, internet_ads"
        yield faster(work, ours(X, y, method), "Weka", theirs, 5)


def has_praznik() -> bool:
    line = ["Rscript", "-e", "library(praznik)"]
    found = shutil.which("Rscript") and not subprocess.run(line, capture_output=True).returncode
    if not found:
        print("Rscript or praznik is absent: its rows are left out.", file=sys.stderr)
    return bool(found)


def praznik_rows(n_levels: int):
    rng = np.random.default_rng(0)
    X = rng.integers(n_levels, size=(1000, 5000), dtype=np.int8)
    signal = X[:, :10].sum(axis=1) + n_levels / 3 * rng.standard_normal(len(X))
    y = (signal > np.median(signal)).astype(np.int8)
    with tempfile.TemporaryDirectory() as folder:
        cells, script = Path(folder, "cells"), Path(folder, "time.R")
        cells.write_bytes(np.c_[X, y].tobytes(order="F"))
        script.write_text(PRAZNIK)
        printed = subprocess.check_output(["Rscript", script, cells, "1000", "5001"], text=True)
    targets = {"mrmr": 3, "jmi": 3, "cmim": 2}
    for (key, target), theirs in zip(targets.items(), printed.split(), strict=True):
        work = f"`{key}`, 50 of 1,000 x 5,000, {n_levels} levels"
        yield faster(work, ours(X, y, f"{key}:n=50"), "praznik", float(theirs), target)


def rows():
    yield from scikit_learn_rows()
    if _weka.available():
        yield from weka_rows()
    if has_praznik():
        for n_levels in (3, 10):
            yield from praznik_rows(n_levels)


if __name__ == "__main__":
    show(rows())
