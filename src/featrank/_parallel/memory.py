"""How much memory a study may take, and what follows from that."""

from __future__ import annotations

import ctypes
import os
import re
import sys
from dataclasses import dataclass
from math import inf
from numbers import Real

from featrank import _budgets as budgets
from featrank._errors import InputError

_SIZE = re.compile(r"(\d+\.?\d*(?:e\+?\d+)?|\.\d+) *(?:([kmgt])(i?))?b?", re.IGNORECASE)
_LEAST = 10**4  # a smaller number was surely meant as megabytes or gigabytes


@dataclass(frozen=True)
class Memory:
    """The bytes that a study may add to its process. With no limit, the machine's memory is one."""

    limit: int | None = None

    @classmethod
    def of(cls, given: object) -> Memory:
        """From a user's `memory_limit`: None, bytes, or text such as "1GB" or "512 MiB"."""
        if given is None:
            return cls()
        size = 0.0
        if isinstance(given, str) and (parts := _SIZE.fullmatch(given.strip())):
            power = " kmgt".index((parts[2] or " ").lower())
            size = float(parts[1]) * (1024 if parts[3] else 1000) ** power
        elif isinstance(given, Real):
            size = float(given)
        if not _LEAST <= size < inf:
            raise InputError(
                "memory_limit (--memory-limit) must be a size of at least 10 kB, in bytes or as "
                f"text such as '500MB' or '2GB', not {given!r}."
            )
        return cls(int(size))

    @property
    def room(self) -> float:
        return self.limit or _installed()

    def require(self, n_bytes: float, work: str, remedy: str) -> None:
        """Refuse `work` that needs more than there is. `remedy` is a sentence."""
        if n_bytes > self.room:
            bound = "memory_limit (--memory-limit) is" if self.limit else "this machine has"
            raise InputError(
                f"{work} would take about {spelled(n_bytes)} of memory, and {bound} "
                f"{spelled(self.room)}. {remedy}"
            )

    def require_overhead(self, n_bytes: float, work: str, remedy: str) -> None:
        """As `require`, for what any method needs. A tiny limit then only asks for tiny blocks."""
        if n_bytes > budgets.UNAVOIDABLE_BYTES:
            self.require(n_bytes, work, remedy)

    def most(self, count: int, bytes_each: float, share: float = 0.25) -> int:
        """`count`, or as many as fit in a `share` of the room. Never none."""
        return int(max(1, min(count, self.room * share / max(bytes_each, 1))))


def release_freed() -> None:
    """Give freed memory back. glibc keeps it for the thread that freed it, and not for others."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def spelled(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"


def _installed() -> float:
    if not hasattr(os, "sysconf"):
        return inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
