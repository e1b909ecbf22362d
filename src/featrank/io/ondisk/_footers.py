"""Parquet footers, in pieces that fit in memory.

A footer describes each column of each row group, and pyarrow can only parse all of it, at over
900 bytes each. For an 8 GB file of 10,000 columns in 100 row groups that took 957 MB, before any
cell was read, so no limit of 1 GB could hold. palletjack needs as much to build its index, and pins
one version of pyarrow. But the footer with only some of its row groups is a valid one too. This
module finds where they start and end, and leaves their contents to pyarrow.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from featrank import _budgets as budgets
from featrank._kernels import thrift
from featrank._parallel import Memory
from featrank.io.ondisk._spill import fill

_MAGIC, _ROW_GROUPS_FIELD = b"PAR1", 4
_DAMAGED = "its footer is damaged"


class Piece(NamedTuple):
    """Some row groups of a file. `parts` make up their footer, mostly as stretches of it."""

    path: Path
    file_size: int
    parts: tuple[range | bytes, ...]

    @property
    def footer_size(self) -> int:
        return sum(map(len, self.parts))

    def metadata(self) -> Any:
        if self.path.stat().st_size != self.file_size:
            raise OSError("it has changed since the run began")
        with self.path.open("rb") as file:
            parts = [
                part if isinstance(part, bytes) else _bytes_at(file, part).data
                for part in self.parts
            ]
        footer = b"".join([_MAGIC, *parts, self.footer_size.to_bytes(4, "little"), _MAGIC])
        most = 2**31 - 1
        limits = {"thrift_string_size_limit": most, "thrift_container_size_limit": len(footer)}
        return pq.ParquetFile(pa.BufferReader(footer), **limits).metadata


def pieces_of(path: Path, memory: Memory, parsed_bytes: int) -> list[Piece]:
    """The file as one piece or, if its footer would take over `parsed_bytes`, as several."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(0, size - 8))
        ending = file.read()
        start = size - 8 - int.from_bytes(ending[:4], "little")
        if ending[4:] != _MAGIC or start < len(_MAGIC):
            raise ValueError(
                "it does not end as Parquet does, so it is truncated or another format"
            )
        whole = range(start, size - 8)
        if len(whole) * budgets.FOOTER_GROWTH <= parsed_bytes:
            return [Piece(path, size, (whole,))]
        memory.require_overhead(
            len(whole), f"The footer of {path.name!r}", "Write fewer row groups."
        )
        header, edges = _row_group_edges(_bytes_at(file, whole))
    head, tail = whole[:header], whole[edges[-1] :]
    # A piece repeats the schema, so its row groups should outweigh that.
    wanted = max(parsed_bytes // budgets.FOOTER_GROWTH // 8, len(head) + len(tail))
    pieces, first = [], 0
    for last in range(1, len(edges)):
        if edges[last] - edges[first] >= wanted or last == len(edges) - 1:
            groups = whole[edges[first] : edges[last]]
            pieces.append(Piece(path, size, (head, _struct_list(last - first), groups, tail)))
            first = last
    return pieces or [Piece(path, size, (whole,))]


def _bytes_at(file: Any, stretch: range) -> np.ndarray:
    return fill(file, stretch.start, np.empty(len(stretch), np.uint8))


def _row_group_edges(footer: np.ndarray) -> tuple[int, list[int]]:
    """Where the list of row groups starts, then where each group starts, and the last ends."""
    at = field = 0
    while 0 <= at < len(footer) and footer[at] >= 16:  # its high bits add to the field's number
        field, kind, at = field + int(footer[at] >> 4), int(footer[at] & 15), at + 1
        if (field, kind) == (_ROW_GROUPS_FIELD, thrift.LIST):
            count, item, first = thrift.list_header(footer, at)
            edges = [first]
            while len(edges) <= count and edges[-1] >= 0:
                edges.append(thrift.value_end(footer, edges[-1], thrift.STRUCT))
            if item == thrift.STRUCT and 0 <= edges[-1] < len(footer):
                return at, edges
            break
        at = thrift.value_end(footer, at, kind)
    raise ValueError(_DAMAGED)


def _struct_list(length: int) -> bytes:
    if length < thrift.LONG_LIST:
        return bytes([length << 4 | thrift.STRUCT])
    digits = [length >> shift & 127 for shift in range(0, length.bit_length(), 7)]
    return bytes(
        [thrift.LONG_LIST << 4 | thrift.STRUCT, *(d | 128 for d in digits[:-1]), digits[-1]]
    )
