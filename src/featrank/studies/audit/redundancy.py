"""Groups of columns that repeat each other. Nothing here looks at the target."""

from dataclasses import dataclass
from math import isqrt
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from featrank import _budgets as budgets
from featrank._engine.job import Job
from featrank._errors import InputError
from featrank._kernels.core.sorting import Block
from featrank._order import best_first
from featrank._parallel import check_interrupt
from featrank.studies.audit.findings import copy_keys, copy_sets
from featrank.studies.audit.inspection import Inspection
from featrank.studies.audit.similarity import (
    Categories,
    Similarity,
    chance_level,
    dense_codes,
    read_ranks,
)

THRESHOLD = 0.9
_TWINS = 0.9999  # a rank correlation this high comes from a copy that was rounded


@dataclass(frozen=True)
class Redundancy:
    """Every column is in one group, which for most is a group of one."""

    group: np.ndarray  # a number a column, from 0, larger groups first
    representatives: np.ndarray  # a column's position for each group
    twins: list[list[int]]  # numeric columns whose orders differ by no more than rounding
    notes: tuple[str, ...]


def redundancy_groups(
    job: Job, threshold: float = THRESHOLD, facts: np.ndarray | None = None
) -> Redundancy:
    """Group columns by complete linkage: any two in a group are at least `threshold` alike.

    Copies always share a group. `facts` are those of all columns, if they are at hand.
    """
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0.5 <= threshold <= 1:
        raise InputError(f"The similarity threshold must be from 0.5 to 1, not {threshold!r}.")
    table, inspection = job.table, Inspection(job)
    if facts is None:
        facts = np.concatenate(job.engine.map_blocks(_describe, inspection))
    everything, n_rows = np.arange(table.n_columns), inspection.n_rows

    # Columns are ordered by content, so neither position nor name can change a group.
    filled = n_rows - np.maximum(facts["mode_rows"], facts["missing"])
    n_values = facts["distinct"] + (facts["missing"] > 0)
    nominal = table.categorical & (n_values > 2)
    order = copy_keys(table.categorical, facts, n_rows)[0]
    by_content = np.lexsort((order, facts["partition"], -filled, nominal))
    keys = np.array([order, facts["partition"]])[:, by_content]
    standing = np.empty(table.n_columns, np.intp)
    standing[by_content] = np.append(0, (keys[:, 1:] != keys[:, :-1]).any(axis=0).cumsum())
    leader = everything.copy()
    for copies in copy_sets(table, everything, facts, n_rows):
        leader[copies] = min(copies, key=standing.__getitem__)
    compared = (leader == everything) & (n_values > 1) & ~(nominal & (2 * n_values > n_rows))
    columns = by_content[compared[by_content]]

    notes: list[str] = []
    head, centrality, twins = everything.copy(), np.zeros(table.n_columns), []
    if len(columns) > 1:
        similarity, columns = _similarity(job, columns, nominal, threshold, notes)
        threshold = max(threshold, chance_level(similarity.n_rows, len(columns)))
        parts = _split(similarity.components(threshold, job.engine))
        if parts and max(map(len, parts)) > budgets.LINKED_COLUMNS:
            notes.append(
                f"Over {budgets.LINKED_COLUMNS:,} features resemble each other in a chain, so they "
                f"were grouped {budgets.LINKED_AT_ONCE:,} at a time."
            )
        batches = [parts[start::16] for start in range(min(16, len(parts)))]
        shared = (similarity, threshold)
        for batch in job.runner.map(_group_parts, batches, *shared, label="Grouping columns"):
            for members, closeness, close in batch:
                head[columns[members]] = columns[members[0]]
                centrality[columns[members]] = closeness
                twins += [columns[twin].tolist() for twin in close]
        # Where most cells are equal, sharing those is enough for any correlation.
        twins = [twin for twin in twins if 2 * filled[twin].min() > n_rows]
    group, representatives = _number(
        table.names, head[leader], facts, centrality[leader], standing[leader]
    )
    return Redundancy(group, representatives, twins, tuple(notes))


def _describe(inspection: Inspection, block: Block) -> np.ndarray:
    return inspection.describe(inspection.narrowed(block))


