import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn import datasets
from support import credit_tables

import featrank as fr
from featrank._engine.job import prepare
from featrank.results.audit import Finding
from featrank.studies.audit.findings import findings_for


def found(X, y, **options):
    """The findings for all columns, without the work of grouping them."""
    job = prepare(X, y, options)
    return findings_for(job, np.arange(job.table.n_columns))


def alarms(findings):
    return {f.feature: f.kind for f in findings if f.kind in ("leak", "id")}


@pytest.mark.parametrize(
    ("n_rows", "rate"), [(300, 0.2), (1000, 0.5), (2000, 0.15), (5000, 0.05), (12_000, 0.3)]
)
def test_every_planted_fault_is_found_and_no_honest_column_is_blamed(n_rows, rate):
    X, y, planted = credit_tables.planted(n_rows, n_rows, rate)
    findings = fr.audit(X, y).findings
    assert {(f.feature, f.kind) for f in findings} >= set(planted.items())
    assert {f.feature for f in findings} == set(planted)
    assert alarms(findings) == {f: kind for f, kind in planted.items() if kind in ("leak", "id")}


@pytest.mark.parametrize("n_rows", [20, 100, 5000])
def test_a_fee_that_only_one_class_pays_is_a_leak(n_rows):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 2
    X = pd.DataFrame({"fee": y * rng.uniform(5, 50, n_rows), "noise": rng.random(n_rows)})
    half = f"{n_rows // 2:,}"
    assert list(map(str, fr.audit(X, y).findings)) == [
        f"fee (possible leak): It has a value other than 0 in all of the {half} rows where y is 1, "
        f"and in none of the {half} others."
    ]


def test_a_row_number_in_class_sorted_data_is_an_id_that_rank_shows():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 30))).add_prefix("f")
    ranking = fr.rank(X.assign(row=np.arange(200)), np.arange(200) >= 120, "anova")
    assert ranking.top(1) == ["row"]
    assert alarms(ranking.findings) == {"row": "id"}
    assert "only seems to help" in repr(ranking)


@pytest.mark.parametrize("n_columns", [40, 600])
def test_rank_shows_what_concerns_its_top_features(n_columns):
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = rng.standard_normal((300, n_columns))
    X[:, 0], X[:, 1], X[:, 2] = y + 0.1 * X[:, 0], X[:, 1] + y, 7
    X[:, 3] = np.exp(X[:, 1] / 4)
    shown = fr.rank(X, y, "anova").findings
    assert [(f.feature, f.kind) for f in shown] == [("x0", "leak"), ("x3", "duplicate")]
    assert [*shown, Finding("x2", "constant", "It is 7 in every row.")] == fr.audit(X, y).findings


def test_rank_gives_missing_share_and_direction():
    x = np.arange(40.0)
    X = pd.DataFrame({"up": x, "down": -x, "text": x.astype(str)})
    X["holes"] = np.where(x % 4 == 0, np.nan, x)
    X["middle"] = np.where(x < 20, (x % 2 - 0.5) * 100, x - 30)
    ranking = fr.rank(X.astype({"text": "category"}), x >= 20, "anova")
    assert ranking.direction.tolist() == [1, -1, 0, 1, 0]
    assert ranking.missing.tolist() == [0, 0, 0, 0.25, 0]


@pytest.mark.parametrize("n_rows", [300, 12_000])
def test_leaks_among_many_classes(n_rows):
    rng = np.random.default_rng(1)
    y, noise, some = rng.integers(5, size=n_rows), rng.standard_normal, rng.random(n_rows) < 0.7
    leaks = {
        "fee": (y == 3) * some * rng.uniform(1, 9, n_rows),
        "closed": np.where(y == 0, np.nan, noise(n_rows)),
        "status": np.where((y == 2) & some, "lost", rng.choice(list("abc"), n_rows)),
        "codes": np.where(y < 2, 7 + y, rng.integers(3, size=n_rows)),
        "renumbered": (3 * y + 1) % 5 + 0.1 * noise(n_rows),
        "far": noise(n_rows) + 20 * (y == 4) * some,
    }
    X = pd.DataFrame({**leaks, "graded": y + noise(n_rows), "one": 2 * (y == 1) + noise(n_rows)})
    assert alarms(found(X, y)) == dict.fromkeys(leaks, "leak")


