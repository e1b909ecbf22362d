"""One pool of threads for all work, which Ctrl-C stops promptly."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from typing import Any, TypeVar

from featrank._errors import check_count
from featrank._parallel.progress import Bar

Outcome = TypeVar("Outcome")


class _Thread(threading.local):
    stop: threading.Event | None = None  # set in pool threads only
    has_bar = False


_thread = _Thread()


def checkpoint() -> None:
    """Leave a task whose run was interrupted. Long tasks call this between kernels."""
    if _thread.stop is not None and _thread.stop.is_set():
        raise CancelledError


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Runner:
    """Runs tasks on `n_jobs` threads: all cores for None or -1, all but one for -2, and so on.

    `progress` shows a bar on standard error for work that lasts: always, never, or (None) only
    in a terminal or notebook.
    """

    def __init__(self, n_jobs: int | None = None, progress: bool | None = None) -> None:
        if n_jobs is None or (isinstance(n_jobs, int) and n_jobs < 0):
            n_jobs = max(1, _cores() + 1 + (n_jobs or -1))
        check_count("n_jobs", n_jobs)
        self.n_jobs, self.progress = int(n_jobs), progress

    @property
    def width(self) -> int:
        """How many tasks would run at once: work that a task starts stays in its thread."""
        return self.n_jobs if _thread.stop is None else 1

    @contextmanager
    def stage(self, label: str, total: float) -> Iterator[Callable[..., None]]:
        """Yields a function to call with each amount done. Only the outermost stage shows."""
        if _thread.has_bar or _thread.stop is not None:
            yield lambda amount=1: None
            return
        _thread.has_bar = True
        try:
            with Bar(label, total, self.progress) as bar:
                yield bar.advance
        finally:
            _thread.has_bar = False

    def map(
        self,
        task: Callable[..., Outcome],
        items: Sequence[Any],
        *shared: Any,
        label: str = "Working",
    ) -> list[Outcome]:
        """`[task(*shared, item) for item in items]`.

        Keep `task` a module-level function and large inputs in `shared`, so that they can travel.
        """
        outcomes = dict(self.completed(task, items, *shared, label=label))
        return [outcomes[position] for position in range(len(items))]

    def completed(
        self,
        task: Callable[..., Outcome],
        items: Sequence[Any],
        *shared: Any,
        label: str = "Working",
    ) -> Iterator[tuple[int, Outcome]]:
        """As `map`, but yields each item's position and outcome as soon as it is done."""
        run = self._in_turn if min(self.width, len(items)) <= 1 else self._on_threads
        with self.stage(label, len(items)) as advance:
            for done in run(task, items, shared):
                advance()
                yield done

    def _in_turn(
        self, task: Callable[..., Outcome], items: Sequence[Any], shared: tuple[Any, ...]
    ) -> Iterator[tuple[int, Outcome]]:
        for position, item in enumerate(items):
            checkpoint()
            yield position, task(*shared, item)

    def _on_threads(
        self, task: Callable[..., Outcome], items: Sequence[Any], shared: tuple[Any, ...]
    ) -> Iterator[tuple[int, Outcome]]:
        stop = threading.Event()
        pool = ThreadPoolExecutor(self.n_jobs, "featrank", lambda: setattr(_thread, "stop", stop))
        try:
            positions = {pool.submit(task, *shared, item): i for i, item in enumerate(items)}
            for future in as_completed(positions):
                yield positions.pop(future), future.result()
        finally:
            # No waiting: running tasks end at their next checkpoint.
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
