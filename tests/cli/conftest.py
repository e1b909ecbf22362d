from typing import NamedTuple

import pytest

from featrank.cli import invoke


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """`cli("rank", path, ...)` runs a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        return Outcome(invoke([str(argument) for argument in arguments]), *capsys.readouterr())

    return run
