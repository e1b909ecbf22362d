import io

import pytest

from featrank import InputError

GENES = "gene,s1,s2,s3,s4\nTP53,1,2,3,4\nEGFR,0.5,1.5,2.5,3.5\n"
LABELS = "sample,status\ns3,ill\ns1,well\ns4,ill\ns2,well\n"


@pytest.fixture
def omics(load):
    def joined(genes=GENES, labels=LABELS, target=None, features_in_rows=True, **options):
        second = io.StringIO(labels)
        return load(genes, target, labels=second, features_in_rows=features_in_rows, **options)

    return joined


@pytest.mark.parametrize(
    ("genes", "labels"),
    [
        (GENES, LABELS),
        (GENES.removeprefix("gene"), LABELS.removeprefix("sample")),
        (GENES.removeprefix("gene,"), LABELS.replace(",", "\t")),
        (GENES.replace(",", ";").replace(".", ","), LABELS),
        ("!Series\tx\n" + GENES.replace(",", "\t") + "!table_end\n", LABELS),
        (GENES, LABELS.partition("\n")[2]),
        (GENES, "status,sample\nill,s3\nwell,s1\nill,s4\nwell,s2\n"),
        (GENES, ",sample,status\n0,s3,ill\n1,s1,well\n2,s4,ill\n3,s2,well\n"),
        (GENES.replace(",s", ",00"), LABELS.replace("\ns", "\n00")),
        ("id,about,s1,s2,s3,s4\nTP53,a b,1,2,3,4\nEGFR,c,0.5,1.5,2.5,3.5\n", LABELS),
    ],
)
def test_labels_are_joined_by_id(omics, genes, labels):
    loaded = omics(genes, labels)
    assert loaded.X.to_dict("list") == {"TP53": [1, 2, 3, 4], "EGFR": [0.5, 1.5, 2.5, 3.5]}
    assert loaded.y.tolist() == ["well", "well", "ill", "ill"]


def test_unmatched_ids_are_named(omics):
    loaded = omics(labels=LABELS.replace("s2", "s9"))
    assert loaded.ids.tolist() == ["s1", "s3", "s4"]
    assert loaded.X["TP53"].tolist() == [1, 3, 4]
    assert "'s2'" in loaded.note and "'s9'" in loaded.note
    with pytest.raises(InputError, match=r"'s1', 's2'.*'t3', 't1'"):
        omics(labels=LABELS.replace("\ns", "\nt"))


def test_labels_are_never_joined_by_position(omics):
    with pytest.raises(InputError, match=r"not in the labels file|never by position"):
        omics(labels="status\nwell\nwell\nill\nill\n")
    with pytest.raises(InputError, match=r"not in the labels file|never by position"):
        omics(",x\n0,5.5\n1,6.5\n", ",y\n0,a\n1,b\n", "y", features_in_rows=False)


def test_an_id_with_two_labels(omics):
    with pytest.raises(InputError, match="'s1' comes more than once"):
        omics(labels=LABELS + "s1,ill\n")


def test_a_forgotten_turn_is_suggested(omics):
    with pytest.raises(InputError, match="features_in_rows=True"):
        omics(features_in_rows=False)


def test_other_columns_of_the_labels_take_roles_but_are_not_features(omics):
    labels = "id,donor,age,status\ns1,a,30,0\ns2,a,31,1\ns3,b,40,0\ns4,b,41,1\n"
    loaded = omics(labels=labels, target="status", group="donor", id="id", ignore=["s4", "EGFR"])
    assert list(loaded.X) == ["TP53"]
    assert (loaded.y.tolist(), loaded.groups.tolist()) == ([0, 1, 0], ["a", "a", "b"])


def test_samples_in_rows_with_a_copy_of_the_target(omics):
    table = "x,sample,status\n5,s2,well\n6,s3,ill\n"
    loaded = omics(table, target="status", features_in_rows=False)
    assert loaded.X.to_dict("list") == {"x": [5, 6]}
    assert loaded.y.tolist() == ["well", "ill"]


def test_the_target_can_be_a_row(load):
    loaded = load(GENES.replace("\n", "\nclass,a,a,b,b\n", 1), None, features_in_rows=True)
    assert loaded.y.tolist() == ["a", "a", "b", "b"]
    assert loaded.X["EGFR"].tolist() == [0.5, 1.5, 2.5, 3.5]


def test_repeated_features_and_totals(omics):
    with pytest.raises(InputError, match=r"Duplicate.*'TP53'"):
        omics(GENES + "TP53,0,0,0,0\n")
    with pytest.raises(InputError, match="totals row"):
        omics(GENES + "Total,1.5,3.5,5.5,7.5\n")
