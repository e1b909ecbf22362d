import csv
import io

import numpy as np
import pandas as pd
import pytest

from featrank import InputError
from featrank.io import read_table

NAN = np.nan


def table(cells, sep=",", target="y", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=sep).writerows([("x", "y"), *((cell, "a") for cell in cells)])
    return read_table(io.StringIO(text.getvalue()), target, **options)


@pytest.mark.parametrize(
    ("cells", "sep", "values"),
    [
        (["1,234", "12", "5,678"], ",", [1234, 12, 5678]),
        (["1.234", "5.678"], ",", [1.234, 5.678]),
        (["1.234", "5.678"], "\t", [1.234, 5.678]),
        (["1,234", "0,5"], ";", [1.234, 0.5]),
        (["1.234", "1.234.567"], ";", [1234, 1234567]),
        (["1.234", "2.500,5"], ";", [1234, 2500.5]),
        (["1,5", "2.5"], ";", [1.5, 2.5]),
        (["1,5E-3", "2"], ";", [0.0015, 2]),
        (["12,34,567", "1"], ",", [1234567, 1]),
        (["$1,200.50", "-$3", "($40.00)", "7 €"], ",", [1200.5, -3, -40, 7]),
        (["12.5%", "7 %", "0.3"], ",", [0.125, 0.07, 0.3]),
        (["−1.5", "２", "+3", "4-"], ",", [-1.5, 2, 3, -4]),
        (["1", "inf", "-Inf"], ",", [1, np.inf, -np.inf]),
        (["9:30", "1:05:01 PM"], ",", [34200, 47101]),
        (["09:30", "13:05"], ",", [34200, 47100]),
        ([f"{n}.5 kg" for n in range(12)], ",", np.arange(12) + 0.5),
    ],
)
def test_number_spellings(cells, sep, values):
    np.testing.assert_array_equal(table(cells, sep).X["x"], values)


@pytest.mark.parametrize(("cell", "sep"), [("1.234", ";"), ("1,234", ";"), ("1,234", "\t")])
def test_a_mark_that_could_be_either_is_not_guessed(cell, sep):
    with pytest.raises(InputError, match=f"'{cell}'.*decimal="):
        table([cell, "12"], sep)
    values = {table([cell, "12"], sep, decimal=mark).X["x"][0] for mark in ".,"}
    assert values == {1.234, 1234}


def test_other_columns_settle_the_mark(load):
    assert load("a;b;y\n1.234;0,5;p\n12;1,5;q\n").X["a"].tolist() == [1234, 12]
    assert load("a;b;y\n1.234;0.5;p\n12;1.5;q\n").X["a"].tolist() == [1.234, 12]


@pytest.mark.parametrize(
    "cells",
    [
        ["0.5", "<0.1", "0.7", "1.2"],
        ["<0.1", "0.5", "0.7", "1.2"],
        ["0.5", *["<0.1"] * 30, "0.7", "1.2"],
        [*(f"{n}.5" for n in range(15)), *["ND"] * 40],
        [*map(str, range(40)), "pending", "4o", "see note"],
        [*"0123" * 30, "x"],
    ],
)
def test_strays_become_missing_and_are_named(cells):
    loaded = table(cells)
    expected = pd.to_numeric(pd.Series(cells), errors="coerce")
    np.testing.assert_array_equal(loaded.X["x"], expected)
    assert repr(cells[expected.isna().argmax()]) in loaded.note


@pytest.mark.parametrize("levels", [["0", "1", "2", "3+"], [*map(str, range(1, 23)), "X", "Y"]])
def test_codes_with_words_stay_labels_and_say_so(levels):
    loaded = table(levels * 4)
    assert loaded.X["x"].tolist() == levels * 4
    assert "mixes numbers with text" in loaded.note
    assert table(levels * 4, kinds={"x": "numeric"}).X["x"].dtype == float


