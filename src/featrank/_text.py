"""Users' text on its way to a terminal, options as they are typed, and helpers for sentences."""

import re
from contextlib import suppress
from typing import Any

# Control characters, line separators and the marks that reverse the reading direction.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: object) -> str:
    """`text` on one line, with anything a terminal would act on spelled out."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 row', '1,200 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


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


def typed(text: str) -> Any:
    """An option's value, from its text."""
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)
