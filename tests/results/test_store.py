import json
import os
import pickle

import numpy as np
import pandas as pd
import pytest
from support.sameness import assert_same

import featrank as fr
from featrank.results import store
from featrank.results.audit import Finding
from featrank.results.base import Result

VALUES = {
    "floats": [0.1 + 0.2, -0.0, 5e-324, float("nan"), float("inf"), -float("inf")],
    "big": 2**80,
    "text": ["", "nan", "</script>", "名前", "\ud800", "\x00"],
    "tuples": (1, (2.5, None), [()]),
    "odd keys": {1: "a", (2, "b"): None, None: 3},
    "the tag as a key": {"$": "array"},
    "float64": np.array([[0.1, np.nan], [np.inf, -np.inf]]),
    "float32": np.array([0.1, np.nan], np.float32),
    "uint64": np.array([2**64 - 1], np.uint64),
    "int8": np.arange(6, dtype=np.int8).reshape(3, 2).T,
    "bool": np.array([True, False]),
    "empty": np.empty((0, 3)),
    "strings": np.array(["a", "bcd"]),
    "ragged": np.array([None, np.arange(2.0), (1, 2)], object),
    "scalars": [np.float32(0.1), np.float64("nan"), np.int16(3), np.True_, np.str_("a")],
    "record": Finding(feature="a", kind="leak", reason="Why."),
    "series": pd.Series([1.5, np.nan], ["a", "b"], name="loss"),
    "frame": pd.DataFrame(
        {
            "text": ["a", None],
            "count": np.array([1, 2], np.int32),
            "level": pd.Categorical(["b", None], ["b", "a"], ordered=True),
            "nullable": pd.array([1, None], "Int64"),
            "lists": [[1], []],
        },
        pd.Index(["x", "y"], name="feature"),
    ),
    "levels": pd.DataFrame(
        np.eye(2), pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["m", "k"]), [5, 5]
    ),
    "no columns": pd.DataFrame(index=["a"]),
    "no rows": pd.DataFrame({"a": np.empty(0)}),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "result.json"


@pytest.mark.parametrize("name", VALUES)
def test_values_round_trip_exactly_through_strict_json(name, path):
    Result(settings={"value": VALUES[name]}).save(path)
    json.loads(path.read_bytes().decode("ascii"), parse_constant=pytest.fail)
    assert_same(fr.load(path).settings["value"], VALUES[name])


def test_a_file_that_an_editor_saved_again_still_loads(path):
    Result(notes=("é",)).save(path)
    for encoding in ("utf-8-sig", "utf-16"):
        text = json.dumps(json.loads(path.read_bytes()), indent=2, sort_keys=True)
        path.write_text(text, encoding)
        assert fr.load(path).notes == ("é",)


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    path.write_text("old")
    with pytest.raises(TypeError, match="cannot hold"):
        Result(settings={"function": print}).save(path)

    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ValueError, match="No space left"):
        Result().save(path)
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [(path.name, "old")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not a saved featrank result"),
        (b"[1, 2]", "not a saved featrank result"),
        (b'{"name": "package"}', "not a saved featrank result"),
        (pickle.dumps({"a": 1}), "not a saved featrank result"),
        (b'{"format":"featrank","format_version":1,"result":3}', "not a saved featrank result"),
        (b'{"format":"featrank","format_version":1}', "damaged"),
        (b'{"format":"featrank","format_version":2,"result":{}}', "version 2.*Upgrade"),
        (b'{"format":"featrank","result":' + b"[" * 100_000, "damaged"),
    ],
    ids=range(9),
)
def test_other_files_get_a_clear_error(path, content, message):
    path.write_bytes(content)
    with pytest.raises(fr.InputError, match=message):
        fr.load(path)


def test_a_missing_file_is_named(path):
    with pytest.raises(fr.InputError, match=r"result\.json.*No such file"):
        fr.load(path)


def test_a_file_cut_anywhere_is_refused(path):
    whole = store.dumps(Result(settings={"a": VALUES["float64"]})).rstrip()
    for length in range(20, len(whole)):
        path.write_text(whole[:length])
        with pytest.raises(fr.InputError, match="cut short"):
            fr.load(path)


@pytest.mark.parametrize(
    "result",
    [
        {"$": "Path"},
        {"$": "pathlib.Path"},
        {"$": "InputError"},
        {"$": ["Result"]},
        {"$": "Ranking"},
        {"$": "Result", "surprise": 1},
        {"$": "array", "dtype": "U100000000", "shape": [1], "data": ["a"]},
        {"$": "array", "dtype": "float64", "shape": [10**12], "data": [1]},
        {"$": "series", "name": None, "index": [1], "data": [1]},
    ],
)
def test_a_file_builds_nothing_but_results(path, result):
    path.write_text(json.dumps({"format": "featrank", "format_version": 1, "result": result}))
    with pytest.raises(fr.InputError, match="damaged"):
        fr.load(path)