@pytest.mark.parametrize(
    "cells",
    [
        ["None", "Mild", "Severe"],
        ["+", "-"],
        ["AA", "Aa", "aa"],
        ["10-19", "20-29"],
        ["1.2.3", "1.0.11"],
        ["Na", "K"],
        ["1:20", "1:40", "1:80"],
        ["MARCH1", "SEPT10", "DEC1"],
        ["1_000", "2_000"],
        ["May", "June"],
    ],
)
def test_labels_stay_labels(cells):
    assert table(cells).X["x"].tolist() == cells


def test_booleans():
    assert table(["TRUE", "false", " True"]).X["x"].dtype == bool
    assert table(["TRUE", "", "false"]).X["x"].tolist() == [True, pd.NA, False]


def test_more_missing_markers():
    np.testing.assert_array_equal(table(["1", "-999", "2"], missing=-999).X["x"], [1, NAN, 2])
    assert table(["a", "Unknown"], missing="unknown").X["x"].isna().tolist() == [False, True]
    assert table(["NA", "EU"], kinds={"x": "text"}).X["x"].tolist() == ["NA", "EU"]


@pytest.mark.parametrize(
    "cells", [["None", "1", "2"], ["01", "1"], ["<=50K", ">50K"], ["0", "1", "2+"], ["-", "+"]]
)
def test_a_target_keeps_its_labels(cells):
    assert table(cells, target="x").y.tolist() == cells


def test_a_numeric_target_stays_numeric():
    assert table(["-1", "1"], target="x").y.tolist() == [-1, 1]
    assert table(["0,5", "1,5"], ";", target="x").y.tolist() == [0.5, 1.5]
    assert table([*(f"{n}.5" for n in range(9)), "<0.1"], target="x").y.dtype == float


def test_na_among_codes_in_a_target_is_not_guessed():
    with pytest.raises(InputError, match="'NA' could be a class"):
        table(["EU", "NA", "APAC"], target="x")
    assert len(table(["EU", "NA", "APAC"], target="x", missing="NA").y) == 2


MOMENTS = pd.to_datetime(["2024-01-31 15:04", "2023-02-01 09:30", "1999-12-05 00:00"])


@pytest.mark.parametrize(
    "pattern",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%d.%m.%Y"),
        *("%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%d-%b-%y", "%d%b%Y", "%B %d, %Y", "%a, %d %B %Y"),
        *("%Y年%m月%d日", "%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M %p"),
        *("%d.%m.%Y %H:%M:%S", "%a %b %d %H:%M:%S UTC %Y", "%d%b%Y:%H:%M:%S"),
    ],
)
def test_date_spellings(pattern):
    expected = MOMENTS if "%M" in pattern else MOMENTS.normalize()
    assert table([*MOMENTS.strftime(pattern), "n/a"]).X["x"].tolist() == [*expected, pd.NaT]


def test_spellings_may_differ_within_a_column():
    cells = ["2024-03-01", "1. März 2024", "March 1st, 2024", "Mar-24", "2024-03", "01.03.2024"]
    assert set(table([*cells, "2024-03-01T01:00+01:00"]).X["x"]) == {pd.Timestamp("2024-03-01")}


def test_the_order_of_day_and_month_is_not_guessed():
    cells = ["01/02/2024", "03/04/2024"]
    with pytest.raises(InputError, match=r"'01/02/2024'.*date_format="):
        table(cells)
    for order, month in [("day-first", 2), ("month-first", 1), ("%d/%m/%Y", 2)]:
        assert table(cells, date_format=order).X["x"][0].month == month
    with pytest.raises(InputError, match="mixes dates"):
        table(["31/01/2024", "01/31/2024"])
    with pytest.raises(InputError, match="year could come first or last"):
        table(["24-01-31", "23-02-01"])


def test_compact_dates_on_request():
    assert table(["20240131"], kinds={"x": "date"}).X["x"][0] == pd.Timestamp("2024-01-31")
