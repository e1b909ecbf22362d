"""Every shared option, declared and explained once, in a record.

Functions, estimators and the command line are all fed from these. The first line of an option's
explanation is its help on the command line, which must start without importing NumPy.
"""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any, TypeVar

Record = TypeVar("Record")


def flag(default: Any, kind: Any, metavar: str | None = None, *names: str) -> Any:
    """A field that is also a flag, of this `kind` and by default of the field's own name."""
    return field(default=default, metadata={"flag": (kind, metavar, names)})


def picked(record: type[Record], given: Mapping[str, Any]) -> Record:
    """The record of those of the `given` options that belong to it."""
    return record(**{name: given[name] for name in names_of(record) if name in given})


def names_of(record: Any) -> list[str]:
    """The options that users can give."""
    return [option.name for option in fields(record) if option.repr]
