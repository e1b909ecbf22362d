"""From the records of options to a command's flags, and from what is typed to their values."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import fields
from enum import StrEnum
from typing import Annotated, Any

import typer

from featrank._docstrings import entries
from featrank._errors import InputError
from featrank._text import split_outside_brackets


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def cli_flag(
    name: str, kind: Any, metavar: str | None, text: str, *names: str, default: Any = None
) -> inspect.Parameter:
    """A flag, as the parameter that typer reads."""
    names = names or ("--" + name.replace("_", "-"),)
    option = typer.Option(*names, metavar=metavar, help=text, case_sensitive=False)
    annotation: Any = Annotated[kind if kind is bool else kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def flags_of(record: Any) -> Iterator[inspect.Parameter]:
    """A parameter for each flag of a record, with the first line of its explanation as its help."""
    explained = {name: text for base in record.__mro__ for name, text in entries(base).items()}
    for option in fields(record):
        if "flag" in option.metadata:
            kind, metavar, names = option.metadata["flag"]
            text = [*explained.get(option.name, "").splitlines(), "", ""][1].strip()
            default = option.default if type(option.default) is kind else None
            yield cli_flag(option.name, kind, metavar, text, *names, default=default)


def method_list(given: list[str] | None) -> list[str]:
    """The methods of a repeated option. 'nb,knn:k=7,metric=auc' names two."""

    methods: list[str] = []
    for text in given or ():
        for position, part in enumerate(split_outside_brackets(text, ",")):
            if position and "=" in part.partition(":")[0]:
                methods[-1] += f",{part}"
            else:
                methods.append(part)
    return methods


def whole_numbers(flag: str, given: list[str] | None) -> list[int]:
    """The numbers of a repeated option, each of which may be a list such as '1,5,10-12'."""
    numbers: list[int] = []
    for part in ",".join(given or ()).replace(",", " ").split():
        first, dash, last = part[1:].partition("-")
        try:
            span = range(int(part[0] + first), int(last if dash else part) + 1)
        except ValueError:
            span = range(0)
        if not 0 < len(span[:1_000_001]) <= 1_000_000:
            raise InputError(f"{flag} takes whole numbers such as 1,5,10-12, not {part!r}.")
        numbers += span
    return numbers


def _kinds(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"--kind takes COLUMN=KIND, such as zip=nominal, not {pair!r}.")
    return {column: kind.lower() for column, _, kind in (pair.rpartition("=") for pair in pairs)}


def _rankers(given: list[str]) -> list[Any]:
    from featrank.methods import as_method

    return list(map(as_method, method_list(given)))  # so that a mistake shows before a long read


# For the options whose typed form is not the one that the functions take.
PARSERS: dict[str, Callable[[Any], Any]] = {
    "kinds": _kinds,
    "skip_rows": lambda given: whole_numbers("--skip-rows", given),
    "sizes": lambda given: whole_numbers("--sizes", given),
    "rankers": _rankers,
    "learners": method_list,
    "k": lambda text: int(text) if text.isdecimal() else text.lower(),
    "max_rows": lambda count: count or None,
    "task": str.lower,
    "scheme": str.lower,
}
