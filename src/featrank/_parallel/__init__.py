"""Sharing work out within a memory limit, showing its progress and stopping it."""

from featrank._parallel.memory import Memory
from featrank._parallel.parcels import Resident
from featrank._parallel.runner import Runner, checkpoint

__all__ = ["Memory", "Resident", "Runner", "checkpoint"]
