"""Sharing work out within a memory limit, showing its progress and stopping it."""

from featrank._parallel.memory import Memory
from featrank._parallel.payloads import Broadcast
from featrank._parallel.runner import Runner, check_interrupt

__all__ = ["Broadcast", "Memory", "Runner", "check_interrupt"]
