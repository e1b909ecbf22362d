import pytest

from featrank.io import read_table


@pytest.fixture
def load(tmp_path):
    """`load(text, "y", **options)` writes a file and reads it."""

    def write_and_read(content, target="y", name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, target, **options)

    return write_and_read
