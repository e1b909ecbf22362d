"""From a file to features and a target."""

from __future__ import annotations

from typing import Any

import pandas as pd

from featrank.io.loaded import Loaded


def read_table(source: Any, target: str | None = None, **options: Any) -> Loaded:
    """Read a clean CSV or Parquet file."""
    table = (pd.read_parquet if str(source).endswith(".parquet") else pd.read_csv)(source)
    table = table.astype(dict.fromkeys(table.select_dtypes(object), "category"))
    y = table.pop(target or "class")
    return Loaded(table, y, name=str(source))


def read(source: Any, target: str | None = None, **options: Any) -> tuple[Any, pd.Series]:
    """The features and the target of a file."""
    loaded = read_table(source, target, **options)
    return loaded.X, loaded.y
