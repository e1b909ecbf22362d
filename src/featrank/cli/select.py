"""`featrank select`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from featrank._errors import InputError
from featrank.cli._options import MethodOption
from featrank.cli._run import Run, shared_options
from featrank.cli.stability import Resamples

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from featrank.io import Loaded

_MOST_DENSE_CELLS = 200_000_000


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text)


@shared_options()
def command(
    run: Run,
    method: MethodOption = "auto",
    fdr: Annotated[
        float | None, _option("RATE", "The false discovery rate: 0.05 if no cut is given.")
    ] = None,
    fwer: Annotated[float | None, _option("RATE", "The chance of any false discovery.")] = None,
    k: Annotated[
        str | None,
        _option("N", "Keep the best N, or with auto the fewest that predict as well.", "--k", "-k"),
    ] = None,
    fraction: Annotated[float | None, _option("SHARE", "Keep this share, the best.")] = None,
    threshold: Annotated[float | None, _option("SCORE", "Keep scores of at least this.")] = None,
    min_frequency: Annotated[
        float | None, _option("SHARE", "Keep those in the top k of this share of the resamples.")
    ] = None,
    probes: Annotated[
        int | None, _option("N", "Keep those that beat N shuffled copies of features.")
    ] = None,
    min_gain: Annotated[
        float | None, _option("GAIN", "Stop when one more feature improves the model by less.")
    ] = None,
    one_per_group: Annotated[
        bool, typer.Option("--one-per-group", help="Of features that repeat each other, keep one.")
    ] = False,
    n_resamples: Resamples = 100,
    max_permutations: Annotated[
        int | None, _option("N", "A limit on the shuffles for --fdr and --fwer.")
    ] = None,
) -> None:
    """Choose the features to keep. --output writes the table with only those, and the target."""
    from featrank.methods import as_method
    from featrank.studies._job import prepare
    from featrank.studies.selection import Cut, select_job

    chosen = as_method(method)
    cut = Cut(
        k=int(k) if k and k.isdecimal() else k and k.lower(),
        fraction=fraction,
        threshold=threshold,
        min_frequency=min_frequency,
        probes=probes,
        fdr=fdr,
        fwer=fwer,
        min_gain=min_gain,
        one_per_group=one_per_group,
        n_resamples=n_resamples,
        max_permutations=max_permutations,
    )
    data = run.read()
    options: Any = run.options(data)
    job = prepare(data.X, data.y, options, keep_sorted=cut.repeats(chosen))
    selection = select_job(job, chosen, cut)
    run.show(selection, table=lambda: _reduced(data, selection.mask.nonzero()[0]))


def _reduced(data: "Loaded", columns: "np.ndarray") -> "pd.DataFrame":
    """The rows' IDs, the kept columns in their order, the groups and weights, and the target."""
    import pandas as pd

    if isinstance(data.X, pd.DataFrame):
        kept = data.X.iloc[:, columns]
    elif hasattr(data.X, "frame"):  # on disk
        kept = data.X.frame(columns)
    elif len(columns) * data.X.n_rows > _MOST_DENSE_CELLS:
        raise InputError(
            f"{len(columns):,} columns of {data.X.n_rows:,} rows are too many to write as a table. "
            "Keep fewer, or write the selection itself to a .json file."
        )
    else:
        kept = pd.DataFrame(data.X.dense(columns).T, columns=[data.X.names[j] for j in columns])
    roles = [data.ids, kept, data.groups, data.weights, data.y]
    table = pd.concat([part.reset_index(drop=True) for part in roles if part is not None], axis=1)
    return table.loc[:, ~table.columns.duplicated()]
