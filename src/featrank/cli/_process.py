"""The process around a command: exit codes, errors, closed pipes and Ctrl-C."""

import gc
import io
import os
import signal
import socket
import sys
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from featrank._errors import InputError
from featrank._text import inert

MISTAKE, INTERRUPTED = 2, 130
_GRACE_S = 0.4


def invoke(arguments: Sequence[str]) -> int:
    """Run a command line in this process, and return its exit code."""
    from featrank.cli._app import build

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _tell("Warning", message)
            build()(list(arguments), prog_name="featrank")
    except InputError as error:
        _tell("Error", error)
        return MISTAKE
    except MemoryError:
        _tell("Error", "Out of memory. Try --memory-limit, or fewer --jobs.")
        return 1
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def _tell(kind: str, message: object) -> None:
    print(f"{kind}: {inert(message)}", file=sys.stderr)


def main() -> NoReturn:
    """The `featrank` program."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Piped data is UTF-8 everywhere, and a terminal spells out what it cannot show.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    # Importing the numerical libraries makes many objects and no garbage.
    gc.set_threshold(100_000)
    interrupted = _watch_for_interrupt()
    try:
        code = invoke(sys.argv[1:])
    finally:
        # An interrupted compiler can swallow the KeyboardInterrupt, and fail in some other way.
        if interrupted.is_set():
            _leave_now()
    gc.freeze()  # spares a last collection of them all
    sys.exit(code)


def _watch_for_interrupt() -> threading.Event:
    """After Ctrl-C, give the command a moment to tidy up, then leave whatever it is doing.

    Python acts on a signal only between bytecodes, which a compiler or a kernel can put off.
    """
    interrupted = threading.Event()

    def unwind(*_: object) -> NoReturn:
        interrupted.set()
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, unwind)
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno(), warn_on_full_buffer=False)

    def wait() -> None:
        with listener, bell:
            while signal.SIGINT not in listener.recv(16):
                pass
            time.sleep(_GRACE_S)
            _leave_now()

    threading.Thread(target=wait, daemon=True).start()
    return interrupted


def _leave_now() -> NoReturn:
    show_cursor = b"\x1b[?25h" if os.isatty(2) else b""  # a progress bar hides it
    with suppress(OSError):
        os.write(2, show_cursor + b"\nInterrupted.\n")
    os._exit(INTERRUPTED)  # an ordinary exit would wait for the threads
