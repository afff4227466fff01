"""A language model's answers on a pair. They lie in the row of its result, so they go wherever that goes."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store import outbox
from agent.store.blobs import pack, unpack
from agent.store.patients import load_patients
from agent.store.results import corrections_of, machine_screening, show, with_corrections
from agent.store.tables.results import ResultRow, ScreeningRow
from model.learned.language_model.answer import Answer
from model.screening import Screening

Answered = ResultRow | ScreeningRow


@dataclass(frozen=True, slots=True)
class Kept:
    screening: Screening  # as it is without them
    answers: dict[str, Answer]  # by the model and the prompt


def load(row: Answered) -> Kept | None:
    """A new screening keeps the answers, since most of its questions are the same."""
    kept = unpack(row.answers, Kept) if row.answers else None
    if row.answered_by:
        return kept
    screening = machine_screening(row)
    return Kept(screening, kept.answers if kept else {}) if screening else None


def save(session: Session, was: Answered, kept: Kept, answered: Screening, *, by: str, due: date | None) -> None:
    """Unless the patient was forgotten, withheld or screened again while the model read."""
    load_patients(session, [was.patient_key], lock=True)
    row: Answered | None
    if isinstance(was, ResultRow):
        row = session.get(ResultRow, (was.study_id, was.patient_key))
    else:
        row = session.get(ScreeningRow, {"patient_key": was.patient_key, "wording": was.wording})
    if row and row.screened_at == was.screened_at:
        row.answers, row.answered_by, row.answers_due = pack(kept), by, due
        _replace(session, row, answered)


def answered_by_others(session: Session, study_id: str, identity: str) -> list[int]:
    query = select(ResultRow.patient_key).filter_by(study_id=study_id)
    return list(session.scalars(query.where(ResultRow.answered_by.not_in(["", identity]))))


def withdraw(session: Session, study_id: str, patient_key: int) -> None:
    load_patients(session, [patient_key], lock=True)
    if (row := session.get(ResultRow, (study_id, patient_key))) and (kept := load(row)):
        row.answers, row.answered_by, row.answers_due = None, "", None
        _replace(session, row, kept.screening)


def _replace(session: Session, row: Answered, screening: Screening) -> None:
    if screening == machine_screening(row):
        return
    row.content = pack(screening)
    if isinstance(row, ResultRow):
        show(row, with_corrections(screening, corrections_of(session, row.study_id, row.patient_key)))
        outbox.mark(session, row)
