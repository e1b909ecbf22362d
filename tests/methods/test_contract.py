"""What every registered method promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import featrank as fr
from featrank.methods import REGISTRY, as_method

N = 120
FOLD_FREE = "auto without folds"
VARIANTS = ["knn:k=auto", "nb:density=kernel", FOLD_FREE]
FOLD = np.random.default_rng(1).permutation(N) % 4


def splits(fold=FOLD):
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(4)]


class Subject:
    """A method with a table to rank. Values are multiples of 2^-10, which survive every change."""

    def __init__(self, spec, n_classes):
        rng = np.random.default_rng(7)
        self.method, self.n_classes = as_method(spec.split()[0]), n_classes
        self.overrides = {"cv": None} if spec == FOLD_FREE else {}
        self.y = rng.permutation(N) % n_classes if n_classes else rng.normal(size=N)
        signal = self.y if n_classes else 1.5 * self.y

        def noisy(strength):
            return (1024 * (strength * signal + rng.normal(size=N))).round() / 1024

        self.X = pd.DataFrame(
            {
                "strong": noisy(2.5),
                "weak": noisy(-0.9),
                "noise": noisy(0),
                "counts": noisy(1.2).round().clip(0),
                "holes": np.where(rng.random(N) < 0.15, np.nan, noisy(1.5)),
                "colour": pd.Categorical(noisy(1).round() % 4).rename_categories(list("abcd")),
            }
        )
        self.numeric = self.X.drop(columns="colour")
        self.ranking = self.rank()

    def rank(self, X=None, y=None, **options):
        X, y = self.X if X is None else X, self.y if y is None else y
        return fr.rank(X, y, self.method, **{"cv": splits(), **options, **self.overrides})

    def assert_same(self, other, expected=None):
        expected = expected or self.ranking
        order = [other.names.index(name) for name in expected.names]
        assert_allclose(other.scores[order], expected.scores, rtol=1e-9, atol=1e-9)


def subjects():
    for spec in [*REGISTRY, *VARIANTS]:
        for n_classes in (2, 3, 0):
            if n_classes or (spec != FOLD_FREE and "regression" in as_method(spec).tasks):
                yield pytest.param((spec, n_classes), id=f"{spec}-{n_classes or 'numeric'}")


@pytest.fixture(scope="module", params=list(subjects()))
def subject(request):
    return Subject(*request.param)


def test_signal_comes_before_noise(subject):
    ranks = dict(zip(subject.ranking.names, subject.ranking.ranks, strict=True))
    assert ranks["strong"] < ranks["noise"]
    assert sum(ranks.values()) == 21


def test_row_order(subject):
    order = np.random.default_rng(0).permutation(N)
    subject.assert_same(
        subject.rank(subject.X.iloc[order], subject.y[order], cv=splits(FOLD[order]))
    )


def test_column_order(subject):
    subject.assert_same(subject.rank(subject.X.iloc[:, [4, 2, 5, 0, 3, 1]]))


def test_label_spelling(subject):
    y = np.array(["z", "None", "a"])[subject.y] if subject.n_classes else subject.y.astype(object)
    subject.assert_same(subject.rank(y=y))


def test_category_spelling(subject):
    renamed = subject.X["colour"].astype(str).map({"a": "9", "b": "Z", "c": "0", "d": "k"})
    subject.assert_same(subject.rank(subject.X.assign(colour=renamed)))


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X.astype({"counts": np.int8}),
        lambda X: X.astype({"counts": "Int64", "holes": "Float64"}),
        lambda X: X.astype(np.float32),
        lambda X: X + 1e9,
        lambda X: X * 1e-9,
    ],
    ids=["int", "nullable", "float32", "shift", "scale"],
)
def test_type_shift_and_scale(subject, change):
    subject.assert_same(subject.rank(change(subject.numeric).assign(colour=subject.X["colour"])))


def test_constant_columns(subject):
    ranking = subject.rank(subject.X.assign(zero=0.0, seven=7, empty=np.nan, word="same"))
    subject.assert_same(ranking)
    assert len(set(ranking.ranks[-4:])) == 1
    assert ranking.ranks[-1] > ranking.ranks[0]


def test_a_missing_cell_leaves_other_columns_alone(subject):
    task = "classification" if subject.n_classes else "regression"
    ranking = subject.rank(subject.X.assign(strong=subject.X["strong"].mask(subject.X.index == 0)))
    assert ranking.missing[0] == 1 / N
    if as_method(subject.method, task).per_column:
        assert_array_equal(ranking.scores[1:], subject.ranking.scores[1:])


def test_threads(subject):
    rng = np.random.default_rng(0)
    X = np.c_[subject.numeric, rng.normal(size=(N, 700))]  # enough for several blocks
    assert_array_equal(subject.rank(X, n_jobs=1).scores, subject.rank(X, n_jobs=3).scores)


def test_containers(subject):
    for other in (pl.from_pandas(subject.X), pa.table(subject.X)):
        subject.assert_same(subject.rank(other))
    array = subject.numeric.to_numpy()
    expected = subject.rank(array)
    for other in (np.asfortranarray(array), sparse.csr_array(array), array.tolist()):
        subject.assert_same(subject.rank(other), expected)


def test_a_row_of_weight_zero_is_absent(subject):
    kept = np.arange(N) % 7 > 0
    without = subject.rank(subject.X[kept], subject.y[kept], cv=splits(FOLD[kept]))
    subject.assert_same(subject.rank(sample_weight=kept * 0.3), without)


def test_infinity_is_an_extreme_value(subject):
    strong = subject.X["strong"]
    extremes = strong.replace({strong.max(): np.inf, strong.min(): -np.inf})
    ranking = subject.rank(subject.X.assign(strong=extremes))
    assert np.isfinite(ranking.scores[0]) and ranking.ranks[0] < ranking.ranks[2]


def test_input_is_not_modified(subject):
    array = subject.numeric.to_numpy(copy=True)
    array[0, 0] = np.inf
    before = array.copy()
    subject.rank(array)
    assert_array_equal(array, before)


@pytest.mark.parametrize("key", REGISTRY)
def test_declaration(key):
    method = as_method(key)
    assert as_method(str(method)) == pickle.loads(pickle.dumps(method)) == method
    assert getattr(fr.methods, type(method).__name__) is REGISTRY[key]
    assert REGISTRY[key].__doc__.splitlines()[0].endswith(".")
