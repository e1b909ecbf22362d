"""Weka as a peer: Debian's `weka` package and a JDK, or the jar that WEKA_JAR names."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

JAR = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))


class Run(NamedTuple):
    seconds: float
    output: str


def available() -> bool:
    """Whether Weka can run. If not, say that its rows are left out."""
    found = JAR.is_file() and shutil.which("javac") is not None
    if not found:
        print("Weka or a JDK is absent: its rows are left out.", file=sys.stderr)
    return found


def write_arff(path: Path, X, y) -> None:
    """Write columns as x0, x1, ... and the class last, with levels replaced by their codes."""
    columns = [column for _, column in pd.DataFrame(X).items()] + [pd.Series(y).astype("category")]
    header, cells = ["@relation table"], []
    for index, column in enumerate(columns):
        if pd.api.types.is_numeric_dtype(column):
            kind, values = "numeric", column.to_numpy(float, na_value=np.nan)
        else:
            levels = column.astype("category").cat
            kind = "{" + ",".join(map(str, range(len(levels.categories)))) + "}"
            values = np.where(levels.codes < 0, np.nan, levels.codes)
        header.append(f"@attribute x{index} {kind}")
        cells.append(values)
    rows = (",".join(f"{value:.17g}" for value in row) for row in np.array(cells).T.tolist())
    path.write_text("\n".join([*header, "@data", *(row.replace("nan", "?") for row in rows), ""]))


def run(name: str, X, y, *options: str, repeats: int = 3) -> Run:
    """The quickest of some runs of `weka.<name>` in one JVM, on a table already loaded.

    The output is a classifier's text, an attribute evaluator's scores, or the columns that
    best-first search picks with a subset evaluator.
    """
    timer = Path(__file__).with_name("WekaTimer.java")
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.arff")
        write_arff(table, X, y)
        line = ["java", "-XX:+UseSerialGC", "-cp", JAR, timer, table, repeats, f"weka.{name}"]
        printed = subprocess.check_output([*map(str, line), *options], text=True)
    time_s, output = printed.split("\n", 1)
    return Run(float(time_s), output)
