"""Files that stay on disk give the answers of the same table in memory."""

import tracemalloc

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from support.sameness import assert_same
from support.scale_tables import counts, messy, on_disk

import featrank as fr
from featrank import _budgets as budgets
from featrank._data.tables import SparseTable
from featrank._parallel import Memory
from featrank.io.ondisk import (
    _arrays,
    _footers,
    from_map,
)


@pytest.fixture(autouse=True)
def small_loads(monkeypatch):
    """So that small files take many loads, as large ones do."""
    monkeypatch.setattr(budgets, "LOAD_BYTES", 16_000)


def assert_reads(table, X):
    rng = np.random.default_rng(0)
    scattered = rng.integers(X.shape[1], size=9)
    for columns in (slice(None), slice(3, 17), slice(X.shape[1] - 1, None), scattered):
        assert_array_equal(table.dense(columns), X[:, columns].T)


@pytest.mark.parametrize("method", ["lr", "ensemble", "info_gain", "relieff", "mrmr", "cfs"])
def test_parquet_ranks_as_in_memory(tmp_path, method):
    path = tmp_path / "a.parquet"
    messy().to_parquet(path, row_group_size=70)
    found = fr.rank(path, "outcome", method, memory_limit="20MB", n_jobs=2)
    assert_same(found, fr.rank(*fr.read(path, "outcome"), method, n_jobs=1))


