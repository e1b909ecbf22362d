"""Explicit SIMD vectors for kernels: 64 bytes wide, so 8 float64 or 16 float32.

LLVM vectorises only long, simple loops by itself, and a fold of a short column is neither. These
vectors take `+ - * /`, comparisons and scalars as operands, stay in registers, and are split
into whatever width the processor has. With the JIT off they are plain NumPy arrays.
Nothing checks bounds: callers pad their arrays to a whole number of vectors.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

BYTES = 64
DOUBLES = BYTES // 8
SINGLES = BYTES // 4
LANE_NUMBERS = np.arange(DOUBLES, dtype=np.float64)
Lanes = Any


class _Vector(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def padded(length: int, multiple: int) -> int:
    return -(-length // multiple) * multiple


def aligned(height: int, width: int) -> np.ndarray:
    """An empty array that starts on a cache line: a vector across two lines costs two loads."""
    room = np.empty(height * width + DOUBLES)
    start = -room.__array_interface__["data"][0] // 8 % DOUBLES
    return room[start : start + height * width].reshape(height, width)


def load(array: np.ndarray, start: int) -> Lanes:
    """The vector at `start` of a contiguous array, counting as if it were flat."""
    return array.reshape(-1)[start : start + BYTES // array.itemsize].copy()


def load_doubles(array: np.ndarray, start: int) -> Lanes:
    """The float64 vector at `start` of a contiguous array of floats or unsigned integers."""
    return array.reshape(-1)[start : start + DOUBLES].astype(np.float64)


def store(array: np.ndarray, start: int, vector: Lanes) -> None:
    array.reshape(-1)[start : start + len(vector)] = vector


def splat(value: Any) -> Lanes:
    """A vector of the type of `value`, with it in every lane."""
    return np.full(BYTES // np.asarray(value).itemsize, value)


def where(mask: Lanes, chosen: Lanes, otherwise: Lanes) -> Lanes:
    """Lane by lane. One of the two alternatives may be a scalar."""
    return np.where(mask, chosen, otherwise)


def total(vector: Lanes) -> Any:
    """The sum of the lanes, in an order that is the same on every processor."""
    while len(vector) > 1:
        vector = vector[: len(vector) // 2] + vector[len(vector) // 2 :]
    return vector[0]


def root(vector: Lanes) -> Lanes:
    return np.sqrt(vector)


def power_of_two(whole: Lanes) -> Lanes:
    """2 to the power of whole numbers within the exponent's range."""
    return np.exp2(whole)


def nearest(vector: Lanes) -> Lanes:
    return np.rint(vector)


def count(mask: Lanes) -> int:
    """How many lanes are true."""
    return int(mask.sum())


def leading(mask: Lanes) -> int:
    """How many lanes are true before the first that is not."""
    return int(mask.cumprod().sum())


def packed(vector: Lanes, mask: Lanes) -> Lanes:
    """The lanes of a float64 vector where `mask` is true, followed by lanes of no meaning."""
    return vector[np.argsort(~mask, kind="stable")]


def take(array: np.ndarray, positions: Lanes) -> Lanes:
    """The items at some positions, which are whole numbers held as floats."""
    return array[positions.astype(np.intp)]


def nibble(words: Lanes, position: Any) -> Lanes:
    """Four bits of each int64 as a float64. `position` counts nibbles: one for all, or one each."""
    return ((words >> 4 * position) & 15).astype(np.float64)


def _full(dtype: Any) -> _Vector:
    return _Vector(dtype, BYTES * 8 // dtype.bitwidth)


def _first_vector(*operands: Any) -> _Vector | None:
    return next((kind for kind in operands if isinstance(kind, _Vector)), None)


def _widened(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    if isinstance(kind, _Vector):
        return value
    undefined = ir.Constant(context.get_value_type(vector), ir.Undefined)
    scalar = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(undefined, scalar, ir.IntType(32)(0))
    return _shuffled(builder, first, [0] * vector.count)


def _shuffled(builder: Any, value: Any, lanes: Any) -> Any:
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
    return builder.shuffle_vector(value, value, indices)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type = signature.args[0]
    data = context.make_array(array_type)(context, builder, values[0]).data
    element = builder.gep(data, [context.cast(builder, values[1], signature.args[1], types.intp)])
    return builder.bitcast(element, context.get_value_type(_full(array_type.dtype)).as_pointer())


def _define(function: Any, typer: Callable[..., Any], *patterns: tuple[Any, ...]) -> Any:
    """Type `function` by `typer`, and return a decorator for the code that emits it."""
    type_callable(function)(lambda context: typer)

    def register(emit: Any) -> None:
        for pattern in patterns:
            lower_builtin(function, *pattern)(emit)

    return register


@_define(load, lambda array, start: _full(array.dtype), (types.Array, types.Integer))
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=1)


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


@_define(store, lambda array, start, vector: types.none, (types.Array, types.Integer, _Vector))
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=1)
    return context.get_dummy_value()


