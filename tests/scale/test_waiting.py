"""What a user sees and can do while a long run lasts."""

import io
import signal
import subprocess
import sys
import threading
from concurrent.futures import CancelledError

import pytest
from support.scale_tables import counts

import featrank as fr
from featrank._parallel import Memory, Runner, check_interrupt, progress

# Each task waits until the run is told to stop, and then goes on with its real work.
INTERRUPTED = """
import atexit, numpy as np, featrank as fr
from featrank._parallel import runner
from featrank._engine import engine as _engine

started, finished, score = [], [], _engine._score_block

def held_up(*arguments):
    started.append(print("started", flush=True))
    runner._thread.stop.wait()
    finished.append(score(*arguments))

_engine._score_block = held_up
atexit.register(lambda: print(len(started), len(finished)))
fr.rank(np.random.default_rng(0).random((200, 5000)), np.arange(200) % 2, "ensemble", n_jobs=2)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_running_tasks_and_starts_no_more():
    line = [sys.executable, "-c", INTERRUPTED]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A shell's background job, such as a CI step, would otherwise pass on that SIGINT is ignored.
    listening = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen(line, preexec_fn=listening, **streams) as child:
        try:
            assert "started" in child.stdout.readline()
            child.send_signal(signal.SIGINT)
            out, err = child.communicate(timeout=300)
        finally:
            child.kill()
    assert child.returncode == -signal.SIGINT
    assert err.endswith("KeyboardInterrupt\n")
    assert out.splitlines()[-1] in ("1 0", "2 0")


def test_an_error_in_one_task_stops_the_others():
    running, stopped = threading.Event(), threading.Event()

    def task(item):
        if item:
            running.wait()
            raise ValueError("No good.")
        running.set()
        with pytest.raises(CancelledError):
            while not stopped.wait(0.001):
                check_interrupt()
        stopped.set()

    with pytest.raises(ValueError, match="No good"):
        Runner(2).map(task, [0, 1])
    assert stopped.wait(60)


@pytest.mark.parametrize(("limit", "threads"), [(None, 8), (10**9, 4), (10**7, 1)])
def test_a_limit_leaves_as_many_threads_as_fit(limit, threads):
    assert Runner(8, memory=Memory(limit)).within_memory(10**8).n_jobs == threads


class Terminal(io.StringIO):
    def isatty(self):
        return True


def on_screen(monkeypatch, stream, patience=0, **options):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE_S", patience)
    monkeypatch.setattr(progress._notice, "said", True)
    monkeypatch.setattr(sys, "stderr", stream)
    fr.rank(*counts(200, 2000), "anova", **options)
    return stream.getvalue()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_bar_shows_and_clears(monkeypatch, n_jobs):
    shown = on_screen(monkeypatch, Terminal(), n_jobs=n_jobs)
    assert "Scoring columns" in shown
    last_bar = shown.rpartition("Scoring columns")[2]
    assert "100%" in last_bar
    assert "\x1b[?25h" in last_bar  # the cursor is back
    assert last_bar.endswith("\x1b[1A\x1b[2K")  # and the bar's line is erased


def test_no_bar_in_a_pipe_on_quick_work_or_if_unwanted(monkeypatch):
    assert not on_screen(monkeypatch, io.StringIO())
    assert not on_screen(monkeypatch, Terminal(), patience=1e9)
    assert not on_screen(monkeypatch, Terminal(), progress=False)
