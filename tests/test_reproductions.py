import importlib
from pathlib import Path

import pytest


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "reproductions")
    return importlib.import_module


def test_paper_2_gives_wekas_table(script, shared, capsys):
    script("paper2").main([str(shared / "data")])
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[4:10]]
    assert [row[1] for row in rows] == ["38", "38", "38", "38", "61", "10"]
    assert [row[2] for row in rows] == ["6/11"] * 4 + ["8/15", "1/1"]
    assert [row[5] for row in rows[:5]] == ["1.733", "2.190", "2.441", "1.877", "0.956"]


def test_paper_1_writes_every_table_and_figure(script, shared, tmp_path):
    options = ["--sets", "musk", "spectf", "--sizes", "2", "--output", str(tmp_path)]
    script("paper1").main([str(shared / "data"), *options])
    tables = (tmp_path / "tables.md").read_text(encoding="utf-8")
    assert all(f"## Table {number}" in tables for number in ("2", "3a", "3b", "4a", "4b", "5"))
    assert {path.name[6] for path in tmp_path.glob("figure*.png")} == set("34567")
