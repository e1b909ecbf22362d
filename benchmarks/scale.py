"""Large data: sparse, narrow, on disk and on a cluster, on two threads or workers (Linux).

    python benchmarks/scale.py [PART ...] [--share 0.1]

With no PART it runs them all. `--share` shrinks every table, and then gives no verdict on time
limits. Inputs, of up to 8 GB, are made in a temporary folder and removed.
"""

from __future__ import annotations

import argparse
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from _harness import Row, duration, extra_megabytes, gaussian, seconds, show, under, within
from scipy import sparse

import featrank as fr

_IMPORTS = "import numpy as np, pandas as pd, featrank as fr\nfrom scipy import sparse\n"


def _measured(load: str, method: str, options: str = "", small: str = "X[:3000, :200]"):
    """Extra megabytes and seconds of ranking the X and y of `load`, with kernels loaded."""
    setup = f"{_IMPORTS}{load}\nfr.rank({small}, np.arange({small}.shape[0]) % 2, {method!r})"
    # Memory left over from the setup would hide some of the run's.
    setup += "\nfrom featrank._parallel.memory import release_freed\nrelease_freed()"
    return extra_megabytes(setup, f"fr.rank(X, y, {method!r}, n_jobs=2, {options}).top(10)")


def _memory(work: str, megabytes: float, limit: float) -> Row:
    return Row(work, f"{megabytes:,.0f} MB", "", "", f"under {limit:,.0f} MB", megabytes < limit)


def _limit(work: str, time_s: float, limit: float, share: float) -> Row:
    row = under(work, time_s, limit)
    return row if share == 1 else row._replace(met=None)


