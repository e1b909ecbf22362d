"""A study's finished pieces, kept in memory and, for a checkpoint, in a file of plain arrays."""

import functools
import hashlib
import time
import zipfile
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from featrank._errors import InputError
from featrank.io.writing import atomic_path, check_writable

_IDENTITY = "featrank checkpoint of "
_PAUSE_S = 1.0
_DEEPEST = 12


class Checkpoint:
    """Arrays by name. With a `path`, they outlive the process.

    `identity` names what the work depends on, and a file that differs in any of it is refused.
    """

    def __init__(
        self, path: str | PathLike[str] | None = None, identity: Mapping[str, str] | None = None
    ) -> None:
        self.entries = {_IDENTITY + part: np.array(text) for part, text in (identity or {}).items()}
        self._path = None if path is None else Path(path).expanduser()
        self._due, self._unsaved = 0.0, False
        if self._path is not None:
            check_writable(self._path)
            if self._path.exists() and self._path.stat().st_size:
                self._resume(self._path)

    def _resume(self, path: Path) -> None:
        remedy = "Name another file, or delete this one to start again."
        try:
            with path.open("rb") as file:
                archive = np.load(file, allow_pickle=False)
                ours = next(iter(self.entries)) in getattr(archive, "files", ())
                found = dict(archive) if ours else None
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            found = None
        if found is None:
            raise InputError(f"{str(path)!r} is not a featrank checkpoint, or is damaged. {remedy}")
        for name, text in self.entries.items():
            if str(found.get(name)) != str(text):
                part = name.removeprefix(_IDENTITY)
                raise InputError(
                    f"The checkpoint {str(path)!r} was made with other {part}. {remedy}"
                )
        self.entries = found

    def add(self, entries: Mapping[str, np.ndarray]) -> None:
        self.entries.update(entries)
        self._unsaved = True
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        if self._path is not None and self._unsaved:
            start = time.monotonic()
            with atomic_path(self._path) as draft, draft.open("wb") as file:
                np.savez(file, **self.entries)  # type: ignore[arg-type]
            # However large the file grows, writing it takes at most a twentieth of the time.
            self._due = start + max(_PAUSE_S, 20 * (time.monotonic() - start))
        self._unsaved = False


def digest(*settings: Any) -> str:
    """A digest of settings, estimators and functions that is the same in every process."""
    return hashlib.sha256(repr(_described(settings, 0)).encode()).hexdigest()


def _described(item: Any, depth: int) -> Any:
    """`item` in full and without addresses, where `repr` abbreviates or shows only a name."""
    if isinstance(item, type) or depth > _DEEPEST:
        return getattr(item, "__qualname__", "")
    if isinstance(item, np.ndarray) and item.dtype.kind != "O":
        return item.shape, item.dtype.str, hashlib.sha256(item.tobytes()).hexdigest()
    parts: Any
    if isinstance(item, Mapping):
        parts = sorted(item.items(), key=lambda pair: repr(pair[0]))
    elif isinstance(item, list | tuple | np.ndarray):
        parts = item
    elif isinstance(item, set | frozenset):
        parts = sorted(map(repr, item))
    elif isinstance(item, functools.partial):
        parts = item.func, item.args, item.keywords
    elif isinstance(item, np.random.RandomState):
        parts = item.get_state()
    elif hasattr(item, "get_params"):
        parts = [item.get_params(deep=False)]
    elif hasattr(item, "co_code"):
        parts = item.co_code, item.co_consts, item.co_names
    elif hasattr(item, "__code__"):
        # Of what a function closes over, only values count: a list or dict may be its scratch.
        held = [cell.cell_contents for cell in item.__closure__ or ()]
        values = [value for value in held if not isinstance(value, list | dict | set)]
        parts = item.__qualname__, item.__code__, item.__defaults__, item.__kwdefaults__, values
    elif is_dataclass(item):
        parts = [getattr(item, option.name) for option in fields(item)]
    elif type(item).__repr__ is object.__repr__:
        parts = [getattr(item, "__dict__", {})]
    else:
        return repr(item)
    return type(item).__qualname__, [_described(part, depth + 1) for part in parts]
