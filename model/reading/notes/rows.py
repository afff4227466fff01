"""What the other cells of a row say of the thing that it names: whose it is, and whether it is over."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from model.chart import Kind, Note
from model.reading.caches import once_a_text
from model.reading.notes.cues import Cue, Effect
from model.reading.notes.finding import Assertion, Finding, Span
from model.reading.notes.grid import Role, Table, cells_of, day_in
from model.reading.notes.times import resolve

_RELATIVE = (
    r"(?:(?:(?:mat|pat)(?:ernal|\.)?|half|older|younger|biological|natural)[\s-])?"
    r"(?:(?:grand)?(?:mother|father|parent|son|daughter)|mom|dad|sister|brother|sibling|aunt|uncle|cousin|niece|nephew"
    r"|[mp]g[mf]|neg\shx)s?"
)
_RELATIVES = rf"{_RELATIVE}(?:(?:,\s?|/|\s(?:and|&)\s){_RELATIVE}){{0,5}}"
_AGE = r"(?:[\s,/]{1,9}\(?(?:(?:at\s|dx\s)?(?:age\s)?\d\d?(?:s|\s?y(?:o|rs|ears)?)?|deceased|alive|living)\)?){0,2}"
_RELATIVE_CELL = re.compile(_RELATIVES + _AGE, re.IGNORECASE)
# Where the walls were lost: "Stroke Father 61". Only a capital tells it from "lives with mother".
_RELATIVE_LAST = re.compile(rf"(?:(?<=[\w)])\s(?-i:(?=[A-Z]))|\s?[-–—:(/,]\s?){_RELATIVES}{_AGE}\)?\.?$", re.IGNORECASE)
_PROSE = re.compile(
    r"\b(?:with|by|per|her|his|to|from|is|was|has|had|and|accompanied|present|contact|historian|informant)\b",
    re.IGNORECASE,
)
_STATUSES = {
    Effect.ENDED: r"resolved|inactive|discontinued|stopped|expired|ended|in remission|no longer active|not taking"
    r"|d/c'?e?d|held|on hold|suspended",
    Effect.NEGATED: r"ruled out|refuted|not (?:given|done|performed|administered)|cancell?ed|refused|declined",
    Effect.UNANSWERED: r"entered[ -]in[ -]error|erroneous|deleted|never done|overdue|(?:not )?due(?: soon)?",
    Effect.DOUBTED: r"provisional|unconfirmed|suspected|possible|probable|differential|rule out",
    Effect.CONSIDERED: r"susceptible|sensitive|resistant|intermediate|(?-i:[SR])",  # a culture's antibiotics
    Effect.ALLERGY: r"allergy|intolerance|adverse reaction",
    Effect.PLANNED: r"planned|scheduled|future|proposed",
}
_STATUS = re.compile(
    rf"(?:status\W{{1,3}})?(?:{'|'.join(f'(?P<{effect}>{words})' for effect, words in _STATUSES.items())})"
    r"(?:\s(?:on\s)?\(?[\d/.-]{4,10}\)?)?",
    re.IGNORECASE,
)
_STATUS_FIELD = re.compile(r"\bstatus\s?[:-]\s*", re.IGNORECASE)
_RELATIVE_FIRST = re.compile(rf"({_RELATIVES})(?:[\s:,(-]+(?:\d\d?|age|alive|living|deceased|died|at)\)?)*:?", re.I)
# Epic tags an order in its list of medications.
_NOT_TAKEN = re.compile(
    r"^\[(?:discontinued|completed|expired|held|paused|mar hold|canceled)[^\]]{0,20}\]|\((?:patient )?not taking", re.I
)
_POSITIVE = re.compile(r"positive|detected|reactive", re.IGNORECASE)
_SHORT_ROW = 80  # characters


@once_a_text
def row_cue(row: str, roles: tuple[Role | None, ...]) -> Cue | None:
    """A cell that is a relative or a status governs its row, whether or not the table has titles."""
    cells = [cell.of(row) for cell in cells_of(row, Span(0, len(row)))]
    if Role.INFORMANT not in roles:
        if any(cell.lower() in ("self", "proband") for cell in cells):
            return Cue("self", Effect.PATIENT)
        if relative := next(filter(None, map(_RELATIVE_CELL.fullmatch, cells)), None):
            return Cue(relative[0].lower(), Effect.OTHER_PERSON)
        last = _RELATIVE_LAST.search(row) if len(row) < _SHORT_ROW else None
        if last and not _PROSE.search(row, 0, last.start()) and not _ends_a_list(row, last):
            return Cue(last[0].strip(" -–—:().").lower(), Effect.OTHER_PERSON)
    if tag := _NOT_TAKEN.search(row):
        return Cue(tag[0].strip("[(]").lower(), Effect.ENDED)
    status = next(filter(None, map(_STATUS.fullmatch, cells[1:])), None)
    if not status and (field := _STATUS_FIELD.search(row)):
        status = _STATUS.fullmatch(row, field.end(), len(row.rstrip(". ")))
    return Cue(status[str(status.lastgroup)].lower(), Effect(str(status.lastgroup))) if status else None


@once_a_text
def relative_first(line: str) -> Cue | None:
    """A line such as "Father (deceased)" heads the list of what he had."""
    match = _RELATIVE_FIRST.fullmatch(line)
    return Cue(match[1].lower(), Effect.OTHER_PERSON) if match else None


def _ends_a_list(row: str, relative: re.Match[str]) -> bool:
    """In "gout, stroke (father)" only the stroke need be his, and the sentence's own cues decide."""
    return "," in row[: relative.start()]