def words(folder: Path, share: float):
    """Word counts: rows of 200 words, whose frequencies fall as in text. And tf-idf weights."""
    rng = np.random.default_rng(0)
    n_rows, n_columns, n_cells = 100_000, int(1e6 * share), int(2e7 * share)
    for kind in ("counts", "weights"):
        columns = rng.integers(n_columns, size=n_cells, dtype=np.int32)
        cells = rng.random(n_cells)
        if kind == "counts":
            columns = (n_columns * rng.random(n_cells) ** 3).astype(np.int32)
            cells = 1.0 + rng.poisson(0.5, n_cells)
        starts = np.arange(n_rows + 1, dtype=np.int32) * (n_cells // n_rows)
        X = sparse.csr_array((cells, columns, starts), (n_rows, n_columns))
        X.sum_duplicates()
        sparse.save_npz(folder / "X.npz", X, compressed=False)
        load = f"X = sparse.load_npz({str(folder / 'X.npz')!r}); y = np.arange({n_rows}) % 2"
        for method in ("info_gain", "lr", "nb"):
            work = f"Sparse {kind}, {n_rows:,} x {n_columns:,}, {X.nnz:,} non-zeros, `{method}`"
            megabytes, time_s = _measured(load, method)
            yield _limit(work, time_s, 10, share)
            yield _memory("The same: the matrix and peak extra", megabytes + 12e-6 * X.nnz, 2000)


def genotypes(folder: Path, share: float):
    rng, shape, path = np.random.default_rng(0), (5000, int(500_000 * share)), folder / "X.npy"
    panel = rng.binomial(2, rng.uniform(0.05, 0.5, 5000), (5000, 5000)).astype(np.int8)
    for order in "CF":
        X = np.lib.format.open_memmap(path, "w+", np.int8, shape, fortran_order=order == "F")
        panel = np.asarray(panel, order=order)
        for j in range(0, shape[1], 5000):
            X[:, j : j + 5000] = np.roll(panel, j // 5000, axis=0)[:, : shape[1] - j]
        X.flush()
        del X
        # Reading the map first keeps its pages out of the extra memory.
        load = f"X = np.load({str(path)!r}, mmap_mode='r'); X.max(); y = np.arange(5000) % 2"
        for method in ("chi2", "lr"):
            megabytes, time_s = _measured(load, method)
            work = f"int8 map, 5,000 x {shape[1]:,}, order {order}, `{method}`"
            yield _limit(work, time_s, 15, share)
            yield _memory("The same: peak beyond the map", megabytes, 500)


def _write_parquet(path: Path, n_rows: int, n_columns: int, group_rows: int) -> None:
    rng, names = np.random.default_rng(0), [f"x{j}" for j in range(n_columns)] + ["y"]
    schema = pa.schema([(name, pa.float64()) for name in names])
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for _ in range(n_rows // group_rows):
            columns = [*rng.standard_normal((n_columns, group_rows)), np.arange(group_rows) % 2.0]
            writer.write_table(pa.table(columns, schema=schema))


def _against_memory(path: Path, n_rows: int, n_columns: int, label: str, limit: int):
    held = min(n_columns, 10**8 // n_rows)
    load = (
        f"X = np.random.default_rng(0).standard_normal(({held}, {n_rows})).T; "
        f"y = np.arange({n_rows}) % 2"
    )
    in_memory = _measured(load, "lr")[1] * n_columns / held
    # The whole process counts here, with Python and its libraries.
    setup = (
        f"{_IMPORTS}import pyarrow.parquet\nfr.rank(np.eye(3000, 200), np.arange(3000) % 2, 'lr')"
    )
    call = f"fr.rank({str(path)!r}, 'y', 'lr', n_jobs=2, memory_limit='{limit}MB')\n_before = 0"
    megabytes, time_s = extra_megabytes(setup, call)
    work = f"{path.stat().st_size / 1e9:.1f} GB of Parquet, {n_rows:,} x {n_columns:,}{label}, `lr`"
    yield within(work, time_s, "as many cells in memory", in_memory, 1.5)
    yield _memory("The same: peak of the whole process", megabytes, limit)


def parquet(folder: Path, share: float):
    n_rows, n_columns = 100_000, int(10_000 * share)
    _write_parquet(folder / "X.parquet", n_rows, n_columns, 10_000)
    yield from _against_memory(folder / "X.parquet", n_rows, n_columns, " in 10 row groups", 1000)


def footers(folder: Path, share: float):
    """A footer that would take the whole limit if it were parsed at once."""
    n_rows, n_columns = 20_000, int(10_000 * share)
    _write_parquet(folder / "X.parquet", n_rows, n_columns, 200)
    timing, memory = _against_memory(
        folder / "X.parquet", n_rows, n_columns, " in 100 groups", 1000
    )
    yield from (timing._replace(target="", met=None), memory)


def _normal(n_rows: int, n_columns: int) -> str:
    return (
        f"X = np.random.default_rng(0).standard_normal(({n_rows}, {n_columns})); "
        f"y = (X[:, 0] + X[::-1, 1] > 0).astype(np.int8)"
    )


def tall(folder: Path, share: float):
    for n_rows, n_columns in ((1e7, 20), (1e6, 50), (200, 1e5)):
        wide = n_columns > n_rows
        shape = int(n_rows * (1 if wide else share)), int(n_columns * (share if wide else 1))
        megabytes, time_s = _measured(_normal(*shape), "ensemble")
        work = f"{shape[0]:,} x {shape[1]:,}, `ensemble`"
        if n_rows == 1e7:
            yield _limit(work, time_s, 120, share)
        yield _memory(f"{work}: peak extra", megabytes, 4e-6 * shape[0] * shape[1] + 200)


def growth(folder: Path, share: float):
    rows, columns = int(200_000 * share), int(50_000 * share)
    for side, small, large in (
        ("rows", (rows, 20), (10 * rows, 20)),
        ("columns", (200, columns), (200, 10 * columns)),
    ):
        for method in ("lr", "info_gain"):
            before, after = (_measured(_normal(*shape), method) for shape in (small, large))
            work = f"Ten times the {side} of {small[0]:,} x {small[1]:,}, `{method}`"
            yield within(work, after[1], "the smaller table", before[1], 13)
            ratio = after[0] / max(before[0], 1)
            yield Row(
                "The same: peak extra",
                f"{after[0]:,.0f} MB",
                f"the smaller table, {before[0]:,.0f} MB",
                f"{ratio:.2g}x its memory",
                "at most 11x",
                ratio <= 11,
            )


def frames(folder: Path, share: float):
    import polars as pl

    X, y = gaussian(200, int(20_000 * share))
    array = seconds(lambda: fr.rank(X, y, "lr", n_jobs=1), 9)
    frame = pd.DataFrame(X).add_prefix("gene")
    for name, table in {
        "pandas": frame,
        "pandas, a block a column": pd.concat([frame[name] for name in frame], axis=1, copy=False),
        "polars": pl.from_pandas(frame),
        "Arrow": pa.Table.from_pandas(frame),
    }.items():
        time_s = seconds(lambda table=table: fr.rank(table, y, "lr", n_jobs=1), 9)
        yield within(
            f"200 x {X.shape[1]:,} from {name}, `lr`, one thread", time_s, "an array", array
        )


def _loopback_bytes() -> int:
    import psutil

    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def cluster(folder: Path, share: float):
    from distributed import Client, LocalCluster

    from featrank._parallel import Runner
    from featrank._parallel.cluster import Cluster

    def study(X, **where):
        return fr.stability(X, np.arange(1000) % 2, "ensemble", n_resamples=20, **where)

    # As many columns as keep two threads busy for over 30 s.
    trial = gaussian(1000, 200)[0]
    X = gaussian(1000, int(200 * 36 * share / seconds(lambda: study(trial, n_jobs=2), 1)) + 50)[0]
    np.save(folder / "X.npy", np.asfortranarray(X))
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs=quiet,
        ) as workers,
        Client(workers) as client,
    ):
        study(trial, client=client)
        on_threads = seconds(lambda: study(X, n_jobs=2), 1, warm=False)
        for label, source in (("in memory", X), ("from a file", folder / "X.npy")):
            moved, before = _loopback_bytes(), workers.scheduler.n_tasks
            time_s = seconds(lambda source=source: study(source, client=client), 1, warm=False)
            moved, n_tasks = _loopback_bytes() - moved, workers.scheduler.n_tasks - before
            work = f"`stability` of `ensemble`, 1,000 x {X.shape[1]:,} {label}, two Dask workers"
            yield within(work, time_s, "two threads", on_threads, 1.25)
            traffic = f"{moved / 1e6:,.1f} MB in {n_tasks:,} tasks"
            yield Row("The same: bytes moved", traffic, f"the table, {X.nbytes / 1e6:,.0f} MB", "")

        runner, n_tasks = Runner(cluster=Cluster(client), progress=False), 500
        moved, start = _loopback_bytes(), time.process_time()
        time_s = seconds(lambda: runner.map(abs, range(n_tasks)), 1, warm=False)
        central, moved = time.process_time() - start, _loopback_bytes() - moved
        cost = f"{duration(time_s / n_tasks)}, {moved / n_tasks:,.0f} bytes"
        yield Row(
            "An empty task", cost, "", f"{duration(central / n_tasks)} in client and scheduler"
        )
        round_trip = seconds(lambda: runner.map(abs, range(2)), 9)
        yield Row("A round of empty tasks", duration(round_trip), "", "")


def interrupt(folder: Path, share: float):
    for shape in ((200, int(20_000 * share)), (int(1_000_000 * share), 20)):
        program = (
            f"{_IMPORTS}{_normal(*shape)}\nfr.rank(X[:3000, :200], y[:3000], 'ensemble')\n"
            "print(flush=True)\nwhile True: fr.rank(X, y, 'ensemble', n_jobs=2)"
        )
        line, times = [sys.executable, "-c", program], []
        for wait in (0.7, 1.6):
            with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
                child.stdout.readline()
                time.sleep(wait)
                child.send_signal(signal.SIGINT)
                times.append(seconds(child.wait, 1, warm=False))
        yield under(f"From Ctrl-C to exit, {shape[0]:,} x {shape[1]:,}, `ensemble`", max(times), 1)


PARTS = {
    part.__name__: part
    for part in (
        *(words, genotypes, parquet, footers, tall, growth),
        *(frames, cluster, interrupt),
    )
}


def rows(names=PARTS, share: float = 1.0):
    for name in names:
        with tempfile.TemporaryDirectory(prefix="featrank-") as folder:
            yield from PARTS[name](Path(folder), share)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--share", type=float, default=1.0)
    given = parser.parse_args()
    if unknown := set(given.parts) - PARTS.keys():
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    show(rows(given.parts or PARTS, given.share))