@pytest.mark.parametrize(
    ("study", "options"),
    [
        (fr.stability, {"k": 3, "n_resamples": 6}),
        (fr.select, {"fdr": 0.1, "max_permutations": 200}),
        (fr.select, {"min_frequency": 0.7, "n_resamples": 6}),
        (fr.select, {"k": 4, "one_per_group": True}),
    ],
)
def test_studies_agree_with_named_groups_and_weights(tmp_path, study, options):
    path, frame = tmp_path / "a.parquet", messy()
    frame.assign(site=frame.index // 2, w=1 + frame.index % 3).to_parquet(path)
    data = fr.read_table(path, "outcome", group="site", weight="w")
    expected = study(
        data.X, data.y, "anova", groups=data.groups, sample_weight=data.weights, **options
    )
    named = {"groups": "site", "sample_weight": "w", "memory_limit": 5e6}
    assert_same(study(str(path), "OUTCOME", "anova", **named, **options), expected)


@pytest.mark.parametrize("turned", [False, True])
def test_folder_whose_files_differ_in_categories_types_and_order(tmp_path, turned, monkeypatch):
    monkeypatch.setattr(budgets, "OPEN_FILES", 1)
    monkeypatch.setattr(budgets, "REPARSED_COLUMNS", 0 if turned else 1000)
    frame = messy().sort_values("town", ignore_index=True)
    frame.loc[:99, "g0"] = np.arange(100.0)
    for i, part in enumerate((frame[:100], frame[100:230], frame[230:230], frame[230:])):
        part = (
            part.assign(grade=part["grade"].cat.remove_unused_categories()) if len(part) else part
        )
        part = part.astype({"g0": "int16"}) if i == 0 else part.iloc[:, ::-1]
        part.to_parquet(tmp_path / f"part-{i}.parquet", index=False)
    (tmp_path / "_SUCCESS").touch()
    found = fr.rank(tmp_path, "outcome", "nb")
    frame.to_parquet(tmp_path / "_whole")
    assert_same(found, fr.rank(*fr.read(tmp_path / "_whole", "outcome"), "nb"))


def test_folder_names_are_columns(tmp_path):
    frame = messy().assign(year=np.arange(300) % 2 + 2020)
    frame = frame.sort_values(["outcome", "year"], ignore_index=True)
    frame.to_parquet(tmp_path / "by", partition_cols=["outcome", "year"], index=False)
    frame.to_parquet(tmp_path / "whole")
    found = fr.rank(tmp_path / "by", "outcome", "lr")
    assert_same(found, fr.rank(*fr.read(tmp_path / "whole", "outcome"), "lr"))


@pytest.mark.parametrize("room", [1, 3_000_000])
def test_a_large_footer_is_parsed_in_pieces(tmp_path, monkeypatch, room):
    monkeypatch.setattr(budgets, "KEPT_FOOTER_BYTES", room)
    monkeypatch.setattr(budgets, "REPARSED_COLUMNS", 0)
    path, frame = tmp_path / "a.parquet", messy()
    pq.write_table(pa.Table.from_pandas(frame), path, row_group_size=2, write_page_index=True)
    pieces = [piece.metadata() for piece in _footers.pieces_of(path, Memory(), room)]
    assert len(pieces) > 5
    found = [piece.row_group(i).to_dict() for piece in pieces for i in range(piece.num_row_groups)]
    assert found == pq.read_metadata(path).to_dict()["row_groups"]
    assert_same(fr.rank(path, "outcome", "lr"), fr.rank(*fr.read(path, "outcome"), "lr"))


def test_rows_without_a_target_are_left_out_and_noted(tmp_path):
    path, frame = tmp_path / "a.parquet", messy()
    frame.loc[[0, 7, 299], "outcome"] = None
    frame.set_index(frame.index.map("row {}".format)).to_parquet(path)
    data = fr.read_table(path, "outcome")
    found = fr.rank(path, "outcome", "lr")
    assert_array_equal(found.scores, fr.rank(data.X, data.y, "lr").scores)
    assert "Left out 3 rows" in found.notes[0]
    for by_position in ({"groups": np.arange(297)}, {"cv": [(range(99), range(99, 200))]}):
        with pytest.raises(ValueError, match="no longer match"):
            fr.rank(path, "outcome", "lr", **by_position)


def test_reading_options_and_the_kept_columns(tmp_path):
    path, frame = tmp_path / "a.parquet", messy()
    frame.assign(tags=[[1]] * 300).rename_axis("").reset_index().to_parquet(path)
    options = {"ignore": ["TAGS", "g3"], "kinds": {"visits": "nominal"}, "missing": ["2", "Oslo"]}
    found = on_disk(path, target="outcome", **options)
    expected = fr.read_table(path, "outcome", **options)
    assert_same(found.X.frame(np.arange(found.X.n_columns)), expected.X)
    assert_same(fr.rank(found.X, found.y, "nb"), fr.rank(expected.X, expected.y, "nb"))
    assert_same(found.ids, expected.ids)
    with pytest.raises(ValueError, match=r"'tags' holds list.*--ignore"):
        fr.rank(path, "outcome")


@pytest.mark.parametrize("kind", ["i1", ">i2", "f4", "?"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(7, 3000), (700, 60)])
def test_npy(tmp_path, shape, order, kind):
    X, y = counts(*shape)
    X = X.astype(kind, order=order)
    np.save(tmp_path / "a.npy", X)
    assert_reads(on_disk(tmp_path / "a.npy").X, X)
    assert_same(fr.rank(tmp_path / "a.npy", y, "chi2"), fr.rank(X, y, "chi2"))


@pytest.mark.parametrize("order", "CF")
def test_memory_maps_and_their_slices_are_read_from_the_file(tmp_path, order):
    X, y = counts(400, 900)
    np.save(tmp_path / "a.npy", X.astype(np.float32, order=order))
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    for part in (mapped, mapped[5:, :-1], mapped[:30, 40:70], mapped.T[2:50]):
        assert_reads(from_map(part, Memory()), np.array(part))
    assert_same(fr.rank(mapped, y, "lr", memory_limit="9MB"), fr.rank(X, y, "lr"))


def test_a_map_that_differs_from_its_file_is_used_as_it_is(tmp_path):
    path, (X, y) = tmp_path / "a.npy", counts(90, 40)
    np.save(path, X)
    edited, replaced = np.load(path, mmap_mode="c"), np.load(path, mmap_mode="r")
    edited[:, 9] = y
    assert fr.rank(edited, y, "lr", memory_limit="9MB").top(1) == ["x9"]
    assert from_map(replaced[::2, ::2], Memory()) is None
    np.save(tmp_path / "b.npy", X + 1)
    (tmp_path / "b.npy").replace(path)
    assert from_map(replaced, Memory()) is None


@pytest.mark.parametrize("compression", [None, "gzip"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, form, compression):
    path, (X, y) = tmp_path / "a.h5ad", counts(300, 200)
    data = anndata.AnnData(form(X.astype(np.float32)))
    data.obs["kind"] = pd.Categorical(y)
    data.write_h5ad(path, compression=compression)
    frame, labels = pd.DataFrame(X, data.obs_names, data.var_names), data.obs["kind"]
    expected = fr.rank(frame, labels, "lr")
    table = on_disk(path).X
    assert_reads(table, X)
    assert isinstance(table.loaded(), SparseTable) == (form is not np.asarray)

    backed = anndata.read_h5ad(path, backed="r+")
    for source in (path, data, backed):
        assert_same(fr.rank(source, "kind", "lr", memory_limit="9MB"), expected)
    rows, columns = np.flatnonzero(X[:, 50] == 0), np.array([7, 0, 150, 1])
    expected = fr.rank(frame.iloc[rows, columns], labels.iloc[rows], "lr")
    assert_same(fr.rank(backed[rows, columns], "kind", "lr"), expected)
    with pytest.raises(ValueError, match=r"no column 'knd' in obs\. Did you mean 'kind'"):
        fr.rank(backed, "knd")
    backed.file.close()


def test_a_table_stored_by_rows_is_read_once(tmp_path, monkeypatch):
    X, y = counts(2000, 100)
    np.save(tmp_path / "a.npy", X)
    fill, sizes = _arrays.fill, []
    monkeypatch.setattr(_arrays, "fill", lambda *a: sizes.append(a[2].nbytes) or fill(*a))
    fr.stability(tmp_path / "a.npy", y, "anova", n_resamples=4, memory_limit="5MB")
    assert sum(sizes) == X.nbytes


@pytest.mark.parametrize("name", ["a.parquet", "a.npy", "a.h5ad"])
@pytest.mark.parametrize("share", [0, 0.001, 0.6, 0.99])
def test_a_truncated_file_is_named(tmp_path, name, share):
    path, (X, y) = tmp_path / name, counts(300, 40)
    writers = {
        ".parquet": pd.DataFrame(X).rename(columns=str).to_parquet,
        ".npy": lambda path: np.save(path, X),
        ".h5ad": anndata.AnnData(X).write_h5ad,
    }
    writers[path.suffix](path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(fr.InputError, match=f"Cannot read '.*{name}'"):
        fr.rank(path, y, "lr")


def test_clear_errors(tmp_path):
    frame = messy()
    (tmp_path / "parts").mkdir()
    for i in (2, 10):
        frame.to_parquet(tmp_path / "parts" / f"part.{i}.parquet")
    frame.to_csv(tmp_path / "a.csv")
    np.save(tmp_path / "line.npy", np.arange(9))
    for name, y, message in [
        ("a.cvs", "outcome", "does not exist. Did you mean 'a.csv'"),
        ("line.npy", range(9), "table of real numbers"),
        ("parts", "outcom", "Did you mean 'outcome'"),
        ("parts", np.arange(600) % 2, "two orders"),
    ]:
        with pytest.raises(fr.InputError, match=message):
            fr.rank(tmp_path / name, y, "lr")
    frame.drop(columns="g5").to_parquet(tmp_path / "parts" / "part.3.parquet")
    with pytest.raises(fr.InputError, match=r"'part.3.parquet' differs .* in 'g5'"):
        fr.rank(tmp_path / "parts", "outcome", "lr")


@pytest.mark.parametrize(
    ("given", "size"),
    [("1GB", 10**9), (" 1.5 gib", 1.5 * 2**30), ("200M", 2e8), ("2e9", 2e9), (np.int64(7e6), 7e6)],
)
def test_sizes(given, size):
    assert Memory.of(given).limit == size


@pytest.mark.parametrize("given", ["lots", "", "-1GB", "1,5GB", 2, True, np.nan, np.inf, [1e9]])
def test_what_is_no_size(given):
    with pytest.raises(fr.InputError, match="such as '500MB'"):
        fr.rank([[1], [2], [3], [4]], [0, 1, 0, 1], memory_limit=given)


def test_a_method_that_needs_the_whole_table_says_so_before_starting(tmp_path):
    X, y = counts(1000, 2000)
    np.save(tmp_path / "a.npy", X.astype(np.int8))
    calls = []
    with pytest.raises(fr.InputError, match=r"1,000 rows by 2,000 columns would take .* is 10 MB"):
        fr.rank(tmp_path / "a.npy", y, lambda X, y: calls.append(X), memory_limit="10MB")
    assert not calls


def test_allocations_stay_under_the_limit(tmp_path, monkeypatch):
    monkeypatch.undo()
    rng = np.random.default_rng(0)
    np.save(tmp_path / "a.npy", rng.normal(size=(2000, 2000)))
    arguments = (tmp_path / "a.npy", np.arange(2000) % 2, "lr")
    fr.rank(rng.normal(size=(2000, 200)), *arguments[1:])  # loading kernels is not the study's
    tracemalloc.start()
    try:
        fr.rank(*arguments, memory_limit="16MB", n_jobs=8)
        assert tracemalloc.get_traced_memory()[1] < 16e6
    finally:
        tracemalloc.stop()
