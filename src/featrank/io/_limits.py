"""Refusing input past a limit, before the memory for it is asked for."""

from featrank import _budgets as budgets
from featrank._errors import InputError, check_limit


def check_cells(n_rows: int, n_columns: int) -> None:
    """Refuse a dense table that is too large to hold."""
    remedy = "Split it by columns, or store it in a sparse format."
    check_limit("The table has {} cells", n_rows * n_columns, budgets.MOST_DENSE_CELLS, remedy)


def check_unpacked(size: int, packed: int) -> None:
    """Refuse compressed content that is too large, or that swells as only a bomb does."""
    check_limit(
        "The file unpacks to {} bytes or more", size, budgets.MOST_FILE_BYTES, "Save it as Parquet."
    )
    if size > max(budgets.ANY_EXPANSION_BYTES, budgets.MOST_EXPANSION * packed):
        raise InputError(
            f"The file unpacks to more than {budgets.MOST_EXPANSION} times its size, which is "
            "the limit. If you trust it, unpack it first."
        )