def _similarity(
    job: Job, columns: np.ndarray, nominal: np.ndarray, threshold: float, notes: list[str]
) -> tuple[Similarity, np.ndarray]:
    """The similarity of as many of `columns`, on as many rows, as the bounds allow."""
    table, present = job.table, np.flatnonzero(job.draw.weights[0])
    numeric, categorical = columns[~nominal[columns]], columns[nominal[columns]]
    numeric = _first(numeric, budgets.REDUNDANT_COLUMNS, "numeric", notes)
    row_cells = max(1.0, table.sizes()[numeric].sum() / table.n_rows)
    most_rows = np.clip(budgets.REDUNDANCY_CELLS / row_cells, *budgets.REDUNDANCY_ROWS)
    rows = _sample(job, present, int(most_rows))
    if len(rows) < len(present):
        notes.append(f"Redundancy was measured on {len(rows):,} random rows.")
    job.runner.memory.require(
        budgets.RANK_BYTES * row_cells * len(rows) + budgets.SKETCH_BYTES * len(numeric),
        f"Comparing {len(numeric):,} features for redundancy",
        "Raise the limit, or keep fewer features first.",
    )
    kept = np.zeros(table.n_rows, np.bool_)
    kept[rows] = True
    ranks = read_ranks(job.engine, numeric, kept)

    links = sparse.csr_array((len(numeric), len(numeric)))
    if len(categorical):
        row_work = budgets.CATEGORY_WORK // min(len(rows), budgets.CATEGORY_ROWS[0])
        most = max(20, min(isqrt(row_work), int(row_work / row_cells)))
        categorical = _first(categorical, most, "categorical", notes)
        affordable = budgets.CATEGORY_WORK // (len(categorical) * (len(categorical) + row_cells))
        some = _sample(job, np.arange(len(rows)), int(np.clip(affordable, *budgets.CATEGORY_ROWS)))
        if len(some) < len(rows):
            notes.append(f"Categories were compared on {len(some):,} random rows.")
        codes = [dense_codes(table.dense(j)[0, rows[some]]) for j in categorical[:, None]]
        links = Categories(np.array(codes), ranks[some], threshold).links(job.engine)
    return Similarity(ranks, links), np.concatenate([numeric, categorical])


def _first(columns: np.ndarray, most: int, kind: str, notes: list[str]) -> np.ndarray:
    if len(columns) > most:
        notes.append(
            f"Of {len(columns):,} {kind} features, the {most:,} with the most varied cells were "
            "compared for redundancy. The others are grouped only with their exact copies."
        )
    return columns[:most]


def _sample(job: Job, rows: np.ndarray, most: int) -> np.ndarray:
    if len(rows) <= most:
        return rows
    return np.sort(job.rng("redundancy").choice(rows, most, replace=False, shuffle=False))


def _split(labels: np.ndarray) -> list[np.ndarray]:
    """The positions of each label that two or more share, in rising order."""
    shared = np.flatnonzero(np.bincount(labels)[labels] > 1)
    shared = shared[labels[shared].argsort(kind="stable")]
    return np.split(shared, np.flatnonzero(np.diff(labels[shared])) + 1) if len(shared) else []


_Group = tuple[np.ndarray, np.ndarray, list[np.ndarray]]  # members, their centrality, twins


def _group_parts(similarity: Similarity, threshold: float, parts: list[np.ndarray]) -> list[_Group]:
    found: list[_Group] = []
    for part in parts:
        while len(part) > budgets.LINKED_COLUMNS:
            # Settle the groups around the first column, which their outer members cannot disturb.
            closeness = similarity.between(part[:1], part)[0]
            nearest = np.argsort(-closeness, kind="stable")[: budgets.LINKED_AT_ONCE]
            settled = np.zeros(similarity.links.shape[0], np.bool_)
            settled[part[nearest[: budgets.LINKED_AT_ONCE // 2]]] = True
            for group in _linked(similarity, threshold, part[np.sort(nearest)]):
                if settled[group[0]].any():
                    settled[group[0]] = True
                    found.append(group)
            part = part[~settled[part]]
        found += _linked(similarity, threshold, part)
    return found


def _linked(similarity: Similarity, threshold: float, part: np.ndarray) -> list[_Group]:
    check_interrupt()
    matrix = similarity.between(part, part)
    matrix.round(9, out=matrix)  # so that equal similarities tie, whatever the order of a sum
    np.fill_diagonal(matrix, 1.0)
    found = []
    for places in _complete_linkage(matrix, threshold):
        within, members = matrix[np.ix_(places, places)], part[places]
        numeric = np.count_nonzero(members < similarity.n_numeric)
        twins = _complete_linkage(within[:numeric, :numeric], max(_TWINS, threshold))
        found.append((members, within.mean(axis=1).round(7), [members[twin] for twin in twins]))
    return found


def _complete_linkage(matrix: np.ndarray, threshold: float) -> list[np.ndarray]:
    n_close = np.count_nonzero(matrix >= threshold)
    if n_close <= len(matrix):
        return []
    if n_close == matrix.size:
        return [np.arange(len(matrix))]
    tree = linkage(np.maximum(1 - squareform(matrix, checks=False), 0), "complete")
    return _split(fcluster(tree, 1 - threshold + 1e-12, "distance"))


def _number(
    names: list[str], head: np.ndarray, facts: Any, centrality: np.ndarray, standing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's group and each group's representative, given a shared `head` in each."""
    missing, distinct = facts["missing"], facts["distinct"]

    def preference(j: int) -> tuple[Any, ...]:
        # A trailing number may be only a position, as in x12, so content comes before it.
        name, stem = names[j], names[j].rstrip("0123456789")
        quality = missing[j], -distinct[j], -centrality[j]
        return *quality, len(stem), stem, standing[j], len(name), name

    chosen = np.arange(len(head))
    for members in _split(head):
        chosen[members] = min(members.tolist(), key=preference)
    representatives, sizes = np.unique(chosen, return_counts=True)
    # Columns of one standing, such as constants, differ only in name.
    by_name = best_first(standing[representatives], [names[j] for j in representatives])
    representatives = representatives[by_name[np.argsort(-sizes[by_name], kind="stable")]]
    number = np.empty(len(head), np.intp)
    number[representatives] = np.arange(len(representatives))
    return number[chosen], representatives
