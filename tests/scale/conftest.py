import anndata
import pytest


@pytest.fixture(autouse=True)
def writable_names():
    """With pandas 3, anndata writes its own row and column names only if told that it may."""
    with anndata.settings.override(allow_write_nullable_strings=True):
        yield
