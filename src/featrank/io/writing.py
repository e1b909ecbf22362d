"""Writing files: all or nothing, and safe to open in a spreadsheet."""

from __future__ import annotations

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from featrank._errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Text that already starts with apostrophes gets one more, so that reading can always take one off.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_TYPED = (".parquet", ".feather")


def guarded(cell: Any) -> Any:
    """`cell`, behind an apostrophe if it is text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(text: str) -> str:
    """The inverse of `guarded`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a path that cannot be written. Call it before long work."""
    target = Path(path).expanduser()
    if target.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it is a folder. Name a file in it.")
    if not target.parent.is_dir():
        raise InputError(
            f"Cannot write {str(path)!r}: the folder {str(target.parent)!r} does not exist. "
            "Create it first."
        )
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InputError(f"Cannot write {str(path)!r}: permission denied. Choose another path.")


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only if the block ends without error.

    It has the same extension as `path`. An existing file keeps its permissions, and a symbolic
    link keeps pointing at the new content. A pipe or device is written to directly.
    """
    draft = None
    try:
        check_writable(path)
        target = Path(path).expanduser()
        if target.exists() and not target.is_file():
            yield target
            return
        ending = target.name[-40:]
        target = target.resolve()
        name = target.with_name(f".{secrets.token_hex(6)}.{ending}")
        name.touch(exist_ok=False)
        draft = name
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
    finally:
        if draft is not None:
            draft.unlink(missing_ok=True)


def to_csv(frame: pd.DataFrame, sep: str = ",") -> str:
    """`frame` as CSV, without its index. Text that looks like a formula gets an apostrophe."""
    # The csv module quotes a carriage return in a cell only if the line end holds one.
    text = _guard(frame).to_csv(index=False, sep=sep, lineterminator="\r\n")
    parts = text.split('"')
    parts[::2] = [outside.replace("\r\n", "\n") for outside in parts[::2]]
    return '"'.join(parts)


def check_table_path(path: str | os.PathLike[str]) -> None:
    """Refuse a path that `write_table` would refuse. Call it before long work."""
    _format_of(path)
    check_writable(path)


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `frame`, without its index, in the format that the extension of `path` names.

    The formats are .csv and .tsv (also with .gz, .bz2, .xz or .zip after), .parquet and .feather.

    Parameters
    ----------
    frame : pandas.DataFrame
        The table, whose index is not written.
    path : path
        Its ending names the format: .csv, .tsv, .parquet or .feather.

    Returns
    -------
    None
        A failed write leaves an existing file as it was.

    Examples
    --------
    >>> import pandas as pd
    >>> from pathlib import Path
    >>> from featrank.io.writing import write_table
    >>> write_table(pd.DataFrame({"note": ["=1+1"]}), "notes.csv")
    >>> Path("notes.csv").read_text().split()
    ['note', "'=1+1"]
    """
    extension, compression = _format_of(path)
    with atomic_path(path) as draft:
        if extension == ".parquet":
            _for_arrow(frame).to_parquet(draft, index=False)
        elif extension == ".feather":
            _for_arrow(frame).to_feather(draft)
        else:
            packing = {"method": compression}
            if compression == "zip":
                packing["archive_name"] = Path(path).stem
            _guard(frame).to_csv(
                draft,
                index=False,
                sep=_SEPARATORS[extension],
                lineterminator="\r\n",
                compression=packing,
            )


def _format_of(path: str | os.PathLike[str]) -> tuple[str, str | None]:
    name = Path(Path(path).name.lower())
    compression = _COMPRESSIONS.get(name.suffix)
    extension = Path(name.stem).suffix if compression else name.suffix
    if extension in _SEPARATORS or (extension in _TYPED and not compression):
        return extension, compression
    raise InputError(
        f"Cannot tell which format to write from the name {str(path)!r}. "
        "End it with .csv, .tsv, .csv.gz, .parquet or .feather."
    )


def _guard(frame: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "biufcmM":
            continue
        column = frame.iloc[:, position]
        if isinstance(dtype, pd.CategoricalDtype):
            safe.isetitem(position, column.cat.rename_categories(guarded))
        else:
            cells = [guarded(cell) for cell in column]
            safe.isetitem(position, pd.Series(cells, index=frame.index, dtype=object))
    safe.columns = [guarded(name) for name in frame.columns]
    return safe


def _for_arrow(frame: pd.DataFrame) -> pd.DataFrame:
    import pandas as pd

    plain = frame.reset_index(drop=True).rename(columns=str)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.SparseDtype):
            plain.isetitem(position, plain.iloc[:, position].sparse.to_dense())
    return plain
