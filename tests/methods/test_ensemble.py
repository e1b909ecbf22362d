import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_wine
from sklearn.feature_selection import f_classif

import featrank as fr
from featrank.methods import KNN, Ensemble, as_method

X, y = load_wine(return_X_y=True)


@pytest.mark.parametrize("aggregate", ["median", "mean", "max"])
def test_members_on_one_scale_are_averaged(aggregate):
    ranking = fr.rank(X, y, f"ensemble:members=lr+nb+(knn:k=7),aggregate={aggregate}")
    alone = {key: fr.rank(X, y, key).scores for key in ("lr", "nb", "knn:k=7")}
    assert ranking.scale == "AUC" and list(ranking.members) == list(alone)
    assert_allclose(ranking.scores, getattr(np, aggregate)(list(alone.values()), axis=0))


@pytest.mark.parametrize("members", [["lr", "chi2", "mrmr:n=4"], [KNN(3), f_classif, "relieff"]])
def test_members_on_different_scales_are_combined_by_rank(members):
    ranks = [fr.rank(X, y, member).ranks for member in members]
    ranking = fr.rank(X, y, Ensemble(members))
    assert_allclose(ranking.scores, 1 - (np.median(ranks, axis=0) - 1) / 12)
    assert not as_method(Ensemble(members), "classification").per_column


def test_the_metric_reaches_every_member():
    ranking = fr.rank(X, y, "ensemble", metric="balanced_accuracy")
    assert ranking.scale == "balanced accuracy"
    assert_allclose(ranking.members["nb"], fr.rank(X, y, "nb", metric="balanced_accuracy").scores)


def test_text_and_objects_say_the_same():
    text = "ensemble:members=lr+(nb:density=kernel,bandwidth=0.5),aggregate=rank"
    built = Ensemble(["lr", fr.methods.NaiveBayes("kernel", 0.5)], "rank")
    assert as_method(text) == built and str(built) == text
    assert as_method(" KNN: k = 7 ") == KNN(k=7)


def test_the_example_of_a_spelled_ensemble_parses():
    method = as_method("ensemble:members=lr+(knn:k=7),aggregate=max")
    assert method == Ensemble(["lr", KNN(k=7)], "max")
