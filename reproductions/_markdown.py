"""Tables as Markdown."""

import pandas as pd


def markdown(title: str, frame: pd.DataFrame, digits: int = 2) -> str:
    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        return f"{value:.{digits}f}" if isinstance(value, float) else str(value)

    rows = [[frame.index.name or "", *frame.columns], *frame.itertuples()]
    lines = [f"| {' | '.join(map(cell, row))} |" for row in rows]
    lines.insert(1, "|---" * (1 + frame.shape[1]) + "|")
    return "\n".join([f"## {title}", "", *lines, ""])
