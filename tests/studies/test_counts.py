import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import specialists
from scipy import io, sparse
from support import designs

import featrank as fr
from featrank._data.counts import looks_like_counts, measure_depths
from featrank._data.frames import as_table


def counts(n_true=0, seed=0):
    return designs.counts(np.random.default_rng(seed), 600, n_true)[:2]


@pytest.mark.parametrize("study", [fr.rank, fr.select, fr.stability, fr.report, fr.audit])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_raw_counts_are_refused_until_the_user_says(study, container):
    X, y = counts()
    with pytest.raises(fr.InputError, match=r"counts=True.*counts=False"):
        study(container(X), y)


def test_depth_alone_makes_no_discoveries():
    X, y = counts()
    assert fr.select(X, y, counts=False).mask.sum() > 300
    for method in ("auto", "anova", "info_gain"):
        assert fr.select(X, y, method, counts=True).mask.sum() <= 1


def test_other_tables_of_whole_numbers_are_not_refused():
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(0, 1, (300, 1))
    for X in (
        rng.poisson(rng.lognormal(2, 1, 500), (100, 500)),  # no depth
        rng.binomial(2, rng.beta(0.3, 2, 500) * rng.uniform(0.5, 1, (100, 1))),  # genotypes
        (rng.uniform(60, 160, (100, 1)) + rng.integers(60, size=(100, 400))).round(),  # pixels
        rng.poisson(lengths * rng.gamma(0.05, rng.lognormal(-1, 1, 900), (300, 900))),  # words
    ):
        assert not looks_like_counts(as_table(X))


def test_only_the_real_tables_of_reads_are_refused(shared):
    for path in (shared / "data").glob("*.parquet"):
        assert not looks_like_counts(as_table(pd.read_parquet(path).iloc[:, :-1])), path.name
    assert looks_like_counts(as_table(io.mmread(shared / "cases/files/tenx/matrix.mtx.gz").T))


def test_depths_withstand_genes_that_all_move_one_way():
    rng = np.random.default_rng(0)
    y, depths = np.arange(40) % 2, rng.lognormal(0, 0.4, 40)
    means = np.outer(depths, rng.lognormal(5, 1, 1000))
    means[:, :250] *= 4 ** y[:, None]
    sizes = measure_depths(as_table(rng.poisson(rng.gamma(10, means / 10))), y >= 0, 20).sizes
    assert_allclose(np.log(sizes), np.log(depths) - np.log(depths).mean(), atol=0.06)


def test_genes_with_too_few_counts_are_left_untested_with_the_reason():
    X, y = counts(20)
    X[:, 0], X[:, 1] = y, 500 * y
    result = fr.select(X, y, counts=True)
    frame = result.to_frame().set_index("feature")
    assert frame.loc["x0", "untested"] == "too few counts"
    assert (frame["p_value"].isna() == (frame["untested"] != "")).all()
    assert (result.scores[0], result.names[0]) == (0.5, "x1")
    assert "too few counts to be tested" in result.notes[1]


@pytest.mark.parametrize("cell", [-1, np.nan, np.inf])
def test_a_cell_that_is_no_count_is_refused_by_its_column(cell):
    X, y = counts()
    X = X.astype(float)
    X[3, 7] = cell
    with pytest.raises(fr.InputError, match="column 'x7'"):
        fr.rank(X, y, counts=True)


def test_single_cells_keep_their_markers():
    X, y, options = designs.TRAPS["Shallow counts, cases deeper"](np.random.default_rng(0), 300)
    X = X.toarray()
    X[:, :5] = np.random.default_rng(1).poisson(0.1 + 0.4 * y[:, None], (len(y), 5))
    assert set(fr.select(X, y, fdr=0.01, **options).names) == {f"x{j}" for j in range(5)}


@pytest.mark.parametrize("deeper", [0, 0.4])
def test_logs_of_small_counts_are_tested_beyond_the_depth(deeper):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    logs = rng.normal(3, 2, 2000) + np.outer(y, np.arange(2000) < 40) / 2
    C = rng.poisson(rng.gamma(7, np.exp(logs + rng.normal(deeper * y, 0.35)[:, None]) / 7))
    X = np.log2((C + 0.5) / C[:, 40:].sum(axis=1, keepdims=True) * 1e6)
    mask, usual = fr.select(X, y).mask, designs.discoveries(specialists.f_test(X, y), 0.05)
    assert mask[:40].sum() >= 0.9 * usual[:40].sum()
    assert mask[40:].sum() <= 5


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_the_best_pipeline_normalises_new_rows(container):
    X, y = counts(40)
    best = fr.compare(container(X), y, ["auto"], ["lr"], [20], counts=True, baselines=False).best
    model = pickle.loads(pickle.dumps(best.pipeline().fit(container(X[:90]), y[:90])))
    chances = [model.predict_proba(container(X[90:] * depth))[:, 1] for depth in (1, 3)]
    assert model.score(container(X[90:]), y[90:]) > 0.8
    assert_allclose(*chances, atol=0.1)


@pytest.mark.parametrize("role", ["groups", "adjust"])
def test_airway_agrees_with_limma(shared, role):
    path = shared / "data/airway_counts.csv.gz"
    options = {"labels": shared / "data/airway_samples.csv", "features_in_rows": True}
    with pytest.raises(fr.InputError, match="raw sequencing counts"):
        fr.select(path, "dex", **options)
    result = fr.select(path, "dex", counts=True, **options, **{role: "celltype"})
    limma = pd.read_csv(shared / "reference/limma_airway.csv.gz", index_col=0)["q_value"]
    assert limma.index[limma <= 0.05].isin(result.names).mean() >= 0.8
    assert (limma.reindex(result.names) <= 0.2).mean() >= 0.9
    assert (result.ranks <= 10).sum() == 10
    assert not result.findings
