"""Charts, studies and screenings as bytes: one byte that names the format, then compressed MessagePack."""

import hashlib
import zlib
from typing import TypeVar

import msgspec

from model.errors import TrialsieveError

FORMAT = 1

T = TypeVar("T")


def pack(value: object) -> bytes:
    return bytes([FORMAT]) + zlib.compress(msgspec.msgpack.encode(value), level=3)


def unpack(blob: bytes, kind: type[T]) -> T:
    if blob[0] != FORMAT:
        raise TrialsieveError(f"The store holds data in format {blob[0]}, from a newer release. Upgrade Trialsieve.")
    return msgspec.msgpack.decode(zlib.decompress(blob[1:]), type=kind)


def digest(value: object) -> str:
    """Equal for equal values."""
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:32]
