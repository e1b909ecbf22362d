"""How kernels are compiled."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Array = np.ndarray


def _compiler(cached: bool, **options: Any) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        if cached and compiled is not function:
            # With no writable cache folder, compile in every process instead of failing.
            with suppress(RuntimeError):
                compiled.enable_caching()
        return cast(Function, compiled)

    return decorate


kernel = _compiler(cached=True, no_cfunc_wrapper=True)
"""For a loop that Python calls. It releases the GIL, and division by zero does not raise."""

step = _compiler(cached=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, _nrt=False)
"""For a part of a kernel. It cannot allocate, which spares it numba's reference counting.
Python must not call it: it has no entry for that, and the process would crash."""
