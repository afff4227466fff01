"""Which of a patient's pairs must be screened again, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.results import save_result, worth_keeping
from agent.store.studies import StudyVersion, study_version
from agent.store.tables.patients import PassedOverRow, PatientRow
from agent.store.tables.results import DecisionRow, ResultRow
from agent.store.tables.runs import Cause, ChangeRow
from model.screening import Outcome, Screening


@dataclass(frozen=True, slots=True)
class Conditions:
    """All that a result depends on, besides the chart and the study."""

    screener: str
    as_of: date


def due(session: Session, patient: PatientRow, versions: Sequence[StudyVersion], now: Conditions) -> dict[str, Cause]:
    """By study id."""
    results = _results(session, patient)
    passed = session.get(PassedOverRow, patient.key)
    passed_cause = _outdated(passed, patient, now) if passed else Cause.FIRST
    passed_keys = int.from_bytes(passed.versions) if passed else 0
    causes = {}
    for version in versions:
        if result := results.get(version.study.id):
            cause = Cause.STUDY if result.study_version != version.number else _outdated(result, patient, now)
        elif passed_keys >> version.key & 1:
            cause = passed_cause
        else:
            cause = Cause.STUDY if passed and version.number > 1 else Cause.FIRST
        if cause:
            causes[version.study.id] = cause
    return causes


def record(
    session: Session,
    run_id: int,
    patient: PatientRow,
    screened: Sequence[tuple[StudyVersion, Screening]],
    *,
    causes: Mapping[str, Cause],
    now: Conditions,
) -> None:
    """Keeps the results that matter, and notes of the rest only that they were screened."""
    results = _results(session, patient)
    passed = session.get(PassedOverRow, patient.key) or PassedOverRow(patient_key=patient.key)
    if passed not in session or _outdated(passed, patient, now):
        passed.versions, passed.changes_on = b"", None
    passed.chart_digest, passed.screener, passed.as_of = patient.chart_digest, now.screener, now.as_of
    keys = int.from_bytes(passed.versions)
    for version, screening in screened:
        earlier = results.get(screening.study)
        if worth_keeping(screening) or (earlier and _followed(session, earlier)):
            _save(session, run_id, patient, version, screening, screener=now.screener, cause=causes[screening.study])
            keys &= ~(1 << version.key)
        else:
            if earlier:
                session.delete(earlier)
            keys |= 1 << version.key
            passed.changes_on = min(filter(None, (passed.changes_on, screening.changes_on)), default=None)
    passed.versions = keys.to_bytes((keys.bit_length() + 7) // 8)
    session.add(passed)


def drop_leaver(session: Session, run_id: int, patient: PatientRow, result: ResultRow) -> None:
    _drop(session, run_id, patient, result, Outcome.NOT_RELEVANT, "No longer in the study's cohort.", Cause.COHORT)


def withdraw(session: Session, run_id: int, patient: PatientRow, reason: str) -> None:
    """From every study's list at once, paused and closed ones too, and without waiting for a model."""
    for result in _results(session, patient).values():
        if result.outcome != Outcome.SUPPRESSED:
            _drop(session, run_id, patient, result, Outcome.SUPPRESSED, f"{reason}.", Cause.WITHHELD)


def _drop(
    session: Session, run_id: int, patient: PatientRow, result: ResultRow, outcome: Outcome, summary: str, cause: Cause
) -> None:
    if not _followed(session, result):
        session.delete(result)
        return
    screening = Screening(patient.fhir_id, result.study_id, result.as_of, outcome, 0.0, summary=summary)
    _save(session, run_id, patient, study_version(session, result.study_id), screening, screener="", cause=cause)


def _save(
    session: Session,
    run_id: int,
    patient: PatientRow,
    version: StudyVersion,
    screening: Screening,
    *,
    screener: str,
    cause: Cause,
) -> None:
    pair = {"study_id": screening.study, "patient_key": patient.key}
    earlier = session.get(ResultRow, pair)
    was_listed = bool(earlier and earlier.outcome.listed)
    result = save_result(session, patient, version, screening, screener=screener)
    if result.outcome.listed != was_listed:
        session.add(ChangeRow(run_id=run_id, **pair, listed=not was_listed, cause=cause, summary=result.summary))


def _results(session: Session, patient: PatientRow) -> dict[str, ResultRow]:
    return {row.study_id: row for row in session.scalars(select(ResultRow).filter_by(patient_key=patient.key))}


def _followed(session: Session, result: ResultRow) -> bool:
    """Someone once listed, or decided on, keeps a result that says what became of them."""
    return bool(result.first_listed_at or session.get(DecisionRow, (result.study_id, result.patient_key)))


def _outdated(row: ResultRow | PassedOverRow, patient: PatientRow, now: Conditions) -> Cause | None:
    if row.chart_digest != patient.chart_digest:
        return Cause.CHART
    if row.screener != now.screener:
        return Cause.MODELS if row.screener else Cause.COHORT  # no screener made the result of one who left
    holds = row.as_of == now.as_of or row.as_of < now.as_of < (row.changes_on or date.max)
    return None if holds else Cause.TIME
