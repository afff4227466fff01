"""Reads a note: its layout, then each sentence, then the dates that depend on the day it was written."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from model.chart import Kind, Note
from model.dates import When
from model.reading.caches import once_a_text
from model.reading.notes.columns import find_cells, find_readings
from model.reading.notes.finding import Assertion, Context, Finding, Phrase, ReadNote, Span
from model.reading.notes.findings import read_sentence
from model.reading.notes.grid import Table, find_tables
from model.reading.notes.legends import find_legends
from model.reading.notes.references import with_allusions, with_pronouns
from model.reading.notes.rows import with_columns
from model.reading.notes.sections import Passage, split_passages
from model.reading.notes.specimens import with_specimens
from model.reading.notes.statements import Statement
from model.reading.notes.unnamed import staging_of
from model.terminology.vocabulary import Vocabulary

_Read = TypeVar("_Read", Finding, Phrase)
_LEGEND = Context(Assertion.HYPOTHETICAL, "a legend")

_read_sentence = once_a_text(read_sentence)


def read_note(note: Note, vocabulary: Vocabulary) -> ReadNote:
    passages = list(with_pronouns(split_passages(note.text), note.text))
    phrases, findings = _read_passages(passages, note, vocabulary)
    tables = list(find_tables(note.text))
    findings = list(with_allusions(findings, note.text))
    findings = _with_cells(findings, tables, passages, note, vocabulary)
    findings = list(with_columns(findings, tables, note))
    findings = list(with_specimens(findings, note.text, vocabulary))
    legends = sorted(find_legends(note.text, [each.span for each in passages], vocabulary), key=lambda span: span.start)
    return ReadNote(note, tuple(_in_legends(phrases, legends)), tuple(_in_legends(findings, legends)))


def _read_passages(
    passages: Sequence[Passage], note: Note, vocabulary: Vocabulary
) -> tuple[list[Phrase], list[Finding]]:
    phrases: list[Phrase] = []
    findings: list[Finding] = []
    topic = ""
    for passage in passages:
        sentence = passage.span
        read = _read_sentence(sentence.of(note.text), passage.frame, topic, vocabulary)
        phrases += (Phrase(_placed(span, sentence), sentence, sense.on(note.when)) for span, sense in read.phrases)
        for statement in read.statements:
            findings.append(_finding(statement, sentence, note.when))
            if statement.kind is Kind.DIAGNOSIS:
                topic = staging_of(statement.concept) if statement.sense.is_affirmed else ""
    return phrases, findings


def _with_cells(
    findings: list[Finding], tables: Sequence[Table], passages: Sequence[Passage], note: Note, vocabulary: Vocabulary
) -> list[Finding]:
    """A table's results, in place of what its rows seem to say when they are read as sentences."""
    cells = [cell for table in tables for cell in find_cells(table, note.text, vocabulary)]
    cells += find_readings(note.text, vocabulary)
    if not cells:
        return findings
    results = []
    for cell in cells:
        under = passages[max(0, bisect_right(passages, cell.row.start, key=lambda each: each.span.start) - 1)]
        for statement in _read_sentence(cell.sentence, under.frame, "", vocabulary).statements:
            if statement.result:
                dated = replace(statement, sense=replace(statement.sense, time=cell.time or statement.sense.time))
                results.append(replace(_finding(dated, cell.row, note.when), span=cell.span))
    covered = {offset for row in {cell.row for cell in cells} for offset in range(row.start, row.end)}
    others = (each for each in findings if each.kind is not Kind.OBSERVATION or each.span.start not in covered)
    return sorted([*others, *results], key=lambda finding: finding.span.start)


def _in_legends(items: Sequence[_Read], legends: Sequence[Span]) -> Iterator[_Read]:
    for item in items:
        place = bisect_right(legends, item.span.start, key=lambda span: span.start)
        yield replace(item, context=_LEGEND) if place and item.span.start < legends[place - 1].end else item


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
