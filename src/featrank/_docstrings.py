"""Sharing numpydoc entries, so that each option is explained once and shows in every `help()`."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, TypeVar

Documented = TypeVar("Documented")


def entries(owner: Any, section: str = "Parameters") -> dict[str, str]:
    """The entries of one section of a docstring, by name."""
    found = re.search(rf"^{section}\n-+\n(.*?)(\n\n|\Z)", _text(owner), re.DOTALL | re.MULTILINE)
    listed = re.split(r"\n(?! )", found[1]) if found else []
    return {entry.split()[0].lstrip("*"): entry for entry in listed}


def set_section(owner: Any, section: str, listed: Iterable[str]) -> None:
    """Replace a section, or put it before the examples. Parameters come before the others."""
    if body := "\n".join(listed):
        text = re.sub(rf"\n\n{section}\n-+\n.*?(?=\n\n|\Z)", "", _text(owner), flags=re.DOTALL)
        following = r"\w[\w ]+" if section == "Parameters" else "Examples"
        head, *tail = re.split(rf"\n\n(?={following}\n---)", text, maxsplit=1)
        owner.__doc__ = "\n\n".join([head, f"{section}\n{'-' * len(section)}\n{body}", *tail])


def inherit(owner: Any, sources: Iterable[Any], names: Iterable[str]) -> None:
    """List these parameters, each as `owner` explains it or else as the first of `sources`."""
    known = {name: text for one in [owner, *sources][::-1] for name, text in entries(one).items()}
    set_section(owner, "Parameters", (known[name] for name in names if name in known))


def takes(*records: Any, others: Any = None) -> Callable[[Documented], Documented]:
    """Explain the parameters of a function or class by the docstrings of some option records.

    In its signature, the options of the last record stand in place of `**options`. So do those of
    `others`, which get a section of their own.
    """

    def decorate(owner: Any) -> Any:
        given = inspect.signature(owner).parameters.values()
        shown = {p.name: p.replace(annotation=p.empty) for p in given if p.kind != p.VAR_KEYWORD}
        if len(shown) < len(given):
            for option in (*fields(records[-1]), *(fields(others) if others else ())):
                if option.repr and option.name not in shown:
                    shown[option.name] = inspect.Parameter(
                        option.name, inspect.Parameter.KEYWORD_ONLY, default=option.default
                    )
        owner.__signature__ = inspect.Signature(list(shown.values()))
        inherit(owner, (base for record in records for base in record.__mro__), shown)
        set_section(owner, "Other Parameters", entries(others).values() if others else ())
        return owner

    return decorate


def _text(owner: Any) -> str:
    return inspect.cleandoc(owner.__doc__ or "")
