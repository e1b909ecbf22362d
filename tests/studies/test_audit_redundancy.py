import os
import subprocess
import sys
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

import featrank as fr
from featrank import _budgets as budgets
from featrank._engine.job import prepare
from featrank.studies.audit.redundancy import redundancy_groups


def groups_of(X, **options):
    return fr.audit(X, np.arange(X.shape[0]) % 2, **options).groups


def as_sets(groups):
    return set(map(frozenset, groups))


def factors(n_rows, n_columns, seed=0):
    """Columns in families, whose correlations lie on both sides of 0.9."""
    rng = np.random.default_rng(seed)
    family = rng.standard_normal((n_rows, n_columns // 5))[:, np.arange(n_columns) // 5]
    X = family + rng.uniform(0.1, 0.5, n_columns) * rng.standard_normal((n_rows, n_columns))
    return X * rng.choice([-1, 1], n_columns)


def spearman(X):
    return np.abs(np.corrcoef(rankdata(X, axis=0).T))


def chain():
    angles = np.radians([0, 19, 40])
    plane = np.random.default_rng(0).standard_normal((500, 2))
    return pd.DataFrame(plane @ [np.cos(angles), np.sin(angles)], columns=list("abc"))


def test_a_chain_is_not_one_group_in_any_column_order():
    X = chain()
    (_, ab, ac), (_, _, bc), _ = spearman(X)
    assert ab > bc > 0.9 > ac
    for order in permutations("abc"):
        assert groups_of(X[list(order)]) == [["a", "b"]]


def test_an_exactly_tied_chain_is_settled_by_content():
    b = np.arange(200) % 2
    X = np.column_stack([b ^ (np.arange(200) < 8), b, b ^ (np.arange(200) >= 192)])
    found = set()
    for order in permutations(range(3)):
        (group,) = groups_of(X[:, order])
        found.add(tuple(order[int(name[1])] for name in group))
    assert len(found) == 1


def test_groups_do_not_depend_on_the_hash_seed():
    program = (
        "from support import credit_tables; import featrank;"
        "checks = featrank.audit(*credit_tables.planted(300, 0)[:2]);"
        "print(checks.groups, checks.findings)"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", program],
            env={**os.environ, "PYTHONHASHSEED": seed, "PYTHONPATH": os.pathsep.join(sys.path)},
        )
        for seed in ("1", "2")
    }
    assert len(printed) == 1 and b"grade_renamed" in printed.pop()


@pytest.mark.parametrize(("n_rows", "n_columns"), [(100, 1200), (2000, 150)])
@pytest.mark.parametrize("form", ["dense", "sparse"])
@pytest.mark.parametrize("threshold", [0.8, 0.9])
def test_groups_are_complete_linkage_on_the_whole_matrix(n_rows, n_columns, form, threshold):
    X = factors(n_rows, n_columns)
    if form == "sparse":
        X = X * (np.random.default_rng(1).random(X.shape) < 0.08)[:, np.arange(n_columns) // 5]
    tree = linkage(squareform(1 - spearman(X), checks=False), "complete")
    labels = fcluster(tree, 1 - threshold, "distance")
    expected = [[f"x{j}" for j in np.flatnonzero(labels == label)] for label in set(labels)]
    found = groups_of(sparse.csc_array(X) if form == "sparse" else X, similarity=threshold)
    assert found and as_sets(found) == as_sets(group for group in expected if len(group) > 1)


def test_groups_reach_across_kinds():
    rng = np.random.default_rng(0)
    income, region = rng.lognormal(size=3000), rng.integers(6, size=3000)
    postcode, owner = rng.integers(150, size=3000), rng.random(3000) < 0.4

    def slipped(values):
        return np.where(rng.random(3000) < 0.02, rng.permutation(values), values)

    X = pd.DataFrame(
        {
            "income": income,
            "income_band": pd.qcut(income, 5, labels=list("dbeac")).astype(str),
            "income_with_holes": np.where(rng.random(3000) < 0.05, np.nan, income),
            "region": np.array(list("uvwxyz"))[region],
            "region_retyped": np.array(list("qbmfka"))[slipped(region)],
            "owner": owner,
            "tenancy": np.where(slipped(owner), "own", "rent"),
            "postcode": pd.Categorical(postcode),
            "coastal": postcode % 3 == 0,  # told by the postcode, but no copy of it
            "county": pd.Categorical(postcode % 10),
            "name": [f"n{i}" for i in range(3000)],
        }
    )
    expected = [
        ["income", "income_band", "income_with_holes"],
        ["owner", "tenancy"],
        ["region", "region_retyped"],
    ]
    assert groups_of(X) == groups_of(X.iloc[:, ::-1]) == expected
    assert groups_of(X[["region_retyped", "region", "county"]]) == expected[2:]


def test_noise_with_few_rows_has_no_groups():
    assert groups_of(np.random.default_rng(0).standard_normal((15, 3000))) == []


def test_groups_and_representatives_ignore_the_target_and_cover_every_column():
    X = np.column_stack([factors(80, 50), np.zeros((80, 2))])
    first, second = (
        redundancy_groups(prepare(X, y, {})) for y in (X[:, 0] > 0, X[:, 7] + X[:, 21])
    )
    assert first.group.tolist() == second.group.tolist()
    assert first.representatives.tolist() == second.representatives.tolist()
    assert first.group[first.representatives].tolist() == list(range(first.group.max() + 1))
    assert first.group[-1] != first.group[-2]


def test_bounded_work_is_noted_and_still_sound(monkeypatch):
    for name, bound in {
        "REDUNDANT_COLUMNS": 60,
        "LINKED_COLUMNS": 20,
        "LINKED_AT_ONCE": 10,
    }.items():
        monkeypatch.setattr(budgets, name, bound)
    monkeypatch.setattr(budgets, "REDUNDANCY_ROWS", (500, 500))
    rng = np.random.default_rng(0)
    X = rng.standard_normal((900, 1)) + 0.3 * rng.standard_normal((900, 60))
    rare = 1.0 * (rng.random((900, 1)) < 0.01)
    checks = fr.audit(np.hstack([X, rare, 2 * rare]), np.arange(900) % 2)
    assert [note.split()[0] for note in checks.notes] == ["Of", "Redundancy", "Over"]
    assert ["x60", "x61"] in checks.groups and len(checks.groups) > 3
    matrix = spearman(np.hstack([X, rare, rare]))
    for group in checks.groups:
        assert all(matrix[int(a[1:]), int(b[1:])] > 0.88 for a, b in combinations(group, 2))


@pytest.mark.parametrize("similarity", [0.2, 90, "high", None, np.nan])
def test_a_senseless_similarity_is_refused(similarity):
    with pytest.raises(fr.InputError, match=r"from 0\.5 to 1"):
        groups_of(chain(), similarity=similarity)
