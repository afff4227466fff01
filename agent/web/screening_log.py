"""A study's screening log as CSV or XLSX: one row a patient, with or without what identifies them."""

import csv
import io
from collections.abc import Iterable, Sequence
from datetime import date, datetime, tzinfo

from agent.reports.spreadsheet import as_text
from agent.store.results import Mark
from agent.store.studies import StudyVersion
from agent.store.views import Line
from agent.web.wording import MARKS
from model.dates import years_between

Cell = str | int | float | date | None
Table = list[list[Cell]]

_OLDEST_AGE = 89  # HIPAA's Safe Harbor rule counts any higher age as an identifier
_IDENTIFYING = (
    *("Name", "MRN", "FHIR id", "Born", "Next appointment", "First listed", "Last screened", "Eligible on"),
    *("Reason", "Snoozed until", "Assigned to", "Last changed by", "Last changed"),
)
_GENERAL = ("Age", "Sex", "Year first listed", "Outcome", "Status", "Met", "Open", "Ruled out by", "Study version")


def make_log(lines: Iterable[Line], version: StudyVersion, *, identified: bool, today: date, zone: tzinfo) -> Table:
    """De-identified, it holds only numbers and fixed words, in an order that says nothing of keys, ids or rank."""
    criteria = [f"{n}. {c.section.capitalize()}: {c.text}" for n, c in enumerate(version.study.criteria, 1)]
    rows = []
    for line in lines:
        general = _general(line, identified=identified, today=today, zone=zone)
        current = line.result.study_version == version.number
        marks = [MARKS[Mark(mark)].meaning for mark in line.result.strip] if current else []
        rows.append([*(_identifying(line, zone) if identified else ()), *general, *marks])
    if not identified:
        rows.sort(key=lambda row: list(map(str, row)))
    header: list[Cell] = ["Row", *(_IDENTIFYING if identified else ()), *_GENERAL, *criteria]
    return [header, *([n, *row, *[None] * (len(header) - len(row) - 1)] for n, row in enumerate(rows, 1))]


def _identifying(line: Line, zone: tzinfo) -> Sequence[Cell]:
    result, patient, decision = line
    cells: list[Cell] = [patient.name, patient.mrn, patient.fhir_id, patient.born, patient.next_appointment]
    cells += [_local(result.first_listed_at, zone), result.as_of, result.eligible_on]
    if decision is None:
        return cells + [None] * (len(_IDENTIFYING) - len(cells))
    changed = _local(decision.updated_at, zone)
    return [*cells, decision.reason, decision.snoozed_until, decision.assignee, decision.author, changed]


def _general(line: Line, *, identified: bool, today: date, zone: tzinfo) -> Sequence[Cell]:
    result, patient, decision = line
    age = years_between(patient.born, today) if patient.born else None
    listed = _local(result.first_listed_at, zone)
    return [
        f"{_OLDEST_AGE + 1} or older" if age and age > _OLDEST_AGE and not identified else age,
        patient.sex,
        listed.year if listed else None,
        result.outcome.replace("_", " "),
        decision.status.value if decision and decision.status else None,
        result.met,
        result.open,
        ", ".join(f"criterion {n}" for n, mark in enumerate(result.strip, 1) if mark == Mark.BLOCKING),
        result.study_version,
    ]


def _local(moment: datetime | None, zone: tzinfo) -> date | None:
    return moment.astimezone(zone).date() if moment else None


def as_csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in table)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads it in the machine's code page


def as_xlsx(table: Table) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Screening log")
    sheet.freeze_panes = "A2"
    for number in range(2, len(table[0]) + 1):
        sheet.column_dimensions[get_column_letter(number)].width = 18

    def written(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"  # openpyxl takes any text that begins with "=" for a formula
        return cell

    for row in table:
        sheet.append(list(map(written, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()
