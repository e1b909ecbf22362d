"""`featrank compare`."""

from pathlib import Path
from typing import Annotated

import typer

from featrank.cli._options import MethodsOption, method_list, whole_numbers
from featrank.cli._run import Run, shared_options

Learners = Annotated[
    list[str] | None,
    typer.Option(
        "--learner",
        "-l",
        metavar="LEARNER",
        help="lr, nb, knn, adaboost, rf, svm, mlp or c45. Repeat it, or list several. "
        "rf:trees=50 fixes a setting, and knn:k=3+9+15 searches it.",
    ),
]
Sizes = Annotated[
    list[str] | None,
    typer.Option(metavar="NUMBERS", help="How many top features to try, such as 1-10,20,30."),
]
Protocol = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="nested (the default) ranks inside each training fold; rank-once is optimistic.",
    ),
]
Preset = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="paper: Fakhraei et al.'s rankers, learners, sizes and protocol."
    ),
]
Baselines = Annotated[bool, typer.Option(help="Also score all features, and random ones.")]
MaxRows = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Run on a sample of N rows; 0 uses all. By default 5,000, or all with --learner.",
    ),
]
Checkpoint = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Keep finished work in this file, and go on from it."),
]


@shared_options()
def command(
    run: Run,
    method: MethodsOption = None,
    learner: Learners = None,
    sizes: Sizes = None,
    protocol: Protocol = None,
    preset: Preset = None,
    baselines: Baselines = True,
    max_rows: MaxRows = None,
    checkpoint: Checkpoint = None,
) -> None:
    """Find which ranker (--method) suits which learner, and how many features to keep."""
    from featrank.methods import as_method
    from featrank.studies.comparison import compare

    rankers = [as_method(given) for given in method_list(method)]
    counts = whole_numbers("--sizes", sizes)
    data = run.read()
    study = compare(
        data.X,
        data.y,
        rankers or None,
        method_list(learner) or None,
        counts or None,
        protocol=protocol,
        preset=preset,
        baselines=baselines,
        max_rows="auto" if max_rows is None else max_rows or None,
        checkpoint=checkpoint,
        **run.options(data),
    )
    run.show(study)
