"""One run of a study's command: read the table, give the study its options, show the result."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from featrank._errors import InputError, check_count
from featrank._options import flag, names_of, picked
from featrank._options.reading import ReadOptions
from featrank._options.studies import StudyOptions
from featrank._text import inert
from featrank.cli._flags import PARSERS, Format, flags_of

if TYPE_CHECKING:
    import pandas as pd

    from featrank.io import Loaded
    from featrank.results.base import Result

_TABLE_ROWS = 20
_FORMATS = {".json": Format.json, ".txt": Format.table, ".csv": Format.csv}


@dataclass(frozen=True, kw_only=True)
class Run:
    """One command line, and what every command does with it.

    Parameters
    ----------
    example : str
        In place of FILE: breast-cancer, iris, wine, digits or diabetes.
    format : Format
        table is for reading (the default), csv has every row, and json is the whole result.
    output : path
        Write to this file, as its ending says: .csv, .tsv, .parquet, .feather, .json or .txt.
    plot : path
        Also draw the result: .png, .svg or .pdf.
    plot_kind : str
        Which of the result's plots to draw, such as curve or scatter.
    top : int
        Show only the first N rows. By default a table shows 20; 0 shows all.
    quiet : bool
        Print no notes and no progress.
    """

    file: str | None
    reading: ReadOptions
    options: dict[str, Any]  # those of the study that were given
    example: str | None = flag(None, str, "NAME")
    format: Format | None = flag(None, Format, "table|csv|json", "--format", "-f")
    output: Path | None = flag(None, Path, "PATH", "--output", "-o")
    plot: Path | None = flag(None, Path, "PATH")
    plot_kind: str | None = flag(None, str, "KIND")
    top: int | None = flag(None, int, "N")
    quiet: bool = flag(False, bool, None, "--quiet", "-q")

    def say(self, text: str) -> None:
        """A note on standard error, unless the run is quiet."""
        if not self.quiet:
            print(inert(text), file=sys.stderr)

    def check_destination(self, path: Path) -> None:
        """Refuse a path that cannot be written, or that the run reads from."""
        from featrank.io.writing import check_writable

        check_writable(path)
        path = path.expanduser()
        for source in filter(None, (self.file, self.reading.labels)):
            read = Path(str(source)).expanduser()
            if path.is_file() and read.exists() and path.samefile(read):
                raise InputError(f"{str(path)!r} is the input. Write to another file.")

    def read(self) -> Loaded:
        """The table, after checking all that could fail once the work is done."""
        if (self.file is None) == (self.example is None):
            raise InputError(
                "Give either a FILE with its --target COLUMN, or --example breast-cancer."
            )
        self._check_outputs()
        from featrank._parallel import Memory, Runner
        from featrank.io.examples import example
        from featrank.io.reading import open_table

        if self.file is not None:
            options, runner = picked(StudyOptions, self.options), None
            if options.memory_limit or options.client or Path(self.file).expanduser().is_dir():
                memory = Memory.of(options.memory_limit)
                runner = Runner(options.n_jobs, False if self.quiet else None, memory)
            loaded = open_table(self.file, self.reading, runner)
        elif set(self.reading.given) - {"target"}:
            raise InputError("--example takes none of the options for reading a file.")
        else:
            loaded = example(str(self.example))
            if self.reading.target not in (None, loaded.y.name):
                raise InputError("An example has its own target. Leave out --target.")
        if not self.quiet:
            print(loaded.note, file=sys.stderr)
        return loaded

    def study(self, function: Callable[..., Any], data: Loaded, *listed: Any, **named: Any) -> Any:
        """A study of the table, with this run's options."""
        if not self.quiet:
            from featrank._parallel.progress import announce_compiling

            announce_compiling()
        named |= by_row(data)
        progress = False if self.quiet else None
        return function(data.X, data.y, *listed, progress=progress, **self.options, **named)

    def show(self, result: Result, table: Callable[[], pd.DataFrame] | None = None) -> None:
        """Print or write `result`, and draw it if asked.

        `table` makes what a table file gets in place of the result's own rows.
        """
        from featrank.io.writing import to_csv, write_table
        from featrank.results.store import write_text

        chosen = self._format()
        if self.output is None:
            emit(self._text(result, chosen or Format.table))
        elif chosen is Format.json or chosen is Format.table:
            write_text(self._text(result, chosen), self.output)
        else:
            frame = self._rows(result) if table is None else table()
            if chosen is Format.csv:
                write_text(to_csv(frame), self.output)
            else:
                write_table(frame, self.output)
        if self.output is not None or chosen not in (None, Format.table):
            for line in (*result.summary(), *result.notes):
                self.say(line)
        if self.output is not None:
            self.say(f"Wrote {self.output}")
        if self.plot is not None:
            from featrank.plots import save_plot

            save_plot(result, self.plot, self.plot_kind)
            self.say(f"Wrote {self.plot}")

    def _format(self) -> Format | None:
        """None for standard output with no format, and for a table file that names its own."""
        if self.output is None:
            return self.format
        from featrank.io.writing import check_table_path

        named = _FORMATS.get(self.output.suffix.lower())
        if named in (Format.json, Format.table):
            if self.format in (None, named) or named is Format.table:
                return self.format or named
        else:
            try:
                check_table_path(self.output)
            except InputError:
                if self.format is not None:
                    return self.format
                raise InputError(
                    f"Cannot tell which format to write from the name {str(self.output)!r}. End "
                    "it with .csv, .tsv, .parquet, .feather, .json or .txt, or give --format."
                ) from None
            if self.format in (None, Format.csv):
                return None
        raise InputError(
            f"--format {self.format} does not suit the name {str(self.output)!r}. Leave it out."
        )

    def _check_outputs(self) -> None:
        if self.top is not None:
            check_count("--top", self.top, least=0)
        if self.output is not None:
            self.check_destination(self.output)
            self._format()
        if self.plot is not None:
            from featrank.plots import check_plot

            self.check_destination(self.plot)
            check_plot(self.plot, self.plot_kind)
        elif self.plot_kind is not None:
            raise InputError("--plot-kind needs --plot PATH.")

    def _rows(self, result: Result) -> pd.DataFrame:
        return result.head(self.top) if self.top else result.to_frame()

    def _text(self, result: Result, chosen: Format) -> str:
        if chosen is Format.json:
            from featrank.results.store import dumps

            return dumps(result)
        if chosen is Format.csv:
            from featrank.io.writing import to_csv

            return to_csv(self._rows(result))
        rows = self.top if self.top is not None or self.output else _TABLE_ROWS
        return result.to_text(rows or None, more="--top 0 shows all") + "\n"


