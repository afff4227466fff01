"""A study's next wording, while staff look it over or while it waits for its day. A study has at most one."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy import delete
from sqlalchemy.orm import Session

from agent.store.blobs import digest, pack, unpack
from agent.store.tables.studies import AmendmentRow
from model.errors import InputError
from model.study import Study


@dataclass(frozen=True, slots=True)
class Amendment:
    wording: Study
    author: str
    effective_on: date | None  # None for a draft

    @property
    def stamp(self) -> str:
        return digest(self.wording)


def find(session: Session, study_id: str) -> Amendment | None:
    row = session.get(AmendmentRow, study_id)
    return Amendment(unpack(row.content, Study), row.author, row.effective_on) if row else None


def keep(session: Session, wording: Study, *, author: str, effective_on: date | None = None) -> None:
    """It replaces a draft. The study must be locked."""
    clear_draft(session, wording.id)
    session.add(AmendmentRow(study_id=wording.id, content=pack(wording), author=author, effective_on=effective_on))


def clear_draft(session: Session, study_id: str) -> None:
    """Refuses if an amendment has its day, since that one would later undo the one that is now given."""
    if (waiting := find(session, study_id)) and waiting.effective_on:
        raise InputError(f"An amendment of {study_id} takes effect on {waiting.effective_on}. Withdraw that one first.")
    withdraw(session, study_id)


def withdraw(session: Session, study_id: str) -> None:
    session.execute(delete(AmendmentRow).filter_by(study_id=study_id))
