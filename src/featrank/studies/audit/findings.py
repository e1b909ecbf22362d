"""From the facts of some columns to their findings."""

import re
from collections import defaultdict, namedtuple
from collections.abc import Iterator, Sequence
from functools import partial
from math import log
from typing import Any

import numpy as np

from featrank._data.tables import Table
from featrank._engine.job import Job
from featrank._kernels.audit.facts import FACTS
from featrank.results.audit import KINDS, Finding
from featrank.studies.audit.inspection import Inspection
from featrank.studies.audit.leaks import Leaks

_MOSTLY = 2 / 3
_OWN_LEVELS = 0.6  # levels per known row in an identifier
_LONG_NUMBER = 1e7
_FEW_CODES = 12
_ID_WORDS = re.compile(
    r"(?i:(^|[\W_])(id|uid|unnamed)($|[\W_])|(^|[\W_])(key|index|idx|no|nr|num|number|serial)\.?$)"
    r"|[a-z](ID|Id|No|Key|Number)$"
)
_SERIOUSNESS = {kind: place for place, kind in enumerate(KINDS)}

Fact = namedtuple("Fact", [*(FACTS.names or ()), "categorical"])  # type: ignore[misc]
_ORDERED_ROWS, _MANY_COLUMNS = 16, 100  # among many columns, some put fewer rows in one order


def findings_for(job: Job, columns: Sequence[int] | np.ndarray) -> tuple[Finding, ...]:
    """The findings for some columns, given by position. Duplicates are sought among them."""
    positions = np.asarray(columns, np.intp)
    if not len(positions):
        return ()
    inspection = Inspection(job)
    facts = inspection.facts(job.take(positions))
    return tuple(judge(job, inspection, positions, facts))


def judge(
    job: Job, inspection: Inspection, columns: np.ndarray, facts: np.ndarray
) -> list[Finding]:
    """The findings of the columns that `facts` describes, in order."""
    table, n_rows = job.table, inspection.n_rows
    leaks, names, found = Leaks(job, inspection), table.names, []
    for j, fact in zip(columns.tolist(), as_records(table, columns, facts), strict=True):
        name, spell = names[j], partial(_spell, table, j)
        if fact.missing >= _MOSTLY * n_rows:
            reason = f"It is missing in {fact.missing:,} of the {n_rows:,} rows."
            found.append(Finding(name, "mostly_missing", reason))
        if fact.distinct + (fact.missing > 0) == 1:
            value = spell(fact.low) if fact.distinct else "missing"
            found.append(Finding(name, "constant", f"It is {value} in every row."))
            continue
        leak, identifier = leaks.reason(fact, spell), None
        if fact.distinct >= _OWN_LEVELS * (n_rows - fact.missing):
            identifier = _identifier(fact, name, n_rows - fact.missing, leaks.bar)
            identifier = None if identifier is None or j in table.dates else identifier
        # An identifier's hold on the target is that of the row order, unless it is in its gaps.
        if identifier and leak and not fact.missing:
            identifier += f" The rows are numbered by {job.target.name}, so it only seems to help."
        elif leak:
            found.append(Finding(name, "leak", leak))
        if identifier:
            found.append(Finding(name, "id", identifier))
    by_chance = n_rows < _ORDERED_ROWS and table.n_columns > _MANY_COLUMNS
    for copies in [] if by_chance else copy_sets(table, columns, facts, n_rows):
        found += duplicates(table, columns[copies], facts[copies])
    return in_order(found)


def as_records(table: Table, columns: np.ndarray, facts: np.ndarray) -> Iterator[Any]:
    categorical = table.categorical[columns].tolist()
    for start in range(0, len(facts), 4096):  # as Python objects they are several times as large
        part = slice(start, start + 4096)
        for fact, nominal in zip(facts[part].tolist(), categorical[part], strict=True):
            yield Fact._make((*fact, nominal))


def in_order(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (_SERIOUSNESS[f.kind], len(f.feature), f.feature))


