"""Compares a study's outbox with the subjects that the write server really holds.

Either side may have been wiped or restored, and people change statuses on both. What is missing or out of date there
is marked to be sent, and a status that someone set there since we last looked comes to the worklist.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs.statuses import SERVER, status_read, status_to_write
from agent.store import outbox
from agent.store.audit import Actor
from agent.store.blobs import digest
from agent.store.decisions import Edit, set_status
from agent.store.patients import keys_of, load_patients, register_patients, survivors
from agent.store.people import honour_refusals
from agent.store.refusals import pseudonym
from agent.store.rescreen import add_unscreened
from agent.store.tables.patients import PatientRow
from agent.store.tables.people import ErasureRow
from agent.store.tables.results import DecisionRow, Delivery, OutboxRow, ResultRow
from agent.store.tables.staff import Action, ActivityRow
from fhir_adapters.writeback.statuses import Standing, SubjectStatus
from fhir_adapters.writeback.subjects import Published


@dataclass(frozen=True, slots=True)
class Stray:
    """A subject that is nobody's here: a forgotten patient's, or the second of a person whose records were merged."""

    made_for: str
    subject: Published
    is_second: bool


def digest_of(subject: Published) -> str:
    return digest(subject.substance) if subject else ""


def reconcile(
    session: Session, study_id: str, source: str, subjects: Mapping[str, Published], *, is_current: bool, today: date
) -> list[Stray]:
    """Returns the subjects to withdraw. Unless the worklist `is_current`, one that it lacks waits for the next run."""
    known = select(OutboxRow, PatientRow.fhir_id).join(PatientRow).order_by(PatientRow.key)
    rows = session.execute(known.where(OutboxRow.study_id == study_id, PatientRow.source == source)).all()
    ids = {row.patient_key: row.made_for or fhir_id for row, fhir_id in rows}
    unclaimed = {id: subjects[id] for id in subjects.keys() - ids.values()}
    keys = keys_of(session, source, unclaimed)
    people = survivors(session, keys.values())
    for id, key in sorted(keys.items()):
        if (person := people[key]) in ids and ids[person] not in subjects:  # theirs was made for another of their ids
            ids[person] = id
            del unclaimed[id]
    for row, fhir_id in rows:
        subject, made_for = subjects.get(ids[row.patient_key], Published()), row.made_for
        is_newer = subject.updated and (not row.seen_updated or subject.updated > row.seen_updated)
        if digest_of(subject) == row.seen and not is_newer:
            continue
        pair = (study_id, row.patient_key)
        if not load_patients(session, [row.patient_key], lock=True):
            continue
        if session.get(OutboxRow, pair, with_for_update=True, populate_existing=True) and row.made_for == made_for:
            row.made_for = "" if ids[row.patient_key] == fhir_id else ids[row.patient_key]
            _compare(session, row, subject)

    strays = []
    for id, subject in sorted(unclaimed.items()):
        known_key = people[keys[id]] if id in keys else None
        if known_key and (own := session.get(OutboxRow, (study_id, known_key))):
            if not subject.standing.is_machines and load_patients(session, [known_key], lock=True):
                _take_from_second(session, own, subject.standing)
            strays.append(Stray(id, subject, is_second=True))
        elif session.get(ErasureRow, pseudonym(source, id)):
            strays.append(Stray(id, subject, is_second=False))
        elif subject.listed or subject.detailed or not subject.standing.is_machines:
            key = known_key or register_patients(session, source, [id])[id]
            for patient in load_patients(session, [key], lock=True):
                _adopt(session, study_id, patient, id, subject, at_once=is_current, today=today)
    return strays


def _compare(session: Session, row: OutboxRow, subject: Published) -> None:
    decision, standing = session.get(DecisionRow, (row.study_id, row.patient_key)), subject.standing
    if digest_of(subject) == row.seen:
        row.seen_updated = subject.updated
        return
    went_back = _went_back(row, decision, subject)
    if not subject or went_back:
        row.status_changed = bool(row.status_changed or decision or went_back)
    elif standing.status != (row.seen_status or row.server_status):
        if not standing.is_machines or row.server_status:  # or else screening set it, and a person had no hand in it
            _take(session, row, decision, subject)
        row.seen_updated = subject.updated
    row.seen_status = standing.status
    if row.delivery == Delivery.SENT:
        row.delivery = Delivery.READY


def _went_back(row: OutboxRow, decision: DecisionRow | None, subject: Published) -> bool:
    """The server has an older version than it had, or an older status of ours than the worklist has."""
    if subject.updated and row.seen_updated and subject.updated < row.seen_updated:
        return True
    sent_for, ours = subject.standing.decided_at, decision.updated_at if decision else None
    is_as_sent = not (subject.standing.changed_on_server or row.server_status)
    return bool(is_as_sent and sent_for and ours and sent_for < ours and subject.standing.status != row.seen_status)


def _take(session: Session, row: OutboxRow, decision: DecisionRow | None, subject: Published) -> None:
    """If staff here chose another status meanwhile, theirs stands, flagged."""
    status, ours = subject.standing.status, status_to_write(row, decision, always=True)
    if status == ours or status not in set(SubjectStatus):
        return
    if row.status_changed and (ours or not subject.standing.changed_on_server):
        if decision and not subject.standing.is_machines:
            decision.add_flags([f"Set to {status} on the FHIR server, while it was being changed here."])
        return
    _set_status(session, row, decision, status)
    row.server_status, row.status_changed = "" if subject.standing.is_machines else status, False


def _take_from_second(session: Session, row: OutboxRow, standing: Standing) -> None:
    status, decision = standing.status, session.get(DecisionRow, (row.study_id, row.patient_key))
    if status not in set(SubjectStatus) or status_read(status) in (None, decision and decision.status):
        return
    if not (decision and decision.status):
        _set_status(session, row, decision, status)
        row.status_changed, row.delivery, row.revision = True, Delivery.READY, row.revision + 1
    elif standing.changed_on_server:  # the merge itself has flagged one that came from the worklist
        decision.add_flags([f"Set to {status} on the FHIR server, under a record that is now merged with this one."])


def _set_status(session: Session, row: OutboxRow, decision: DecisionRow | None, status: str) -> None:
    """A flag stays, since nobody here has seen it."""
    flags, news = decision.flag.splitlines() if decision else [], f"Set to {status} on the FHIR server"
    edit = Edit(study_id=row.study_id, patient_key=row.patient_key, author=SERVER, version=None)
    set_status(session, edit, status_read(status), reason=f"{news}.", publish=False).add_flags(flags)
    session.add(ActivityRow(study_id=row.study_id, patient_key=row.patient_key, author=SERVER, change=news, text=""))
    Actor(SERVER).record(session, Action.STATUS, row.study_id, [row.patient_key], detail=status)


def _adopt(
    session: Session, study_id: str, patient: PatientRow, id: str, subject: Published, *, at_once: bool, today: date
) -> None:
    """A subject that this store does not remember, as one written after the backup that it was restored from."""
    result = session.get(ResultRow, (study_id, patient.key)) or add_unscreened(session, patient, study_id, today)
    row = outbox.mark(session, result, at_once=at_once and not patient.stale_since)
    row.made_for, row.reference = "" if id == patient.fhir_id else id, subject.reference
    if row.delivery == Delivery.WAITING:
        row.listed = subject.listed
    session.flush()
    _compare(session, row, subject)
    honour_refusals(session, patient.source, [patient], run_id=None, as_of=today)
