"""The saved format: versioned JSON that holds data only.

Text, whole numbers, finite floats, lists and dicts with text keys are themselves. Anything else is
an object whose "$" names its type. In arrays of floats, NaN is null and infinities are text.
"""

import json
import math
import pkgutil
from dataclasses import fields, is_dataclass
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

import featrank.results
from featrank._errors import InputError

FORMAT = "featrank"
FORMAT_VERSION = 1
_TAG = "$"
_OPENING = f'{{"format":"{FORMAT}"'
_FLAT = {str, int, bool, type(None)}


def dumps(result: Any) -> str:
    """`result` as strict JSON, in ASCII."""
    document = {"format": FORMAT, "format_version": FORMAT_VERSION, "result": _encode(result)}
    return json.dumps(document, allow_nan=False, separators=(",", ":")) + "\n"


def write_text(text: str, path: str | PathLike[str]) -> None:
    """Write UTF-8, all or nothing."""
    from featrank.io.writing import atomic_path

    with atomic_path(path) as draft:
        draft.write_bytes(text.encode(errors="backslashreplace"))


def load(path: str | PathLike[str]) -> Any:
    """Read back a result that `save` or `--format json` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : path
        The JSON file, from this or any earlier release.

    Returns
    -------
    Result
        The result, as the class that it was saved from.

    Examples
    --------
    >>> from featrank import load, rank
    >>> rank([[1, 5], [2, 3], [7, 4], [8, 5]], list("aabb"), "anova").save("ranking.json")
    >>> load("ranking.json").top(1)
    ['x0']
    """
    name = repr(str(path))
    foreign = f"{name} is not a saved featrank result. To read a table, use featrank.read."
    try:
        with Path(path).expanduser().open("rb") as file:
            start = file.read(4096)
            if not start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"{"):
                raise InputError(foreign if start else f"{name} is empty.")
            document = json.loads(start + file.read())
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}.") from error
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError) as error:
        ours = start.startswith(_OPENING.encode())
        raise InputError(
            f"{name} is cut short or damaged: {error}. Save the result again." if ours else foreign
        ) from error
    version = document.get("format_version")
    if document.get("format") != FORMAT or type(version) is not int or version < 1:
        raise InputError(foreign)
    if version > FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this featrank reads up to "
            f"{FORMAT_VERSION}. Upgrade featrank."
        )
    try:
        result = _decode(document["result"])
    except Exception as error:  # NumPy, pandas and the results each refuse in their own way
        raise InputError(f"{name} is damaged: {error!r}. Save the result again.") from error
    if not isinstance(result, _records()["Result"]):
        raise InputError(foreign)
    return result


def _is_record(kind: type) -> bool:
    return (is_dataclass(kind) or hasattr(kind, "_fields")) and kind.__module__.startswith(
        f"{featrank.results.__name__}."
    )


@cache
def _records() -> dict[str, type]:
    """The only classes that a file can ask for."""
    package = featrank.results
    modules = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    members = (item for module in modules for item in vars(import_module(module.name)).values())
    return {kind.__name__: kind for kind in members if isinstance(kind, type) and _is_record(kind)}


