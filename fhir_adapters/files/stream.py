"""A file's bytes, unpacked if need be and held to the limits."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fhir_adapters import limits
from model.errors import InputError

_GZIP = b"\x1f\x8b"
_RATIO_FROM = 16 * limits.MB  # a small file is harmless however well it packs


class CutShort(Exception):
    """The rest of the file cannot be read. The message says why, and quotes nothing."""


class _Unpacked(io.RawIOBase):
    def __init__(self, packed: io.BufferedReader, path: Path) -> None:
        self._packed, self._unpacked, self._path = packed, gzip.GzipFile(fileobj=packed), path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._unpacked.readinto1(buffer)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise CutShort("the gzip is cut short or damaged") from None
        allowed = min(limits.FILE_BYTES, _RATIO_FROM + limits.PACKING_RATIO * self._packed.tell())
        if self._unpacked.tell() > allowed:
            raise InputError(
                f"{self._path} unpacks to more than the limit of {limits.PACKING_RATIO} times its size or "
                f"{limits.FILE_BYTES // 2**30} GB. If it really is an export, unpack it and split it first."
            )
        return count


def refuse_large(path: Path) -> None:
    if path.stat().st_size > limits.FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {limits.FILE_BYTES // 2**30} GB. Split it.")


@contextmanager
def open_stream(path: Path) -> Iterator[io.BufferedReader]:
    """The content after any byte-order mark."""
    refuse_large(path)
    with path.open("rb") as file:
        stream: io.BufferedReader[Any] = file
        if file.peek(2).startswith(_GZIP):
            stream = io.BufferedReader(_Unpacked(file, path), 256 * 1024)
        start = stream.peek(3)
        if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{path} is saved as UTF-16, and FHIR JSON is UTF-8. Save it again as UTF-8.")
        if start.startswith(codecs.BOM_UTF8):
            stream.read(3)
        yield stream
