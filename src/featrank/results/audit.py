"""The result of `featrank.audit`."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from featrank._errors import check_choice
from featrank._text import counted, inert
from featrank.results.base import Result

if TYPE_CHECKING:
    import pandas as pd

# Most serious first, each with what one and several of them are called.
KINDS = {
    "leak": ("possible leak", "possible leaks"),
    "id": ("identifier", "identifiers"),
    "duplicate": ("duplicate", "duplicates"),
    "mostly_missing": ("mostly missing feature", "mostly missing features"),
    "constant": ("constant feature", "constant features"),
}


@dataclass(frozen=True)
class Finding:
    """Something to check about a feature before trusting its score.

    Attributes
    ----------
    feature : str
        Its name.
    kind : str
        "leak", "id", "duplicate", "mostly_missing" or "constant".
    reason : str
        Why, in plain words.

    Examples
    --------
    >>> from featrank import audit
    >>> checks = audit({"dose": [1, 2, 3, 5], "site": [7, 7, 7, 7]}, list("abab"))
    >>> print(checks.findings[0])
    site (constant): It is 7 in every row.
    """

    feature: str
    kind: str
    reason: str

    def __str__(self) -> str:
        label = "possible leak" if self.kind == "leak" else self.kind.replace("_", " ")
        return inert(f"{self.feature} ({label}): {self.reason}")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Audit(Result):
    """What is suspect in a table, and which of its features repeat each other.

    Attributes
    ----------
    names : list of str
        Every feature, in the input's column order.
    findings : list of Finding
        The most serious kind first, and then by name.
    groups : list of list of str
        The redundancy groups, largest first. Each has two or more names, its representative
        first.

    Examples
    --------
    >>> from featrank import audit
    >>> checks = audit({"dose": [1, 2, 3, 5], "site": [7, 7, 7, 7]}, list("abab"))
    >>> checks.flagged("constant")
    ['site']
    """

    names: list[str]
    findings: list[Finding]
    groups: list[list[str]]

    def flagged(self, *kinds: str) -> list[str]:
        """The features with a finding of these kinds, or of any: `X.drop(columns=...)`."""
        for kind in kinds:
            check_choice("kind", kind, KINDS)
        return list(dict.fromkeys(f.feature for f in self.findings if f.kind in (kinds or KINDS)))

    def to_frame(self) -> pd.DataFrame:
        """A row a finding."""
        import pandas as pd

        rows = [(found.feature, found.kind, found.reason) for found in self.findings]
        return pd.DataFrame(rows, columns=["feature", "kind", "reason"])

    def groups_frame(self) -> pd.DataFrame:
        """A row for each feature in a redundancy group. Groups are numbered from 1."""
        import pandas as pd

        rows = [(name, i, group[0]) for i, group in enumerate(self.groups, 1) for name in group]
        return pd.DataFrame(rows, columns=["feature", "group", "representative"])

    def head(self, n: int = 10) -> pd.DataFrame:
        return replace(self, findings=self.findings[:n]).to_frame()

    def tables(self, n: int | None) -> dict[str, pd.DataFrame]:
        import pandas as pd

        rows = [(first, len(rest) + 1, _some(rest, n and 8)) for first, *rest in self.groups[:n]]
        groups = pd.DataFrame(rows, columns=["representative", "size", "repeated by"])
        return {**super().tables(n), "Redundancy groups": groups}

    def summary(self) -> list[str]:
        tally = Counter(found.kind for found in self.findings)
        found = ", ".join(counted(tally[kind], *KINDS[kind]) for kind in KINDS if tally[kind])
        lines = [
            f"{counted(len(self.names), 'feature')} audited for {self.settings['target']}: "
            f"{found or 'no findings'}."
        ]
        if self.groups:
            lines.append(
                f"{sum(map(len, self.groups)):,} features repeat each other, "
                f"in {counted(len(self.groups), 'group')}."
            )
        return lines


def _some(names: list[str], most: int | None) -> str:
    return ", ".join(names[:most]) + (", ..." if most and len(names) > most else "")