def with_columns(findings: Sequence[Finding], tables: Sequence[Table], note: Note) -> Iterator[Finding]:
    """Reads each finding in a table by the title above it, and by its row's dates of starting and stopping."""
    cells = sorted(
        (cell.start, cell.end, index, number, column)
        for index, table in enumerate(tables)
        if any(table.roles)
        for number, row in enumerate(table.rows)
        for column, cell in enumerate(row)
        if cell.start < cell.end
    )
    roles = [table.roles for table in tables]
    for finding in findings:
        place = bisect_right(cells, finding.span.start, key=lambda cell: cell[0]) - 1
        if place < 0 or cells[place][1] <= finding.span.start:
            yield finding
            continue
        *_, index, number, column = cells[place]
        row = {role: cell.of(note.text) for role, cell in zip(roles[index], tables[index].rows[number], strict=True)}
        yield _in_column(finding, roles[index][column], row, note)


def _in_column(finding: Finding, role: Role | None, row: dict[Role | None, str], note: Note) -> Finding:
    context = finding.context
    if role in (Role.RANGE, Role.GOAL):
        return replace(finding, context=replace(context, assertion=Assertion.HYPOTHETICAL, cue=role))
    if role is Role.PURPOSE:  # the drug may be over, and the disease go on
        return replace(finding, context=replace(context, ended=False, historical=True, when=None))
    if finding.kind is not Kind.OBSERVATION and Role.RANGE in row and _POSITIVE.match(row.get(Role.RESULT, "")):
        return replace(finding, context=replace(context, assertion=Assertion.AFFIRMED, cue=""), denial=None)
    start, stop = (resolve(day_in(row.get(each, "")), note.when) for each in (Role.START, Role.STOP))
    is_told = context.assertion is Assertion.AFFIRMED or context.cue == str(context.when)
    if finding.kind not in (Kind.DRUG, Kind.DIAGNOSIS) or not is_told or not (start or stop) or not note.when:
        return finding
    if start and start.earliest > note.when.latest:
        return finding
    context = replace(context, assertion=Assertion.AFFIRMED, cue="")
    if stop and stop.earliest <= note.when.latest:
        return replace(finding, context=replace(context, ended=True, historical=True, when=stop))
    if context.ended:  # on a day that is not given
        return replace(finding, context=replace(context, when=None))
    return replace(finding, context=replace(context, when=start, onset=bool(start) and finding.kind is Kind.DRUG))
