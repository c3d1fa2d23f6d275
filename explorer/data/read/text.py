"""From a file to its text, held as UTF-8 bytes."""

import codecs
import gzip
import io
import zlib
from pathlib import Path

import chardet

from explorer.data.limits import MAX_UNPACKED_BYTES, check_size
from explorer.errors import InputError
from explorer.monitor import checkpoint

ENCODINGS = ("utf-8", "utf-16", "cp932", "cp1252")
_BLOCK = 1 << 21


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """The file's content, unpacked if it is gzipped; with `most`, only that much of it."""
    # Unbuffered, or the whole file is copied again to join it to the bytes that were looked at.
    with path.open("rb", buffering=0) as file:
        if file.read(2) != b"\x1f\x8b":
            file.seek(0)
            return file.readall() if most is None else file.read(most)
        # Its last four bytes state the unpacked size, or are anything if it was cut short.
        file.seek(max(0, path.stat().st_size - 4))
        if most is None and int.from_bytes(file.read(), "little") > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path.name} unpacks to more than the limit of {MAX_UNPACKED_BYTES / 1e9:g} GB, "
                "or is damaged. Open a part of it, or copy it again."
            )
    try:
        with gzip.open(path) as packed:
            if most is not None:
                return packed.read(most)
            # Measured before it is kept, so that a refusal costs no memory.
            while packed.read(_BLOCK):
                checkpoint("Unpacking")
                check_size(packed.tell(), unpacked=True)
            packed.rewind()
            content = io.BytesIO()
            while block := packed.read(_BLOCK):
                checkpoint("Unpacking")
                content.write(block)
            return content.getvalue()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path.name} is a damaged or incomplete gzip file. Copy or download it again."
        ) from error


def to_utf8(data: bytes, encoding: str | None, name: str, *, whole: bool) -> tuple[bytes, str]:
    """The text and the encoding that it had. Unless `whole`, it may end inside a character."""
    checkpoint("Reading", 0)
    if encoding is None:
        encoding = chardet.detect(
            data,
            include_encodings=ENCODINGS,
            max_bytes=len(data),
            prefer_superset=True,
            no_match_encoding="cp932",  # it gives up on Japanese that starts far down a file
        )["encoding"]
    if encoding is None:
        raise InputError(
            f"{name} is a binary file, not a table. Open a CSV, TSV, Excel or Parquet file; "
            "if this is text, choose its encoding."
        )
    text = io.BytesIO()
    try:
        "".encode(encoding)  # Refuses codecs such as base64 too.
        decoder = codecs.getincrementaldecoder(encoding)()
        codec = codecs.lookup(encoding).name
        for start in range(0, len(data), _BLOCK):
            checkpoint("Reading", 0.1 * start / len(data))
            end = start + _BLOCK
            block = decoder.decode(data[start:end], whole and end >= len(data))
            if codec != "utf-8":
                text.write(block.encode())
    except LookupError as error:
        raise InputError(
            f"There is no encoding named {encoding}. Use one such as {', '.join(ENCODINGS)}."
        ) from error
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text throughout. Choose its encoding, or save it as UTF-8."
        ) from error
    return (data if codec == "utf-8" else text.getvalue()).removeprefix(codecs.BOM_UTF8), codec
