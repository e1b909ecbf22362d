"""All work is shared out here, to threads or to a Dask cluster. Ctrl-C stops it promptly."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from featrank._errors import check_count
from featrank._parallel.memory import Memory
from featrank._parallel.progress import Bar

if TYPE_CHECKING:
    from featrank._parallel.cluster import Cluster

Outcome = TypeVar("Outcome")


class _Thread(threading.local):
    stop: threading.Event | None = None  # set in pool threads only
    has_bar = False


_thread = _Thread()


def check_interrupt() -> None:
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
    in a terminal or notebook. With a `cluster`, its workers take the threads' place.
    """

    def __init__(
        self,
        n_jobs: int | None = None,
        progress: bool | None = None,
        memory: Memory | None = None,
        cluster: Cluster | None = None,
    ) -> None:
        if n_jobs is None or (isinstance(n_jobs, int) and n_jobs < 0):
            n_jobs = max(1, _cores() + 1 + (n_jobs or -1))
        check_count("n_jobs", n_jobs)
        self.n_jobs, self.progress = int(n_jobs), progress
        self.memory, self._cluster = memory or Memory(), cluster

    def __reduce__(self) -> tuple[Any, ...]:
        return Runner, (1, False, self.memory)  # on a worker, a task's own work stays in its thread

    @property
    def width(self) -> int:
        """How many threads would run at once: work that a task starts stays in its thread."""
        return self.n_jobs if _thread.stop is None else 1

    @property
    def cluster(self) -> Cluster | None:
        """Where tasks that start here would go."""
        return self._cluster if _thread.stop is None else None

    @property
    def local(self) -> Runner:
        """The same without a cluster, for tasks that are too short to repay sending."""
        return Runner(self.n_jobs, self.progress, self.memory)

    def within_memory(self, task_bytes: float) -> Runner:
        """The same, with no more threads than there is room for."""
        n_jobs = self.memory.most(self.n_jobs, task_bytes, share=0.4)
        return Runner(n_jobs, self.progress, self.memory, self._cluster)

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
        remote: bool = False,
    ) -> list[Outcome]:
        """`[task(*shared, item) for item in items]`.

        Keep `task` a module-level function and large inputs in `shared`, so that they can travel.
        A lone item runs here, where it can share out its own work, unless it is to be `remote`.
        """
        outcomes = dict(self.completed(task, items, *shared, label=label, remote=remote))
        return [outcomes[position] for position in range(len(items))]

    def completed(
        self,
        task: Callable[..., Outcome],
        items: Sequence[Any],
        *shared: Any,
        label: str = "Working",
        remote: bool = False,
    ) -> Iterator[tuple[int, Outcome]]:
        """As `map`, but yields each item's position and outcome as soon as it is done."""
        if self.cluster is not None and len(items) + remote > 1:
            outcomes = self.cluster.completed(task, items, shared)
        elif min(self.width, len(items)) > 1:
            outcomes = self._on_threads(task, items, shared)
        else:
            outcomes = self._in_turn(task, items, shared)
        with self.stage(label, len(items)) as advance, closing(outcomes):
            for done in outcomes:
                advance()
                yield done

    def _in_turn(
        self, task: Callable[..., Outcome], items: Sequence[Any], shared: tuple[Any, ...]
    ) -> Generator[tuple[int, Outcome], None, None]:
        for position, item in enumerate(items):
            check_interrupt()
            yield position, task(*shared, item)

    def _on_threads(
        self, task: Callable[..., Outcome], items: Sequence[Any], shared: tuple[Any, ...]
    ) -> Generator[tuple[int, Outcome], None, None]:
        stop = threading.Event()
        pool = ThreadPoolExecutor(self.n_jobs, "featrank", lambda: setattr(_thread, "stop", stop))
        try:
            positions = {pool.submit(task, *shared, item): i for i, item in enumerate(items)}
            for future in as_completed(positions):
                yield positions.pop(future), future.result()
        finally:
            # No waiting: running tasks end at their next check.
            stop.set()
            pool.shutdown(wait=False, cancel_futures=True)
