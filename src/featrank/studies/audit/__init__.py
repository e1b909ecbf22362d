"""What is suspect in a table: leaks, identifiers, copies, and columns with nothing in them."""

from typing import Any

import numpy as np

from featrank._engine.job import Job, prepare, study
from featrank._errors import InputError
from featrank.results.audit import Audit, Finding
from featrank.studies.audit.findings import in_order, judge
from featrank.studies.audit.inspection import Inspection


@study()
def audit(X: Any, y: Any = None, *, similarity: float = 0.9, **options: Any) -> Audit:
    """Check every column of `X` for faults, and group the columns that repeat each other.

    Parameters
    ----------
    similarity : float, default=0.9
        How alike any two features in a group are at least, from 0.5 to 1. For numeric ones that
        is the size of Spearman's correlation.
    metric : None
        An audit fits no model, so it takes none.

    Returns
    -------
    Audit
        Leaks, IDs, duplicates, mostly missing and constant columns, and the redundancy groups.

    Examples
    --------
    >>> from featrank import audit
    >>> X = {"fee": [0] * 20 + [0, 25, 40, 15] * 5, "age": [31, 45, 52, 28, 60] * 8}
    >>> [(found.feature, found.kind) for found in audit(X, [0] * 20 + [1] * 20).findings]
    [('fee', 'leak')]
    """
    if options.get("metric") is not None:
        raise InputError("An audit fits no model, so it takes no metric.")
    return audit_job(prepare(X, y, options), similarity)


def audit_job(job: Job, similarity: float = 0.9) -> Audit:
    """The audit of a prepared job."""
    # `rank` imports this package for its findings, and must not wait for SciPy.
    from featrank.studies.audit.redundancy import redundancy_groups

    names, inspection = job.table.names, Inspection(job)
    facts = inspection.facts(job)
    redundancy = redundancy_groups(job, similarity, facts)
    findings = judge(job, inspection, np.arange(len(names)), facts)

    def by_name(j: int) -> tuple[int, str]:
        return len(names[j]), names[j]

    for twins in redundancy.twins:
        original, *copies = sorted(twins, key=by_name)
        reason = f"It orders the rows as {names[original]} does, but for a few: a rounded copy."
        findings += [Finding(names[j], "duplicate", reason) for j in copies]

    sizes = np.bincount(redundancy.group)
    firsts = redundancy.representatives[sizes > 1].tolist()
    groups = [[names[j]] for j in firsts]
    for j in sorted(np.flatnonzero(sizes[redundancy.group] > 1).tolist(), key=by_name):
        if j != firsts[redundancy.group[j]]:
            groups[redundancy.group[j]].append(names[j])
    return Audit(
        names=names,
        findings=in_order(findings),
        groups=sorted(groups, key=lambda group: (-len(group), len(group[0]), group[0])),
        settings={**job.settings, "similarity": similarity},
        notes=job.notes + redundancy.notes,
    )
