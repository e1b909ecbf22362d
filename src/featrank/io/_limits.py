"""The largest input that is read. Each limit is checked before the memory is asked for."""

from __future__ import annotations

from featrank._errors import InputError

MAX_BYTES = 8 << 30  # of text, or of a file once unpacked
MAX_EXPANSION = 500  # unpacked size over packed size ...
ANY_EXPANSION_BYTES = 128 << 20  # ... once the unpacked size is above this
MAX_CELLS = 2_000_000_000  # of a dense table
MAX_SHEET_CELLS = 100_000_000
MAX_SPARSE_SIDE = 1 << 24  # columns of a sparse matrix
MAX_ROWS = 1_000_000_000


def check_limit(what: str, size: int, limit: int, remedy: str) -> None:
    """Refuse a `size` above `limit`. `what` holds {} where the size goes."""
    if size > limit:
        raise InputError(f"{what.replace('{}', f'{size:,}')}; the limit is {limit:,}. {remedy}")


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a dense table that is too large to hold."""
    remedy = "Split it by columns, or store it in a sparse format."
    check_limit("The table has {} cells", n_rows * n_columns, MAX_CELLS, remedy)


def check_unpacked(size: int, packed: int) -> None:
    """Refuse compressed content that is too large, or that swells as only a bomb does."""
    check_limit("The file unpacks to {} bytes or more", size, MAX_BYTES, "Save it as Parquet.")
    if size > max(ANY_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"The file unpacks to more than {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it first."
        )