def _identifier(fact: Any, name: str, n_known: int, bar: float) -> str | None:
    """Why a column of mostly distinct values names rows rather than measures them, if it does."""
    values = f"{fact.distinct:,} different values in {n_known:,} rows"
    repeats = n_known - fact.distinct
    if fact.categorical:
        if n_known >= (30 if repeats else 8):
            return f"It has {values}, like a name or a code, so nothing can be learnt from it."
        return None
    if fact.least_steps < 0 or n_known < 8:
        return None
    if _ID_WORDS.search(name) and (repeats <= 0.02 * n_known or 2 * fact.least_steps > n_known):
        return f"It is named like an identifier and has {values}."
    if repeats > 0.05 * n_known:
        return None
    # A measured whole number repeats about half as often as it has a neighbour one step away.
    complete = fact.least_steps == n_known - 1
    evidence = n_known - log(n_known) if complete else fact.least_steps / 2 - 10 * repeats
    ordered = abs(fact.in_row_order) >= max(0.95 * (fact.distinct - 3), bar + 3)
    if ordered and (evidence > bar or not repeats):
        return f"It counts {'up' if fact.in_row_order > 0 else 'down'} with the rows: a row number."
    if evidence > bar + 2 * (not complete):
        return (
            f"It has {values}, whole numbers from {fact.low:,.0f} to {fact.high:,.0f}: too few "
            "repeats for a measurement."
        )
    digits = len(f"{fact.low:.0f}")
    same_length = fact.low >= _LONG_NUMBER and digits == len(f"{fact.high:.0f}")
    if same_length and n_known >= 50 and repeats <= 0.01 * n_known and digits not in (10, 13):
        return f"It has {values}, all of {digits} digits, like an account number."
    return None


def copy_keys(categorical: np.ndarray, facts: np.ndarray, n_rows: int) -> tuple[np.ndarray, ...]:
    """For each column: a hash of its order, whether it may hold codes, and whether it varies."""
    n_values = facts["distinct"] + (facts["missing"] > 0)
    # Any two columns group the rows alike if their values are all different, or are different for
    # each patient. So numbers pass for codes only if they are whole, repeated, and few or close.
    repeated = 2 * (n_values - 1) <= n_rows - np.maximum(facts["mode_rows"], facts["missing"])
    whole, close = facts["least_steps"] >= 0, 2 * facts["least_steps"] >= n_values
    numbered = whole & repeated & (close | (n_values <= _FEW_CODES))
    codes = (n_values == 2) | np.where(categorical, 2 * n_values <= n_rows, numbered)
    varies = (n_values > 1) & (codes | ~categorical)
    return (np.abs(facts["order"]) + facts["holes"]) * ~categorical, codes, varies


def copy_sets(table: Table, columns: np.ndarray, facts: np.ndarray, n_rows: int) -> list[list[int]]:
    """Sets of two or more places in `columns` that are copies of each other, the original first."""
    alike = defaultdict(list)
    for place, partition in enumerate(facts["partition"].tolist()):
        alike[partition].append(place)
    if len(alike) == len(facts):
        return []
    keys = copy_keys(table.categorical[columns], facts, n_rows)
    orders, codes, varies = (key.tolist() for key in keys)
    found = []
    for places in alike.values():
        if len(places) > 1:
            coded = {orders[place] for place in places if codes[place]}
            sets = defaultdict(list)
            for place in places:
                if varies[place]:
                    sets[None if orders[place] in coded else orders[place]].append(place)
            found += [copies for copies in sets.values() if len(copies) > 1]
    names, missing = table.names, facts["missing"]
    return [
        sorted(copies, key=lambda i: (missing[i], len(name := names[columns[i]]), name))
        for copies in found
    ]


def duplicates(table: Table, columns: np.ndarray, facts: np.ndarray) -> Iterator[Finding]:
    """A finding for each but the first of some copies."""
    original, orders = table.names[columns[0]], facts["order"].tolist()
    for j, order in zip(columns[1:].tolist(), orders[1:], strict=True):
        if table.categorical[j] or table.categorical[columns[0]] or abs(order) != abs(orders[0]):
            reason = f"It splits the rows exactly as {original} does: a copy, perhaps relabelled."
        elif order == orders[0]:
            reason = f"It orders the rows exactly as {original} does: a copy, perhaps rescaled."
        else:
            reason = f"It orders the rows exactly opposite to {original}: a reversed copy."
        yield Finding(table.names[j], "duplicate", reason)


def _spell(table: Table, j: int, value: float) -> str:
    if table.categorical[j]:
        return repr(str(table.levels[j][int(value)]))
    if j in table.dates:
        return str(np.datetime64(int(value), "s")).replace("T", " ").removesuffix(" 00:00:00")
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
