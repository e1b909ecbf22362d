import io
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from featrank import InputError
from featrank.io import read_table

FRAME = pd.DataFrame(
    {
        "n": np.array([1, 2, 3, 4], np.int8),
        "x": np.array([0.5, np.nan, 1.25, 2], np.float32),
        "flag": [True, False, True, True],
        "size": pd.Categorical(["S", "L", None, "S"], ["S", "M", "L"]),
        "day": pd.to_datetime(["2024-01-02", None, "2023-05-06", "2022-01-01"]).as_unit("us"),
        "y": pd.Categorical(["None", "b", "b", "None"]),
    }
)
MATRIX = np.array([[0, 1.5, 0], [2, 0, 0], [0, 0, 3], [4, 0, 5]])
LABELS = [1, 2, 1, 2]


def saved(write, *args, **kwargs):
    stream = io.BytesIO()
    write(stream, *args, **kwargs)
    return stream.getvalue()


def workbook(**sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def assert_sparse_matrix(X):
    assert set(X.dtypes) == {pd.SparseDtype(float, 0.0)}
    np.testing.assert_array_equal(X.to_numpy(), MATRIX)


@pytest.mark.parametrize("write", [FRAME.to_parquet, FRAME.to_feather])
def test_typed_formats_keep_their_types(load, write):
    loaded = load(saved(write), name="no extension")
    pd.testing.assert_frame_equal(loaded.X.assign(y=loaded.y), FRAME)


def test_parquet_text_index_decimals_and_lists(load):
    frame = pd.DataFrame(
        {"crp": ["0.5", "<0.1", "2"], "fee": [Decimal("1.10")] * 3, "l": [[1]] * 3, "y": [0, 1, 0]},
        index=pd.Index(["a", "b", "c"], name="patient"),
    )
    with pytest.raises(InputError, match=r"'l'.*ignore="):
        load(saved(frame.to_parquet))
    loaded = load(saved(frame.to_parquet), ignore="l")
    np.testing.assert_array_equal(loaded.X, [[0.5, 1.1], [np.nan, 1.1], [2, 1.1]])
    assert loaded.ids.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_workbooks(load, engine):
    pytest.importorskip(engine)
    loaded = load(saved(FRAME.to_excel, engine=engine, startrow=2, startcol=1))
    for name, column in loaded.X.assign(y=loaded.y).items():
        assert column.dropna().tolist() == FRAME[name].dropna().tolist()
    assert list(loaded.X) == list(FRAME)[:-1]


def test_a_sheet_as_people_type_it(load):
    rows = [
        ["Study 4"],
        [],
        ["dose", "day", 2024, "y"],
        [1.234, date(2024, 1, 2), "#DIV/0!", 1],
        ["2,5", "31.01.2024", 7, 0],
        [],
        [3, datetime(2024, 3, 4, 5, 6), "8", 1],
    ]
    loaded = load(saved(workbook(data=rows).save))
    assert loaded.X["dose"].tolist() == [1.234, 2.5, 3]
    assert loaded.X["day"].dt.day.tolist() == [2, 31, 4]
    np.testing.assert_array_equal(loaded.X["2024"], [np.nan, 7, 8])
    with pytest.raises(InputError, match=r"Row 4 .*units row"):
        load(saved(workbook(data=[*rows[:3], ["mg", None, "kg"], *rows[3:]]).save))


def test_choosing_a_sheet(load):
    first, second = ([["x", "y"], [n, "a"], [n, "b"]] for n in (1, 2))
    glossary = [["name", "meaning"], ["x", "dose"], ["y", "outcome"]]
    assert load(saved(workbook(about=glossary, data=second).save)).X["x"][0] == 2
    both = saved(workbook(train=first, test=second).save)
    with pytest.raises(InputError, match=r"Several sheets.*sheet='train'"):
        load(both)
    assert [load(both, sheet=sheet).X["x"][0] for sheet in ("TEST", 2, "1")] == [2, 2, 1]
    with pytest.raises(InputError, match="Did you mean 'train'"):
        load(both, sheet="trian")


def test_a_far_flung_cell_is_refused_before_the_sheet_is_read(load):
    book = workbook(data=[["x", "y"], [1, 2]])
    book["data"]["XFD1048576"] = 1
    with pytest.raises(InputError, match="spans 17,179,869,184 cells"):
        load(saved(book.save))


def test_svmlight(load):
    loaded = load("# note\n1 qid:7 2:1.5\n2 qid:7 1:2\n1 qid:8 3:3\n2 qid:8 1:4 3:5\n", None)
    assert_sparse_matrix(loaded.X)
    assert list(loaded.X) == ["x1", "x2", "x3"]
    assert (loaded.y.tolist(), loaded.groups.tolist()) == (LABELS, [7, 7, 8, 8])


def test_very_wide_sparse_input(load):
    loaded = load("1 0:1 99999:2\n-1 5:1\n", None)
    assert (loaded.X.matrix.shape, loaded.X.names[-1]) == ((2, 100_000), "x99999")
    assert "100,000 features" in loaded.note


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 2000000000:1", "the limit is 16,777,216"),
        ("1 99999999999999:1", "Line 2 has the index"),
        ("1 3:1 2:1", "Line 2"),
        ("a 1:1", "Line 2"),
    ],
)
def test_bad_svmlight(load, row, message):
    with pytest.raises(InputError, match=message):
        load(f"1 1:1\n{row}\n", None)


