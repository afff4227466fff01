"""Whether a stored result still holds, and the pairs whose results take only one bit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from agent.store.studies import StudyVersion
from agent.store.tables.patients import PassedOverRow, PatientRow
from agent.store.tables.runs import Cause
from model.screening import Screening


@dataclass(frozen=True, slots=True)
class Conditions:
    """All that a result depends on, besides the chart and the study."""

    screener: str  # a digest of its version
    as_of: date


@dataclass(slots=True)
class Screened:
    version: StudyVersion
    screening: Screening
    cause: Cause


Due = dict[int, list[tuple[StudyVersion, Cause]]]  # by patient key


def outdated(row: Row[Any] | PassedOverRow, patient: PatientRow, now: Conditions) -> Cause | None:
    """Why a result, or a patient's bits, no longer hold; None if they do."""
    if row.chart_digest != patient.chart_digest:
        return Cause.CHART
    if row.screener != now.screener:
        return Cause.MODELS if row.screener else Cause.COHORT  # no screener made the result of one who left
    holds = row.as_of == now.as_of or row.as_of < now.as_of < (row.changes_on or date.max)
    return None if holds else Cause.TIME


def load(session: Session, keys: Sequence[int]) -> dict[int, PassedOverRow]:
    query = select(PassedOverRow).where(PassedOverRow.patient_key.in_(keys))
    return {row.patient_key: row for row in session.scalars(query)}


def bits(row: PassedOverRow | None, patient: PatientRow, now: Conditions) -> int:
    """Those that still hold."""
    return int.from_bytes(row.versions) if row and not outdated(row, patient, now) else 0


def note(
    session: Session,
    row: PassedOverRow | None,
    patient: PatientRow,
    now: Conditions,
    *,
    passed: Sequence[Screened],
    kept: Iterable[Screened],
) -> PassedOverRow:
    """Sets the bit of each pair that is `passed` over, and clears that of each whose result is `kept` in a row."""
    still = bits(row, patient, now)
    days = [row.changes_on if row and still else None, *(pair.screening.changes_on for pair in passed)]
    for pair in kept:
        still &= ~(1 << pair.version.key)
    for pair in passed:
        still |= 1 << pair.version.key
    row = row or PassedOverRow(patient_key=patient.key)
    row.chart_digest, row.screener, row.as_of = patient.chart_digest, now.screener, now.as_of
    row.versions, row.changes_on = still.to_bytes((still.bit_length() + 7) // 8), min(filter(None, days), default=None)
    session.add(row)
    return row
