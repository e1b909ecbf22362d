"""Parquet and Feather files, and Arrow columns as the arrays that pandas wants."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from featrank._errors import InputError
from featrank._options.reading import ReadOptions, option
from featrank.io._limits import check_cells
from featrank.io._source import Content
from featrank.io.text._table import Column, RawTable, Text, as_text, lookup, named


def read_parquet(content: Content, options: ReadOptions) -> RawTable:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(content.stream)
    check_cells(file.metadata.num_rows, file.metadata.num_columns)
    return _table(file.read(), options)


def read_feather(content: Content, options: ReadOptions) -> RawTable:
    from pyarrow.feather import read_table

    return _table(read_table(content.stream), options)


def _table(arrow: pa.Table, options: ReadOptions) -> RawTable:
    saved_index = (arrow.schema.pandas_metadata or {}).get("index_columns", [])
    names = arrow.column_names
    ignored = {lookup(name, names) for name in options.ignore}
    columns = []
    for name, column in zip(names, arrow.columns, strict=True):
        if name in ignored:
            columns.append(np.broadcast_to(np.nan, len(column)))
        elif pa.types.is_nested(column.type):
            raise InputError(
                f"Column {name!r} holds {column.type}, not single values. Spread it over several "
                f"columns, or leave it out with {option('ignore', name)}."
            )
        else:
            columns.append(from_arrow(column))
    table = named(names, columns, options)
    for name in saved_index:
        if isinstance(name, str) and name in table.columns:
            table.side[name] = table.columns.pop(name)
            table.roles.setdefault("id", name)
    return table


def from_arrow(column: Any) -> Column:
    """Numbers, booleans, dates and declared categories as they are, and text as `Text`."""
    kind, types = column.type, pa.types
    if types.is_floating(kind) or types.is_integer(kind):
        values = column.to_numpy()
        return values.astype(np.float32) if values.dtype == np.float16 else values
    if types.is_string(kind) or types.is_large_string(kind):
        encoded = (column.fill_null("") if column.null_count else column).dictionary_encode()
        whole = encoded.combine_chunks()
        return Text(whole.indices.to_numpy(), whole.dictionary.to_pylist())
    if types.is_boolean(kind):
        return pd.array(column.to_numpy(), "boolean") if column.null_count else column.to_numpy()
    if types.is_null(kind):
        return np.full(len(column), np.nan)
    if types.is_dictionary(kind):
        return column.to_pandas().array
    if types.is_date(kind) or types.is_timestamp(kind):
        fine = types.is_timestamp(kind) and kind.unit == "ns"
        return column.to_numpy().astype("datetime64[ns]" if fine else "datetime64[us]")
    if types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64()).to_numpy()
    if types.is_duration(kind):
        return column.to_numpy() / np.timedelta64(1, "s")
    return as_text(np.array(column.to_pylist(), dtype=object))
