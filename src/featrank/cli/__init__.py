"""The command line. Nothing here imports NumPy, pandas or numba before a command runs."""

from featrank.cli._process import invoke, main

__all__ = ["invoke", "main"]
