"""Reads a note: its layout, then each sentence, then the dates that depend on the day it was written."""

from dataclasses import replace
from functools import lru_cache

from model.chart import Kind, Note
from model.dates import When
from model.notes.columns import find_cells
from model.notes.context import Sense
from model.notes.finding import Context, Finding, Phrase, ReadNote, Span
from model.notes.findings import Statement, read_sentence
from model.notes.references import with_allusions, with_pronouns
from model.notes.sections import split_passages
from model.notes.unnamed import staging_of
from model.terminology.vocabulary import Vocabulary

# Templates and copied text repeat most sentences, within a chart and across charts.
_read_sentence = lru_cache(maxsize=20_000)(read_sentence)


def read_note(note: Note, vocabulary: Vocabulary) -> ReadNote:
    phrases: list[Phrase] = []
    findings: list[Finding] = []
    topic = ""
    for passage in with_pronouns(split_passages(note.text), note.text):
        sentence = passage.span
        read = _read_sentence(sentence.of(note.text), passage.frame, topic, vocabulary)
        phrases += (Phrase(_placed(span, sentence), sentence, sense.on(note.when)) for span, sense in read.phrases)
        for statement in read.statements:
            findings.append(_finding(statement, sentence, note.when))
            if statement.kind is Kind.DIAGNOSIS:
                topic = staging_of(statement.concept) if statement.sense.is_affirmed else ""
    return ReadNote(note, tuple(phrases), _with_cells(list(with_allusions(findings, note.text)), note, vocabulary))


def _with_cells(findings: list[Finding], note: Note, vocabulary: Vocabulary) -> tuple[Finding, ...]:
    """A table's results, in place of what its rows seem to say when they are read as sentences."""
    cells = [
        replace(
            _finding(statement, cell.row, note.when), span=cell.span, context=Sense(Context(), cell.time).on(note.when)
        )
        for cell in find_cells(note.text, vocabulary)
        for statement in _read_sentence(cell.sentence, None, "", vocabulary).statements
        if statement.result
    ]
    if not cells:
        return tuple(findings)
    covered = {offset for row in {cell.sentence for cell in cells} for offset in range(row.start, row.end)}
    others = (each for each in findings if each.kind is not Kind.OBSERVATION or each.span.start not in covered)
    return tuple(sorted([*others, *cells], key=lambda finding: finding.span.start))


def clear() -> None:
    """Forgets every sentence that was read, so that no text of a forgotten patient stays in memory."""
    _read_sentence.cache_clear()


def _placed(span: Span, sentence: Span) -> Span:
    return Span(sentence.start + span.start, sentence.start + span.end)


def _finding(statement: Statement, sentence: Span, written: When | None) -> Finding:
    result = statement.result
    return Finding(
        concept=statement.concept,
        kind=statement.kind,
        span=_placed(statement.span, sentence),
        sentence=sentence,
        context=statement.sense.on(written),
        quantity=result.quantity if result else None,
        answer=result.answer if result else "",
        route=statement.route,
        course=statement.course,
        denial=statement.denial,
    )
