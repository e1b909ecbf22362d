"""Files of format version 1 must always open. Never rewrite them: a new version gets a folder."""

import json
from pathlib import Path

import pytest
from support.sameness import assert_same

import featrank as fr
from featrank import plots
from featrank.results import store
from featrank.results.base import Result

FILES = sorted(Path(__file__).with_name("version_1").glob("*.json"))


def assert_holds(written, saved):
    """`written` has all that `saved` has, though it may have gained fields."""
    if isinstance(saved, dict):
        for key in saved.keys() - {"dtype"}:
            assert_holds(written[key], saved[key])
    elif isinstance(saved, list):
        for pair in zip(written, saved, strict=True):
            assert_holds(*pair)
    else:
        assert written == saved


def test_every_result_has_a_file():
    results = {name for name, kind in store._records().items() if issubclass(kind, Result)}
    assert {type(fr.load(path)).__name__ for path in FILES} == results - {"Result"}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_file_opens_whole(path, tmp_path):
    result = fr.load(path)
    assert_holds(json.loads(store.dumps(result))["result"], json.loads(path.read_text())["result"])
    assert len(result.to_frame())
    assert result.summary()[0] in repr(result)
    assert "<img" not in result._repr_html_()
    assert plots.kinds(result)
    result.save(tmp_path / "again.json")
    assert_same(fr.load(tmp_path / "again.json"), result)
