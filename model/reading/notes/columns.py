"""What a table's titles say of its cells: which is the result, of which test and day, and when a drug was stopped."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model.chart import Kind
from model.reading.notes.finding import Span
from model.reading.notes.grid import Role, Table, day_in
from model.reading.notes.times import Time
from model.terminology.vocabulary import Vocabulary

_ASIDE = re.compile(r"\s?[(\[,]\s?([^()\[\]]+)[)\]]?$")
_RANGE_AND_UNIT = re.compile(r"(?:(?P<range>[\d.,]+\s?[-–]\s?[\d.,]+)|[<>≤≥]=?\s?[\d.,]+)\s?(?P<unit>.*)")
_NUMBER_AND_FLAG = re.compile(r"(?P<number>[<>≤≥=\s]*[\d.,]+)\s*(?:[(*]?(?:[HLA]{1,2}|High|Low)[)*]?|[!*↑↓])?")
_DAY = r"\d\d?/\d\d?/\d\d(?:\d\d)?|\d{4}-\d\d-\d\d"
_READING = re.compile(rf"(?P<day>{_DAY}):?[ \t]{{1,40}}(?P<value>[^\r\n]{{0,80}}\S)")
_READINGS = re.compile(
    r"^[ \t]{0,20}(?P<test>[A-Za-z][\w -]{0,30}?)(?: (?:readings|results|values|trend|history)\b[\w ]{0,30})?:?"
    rf"(?P<rows>(?:[ \t]{{0,20}}\r?\n[ \t]{{0,20}}(?:{_DAY}):?[ \t][^\r\n]{{1,120}}){{1,30}})",
    re.IGNORECASE | re.MULTILINE,
)
_NO_LIMITS = ("", "")


@dataclass(frozen=True, slots=True)
class Cell:
    span: Span
    row: Span
    sentence: str  # what it would say in prose: "Hgb: 9.1 g/dL (12-16)"
    time: Time | None


def find_cells(table: Table, text: str, vocabulary: Vocabulary) -> Iterator[Cell]:
    """The results of a table with tests across, with days across, or with a column that is titled as the result."""
    titles, roles = table.titles, table.roles
    days = [day_in(title) for title in titles]
    tests = [not role and _is_test(title, vocabulary) for title, role in zip(titles, roles, strict=True)]
    if any(tests) and any(title[:1].isdigit() for title in titles):
        return  # its first row holds results, not titles
    for row in table.rows:
        whole, values = extent(row), [cell.of(text) for cell in row]
        named = dict(zip(reversed(roles), reversed(values), strict=True))
        if any(tests):
            day = next(filter(None, map(day_in, values)), None)
            for cell, value, title, is_test in zip(row, values, titles, tests, strict=True):
                if is_test and value:
                    yield Cell(cell, whole, _in_prose(title, value, _NO_LIMITS), day)
        elif _is_test(name := named.get(Role.NAME, values[0]), vocabulary):
            limits = _limits(named.get(Role.RANGE, ""), named.get(Role.UNIT, ""))
            dated = day_in(named.get(Role.DATE, "")) or next(filter(None, map(day_in, values)), None)
            for cell, value, role, day in zip(row, values, roles, days, strict=True):
                if role is Role.RESULT and (Role.RANGE in roles or re.match(r"[<>]?\d", value)):
                    yield Cell(row[values.index(name)], whole, _in_prose(name, value, limits), dated)
                elif day:
                    yield Cell(cell, whole, _in_prose(name, value, limits), day)


def find_readings(text: str, vocabulary: Vocabulary) -> Iterator[Cell]:
    """A test's name on a line of its own, and under it a day and a value on each line."""
    for block in _READINGS.finditer(text):
        if _is_test(block["test"], vocabulary):
            for row in _READING.finditer(text, block.start("rows"), block.end("rows")):
                value, whole = Span(*row.span("value")), Span(row.start("day"), row.end("value"))
                yield Cell(value, whole, f"{block['test']}: {row['value']}", day_in(row["day"]))


def extent(row: Sequence[Span]) -> Span:
    filled = [cell for cell in row if cell.start < cell.end] or row
    return Span(filled[0].start, filled[-1].end)


def _is_test(title: str, vocabulary: Vocabulary) -> bool:
    name = _ASIDE.sub("", title)
    return any(
        mention.end - mention.start == len(name) and any(c.kind is Kind.OBSERVATION for c in mention.concepts)
        for mention in vocabulary.find(name)
    )


def _limits(reference: str, unit: str) -> tuple[str, str]:
    """The normal range and the unit, which is often written after it."""
    written = _RANGE_AND_UNIT.fullmatch(reference.strip("()[]"))
    return (written["range"] or "", unit or written["unit"]) if written else ("", unit)


def _in_prose(title: str, value: str, limits: tuple[str, str]) -> str:
    aside = _ASIDE.search(title)
    if aside and limits == _NO_LIMITS:
        limits = _limits(aside[1], "") if _RANGE_AND_UNIT.fullmatch(aside[1]) else ("", aside[1])
    normal, unit = limits
    bare = _NUMBER_AND_FLAG.fullmatch(value)
    result = f"{bare['number'].strip()} {unit}".strip() if bare else value
    return f"{_ASIDE.sub('', title)}: {result}{f' ({normal})' if normal and result else ''}"
