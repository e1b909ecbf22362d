"""Every study takes the path of any readable file, with its reading options."""

import gzip
import io
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.sameness import assert_same
from support.scale_tables import messy

import featrank as fr

STUDIES = {
    fr.rank: {},
    fr.select: {"k": 3},
    fr.stability: {"n_resamples": 4},
    fr.agreement: {"methods": ["lr", "anova"]},
    fr.audit: {},
    fr.compare: {"rankers": "lr", "learners": "nb", "sizes": 2},
    fr.report: {"n_resamples": 4},
}


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return messy().iloc[:100, 34:].assign(site=np.arange(100) // 4)


@pytest.mark.parametrize("study", STUDIES, ids=lambda study: study.__name__)
def test_a_path_gives_what_reading_it_first_gives(frame, study):
    frame.to_csv("t.csv", sep=";", decimal=",", index=False, date_format="%d/%m/%Y")
    reading = {"ignore": "G35", "date_format": "day-first", "kinds": {"visits": "nominal"}}
    found = study("t.csv", "outcome", groups="site", **reading, **STUDIES[study])
    data = fr.read_table("t.csv", "outcome", group="site", **reading)
    expected = study(data.X, data.y, groups=data.groups, **STUDIES[study])
    assert_same(found.to_frame(), expected.to_frame())
    assert found.settings["n_groups"] == 25


@pytest.mark.parametrize(
    "name", ["t.tsv", "t.xlsx", "t.feather", "t.parquet", "t.csv.gz", "stream"]
)
def test_any_format_with_the_target_named_or_apart(frame, name):
    X, y = frame.filter(like="g3").round(4), frame["outcome"]
    for table, target in ((X.assign(outcome=y), "outcome"), (X, y.to_numpy())):
        table.to_csv("t.tsv", sep="\t", index=False)
        table.to_excel("t.xlsx", index=False)
        table.to_feather("t.feather")
        table.to_parquet("t.parquet")
        with gzip.open("t.csv.gz", "wt") as file:
            file.write(text := table.to_csv(index=False))
        source = io.StringIO(text) if name == "stream" else name
        assert_array_equal(fr.rank(source, target).scores, fr.rank(X, y).scores)


def test_the_options_that_errors_advise_are_taken(frame):
    Path("t.csv").write_text("when,outcome,dose\n" + "01/02/2024,ill,1\n03/04/2024,well,2\n" * 9)
    with pytest.raises(fr.InputError, match="target="):
        fr.rank("t.csv")
    with pytest.raises(fr.InputError, match="date_format="):
        fr.rank("t.csv", target="outcome")
    assert fr.rank("t.csv", target="outcome", date_format="day-first").names == ["when", "dose"]

    frame.assign(tags=[[1]] * 100).to_parquet("t.parquet")
    with pytest.raises(fr.InputError, match="ignore='tags'"):
        fr.rank("t.parquet", "outcome")
    assert "tags" not in fr.rank("t.parquet", "outcome", ignore="tags").names


def test_a_formats_own_roles_are_used_and_its_target_is_never_a_feature(tmp_path):
    rows = "".join(f"{i},{i % 3},{'ab'[i > 9]},{{{1 + i % 2}}}\n" for i in range(20))
    head = "@relation r\n@attribute u numeric\n@attribute v numeric\n@attribute c {a,b}\n@data\n"
    (path := tmp_path / "t.arff").write_text(head + rows)
    own, apart = fr.rank(path), fr.rank(path, np.arange(20) % 2)
    assert own.settings["weighted"] and own.settings["target"] == "c"
    assert apart.names == ["u", "v"] and "Left out 'c'" in apart.notes[0]


def test_a_second_file_is_read_as_the_first(frame):
    for name, part in (("a.csv", frame[:60]), ("b.csv", frame[60:])):
        part.to_csv(name, index=False)
    options = {"groups": "site", "ignore": "g35", "k": 3}
    found = fr.stability("a.csv", "outcome", test=("b.csv", "outcome"), **options)
    assert found.scheme == "train_test" and not {"site", "g35"} & set(found.names)


def test_what_would_be_ignored_or_mismatched_is_refused(frame):
    frame.assign(outcome=frame["outcome"].mask(frame.index == 3)).to_csv("t.csv", index=False)
    for X, options, message in [
        (frame, {"sep": ";"}, "sep= is an option for reading a file"),
        ("t.csv", {"groups": "site", "group": "town"}, "say the same"),
        ("t.csv", {"groups": np.arange(99)}, "no longer match"),
        ("t.csv", {"memory_limit": "10kB"}, "Reading 't.csv' whole"),
    ]:
        with pytest.raises(fr.InputError, match=message):
            fr.rank(X, "outcome", **options)
    with pytest.raises(TypeError, match="Did you mean 'date_format'"):
        fr.rank("t.csv", "outcome", dateformat="day-first")
