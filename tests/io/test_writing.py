import csv
import io
import os

import numpy as np
import pandas as pd
import pytest

from featrank import InputError
from featrank.io import read_table
from featrank.io.writing import atomic_path, to_csv, write_table

FRAME = pd.DataFrame(
    {
        "=cmd()": [-1.5, 0.1 + 0.2, np.nan, 1e-300],
        "-log p": [-1, 2, 3, 4],
        "'@a;b": pd.Categorical(["@x", "'=y", "+z", "'tis"]),
        'é, "q"': pd.Categorical(["a\rb", "c\r\nd", None, "None"]),
        "on": [True, False, True, True],
        "day": pd.date_range("2024-01-02", periods=4, unit="us"),
        "y": pd.Categorical(["-", "+", "-", "+"]),
    }
)


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=a": ["=1+1", " @b", "\tc", "d-e"], "n": [-1.5, 2, 3, 4]})
    frame["mixed"] = pd.Series([-1, "-x", None, 2.5], dtype=object)
    assert list(csv.reader(io.StringIO(to_csv(frame)))) == [
        ["'=a", "n", "mixed"],
        ["'=1+1", "-1.5", "-1"],
        ["' @b", "2.0", "'-x"],
        ["'\tc", "3.0", ""],
        ["d-e", "4.0", "2.5"],
    ]
    assert frame.iloc[0, 0] == "=1+1"


@pytest.mark.parametrize(
    "name",
    ["a.csv", "a.TSV", "a.csv.gz", "a.tsv.bz2", "a.csv.xz", "a.csv.zip", "a.parquet", "a.feather"],
)
def test_what_is_written_reads_back(tmp_path, name):
    write_table(FRAME, tmp_path / name)
    loaded = read_table(tmp_path / name, "y")
    pd.testing.assert_frame_equal(loaded.X.assign(y=loaded.y), FRAME, check_exact=True)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_to_csv_reads_back():
    loaded = read_table(io.StringIO(to_csv(FRAME), newline=""), "y")
    pd.testing.assert_frame_equal(loaded.X.assign(y=loaded.y), FRAME, check_exact=True)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_sparse_columns_are_written(tmp_path, name):
    frame = pd.DataFrame({"x": pd.arrays.SparseArray([0, 2.5], fill_value=0), "y": [0, 1]})
    write_table(frame, tmp_path / name)
    assert read_table(tmp_path / name, "y").X["x"].tolist() == [0, 2.5]


def test_an_interrupted_write_leaves_the_file_as_it_was(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_permissions_and_links_are_kept(tmp_path):
    plain, new, link = tmp_path / "plain", tmp_path / "new.csv", tmp_path / "link.csv"
    plain.touch()
    write_table(FRAME, new)
    assert new.stat().st_mode == plain.stat().st_mode
    plain.chmod(0o640)
    link.symlink_to(plain)
    write_table(FRAME, link)
    assert link.is_symlink()
    assert (plain.read_bytes(), plain.stat().st_mode & 0o777) == (new.read_bytes(), 0o640)


def test_paths_that_cannot_be_written(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, message in [
        ("absent/a.csv", "does not exist"),
        ("folder.csv", "is a folder"),
        ("a.docx", "which format"),
    ]:
        with pytest.raises(InputError, match=message):
            write_table(FRAME, tmp_path / name)
