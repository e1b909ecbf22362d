import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import featrank as fr


def table(seed):
    """A feature that suits a line, and one that only neighbours can use."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=300)
    X = pd.DataFrame(rng.standard_normal((300, 3)), columns=["line", "stripes", "noise"])
    X["line"] += 1.5 * y
    X["stripes"] = 2 * rng.integers(6, size=300) + (y ^ (rng.random(300) < 0.05)) + X["stripes"] / 9
    return X, np.array(["no", "yes"])[y]


def test_each_learner_gets_the_ranking_that_suits_it():
    model = fr.EnsembleClassifier(["lr", "knn"], ["lr", "knn"], [1]).fit(*table(0))
    assert model.members_["features"].to_dict() == {"lr": ["line"], "knn": ["stripes"]}
    assert model.score(*table(1)) > 0.9
    shared = clone(model).set_params(shared=True).fit(*table(0))
    assert shared.members_["ranker"].nunique() == 1
    assert shared.score(*table(1)) < model.score(*table(1))


def test_one_member_is_the_pipeline_that_compare_recommends():
    X, y = table(0)
    X["site"] = np.where(X["noise"] + (y == "yes") > 0.5, "a", None)
    study = (["nb", "anova"], ["lr:C=0.01+1"], [1, 3])
    model = fr.EnsembleClassifier(study[1], study[0], study[2]).fit(X, y)
    pipeline = fr.compare(X, y, *study).best.pipeline().fit(X, y)
    assert_allclose(model.predict_proba(X), pipeline.predict_proba(X))


def test_a_learner_that_always_fails_is_named():
    with pytest.raises(fr.InputError, match="learner c45:confidence=9 failed"):
        fr.EnsembleClassifier(["lr", "c45:confidence=9"], ["lr"], [1]).fit(*table(0))


@parametrize_with_checks([fr.EnsembleClassifier(["nb", "svm"], ["anova"], [3], cv=2, n_jobs=1)])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)
