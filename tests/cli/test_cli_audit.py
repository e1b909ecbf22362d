import io

import pandas as pd
import pytest
from support import credit_tables

import featrank as fr


@pytest.fixture
def loans(tmp_path):
    X, y, planted = credit_tables.planted(400, 0, 0.3)
    X.assign(default=y).to_csv(tmp_path / "loans.csv", index=False)
    return ("loans.csv", "--target", "default"), planted


def test_audit_prints_findings_and_groups(cli, loans):
    code, out, _ = cli("audit", *loans[0], "--top", 0)
    assert code == 0
    assert "possible leaks" in out and "'collections'" in out and "Redundancy groups" in out


def test_audit_writes_csv_json_and_groups(cli, loans):
    source, planted = loans
    printed = pd.read_csv(io.StringIO(cli("audit", *source, "--format", "csv").out))
    assert set(zip(printed["feature"], printed["kind"], strict=True)) >= set(planted.items())
    assert cli("audit", *source, "--output", "a.json", "--groups-output", "groups.csv").code == 0
    saved = fr.load("a.json")
    assert saved.to_frame().equals(printed)
    assert pd.read_csv("groups.csv").equals(saved.groups_frame())


def test_a_clean_table_has_no_findings(cli):
    assert "no findings" in cli("audit", "--example", "breast-cancer").out
    assert cli("audit", "--example", "breast-cancer", "--format", "csv").out.split() == [
        "feature,kind,reason"
    ]


def test_rank_warns_on_standard_error_when_it_prints_csv(cli, loans):
    _, out, err = cli("rank", *loans[0], "--method", "info_gain", "--format", "csv")
    assert "fee (possible leak)" in err and "leak" not in out


@pytest.mark.parametrize(
    "options", [("--similarity", 2), ("--groups-output", "loans.csv"), ("--groups-output", "a.b")]
)
def test_mistakes_exit_with_2(cli, loans, options):
    code, out, _ = cli("audit", *loans[0], *options)
    assert (code, out) == (2, "")