def test_mat(load):
    names, labels = (np.array(words, dtype=object) for words in (["a", "b", "c"], list("pqpq")))
    loaded = load(saved(savemat, {"X": MATRIX, "Y": labels, "names": names}), None)
    assert loaded.X.to_dict("list") == dict(zip("abc", MATRIX.T.tolist(), strict=True))
    assert loaded.y.tolist() == list("pqpq")
    loaded = load(saved(savemat, {"fea": sparse.csc_array(MATRIX), "gnd": LABELS}), None)
    assert_sparse_matrix(loaded.X)
    assert loaded.y.tolist() == LABELS


def test_npz(load):
    content = saved(np.savez, X=MATRIX.T.astype(np.int8), y=LABELS, site=list("aabb"))
    with pytest.raises(InputError, match="features_in_rows"):
        load(content, None)
    loaded = load(content, None, features_in_rows=True, group="site", ignore="x1")
    assert loaded.X.dtypes.to_dict() == {"x0": np.int8, "x2": np.int8}
    assert loaded.groups.tolist() == list("aabb")
    with pytest.raises(InputError, match="Python objects"):
        load(saved(np.savez, X=MATRIX, y=np.array(LABELS, dtype=object)))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_sparse_npz(load, layout):
    content = saved(sparse.save_npz, sparse.coo_array(np.c_[MATRIX, LABELS]).asformat(layout))
    loaded = load(content, "x3")
    assert_sparse_matrix(loaded.X)
    assert loaded.y.tolist() == LABELS


def test_a_sparse_npz_with_wrong_indices_or_a_vast_shape(load):
    parts = {"data": [1.0], "indptr": [0, 1, 1], "y": [0, 1]}
    with pytest.raises(InputError, match="Cannot read"):
        load(saved(np.savez, shape=[2, 3], indices=[7000], **parts))
    with pytest.raises(InputError, match="the limit is"):
        load(saved(np.savez, shape=[2, 10**12], indices=[0], **parts))


def test_h5ad(tmp_path):
    anndata = pytest.importorskip("anndata")
    cells = pd.DataFrame({"type": list("TBTB"), "donor": [1, 1, 2, 2]}, index=list("wxyz"))
    genes = pd.DataFrame(index=["CD3", "CD19", "ACTB"])
    anndata.AnnData(sparse.csr_matrix(MATRIX), cells, genes).write_h5ad(tmp_path / "a.h5ad")
    loaded = read_table(tmp_path / "a.h5ad", "Type", group="donor")
    assert_sparse_matrix(loaded.X)
    assert list(loaded.X) == ["CD3", "CD19", "ACTB"]
    assert (loaded.y.tolist(), loaded.ids.tolist()) == (list("TBTB"), list("wxyz"))
    with pytest.raises(InputError, match="'type', 'donor'"):
        read_table(tmp_path / "a.h5ad")


@pytest.mark.parametrize("extension", ["parquet", "feather", "xlsx", "mat", "npz"])
def test_a_damaged_file(load, extension):
    with pytest.raises(InputError, match=f"Cannot (read 'a.{extension}'|open the workbook)"):
        load(b"not what it says" * 20, name=f"a.{extension}")


def test_a_cell_merged_down_a_column_counts_for_each_row(load):
    book = workbook(data=[[], [None, "x", "y"], [None, 1, "a"], [None, 2], [None, 3, "b"]])
    book["data"].merge_cells("C3:C4")
    assert load(saved(book.save)).y.tolist() == ["a", "a", "b"]
