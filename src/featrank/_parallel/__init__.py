"""Sharing work out, showing its progress and stopping it."""

from featrank._parallel.runner import Runner, checkpoint

__all__ = ["Runner", "checkpoint"]
