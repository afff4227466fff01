"""A study's screening log: one row a patient, with or without what identifies them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.patients import load_chart
from agent.store.reasons import listed_reason
from agent.store.recruitment import not_to_contact
from agent.store.results import Mark
from agent.store.studies import StudyVersion
from agent.store.tables.results import CorrectionRow
from agent.store.views import Line
from agent.web.downloads import Cell, Table
from agent.web.wording import MARKS, STAGES
from model.dates import years_between
from model.study import Section

_OLDEST_AGE = 89  # HIPAA's Safe Harbor rule counts any higher age as an identifier
_IDENTIFYING = (
    *("Name", "MRN", "FHIR id", "Born", "Next appointment", "First listed", "Last screened", "Eligible on"),
    *("Reason", "Snoozed until", "Assigned to", "Last changed by", "Last changed"),
    "Do not contact",
)
_GENERAL = (
    *("Age", "Sex", "Year first listed", "Outcome", "Status", "Step", "Listed reason"),
    *("Met", "Open", "Ruled out by", "Study version"),
)
_ON_RECORD = {Mark.SATISFIED: "in favour, on record"}
_BY_STAFF = {Mark.SATISFIED: "in favour", Mark.BLOCKING: "rules out"}


@dataclass(frozen=True, slots=True)
class Extras:
    """What a worklist's own columns do not tell, by patient."""

    corrected: dict[int, set[tuple[Section, str]]]
    born: dict[int, str]  # where the chart gives only a year or a month
    no_contact: set[int]


def load_extras(session: Session, lines: Iterable[Line], study_id: str) -> Extras:
    corrected, born = defaultdict(set), {}
    for row in session.scalars(select(CorrectionRow).filter_by(study_id=study_id)):
        corrected[row.patient_key].add((row.section, row.text))
    for _, patient, _ in lines:
        chart = load_chart(session, patient.key) if patient.born and patient.born.day == 1 else None
        if chart and (when := chart.patient.born) and when.earliest != when.latest:
            born[patient.key] = str(when)
    return Extras(corrected, born, not_to_contact(session))


def make_log(
    lines: Iterable[Line], extras: Extras, version: StudyVersion, *, identified: bool, today: date, zone: tzinfo
) -> Table:
    """De-identified, it holds only numbers and fixed words, in an order that says nothing of keys, ids or rank."""
    criteria = [f"{n}. {c.section.capitalize()}: {c.text}" for n, c in enumerate(version.study.criteria, 1)]
    rows = []
    for line in lines:
        general = _general(line, identified=identified, today=today, zone=zone)
        strip = line.result.strip if line.result.study_version == version.number else ""
        corrected = extras.corrected.get(line.patient.key, ())
        marks = [
            _verdict(Mark(mark), by_staff=(criterion.section, criterion.text) in corrected)
            for mark, criterion in zip(strip, version.study.criteria, strict=False)
        ]
        rows.append([*(_identifying(line, extras, zone) if identified else ()), *general, *marks])
    if not identified:
        rows.sort(key=lambda row: list(map(str, row)))
    header: list[Cell] = ["Row", *(_IDENTIFYING if identified else ()), *_GENERAL, *criteria]
    return [header, *([n, *row, *[None] * (len(header) - len(row) - 1)] for n, row in enumerate(rows, 1))]


def _verdict(mark: Mark, *, by_staff: bool) -> str:
    if by_staff:
        return f"{_BY_STAFF.get(mark, 'unknown')}, by staff's correction"
    return _ON_RECORD.get(mark, MARKS[mark].meaning)


def _identifying(line: Line, extras: Extras, zone: tzinfo) -> Sequence[Cell]:
    result, patient, decision = line
    born = extras.born.get(patient.key, patient.born)
    cells: list[Cell] = [patient.name, patient.mrn, patient.fhir_id, born, patient.next_appointment]
    cells += [_local(result.first_listed_at, zone), result.as_of, result.eligible_on]
    if decision:
        changed = _local(decision.updated_at, zone)
        cells += [decision.reason, decision.snoozed_until, decision.assignee, decision.author, changed]
    cells += [None] * (len(_IDENTIFYING) - len(cells) - 1)
    return [*cells, "yes" if patient.key in extras.no_contact else None]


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
        STAGES[decision.step].lower() if decision and decision.step else None,
        listed_reason(decision) if decision else None,
        result.met,
        result.open,
        ", ".join(f"criterion {n}" for n, mark in enumerate(result.strip, 1) if mark == Mark.BLOCKING),
        result.study_version,
    ]


def _local(moment: datetime | None, zone: tzinfo) -> date | None:
    return moment.astimezone(zone).date() if moment else None
