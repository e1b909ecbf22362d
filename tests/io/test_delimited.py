import bz2
import gzip
import io
import lzma
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from featrank import InputError
from featrank import _budgets as budgets
from featrank.io import ReadWarning, example, read, read_table

ROWS = [
    ["age", "income", "city", "y"],
    ["34", "1200.5", "Zürich", "yes"],
    ["51", "", "São Paulo", "no"],
    ["29", "2300.25", "Zürich", "no"],
    ["45", "15400.75", "Orléans", "yes"],
    ["62", "980.1", "São Paulo", "no"],
]
EXPECTED = pd.DataFrame(
    {
        "age": [34, 51, 29, 45, 62],
        "income": [1200.5, np.nan, 2300.25, 15400.75, 980.1],
        "city": pd.Categorical(["Zürich", "São Paulo", "Zürich", "Orléans", "São Paulo"]),
    }
)


def written(sep=",", end="\n", cell=str, rows=ROWS):
    return "".join(sep.join(map(cell, row)) + end for row in rows)


def money(spec, swap=("", "")):
    def cell(text):
        return format(float(text), spec).translate(str.maketrans(*swap)) if "." in text else text

    return cell


def zipped(content):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.csv", content)
    return packed.getvalue()


CLEAN = written()
LINES = CLEAN.splitlines(keepends=True)
NUMBERED = [[str(i), *row] for i, row in enumerate(ROWS)][1:]
SAME = {
    "clean": CLEAN,
    "tabs": written("\t"),
    "bars": written("|"),
    "spaces": written("  ", cell=lambda text: f'"{text}"'),
    "crlf": written(end="\r\n"),
    "cr": written(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "decimal commas": written(";", cell=money("", (".", ","))),
    "quoted decimal commas": written(cell=lambda text: f'"{text.replace(".", ",")}"'),
    "thousands commas": written("\t", cell=money(",")),
    "thousands points": written(";", cell=money(",", (",.", ".,"))),
    "thousands spaces": written(";", cell=money(",", (",.", "\u202f,"))),
    "thousands apostrophes": written(";", cell=money(",", (",", "'"))),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": written("\t").encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "combining accents": CLEAN.replace("ü", "u\u0308", 1),
    "title": "Loans, 2024\n\n" + CLEAN,
    "padded title": "Loans,,,\n,,,\n" + CLEAN,
    "details": "Exported,2024-01-31\nBranch,North\n" + CLEAN,
    "wide details": "From,Jan,To,Mar\nBy,Ann,,\n\n" + CLEAN,
    "comments": "# a, b\n#\n" + CLEAN + "# end\n",
    "sep line": "sep=;\n" + written(";"),
    "empty rows": "\n" + written(end="\n,,,\n \n\n"),
    "padded cells": written(cell=lambda text: f" {text}  "),
    "space before quotes": written(", ", cell=lambda text: f'"{text}"'),
    "trailing separators": written(end=",,\n"),
    "trailing separators below": LINES[0] + written(end=",\n", rows=ROWS[1:]),
    "trailing separator above": written(end=",\n", rows=ROWS[:1]) + "".join(LINES[1:]),
    "empty first column": "".join("," + line for line in LINES),
    "short header": LINES[0] + written(rows=NUMBERED),
    "unnamed index": "," + LINES[0] + written(rows=NUMBERED),
    "index saved twice": "Unnamed: 0," + LINES[0] + written(rows=NUMBERED),
    "footer": CLEAN + "\nSource: the bank\n",
    "padded footer": CLEAN + ",,,\nSource: the bank,,,\n",
    "repeated header": "".join(LINES[:3] + LINES[:1] + LINES[3:]),
    "label case": CLEAN.replace("2300.25,Zürich,no", "2300.25,Zürich,NO"),
    "label with a full stop": CLEAN.replace("2300.25,Zürich,no", "2300.25,Zürich,no."),
    "full-width label": CLEAN.replace("2300.25,Zürich,no", "2300.25,Zürich,ｎｏ"),
    **{
        f"missing as {marker}": CLEAN.replace("51,,", f"51,{marker},")
        for marker in ("?", " ?", "n/a", "N/a", "NA", "#DIV/0!", "#N/A", "None", "-", ".")
    },
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    "zip": zipped(CLEAN),
}


def assert_clean(loaded):
    pd.testing.assert_frame_equal(loaded.X, EXPECTED)
    assert loaded.y.tolist() == ["yes", "no", "no", "yes", "no"]


@pytest.mark.parametrize("form", SAME)
def test_saved_forms_give_the_clean_result(load, form):
    assert_clean(load(SAME[form]))


UNCLEAR = {
    "units row": (LINES[0] + "years,EUR,,\n" + "".join(LINES[1:]), {"skip_rows": 2}),
    "totals row": (CLEAN + "221,19881.6,Total,\n", {"skip_rows": -1}),
    "looks like a totals": (CLEAN + "221,19881.6,,\n", {"skip_rows": -1}),
    "two header rows": ("Person,,Place,\n" + CLEAN, {"header": 2}),
    "second header row": ("Q1,Q2,Q3,Q4\n" + CLEAN, {"header": 2}),
    "Line 7 has 2 cells": (CLEAN + "33,12", {"skip_rows": 7}),
    "Line 3 has 5 cells": ("".join([*LINES[:2], "3,1,200,a,no\n", *LINES[2:]]), {"skip_rows": 3}),
}


@pytest.mark.parametrize("cause", UNCLEAR)
def test_an_unclear_layout_names_the_cause_and_the_option_that_settles_it(load, cause):
    text, options = UNCLEAR[cause]
    with pytest.raises(InputError, match=cause) as error:
        load(text)
    ((name, value),) = options.items()
    assert f"{name}={value} (--{name.replace('_', '-')} {value})" in str(error.value)
    assert_clean(load(text, **options))


def test_a_file_without_a_header(load):
    with pytest.raises(InputError, match=r"looks like data.*header=0"):
        load("".join(LINES[1:]))
    assert load("".join(LINES[1:]), "x3", header=0).X.shape == (5, 3)


def test_numbers_can_be_names(load):
    assert list(load("400,402.5,y\n1,2,a\n3,4,b\n").X) == ["400", "402.5"]


def test_duplicate_names(load):
    text = "a,a,a (2),y\n1,2,3,p\n4,5,6,q\n"
    with pytest.raises(InputError, match=r"Duplicate.*'a'.*rename_duplicates"):
        load(text)
    assert list(load(text, rename_duplicates=True).X) == ["a", "a (3)", "a (2)"]


@pytest.mark.parametrize("rest", ["3,c\n", '3,"c"\n'])
def test_an_open_quote_does_not_swallow_rows(load, rest):
    with pytest.raises(InputError, match="Line 3 opens a quote"):
        load('x,y\n0,a\n1,"a\n2,b\n' + rest)


def test_quoted_cells_may_hold_separators_and_line_ends(load):
    loaded = load('x,t,y\n1,"a, b\nc",p\n2,"say ""d""",q\n')
    assert loaded.X["t"].tolist() == ["a, b\nc", 'say "d"']


def test_floats_are_read_exactly(load):
    values = [*np.random.default_rng(0).standard_normal(50).tolist(), 1.23e-18]
    text = "x,y\n" + "".join(f"{value:.40f},a\n" for value in values)
    assert load(text).X["x"].tolist() == values


def test_what_comes_late_in_a_long_file_still_counts(load):
    loaded = load("n,m,y\n" + "1,2,a\n" * 250_000 + "0.5,<1,b\n")
    assert loaded.X["n"].iloc[-1] == 0.5
    assert loaded.X["m"].isna().sum() == 1
    assert "data row 250001" in loaded.note


def test_a_stray_in_a_wide_file(load):
    names = ",".join(f"g{j}" for j in range(600))
    loaded = load(f"y,{names}\n" + ("a" + ",0.5" * 600 + "\n") * 9 + "b,<1" + ",1.5" * 599)
    assert set(loaded.X.dtypes) == {np.dtype(float)}
    assert loaded.X.isna().sum().sum() == 1


def test_roles(load):
    text = "Id,Site,w,note,zip,x,Y\n007,01,1,a,10115,1,p\n7,1,2.5,b,20095,2,q\n"
    loaded = load(text, id="id", group="site", weight="W", ignore="NOTE", kinds={"zip": "nominal"})
    assert list(loaded.X) == ["zip", "x"]
    assert loaded.X["zip"].cat.categories.tolist() == ["10115", "20095"]
    assert loaded.ids.tolist() == ["007", "7"]
    assert loaded.groups.tolist() == ["01", "1"]
    assert loaded.weights.tolist() == [1, 2.5]
    assert loaded.y.name == "Y"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "incom"}, "Did you mean 'income'"),
        ({"target": None}, "Name the target"),
        ({"ignore": ["cty"]}, "Did you mean 'city'"),
        ({"ignore": "y"}, "cannot be ignored"),
        ({"ignore": ["age", "income", "city"]}, "no feature columns"),
        ({"group": "y"}, "both the target and the group"),
        ({"group": "income"}, "empty in 1 row"),
        ({"weight": "income"}, "data row 2"),
        ({"kinds": {"city": "numeric"}}, "cannot be read as numeric"),
        ({"kinds": {"city": "number"}}, "Did you mean 'numeric'"),
        ({"encoding": "ascii"}, "Line 2 is not valid ascii"),
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"sheet": "a"}, "does not apply"),
        ({"sep": ";;"}, "one character"),
        ({"header": 40}, "holds no names"),
    ],
)
def test_wrong_options(load, options, message):
    with pytest.raises(InputError, match=message):
        load(CLEAN, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (",,\n,,\n", "empty"),
        ("a,y\n", "no rows"),
        ("a,y\n1,\n2,?\n", "No row has a value"),
        ('[{"a": 1, "y": 2}]', "JSON"),
        (CLEAN.encode("utf-16-le"), "utf-16-le"),
        (gzip.compress(CLEAN.encode())[:-20], "Cannot read"),
    ],
)
def test_files_without_a_table(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_paths_that_are_not_files(tmp_path):
    (tmp_path / "loans.csv").write_text(CLEAN, encoding="utf-8")
    for path, message in [
        (tmp_path / "loan.csv", "Did you mean 'loans.csv'"),
        (tmp_path, "folder"),
        ("https://data.invalid/a.csv", "URL"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(path, "y")


def test_streams_and_standard_input(monkeypatch):
    assert_clean(read_table(io.StringIO(CLEAN), "y"))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAME["gzip"])))
    assert_clean(read_table("-", "y"))


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_a_compression_bomb_is_refused(load, monkeypatch, pack):
    monkeypatch.setattr(budgets, "ANY_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(InputError, match="500 times its size"):
        load(pack(b"0" * (4 << 20)))


def test_the_note(load):
    assert load(CLEAN).note == (
        "Read table.csv: 5 rows, 3 features (2 numeric, 1 nominal), 1 missing cell. "
        "Target 'y': 2 classes (no: 3, yes: 2)."
    )
    assert "\x1b" not in load("\x1b[2J\nx,y\n1,\x1b[31ma\n2,b\n").note


def test_read_warns_of_what_it_does_not_return(recwarn):
    read(io.StringIO(CLEAN), "y")
    assert not recwarn.list
    with pytest.warns(ReadWarning, match="Left out 1 row with no value for 'y'"):
        X, y = read(io.StringIO("x,y\n1,0\n2,\n3,1\n"), "y")
    assert X.to_dict() == {"x": {0: 1, 1: 3}}
    assert y.dtype == np.int64


def test_examples():
    assert example("iris").y.iloc[0] == "setosa"
    assert example("breast-cancer").y.value_counts().to_dict() == {"benign": 357, "malignant": 212}
    assert example("diabetes").y.dtype == float
    with pytest.raises(InputError, match="Did you mean 'wine'"):
        example("wines")


def test_reading_does_not_import_the_slow_libraries(tmp_path):
    program = """
import sys, pandas
from featrank.io import read, writing
for name in ("t.csv", "t.parquet"):
    writing.write_table(pandas.DataFrame({"x": [1, 2], "class": ["a", "b"]}), name)
    read(name)
assert not {"sklearn", "scipy.stats", "numba"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ("Total,14.5,6|a,2.5,1|b,4,2|c,6,1|d,2,2", [2]),
        ("a,2.5,1|b,4,2|c,6,1|d,2,2|Mean,3.63,1.5|SD,1.8,0.6", [6, 7]),
        ("a,2.5,1|b,4,2|Subtotal,6.5,3|c,6,1|d,2,2|Subtotal,8,3", [4, 7]),
        ("a,2.5,1|b,4,2|c,6,1|d,2,2|,14.5,6||Source: the bank", [6]),
    ],
)
def test_summary_rows_are_found_wherever_they_are(load, rows, lines):
    text = "id,x,y\n" + rows.replace("|", "\n")
    with pytest.raises(InputError, match=" ".join(f"--skip-rows {line}" for line in lines)):
        load(text)
    assert load(text, skip_rows=lines).X["x"].tolist() == [2.5, 4, 6, 2]


def test_a_row_that_is_only_called_total_is_data(load):
    assert len(load("firm,x,y\nShell,2.5,a\nBP,4,b\nEni,6,a\nTotal,3,b\n").y) == 4


def test_a_second_header_above_labels_or_in_another_order(load):
    with pytest.raises(InputError, match="second header row"):
        load("a,b,y\nColour,Size,Outcome\n" + "red,S,p\nblue,L,q\n" * 6)
    with pytest.raises(InputError, match="another order"):
        load("a,b,y\n1,2,p\n2,3,q\nb,a,y\n5,6,p\n")


def test_columns_to_ignore_may_be_listed_with_commas(load):
    text = 'a,b,"c,d",c,d,y\n1,2,3,4,5,x\n2,3,4,5,6,y\n'
    assert list(load(text, ignore=["a, B", "c,d"]).X) == ["c", "d"]
