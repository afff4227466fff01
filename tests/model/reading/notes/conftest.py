from datetime import date

import pytest

from model.chart import Note
from model.dates import When
from model.reading.notes.reader import read_note

WRITTEN = When.day(date(2024, 1, 10))


@pytest.fixture(scope="session")
def read(vocabulary):
    """Reads a text as a note of 10 January 2024."""
    return lambda text, when=WRITTEN: read_note(Note("DocumentReference/1", when, text), vocabulary)


@pytest.fixture(scope="session")
def findings_at(read):
    """The findings of the words that a text marks with «guillemets»."""

    def find(marked):
        start, end = marked.index("«"), marked.index("»") - 1
        findings = read(marked.replace("«", "").replace("»", "")).findings
        return [finding for finding in findings if finding.span.start < end and start < finding.span.end]

    return find


@pytest.fixture(scope="session")
def finding_at(findings_at):
    return lambda marked: findings_at(marked)[0]
