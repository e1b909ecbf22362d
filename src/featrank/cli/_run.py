"""One run of a study's command: read the table, give the study its options, show the result."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featrank._errors import InputError, check_count
from featrank._text import inert
from featrank.cli._options import Format, Output, Reading, Source, Work

if TYPE_CHECKING:
    import pandas as pd

    from featrank.io import Loaded
    from featrank.results.base import Result

_TABLE_ROWS = 20
_FORMATS = {".json": Format.json, ".txt": Format.table, ".csv": Format.csv}


@dataclass(frozen=True, kw_only=True)
class Run(Source, Output, Work, Reading):
    """The shared options of one command line, and what every command does with them."""

    resources: ExitStack = field(default_factory=ExitStack)  # closed when the command ends

    def say(self, text: str) -> None:
        """A note on standard error, unless the run is quiet."""
        if not self.quiet:
            print(inert(text), file=sys.stderr)

    def check_destination(self, path: Path) -> None:
        """Refuse a path that cannot be written, or that the run reads from."""
        from featrank.io.writing import check_writable

        check_writable(path)
        path = path.expanduser()
        for source in filter(None, (self.file, self.labels)):
            read = Path(source).expanduser()
            if path.is_file() and read.exists() and path.samefile(read):
                raise InputError(f"{str(path)!r} is the input. Write to another file.")

    def read(self) -> Loaded:
        """The table, after checking all that could fail once the work is done."""
        if (self.file is None) == (self.example is None):
            raise InputError(
                "Give either a FILE with its --target COLUMN, or --example breast-cancer."
            )
        self._check_outputs()
        from featrank.io import example

        if self.example is None:
            assert self.file is not None
            loaded = self.read_file(self.file)
        elif self.keywords():
            raise InputError("--example takes none of the options for reading a file.")
        else:
            loaded = example(self.example)
            if self.target not in (None, loaded.y.name):
                raise InputError("An example has its own target. Leave out --target.")
            self._describe(loaded)
        return loaded

    def read_file(self, file: str, **overrides: Any) -> Loaded:
        """Any file, read with this run's options. A limit or a cluster may leave it on disk."""
        from featrank.io import read_table

        keywords = self.keywords() | overrides
        loaded: Loaded | None = None
        if self._scale_options() or Path(file).expanduser().is_dir():
            from featrank._parallel import Memory, Runner
            from featrank.io.ondisk import open_if_possible

            runner = Runner(self.jobs, False if self.quiet else None, Memory.of(self.memory_limit))
            loaded = open_if_possible(file, self.target, runner, keywords)
        if loaded is None:
            loaded = read_table(file, self.target, **keywords)
        self._describe(loaded)
        return loaded

    def _describe(self, loaded: Loaded) -> None:
        if not self.quiet:
            print(loaded.note, file=sys.stderr)

    def options(self, loaded: Loaded) -> dict[str, Any]:
        """The keyword arguments that every study takes."""
        if not self.quiet:
            from featrank._parallel.progress import announce_compiling

            announce_compiling()
        return {
            "cv": self.cv,
            "groups": loaded.groups,
            "sample_weight": loaded.weights,
            "task": self.task and self.task.lower(),
            "random_state": self.seed,
            "n_jobs": self.jobs,
            "progress": False if self.quiet else None,
            **self._scale_options(),
        }

    def _scale_options(self) -> dict[str, Any]:
        given = {"memory_limit": self.memory_limit, "client": self.scheduler}
        return {name: value for name, value in given.items() if value is not None}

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


def shared_options(*, without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command the shared options, which reach it as its first argument, a `Run`.

    `without` names those that make no sense for it. Its own parameters replace any of their name.
    """

    def decorate(command: Command) -> Command:
        _, *own = inspect.signature(command, eval_str=True).parameters.values()
        dropped = {*without, *(parameter.name for parameter in own)}
        source, *rest = (
            [p for p in inspect.signature(group).parameters.values() if p.name not in dropped]
            for group in (Source, Output, Work, Reading)
        )
        listed = [*source, *own, *(parameter for group in rest for parameter in group)]

        def with_run(**given: Any) -> None:
            arguments = {parameter.name: given.pop(parameter.name) for parameter in own}
            run = Run(**given)
            with run.resources:
                command(run, **arguments)

        with_run.__doc__ = command.__doc__
        with_run.__annotations__ = {parameter.name: parameter.annotation for parameter in listed}
        with_run.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in listed]
        )
        return with_run

    return decorate
