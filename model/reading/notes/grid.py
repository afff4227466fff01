"""Tables in plain text: rows whose cells are parted by pipes, tabs or runs of spaces, under a row of titles."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from model.reading.notes.finding import Span
from model.reading.notes.sentences import WALL, trim
from model.reading.notes.times import Time, find_times

_LONGEST_ROW = 600  # characters
_LINE = re.compile(r"[^\r\n]+")
_RULED = re.compile(r"[\s|:+=_-]*")
_HARD_WALL = re.compile(r"\||\t")
_SPACES = re.compile(r" {2,}")
_CLOCK_TIMES = re.compile(r"(?:[\s|]*[0-2]\d:?[0-5]\d\b){2,20}[\s|]*")
_DAY = re.compile(r"\d\d?/\d\d?/\d\d(?:\d\d)?(?: [0-2]\d:?[0-5]\d\b(?!/))?")
_DAYS = re.compile(rf"(?P<name>(?:Labs?|Test|Component)?)(?:\s*{_DAY.pattern}){{2,20}}\s*")
_VALUE = re.compile(r"[<>]?\d[\d.,]*+(?:\*|\s?\([HL]{1,2}\))?|--")
_NUMBERS = re.compile(rf"\s*(?P<name>[A-Za-z][\w-]*(?: [A-Za-z]\w*){{0,3}})(?:\s+(?:{_VALUE.pattern})){{2,20}}\s*")
_BULLET = re.compile(r"[-*•·●▪◦‣]\s+")


class Role(StrEnum):
    """What a column holds, by its title."""

    RANGE = "range"
    UNIT = "unit"
    EARLIER = "earlier"
    START = "start"
    STOP = "stop"
    DATE = "date"
    RESULT = "result"
    GOAL = "goal"
    PURPOSE = "purpose"
    SPECIMEN = "specimen"
    INFORMANT = "informant"
    NAME = "name"
    OTHER = "other"


_TITLES = {
    Role.RANGE: r"(?:latest |your |standard |lab )?(?:ref(?:erence)?|normal|range|expected|limits)\b.*",
    Role.UNIT: r"units?|uom",
    Role.EARLIER: r"(?:previous|prior|baseline|predicted|pred)(?: (?:result|value))?",
    Role.START: r"(?:date )?(?:start(?:ed)?|begin|began)(?: ?date)?",
    Role.STOP: r"(?:date )?(?:stop(?:ped)?|end(?:ed)?|discontinued|expiration|resol(?:ved|ution))(?: ?date| on)?",
    Role.DATE: r"(?:result |collection )?date(?:\W{1,3}time)?|collected(?: on)?|resulted|drawn",
    Role.RESULT: r"(?:your |patient |current |latest |measured |observed )?(?:results?|values?)|current|actual",
    Role.GOAL: r"goals?|targets?|(?:goal|target|therapeutic) range|plan/goal",
    Role.PURPOSE: r"indications?|reason(?: for use)?|(?:related|associated) diagnos[ie]s",
    Role.SPECIMEN: r"specimen(?: type| source)?|source|sample(?: type)?",
    Role.INFORMANT: r"informant|(?:reported|entered) by|historian",
    Role.NAME: r"(?:lab )?(?:test|component|analyte|lab|parameter|measure(?:ment)?|description|name|medication|drug"
    r"|problem|diagnosis|condition|procedure|exam)s?(?: name)?",
    Role.OTHER: r"status|flags?|comments?|notes?|details|dose|sig|route|frequency|directions|instructions|onset|type",
}
_TITLE = re.compile("|".join(f"(?P<{role}>{words})" for role, words in _TITLES.items()), re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Table:
    """Every row has a cell for each title. A cell may be empty."""

    titles: tuple[str, ...]
    rows: tuple[tuple[Span, ...], ...]

    @property
    def roles(self) -> tuple[Role | None, ...]:
        return tuple(map(role_of, self.titles))


def role_of(title: str) -> Role | None:
    match = _TITLE.fullmatch(title.strip("*_:. "))
    return Role(str(match.lastgroup)) if match else None


def day_in(cell: str) -> Time | None:
    """A cell that is a date. Four digits alone are as likely a result."""
    times = [] if cell.isdigit() else find_times(cell)
    return times[0].time if times and times[0].span.start == 0 else None


def find_tables(text: str) -> Iterator[Table]:
    """The first row of a run is taken for its titles, and a later row of titles begins another table."""
    run: list[list[Span]] = []
    for line in _LINE.finditer(text):
        if _RULED.fullmatch(line[0]) or (len(run) == 1 and _CLOCK_TIMES.fullmatch(line[0])):
            continue
        row = _flowsheet(text, Span(*line.span()), run) or cells_of(text, Span(*line.span()))
        if len(row) < 2 or _is_titles([cell.of(text) for cell in row]):
            yield from _table(text, run)
            run = []
        if len(row) > 1:
            run.append(row)
    yield from _table(text, run)


def cells_of(text: str, line: Span) -> list[Span]:
    """None unless the line is a row."""
    if line.end - line.start > _LONGEST_ROW or not WALL.search(text, line.start, line.end):
        return []
    line = trim(text, line.start, line.end)
    bullet = _BULLET.match(text, line.start, line.end)
    start = bullet.end() if bullet else line.start + text.startswith("|", line.start)
    end = max(start, line.end - text.endswith("|", 0, line.end))
    walls = list(_HARD_WALL.finditer(text, start, end)) or list(_SPACES.finditer(text, start, end))
    edges = zip([start, *(wall.end() for wall in walls)], [*(wall.start() for wall in walls), end], strict=True)
    return [trim(text, *edge) for edge in edges]


def _flowsheet(text: str, line: Span, run: Sequence[list[Span]]) -> list[Span]:
    """Days across and numbers below them need no walls: "Lab 01/08/24 0500 01/09/24 0510", "WBC 14.1* 11.0"."""
    if line.end - line.start > _LONGEST_ROW or _HARD_WALL.search(text, line.start, line.end):
        return []
    if days := _DAYS.fullmatch(text, line.start, line.end):
        return [
            Span(*days.span("name")),
            *(Span(*day.span()) for day in _DAY.finditer(text, days.end("name"), line.end)),
        ]
    is_under_days = run and _DAY.fullmatch(run[0][1].of(text))
    numbers = _NUMBERS.fullmatch(text, line.start, line.end) if is_under_days else None
    values = [Span(*each.span()) for each in _VALUE.finditer(text, numbers.end("name"), line.end)] if numbers else []
    return [Span(*numbers.span("name")), *values] if numbers and len(values) == len(run[0]) - 1 else []


def _is_titles(cells: Sequence[str]) -> bool:
    roles = [role_of(cell) for cell in cells]
    if sum(map(bool, roles)) > 1:
        return not any(cell[:1].isdigit() and not day_in(cell) for cell in cells)
    return (roles[0] in (Role.NAME, Role.DATE) or not cells[0]) and bool(day_in(cells[-1]))


def _table(text: str, run: Sequence[list[Span]]) -> Iterator[Table]:
    if len(run) < 2:
        return
    head, *rows = run
    if len(rows[0]) == len(head) + 1 and (day_in(head[0].of(text)) or role_of(head[0].of(text)) is Role.RANGE):
        margin = head[0].start - _column(text, head[0].start)
        head = [Span(margin, margin), *head]  # the corner was left blank
    aligned = tuple(cells for row in rows if (cells := _aligned(text, head, row)))
    yield Table(tuple(cell.of(text) for cell in head), aligned)


def _aligned(text: str, head: Sequence[Span], row: Sequence[Span]) -> tuple[Span, ...]:
    """Walls keep the place of an empty cell. Between spaces, a cell belongs to the title that it stands under."""
    empty = Span(row[-1].end, row[-1].end)
    if len(row) == len(head) or (len(row) < len(head) and _HARD_WALL.search(text, row[0].start, row[-1].end)):
        return (*row, *[empty] * (len(head) - len(row)))
    starts = [_column(text, title.start) for title in head]
    placed = {}
    for cell in row:
        start = _column(text, cell.start)
        end = start + cell.end - cell.start
        under = [i for i, left in enumerate(starts) if left < end and start <= left + head[i].end - head[i].start]
        if len(under) != 1 or under[0] in placed:
            return ()
        placed[under[0]] = cell
    return tuple(placed.get(index, empty) for index in range(len(head)))


def _column(text: str, offset: int) -> int:
    start = max(0, offset - _LONGEST_ROW)
    return offset - max(start, text.rfind("\n", start, offset) + 1, text.rfind("\r", start, offset) + 1)
