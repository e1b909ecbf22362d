"""`featrank stability`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from featrank.cli._options import MethodsOption, method_list
from featrank.cli._run import Run, shared_options

Size = Annotated[
    int | None,
    typer.Option(
        "--k",
        "-k",
        metavar="N",
        help="The size of the top: 30, or a third of the features if less.",
    ),
]
Resamples = Annotated[
    int, typer.Option("--resamples", "--n-resamples", metavar="N", help="How many resamples.")
]
Scheme = Annotated[str, typer.Option(metavar="NAME", help="subsample, bootstrap or halves.")]
Fraction = Annotated[float, typer.Option(metavar="SHARE", help="The rows in each subsample.")]
Test = Annotated[
    str | None,
    typer.Option(
        metavar="FILE", help="Compare with the ranking on this file, and do not resample."
    ),
]
ByGroup = Annotated[
    bool, typer.Option("--by-group", help="Count features that repeat each other as one.")
]


@shared_options()
def command(
    run: Run,
    method: MethodsOption = None,
    k: Size = None,
    n_resamples: Resamples = 100,
    scheme: Scheme = "subsample",
    fraction: Fraction = 0.5,
    test: Test = None,
    by_group: ByGroup = False,
) -> None:
    """Measure how much the top of the ranking moves when the rows change."""
    from featrank.studies._resampling import as_methods
    from featrank.studies.stability import stability

    methods = as_methods(method_list(method) or ["auto"])
    for destination in filter(None, (run.output, run.plot) if test else ()):
        replace(run, file=test).check_destination(destination)
    data = run.read()
    held_out: Any = None
    if test is not None:
        other = replace(run, target=str(data.y.name)).read_file(test)
        held_out = other.X, other.y, {"groups": other.groups, "sample_weight": other.weights}
    run.show(
        stability(
            data.X,
            data.y,
            methods if len(methods) > 1 else methods[0],
            k=k,
            n_resamples=n_resamples,
            scheme=scheme.lower(),
            fraction=fraction,
            test=held_out,
            by_group=by_group,
            **run.options(data),
        )
    )
