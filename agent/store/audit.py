"""The audit log: who saw, exported or decided what, about which patients."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Select, func, insert, literal, select
from sqlalchemy.orm import Session

from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.staff import Action, AuditPatientRow, AuditRow

_KEYS_A_STATEMENT = 5000


@dataclass(frozen=True, slots=True)
class Actor:
    name: str
    address: str = ""

    def record(
        self, session: Session, action: Action, study_id: str = "", patients: Sequence[int] = (), *, detail: str = ""
    ) -> None:
        row = AuditRow(actor=self.name, address=self.address, action=action, study_id=study_id, detail=detail)
        session.add(row)
        session.flush()
        for start in range(0, len(patients), _KEYS_A_STATEMENT):
            batch = patients[start : start + _KEYS_A_STATEMENT]
            held = select(literal(row.key), PatientRow.key).where(PatientRow.key.in_(batch))  # not the just forgotten
            session.execute(insert(AuditPatientRow).from_select(["audit_key", "patient_key"], held))

    def record_lines(self, session: Session, action: Action, results: Iterable[ResultRow], *, detail: str) -> None:
        """For a page that spans studies: an entry for each."""
        keys = defaultdict(set)
        for result in results:
            keys[result.study_id].add(result.patient_key)
        for study_id in sorted(keys):
            self.record(session, action, study_id, sorted(keys[study_id]), detail=detail)


COMMAND_LINE = Actor("command line")  # no account can have this name


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    actor: str = ""
    action: Action | None = None
    study_id: str = ""
    patients: Sequence[int] = ()
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    row: AuditRow
    patients: int
    patient: PatientRow | None  # if it is about just one


def search_audit(session: Session, search: Search, *, before: int | None, limit: int) -> list[Entry]:
    """Newest first, from the entry whose key is next below `before`."""
    query = _matching(search).order_by(AuditRow.key.desc()).limit(limit)
    rows = session.scalars(query.where(AuditRow.key < before) if before else query).all()
    about = select(AuditPatientRow.audit_key, func.count(), func.min(AuditPatientRow.patient_key))
    about = about.where(AuditPatientRow.audit_key.in_([row.key for row in rows])).group_by(AuditPatientRow.audit_key)
    counts = {
        key: (count, session.get(PatientRow, first) if count == 1 else None)
        for key, count, first in session.execute(about).all()
    }
    return [Entry(row, *counts.get(row.key, (0, None))) for row in rows]


def _matching(search: Search) -> Select[AuditRow]:
    equal = {"actor": search.actor, "action": search.action, "study_id": search.study_id}
    query = select(AuditRow).filter_by(**{column: value for column, value in equal.items() if value})
    if search.patients:
        about = select(AuditPatientRow.audit_key).where(AuditPatientRow.patient_key.in_(search.patients))
        query = query.where(AuditRow.key.in_(about))
    if search.since:
        query = query.where(AuditRow.at >= search.since)
    if search.until:
        query = query.where(AuditRow.at < search.until)
    return query