@pytest.mark.parametrize("n_rows", [100, 3000])
def test_leaks_of_a_numeric_target(n_rows):
    rng = np.random.default_rng(2)
    noise = rng.standard_normal
    z = noise(n_rows)
    y = np.exp(z)
    leaks = {
        "noisy": y + 0.1 * y.std() * noise(n_rows),
        "logged": -z + 0.1 * noise(n_rows),
        "band": np.array(list("qwertyuiop"))[z.argsort().argsort() * 10 // n_rows],
        "unreported": np.where(z > 0.7, np.nan, noise(n_rows)),
        "surcharge": (z > 0.7) * rng.random(n_rows),
    }
    honest = {"good": z + 0.5 * noise(n_rows), "flag": z + noise(n_rows) > 1}
    X = pd.DataFrame({**leaks, **honest, "text": [f"r{i}" for i in range(n_rows)]})
    assert alarms(found(X, y)) == {**dict.fromkeys(leaks, "leak"), "text": "id"}


@pytest.mark.parametrize("n_rows", [8, 12, 20, 40])
@pytest.mark.parametrize("target", ["even", "rare", "three", "numeric"])
def test_wide_noise_with_few_rows_raises_no_alarm(n_rows, target):
    rng, rows = np.random.default_rng(n_rows), np.arange(n_rows)
    y = {"even": rows % 2, "rare": rows < 3, "three": rows % 3, "numeric": rng.random(n_rows)}
    X = rng.standard_normal((n_rows, 4, 1500))
    X[:, 1], X[:, 2] = (X[:, 1] * 30).round(), X[:, 2] > 0.5
    X[:, 3][rng.random((n_rows, 1500)) < 0.3] = np.nan
    assert alarms(found(X.reshape(n_rows, -1), y[target])) == {}


@pytest.mark.parametrize("n_rows", [1000, 10_000])
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_the_pure_tail_of_an_honest_predictor_is_no_leak(n_rows, rate):
    y = np.arange(n_rows) < rate * n_rows
    z, shift = np.random.default_rng(0).standard_normal((n_rows, 4)), np.outer(y, [1, 1.5, 2, 2.5])
    X = np.hstack([z + shift, (z + shift).round(), np.exp(z + shift), z * (1 + shift) + shift / 2])
    assert alarms(found(X, y)) == {}


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_no_alarm_on_bundled_data(name):
    assert alarms(found(*getattr(datasets, f"load_{name}")(return_X_y=True))) == {}


def test_no_alarm_on_real_data(shared, real):
    for path in sorted((shared / "data").glob("*.parquet")):
        assert alarms(found(*real(path.stem))) == {}, path.stem
    assert [(f.feature, f.kind) for f in fr.audit(*real("adult")).findings] == [
        ("education-num", "duplicate")
    ]


def test_findings_do_not_depend_on_column_order_threads_or_sparsity():
    X, y, _ = credit_tables.planted(400, 0, 0.3)
    expected = fr.audit(X, y, n_jobs=1)
    shuffled = fr.audit(X.sample(frac=1, axis=1, random_state=0), y, n_jobs=3)
    assert (shuffled.findings, shuffled.groups) == (expected.findings, expected.groups)
    numbers = X.select_dtypes("number").to_numpy(float)
    dense, thin = fr.audit(numbers, y), fr.audit(sparse.csr_array(numbers), y)
    assert (dense.findings, dense.groups) == (thin.findings, thin.groups)


def test_rows_of_weight_zero_are_absent():
    X, y, _ = credit_tables.planted(600, 0, 0.3)
    y = y.where(np.arange(600) % 3 > 0, 2)  # so is a class that only they have
    kept = (y < 2).to_numpy()
    weighted, dropped = fr.audit(X, y, sample_weight=kept * 2.0), fr.audit(X[kept], y[kept])
    assert (weighted.findings, weighted.groups) == (dropped.findings, dropped.groups)


def test_repeated_visits_of_few_patients_are_neither_leaks_nor_copies():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(14), 20)
    X, y = rng.integers(10**6, size=(14, 400))[patient], patient % 2
    assert alarms(found(X, y))
    assert found(X, y, groups=patient) == ()


def test_dates_are_no_ids_and_are_spelled_as_dates():
    days = pd.date_range("2024-01-01", periods=100)
    closed = days.where(np.arange(100) % 2 == 1, "1900-01-01")
    (finding,) = fr.audit(
        pd.DataFrame({"day": days, "closed": closed}), np.arange(100) % 2
    ).findings
    assert (finding.feature, finding.kind) == ("closed", "leak")
    assert "other than 1900-01-01 in all" in finding.reason


@pytest.mark.parametrize(
    "X",
    [
        [[1.0], [2.0]],
        [[np.nan, 0], [np.nan, 0]],
        [["a", 1e308], ["b", -1e308]],
        [[np.inf, 1e-320], [0, 0]],
    ],
)
@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.filterwarnings("error")
def test_the_smallest_tables_raise_no_alarm(X, task):
    assert alarms(fr.audit(X, [0, 1], task=task).findings) == {}


def test_the_result_reads_saves_and_lists(tmp_path):
    X, y, _ = credit_tables.planted(300, 0, 0.3)
    checks = fr.audit(X.rename(columns={"fee": "fee\x1b[2J"}), y)
    assert checks.to_frame().columns.tolist() == ["feature", "kind", "reason"]
    assert checks.flagged("constant") == ["blank", "zeros", "currency"]
    assert "\x1b" not in checks.to_text(None) + "".join(map(str, checks.findings))
    assert checks.groups_frame()["feature"].tolist() == [
        f for group in checks.groups for f in group
    ]
    checks.save(tmp_path / "audit.json")
    loaded = fr.load(tmp_path / "audit.json")
    assert (loaded.findings, loaded.groups) == (checks.findings, checks.groups)
    with pytest.raises(fr.InputError, match="Did you mean 'leak'"):
        checks.flagged("leaks")


@pytest.mark.parametrize("container", ["pandas", "arrow", "polars", "path"])
def test_a_date_is_no_identifier_in_any_container(container, tmp_path):
    frame = pd.DataFrame({"opened": pd.date_range("2020-01-01", periods=200), "row": range(200)})
    frame.to_parquet(path := tmp_path / "t.parquet")
    X = {"pandas": frame, "arrow": pa.table(frame), "polars": pl.from_pandas(frame), "path": path}
    noise, late = np.random.default_rng(0).integers(2, size=200), np.arange(200) >= 120
    assert fr.audit(X[container], noise).flagged("id") == ["row"]
    assert [
        found.feature for found in fr.rank(X[container], noise).findings if found.kind == "id"
    ] == ["row"]
    assert fr.audit(X[container], late).findings == fr.audit(frame, late).findings
