import io

import pandas as pd
from sklearn.datasets import load_wine

import featrank as fr

STUDY = ("compare", "--example", "wine", "-m", "nb,knn:k=7", "-l", "nb,knn:k=3+9", "--sizes", "1-3")


def test_it_runs_the_same_study_as_the_function(cli):
    done = cli(*STUDY, "--format", "csv")
    study = fr.compare(
        *load_wine(return_X_y=True), ["nb", "knn:k=7"], ["nb", "knn:k=3+9"], [1, 2, 3]
    )
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.out)), study.to_frame())


def test_it_resumes_and_refuses_checkpoints(cli):
    first = cli(*STUDY, "--checkpoint", "study", "--protocol", "rank-once")
    assert "Optimistic AUC" in first.out
    assert cli(*STUDY, "--checkpoint", "study", "--protocol", "rank-once").out == first.out
    refused = cli(*STUDY, "--checkpoint", "study")
    assert refused.code == 2 and "other settings" in refused.err


def test_an_unknown_learner_gets_a_suggestion(cli):
    done = cli("compare", "--example", "iris", "--learner", "adabost")
    assert done.code == 2 and "'adaboost'" in done.err
