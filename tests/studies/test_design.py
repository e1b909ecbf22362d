"""`groups`, `adjust` and `positive`, through every way in."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from support.designs import batched

import featrank as fr

FRAME, Y = batched()
NAMES, TRUE = ["batch", "age"], {"g0", "g1", "g2"}
X, Z, WITH_COVARIATES = FRAME.filter(regex=r"g\d"), FRAME[NAMES], FRAME.drop(columns="visit")


@pytest.fixture(scope="module")
def expected():
    return fr.select(X, Y, adjust=Z, groups=FRAME["visit"])


def test_adjusting_leaves_only_the_true_features(expected):
    assert len(fr.select(X, Y).names) > 10
    assert set(expected.names) == TRUE
    assert expected.settings["adjust"] == NAMES


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_named_columns_are_not_features(container, expected):
    result = fr.select(container(FRAME.assign(y=Y)), "y", adjust=NAMES, groups="visit")
    assert result.features == list(X)
    assert_allclose(result.p_values, expected.p_values)


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.h5ad", "labels", "anndata"])
def test_names_are_found_in_files_and_annotations(name, tmp_path, expected):
    import anndata

    whole, path, options = FRAME.assign(y=Y), tmp_path / name, {}
    notes = whole.drop(columns=X.columns).set_index("s" + whole.index.astype(str))
    data = anndata.AnnData(X.set_index(notes.index), obs=notes)
    if name == "labels":
        data.to_df().T.to_csv(path := tmp_path / "genes.csv")
        notes.to_csv(tmp_path / "samples.csv")
        options = {"labels": tmp_path / "samples.csv", "features_in_rows": True}
    writers = {"a.parquet": whole.to_parquet, "a.h5ad": data.write_h5ad}
    writers.get(name, lambda _: whole.to_csv(tmp_path / "a.csv", index=False))(path)
    source = data if name == "anndata" else path
    result = fr.select(source, "y", adjust=NAMES, groups="visit", **options)
    assert result.features == list(X)
    assert_allclose(result.p_values, expected.p_values)


@pytest.mark.parametrize(
    "adjust",
    [
        [Z["batch"], Z["age"]],
        [Z["batch"].tolist(), Z["age"].tolist()],
        Z.to_dict("list"),
        Z.to_numpy(),
        pl.from_pandas(Z),
        np.c_[Z["batch"] == "B1", 1e12 * Z["age"]],
    ],
    ids=lambda adjust: type(adjust).__name__,
)
def test_covariates_may_come_in_any_container(adjust):
    assert_allclose(fr.rank(X, Y, adjust=adjust).scores, fr.rank(X, Y, adjust=Z).scores)


def test_batches_that_are_numbered_are_categories():
    codes = np.arange(len(Y)) // 7 % 4 + 1
    numbered, named = (fr.rank(X, Y, "anova", adjust=z) for z in (codes, codes.astype(str)))
    assert_allclose(numbered.scores, named.scores)


def test_rows_that_lack_a_covariate_are_left_out():
    gaps = Z.assign(age=Z["age"].mask(Z.index < 20), batch=Z["batch"].mask(Z.index > 229))
    result = fr.select(X, Y, adjust=gaps)
    assert "30 rows with no value for 'batch', 'age'" in result.notes[0]
    assert_allclose(result.p_values, fr.select(X[20:230], Y[20:230], adjust=Z[20:230]).p_values)


@pytest.mark.parametrize(
    ("adjust", "message"),
    [
        ({"ward": np.where(Y == "case", "A", "B")}, "'ward' fixes y"),
        ({"age": Z["age"], "id": np.arange(240).astype(str)}, "'id' fixes y"),
        ({"dose": (Y == "case") + np.linspace(0, 0.9, 240)}, "'dose' fixes y"),
        ({"a": (Y == "case") + Z["age"], "b": Z["age"]}, "beside 'a', 'b'"),
        ({"age": np.full(240, np.nan)}, "Fill in 'age'"),
        (Z[:5], "different lengths"),
        (Z[::-1], "different pandas indexes"),
        ("g100", "no column 'g100'"),
    ],
)
def test_unusable_covariates_are_refused_by_name(adjust, message):
    for study in (fr.rank, fr.select):
        with pytest.raises(fr.InputError, match=message):
            study(X, Y, adjust=adjust)


def test_a_copy_of_a_covariate_says_nothing_beyond_it():
    result = fr.select(X.assign(months=12 * Z["age"]), Y, adjust=Z)
    assert (result.p_values[-1], result.scores[-1]) == (1, 0.5)


@pytest.mark.parametrize("method", ["nb", "mrmr", "relieff", "ensemble", LogisticRegression()])
@pytest.mark.parametrize("study", [fr.rank, fr.select, fr.stability, fr.compare])
def test_methods_that_cannot_adjust_are_refused(study, method):
    with pytest.raises(fr.InputError, match=r"cannot adjust.*anova, auto, lr"):
        study(X, Y, method, adjust=Z)


@pytest.mark.parametrize("options", [{}, {"cv": 4}, {"metric": "average_precision"}])
@pytest.mark.parametrize("method", ["auto", "lr", "ensemble:members=auto+lr"])
def test_scores_and_directions_are_beyond_the_covariates(method, options):
    ranking = fr.rank(X, Y, method, adjust=Z, positive="case", **options)
    assert set(ranking.top(3)) == TRUE
    assert ranking.direction[0] == 1 == -fr.rank(X, Y, positive="case").direction[0]


@pytest.mark.parametrize(
    "cut", [{"k": "auto"}, {"fwer": 0.05}, {"probes": True}, {"min_frequency": 0.7}]
)
def test_every_cut_adjusts(cut):
    assert set(fr.select(WITH_COVARIATES, Y, adjust=NAMES, n_resamples=20, **cut).names) == TRUE


@pytest.mark.parametrize("numeric", [False, True])
def test_a_model_of_a_confounder_does_not_beat_chance(numeric):
    y = 3 * (Z["batch"] == "B1") + np.sin(np.arange(240) ** 2) if numeric else Y
    given = X.drop(columns=list(TRUE)), y, ["auto"], ["lr", "knn"], [8]
    assert fr.compare(*given).beats_chance
    study = fr.compare(*given, adjust=Z)
    assert not study.beats_chance
    with pytest.raises(fr.InputError, match="beyond covariates"):
        study.best.pipeline()


def test_the_other_studies_take_the_design():
    options = {"adjust": NAMES, "groups": "visit"}
    assert fr.agreement(FRAME, Y, **options).methods == ["auto", "anova"]
    assert fr.audit(FRAME, Y, **options).names == list(X)
    report = fr.report(FRAME, Y, n_resamples=10, **options)
    assert set(report.reliable) == TRUE
    assert "adjusted for batch and age" in report.methods
    assert "permuting" not in report.methods
    assert "are not adjusted" in report.to_html()
    both = fr.stability(FRAME[:120], Y[:120], k=3, test=(FRAME[120:], Y[120:]), **options)
    assert both.names == list(X)
    with pytest.raises(fr.InputError, match="need covariates too"):
        fr.stability(X[:120], Y[:120], k=3, adjust=Z[:120], test=(X[120:], Y[120:]))


def test_a_selector_takes_names_or_values():
    by_name = fr.Selector(adjust=NAMES, groups="visit").fit(FRAME[FRAME.columns[::-1]], Y)
    assert by_name.get_feature_names_out().tolist() == ["g2", "g1", "g0"]
    assert np.isnan(by_name.scores_[:3]).all()
    assert set(fr.Selector().fit_transform(X, Y, adjust=Z)) == TRUE
    pipeline = make_pipeline(fr.Selector(adjust=NAMES, k=3), LogisticRegression())
    assert cross_val_score(pipeline, WITH_COVARIATES, Y).mean() > 0.7
    with pytest.raises(fr.InputError, match="both Selector and fit"):
        fr.Selector(adjust=NAMES).fit(WITH_COVARIATES, Y, adjust=Z)


@pytest.mark.parametrize(
    ("y", "positive"),
    [(Y, "case"), (Y, "CASE"), (Y == "control", "false"), (np.where(Y == "case", 1.0, 2.0), "1")],
)
def test_positive_turns_the_directions_and_nothing_else(y, positive):
    usual, turned = fr.rank(X, y), fr.rank(X, y, positive=positive)
    assert_array_equal(turned.direction, -usual.direction)
    assert_allclose(turned.scores, usual.scores)
    assert f"go with {turned.settings['positive']}" in repr(turned)


def test_positive_picks_one_of_many_classes_and_must_be_one():
    y = np.where(np.arange(240) < 40, "other", Y)
    assert fr.rank(X, y, positive="case").direction[1] == 1
    with pytest.raises(fr.InputError, match="Did you mean 'case'"):
        fr.rank(X, Y, positive="cases")
    with pytest.raises(fr.InputError, match="target is numeric"):
        fr.rank(X, Z["age"], positive=1)
