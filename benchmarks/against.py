"""This checkout against another one of featrank, in turns, to show that a change costs no time.

python benchmarks/against.py OTHER/src [TEXT]    # only the work whose name holds TEXT
"""

import os
import subprocess
import sys
import tempfile
import warnings
from functools import cache, partial
from itertools import product
from pathlib import Path

import pandas as pd
from _harness import command, gaussian, real, seconds, show, within
from surface import SHAPES, STUDIES, spec, table

import featrank as fr

SLOW = set(product(("compare", "report"), ("many classes", "categorical")))  # minutes each
TURN_S, MOST_TURNS, PATIENCE_S = 0.05, 7, 3
made, real = cache(gaussian), cache(real)


def on(data, study, *listed, **named):
    return lambda: study(*data(), *listed, **named)


def works(folder: Path):
    wide, tall = partial(made, 200, 20_000), partial(made, 100_000, 20)
    for shape in SHAPES:
        data = partial(table, shape)
        for key in fr.methods.REGISTRY:
            yield f"rank, {key}, {shape}", on(data, fr.rank, spec(key, shape), n_jobs=1)
        for key in ("auto", "info_gain", "mrmr"):
            yield f"Selector, {key}, {shape}", on(data, fr.Selector(key, k=3, n_jobs=1).fit)
        yield f"C4.5, {shape}", on(data, fr.C45Classifier().fit)
        for name in (name for name in STUDIES if (name, shape) not in SLOW):
            yield f"{name}, {shape}", on(data, getattr(fr, name))
    for key in (*fr.methods.REGISTRY, "nb:density=kernel", "knn:k=auto"):
        yield f"rank, {key}, 200 x 20,000", on(wide, fr.rank, key, n_jobs=1)
        if key not in ("relieff", "multisurf"):
            yield f"rank, {key}, 100,000 x 20", on(tall, fr.rank, key, n_jobs=1)
    for key in ("lr", "info_gain"):
        yield f"stability, {key}, 200 x 20,000", on(wide, fr.stability, key)
        yield f"select, {key}, 200 x 20,000", on(wide, fr.select, key)
    musk = partial(real, "musk")
    yield "compare, paper preset, musk", on(musk, fr.compare, preset="paper", n_jobs=1)
    yield "select, k=auto, musk", on(musk, fr.select, k="auto")
    yield "EnsembleClassifier, musk", on(musk, fr.EnsembleClassifier().fit)
    X, y = made(2000, 200)
    pd.DataFrame(X).add_prefix("x").assign(target=y).to_csv(path := folder / "table.csv")
    yield "read, CSV", partial(fr.read, path)
    yield "command, --help", command("--help")
    for name in ("rank", "select", "report"):
        yield f"command, {name}", command(name, path, "--output", folder / "out.json")


def serve(folder: Path) -> None:
    """Print the seconds of each work that is named on standard input."""
    known = dict(works(folder))
    for line in sys.stdin:
        first = seconds(work := known[line.strip()], 1, warm=False)
        more = int(TURN_S / first)
        print(min(first, seconds(work, more, warm=False)) if more else first, flush=True)


def rows(folder: Path, other: str, only: str = ""):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    sides = [
        subprocess.Popen([sys.executable, __file__], env=os.environ | {"PYTHONPATH": src}, **pipes)
        for src in (str(Path(__file__).resolve().parents[1] / "src"), other)
    ]

    def turn(name: str) -> list[float]:
        return [print(name, file=side.stdin) or float(side.stdout.readline()) for side in sides]

    for name in (name for name, _ in works(folder) if only in name):
        turns = [turn(name), turn(name)]  # the first may compile
        while len(turns) < MOST_TURNS and sum(ours for ours, _ in turns[1:]) < PATIENCE_S:
            turns.append(turn(name))
        ours, theirs = map(min, zip(*turns, strict=True))
        yield within(name, ours, "the other", theirs, 1.1)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        show(rows(Path(scratch), *sys.argv[1:])) if sys.argv[1:] else serve(Path(scratch))
