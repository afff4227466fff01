"""The resources of one file, read as a stream."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypedDict

import msgspec
import orjson

from fhir_adapters import limits
from fhir_adapters.files.bundles import Piece, entries_of, unbundle, unpack
from fhir_adapters.files.damage import NOT_JSON, Damage, broken_bundle, salvage
from fhir_adapters.files.stream import CutShort, open_stream
from fhir_adapters.resources.references import subject_of

LINE_SUFFIXES = (".ndjson", ".jsonl")
BROKEN_LINE = "a line is not valid JSON in UTF-8"
_READ_WHOLE = ("Bundle", "Patient", "Medication", "Binary")
_WHOLE_BYTES = 16 * limits.MB  # a document up to this size is parsed in one go
_TWO_OBJECTS = re.compile(rb"\s*\{[^\n]*\}[ \t\r]*\n\s*\{")
_INDENTED = re.compile(rb"\s*(?:\[|\{[ \t\r]*\n[ \t]+)")
_ENTRIES = re.compile(rb'"entry"\s*:')
_BUNDLE = re.compile(rb'"(?:Bundle|entry|resource)"')
_TOO_LONG = f"a resource is larger than {limits.RESOURCE_BYTES // limits.MB} MB"


class _Label(TypedDict, total=False):
    """All that sorting a clinical record needs. The rest is skipped, which is several times quicker than parsing it."""

    resourceType: Any
    subject: Any
    patient: Any


_read_label: Any = msgspec.json.Decoder(_Label).decode


def read_file(path: Path) -> Iterator[Piece]:
    """Each resource, and each piece that is broken."""
    try:
        yield from _lines(path) if _has_lines(path) else _document(path)
    except CutShort as reason:
        yield Damage(str(reason))
    except RecursionError:
        yield Damage("its Bundles are nested too deeply")


def is_named(path: Path, *suffixes: str) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(suffixes)


def _has_lines(path: Path) -> bool:
    """The name decides, unless the content plainly says otherwise: some servers call their NDJSON ".json"."""
    with open_stream(path) as stream:
        start = stream.read1(limits.MB)
    if is_named(path, *LINE_SUFFIXES):
        return not _INDENTED.match(start)
    return bool(_TWO_OBJECTS.match(start))


def _lines(path: Path) -> Iterator[Piece]:
    with open_stream(path) as stream:
        while line := stream.readline(limits.RESOURCE_BYTES):
            if len(line) == limits.RESOURCE_BYTES:
                yield from salvage(line[: limits.MB], _TOO_LONG)
                while line and not line.endswith(b"\n"):
                    line = stream.readline(limits.MB)
            elif not line.isspace():
                yield from _line(line.removeprefix(b"\xef\xbb\xbf"))  # files joined with `cat` keep their marks


def _line(line: bytes) -> Iterator[Piece]:
    try:
        resource = _read_label(line)
        if len(resource) < 2 or resource.get("resourceType") in _READ_WHOLE:
            resource = orjson.loads(line)
    except msgspec.ValidationError:
        resource = None
    except (ValueError, msgspec.DecodeError, RecursionError):
        yield from salvage(line, BROKEN_LINE)
        return
    if not isinstance(resource, dict):
        yield Damage("a line is not a JSON object")
    elif (kind := resource.get("resourceType")) == "Bundle":
        yield from unpack(resource)
    elif isinstance(kind, str):
        yield resource, line
    elif subject := subject_of(resource):  # without one it is no record at all, such as a line of an export's log
        yield Damage("a line has no resourceType", subject=subject)


def _document(path: Path) -> Iterator[Piece]:
    content = b""
    try:
        with open_stream(path) as stream:
            content = stream.read(_WHOLE_BYTES)
        if len(content) < _WHOLE_BYTES:
            return unpack(orjson.loads(content) if content.strip() else None)
    except (CutShort, orjson.JSONDecodeError):
        pass  # streaming keeps whatever can be kept
    return unbundle(_above_entries(content[: limits.MB]), lambda: _entries(path))


def _above_entries(start: bytes) -> object:
    """A Bundle's type, total and links, which servers put first."""
    try:
        return orjson.loads(_ENTRIES.split(start, 1)[0] + b'"entry": []}')
    except orjson.JSONDecodeError:
        return None


def _entries(path: Path) -> Iterator[object]:
    """A document's entries as far as it is valid JSON, and then the damage."""
    try:
        yield from _streamed(path)
    except CutShort as reason:
        yield Damage(str(reason))


def _streamed(path: Path) -> Iterator[object]:
    import ijson

    with open_stream(path) as stream:
        start = stream.read1(limits.MB)
    is_array, begun = start.lstrip().startswith(b"["), False
    try:
        with open_stream(path) as stream:
            for item in _Items(stream, "item" if is_array else "entry.item"):
                begun = True
                yield {"resource": item} if is_array and not isinstance(item, Damage) else item
        if not begun:  # valid, large and no Bundle: one resource, such as a Binary
            with open_stream(path) as stream:
                yield from entries_of(orjson.loads(stream.read(limits.RESOURCE_BYTES)))
    except (ijson.JSONError, ValueError):
        if begun or is_array or _BUNDLE.search(start):
            with open_stream(path) as stream:
                yield from broken_bundle(stream, path.name)
        else:
            yield from salvage(start, NOT_JSON)


class _Items:
    """The items under one path of a JSON stream. It feeds ijson, which has no limit on size or depth of its own."""

    def __init__(self, stream: io.BufferedReader, prefix: str) -> None:
        self._stream, self._prefix = stream, prefix
        self._size = self._depth = 0
        self._is_at_end = False

    def __iter__(self) -> Iterator[object]:
        """A stray brace ends an item early, and shows only later. So the item before a syntax error is damage."""
        import ijson

        held: list[object] = []
        try:
            for item in ijson.items(self, self._prefix, use_float=True, buf_size=4096):
                self._size = self._depth = 0
                yield from held
                held = [item]
        except (ijson.JSONError, CutShort) as error:
            if self._is_at_end or isinstance(error, CutShort):  # the JSON is valid as far as it goes
                yield from held
            elif held:
                yield from salvage(json.dumps(held[0]).encode(), NOT_JSON)
            raise
        yield from held

    def read(self, size: int) -> bytes:
        chunk = self._stream.read1(size) if size else b""
        self._is_at_end = bool(size) and not chunk
        self._size += len(chunk)
        self._depth += chunk.count(b"{") + chunk.count(b"[") - chunk.count(b"}") - chunk.count(b"]")
        if self._size > limits.RESOURCE_BYTES:
            raise CutShort(_TOO_LONG)
        if self._depth > limits.NESTING:
            raise CutShort(f"its JSON is nested more than {limits.NESTING:,} deep")
        return chunk
