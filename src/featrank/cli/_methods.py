"""`featrank methods`."""

import inspect
import json
from dataclasses import fields
from typing import Annotated, Any

import typer

from featrank.cli._flags import Format
from featrank.cli._run import emit

Shape = Annotated[
    Format | None, typer.Option("--format", "-f", case_sensitive=False, help="How to print them.")
]
Key = Annotated[str | None, typer.Argument(metavar="METHOD", help="Describe this method in full.")]


def methods(key: Key = None, format: Shape = None) -> None:
    """List the ranking methods, or describe one."""
    from featrank.methods import as_method
    from featrank.methods._parse import installed

    listed = list(installed().values()) if key is None else [type(as_method(key))]
    rows = [_describe(method) for method in listed]
    if format is Format.json:
        emit(json.dumps(rows, indent=2) + "\n")
    elif format is Format.csv:
        import pandas as pd

        from featrank.io.writing import to_csv

        emit(to_csv(pd.DataFrame(rows)))
    elif key is None:
        width = max(len(row["method"]) for row in rows)
        lines = [f"{'method':{width}}  {'targets':16}  summary"]
        lines += [f"{row['method']:{width}}  {row['targets']:16}  {row['summary']}" for row in rows]
        emit("\n".join(lines) + "\n\n`featrank methods knn` describes a method and its options.\n")
    else:
        (row,), text = rows, (inspect.getdoc(listed[0]) or "").partition("\n\nExamples\n")[0]
        emit(
            f"{row['method']}: {text}\n\nTargets: {row['targets']}\n"
            f"Options, with their defaults: {row['options'] or 'none'}\n"
        )


def _describe(method: Any) -> dict[str, str]:
    from featrank.methods._base import spelled

    targets = {"classification": "classes", "regression": "numbers"}
    return {
        "method": method.key,
        "targets": ", ".join(targets[task] for task in method.tasks),
        "summary": method.summary(),
        "options": ",".join(f"{item.name}={spelled(item.default)}" for item in fields(method)),
    }
