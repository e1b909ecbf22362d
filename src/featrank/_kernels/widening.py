"""A load for `lanes` that widens narrow numbers on their way into a register."""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from featrank._kernels.lanes import DOUBLES, Lanes, _define, _full


def load_doubles(array: np.ndarray, start: int) -> Lanes:
    """The float64 vector at `start` of a contiguous array of floats or unsigned integers."""
    return array.reshape(-1)[start : start + DOUBLES].astype(np.float64)


@_define(load_doubles, lambda array, start: _full(types.float64), (types.Array, types.Integer))
def _load_doubles(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind, doubles = signature.args[0], context.get_value_type(signature.return_type)
    data = context.make_array(kind)(context, builder, values[0]).data
    first = builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])
    narrow = ir.VectorType(context.get_value_type(kind.dtype), DOUBLES)
    vector = builder.load(builder.bitcast(first, narrow.as_pointer()), align=1)
    if kind.dtype == types.float64:
        return vector
    return (builder.fpext if kind.dtype == types.float32 else builder.uitofp)(vector, doubles)
