"""`featrank audit`."""

from typing import Annotated

import typer

from featrank.cli._run import Run, shared_options

Similarity = Annotated[
    float, typer.Option(help="How alike any two features in a redundancy group are, 0.5 to 1.")
]
ListGroups = Annotated[
    bool, typer.Option("--list-groups", help="As CSV or a table file, give the redundancy groups.")
]


@shared_options(without=("cv",))
def command(run: Run, similarity: Similarity = 0.9, list_groups: ListGroups = False) -> None:
    """Find leaks, identifiers, duplicates and empty columns, and features that repeat each other."""
    from featrank.studies.audit import audit

    data = run.read()
    result = audit(data.X, data.y, similarity=similarity, **run.options(data))
    run.show(result, table=result.groups_frame if list_groups else None)
