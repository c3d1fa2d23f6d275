"""From a file to its text, held as UTF-8 bytes."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chardet

from explorer.data.limits import MAX_UNPACKED_BYTES, check_size
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading
from explorer.wording import file_name, fill

UNICODE = ("utf-8", "utf-16", "utf-16-le", "utf-16-be")
ENCODINGS = (
    *UNICODE,
    *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949", "cp874", "koi8-r"),
    *(f"cp{page}" for page in range(1250, 1258)),
)
# No encoding here has a byte below @ inside a character of two bytes.
_WORD = re.compile(rb"(?<![@-\xff])[@-~]*[\x80-\xff][@-\xff]*")
_WORD_END = re.compile(rb"[\0-?]|\Z")
# chardet rules out Shift JIS for kana, which is one byte wide or has few different lead bytes.
# An odd run of half-width bytes is in no encoding of two; one below 0xC0 is no Cyrillic capital.
_KANA_RUN = re.compile(
    rb"(?<![\x80-\xff])(?:(?:[\x82\x83][@-\xf1]){2}"
    rb"|(?=[\xc0-\xdf]*[\xa6-\xbf])[\xa6-\xdf](?:[\xa6-\xdf]{2})+$)"
)
_KANA_WORD = re.compile(rb"(?:[\x81-\x83].|[@-~\xa1-\xdf])+")
# It takes signs (£ ° µ ³ –) for letters, and tosses a coin over a few lone accents (é ø ñ).
_LONE = rb".|(?:[@-~]|[\x80\xa0-\xbe%b](?![\x80-\xff])|(?<=[a-z])[\x91-\x97]|[\x80-\x9f]$)+"
_SIGN_WORD = re.compile(_LONE % b"")
_ACCENT_WORD = re.compile(_LONE % rb"\xc0-\xef\xf1-\xf4\xf6-\xfa\xfc")
_SAMPLE_BLOCK = 1 << 16
_BLOCK = 1 << 21


class Text(NamedTuple):
    utf8: bytes
    encoding: str  # that the file had

    @property
    def notes(self) -> tuple[Note, ...]:
        if self.encoding in ("utf-8", "utf-8-sig"):
            return ()
        sample = b" ".join(next(_words(self.utf8), [])[:20]) or self.utf8[:100]
        return (
            Reading.ENCODING(encoding=self.encoding, sample=sample.decode(errors="ignore")[:50]),
        )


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
            problem = _(
                "{file} unpacks to more than the limit of {limit:g} GB, or is damaged. Open a "
                "part of it, or copy it again."
            )
            raise InputError(fill(problem, file=file_name(path), limit=MAX_UNPACKED_BYTES / 1e9))
    try:
        with gzip.open(path) as packed:
            if most is not None:
                return packed.read(most)
            # Measured before it is kept, so that a refusal costs no memory.
            while packed.read(_BLOCK):
                checkpoint(_("Unpacking"))
                check_size(packed.tell(), unpacked=True)
            packed.rewind()
            content = io.BytesIO()
            while block := packed.read(_BLOCK):
                checkpoint(_("Unpacking"))
                content.write(block)
            return content.getvalue()
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        problem = _("{file} is a damaged or incomplete gzip file. Copy or download it again.")
        raise InputError(fill(problem, file=file_name(path))) from error


def _words(data: bytes) -> Iterator[list[bytes]]:
    """The distinct words that are not ASCII, of each block that has any."""
    start = 0
    while start < len(data):
        checkpoint()
        end = next(_WORD_END.finditer(data, min(start + _SAMPLE_BLOCK, len(data)))).end()
        if not (block := data[start:end]).isascii():
            yield list(dict.fromkeys(_WORD.findall(block)))
        start = end


def _sample(data: bytes) -> tuple[bytes, str]:
    """What chardet is shown, and the encoding that it is to answer if that is nothing.

    It is made for prose. A table's figures drown its few words, and some words mislead it.
    """
    if data.count(0, 0, 4096) > 1:  # UTF-16, or not text
        return data[:_SAMPLE_BLOCK], "utf-8"
    words = dict.fromkeys(word for block in islice(_words(data), 8) for word in block)
    if any(map(_KANA_RUN.search, words)):
        misleading, usual = _KANA_WORD, "cp932"
    else:
        misleading = _ACCENT_WORD if all(map(_ACCENT_WORD.fullmatch, words)) else _SIGN_WORD
        usual = "cp1252" if words else "utf-8"
    return b"".join(word + b"\r\n" for word in words if not misleading.fullmatch(word)), usual


def decode(
    data: bytes, name: str, encoding: str | None, expected: str | None = None, *, whole: bool = True
) -> Text:
    """With `expected`, text that is not Unicode has that encoding.

    Unless `whole`, the data may end inside a character.
    """
    checkpoint(_("Reading"), 0)
    if not encoding:
        sample, usual = _sample(data if whole else data[: data.rfind(b"\n") + 1 or None])
        found = chardet.detect(
            sample,
            include_encodings=UNICODE if expected else ENCODINGS,
            no_match_encoding=None if expected else "cp932",  # as it is for a single kanji
            empty_input_encoding=None if expected else usual,
        )
        encoding = found["encoding"] or expected
    if encoding is None:
        problem = _(
            "{file} is a binary file, not a table. Open a CSV, TSV, Excel or Parquet file; if "
            "this is text, choose its encoding."
        )
        raise InputError(fill(problem, file=name))
    text = io.BytesIO()
    try:
        "".encode(encoding)  # Refuses codecs such as base64 too.
        decoder = codecs.getincrementaldecoder(encoding)()
        codec = codecs.lookup(encoding).name
        for start in range(0, len(data), _BLOCK):
            checkpoint(_("Reading"), 0.1 * start / len(data))
            end = start + _BLOCK
            block = decoder.decode(data[start:end], whole and end >= len(data))
            if codec != "utf-8":
                text.write(block.encode())
    except LookupError as error:
        problem = _(
            "There is no encoding named {encoding}. Use one such as utf-8, cp932 or cp1252."
        )
        raise InputError(fill(problem, encoding=encoding)) from error
    except UnicodeError as error:
        problem = _(
            "{file} is not {encoding} text throughout. Choose its encoding, or save it as UTF-8."
        )
        raise InputError(fill(problem, file=name, encoding=encoding)) from error
    return Text(
        (data if codec == "utf-8" else text.getvalue()).removeprefix(codecs.BOM_UTF8), codec
    )