@_define(splat, lambda value: _full(types.unliteral(value)), (types.Number,))
def _spread(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _widened(context, builder, values[0], signature.args[0], signature.return_type)


_OPERANDS = ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector))


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    vector = _first_vector(*kinds)
    assert vector is not None
    pairs = zip(values, kinds, strict=True)
    return [_widened(context, builder, value, kind, vector) for value, kind in pairs]


@_define(
    where,
    lambda mask, chosen, otherwise: _first_vector(chosen, otherwise),
    *((_Vector, *pair) for pair in _OPERANDS),
)
def _where(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.select(values[0], *_operands(context, builder, signature.args[1:], values[1:]))


@_define(total, lambda vector: vector.dtype, (_Vector,))
def _total(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    value, width = values[0], signature.args[0].count
    while width > 1:
        width //= 2
        halves = (_shuffled(builder, value, range(start, start + width)) for start in (0, width))
        value = builder.fadd(*halves)
    return builder.extract_element(value, ir.IntType(32)(0))


@_define(power_of_two, lambda whole: whole, (_Vector,))
def _power_of_two(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = signature.return_type
    layout = np.finfo(str(vector.dtype))
    integers = ir.VectorType(ir.IntType(layout.bits), vector.count)
    bias, shift = (ir.Constant(integers, n) for n in (layout.maxexp - 1, layout.nmant))
    exponent = builder.add(builder.fptosi(values[0], integers), bias)
    return builder.bitcast(builder.shl(exponent, shift), values[0].type)


def _intrinsic(builder: Any, name: str, returned: Any, values: Any) -> Any:
    signature = ir.FunctionType(returned, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _mask_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), ir.IntType(64))


@_define(count, lambda mask: types.int64, (_Vector,))
def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.ctpop(_mask_bits(builder, values[0]))


@_define(leading, lambda mask: types.int64, (_Vector,))
def _leading(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.cttz(builder.not_(_mask_bits(builder, values[0])), cgutils.true_bit)


# For each mask, a byte a lane: where that lane of the packed vector comes from.
_MASKS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_PACKINGS = np.argsort(1 - _MASKS, kind="stable").astype(np.uint8)


@_define(packed, lambda vector, mask: vector, (_Vector, _Vector))
def _packed(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # LLVM's portable compress intrinsic aborts the compiler where there is no AVX-512.
    if "+avx512f" in context.codegen().magic_tuple()[2].split(","):
        name = "llvm.x86.avx512.mask.compress.v8f64"
        return _intrinsic(builder, name, values[0].type, [values[0], values[0], values[1]])
    table = context.insert_const_bytes(builder.module, _PACKINGS.tobytes(), "packings")
    rows = builder.bitcast(table, ir.VectorType(ir.IntType(8), DOUBLES).as_pointer())
    row = builder.load(builder.gep(rows, [_mask_bits(builder, values[1])]), align=1)
    sources, vector = builder.zext(row, ir.VectorType(ir.IntType(64), DOUBLES)), values[0]
    for lane in map(ir.IntType(32), range(DOUBLES)):
        item = builder.extract_element(values[0], builder.extract_element(sources, lane))
        vector = builder.insert_element(vector, item, lane)
    return vector


@_define(take, lambda array, positions: _full(array.dtype), (types.Array, _Vector))
def _take(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    vector = ir.Constant(context.get_value_type(signature.return_type), ir.Undefined)
    positions = builder.fptosi(values[1], ir.VectorType(ir.IntType(32), vector.type.count))
    for lane in map(ir.IntType(32), range(vector.type.count)):
        position = builder.zext(builder.extract_element(positions, lane), ir.IntType(64))
        vector = builder.insert_element(vector, builder.load(builder.gep(data, [position])), lane)
    return vector


@_define(nibble, lambda words, position: _full(types.float64), *_OPERANDS)
def _nibble(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    words, position = _operands(context, builder, signature.args, values)
    shifted = builder.lshr(words, builder.shl(position, ir.Constant(words.type, 2)))
    bits = builder.and_(shifted, ir.Constant(words.type, 15))
    return builder.sitofp(bits, context.get_value_type(signature.return_type))


def _binary(function: Any, instruction: Callable[..., Any], compares: bool = False) -> None:
    def typer(left: Any, right: Any) -> _Vector | None:
        vector = _first_vector(left, right)
        return _Vector(types.boolean, vector.count) if vector and compares else vector

    @_define(function, typer, *_OPERANDS)
    def _emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return instruction(builder, *_operands(context, builder, signature.args, values))


def _unary(function: Any, intrinsic: str) -> None:
    @_define(function, lambda vector: _first_vector(vector), (_Vector,))
    def _emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, kind = signature.return_type, values[0].type
        name = f"llvm.{intrinsic}.v{vector.count}f{vector.dtype.bitwidth}"
        return _intrinsic(builder, name, kind, values)


for _name, _opcode in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _function in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        # "contract" allows fused multiply-add and nothing else.
        _binary(_function, lambda b, x, y, op=_opcode: getattr(b, op)(x, y, flags=["contract"]))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _binary(getattr(operator, _name), lambda b, x, y, op=_sign: b.fcmp_ordered(op, x, y), True)
for _function, _name in ((abs, "fabs"), (root, "sqrt"), (nearest, "rint")):
    _unary(_function, _name)
