"""Every way of holding the same cells gives the same sorted block."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from featrank import _budgets as budgets
from featrank._data.frames import as_table
from featrank._data.tables import SparseTable


def assert_holds(table, X, columns=slice(None)):
    """By the definition of a block, against plain NumPy."""
    X = np.asarray(X, np.float64)[:, columns]
    assert_array_equal(table.dense(columns), X.T)
    block = table.sorted(columns)
    assert len(block.rows) == np.count_nonzero(X) == block.offsets[-1]
    assert len(block.values) == len(block.offsets) - 1 == block.columns[-1]
    for j, x in enumerate(X.T):
        groups = range(block.columns[j], block.columns[j + 1])
        assert_array_equal(block.values[groups], np.unique(x))
        assert block.zero[j] == next((g for g in groups if block.values[g] == 0), -1)
        for g in set(groups) - {block.zero[j]}:
            value, rows = block.values[g], block.rows[block.offsets[g] : block.offsets[g + 1]]
            assert (
                rows.tolist() == np.flatnonzero(x != x if value != value else x == value).tolist()
            )


LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "strided": lambda X: np.repeat(np.repeat(X, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "swapped": lambda X: X.astype(X.dtype.newbyteorder()),
    "read-only": lambda X: np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", ["i1", "u1", "?", "i2", "f2", "f4", "f8"])
def test_any_type_and_layout(kind, layout):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(77, 70))
    X[:, 1], X[:, 2], X[:, 3] = 0, 5, rng.integers(-128, 128, 77)
    X[:, 4], X[:, 69] = rng.choice([-128, -1, 127], 77), rng.integers(-1, 2, 77)
    X = (X + (kind[0] == "f") * rng.choice([0, 0.5], X.shape)).astype(kind)
    table = as_table(LAYOUTS[layout](X))
    for columns in (slice(None), slice(3, 4), np.array([69, 3, 3])):
        assert_holds(table, X, columns)


def test_sparse_columns_of_every_length():
    rng = np.random.default_rng(0)
    X = np.triu(rng.normal(size=(80, 80)).round(1) + 1e-14 * rng.integers(3, size=(80, 80)))
    X[rng.random(X.shape) < 0.02] = np.nan
    table = as_table(sparse.csr_array(X))
    for columns in (slice(None), slice(60, 70), np.array([79, 0])):
        assert_holds(table, X, columns)
    assert isinstance(table.take(np.array([5, 2])).loaded(), SparseTable)


@pytest.mark.parametrize("order", "CF")
def test_input_is_never_written_or_handed_out(order):
    X = np.array([[1.0, np.inf], [2, 3], [-np.inf, 5], [4, np.nan]], order=order)
    kept, table = X.copy(), as_table(X)
    assert table.sorted().values[:7].tolist() == [-0.5, 1, 2, 4, 3, 5, 7]
    table.dense()[:] = table.raw(slice(None))[:] = 0
    assert_array_equal(X, kept)


def mixed_frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "real": np.where(rng.random(70) < 0.2, np.nan, rng.normal(size=70)),
            "single": rng.normal(size=70).astype(np.float32),
            "byte": rng.integers(-3, 3, 70).astype(np.int8),
            "large": 2**40 + rng.integers(9, size=70),
            "gaps": pd.array([None, *(2**24 + rng.integers(9, size=69))], "Int32"),
            "flag": rng.random(70) < 0.5,
            "text": rng.choice(["a", "b", None], 70),
            "day": pd.to_datetime(rng.integers(99, size=70), unit="D"),
        }
    )


def apart(frame):
    """With a block for each column, as pandas 3 reads files."""
    return pd.concat([frame[name] for name in frame], axis=1)


def chunked(frame):
    table = pa.Table.from_pandas(frame, preserve_index=False)
    return pa.concat_tables([table[:30], table[30:]])


@pytest.mark.parametrize("library", [pd.DataFrame, apart, chunked, pl.from_pandas])
@pytest.mark.parametrize("names", [slice(None), slice(0, 4), slice(1, 5), slice(2, 3)])
@pytest.mark.parametrize("copied", [0, 1 << 24])
def test_frames_of_every_library(library, names, copied, monkeypatch):
    monkeypatch.setattr(budgets, "POLARS_COPIED_CELLS", copied)
    frame = mixed_frame().iloc[:, names]
    table = pickle.loads(pickle.dumps(as_table(library(frame))))
    numbers = frame.copy()
    if "text" in frame:
        numbers["text"] = frame["text"].map({level: i for i, level in enumerate(table.levels[6])})
        numbers["day"] = (frame["day"] - datetime.datetime(1970, 1, 1)).dt.total_seconds()
        assert (table.dates, table.take(np.array([7, 0])).dates) == ({7}, {0})
    X = numbers.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    assert table.names == list(frame)
    for columns in (slice(None), slice(0, 1), np.arange(X.shape[1])[::-2]):
        assert_holds(table, X, columns)


def test_a_pandas_index_saved_in_arrow_is_no_feature():
    frame = mixed_frame().sample(frac=1, random_state=0)
    assert as_table(pa.Table.from_pandas(frame)).names == list(frame)


@pytest.mark.parametrize("library", [lambda table: table, pl.from_arrow])
@pytest.mark.parametrize("gaps", [False, True])
def test_a_column_keeps_its_values_beside_any_other_type(library, gaps):
    kinds = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"]
    limits = [np.iinfo(kind) if kind[0] != "f" else np.finfo(kind) for kind in kinds]
    columns = [np.array([k.min, k.max, 1], kind) for k, kind in zip(limits, kinds, strict=True)]
    mask = np.array([False, False, gaps])
    table = as_table(library(pa.table([pa.array(x, mask=mask) for x in columns], kinds)))
    expected = np.where(mask, np.nan, [x.astype(np.float64) for x in columns])
    for pair in map(np.array, np.ndindex(len(kinds), len(kinds))):
        assert_array_equal(table.dense(pair), expected[pair])


def test_long_columns_whose_values_differ_only_in_their_last_bits():
    rng = np.random.default_rng(0)
    close = 1e9 + 1e-4 * rng.normal(size=1100)
    extremes = rng.choice([1e-320, 0.5, 1e308], 1100)
    X = np.c_[close, -close, close, close, extremes, -extremes, np.full(1100, 0.5)]
    X[0, 2], X[0, 3] = 1e300, -0.5
    X = np.c_[X, np.where(rng.random(X.shape) < 0.1, rng.choice([0, np.nan], X.shape), X)]
    assert_holds(as_table(X), X)