def _encode(value: Any) -> Any:
    if type(value) in _FLAT:
        return value
    if isinstance(value, np.ndarray | np.generic):
        return _encode_array(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else {_TAG: "float", "value": str(value)}
    if isinstance(value, list):
        return value if set(map(type, value)) <= _FLAT else [_encode(item) for item in value]
    if isinstance(value, dict):
        if _TAG in value or not all(type(key) is str for key in value):
            return {_TAG: "dict", "items": _encode([list(item) for item in value.items()])}
        return {key: _encode(item) for key, item in value.items()}
    for kind in type(value).__mro__:  # a subclass from elsewhere is saved as the result it extends
        if _is_record(kind):
            names = getattr(kind, "_fields", None) or [f.name for f in fields(kind) if f.init]
            return {_TAG: kind.__name__} | {name: _encode(getattr(value, name)) for name in names}
    if isinstance(value, tuple):
        return {_TAG: "tuple", "items": _encode(list(value))}
    if isinstance(value, str):
        return str(value)
    return _encode_pandas(value)


def _encode_array(array: np.ndarray | np.generic) -> Any:
    kind, flat = array.dtype.kind, np.ravel(array)
    if kind not in "biufUO":
        raise TypeError(f"A result cannot hold an array of {array.dtype}.")
    cells = flat.tolist()
    if kind == "O":
        cells = _encode(cells)
    elif kind == "f":
        for j in np.flatnonzero(~np.isfinite(flat)).tolist():
            cells[j] = None if math.isnan(cells[j]) else str(cells[j])
    dtype = "str" if kind == "U" else array.dtype.name
    if isinstance(array, np.generic):
        return {_TAG: "scalar", "dtype": dtype, "data": cells}
    return {_TAG: "array", "dtype": dtype, "shape": list(array.shape), "data": cells}


def _encode_pandas(value: Any) -> Any:
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        axes = {"index": _encode(value.index), "columns": _encode(value.columns)}
        return {_TAG: "frame", **axes, "data": [_cells(cells) for _, cells in value.items()]}
    if isinstance(value, pd.Series):
        labels = {"name": _encode(value.name), "index": _encode(value.index)}
        return {_TAG: "series", **labels, "data": _cells(value)}
    if isinstance(value, pd.MultiIndex):
        levels = [_encode(value.get_level_values(level)) for level in range(value.nlevels)]
        return {_TAG: "levels", "levels": levels}
    if isinstance(value, pd.Index):
        return {_TAG: "index", "name": _encode(value.name), "data": _cells(value)}
    raise TypeError(f"A result cannot hold a {type(value).__name__}.")


def _cells(column: Any) -> Any:
    """The values of a pandas column or index."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return _encode(column.to_numpy())
    if dtype.name == "category":
        values = column.array
        parts = {"codes": values.codes, "categories": values.categories, "ordered": dtype.ordered}
        return {_TAG: "categorical", **_encode(parts)}
    cells = column.to_numpy(object, na_value=None).tolist()
    return {_TAG: "nullable", "dtype": dtype.name, "data": _encode(cells)}


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        nested = not {list, dict}.isdisjoint(map(type, value))
        return [_decode(item) for item in value] if nested else value
    if not isinstance(value, dict):
        return value
    parts = {key: _decode(item) for key, item in value.items() if key != _TAG}
    match value.get(_TAG):
        case None:
            return parts
        case "float":
            return float(parts["value"])
        case "tuple":
            return tuple(parts["items"])
        case "dict":
            return dict(parts["items"])
        case "array":
            return _array(parts["dtype"], parts["data"]).reshape(parts["shape"])
        case "scalar":
            return _array(parts["dtype"], parts["data"])[0]
        case "frame" | "series" | "index" | "levels" | "categorical" | "nullable" as tag:
            return _decode_pandas(tag, parts)
        case name if name in _records():
            return _records()[name](**parts)
    raise ValueError(f"featrank has no result of type {value[_TAG]!r}")


def _array(dtype: str, cells: list[Any]) -> np.ndarray:
    if dtype == "object":
        return np.fromiter(cells, object, len(cells))
    if dtype != "str" and np.dtype(dtype).kind not in "biuf":
        raise ValueError(f"no array holds {dtype!r}")
    return np.array(cells, dtype)


def _decode_pandas(tag: str, parts: dict[str, Any]) -> Any:
    import pandas as pd

    if tag == "levels":
        return pd.MultiIndex.from_arrays(parts["levels"])
    if tag == "categorical":
        return pd.Categorical.from_codes(parts["codes"], parts["categories"], parts["ordered"])
    cells = parts["data"]
    if tag == "nullable":
        # pandas 2 has no "str" type, and holds text as objects.
        if parts["dtype"] == "str" and pd.Series([""]).dtype == object:
            return _array("object", cells)
        return pd.array(cells, parts["dtype"])
    if tag == "index":
        return pd.Index(cells, cells.dtype, name=parts["name"], tupleize_cols=False)
    if tag == "series":
        return pd.Series(cells, parts["index"], cells.dtype, parts["name"])
    columns = {j: pd.Series(column, dtype=column.dtype) for j, column in enumerate(cells)}
    frame = pd.DataFrame(columns, index=range(len(parts["index"])))
    return frame.set_axis(parts["index"]).set_axis(parts["columns"], axis=1)
