"""Which of a patient's pairs must be screened again, and why."""

from collections.abc import Mapping, Sequence
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store import outbox, passed_over
from agent.store.pairs import PairRows, lock_pairs
from agent.store.passed_over import Conditions, Due, Screened, outdated
from agent.store.results import save_result, worth_keeping
from agent.store.studies import StudyVersion, find_study, study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import Cause, ChangeRow
from agent.store.tables.studies import State
from model.screening import Outcome, Screening


def due(session: Session, patients: Sequence[PatientRow], versions: Sequence[StudyVersion], now: Conditions) -> Due:
    keys = [patient.key for patient in patients]
    columns = ("patient_key", "study_id", "study_version", "chart_digest", "screener", "as_of", "changes_on")
    query = select(*(getattr(ResultRow, name) for name in columns)).where(ResultRow.patient_key.in_(keys))
    results = {(row.patient_key, row.study_id): row for row in session.execute(query)}
    bit_rows = passed_over.load(session, keys)

    pairs: Due = {key: [] for key in keys}
    for patient in patients:
        key, passed = patient.key, bit_rows.get(patient.key)
        passed_cause = outdated(passed, patient, now) if passed else Cause.FIRST
        passed_keys = int.from_bytes(passed.versions) if passed else 0
        for version in versions:
            if result := results.get((key, version.study.id)):
                cause = Cause.STUDY if result.study_version != version.number else outdated(result, patient, now)
            elif passed_keys >> version.key & 1:
                cause = passed_cause
            else:
                cause = Cause.STUDY if passed and version.number > 1 else Cause.FIRST
            if cause:
                pairs[key].append((version, cause))
    return pairs


def record(session: Session, run_id: int, screened: Mapping[PatientRow, Sequence[Screened]], now: Conditions) -> None:
    """Keeps the results that matter, and notes of the rest only that they were screened. It writes in bulk."""
    keys = [patient.key for patient in screened]
    stored, bit_rows = lock_pairs(session, keys), passed_over.load(session, keys)
    for patient, pairs in screened.items():
        passed, kept = [], []
        for pair in pairs:
            rows = stored[patient.key][pair.screening.study]
            if worth_keeping(pair.screening) or rows.followed:
                _save(session, run_id, patient, pair, rows, screener=now.screener)
                kept.append(pair)
            else:
                if rows.result:
                    session.delete(rows.result)
                passed.append(pair)
        passed_over.note(session, bit_rows.get(patient.key), patient, now, passed=passed, kept=kept)


def drop_leaver(session: Session, run_id: int, patient: PatientRow, study_id: str) -> None:
    rows = lock_pairs(session, [patient.key])[patient.key][study_id]
    _drop(session, run_id, patient, rows, Outcome.NOT_RELEVANT, "No longer in the study's cohort.", Cause.COHORT)


def drop_deleted(session: Session, run_id: int | None, patient: PatientRow) -> None:
    """From the lists of paused and closed studies, which no run reviews."""
    for study_id, rows in lock_pairs(session, [patient.key])[patient.key].items():
        if rows.result and rows.result.outcome.listed and find_study(session, study_id).state != State.ACTIVE:
            _drop(session, run_id, patient, rows, Outcome.NOT_RELEVANT, "No longer in the source.", Cause.COHORT)
            outbox.mark(session, rows.result, at_once=True)


def withdraw(session: Session, run_id: int | None, patient: PatientRow, reason: str, cause: Cause) -> None:
    """From every study's list at once, paused and closed ones too, and without waiting for a model."""
    for rows in lock_pairs(session, [patient.key])[patient.key].values():
        if rows.result and rows.result.outcome != Outcome.SUPPRESSED:
            _drop(session, run_id, patient, rows, Outcome.SUPPRESSED, f"{reason}.", cause)


def add_unscreened(session: Session, patient: PatientRow, study_id: str, today: date) -> ResultRow:
    """A result for a decision or a subject to hang on. A run replaces it, if the patient is in the study's cohort."""
    summary = "Not on this study's list."
    screening = Screening(patient.fhir_id, study_id, today, Outcome.NOT_RELEVANT, 0.0, summary=summary)
    return save_result(session, patient, study_version(session, study_id), screening, screener="")


def _drop(
    session: Session,
    run_id: int | None,
    patient: PatientRow,
    rows: PairRows,
    outcome: Outcome,
    summary: str,
    cause: Cause,
) -> None:
    if (result := rows.result) and rows.followed:
        screening = Screening(patient.fhir_id, result.study_id, result.as_of, outcome, 0.0, summary=summary)
        pair = Screened(study_version(session, result.study_id), screening, cause)
        _save(session, run_id, patient, pair, rows, screener="")
    elif result:
        session.delete(result)


def _save(
    session: Session, run_id: int | None, patient: PatientRow, pair: Screened, rows: PairRows, *, screener: str
) -> None:
    was_listed = bool(rows.result and rows.result.outcome.listed)
    result = save_result(session, patient, pair.version, pair.screening, screener=screener, stored=rows)
    if run_id and result.outcome.listed != was_listed:
        about = {"study_id": result.study_id, "patient_key": patient.key}
        session.add(ChangeRow(run_id=run_id, **about, listed=not was_listed, cause=pair.cause, summary=result.summary))
