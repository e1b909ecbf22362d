"""The tables of docs/measures.md come from the registry. Run this file to rewrite them."""

import re
from pathlib import Path

from featrank.measures import MEASURES

PAGE = Path(__file__).parents[2] / "docs" / "measures.md"


def table(kind):
    lines = ["| Measure | Formula | Range | Same | Corrected |", "|---|---|---|---|---|"]
    for name, entry in MEASURES.items():
        if entry.kind == kind:
            same = "varies" if entry.identical is None else entry.identical
            corrected = "yes" if entry.corrected else "no"
            lines.append(f"| `{name}` | {entry.formula} | {entry.range} | {same} | {corrected} |")
    return "\n".join(lines)


def current():
    page = PAGE.read_text(encoding="utf-8")
    for kind in {entry.kind for entry in MEASURES.values()}:
        start, end = f"<!-- {kind} -->", "<!-- end -->"
        page, found = re.subn(
            f"{start}.*?{end}", f"{start}\n{table(kind)}\n{end}", page, flags=re.S
        )
        assert found == 1
    return page


def test_tables_are_current():
    assert PAGE.read_text(encoding="utf-8") == current(), f"run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(current(), encoding="utf-8")
