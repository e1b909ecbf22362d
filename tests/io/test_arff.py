import io
import random
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from featrank import InputError
from featrank import _budgets as budgets
from featrank.io import ReadWarning, read, read_table

WEKA = Path("/usr/share/doc/weka/examples")
TEXT = r"""% a comment
@RELATION 'all kinds'
@attribute 'body mass' REAL % kg
@attribute count integer [0, 9]
@attribute colour{red, 'light, blue', '?', unused}
@attribute remark string
@attribute seen date "dd/MM/yyyy 'at' HH:mm"
@attribute y {None,some}

@data
1.5,2,red,plain,'01/02/2024 at 10:30',None
% between rows
?, 3.75, 'light, blue', 'it\'s 5%\n', ?, some, {2.5}
{0 -1e3, 2 '?', 3 "a b", 5 some} % sparse
{}, {0.5}
4	5	?	?	?	None
"""


def parsed(text):
    return read_table(io.StringIO(text), input_format="arff")


def test_every_kind_of_value_and_row():
    loaded = read_table(io.StringIO(TEXT))
    X = loaded.X
    np.testing.assert_array_equal(X["body mass"], [1.5, np.nan, -1000, 0, 4])
    assert X["count"].tolist() == [2, 3.75, 0, 0, 5]
    assert X["colour"].cat.categories.tolist() == ["red", "light, blue", "?", "unused"]
    assert X["colour"].cat.codes.tolist() == [0, 1, 2, 0, -1]
    assert X["remark"].dropna().tolist() == ["plain", "it's 5%\n", "a b"]
    assert X["seen"][:2].tolist() == [pd.Timestamp("2024-02-01 10:30"), pd.NaT]
    assert loaded.y.tolist() == ["None", "some", "some", "None", "None"]
    assert loaded.weights.tolist() == [1, 2.5, 1, 0.5, 1]


def test_read_warns_that_it_leaves_the_weights_behind():
    with pytest.warns(ReadWarning, match="weights"):
        read(io.StringIO(TEXT))


def test_a_large_sparse_file_stays_sparse(monkeypatch):
    dense = parsed(TEXT).X["count"]
    monkeypatch.setattr(budgets, "DENSE_ARFF_CELLS", 10)
    sparse = parsed(TEXT).X["count"]
    assert sparse.dtype == pd.SparseDtype(float, 0.0)
    assert sparse.tolist() == dense.tolist()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1", "1 value for 2 attributes"),
        ("1,a,b", "3 values"),
        ("x,a", "numeric, but holds 'x'"),
        ("1,c", "not among the values"),
        ("1,'a", "quote is not closed"),
        ("{2 1}", "index from 0 to 1"),
        ("{99999999999999999999 1}", "index from 0 to 1"),
        ("{0 1, 0 2}", "twice"),
        ("{0 1", "must end with"),
        ("1,a,{-1}", "weight"),
    ],
)
def test_a_bad_row_is_named_by_line(row, message):
    with pytest.raises(InputError, match=f"line 6: .*{message}"):
        parsed(f"@relation r\n@attribute x numeric\n@attribute y {{a,b}}\n@data\n1,a\n{row}\n")


def test_any_input_gives_a_table_or_an_error_with_a_line():
    rng = random.Random(0)
    pieces = [*"{},'\"?%\\ \t\n\r\0é²-.1", "@data", "@attribute", "date", "relational", "9" * 30]
    n_tables = 0
    for _ in range(1500):
        text = TEXT
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *pieces]) + text[at + rng.choice([0, 1, 1, 5, 40]) :]
        try:
            loaded = parsed(text)
        except InputError as error:
            assert re.match(r"ARFF line \d+: ", str(error)), text
        else:
            assert len(loaded.X) == len(loaded.y) > 0
            n_tables += 1
    assert n_tables > 100


@pytest.mark.skipif(not WEKA.is_dir(), reason="needs Debian's weka package")
def test_the_weka_examples():
    from scipy.io.arff import loadarff

    paths = sorted(WEKA.glob("*.arff"))
    assert len(paths) == 23
    n_compared = 0
    for path in paths:
        loaded = read_table(path)
        lines = path.read_text(encoding="latin-1").lower().partition("\n@data")[2].split("\n")
        assert len(loaded.y) == sum(line.strip()[:1] not in ("", "%") for line in lines)
        try:
            theirs, _ = loadarff(path)
        except (ValueError, NotImplementedError):
            continue
        n_compared += 1
        columns = [*(column for _, column in loaded.X.items()), loaded.y]
        for ours, name in zip(columns, theirs.dtype.names, strict=True):
            if ours.dtype == float:
                np.testing.assert_array_equal(ours, theirs[name])
            else:
                labels = [label.decode().strip("'") for label in theirs[name]]
                assert ["?" if pd.isna(label) else label for label in ours] == labels
    assert n_compared >= 15
