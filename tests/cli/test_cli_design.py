import io

import numpy as np
import pandas as pd
from support import designs

FRAME, Y = designs.batched()


def test_covariates_groups_and_the_positive_class(cli):
    FRAME.assign(status=Y).to_csv("study.csv", index=False, sep=";", decimal=",")
    given = "study.csv", "-t", "status", "--group", "visit", "--adjust", "Batch,age"
    run = cli("select", *given, "-o", "kept.csv")
    assert "Covariates: 'batch', 'age'" in run.err
    assert list(pd.read_csv("kept.csv")) == ["g0", "g1", "g2", "visit", "batch", "age", "status"]
    run = cli("rank", *given, "--positive", "case", "-f", "csv", "--top", 3)
    assert set(pd.read_csv(io.StringIO(run.out))["direction"]) == {"positive"}
    assert cli("stability", *given, "--test", "study.csv", "-k", 3).code == 0
    for wrong, message in ((["-m", "nb"], "cannot adjust"), (["--adjust", "status"], "both the")):
        run = cli("rank", *given, *wrong)
        assert (run.code, message in run.err) == (2, True)


def test_counts_must_be_declared(cli):
    X, y, _ = designs.few_counts(np.random.default_rng(0), 400, 20)
    pd.DataFrame(X).add_prefix("g").assign(label=y).to_csv("counts.csv", index=False)
    run = cli("select", "counts.csv")
    assert (run.code, "--no-counts" in run.err) == (2, True)
    assert "corrected for each row's depth" in cli("select", "counts.csv", "--counts").out
    assert "depth" not in cli("select", "counts.csv", "--no-counts").out
