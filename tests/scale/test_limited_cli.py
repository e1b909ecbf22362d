"""The command line with --memory-limit."""

import numpy as np
import pandas as pd
import pytest
from support.scale_tables import counts, messy

from featrank.cli import invoke


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = messy().assign(key=np.arange(300) + 1000, site=np.arange(300) // 2, w=[1, 2, 3] * 100)
    frame.loc[9, "outcome"] = None
    frame.to_parquet("a.parquet", row_group_size=80)
    frame.to_csv("a.csv", index=False)
    return lambda line: (invoke(line.split()), *capsys.readouterr())


ROLES = "-t outcome --ignore g0 --id key --group site --weight w"


@pytest.mark.parametrize(
    "command", ["rank -m nb", "stability -m anova --resamples 4", "select -m chi2 -k 3", "audit"]
)
def test_same_output_as_without(run, command):
    line = f"{command} a.parquet {ROLES} --format csv"
    code, out, err = run(f"{line} --memory-limit 2MB")
    assert (code, out) == run(line)[:2]
    assert code == 0
    assert "in blocks of columns: 299 rows, 45 features (2 nominal)" in err
    assert "Left out 1 row with no value" in err


def test_select_writes_labels_and_dates_as_they_are(run):
    line = f"select a.parquet {ROLES} -m anova --fraction 1"
    assert (
        run(f"{line} -o whole.parquet")[0] == run(f"{line} -o x.parquet --memory-limit 9MB")[0] == 0
    )
    pd.testing.assert_frame_equal(pd.read_parquet("x.parquet"), pd.read_parquet("whole.parquet"))


def test_npy_with_the_target_among_its_columns(run):
    np.save("a.npy", np.column_stack(counts(80, 9)))
    line = "rank a.npy -t x9 -m lr --format csv"
    assert run(f"{line} --memory-limit 1MB")[:2] == (0, run(line)[1])


def test_a_folder_needs_no_limit(run):
    messy().to_parquet("parts", partition_cols=["grade"])
    code, out, _ = run("rank parts -t outcome -m anova --top 0")
    assert (code, "grade" in out) == (0, True)


def test_what_cannot_be_read_in_blocks_is_read_whole_if_it_fits(run):
    assert run("rank a.csv -t outcome -m anova --memory-limit 1GB")[0] == 0
    for line, message in [
        ("a.csv --memory-limit 100kB", "Only Parquet, .npy and .h5ad are read in blocks"),
        (
            "a.parquet --memory-limit 100kB --rename-duplicates",
            "leave out rename_duplicates= (--rename-duplicates)",
        ),
        ("a.parquet --memory-limit 1", "such as '500MB'"),
        ("a.parquet --memory-limit 100kB -m relieff", "relieff on 299 rows by 49 columns would"),
        ("a.parquet --memory-limit 1GB --ignore outcome", "cannot be ignored"),
    ]:
        code, out, err = run(f"rank {line} -t outcome")
        assert (code, out) == (2, "")
        assert message in " ".join(err.split())