def by_row(data: Loaded) -> dict[str, Any]:
    """The options of a study that the file itself holds."""
    return {"groups": data.groups, "adjust": data.covariates, "sample_weight": data.weights}


def emit(text: str) -> None:
    """Write data to standard output. A reader that has had enough, such as `head`, is no error."""
    if sys.stdout.isatty():
        text = "\n".join(map(inert, text.split("\n")))
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"Cannot write to standard output: {error.strerror}.") from error


Command = Callable[..., None]
SHARED = (Run, StudyOptions, ReadOptions)
_FORMATS_READ = (
    "CSV, Excel, Parquet, Feather, ARFF, svmlight, .mat, .npz or .h5ad; - reads standard input."
)
_FILE = inspect.Parameter(
    "file",
    inspect.Parameter.KEYWORD_ONLY,
    default=None,
    annotation=Annotated[str | None, typer.Argument(metavar="FILE", help=_FORMATS_READ)],
)


def study_command(
    *own: inspect.Parameter, records: Sequence[Any] = (), without: Sequence[str] = ()
) -> Callable[[Command], Command]:
    """Give a command its `own` flags as arguments, and the others in a `Run`.

    Those are the flags of its `records` and the shared ones, but for any that it does `without`.
    """

    def decorate(command: Command) -> Command:
        own_names = [parameter.name for parameter in own]
        flags = (flag for record in (*records, *SHARED) for flag in flags_of(record))
        listed = [_FILE, *own, *(flag for flag in flags if flag.name not in (*without, *own_names))]
        listed.sort(key=lambda parameter: parameter.name not in ("file", "target", "example"))

        def with_run(**given: Any) -> None:
            arguments = {name: given.pop(name) for name in own_names}
            ours = {name: given.pop(name) for name in names_of(Run) if name in given}
            values = {
                name: PARSERS[name](value) if name in PARSERS else value
                for name, value in given.items()
                if value not in (None, [])
            }
            options = {name: values[name] for name in values.keys() - names_of(ReadOptions)}
            command(Run(reading=picked(ReadOptions, values), options=options, **ours), **arguments)

        with_run.__doc__ = command.__doc__
        with_run.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
        with_run.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
        return with_run

    return decorate
