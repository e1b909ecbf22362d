"""Sets of rows as bits, in arrays of uint64. With the JIT off these are plain NumPy."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

STRIDE = 8  # a set takes a whole number of these runs of words


def words_for(n_rows: int) -> int:
    return -(-n_rows // (64 * STRIDE)) * STRIDE


def count_shared(first: np.ndarray, second: np.ndarray) -> int:
    """How many rows two contiguous sets of the same length share."""
    return int(np.bitwise_count(first & second).sum())


def lowest_bit(word: Any) -> int:
    """The position of the lowest bit that is set."""
    return (int(word) & -int(word)).bit_length() - 1


type_callable(count_shared)(lambda context: lambda first, second: types.int64)
type_callable(lowest_bit)(lambda context: lambda word: types.int64)


@lower_builtin(lowest_bit, types.Integer)
def _lowest_bit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(values[0], ir.IntType(1)(1))


# By hand, because LLVM vectorises only loops far longer than the 16 words of 1,000 rows.
@lower_builtin(count_shared, types.Array, types.Array)
def _count_shared(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    word = ir.IntType(64)
    vector = ir.VectorType(word, STRIDE)

    def call(name: str, result: Any, argument: Any) -> Any:
        kind = ir.FunctionType(result, [vector])
        declared = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{STRIDE}i64")
        return builder.call(declared, [argument])

    pairs = zip(signature.args, values, strict=True)
    arrays = [context.make_array(kind)(context, builder, value) for kind, value in pairs]
    starts = [builder.bitcast(array.data, vector.as_pointer()) for array in arrays]
    counts = cgutils.alloca_once_value(builder, ir.Constant(vector, None))
    with cgutils.for_range(builder, builder.udiv(arrays[0].nitems, word(STRIDE))) as loop:
        sides = (builder.load(builder.gep(start, [loop.index]), align=1) for start in starts)
        shared = call("ctpop", vector, builder.and_(*sides))
        builder.store(builder.add(builder.load(counts), shared), counts)
    return call("vector.reduce.add", word, builder.load(counts))
