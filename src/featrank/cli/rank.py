"""`featrank rank`."""

from typing import Annotated

import typer

from featrank.cli._options import MethodOption
from featrank.cli._run import Run, shared_options

Metric = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="For cross-validated methods: auc, average_precision, balanced_accuracy, pooled_auc.",
    ),
]


@shared_options()
def command(run: Run, method: MethodOption = "auto", metric: Metric = None) -> None:
    """Score every feature against the target, best first."""
    from featrank.methods import as_method
    from featrank.studies.ranking import rank

    chosen = as_method(method)
    data = run.read()
    run.show(rank(data.X, data.y, chosen, metric=metric, **run.options(data)))
