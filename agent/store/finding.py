"""Finding a patient, among those whom one's own studies screen."""

from collections.abc import Collection

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from agent.store.cohorts import load_cohort
from agent.store.membership import SCREENABLE, in_cohorts
from agent.store.patients import find_patients, load_patients
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.studies import State, StudyRow
from agent.store.views import matching
from model.screening import Outcome


def screened_for(session: Session, studies: Collection[str]) -> Select[PatientRow]:
    """Those in the studies' cohorts or on their worklists."""
    cohorts = set(session.scalars(select(StudyRow.cohort).where(StudyRow.id.in_(studies))))
    results = select(ResultRow.patient_key).where(
        ResultRow.study_id.in_(studies), ResultRow.outcome != Outcome.SUPPRESSED
    )
    return select(PatientRow).where(SCREENABLE, in_cohorts(cohorts) | PatientRow.key.in_(results))


def by_name(session: Session, studies: Collection[str], words: str, *, limit: int) -> list[PatientRow]:
    named = screened_for(session, studies).with_only_columns(PatientRow.key, PatientRow.name + " " + PatientRow.mrn)
    keys = matching(session.execute(named.order_by(func.lower(PatientRow.name), PatientRow.key)), words)[:limit]
    return sorted(load_patients(session, keys), key=lambda patient: keys.index(patient.key))


def by_mrn(session: Session, studies: Collection[str], mrn: str) -> list[int]:
    """A retired record's MRN finds the survivor. A FHIR id finds nobody, since it can be someone else's MRN."""
    keys = [each.key for each in find_patients(session, mrn) if each.mrn == mrn or each.fhir_id != mrn]
    return _keys(session, screened_for(session, studies).where(PatientRow.key.in_(keys)))


def by_mrn_as_typed(session: Session, studies: Collection[str], mrn: str) -> list[int]:
    """In any case, and without the zeros that a spreadsheet drops."""
    same = func.ltrim(func.lower(PatientRow.mrn), "0") == mrn.lower().lstrip("0")
    return _keys(session, screened_for(session, studies).where(same, PatientRow.mrn != ""))


def sources_of(session: Session, studies: Collection[str]) -> list[str]:
    """The addresses from which the active ones among these studies read charts."""
    cohorts = select(StudyRow.cohort).where(StudyRow.id.in_(studies), StudyRow.state == State.ACTIVE).distinct()
    return sorted({load_cohort(session, name)[0] for name in session.scalars(cohorts).all()})


def _keys(session: Session, patients: Select[PatientRow]) -> list[int]:
    return list(session.scalars(patients.with_only_columns(PatientRow.key).order_by(PatientRow.key)))
