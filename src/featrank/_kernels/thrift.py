"""Stepping over values in Thrift's compact protocol, in which Parquet writes its footers."""

import numpy as np

from featrank._kernels.core.jit import Array, as_signed, kernel, step

STOP, TRUE, FALSE, BYTE, I16, I32, I64, DOUBLE, BINARY, LIST, SET, MAP, STRUCT = range(13)
LONG_LIST = 15  # in place of a list's length, which then follows as a varint
_DEEPEST = 32


@step
def _varint(data: Array, at: int) -> tuple[int, int]:
    """The number, and where it ends: beyond the data if it does not."""
    number = 0
    for i in range(min(10, len(data) - at)):
        number |= as_signed(data[at + i] & 127) << 7 * i
        if data[at + i] < 128:
            return number, at + i + 1
    return 0, len(data) + 1


@kernel
def list_header(data: Array, at: int) -> tuple[int, int, int]:
    """A list's length, its items' kind, and where the first item starts."""
    if at >= len(data):
        return 0, STOP, len(data) + 1
    length, kind, at = as_signed(data[at] >> 4), as_signed(data[at] & 15), at + 1
    if length == LONG_LIST:
        length, at = _varint(data, at)
    return length, kind, at


@kernel
def value_end(data: Array, at: int, kind: int) -> int:
    """Where the value of a field ends, or -1 if it is damaged. A STOP must follow it somewhere."""
    # For each open list its items' kind and how many are left. An open struct has the kind STOP.
    kinds, left, depth = np.empty(_DEEPEST, np.int64), np.empty(_DEEPEST, np.int64), 0
    while at < len(data) and depth < _DEEPEST:
        if kind == STRUCT:
            kinds[depth], left[depth], depth = STOP, 1, depth + 1
        elif kind in (LIST, SET):
            left[depth], item, at = list_header(data, at)
            kinds[depth], depth = max(item, BYTE), depth + 1  # in a list, a bool takes a byte
        elif I16 <= kind <= I64:
            at = _varint(data, at)[1]
        elif kind == BINARY:
            length, at = _varint(data, at)
            at += length if 0 <= length < len(data) else len(data)
        elif kind in (BYTE, DOUBLE):
            at += 1 if kind == BYTE else 8
        elif kind not in (TRUE, FALSE):  # these two are all in the field's header
            return -1

        kind = STOP
        while kind == STOP and at < len(data):
            if depth == 0:
                return at
            if kinds[depth - 1] == STOP:
                kind, at = as_signed(data[at] & 15), at + 1
                if kind != STOP and data[at - 1] < 16:  # the field's number follows
                    at = _varint(data, at)[1]
            elif left[depth - 1] > 0:
                kind = kinds[depth - 1]
                left[depth - 1] -= 1
            depth -= kind == STOP
    return -1
