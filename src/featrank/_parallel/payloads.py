"""How a task's shared arguments travel to other processes."""

from __future__ import annotations

import io
import pickle
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from featrank import _budgets as budgets
from featrank._errors import InputError
from featrank._version import __version__


class Broadcast:
    """Marks an object that is sent once, and then serves every task that refers to it."""


class Payload:
    """A pickled object. Each process unpacks it once, and passes it on as it came."""

    def __init__(self, name: str, version: str, buffers: list[np.ndarray]) -> None:
        self.name, self._version, self._buffers = name, version, buffers
        self._lock = threading.Lock()
        self._content: list[Any] = []

    @classmethod
    def pack(cls, name: str, content: object, refer: Callable[[Broadcast], str]) -> Payload:
        """`refer` names the payload of each other broadcast that `content` holds."""
        from cloudpickle import Pickler

        class Packer(Pickler):
            def persistent_id(self, part: object) -> str | None:
                return refer(part) if isinstance(part, Broadcast) and part is not content else None

        stream, buffers = io.BytesIO(), []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < budgets.OWN_BUFFER_BYTES:
                return True
            buffers.append(np.frombuffer(buffer.raw(), np.uint8))
            return False

        Packer(stream, protocol=5, buffer_callback=stays_inside).dump(content)
        return cls(name, __version__, [np.frombuffer(stream.getbuffer(), np.uint8), *buffers])

    def unpack(self, others: Mapping[str, Payload]) -> Any:
        if self._version != __version__:
            raise InputError(
                f"A Dask worker has featrank {__version__}, and this process has {self._version}. "
                "Install the same version on both."
            )

        class Unpacker(pickle.Unpickler):
            def persistent_load(self, name: str) -> Any:
                return others[name].unpack(others)

        with self._lock:
            if not self._content:
                # numba would compile its kernels again for read-only or unaligned arrays.
                self._buffers = [
                    part if part.flags.writeable and not part.ctypes.data % 8 else part.copy()
                    for part in self._buffers
                ]
                stream, *buffers = self._buffers
                self._content.append(Unpacker(io.BytesIO(stream.data), buffers=buffers).load())
            return self._content[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self.name, self._version, self._buffers)
