from pathlib import Path

import pandas as pd
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture(scope="session")
def real(shared):
    """`real("musk")` gives X and y of a real data set."""

    def load(name):
        table = pd.read_parquet(shared / "data" / f"{name}.parquet")
        return table.drop(columns="class"), table["class"]

    return load
