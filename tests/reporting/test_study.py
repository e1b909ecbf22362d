import numpy as np
import pandas as pd
import pytest
from support import odd_tables
from support.sameness import assert_same

import featrank as fr
from featrank import _budgets as budgets
from featrank._engine.job import prepare
from featrank.reporting.bins import bin_column
from featrank.reporting.curves import fitted_curves
from featrank.reporting.details import feature_details
from featrank.reporting.interactions import find_interactions


def said(report):
    return {statement.topic: statement for statement in report.answer}


def hidden(X, y, reliable=(), **options):
    """The features that the search calls interactions, given those that are reliable alone."""
    job = prepare(X, y, {"n_jobs": 1, **options})
    mask = np.isin(np.arange(job.table.n_columns), reliable)
    found = find_interactions(job, 2.0 - mask, mask).found
    return {name for interaction in found for name in interaction.hidden}


def detail_of(column, y, classifiers=("lr", "nb"), **options):
    job = prepare(pd.DataFrame({"x": column}), y, options)
    return feature_details(job, ["x"], classifiers)[0]


def test_the_report_says_what_the_studies_found():
    report, (X, y) = odd_tables.report(), odd_tables.table()
    chosen = fr.select(X, y)
    assert report.selection.names == chosen.names
    assert set(report.only_together) == {"left", 'right, "quoted"'}
    assert report.headline.startswith(f"{len(chosen.names) + 2} of 10 features are reliably")
    assert chosen.names[0] in said(report)["reliable"].text
    assert f"{report.stability.nogueira:.2f}" in said(report)["stability"].text
    assert "1 duplicate" in said(report)["audit"].text
    frame = report.to_frame().set_index("feature")
    assert list(frame.index[: len(chosen.names)]) == chosen.names
    np.testing.assert_array_equal(frame.loc[X.columns, "q_value"], chosen.q_values)
    np.testing.assert_array_equal(frame.loc[X.columns, "score"], fr.rank(X, y).scores)
    assert frame.loc["copy", "group"] == frame.loc[odd_tables.DOLLARS, "group"]


def test_the_methods_paragraph_records_the_run():
    report = odd_tables.report()
    facts = ("240 rows", "10 subsamples", "seed was 0", fr.__version__, report.fingerprint[:16])
    assert all(fact in report.methods for fact in facts)
    assert f"{report.comparison.best.score:.3f}" in report.methods
    assert "-fold" not in report.methods  # auto ranks classes without folds


def test_a_report_round_trips_and_needs_a_known_ending(tmp_path):
    odd_tables.report().save(tmp_path / "report.json")
    assert_same(fr.load(tmp_path / "report.json"), odd_tables.report())
    with pytest.raises(fr.InputError, match=r"\.html or \.json"):
        odd_tables.report().save(tmp_path / "report.pdf")


def test_noise_is_called_noise_and_cuts_are_stated(monkeypatch):
    monkeypatch.setattr(budgets, "STABILITY_WORK", 1e3)
    monkeypatch.setattr(budgets, "REPORT_ROWS", (80, 200_000))
    rng = np.random.default_rng(1)
    report = fr.report(rng.normal(size=(100, 50)), rng.normal(size=100), "lr", n_jobs=1)
    assert report.headline == "No feature is reliably related to “y”"
    assert report.reliable == []
    assert "cannot be told from guessing" in said(report)["model"].text
    assert "sampled 80 of the 100 rows" in report.shortcuts["stability"]
    assert "20 reruns" in report.shortcuts["stability"]
    assert "of a sample of 80" in report.methods
    assert "mean R² over stratified 5-fold" in report.methods


def test_a_leak_comes_first():
    y = np.arange(80) % 2
    X = {"fee": y * (np.arange(80) % 7 + 1), "age": np.arange(80) // 2 % 9}
    report = fr.report(pd.DataFrame(X), y, "lr", n_resamples=4, n_jobs=1)
    assert (report.answer[0].topic, said(report)["model"].tone) == ("leak", "alarm")
    assert "“fee”" in report.answer[0].text


def test_a_tiny_table_gets_what_can_be_done_and_the_reason_for_the_rest():
    report = fr.report([[1], [4], [3], [6]], list("aabb"), "lr", n_jobs=1)
    assert (report.stability, report.agreement) == (None, None)
    page = report.to_html()
    assert all("could not be done" in report.shortcuts[part] for part in ("stability", "together"))
    assert page.count("could not be done") >= 3


def test_a_method_with_no_test_is_refused():
    with pytest.raises(fr.InputError, match="single-variable"):
        fr.report(*odd_tables.table(), "mrmr")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gametes_2way", {"P1", "P2"}),
        ("gametes_2way_missing", {"M0P0", "M0P1"}),
        ("gametes_2way_mixed", {"M0P0", "M0P1"}),
    ],
)
def test_the_gametes_pairs_are_found(real, name, expected):
    assert hidden(*real(name)) == expected


