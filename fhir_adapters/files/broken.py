"""The entries of a Bundle that is not valid JSON. It is cut where each entry begins, and each piece is read alone."""

import io
import json
import re
from collections.abc import Iterator

import orjson

from fhir_adapters import limits
from fhir_adapters.files.damage import Damage, salvage

NOT_JSON = "the file is cut short, or is not valid JSON in UTF-8"
_BROKEN_ENTRY = "an entry of a Bundle is not valid JSON in UTF-8"
# Inside a string these quotation marks would be escaped, so no text in a record can pass for the start of an entry.
_ENTRY = re.compile(rb'\{\s{0,200}"(?:fullUrl|resource|search|request)"\s{0,20}:')
_LONGEST_START = 256
_CLOSERS = re.compile(r"[\s,]*+(?:\][\s,\]}]*)?")


def has_entries(start: bytes) -> bool:
    return bool(_ENTRY.search(start))


def recovered_entries(stream: io.BufferedReader) -> Iterator[object]:
    """Each entry or the Damage in its place, and Damage that names nobody if the Bundle's own ends are broken."""
    pieces = _pieces(stream)
    head, last = next(pieces), b""
    for piece in pieces:
        if last:
            yield from _entry(last, *_split(last))
        last = piece
    entry, rest = _split(last)
    try:
        orjson.loads(head + rest.lstrip(", \t\r\n").encode())
    except orjson.JSONDecodeError:
        yield from _entry(last, entry, rest)
        yield Damage(NOT_JSON)
    else:
        yield from _entry(last, entry, "")


def _entry(piece: bytes, entry: object, rest: str) -> list[object]:
    """A stray brace can end an entry early, so one with anything left over is not believed."""
    return [entry] if entry and _CLOSERS.fullmatch(rest) else [*salvage(piece, _BROKEN_ENTRY)]


def _split(piece: bytes) -> tuple[object, str]:
    try:
        text = piece.decode()
        end = json.JSONDecoder().raw_decode(text)[1]
        return orjson.loads(text[:end]), text[end:]
    except (ValueError, RecursionError):
        return None, ""


def _pieces(stream: io.BufferedReader) -> Iterator[bytes]:
    pending = bytearray()
    while chunk := stream.read1(limits.MB):
        searched, start = max(1, len(pending) - _LONGEST_START), 0
        pending += chunk
        for end in [found.start() for found in _ENTRY.finditer(pending, searched)]:
            yield bytes(pending[start:end])
            start = end
        del pending[:start]
        if len(pending) > limits.RESOURCE_BYTES:
            del pending[limits.MB : -_LONGEST_START]  # enough is left to tell whose it was
            pending[limits.MB : limits.MB] = b"\0"  # and never enough to be valid
    yield bytes(pending)
