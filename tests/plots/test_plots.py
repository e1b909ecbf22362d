import io
import warnings
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from support import odd_tables

import featrank as fr
from featrank import plots
from featrank.plots import _style
from featrank.plots._registry import PLOTS

SAVED = Path(__file__).parents[1] / "results" / "version_1"
OWN_PLOTS = [
    (kind.__name__, name) for kind in PLOTS if kind.__name__ != "Report" for name in PLOTS[kind]
]
pytestmark = pytest.mark.filterwarnings("ignore:Glyph")  # not every machine has a Japanese font


def saved(name):
    return fr.load(SAVED / f"{name}.json")


def axes():
    return Figure().add_subplot()


def words_of(figure):
    drawn = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(drawn, format="svg")
    return [text.text for text in ElementTree.fromstring(drawn.getvalue()).findall(".//{*}text")]


@pytest.mark.parametrize(("result", "kind"), OWN_PLOTS)
def test_a_plot_draws_on_the_given_axes_and_labels_them(result, kind):
    ax = axes()
    assert saved(result).plot(ax, kind=kind) is ax
    assert ax.figure.axes == [ax]
    assert ax.has_data()
    assert ax.get_xlabel()
    assert ax.get_ylabel()


def test_a_report_has_the_plots_of_its_studies():
    report = saved("Report")
    assert all(report.plot(axes(), kind=kind).has_data() for kind in plots.kinds(report))
    without = replace(report, stability=None, shortcuts={"stability": "Too few rows."})
    with pytest.raises(fr.InputError, match="Too few rows"):
        without.plot(axes(), kind="curve")


def test_without_axes_a_plot_makes_a_pyplot_figure():
    from matplotlib import pyplot

    ax = saved("Ranking").plot(k=3)
    assert ax.figure.number in pyplot.get_fignums()
    pyplot.close(ax.figure)


def test_the_best_feature_is_on_top_at_its_score():
    ranking = saved("Ranking")
    ax = ranking.plot(axes(), k=3)
    assert ax.yaxis_inverted()
    assert [label.get_text() for label in ax.get_yticklabels()] == _style.labels(ranking.top(3))
    assert list(ax.lines[0].get_xdata()) == sorted(ranking.scores, reverse=True)[:3]


def test_the_scatter_matrix_has_a_panel_for_each_pair():
    agree = saved("Agreement")
    ax = agree.plot(axes(), kind="scatter")
    count = len(agree.methods)
    assert len(ax.lines) == count * (count - 1) // 2
    across, down = (np.sort(side) for side in ax.lines[0].get_data())
    assert np.corrcoef(across, np.sort(agree.ranks[0]))[0, 1] == pytest.approx(1)
    assert 0 < across[0] < across[-1] < 1 < down[0] < down[-1] < 2


def test_names_are_drawn_as_they_are_written():
    names = [
        odd_tables.DOLLARS,
        odd_tables.SCRIPT,
        odd_tables.FORMULA,
        r"$\frac$",
        r"a\$b",
        "_first",
    ]
    ranking = saved("Ranking")
    ranking = replace(ranking, names=names + ranking.names[-4:], members={"_$y$": ranking.scores})
    assert {*names, "_$y$"} <= set(words_of(plots.figure(ranking, "members")))


def test_long_names_are_cut_and_stay_distinct():
    names = [f"{'prefix_' * 9}{middle}{'_suffix' * 9}" for middle in ("one", "two")]
    labels = _style.labels([*names, "年" * 60, ""])
    assert len(set(labels)) == 4
    assert [len(label) for label in labels] == [34, 34, 17, 0]


def test_a_name_in_another_script_gets_a_font_that_has_it():
    if not _style._families_with(frozenset(map(ord, odd_tables.JAPANESE))):
        pytest.skip("needs a Japanese font")
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each glyph that it lacks
        plots.figure(saved("Ranking")).savefig(io.BytesIO(), format="png")


def test_a_saved_plot_is_the_same_each_time(tmp_path):
    for name in ("a.svg", "b.SVG"):
        plots.save_plot(saved("Stability"), tmp_path / name, "curve")
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.SVG").read_bytes()


def test_an_unknown_kind_names_the_known_ones():
    with pytest.raises(fr.InputError, match="Did you mean 'scatter'"):
        saved("Agreement").plot(axes(), kind="scater")
