import itertools
import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import featrank as fr
from featrank import measures

PLAIN = [name for name, entry in measures.MEASURES.items() if entry.kind == "subsets"]
ADJUSTED = [name for name, entry in measures.MEASURES.items() if entry.kind == "similar subsets"]
SETS = [[0, 1, 4], [0, 2, 4], [1, 0, 5]]


def similarity(m=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(50, 2))[:, np.arange(m) % 2] + 0.3 * rng.normal(size=(50, m))
    return abs(np.corrcoef(X.T))


def value(name, sets, m=6):
    return getattr(measures, name)(sets, similarity(m) if name in ADJUSTED else m)


def test_every_value_of_stabm(shared):
    variants = {
        "davis_penalty_1": ("davis", {"penalty": 1}),
        "yu_exact": ("yu", {}),
        "yu_uncorrected": ("yu", {"corrected": False}),
    }
    checked = 0
    for case in json.loads((shared / "reference" / "stabm.json").read_text())["cases"]:
        for values in [case["unadjusted"], *case["adjusted"]]:
            threshold = values.pop("threshold", None)
            given = [case["p"]] if threshold is None else [case["similarity"], threshold]
            for key, expected in values.items():
                name, options = variants.get(key, (key, {}))
                found = getattr(measures, name)(case["sets"], *given, **options)
                expected = math.nan if expected is None else expected
                assert found == pytest.approx(expected, abs=1e-12, nan_ok=True), (case["name"], key)
                checked += 1
    assert checked == 126


def test_hand_worked_values():
    sets = [[0, 1], [1, 2, 3]]  # a = 2, b = 3, r = 1, e = 0.6
    assert measures.jaccard(sets) == 1 / 4
    assert measures.dice(sets) == 2 / 5
    assert measures.hamming(sets, 10) == 0.7
    assert measures.wald(sets, 10) == pytest.approx(0.4 / 1.4)
    assert measures.kuncheva([[0, 1], [1, 2]], 10) == pytest.approx(0.6 / 1.6)


@pytest.mark.parametrize("name", PLAIN + ADJUSTED)
def test_every_spelling_gives_the_same_float(name):
    masks = np.array([np.isin(range(6), subset) for subset in SETS])
    expected = value(name, SETS)
    assert type(expected) is float
    for sets in (
        SETS[::-1],
        map(set, SETS),
        np.array(SETS),
        dict(enumerate(SETS)),
        masks,
        masks.astype(int).tolist(),
        masks.astype(float),
        pd.DataFrame(masks),
        [pd.Series(mask) for mask in masks],
    ):
        assert value(name, sets) == pytest.approx(expected)


@pytest.mark.parametrize("name", PLAIN + ADJUSTED)
def test_declared_properties(name):
    entry = measures.MEASURES[name]
    if entry.identical is not None:
        assert value(name, [[0, 3]] * 3) == pytest.approx(entry.identical)
    every = list(itertools.combinations(range(4), 2))
    mean = np.mean([value(name, pair, 4) for pair in itertools.product(every, every)])
    assert (abs(mean) < 1e-12) == entry.corrected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", PLAIN + ADJUSTED)
def test_empty_and_full_subsets_give_a_value_or_nan(name):
    for sets in ([[], []], [range(6)] * 2):
        found = value(name, sets)
        assert math.isnan(found) or (found == 1 and not measures.MEASURES[name].corrected)


def test_names_stand_for_columns():
    names = list("uvwxyz")
    named = [[names[i] for i in subset] for subset in SETS]
    table = pd.DataFrame(similarity(), names, names)
    assert measures.nogueira(named, 6) == measures.nogueira(SETS, 6)
    for name in ADJUSTED:
        function = getattr(measures, name)
        assert function(named, table) == pytest.approx(value(name, SETS))
        assert function(SETS, sparse.coo_matrix(similarity())) == pytest.approx(value(name, SETS))


def test_short_lists_of_zero_and_one_are_column_numbers():
    assert measures.nogueira([[0, 1], [1, 0]], 5) == 1
    assert measures.nogueira([[0], [1]], 2) == -1
    assert measures.nogueira([[0], [0]], 10**12) == 1


def test_without_similar_features_the_adjustments_vanish():
    sets = [[0], [0, 2, 4], [1, 0]]
    for adjusted, plain in [("yu", "kappa"), ("zucknick", "jaccard"), ("sechidis", "nogueira")]:
        assert getattr(measures, adjusted)(sets, np.eye(6)) == pytest.approx(value(plain, sets))


def test_yu_is_zero_on_average_for_unequal_sizes():
    small, large = (itertools.combinations(range(6), size) for size in (2, 3))
    values = [measures.yu(pair, similarity()) for pair in itertools.product(small, large)]
    assert np.std(values) > 0.1
    assert np.mean(values) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: measures.nogueira([[0, 3]], 5), "At least two"),
        (lambda: measures.nogueira([0, 3], 5), "several subsets"),
        (lambda: measures.nogueira(["ab", "cd"], 5), "several subsets"),
        (lambda: measures.nogueira(SETS), "Give n_features"),
        (lambda: measures.nogueira(SETS, 3), "need at least 5"),
        (lambda: measures.nogueira(SETS, 0), "whole number"),
        (lambda: measures.nogueira([[0, 2, 2], [1]], 5), "twice"),
        (lambda: measures.nogueira([[-1], [1]], 5), "neither a column"),
        (lambda: measures.nogueira([[True, False], [True]], 2), "masks differ"),
        (lambda: measures.nogueira(np.eye(3, dtype=bool), 4), "3 columns"),
        (lambda: measures.nogueira([[np.nan, 1], [0, 1]]), "missing"),
        (lambda: measures.jaccard([[0.5, 0.5], [1, 0]]), "fractional"),
        (lambda: measures.kuncheva([[0], [1, 2]], 5), "one size"),
        (lambda: measures.davis(SETS, 6, penalty=-1), "penalty"),
        (lambda: measures.yu(SETS, -similarity()), "absolute value"),
        (lambda: measures.yu(SETS, np.triu(similarity())), "symmetric"),
        (lambda: measures.yu(SETS, np.ones((6, 2))), "features x features"),
        (lambda: measures.yu([["a"], ["b"]], similarity()), "no column 'a', 'b'"),
        (lambda: measures.yu(SETS, similarity(), 2), "threshold"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(fr.InputError, match=message):
        call()