def test_a_triple_and_a_numeric_product_are_found():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 8))
    assert hidden(X, X[:, :3].sum(axis=1) % 2) == {"x0", "x1", "x2"}
    X = rng.normal(size=(600, 8))
    assert hidden(X, X[:, 3] * X[:, 5] + rng.normal(size=600) / 2) == {"x3", "x5"}


@pytest.mark.parametrize("seed", range(4))
def test_noise_is_no_interaction_even_beside_a_strong_feature(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(300, 8)), np.arange(300) % (2 + seed % 2)
    assert hidden(X, y) == set()
    X[:, 0] += 6 * y
    assert hidden(X, y, reliable=[0]) == set()


def test_repeated_rows_of_a_group_make_no_interaction():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(50), 20)
    X, y = rng.normal(size=(50, 8))[groups], (np.arange(50) % 2)[groups]
    assert hidden(X, y, groups=groups) == set()


def test_bins_keep_a_common_value_apart_and_missing_cells_last():
    bins = bin_column(np.array([0.0] * 90 + [1, 2, 3, 4, np.nan]), None, 3)
    assert bins.names == ["0", "1 to 2", "3 to 4", "(missing)"]
    assert np.bincount(bins.codes).tolist() == [90, 2, 2, 1]
    assert bin_column(np.array([3.0, 3, 0, 1, 2]), "dcba", 2).names == ["a", "b", "(other)"]


def test_a_distribution_counts_each_class_by_weight():
    column, y = ["a", "a", "b", None, "b", "b"] * 5, [0, 0, 0, 1, 1, 1] * 5
    detail = detail_of(column, y, sample_weight=[1, 1, 2, 1, 3, 0] * 5)
    assert (detail.bins, detail.rows.tolist()) == (["a", "b", "(missing)"], [10, 10, 5])
    assert detail.shares.tolist() == [[0.5, 0.5, 0], [0, 0.75, 0.25]]
    assert detail.means.tolist() == [0, 0.6, 1]


def test_the_curves_show_why_classifiers_disagree():
    rng = np.random.default_rng(0)
    y = np.arange(2000) % 2
    detail = detail_of(rng.normal(size=2000) * (1 + 2 * y), y)
    line, bowl = detail.curves["lr"], detail.curves["nb"]
    assert np.ptp(line) < 0.3
    assert bowl.min() < 0.3 < 0.95 < min(bowl[0], bowl[-1])
    assert detail.scores["lr"] < 0.55 < 0.75 < detail.scores["nb"]


def test_the_curves_are_those_of_scikit_learn():
    from sklearn import ensemble, linear_model, naive_bayes, neighbors

    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    x, grid = rng.normal(size=200) + y, np.linspace(-1.5, 2.5, 9)
    x = (x - x.mean()) / x.std()
    peers = {
        "lr": linear_model.LogisticRegression(tol=1e-10),
        "nb": naive_bayes.GaussianNB(),
        "knn": neighbors.KNeighborsClassifier(),
    }
    curves = fitted_curves(x, prepare(x[:, None], y, {}).draw, list(peers), grid, 1)
    for key, peer in peers.items():
        expected = peer.fit(x[:, None], y).predict_proba(grid[:, None])[:, 1]
        np.testing.assert_allclose(curves[key], expected, atol=1e-6)
    amounts = 1000 + 50 * x + rng.normal(size=200)
    peers = {
        "lr": linear_model.LinearRegression(),
        "adaboost": ensemble.GradientBoostingRegressor(
            n_estimators=10, max_depth=1, learning_rate=0.5
        ),
    }
    curves = fitted_curves(x, prepare(x[:, None], amounts, {}).draw, list(peers), grid, None)
    for key, peer in peers.items():
        np.testing.assert_allclose(
            curves[key], peer.fit(x[:, None], amounts).predict(grid[:, None])
        )


def test_dates_are_labelled_as_dates():
    (detail,) = (one for one in odd_tables.report().details if one.feature == "opened")
    assert all(text.startswith("202") for _, text in detail.ticks)
