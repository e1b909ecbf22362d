"""The splitter of Parquet footers, against damage. `FUZZ_ROUNDS=1000000` fuzzes it at length."""

import io
import os
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.scale_tables import messy

from featrank._parallel import Memory
from featrank.io.ondisk import _footers

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1500))


@pytest.mark.parametrize("length", [1, 14, 15, 127, 128, 20_000])
def test_list_headers_round_trip(length):
    header = np.frombuffer(_footers._struct_list(length), np.uint8).copy()
    assert _footers.thrift.list_header(header, 0) == (length, _footers.thrift.STRUCT, len(header))


def test_a_damaged_footer_is_refused_wherever_it_is_cut(tmp_path):
    messy().iloc[:9, -7:].to_parquet(tmp_path / "a", row_group_size=3)
    content = (tmp_path / "a").read_bytes()
    footer = np.frombuffer(content[-8 - int.from_bytes(content[-8:-4], "little") : -8], np.uint8)
    for length in range(0, _footers._row_group_edges(footer.copy())[1][-1], 7):
        with pytest.raises(ValueError, match="damaged"):
            _footers._row_group_edges(footer[:length].copy())


@pytest.mark.parametrize("footer", [b"\x49", b"\x49\xfc", b"\x49\x1e\0\0"])
def test_a_list_of_row_groups_needs_a_whole_header_that_says_so(footer):
    with pytest.raises(ValueError, match="damaged"):
        _footers._row_group_edges(np.frombuffer(footer, np.uint8).copy())


def damaged_footers():
    """A real footer with bytes changed, lost, repeated or made into huge lengths, and noise."""
    stream, rng = io.BytesIO(), np.random.default_rng(0)
    table = pa.table(messy().iloc[:34, [0, -4, -2]]).replace_schema_metadata()
    pq.write_table(table, stream, row_group_size=2, write_page_index=True)
    content = stream.getvalue()
    whole = content[-8 - int.from_bytes(content[-8:-4], "little") : -8]
    for number in range(ROUNDS):
        footer = bytearray(whole if number % 10 else rng.bytes(rng.integers(1, 60)))
        for at in rng.integers(len(footer) if number % 2 else 120, size=rng.integers(1, 4)):
            patches = (rng.bytes(1), b"", b"\xff" * 9 + b"\x01", b"\x19\xfc\xff\x7f", b"\x1c" * 40)
            footer[at : at + rng.choice([0, 1, 1, 1, 30])] = patches[
                rng.choice([0, 0, 0, 1, 2, 3, 4])
            ]
        yield bytes(footer)


def test_damage_never_reads_outside_the_footer():
    """Uncompiled, every index is checked, and this one may not wrap around either."""
    if not os.environ.get("NUMBA_DISABLE_JIT"):
        test = f"{__file__}::test_damage_never_reads_outside_the_footer"
        few = {"NUMBA_DISABLE_JIT": "1", "FUZZ_ROUNDS": str(ROUNDS // 3)}
        subprocess.run([sys.executable, "-m", "pytest", test], env=os.environ | few, check=True)
        return

    class Checked(np.ndarray):
        def __getitem__(self, index):
            assert index >= 0
            return super().__getitem__(index)

    for footer in damaged_footers():
        try:
            header, edges = _footers._row_group_edges(np.frombuffer(footer, np.uint8).view(Checked))
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            assert header < edges[0] and edges == sorted(set(edges)) and edges[-1] <= len(footer)


def test_a_damaged_footer_is_refused_or_read_as_pyarrow_reads_it(tmp_path):
    def heights(metadata):
        return [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]

    path, n_read = tmp_path / "a.parquet", 0
    for footer in damaged_footers():
        path.write_bytes(b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1")
        try:
            pieces = [piece.metadata() for piece in _footers.pieces_of(path, Memory(), 1)]
        except (ValueError, OSError):
            continue
        n_read += 1
        assert [n for piece in pieces for n in heights(piece)] == heights(pq.read_metadata(path))
    assert n_read > ROUNDS / 50
