"""What a site knows about its own patients: their charts, who enrolled, and the verdicts that staff gave."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from random import Random

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.files.tables import read_pairs
from agent.store.patients import IS_COPY, load_chart
from agent.store.studies import list_studies, study_version
from agent.store.tables.patients import ChartRow, PatientRow
from agent.store.tables.results import CorrectionRow, DecisionRow, StaffStatus
from fhir_adapters.files.enrolments import Enrolment, read_enrolments
from fhir_adapters.files.reader import LINE_SUFFIXES, is_named
from model.errors import InputError
from model.learned.training.labels import MET, NOT_MET, UNKNOWN, Person, read_person
from model.learned.training.statements import Statement
from model.plan.compile import compile_plan
from model.reading.chart import read_chart
from model.screening import Verdict
from model.study import Section
from model.terminology.vocabulary import Vocabulary

_LABELS = {Verdict.MET: MET, Verdict.NOT_MET: NOT_MET, Verdict.UNKNOWN: UNKNOWN}


@dataclass(frozen=True, slots=True)
class SiteLabels:
    statements: list[Statement]
    people: dict[int, Person]  # by patient key
    given: dict[tuple[int, int], int]  # by statement and patient key: the labels that people, not rules, are behind
    enrolments: int
    verdicts: int
    unmatched: int  # listed enrolments whose patient or study is not stored


def listed_enrolments(path: Path) -> list[Enrolment]:
    if is_named(path, ".json", *LINE_SUFFIXES):
        return read_enrolments(path)
    return [Enrolment(patient, (study,)) for patient, study in read_pairs(path)]


def read_site(
    session: Session,
    vocabulary: Vocabulary,
    *,
    today: date,
    enrolled: Sequence[Enrolment],
    most_patients: int,
    seed: int,
) -> SiteLabels:
    """`enrolled` come beside those that the worklist knows. Labelled patients are always taken."""
    plans = [compile_plan(study_version(session, row.id).study, vocabulary) for row in list_studies(session)]
    criteria = [(plan.study.id, criterion) for plan in plans for criterion in plan.study.criteria]
    listed = _stored(session, enrolled, {study for study, _ in criteria})
    decided = select(DecisionRow.patient_key, DecisionRow.study_id).filter_by(status=StaffStatus.ENROLLED)
    enrolments = sorted({*listed, *((key, study) for key, study in session.execute(decided))})
    given = {
        (row, key): MET if criterion.section == Section.INCLUSION else NOT_MET
        for key, enrolled_in in enrolments
        for row, (study, criterion) in enumerate(criteria)
        if study == enrolled_in
    }
    rows = {(study, criterion.section, criterion.text): row for row, (study, criterion) in enumerate(criteria)}
    verdicts = {
        (rows[named], correction.patient_key): _LABELS[correction.verdict]
        for correction in session.scalars(select(CorrectionRow))
        if (named := (correction.study_id, correction.section, correction.text)) in rows
    }
    given |= verdicts

    labelled = {key for _, key in given}
    others = [
        key
        for key in session.scalars(select(ChartRow.patient_key).order_by(ChartRow.patient_key))
        if key not in labelled
    ]
    Random(seed).shuffle(others)
    charts = (
        (key, load_chart(session, key))
        for key in sorted(labelled.union(others[: max(0, most_patients - len(labelled))]))
    )
    people = {
        key: read_person(read_chart(chart, vocabulary, today), vocabulary)
        for key, chart in charts
        if chart and not (chart.withheld or chart.patient.deceased)  # of whom no record is kept
    }
    return SiteLabels(
        [Statement(each.criterion.wording, each.rule) for plan in plans for each in plan.rules],
        people,
        {pair: label for pair, label in given.items() if pair[1] in people},
        enrolments=sum(key in people for key, _ in enrolments),
        verdicts=sum(key in people for _, key in verdicts),
        unmatched=len(enrolled) - len(listed),
    )


def _stored(session: Session, enrolled: Sequence[Enrolment], studies: set[str]) -> list[tuple[int, str]]:
    """An id that two sources share names nobody."""
    found = []
    for patient, names in enrolled:
        keys = session.scalars(select(PatientRow.key).filter_by(fhir_id=patient).where(~IS_COPY)).all()
        if len(keys) == 1 and (study := next((name for name in names if name in studies), None)):
            found.append((keys[0], study))
    if enrolled and not found:
        raise InputError(
            "None of the enrolments names a stored patient and a stored study. Add the studies under the same ids, and "
            "run them on a cohort that has the patients."
        )
    return found
