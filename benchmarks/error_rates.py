"""Seeded simulations of what `select` and `stability` promise. About six minutes on one core.

Name parts to run only those: `python benchmarks/error_rates.py power coverage`.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from _harness import mean_and_error, show_parts
from scipy.stats import false_discovery_control
from sklearn.feature_selection import f_classif

import featrank as fr

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import simulations

_TABLES = {
    "Independent columns": simulations.independent,
    "Correlated columns (0.7)": simulations.correlated,
    "10:1 classes, skewed columns": simulations.imbalanced,
    "Mixed kinds, missing cells": simulations.mixed,
    "Groups with one label": simulations.patients,
    "The same, cases in larger groups": simulations.unequal_patients,
    "Groups with their own class rates": simulations.sites,
    "Uneven weights": simulations.survey,
    "Numeric target": simulations.numeric,
}
Line = tuple[object, ...]


def _tables(make: Callable, n_runs: int, *shape: Any) -> Iterator[tuple[Any, Any, dict]]:
    for run in range(n_runs):
        X, y, options = make(np.random.default_rng([run, *make.__name__.encode()]), *shape)
        yield X, y, {"random_state": run, "n_jobs": 1, **options}


def _masks(make: Callable, n_runs: int, shape: tuple, method: str, **cut: Any) -> np.ndarray:
    runs = _tables(make, n_runs, *shape)
    return np.array([fr.select(X, y, method, **cut, **options).mask for X, y, options in runs])


def fdr() -> Iterator[Line]:
    yield "Table", "Method", "False share, no true feature", "False share, 10 true", "Found of 10"
    cases = [(name, "lr" if name == "Numeric target" else "nb") for name in _TABLES]
    cases += [("Correlated columns (0.7)", "auto")]
    cases += [("Mixed kinds, missing cells", method) for method in ("auto", "lr", "info_gain")]
    all_noise, all_shares = [], []
    for name, method in cases:
        noise = _masks(_TABLES[name], 100, (50, 0), method, fdr=0.1).any(axis=1)
        masks = _masks(_TABLES[name], 40, (50, 10), method, fdr=0.1)
        shares = [simulations.false_share(mask, 10) for mask in masks]
        all_noise.extend(noise)
        all_shares.extend(shares)
        yield (
            name,
            method,
            mean_and_error(noise, 2),
            mean_and_error(shares),
            f"{masks[:, :10].sum(1).mean():.1f}",
        )
    yield "All", "", mean_and_error(all_noise), mean_and_error(all_shares), ""


def power() -> Iterator[Line]:
    methods = ("lr", "auto", "nb", "info_gain")
    yield "Signal in 50 of 1,000 columns", "F-test with Benjamini-Hochberg", *methods
    signals = {
        "Mean shift of 0.6 deviations": (simulations.independent, (1000, 50, 0.6)),
        "Twice the spread": (simulations.spread_only, (1000, 50)),
    }
    for name, (make, shape) in signals.items():
        runs = _tables(make, 10, *shape)
        peer = np.array([false_discovery_control(f_classif(X, y)[1]) <= 0.1 for X, y, _ in runs])
        masks = [peer, *(_masks(make, 10, shape, method, fdr=0.1) for method in methods)]
        yield name, *(f"{found[:, :50].sum(axis=1).mean():.1f}" for found in masks)


def other_cuts() -> Iterator[Line]:
    yield "Cut", "Noise: any kept", "10 true: any false kept", "Found of 10"
    for cut in ({"fwer": 0.1}, {"probes": True}, {"min_frequency": 0.6}, {"min_frequency": 0.8}):
        noise, masks = (
            _masks(simulations.correlated, 150, (100, n_true), "anova", **cut) for n_true in (0, 10)
        )
        name = "`{}={}`".format(*next(iter(cut.items())))
        false = mean_and_error(noise.any(axis=1), 2), mean_and_error(masks[:, 10:].any(axis=1), 2)
        yield name, *false, f"{masks[:, :10].sum(axis=1).mean():.1f}"


def noise() -> Iterator[Line]:
    yield "Scheme", "Nogueira", "Shuffled labels", "Read as more than noise"
    for scheme, fraction in (
        ("halves", 0.5),
        ("subsample", 0.5),
        ("bootstrap", 0.5),
        ("subsample", 0.9),
    ):
        results = [
            fr.stability(X, y, "anova", k=20, scheme=scheme, fraction=fraction, **options)
            for X, y, options in _tables(simulations.independent, 50, 500, 0)
        ]
        name = f"{scheme}, {fraction:.0%}" if scheme == "subsample" else scheme
        real, shuffled = np.mean([(r.nogueira, r.shuffled) for r in results], axis=0)
        passed = sum(result.verdict != "like noise" for result in results)
        yield name, f"{real:.3f}", f"{shuffled:.3f}", f"{passed} of {len(results)}"


def coverage() -> Iterator[Line]:
    yield "Scheme", "Resamples", "Value with 10,000", "Intervals that cover it"
    X, y, _ = simulations.independent(np.random.default_rng(0), 60, 10)
    for scheme, count in (
        ("subsample", 20),
        ("subsample", 100),
        ("bootstrap", 100),
        ("halves", 100),
    ):
        endless, *runs = (
            fr.stability(
                X, y, "anova", k=10, scheme=scheme, n_resamples=n, random_state=seed, n_jobs=1
            )
            for seed, n in enumerate([10_000] + [count] * 200)
        )
        low, high = np.transpose([run.nogueira_interval for run in runs])
        covered = ((low <= endless.nogueira) & (endless.nogueira <= high)).sum()
        yield scheme, count, f"{endless.nogueira:.3f}", f"{covered} of {len(runs)}"


if __name__ == "__main__":
    show_parts(fdr, power, other_cuts, noise, coverage)
