"""Users' text on its way to a terminal, and small helpers for sentences."""

from __future__ import annotations

import re

# Control characters, line separators and the marks that reverse the reading direction.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def inert(text: object) -> str:
    """`text` on one line, with anything a terminal would act on spelled out."""
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def counted(number: int, noun: str, plural: str | None = None) -> str:
    """'1 row', '1,200 rows'."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
