"""From whatever users pass as a method to a `Method`."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import fields
from typing import Any

from featrank._errors import InputError, check_choice, suggest
from featrank.methods._base import REGISTRY, Method
from featrank.methods._foreign import Estimator, Function

_WORDS = {"true": True, "false": False, "none": None}


def as_method(given: Any, task: str | None = None) -> Method:
    """A key with options, a method object, a scikit-learn estimator or a function, as a method.

    With a `task`, the method is checked against it and fitted to it.
    """
    if isinstance(given, type):
        given = given()
    if isinstance(given, str):
        method = parse(given)
    elif isinstance(given, Method):
        method = given
    elif hasattr(given, "fit"):
        method = Estimator(given)
    elif callable(given):
        method = Function(given)
    else:
        raise InputError(
            "A method is a key such as 'knn', a featrank.methods object, a scikit-learn "
            f"estimator or a function (X, y) -> scores, not {given!r}."
        )
    if task is None:
        return method
    if task not in method.tasks:
        suitable = ", ".join(key for key, other in REGISTRY.items() if task in other.tasks)
        raise InputError(
            f"The task is {task}, which {method.key} cannot do. Use one of {suitable}; "
            "or state the task, if it was inferred wrongly."
        )
    return method.for_task(task)


def parse(text: str) -> Method:
    """Read 'knn', 'knn:k=7' or 'ensemble:members=lr+(knn:k=7),combine=max'."""
    key, _, options = text.strip().partition(":")
    key = key.strip().lower().replace("-", "_")
    check_choice("method", key, REGISTRY)
    known = [option.name for option in fields(REGISTRY[key])]
    values = {}
    for option in split_outside_brackets(options, ","):
        name, equals, value = (part.strip() for part in option.partition("="))
        if not equals or name not in known:
            raise InputError(
                f"Cannot read the option {option!r} of {key}.{suggest(name, known)} "
                f"Write name=value; its options are: {', '.join(known) or 'none'}."
            )
        values[name] = _typed(value)
    return REGISTRY[key](**values)


def split_outside_brackets(text: str, separator: str) -> list[str]:
    """The non-empty parts of `text`, each without the brackets around it."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter == "(") - (letter == ")")
        if letter == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [re.sub(r"^\((.*)\)$", r"\1", part.strip()) for part in parts if part.strip()]


def _typed(text: str) -> Any:
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)
