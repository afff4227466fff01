"""What was read in one chart's notes, kept under each note's content so that no note is read twice."""

import hashlib
import zlib
from collections.abc import Iterable

import msgspec

from model.chart import Chart, Kind, Note, Quantity
from model.memory.pickles import dumps, loads
from model.reading.meanings import Meanings
from model.reading.notes.finding import Context, Course, Denial, Finding, Phrase, ReadNote, Span
from model.reading.notes.reader import read_note
from model.reading.tumours.reader import Found, found_in_note
from model.terminology.concept import Route
from model.terminology.vocabulary import Vocabulary

_Place = tuple[int, int, int, int]  # a span's start and end, and the numbers of its sentence and its context


class _Rows(msgspec.Struct, array_like=True):
    """A `ReadNote` without its note. It holds offsets and concepts, and of the note's words only cues and values."""

    sentences: list[tuple[int, int]]
    contexts: list[Context]
    phrases: list[_Place]
    findings: list[tuple[_Place, str, Kind, Quantity | None, str, Route, Course, Denial | None]]


class _Content(msgspec.Struct, array_like=True):
    version: str
    notes: dict[bytes, bytes] = {}
    tumours: dict[bytes, bytes] = {}
    sources: set[bytes] = set()  # digests of the chart's notes, and of the words and codes of its records


_decode_rows = msgspec.msgpack.Decoder(_Rows).decode


class StoredNotes:
    """Reads the notes that `content` lacks. What another version of the reader left in it is ignored."""

    def __init__(self, chart: Chart, meanings: Meanings, version: str, content: bytes | None) -> None:
        self.meanings, self._vocabulary = meanings, meanings.vocabulary
        old = msgspec.msgpack.decode(zlib.decompress(content), type=_Content) if content else _Content(version)
        self._old = old if old.version == version else _Content(version)
        keys = set(map(_key, chart.notes))
        words = {(fact.text, fact.codings[0].code if fact.codings else "") for fact in chart.facts}
        notes = {key: rows for key, rows in self._old.notes.items() if key in keys}
        self._new = _Content(version, notes, {}, keys | {_digest(each)[:6] for each in words})
        self.has_lost_text = old.version != version or not old.sources <= self._new.sources

    def read(self, note: Note) -> ReadNote:
        if rows := self._new.notes.get(key := _key(note)):
            return _from_rows(_decode_rows(rows), note, self._vocabulary)
        read = read_note(note, self._vocabulary)
        self._new.notes[key] = msgspec.msgpack.encode(_as_rows(read))
        return read

    def found_in(self, read: ReadNote) -> list[Found]:
        """The parts of a tumour's history. Earlier notes can change them, but only through the findings' dates."""
        key = _digest((read.note, [finding.context.when for finding in read.findings]))
        if content := self._old.tumours.get(key):
            self._new.tumours[key] = content
            return loads(content, self._vocabulary)
        found = found_in_note(read, self._vocabulary)
        self._new.tumours[key] = dumps(found, self._vocabulary)
        return found

    def new_content(self) -> bytes | None:
        """None if the store has it all already."""
        is_same = self._new == self._old and not self.has_lost_text
        return None if is_same else zlib.compress(msgspec.msgpack.encode(self._new), level=3)


def _key(note: Note) -> bytes:
    return _digest((note.text, note.when))


def _digest(value: object) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode(value), digest_size=16).digest()


def _as_rows(read: ReadNote) -> _Rows:
    sentences: dict[tuple[int, int], int] = {}
    contexts: dict[Context, int] = {}

    def places(items: Iterable[Phrase | Finding]) -> list[_Place]:
        return [
            (
                each.span.start,
                each.span.end,
                sentences.setdefault((each.sentence.start, each.sentence.end), len(sentences)),
                contexts.setdefault(each.context, len(contexts)),
            )
            for each in items
        ]

    phrases = places(read.phrases)
    findings = [
        (place, each.concept.id, each.kind, each.quantity, each.answer, each.route, each.course, each.denial)
        for place, each in zip(places(read.findings), read.findings, strict=True)
    ]
    return _Rows(list(sentences), list(contexts), phrases, findings)


def _from_rows(rows: _Rows, note: Note, vocabulary: Vocabulary) -> ReadNote:
    sentences, contexts = [Span(*each) for each in rows.sentences], rows.contexts
    phrases = [Phrase(Span(start, end), sentences[s], contexts[c]) for start, end, s, c in rows.phrases]
    findings = [
        Finding(vocabulary[id], kind, Span(start, end), sentences[s], contexts[c], quantity, answer, route, course, no)
        for (start, end, s, c), id, kind, quantity, answer, route, course, no in rows.findings
    ]
    return ReadNote(note, tuple(phrases), tuple(findings))
