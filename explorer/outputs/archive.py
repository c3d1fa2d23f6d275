"""A project's container: a ZIP file of JSON and NumPy arrays that is safe to open."""

import io
import json
import math
import zipfile
from collections.abc import Sequence
from typing import Any, TypeVar, get_args, get_origin

import msgspec
import numpy as np
import polars as pl

from explorer.analysis.settings import Subset
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

MANIFEST = "project.json"
# A file may unpack to FREE_BYTES, plus MOST_RATIO times its own size, but never past MOST_BYTES.
FREE_BYTES = 64_000_000
MOST_RATIO = 50
MOST_BYTES = 16_000_000_000
_CHUNK = 1 << 20
_TEXTS = pl.Struct({"texts": pl.List(pl.String)})
_KINDS: dict[Any, str] = {np.floating: "f", np.integer: "i", np.bool_: "b", Any: "biuf"}
_NUMBER = "$number"  # the key of a number that JSON lacks: nan, inf or -inf
T = TypeVar("T")


class Refused(InputError):
    """The file may be sound, but is not opened."""


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._packed = self._unpacked = self._count = 0
        self._stored: dict[int, tuple[np.ndarray, str]] = {}

    def write(self, header: dict[str, Any], content: msgspec.Struct) -> None:
        plain = header | msgspec.to_builtins(content, str_keys=True, enc_hook=self._store)
        text = json.dumps(_finite(plain), ensure_ascii=False, allow_nan=False)
        if len(manifest := text.encode(errors="replace")) > FREE_BYTES:  # It would not open.
            raise InputError(_("The project is too large to save. Remove some pinned runs."))
        self._put(MANIFEST, [manifest], pack=True)

    def _store(self, value: Any) -> object:
        """What stands in the manifest for a value that JSON lacks."""
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Subset):
            return vars(value)
        if isinstance(value, pl.DataFrame):
            return [(cells.name, cells) for cells in value]
        return self._texts(value) if isinstance(value, pl.Series) else self._array(value)

    def _array(self, values: np.ndarray) -> str:
        if id(values) not in self._stored:  # Runs share arrays, such as their rows.
            plain = np.asarray(values, np.asarray(values).dtype.newbyteorder("<"), order="C")
            if plain.dtype.kind not in "biuf":
                raise TypeError(f"A project cannot hold an array of {plain.dtype}.")
            header = io.BytesIO()
            np.lib.format.write_array_header_1_0(
                header, np.lib.format.header_data_from_array_1_0(plain)
            )
            name = self._next_name("arrays", "npy")
            # Floats hardly shrink, and trying takes most of the time.
            pack = plain.dtype.kind != "f" or plain.nbytes < _CHUNK
            self._put(name, [header.getvalue(), plain.reshape(-1).view(np.uint8).data], pack)
            self._stored[id(values)] = values, name
        return self._stored[id(values)][1]

    def _texts(self, values: pl.Series) -> list[str]:
        names = []
        size = int(values.str.len_bytes().sum()) + 4 * len(values)
        for part in blocks(len(values), max(1, _CHUNK * len(values) // max(size, 1))):
            encoded = io.BytesIO()
            values[part].implode().to_frame("texts").write_ndjson(encoded)
            names.append(self._next_name("texts", "json"))
            self._put(names[-1], [encoded.getbuffer()], pack=True)
        return names

    def _next_name(self, folder: str, suffix: str) -> str:
        self._count += 1
        return f"{folder}/{self._count}.{suffix}"

    def _put(self, name: str, parts: Sequence[bytes | memoryview], pack: bool) -> None:
        size = sum(map(len, parts))
        self._unpacked += size
        if self._unpacked > MOST_BYTES:
            raise InputError(
                _("A project holds at most {size} GB. Remove some pinned runs.").format(
                    size=MOST_BYTES // 10**9
                )
            )
        # Very repetitive data is left unpacked where it would otherwise pass for a bomb.
        pack = pack and self._unpacked <= FREE_BYTES + MOST_RATIO * self._packed
        self._archive.compression = zipfile.ZIP_DEFLATED if pack else zipfile.ZIP_STORED
        self._archive.compresslevel = 1
        with self._archive.open(name, "w", force_zip64=size > 1 << 30) as member:
            for part in parts:
                for chunk in blocks(len(part), _CHUNK):
                    checkpoint(_("Saving the project"))
                    member.write(part[chunk])
        self._packed += self._archive.getinfo(name).compress_size


class Reader:
    """Raises ValueError, KeyError or one of zipfile's errors where the file is damaged."""

    def __init__(self, archive: zipfile.ZipFile, file_size: int) -> None:
        self._archive = archive
        self._arrays: dict[str, np.ndarray] = {}
        self._texts: set[str] = set()
        self._subsets: dict[tuple[str, str], Subset] = {}
        members = archive.infolist()
        self._total = sum(member.file_size for member in members)
        self._done = 0
        if self._total > min(FREE_BYTES + MOST_RATIO * file_size, MOST_BYTES):
            sentence = _(
                "This file would unpack to {size:,.0f} MB, far more than a saved "
                "project of its size, so it was not opened. Ask its sender to save it again."
            )
            raise Refused(sentence.format(size=self._total / 1e6))
        if {member.compress_type for member in members} - {
            zipfile.ZIP_STORED,
            zipfile.ZIP_DEFLATED,
        }:
            raise ValueError("an unknown kind of compression")

    def manifest(self) -> dict[str, Any]:
        expect(self._archive.getinfo(MANIFEST).file_size <= FREE_BYTES, "an oversized manifest")
        return json.loads(
            self._bytes(MANIFEST),
            object_hook=lambda found: float(found[_NUMBER]) if _NUMBER in found else found,
        )

    def convert(self, manifest: dict[str, Any], kind: type[T]) -> T:
        return msgspec.convert(manifest, kind, str_keys=True, dec_hook=self._load)

    def _load(self, kind: Any, saved: Any) -> object:
        """The reverse of `Writer._store`."""
        if kind is Subset:  # Runs within the same rows must share one.
            title, rows = msgspec.convert([saved["title"], saved["rows"]], tuple[str, str])
            return self._subsets.setdefault((title, rows), Subset(title, self.array(rows, "i")))
        if kind is pl.DataFrame:
            names, parts = zip(*msgspec.convert(saved, list[tuple[str, list[str]]]), strict=True)
            texts = zip(names, self.texts(parts), strict=True)
            return pl.DataFrame([cells.alias(name) for name, cells in texts])
        if kind is pl.Series:
            return self.texts([saved])[0]
        if isinstance(saved, np.ndarray):  # made by a migration
            return saved
        (number,) = [Any] if kind is np.ndarray else get_args(get_args(kind)[1])
        return self.array(saved, _KINDS[get_origin(number) or number])

    def array(self, name: str, kinds: str) -> np.ndarray:
        """An array of one of NumPy's `kinds` of number."""
        if name not in self._arrays:
            self._arrays[name] = self._read_array(name)
        expect(self._arrays[name].dtype.kind in kinds, f"the wrong kind of number in {name}")
        return self._arrays[name]

    def texts(self, columns: Sequence[Sequence[str]]) -> list[pl.Series]:
        """Several lists of texts at once, each given by the names of its parts."""
        names, known = [name for column in columns for name in column], len(self._texts)
        self._texts.update(names)
        expect(len(self._texts) == known + len(names), "texts that are listed twice")

        def decode(name: str) -> pl.Series:
            whole = pl.Series([self._bytes(name)]).cast(pl.String).str.json_decode(_TEXTS)
            return whole.struct.field("texts")[0]

        parts = dict(zip(names, parallel_map(decode, names), strict=True))
        none = pl.Series("", [], pl.String)
        return [
            pl.concat([none, *(parts[name].alias("") for name in column)]) for column in columns
        ]

    def _bytes(self, name: str) -> bytes:
        # Asking for the stated size stops a member that unpacks to more than it admits.
        with self._archive.open(name) as member:
            return self._counted(member.read(self._archive.getinfo(name).file_size))

    def _read_array(self, name: str) -> np.ndarray:
        with self._archive.open(name) as member:
            expect(np.lib.format.read_magic(member) == (1, 0), f"an unknown layout in {name}")
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
            size = self._archive.getinfo(name).file_size - member.tell()
            expect(dtype.kind in "biuf" and not by_columns, f"something besides numbers in {name}")
            expect(dtype.isnative and dtype.char not in "eg", f"an unusual number in {name}")
            expect(math.prod(shape) * dtype.itemsize == size, f"the wrong size of {name}")
            raw = np.empty(size, np.uint8)
            for chunk in blocks(size, _CHUNK):
                raw.data[chunk] = self._counted(member.read(_CHUNK))
        return raw.view(dtype).reshape(shape)

    def _counted(self, content: bytes) -> bytes:
        self._done += len(content)
        checkpoint(_("Opening the project"), min(1.0, self._done / max(self._total, 1)))
        return content


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_finite, value))
    return {_NUMBER: str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def expect(condition: object, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
