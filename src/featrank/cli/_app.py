"""The commands, gathered into one application."""

from typing import Annotated

import typer

from featrank._version import __version__
from featrank.cli import _commands
from featrank.cli._methods import methods

STUDIES = ("report", "rank", "stability", "agreement", "select", "compare", "audit")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"featrank {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Which features of a table matter, how far that can be trusted, and which to keep.

    \b
    featrank report data.csv --target outcome
    featrank rank --example breast-cancer
    """


def build() -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,  # plain help is quicker, and reads no markup in what users typed
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_root)
    for name in STUDIES:
        app.command(name)(getattr(_commands, name))
    app.command()(methods)
    return app
