"""A quote inside the words that its note has around it."""

import re
from dataclasses import dataclass

from agent.store.blobs import digest
from model.chart import Chart, Note
from model.screening import Evidence

_AROUND = 70  # characters


@dataclass(frozen=True, slots=True)
class Excerpt:
    note: str  # its `note_key`
    title: str
    before: str
    after: str


def note_key(note: Note) -> str:
    """Names a note in an address. A run can add notes before it, or change its text and so move a quote."""
    return digest((note.resource, note.text))[:16]


def find_excerpt(chart: Chart, evidence: Evidence) -> Excerpt | None:
    """None if the note has changed since the screening, so that nothing else is ever marked as the quote."""
    start = evidence.start or 0
    end = start + len(evidence.quote)
    for note in chart.notes if evidence.quote else ():
        if note.resource == evidence.resource and note.text[start:end] == evidence.quote:
            before, after = note.text[max(0, start - _AROUND) : start], note.text[end : end + _AROUND]
            if start > _AROUND:
                before = f"… {before.partition(' ')[2]}"
            if end + _AROUND < len(note.text):
                after = f"{after.rpartition(' ')[0]} …"
            return Excerpt(note_key(note), note.title, _one_line(before.lstrip()), _one_line(after.rstrip()))
    return None


def _one_line(text: str) -> str:
    """Line ends stay visible, or the items of a list would run together."""
    return re.sub(r"(?<![.:\s])\s*[\r\n]\s*", " · ", text)
