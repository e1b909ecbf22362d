"""What every benchmark shares: timing, peak memory, generated tables and the printed table.

A benchmark is a module with `rows()`, which yields `Row`s, and ends with `show(rows())`.
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

DATA = Path(os.environ.get("FEATRANK_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


class Row(NamedTuple):
    work: str
    ours: str
    peer: str
    result: str
    target: str = ""
    met: bool | None = None


def seconds(work: Callable[[], object], repeats: int = 3, warm: bool = True) -> float:
    """The quickest of some runs, with BLAS and OpenMP held to one thread."""
    times = []
    with threadpool_limits(1):
        for _ in range(repeats + warm):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return min(times[warm:])


def duration(time_s: float) -> str:
    return f"{time_s * 1000:.3g} ms" if time_s < 1 else f"{time_s:,.{int(time_s < 100)}f} s"


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """A row for "at least `target` times faster than the peer"."""
    ratio = theirs / ours
    goal = ("", None) if target is None else (f"{target:,g}x", ratio >= target)
    return Row(
        work, duration(ours), f"{peer}, {duration(theirs)}", f"{_times(ratio)}x faster", *goal
    )


def within(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Row:
    """A row for "at most `target` times the peer's time"."""
    ratio = ours / theirs
    goal = ("", None) if target is None else (f"at most {target:g}x", ratio <= target)
    return Row(
        work, duration(ours), f"{peer}, {duration(theirs)}", f"{_times(ratio)}x its time", *goal
    )


def under(work: str, ours: float, limit: float) -> Row:
    """A row for a limit in seconds."""
    return Row(work, duration(ours), "", "", f"under {duration(limit)}", ours < limit)


def extra_megabytes(setup: str, work: str) -> tuple[float, float]:
    """Peak memory that `work` adds after `setup`, and its seconds, in a new process (Linux)."""
    program = f"""
import pathlib, re, time
def _kilobytes(field):
    return int(re.search(field + r":\\s+(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
{setup}
pathlib.Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
_before, _start = _kilobytes("VmRSS"), time.perf_counter()
{work}
print((_kilobytes("VmHWM") - _before) / 1000, time.perf_counter() - _start)
"""
    printed = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, check=True)
    megabytes, time_s = printed.stdout.split()[-2:]
    return float(megabytes), float(time_s)


def command(*arguments: object, **options) -> Callable[[], object]:
    """A whole `featrank` process, to pass to `seconds`."""
    line = [str(Path(sys.executable).with_name("featrank")), *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True, **options)


def gaussian(n_rows: int, n_columns: int, n_classes: int = 2, seed: int = 0):
    """Normal columns, the first 1% (at least one) shifted by class, and their classes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n_rows) % n_classes
    X = rng.standard_normal((n_rows, n_columns))
    X[:, : max(1, n_columns // 100)] += 0.8 * y[:, None]
    return X, y


def real(name: str):
    table = pd.read_parquet(DATA / f"{name}.parquet")
    return table.drop(columns="class"), table["class"]


def show(rows: Iterable[Row]) -> None:
    """Print rows as a Markdown table while they are measured."""
    print("| Work | featrank | Peer | Result | Target |\n|---|---|---|---|---|")
    for row in rows:
        verdict = {True: ": met", False: ": **missed**", None: ""}[row.met]
        print(f"| {' | '.join(row[:5])}{verdict} |", flush=True)


def mean_and_error(values, digits: int = 3) -> str:
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    return f"{np.mean(values):.{digits}f} ± {error:.{digits}f}"


def show_parts(*parts: Callable[[], Iterable[tuple]]) -> None:
    """Print as Markdown tables the parts that the command line names, or all."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            for number, line in enumerate(part()):
                print(f"| {' | '.join(map(str, line))} |", flush=True)
                if number == 0:
                    print("|---" * len(line) + "|")
            print()
