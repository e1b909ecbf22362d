"""The commands that run a study. A docstring here is a command's help."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import featrank as fr
from featrank import _budgets as budgets
from featrank._errors import InputError
from featrank._options import picked
from featrank._options.studies import CompareOptions, Cut, Resampling, checked_cut
from featrank.cli._flags import cli_flag, method_list
from featrank.cli._run import Run, by_row, study_command

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from featrank.io import Loaded

_ROWS_BESIDE_A_PAGE = 5  # so that the answer stays on the screen

_METHOD = "A method and its options, such as knn or knn:k=7. See `featrank methods`."
_METHODS = "A method, such as knn:k=7. Repeat it, or list several: nb,knn,relieff."
_PAGE = (
    "The page (.html), all results (.json) or the feature table (.csv, .parquet). "
    "By default report.html, unless --format asks for standard output."
)
_ONE_METHOD = cli_flag("method", str, "METHOD", _METHOD, "--method", "-m", default="auto")
_SOME_METHODS = cli_flag("method", list[str], "METHOD", _METHODS, "--method", "-m")
_TOP = cli_flag(
    "k", int, "N", "The size of the top: 30, or a third of the features if less.", "--k", "-k"
)


@study_command(
    _ONE_METHOD,
    cli_flag(
        "fdr", float, "RATE", "The false discovery rate of the reliable features.", default=0.05
    ),
    cli_flag("resamples", int, "N", "For stability: 100, or by default fewer on a large table."),
    cli_flag("title", str, "TEXT", "The page's title, by default the file's name."),
    cli_flag("output", Path, "PATH", _PAGE, "--output", "-o"),
)
def report(run: Run, method: str, fdr: float, resamples: Any, title: Any, output: Any) -> None:
    """Answer every question at once, in one HTML page that works offline."""
    page = None
    if output is None and run.format is None:
        page = Path("report.html")
        _refuse_to_replace_a_stranger(page)
    elif output is not None and output.suffix.lower() in (".html", ".htm"):
        page, output = output, None
    if page is not None:
        run.check_destination(page)
    run = replace(run, output=output)
    chosen, data = fr.methods.as_method(method), run.read()
    title = title or (Path(data.name).name if run.file else data.name.capitalize())
    made = run.study(fr.report, data, chosen, fdr=fdr, n_resamples=resamples, title=title)
    made = replace(made, notes=(*data.remarks, *made.notes))
    if page is not None:
        made.save(page)
        if run.top is None and run.format is None:
            run = replace(run, top=_ROWS_BESIDE_A_PAGE)
    run.show(made)
    if page is not None:
        run.say(f"Wrote {page}. Open it in a browser.")


def _refuse_to_replace_a_stranger(page: Path) -> None:
    """Nobody named this file, so it is only replaced if it is an earlier report."""
    if page.is_file():
        with page.open("rb") as file:
            if b'<meta name="generator" content="featrank' not in file.read(512):
                raise InputError(
                    f"{page} exists and is not a featrank report. Name a file with --output."
                )


@study_command(_ONE_METHOD)
def rank(run: Run, method: str) -> None:
    """Score every feature against the target, best first."""
    chosen = fr.methods.as_method(method)
    run.show(run.study(fr.rank, run.read(), chosen))


@study_command(
    _SOME_METHODS,
    _TOP,
    cli_flag("test", str, "FILE", "Compare with the ranking on this file, and do not resample."),
    cli_flag(
        "by_group", bool, None, "Count features that repeat each other as one.", default=False
    ),
    records=[Resampling],
)
def stability(run: Run, method: Any, k: int | None, test: str | None, by_group: bool) -> None:
    """Measure how much the top of the ranking moves when the rows change."""
    methods = [fr.methods.as_method(one) for one in method_list(method) or ["auto"]]
    for destination in filter(None, (run.output, run.plot) if test else ()):
        replace(run, file=test).check_destination(destination)
    data, held_out = run.read(), None
    if test is not None:
        reading = replace(run.reading, target=str(data.y.name))
        other = replace(run, file=test, example=None, reading=reading).read()
        held_out = other.X, other.y, by_row(other)
    chosen = methods if len(methods) > 1 else methods[0]
    run.show(run.study(fr.stability, data, chosen, k=k, test=held_out, by_group=by_group))


@study_command(_SOME_METHODS, _TOP)
def agreement(run: Run, method: Any, k: int | None) -> None:
    """Compare the rankings of several methods, and list the features they disagree on."""
    methods = [fr.methods.as_method(one) for one in method_list(method)]
    run.show(run.study(fr.agreement, run.read(), methods or None, k=k))


@study_command(_ONE_METHOD, records=[Cut])
def select(run: Run, method: str) -> None:
    """Choose the features to keep. --output writes the table with only those, and the target."""
    checked_cut(picked(Cut, run.options))
    chosen, data = fr.methods.as_method(method), run.read()
    selection = run.study(fr.select, data, chosen)
    run.show(selection, table=lambda: _reduced(data, selection.mask.nonzero()[0]))


def _reduced(data: Loaded, columns: np.ndarray) -> pd.DataFrame:
    """The rows' IDs, the kept columns in their order, the design, the weights and the target."""
    import pandas as pd

    if isinstance(data.X, pd.DataFrame):
        kept = data.X.iloc[:, columns]
    elif hasattr(data.X, "frame"):  # on disk
        kept = data.X.frame(columns)
    elif len(columns) * data.X.n_rows > budgets.MOST_WRITTEN_CELLS:
        raise InputError(
            f"{len(columns):,} columns of {data.X.n_rows:,} rows are too many to write as a table. "
            "Keep fewer, or write the selection itself to a .json file."
        )
    else:
        kept = pd.DataFrame(data.X.dense(columns).T, columns=[data.X.names[j] for j in columns])
    roles = [data.ids, kept, data.groups, data.covariates, data.weights, data.y]
    table = pd.concat([part.reset_index(drop=True) for part in roles if part is not None], axis=1)
    return table.loc[:, ~table.columns.duplicated()]


@study_command(records=[CompareOptions])
def compare(run: Run) -> None:
    """Find which ranker (--method) suits which learner, and how many features to keep."""
    run.show(run.study(fr.compare, run.read()))


@study_command(
    cli_flag(
        "similarity", float, "SHARE", "How alike a group's features are, 0.5 to 1.", default=0.9
    ),
    cli_flag("groups_output", Path, "PATH", "Also write the redundancy groups to this table file."),
    without=("cv", "metric"),
)
def audit(run: Run, similarity: float, groups_output: Path | None) -> None:
    """Find leaks, identifiers, empty columns, and features that repeat each other."""
    from featrank.io.writing import check_table_path, write_table

    if groups_output is not None:
        check_table_path(groups_output)
        run.check_destination(groups_output)
    result = run.study(fr.audit, run.read(), similarity=similarity)
    run.show(result)
    if groups_output is not None:
        write_table(result.groups_frame(), groups_output)
        run.say(f"Wrote {groups_output}")
