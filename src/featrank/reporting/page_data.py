"""What the page's script needs, as compact JSON."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
from markupsafe import Markup

from featrank import _budgets as budgets
from featrank._text import counted
from featrank.results.report import Report

_DIGITS = 5


def page_data(report: Report) -> tuple[Markup, str | None]:
    """The JSON, and a sentence if the table had to be cut to keep the file small."""
    frame = report.head(budgets.PAGE_ROWS)
    details = {detail.feature: _rounded(asdict(detail)) for detail in report.details}
    columns = {
        name: _rounded(cells.to_numpy(object, na_value=None)) for name, cells in frame.items()
    }
    columns["reliable"] = [{"": 0, "alone": 2, "together": 1}[cell] for cell in columns["reliable"]]
    columns["group"] = [group or 0 for group in columns["group"]]
    del columns["findings"]
    position = {name: row for row, name in enumerate(columns["feature"])}
    findings = [
        (position[finding.feature], finding.kind, finding.reason)
        for finding in report.audit.findings
        if finding.feature in position
    ]
    count = len(frame)
    while True:
        reasons: dict[tuple[str, str], int] = {}  # thousands of findings can share one
        flagged = [
            (row, reasons.setdefault((kind, reason), len(reasons)))
            for row, kind, reason in findings
            if row < count
        ]
        text = _script_json(
            {
                "columns": {name: cells[:count] for name, cells in columns.items()},
                "findings": flagged,
                "reasons": list(reasons),
                "details": list(details.values()),
                "scale": report.ranking.scale,
                "target": report.settings["target"],
                "weighted": report.settings["weighted"],
            }
        )
        size = len(text.encode(errors="backslashreplace"))
        if size <= budgets.PAGE_BYTES or count == 1:
            break
        count = max(1, int(count * 0.97 * budgets.PAGE_BYTES / size))
    total = len(report.ranking.names)
    cut = (
        f"To keep this file small, the table holds the first {count:,} of "
        f"{counted(total, 'feature')}. The report saved as JSON holds them all."
    )
    return Markup(text), cut if count < total else None


def _script_json(value: Any) -> str:
    """JSON that cannot end or confuse the script element that holds it."""
    text = json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def _rounded(value: Any) -> Any:
    """Plain data with short numbers. NaN is null, and an infinity is text that Number() reads."""
    if isinstance(value, float):
        if not math.isfinite(value):
            return None if math.isnan(value) else "-Infinity" if value < 0 else "Infinity"
        if value.is_integer():
            return int(value) if abs(value) < 1e15 else value
        return round(value, 2) if abs(value) >= 1000 else float(f"{value:.{_DIGITS}g}")
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return value
