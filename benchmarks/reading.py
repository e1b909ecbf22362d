"""Reading a clean CSV file, against plain `pandas.read_csv`, on one thread each."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from _harness import gaussian, seconds, show, within

from featrank.io import read_table


def numbers(n_rows, n_columns):
    X, y = gaussian(n_rows, n_columns)
    columns = {f"f{j}": column for j, column in enumerate(X.T.round(4))}
    return columns | {"class": np.array(["no", "yes"])[y]}


def mixed(n_rows, n_columns):
    """A row ID, a date, and a fifth of the other columns as labels."""
    rng = np.random.default_rng(0)
    columns = numbers(n_rows, n_columns)
    for j in range(2, n_columns, 5):
        columns[f"f{j}"] = rng.choice(["north", "south", "east", "west", "n/a"], n_rows)
    columns["f0"] = np.char.add("C", np.arange(n_rows).astype(str))
    columns["f1"] = np.datetime64("2020-01-01") + rng.integers(1500, size=n_rows)
    return columns


def rows():
    pa.set_cpu_count(1)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for shape in [(100, 20_000), (500_000, 50)]:
            for build in (numbers, mixed):
                style = pyarrow.csv.WriteOptions(quoting_style="none")
                pyarrow.csv.write_csv(pa.table(build(*shape)), path, style)
                ours, theirs = (
                    seconds(partial(read, path), warm=False) for read in (read_table, pd.read_csv)
                )
                work = f"Read CSV, {shape[0]:,} x {shape[1]:,}, {build.__name__}"
                yield within(work, ours, "pandas.read_csv", theirs, 1.5)


if __name__ == "__main__":
    show(rows())
