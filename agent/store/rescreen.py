"""Which of a patient's pairs must be screened again, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from agent.store import outbox
from agent.store.pairs import PairRows, lock_pairs
from agent.store.results import save_result, worth_keeping
from agent.store.studies import StudyVersion, find_study, study_version
from agent.store.tables.patients import PassedOverRow, PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import Cause, ChangeRow
from agent.store.tables.studies import State
from model.screening import Outcome, Screening


@dataclass(frozen=True, slots=True)
class Conditions:
    """All that a result depends on, besides the chart and the study."""

    screener: str  # a digest of its version
    as_of: date


@dataclass(frozen=True, slots=True)
class Screened:
    version: StudyVersion
    screening: Screening
    cause: Cause


def due(
    session: Session, patients: Sequence[PatientRow], versions: Sequence[StudyVersion], now: Conditions
) -> dict[int, list[tuple[StudyVersion, Cause]]]:
    """By patient key."""
    keys = [patient.key for patient in patients]
    columns = ("patient_key", "study_id", "study_version", "chart_digest", "screener", "as_of", "changes_on")
    query = select(*(getattr(ResultRow, name) for name in columns)).where(ResultRow.patient_key.in_(keys))
    results = {(row.patient_key, row.study_id): row for row in session.execute(query)}
    passed_over = _passed_over(session, keys)

    pairs: dict[int, list[tuple[StudyVersion, Cause]]] = {key: [] for key in keys}
    for patient in patients:
        key, passed = patient.key, passed_over.get(patient.key)
        passed_cause = _outdated(passed, patient, now) if passed else Cause.FIRST
        passed_keys = int.from_bytes(passed.versions) if passed else 0
        for version in versions:
            if result := results.get((key, version.study.id)):
                cause = Cause.STUDY if result.study_version != version.number else _outdated(result, patient, now)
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
    stored, passed_over = lock_pairs(session, keys), _passed_over(session, keys)
    for patient, pairs in screened.items():
        passed = passed_over.get(patient.key) or PassedOverRow(patient_key=patient.key)
        if patient.key not in passed_over or _outdated(passed, patient, now):
            passed.versions, passed.changes_on = b"", None
        bits, changes_on = int.from_bytes(passed.versions), [passed.changes_on]
        for pair in pairs:
            rows = stored[patient.key][pair.screening.study]
            if worth_keeping(pair.screening) or rows.followed:
                _save(session, run_id, patient, pair, rows, screener=now.screener)
                bits &= ~(1 << pair.version.key)
            else:
                if rows.result:
                    session.delete(rows.result)
                bits |= 1 << pair.version.key
                changes_on.append(pair.screening.changes_on)
        passed.chart_digest, passed.screener, passed.as_of = patient.chart_digest, now.screener, now.as_of
        passed.versions = bits.to_bytes((bits.bit_length() + 7) // 8)
        passed.changes_on = min(filter(None, changes_on), default=None)
        session.add(passed)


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


def _passed_over(session: Session, keys: Sequence[int]) -> dict[int, PassedOverRow]:
    query = select(PassedOverRow).where(PassedOverRow.patient_key.in_(keys))
    return {row.patient_key: row for row in session.scalars(query)}


def _outdated(row: Row[Any] | PassedOverRow, patient: PatientRow, now: Conditions) -> Cause | None:
    if row.chart_digest != patient.chart_digest:
        return Cause.CHART
    if row.screener != now.screener:
        return Cause.MODELS if row.screener else Cause.COHORT  # no screener made the result of one who left
    holds = row.as_of == now.as_of or row.as_of < now.as_of < (row.changes_on or date.max)
    return None if holds else Cause.TIME
