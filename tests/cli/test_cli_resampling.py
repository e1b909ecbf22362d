import io
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from support import simulations

import featrank as fr


@pytest.fixture
def frame(tmp_path):
    X, y, _ = simulations.independent(np.random.default_rng(0), 9, 2, 2)
    table = pd.DataFrame(X.round(3)).add_prefix("g").assign(sick=np.where(y, "yes", "no"))
    table.to_csv(tmp_path / "all.csv", index=False)
    return table


def test_stability_gives_the_functions_answer(cli, frame):
    done = cli("stability", "all.csv", "-t", "sick", "-m", "anova", "-k", "3", "--format", "csv")
    expected = fr.stability(frame.iloc[:, :-1], frame["sick"], "anova", k=3).to_frame()
    assert_frame_equal(pd.read_csv(io.StringIO(done.out)), expected, check_dtype=False)
    several = cli("stability", "all.csv", "-t", "sick", "-m", "anova,cfs", "--resamples", "4")
    assert "2 methods compared on 4 subsamples" in several.out


def test_stability_against_a_test_file_which_it_will_not_overwrite(cli, frame, tmp_path):
    train, test = frame[:50], frame[50:]
    train.to_csv(tmp_path / "train.csv", index=False)
    test.iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    line = ("stability", "train.csv", "-t", "sick", "-m", "anova", "--test", "test.csv")
    assert cli(*line, "--output", "out.json").code == 0
    rankings = (fr.rank(part.iloc[:, :-1], part["sick"], "anova") for part in (train, test))
    assert_allclose(fr.load(tmp_path / "out.json").s_r, fr.measures.s_r(*rankings))
    assert cli(*line, "--output", "test.csv").code == 2


def test_agreement_shows_three_matrices(cli, frame):
    done = cli("agreement", "all.csv", "-t", "sick", "-m", "anova", "-m", "chi2", "-k", "2")
    assert all(caption in done.out for caption in ("Spearman", "top 2", "bottom 2"))
    assert cli("agreement", "all.csv", "-t", "sick", "-m", "anova").code == 2


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_select_writes_the_reduced_table(cli, frame, tmp_path, suffix):
    frame.insert(0, "sample", [f"s{i}" for i in range(100)])
    frame.to_csv(tmp_path / "all.csv", index=False)
    line = ("select", "all.csv", "-t", "sick", "--id", "sample", "-m", "anova")
    done = cli(*line, "--output", f"kept.{suffix}")
    assert (done.code, done.out) == (0, "")
    written = getattr(pd, f"read_{suffix}")(tmp_path / f"kept.{suffix}")
    assert written.to_dict("list") == frame[["sample", "g0", "g1", "sick"]].to_dict("list")


def test_an_empty_selection_is_no_error_and_a_missing_test_is(cli, frame):
    empty = cli("select", "all.csv", "-t", "sick", "-m", "anova", "--threshold", "999")
    assert empty.code == 0
    assert "Kept none" in empty.out
    assert json.loads(cli("select", "all.csv", "-t", "sick", "-k", "1", "-f", "json").out)
    refused = cli("select", "all.csv", "-t", "sick", "-m", "relieff")
    assert refused.code == 2
    assert "min_frequency" in refused.err
