from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from featrank.results._display import spell_numbers, text_table
from featrank.results.base import Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Shown(Result):
    names: list

    def to_frame(self):
        return pd.DataFrame({"feature": self.names, "score": np.linspace(1, 0.5, len(self.names))})

    def summary(self):
        return [f"The best is {self.names[0]}."]


@pytest.mark.parametrize(
    ("values", "spelled"),
    [
        ([1.0, 20.0], ["1", "20"]),
        ([1.0, 2.5], ["1.0", "2.5"]),
        ([0.5, 1.0], ["0.500", "1.000"]),
        ([0.98765, np.nan, -0.0], ["0.988", "", "0.000"]),
        ([0.04, 3.21e-9], ["0.040", "3.2e-09"]),
        ([np.inf, 1234.567], ["inf", "1234.6"]),
    ],
)
def test_a_column_shares_its_decimals(values, spelled):
    assert spell_numbers(values) == spelled


def test_columns_line_up_under_wide_characters_and_blank_ones_are_dropped():
    frame = pd.DataFrame({"feature": ["年齢", "bmi"], "note": ["", ""], "kept": [True, False]})
    assert text_table(frame) == ["feature  kept", "年齢     yes", "bmi      no"]


def test_a_matrix_shows_its_row_labels():
    frame = pd.DataFrame([[1.0, 0.25]], ["nb"], ["nb", "knn"])
    assert text_table(frame) == ["    nb    knn", "nb   1  0.250"]


def test_a_long_result_shows_ten_rows_and_says_so():
    result = Shown(names=[f"x{j}" for j in range(500)])
    assert "x9 " in repr(result)
    assert "x10" not in repr(result) + result._repr_html_()
    assert "first 10 rows" in repr(result)
    assert "first" not in repr(Shown(names=list("abcdefghij")))
    assert "x499" in result.to_text(None)


def test_names_stay_text():
    result = Shown(names=["<script>\x1b[2J", "$x$", "a\nb"], notes=("<b>",))
    assert "\x1b" not in repr(result)
    assert r"a\nb" in repr(result)
    page = result._repr_html_()
    assert not any(active in page for active in ("<script", "<b>", "$x$"))
    assert page.count("&lt;script&gt;") == 2
