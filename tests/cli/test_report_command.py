import json

import pytest
from support import odd_tables

import featrank as fr


@pytest.fixture
def calls(monkeypatch):
    """Stands in for the study, which has its own tests."""
    made, seen = odd_tables.report(), []
    monkeypatch.setattr(fr, "report", lambda *given, **named: seen.append(named) or made)
    return seen


def test_an_example_needs_no_other_option(cli, tmp_path):
    code, out, err = cli("report", "--example", "iris", "--jobs", "1")
    assert code == 0
    assert out.startswith("All 4 features are reliably related")
    assert err.splitlines()[-1].startswith("Wrote report.html")
    assert "petal width (cm)" in (tmp_path / "report.html").read_text("utf-8")


def test_only_an_earlier_report_is_replaced_unasked(cli, calls, tmp_path):
    (tmp_path / "report.html").write_text("<html>my thesis")
    assert "not a featrank report" in cli("report", "--example", "iris").err
    assert (calls, (tmp_path / "report.html").read_text()) == ([], "<html>my thesis")
    assert cli("report", "--example", "iris", "--output", "report.html").code == 0
    assert cli("report", "--example", "iris").code == 0


def test_other_formats_write_no_page(cli, calls, tmp_path):
    out = cli("report", "--example", "iris", "-f", "json", "--fdr", "0.1", "--resamples", "8").out
    assert json.loads(out)["result"]["headline"] == odd_tables.report().headline
    assert (calls[0]["fdr"], calls[0]["n_resamples"]) == (0.1, 8)
    assert cli("report", "--example", "iris", "-o", "table.csv").code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["table.csv"]
    assert (tmp_path / "table.csv").read_text("utf-8").startswith("feature,score,rank,")


def test_a_page_that_cannot_be_written_is_refused_first(cli, calls):
    assert cli("report", "--example", "iris", "-o", "nowhere/report.html").code == 2
    assert calls == []
