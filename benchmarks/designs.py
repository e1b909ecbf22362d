"""The default test in each design: its power beside the specialist's, its errors, and its tails.

Name parts to run only those: `python benchmarks/designs.py power airway`. All take about 15
minutes on two cores.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from _harness import DATA, mean_and_error, show_parts

import featrank as fr

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import designs, simulations

RATE, RUNS, COLUMNS, TRUE = 0.1, 100, 600, 40
TAIL_RUNS, TAIL_COLUMNS = 50, 20_000
Line = tuple[object, ...]


def _runs(work: Callable, name: str, count: int) -> list:
    seeds: Iterable = (np.random.default_rng([run, *name.encode()]) for run in range(count))
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, seeds))


def _against(make: Callable, specialist: Callable, rng: np.random.Generator) -> list[float]:
    X, y, options = make(rng, COLUMNS, TRUE)
    ours = fr.select(X, y, fdr=RATE, n_jobs=1, **options).mask
    masks = ours, designs.discoveries(specialist(X, y, **options), RATE)
    return [*(m[:TRUE].sum() for m in masks), *(simulations.false_share(m, TRUE) for m in masks)]


def power() -> Iterator[Line]:
    yield (
        "Study",
        "Specialist",
        f"Found of {TRUE}",
        "By the specialist",
        "False share",
        "The specialist's",
    )
    shares = []
    for name, (make, specialist) in designs.STUDIES.items():
        found = np.array(_runs(partial(_against, make, specialist), name, RUNS))
        ours, theirs, false, their_false = found.mean(axis=0)
        shares.extend(found[:, 2])
        label = specialist.__doc__.partition("\n")[0].rstrip(".")
        yield name, label, f"{ours:.1f}", f"{theirs:.1f}", f"{false:.3f}", f"{their_false:.3f}"
    yield "All", "", "", "", mean_and_error(shares), ""


def _of_noise(make: Callable, rng: np.random.Generator) -> np.ndarray:
    X, y, options = make(rng, 300)
    result = fr.select(X, y, fdr=RATE, n_jobs=1, **options)
    p_values = result.p_values[~np.isnan(result.p_values)]
    return np.array([result.mask.any(), np.mean(p_values <= 0.001) / 0.001])


def traps() -> Iterator[Line]:
    yield "No true feature", "Runs with a discovery", "P-values under 0.001, times nominal"
    for name, make in designs.TRAPS.items():
        kept, tail = np.mean(_runs(partial(_of_noise, make), name, 2 * RUNS), axis=0)
        yield name, f"{kept:.2f}", f"{tail:.1f}"


def _in_tail(noise: Callable, y: np.ndarray, options: dict, rng: np.random.Generator) -> np.ndarray:
    X = noise(rng, (len(y), TAIL_COLUMNS))
    p_values = fr.select(X, y, counts=False, n_jobs=1, **options).p_values
    return np.array([np.mean(p_values <= level) / level for level in (1e-3, 1e-4, 1e-5)])


def tails() -> Iterator[Line]:
    """Times nominal at 1e-3, 1e-4 and 1e-5."""
    rng, rows = np.random.default_rng(0), np.arange(200)
    age = rng.normal(size=200)
    targets = {
        "10 cases in 200": (rows < 10, {}),
        "The same, by a covariate": (
            (age + rng.normal(size=200)).argsort().argsort() < 10,
            {"adjust": age},
        ),
        "5 cases in 40 donors": (rows < 25, {"groups": rows // 5}),
        "Costs, 94% zeros": ((rows < 12) * rng.lognormal(size=200), {"task": "regression"}),
    }
    yield "Columns", *targets
    for name, noise in designs.NOISE.items():
        each = (_runs(partial(_in_tail, noise, *own), name, TAIL_RUNS) for own in targets.values())
        yield name, *(" / ".join(f"{v:.1f}" for v in np.mean(runs, axis=0)) for runs in each)


def airway() -> Iterator[Line]:
    yield "Genes tested", "Kept", "Of limma's hits", "Of those kept, limma's q is at most 0.2"
    files = {"labels": DATA / "airway_samples.csv", "features_in_rows": True}
    kept = fr.select(DATA / "airway_counts.csv.gz", "dex", groups="celltype", counts=True, **files)
    limma = pd.read_csv(DATA / "../reference/limma_airway.csv.gz", index_col=0)["q_value"]
    yield (
        f"{np.isfinite(kept.p_values).sum():,}",
        f"{len(kept.names):,}",
        f"{limma.index[limma <= 0.05].isin(kept.names).mean():.1%}",
        f"{(limma.reindex(kept.names) <= 0.2).mean():.1%}",
    )


if __name__ == "__main__":
    show_parts(power, traps, tails, airway)
