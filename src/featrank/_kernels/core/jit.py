"""How kernels are compiled."""

import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
Array = np.ndarray

# Casts that a type checker sees as plain ints. An unsigned index needs no test for wrapping around,
# and a signed variable, unlike a literal, does not compile a callee twice.
as_signed: Callable[[Any], int] = cast(Any, np.int64)
as_unsigned: Callable[[Any], int] = cast(Any, np.uint64)


@cache
def _digest(module: str) -> int:
    """A checksum of a module's source and of the kernel modules that it imports from."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imported = re.findall(rb"^from (featrank\._kernels[\w.]*) import", source, re.MULTILINE)
    return zlib.crc32(source + repr([_digest(name.decode()) for name in imported]).encode())


def _compiler(cached: bool, **options: Any) -> Callable[[Kernel], Kernel]:
    def decorate(function: Kernel) -> Kernel:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cached and compiled is not function:
            # numba names cache files after this and checks only the function's own file, so an
            # upgrade that changed a called function would go on running the old one.
            function.__qualname__ += f"_{_digest(function.__module__):08x}"
            # With no writable cache folder, compile in every process instead of failing.
            with suppress(RuntimeError):
                compiled.enable_caching()
        return cast(Kernel, compiled)

    return decorate


kernel = _compiler(cached=True, no_cfunc_wrapper=True)
"""For a loop that Python calls. It releases the GIL, and division by zero does not raise."""

bare_kernel = _compiler(cached=True, no_cfunc_wrapper=True, _nrt=False)
"""A kernel that allocates nothing, so that slicing arrays in its loops is free."""

step = _compiler(cached=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, _nrt=False)
"""For a part of a kernel. It cannot allocate, which spares it numba's reference counting.
So it must not return an array either, and Python must not call it: both would crash."""

fused = _compiler(
    cached=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, _nrt=False, forceinline=True
)
"""A `step` whose arguments are large records, which a call would copy for every column."""

inlined = _compiler(cached=False, inline="always")
"""For a part that returns views of arrays, which only its caller can account for."""
