import io
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import featrank as fr
from featrank.cli._flags import method_list, whole_numbers
from featrank.methods import REGISTRY

ODD = ["=1+1", "\x1b[31mred", "[bold]x[/bold]", "$x$"]
PROGRAM = [sys.executable, "-m", "featrank"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 30)), columns=[*ODD, *(f"f{j}" for j in range(26))])
    frame["y"] = np.where(frame["f3"] + frame["=1+1"] / 2 > 0, "yes", "no")
    frame.to_parquet(tmp_path / "table.parquet")
    return frame


@pytest.fixture
def rank(cli, table):
    return lambda *more: cli("rank", "table.parquet", "--target", "y", "--method", "lr", *more)


def modules_after(*arguments, cwd=None):
    code = "import sys; from featrank.cli import invoke; assert not invoke(sys.argv[1:]);"
    code += "print(*sys.modules, file=sys.stderr)"
    line = [sys.executable, "-c", code, *arguments]
    return set(subprocess.run(line, capture_output=True, check=True, cwd=cwd).stderr.split())


def test_help_imports_no_numerical_library():
    assert not modules_after("--help") & {b"numpy", b"pandas", b"numba", b"matplotlib", b"rich"}


def test_ranking_a_file_imports_no_slow_library(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    loaded = modules_after("rank", "table.csv", "-t", "y", "-m", "lr", cwd=tmp_path)
    assert not loaded & {b"sklearn", b"scipy.stats", b"matplotlib"}


def test_the_table_is_data_and_the_note_is_not(rank):
    code, out, err = rank()
    assert code == 0
    assert "60 rows" in err
    assert "Read " not in out
    lines = out.splitlines()
    header = next(i for i, line in enumerate(lines) if line.startswith("feature"))
    assert lines[header + 1].startswith("f3 ")
    assert lines[header + 21 :] == ["(the first 20 rows; --top 0 shows all)"]
    assert rank("--quiet").err == ""


def test_names_are_inert_in_the_table(rank):
    out = rank("--top", "0").out
    assert "\x1b" not in out
    assert all(name in out for name in (r"\x1b[31mred", "[bold]x[/bold]", "=1+1"))


def test_csv_has_every_feature_and_no_formula(rank, table):
    printed = pd.read_csv(io.StringIO(rank("--format", "csv").out), converters={"score": float})
    expected = fr.rank(table.drop(columns="y"), table["y"], "lr").to_frame()
    assert list(printed.columns[:3]) == ["feature", "score", "rank"]
    assert list(printed["score"]) == list(expected["score"])
    assert list(printed["feature"]) == list(expected["feature"].replace("=1+1", "'=1+1"))


def test_json_is_the_saved_result(rank, tmp_path):
    assert rank("--output", "a.json", "--seed", "3", "--cv", "4").out == ""
    assert (tmp_path / "a.json").read_text() == rank("-f", "json", "--seed", "3", "--cv", "4").out
    settings = fr.load("a.json").settings
    assert (settings["random_state"], settings["cv"], settings["method"]) == (3, 4, "lr")


@pytest.mark.parametrize(
    ("name", "more", "read"),
    [
        ("out.CSV", [], pd.read_csv),
        ("out.tsv", [], lambda path: pd.read_csv(path, sep="\t")),
        ("out.parquet", [], pd.read_parquet),
        ("out", ["--format", "csv"], pd.read_csv),
        ("out.txt", ["--format", "csv"], pd.read_csv),
    ],
)
def test_the_name_of_the_output_picks_its_format(rank, name, more, read):
    assert rank("--output", name, *more).code == 0
    assert len(read(name)) == 30


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_plot_writes_a_figure(rank, tmp_path, name, start):
    assert rank("--plot", name).code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--output", "nowhere/a.csv"], "does not exist"),
        (["--output", "."], "is a folder"),
        (["--output", "table.parquet"], "is the input"),
        (["--output", "a.docx"], "which format"),
        (["--output", "a.json", "--format", "csv"], "does not suit"),
        (["--output", "a.csv", "--format", "json"], "does not suit"),
        (["--plot", "a.bmp"], ".png, .svg or .pdf"),
        (["--method", "kn"], "Did you mean 'knn'"),
        (["--example", "iris"], "either a FILE"),
        (["--kind", "f1"], "COLUMN=KIND"),
        (["--skip-rows", "two"], "whole numbers"),
        (["--top", "-1"], "--top"),
        (["--format", "xml"], "xml"),
        (["--trget", "y"], "--target"),
    ],
)
def test_a_mistake_is_refused_before_any_work(rank, more, message):
    code, out, err = rank(*more)
    assert (code, out) == (2, "")
    assert message in err
    assert "Read " not in err


def test_a_failed_run_leaves_the_output_as_it_was(rank, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    assert rank("--output", "a.csv", "--cv", "1").code == 2
    assert (tmp_path / "a.csv").read_text() == "old"


def test_an_example_needs_no_target(cli):
    assert cli("rank", "--example", "iris", "-m", "lr", "-f", "csv").out.count("\npetal") == 2


def test_reading_options_reach_the_reader(cli, tmp_path):
    rows = [f"{i};{i % 7},5;{'-99' if i % 4 == 0 else i};{i // 2};{i % 2}" for i in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["key;x;z;who;Y", *rows, "total;;;;"]))
    options = "-t y --id key --group who --missing -99 --skip-rows -1 --kind x=nominal -o a.json"
    assert cli("rank", "a.csv", "-m", "lr", *options.split()).code == 0
    ranking = fr.load("a.json")
    assert (ranking.names, list(ranking.missing)) == (["x", "z"], [0, 0.25])
    assert ranking.settings["n_groups"] == 20


def test_lists_of_methods_and_numbers():
    given = ["nb,knn:k=7,metric=auc,rf", "ensemble:members=lr+(knn:k=3,metric=auc)"]
    assert method_list(given) == ["nb", "knn:k=7,metric=auc", "rf", given[1]]
    assert whole_numbers("--sizes", ["1,3-5", "-1"]) == [1, 3, 4, 5, -1]


def test_methods_come_from_the_registry(cli):
    assert list(pd.read_csv(io.StringIO(cli("methods", "-f", "csv").out))["method"]) == [*REGISTRY]
    assert all(f"\n{key} " in cli("methods").out for key in REGISTRY)
    assert "k=5" in cli("methods", "knn").out


@posix
def test_a_closed_pipe_is_no_error():
    with subprocess.Popen([*PROGRAM, "methods"], stdout=-1, stderr=-1) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@posix
@pytest.mark.parametrize(
    "busy", ["work()", "threading.Thread(target=work).start(); work()", "swallow()"]
)
def test_ctrl_c_ends_work_that_python_cannot_interrupt(busy):
    code = f"""
import ctypes, hashlib, signal, threading, time
from featrank.cli import _process
def work():
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # many minutes in C, as a compiler is
def swallow():
    ctypes.CFUNCTYPE(None)(lambda: time.sleep(60))()  # as the compiler's callbacks do
    raise RuntimeError
def invoke(arguments):
    print(flush=True)
    {busy}
_process.invoke = invoke
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
_process.main()
"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=-1, stderr=-1) as process:
        try:
            process.stdout.readline()
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
            assert b"Traceback" not in process.stderr.read()
        finally:
            process.kill()
