"""`featrank report`."""

from pathlib import Path
from typing import Annotated

import typer

from featrank._errors import InputError
from featrank.cli._options import MethodOption
from featrank.cli._run import Run, shared_options

_ROWS_BESIDE_A_PAGE = 5  # so that the answer stays on the screen


@shared_options()
def command(
    run: Run,
    method: MethodOption = "auto",
    fdr: Annotated[
        float, typer.Option(metavar="RATE", help="The share of flukes to allow among the reliable.")
    ] = 0.05,
    resamples: Annotated[
        int | None,
        typer.Option(metavar="N", help="For stability: 100, or by default fewer on a large table."),
    ] = None,
    title: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The page's title, by default the file's name."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The page (.html), all results (.json) or the feature table (.csv, .parquet). "
            "By default report.html, unless --format asks for standard output.",
        ),
    ] = None,
) -> None:
    """Answer every question at once, in one HTML page that works offline."""
    from dataclasses import replace

    from featrank.methods import as_method

    page = None
    if output is None and run.format is None:
        page = Path("report.html")
        _refuse_to_replace_a_stranger(page)
    elif output is not None and output.suffix.lower() in (".html", ".htm"):
        page, output = output, None
    if page is not None:
        run.check_destination(page)
    run = replace(run, output=output)
    chosen = as_method(method)
    data = run.read()

    from featrank.studies.overview import report

    title = title or (Path(data.name).name if run.file else data.name.capitalize())
    made = report(
        data.X, data.y, chosen, fdr=fdr, n_resamples=resamples, title=title, **run.options(data)
    )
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
