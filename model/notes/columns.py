"""Tables whose first row names the columns: tests across and days down, or days across and tests down."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model.chart import Kind
from model.notes.finding import Span
from model.notes.sentences import trim
from model.notes.times import Time, find_times
from model.terminology.vocabulary import Vocabulary

_LONGEST_ROW = 400  # characters
_LINE = re.compile(r"[^\r\n]+")
_RULED = re.compile(r"[\s|:+=-]*")
_WALL = re.compile(r"\||\t")
_SPACES = re.compile(r" {2,}")
_ANY_WALL = re.compile(r"[|\t]|  ")
_UNIT = re.compile(r"\s?[(\[,]\s?([^()\[\]]+)[)\]]?$")


@dataclass(frozen=True, slots=True)
class Cell:
    span: Span
    row: Span
    sentence: str  # what it would say in prose: "Hgb: 9.1 g/dL"
    time: Time | None


def find_cells(text: str, vocabulary: Vocabulary) -> Iterator[Cell]:
    for head, *rows in _tables(text):
        titles = [cell.of(text) for cell in head]
        if not any(re.search(r"\d", cell.of(text)) for row in rows for cell in row):
            continue
        days = [_day(title) for title in titles]
        tests = [_is_test(title, vocabulary) for title in titles]
        for row in rows:
            whole, values = trim(text, row[0].start, row[-1].end), [cell.of(text) for cell in row]
            if any(days) and not any(tests) and _is_test(values[0], vocabulary):
                unit = next((v for title, v in zip(titles, values, strict=True) if "unit" in title.lower()), "")
                for cell, value, day in zip(row, values, days, strict=True):
                    if day and value:
                        yield Cell(cell, whole, _in_prose(values[0], f"{value} {unit}"), day)
            elif any(tests) and not any(title[:1].isdigit() for title in titles):
                day = next(filter(None, map(_day, values)), None)
                for cell, value, title, is_test in zip(row, values, titles, tests, strict=True):
                    if is_test and value:
                        yield Cell(cell, whole, _in_prose(title, value), day)


def _tables(text: str) -> Iterator[list[list[Span]]]:
    """Runs of two or more lines with the same number of cells."""
    rows: list[list[Span]] = []
    for line in _LINE.finditer(text):
        if _RULED.fullmatch(line[0]):
            continue
        row = _cells(text, Span(*line.span()))
        if len(rows) == 1 and len(row) == len(rows[0]) + 1 and _day(rows[0][0].of(text)):
            rows[0].insert(0, Span(rows[0][0].start, rows[0][0].start))  # the corner was left blank
        if rows and len(row) != len(rows[0]):
            yield from _if_table(rows)
            rows = []
        if len(row) > 1:
            rows.append(row)
    yield from _if_table(rows)


def _if_table(rows: Sequence[list[Span]]) -> Iterator[list[list[Span]]]:
    if len(rows) > 1:
        yield list(rows)


def _cells(text: str, line: Span) -> list[Span]:
    if line.end - line.start > _LONGEST_ROW or not _ANY_WALL.search(text, line.start, line.end):
        return []
    line = trim(text, line.start, line.end)
    start, end = line.start + (text[line.start] == "|"), line.end - (text[line.end - 1] == "|")
    walls = list(_WALL.finditer(text, start, end)) or list(_SPACES.finditer(text, start, end))
    edges = zip([start, *(wall.end() for wall in walls)], [*(wall.start() for wall in walls), end], strict=True)
    return [trim(text, *edge) for edge in edges]


def _day(written: str) -> Time | None:
    """A cell that is a date. Four digits alone are as likely a result."""
    times = [] if written.isdigit() else find_times(written)
    return times[0].time if times and times[0].span.start == 0 else None


def _is_test(title: str, vocabulary: Vocabulary) -> bool:
    name = _UNIT.sub("", title)
    return any(
        mention.end - mention.start == len(name) and any(c.kind is Kind.OBSERVATION for c in mention.concepts)
        for mention in vocabulary.find(name)
    )


def _in_prose(title: str, value: str) -> str:
    unit = _UNIT.search(title)
    return f"{_UNIT.sub('', title)}: {value} {unit[1] if unit and value.strip()[-1].isdigit() else ''}".strip()
