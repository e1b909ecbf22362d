"""What the user sees on standard error while waiting."""

from __future__ import annotations

import sys
import time
from typing import Any

from numba.core import event

_PATIENCE_S = 1.0


class Bar:
    """A progress bar that appears only once work has lasted a while, and clears itself."""

    def __init__(self, label: str, total: float, wanted: bool | None) -> None:
        if wanted is None:
            wanted = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self._label, self._total, self._wanted = label, total, wanted
        self._done, self._start = 0.0, time.monotonic()
        self._shown: Any = None

    def __enter__(self) -> Bar:
        if self._wanted:
            announce_compiling()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shown is not None:
            self._shown.stop()

    def advance(self, amount: float = 1) -> None:
        self._done += amount
        if self._shown is not None:
            self._shown.update(self._shown.task_ids[0], completed=self._done)
        elif self._wanted and time.monotonic() - self._start > _PATIENCE_S:
            from rich.console import Console
            from rich.progress import Progress

            self._shown = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._shown.add_task(self._label, total=self._total, completed=self._done)
            self._shown.start()


class _CompileNotice(event.Listener):
    listening = said = False

    def on_start(self, started: Any) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith("featrank"):
            self.said = True
            print("Compiling kernels for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


_notice = _CompileNotice()


def announce_compiling() -> None:
    """From now on, say so once if a kernel has to be compiled."""
    if not _notice.listening:
        _notice.listening = True
        event.register("numba:compile", _notice)
