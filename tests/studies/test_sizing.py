import numpy as np
import pytest

import featrank as fr
from featrank._engine.job import prepare
from featrank.studies.sizing import choose_size


def job(target, n_rows=400, n_columns=15):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_rows, n_columns))
    return prepare(X, target(X, 0.3 * rng.standard_normal(n_rows)), {}, keep_sorted=True)


def method(key):
    return fr.methods.as_method(key)


@pytest.mark.parametrize("finish", [np.sign, np.positive])
@pytest.mark.parametrize("min_gain", [None, 0.01])
def test_it_finds_how_many_features_matter(finish, min_gain):
    found = choose_size(job(lambda X, e: finish(X[:, -4:].sum(axis=1) + e)), method("lr"), min_gain)
    assert found.k == 4 and "top 4 features" in found.explanation


def test_it_takes_the_smallest_size_within_one_standard_error():
    found = choose_size(job(lambda X, e: X @ 0.6 ** np.arange(15) + 3 * e > 0), method("lr"))
    peak = found.scores.argmax()
    near = np.array(found.sizes)[found.scores >= found.scores[peak] - found.errors[peak]]
    assert found.k == near.min() < found.sizes[peak]


def test_min_gain_looks_past_its_first_sizes_and_stops_at_the_last():
    sums = job(lambda X, e: X[:, :8].sum(axis=1) + e)
    assert choose_size(sums, method("lr"), 0.01).k == 8
    assert choose_size(sums.take(np.arange(3)), method("lr"), 0.01).k == 3
    with pytest.raises(fr.InputError, match="min_gain"):
        choose_size(sums, method("lr"), -1)


def test_features_that_matter_only_together_are_both_kept():
    assert choose_size(job(lambda X, e: X[:, 5] * X[:, 6] > 0, 300, 8), method("relieff")).k == 2
