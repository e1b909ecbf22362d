"""From a path or a stream to bytes of a known format."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import IO, Any

import pyarrow as pa

from featrank import _budgets as budgets
from featrank._errors import InputError, check_limit, listing, suggest
from featrank._options.reading import ReadOptions, Source, option
from featrank.io._limits import check_unpacked

_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
}
_SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"ARROW1\0": "feather",
    b"FEA1\0": "feather",
    b"\xd0\xcf\x11\xe0": "excel",
    b"MATLAB 5.0 MAT": "mat",
    b"MATLAB 7.3 MAT": "mat",
    b"\x89HDF": "h5ad",
    b"\x93NUMPY": "npz",
}
# Only formats that their content does not give away, or that a damaged file should be blamed on.
_EXTENSIONS = {
    **dict.fromkeys((".svm", ".svmlight", ".libsvm"), "svmlight"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".ods"), "excel"),
    **{f".{name}": name for name in ("arff", "parquet", "feather", "mat", "npz", "h5ad")},
}
_PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
_ARFF = re.compile(rb"^\s*@(?:relation|attribute)[ \t]", re.IGNORECASE | re.MULTILINE)
_SVMLIGHT = re.compile(rb"[+-]?[\d.]+(?:[ \t]+qid:\d+)?[ \t]+\d+:[+-]?[\d.]")
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]  # the stricter, the earlier
_CHUNK = 8 << 20


@dataclass(frozen=True)
class Content:
    """An open, unpacked file."""

    stream: IO[bytes]
    format: str
    is_utf8: bool = False  # it came from a text stream

    def utf8(self, encoding: str | None) -> bytes:
        """All of a text file, in UTF-8."""
        size = self.stream.seek(0, os.SEEK_END)
        check_limit("The file has {} bytes", size, budgets.MOST_FILE_BYTES, "Save it as Parquet.")
        self.stream.seek(0)
        data = _to_utf8(self.stream.read(), "utf-8" if self.is_utf8 else encoding)
        return data.removeprefix(b"\xef\xbb\xbf")


def name_of(source: Source) -> str:
    """What to call a source in messages."""
    if isinstance(source, str | os.PathLike):
        return "standard input" if source == "-" else Path(source).name
    name = getattr(source, "name", None)
    return Path(name).name if isinstance(name, str) else "the stream"


def opened(source: Source, options: ReadOptions) -> Content:
    """Open and unpack `source`, and tell its format from its content, or else from its name."""
    stream, is_utf8 = _open(source)
    name = PurePath(name_of(source).lower())
    try:
        stream, name, kind = _unpacked(stream, name)
        start = _peek(stream)
        if not start.strip():
            raise InputError(f"Cannot read {name_of(source)!r}: the file is empty.")
    except BaseException:
        stream.close()
        raise
    kind = kind or next(
        (kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), None
    )
    kind = kind or _EXTENSIONS.get(name.suffix) or _text_format(start)
    return Content(stream, options.input_format or kind, is_utf8)


def _open(source: Source) -> tuple[IO[bytes], bool]:
    if isinstance(source, str) and source == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Name a file, or pipe one in.")
        source = getattr(sys.stdin, "buffer", sys.stdin)
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "read"):
            raise InputError(f"Expected a path or an open file, not {type(source).__name__}.")
        return _drained(source)
    if re.match(r"[A-Za-z][\w+]+://", str(source)):
        raise InputError(f"{str(source)!r} is a URL. Download it, and name the local file.")
    path = Path(source).expanduser()
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder. Name a file in it.")
    if not path.exists():
        beside = [other.name for other in path.parent.glob("*")]
        raise InputError(f"The file {str(path)!r} does not exist.{suggest(path.name, beside)}")
    if path.is_file():
        return path.open("rb"), False
    with path.open("rb") as pipe:
        return _drained(pipe)


def _drained(
    stream: Any, packed_so_far: Callable[[], int] = lambda: budgets.MOST_FILE_BYTES
) -> tuple[IO[bytes], bool]:
    """A stream's content in memory, and whether the stream gave text."""
    copy, is_text = io.BytesIO(), False
    while chunk := stream.read(_CHUNK):
        is_text = isinstance(chunk, str)
        copy.write(chunk.encode() if is_text else chunk)
        check_unpacked(copy.tell(), packed_so_far())
    copy.seek(0)
    return copy, is_text


def _peek(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(1 << 16)
    stream.seek(0)
    return start


def _unpacked(stream: IO[bytes], name: PurePath) -> tuple[IO[bytes], PurePath, str | None]:
    """The content of a compressed file, its name, and its format if an archive shows that."""
    start = _peek(stream)
    if name.suffix in _PACKED:
        name = PurePath(name.stem)
    for signature, unpacker in _UNPACKERS.items():
        if start.startswith(signature):
            with stream as packed:
                stream, _ = _drained(unpacker(packed), packed.tell)
            break
    if not _peek(stream).startswith(b"PK\x03\x04"):
        return stream, name, None
    with zipfile.ZipFile(stream) as archive:
        members = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
        check_unpacked(sum(m.file_size for m in members), sum(m.compress_size for m in members))
        names = [member.filename for member in members]
        if "[Content_Types].xml" in names or "content.xml" in names:
            return stream, name, "excel"
        if all(member.endswith(".npy") for member in names):
            return stream, name, "npz"
        if len(names) > 1:
            raise InputError(f"The archive holds several files: {listing(names)}. Unpack one.")
        content = io.BytesIO(archive.read(members[0]))
    stream.close()
    return content, PurePath(names[0].lower()), None


def _text_format(start: bytes) -> str:
    if _ARFF.search(start):
        return "arff"
    lines = [line.strip() for line in start.splitlines() if not line.startswith(b"#")]
    first = next((line for line in lines if len(line.split(None, 1)) > 1 or b"," in line), b"")
    return "svmlight" if _SVMLIGHT.match(first) and b"," not in first else "csv"


def _to_utf8(data: bytes, encoding: str | None) -> bytes:
    if encoding is None:
        from charset_normalizer import from_bytes

        # Tables are not prose, so no reading is dropped for looking messy.
        matches = from_bytes(
            data, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False
        )
        encoding = min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)
        if encoding is None:
            raise InputError(
                "The file is not text in UTF-8, UTF-16 or cp1252, nor in another known format. "
                f"Name its encoding with {option('encoding')}."
            )
        if encoding == "utf_8":
            return data
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r} in {option('encoding')}.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} is not valid {encoding}. Name the encoding with {option('encoding')}."
        ) from None
