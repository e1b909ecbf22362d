"""`featrank audit`."""

from pathlib import Path
from typing import Annotated

import typer

from featrank.cli._run import Run, shared_options

Similarity = Annotated[
    float, typer.Option(help="How alike any two features in a redundancy group are, 0.5 to 1.")
]
GroupsOutput = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Also write the redundancy groups to this table file."),
]


@shared_options(without=("cv",))
def command(run: Run, similarity: Similarity = 0.9, groups_output: GroupsOutput = None) -> None:
    """Find leaks, identifiers, empty columns, and features that repeat each other."""
    from featrank.io.writing import check_table_path, write_table
    from featrank.studies.audit import audit

    if groups_output is not None:
        check_table_path(groups_output)
        run.check_destination(groups_output)
    data = run.read()
    result = audit(data.X, data.y, similarity=similarity, **run.options(data))
    run.show(result)
    if groups_output is not None:
        write_table(result.groups_frame(), groups_output)
        run.say(f"Wrote {groups_output}")
