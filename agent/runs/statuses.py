"""Staff's statuses as ResearchSubject statuses, and the other way."""

from collections.abc import Mapping

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.audit import Actor
from agent.store.decisions import Edit, set_status
from agent.store.patients import load_patients
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ConsentStep, DecisionRow, OutboxRow, StaffStatus
from agent.store.tables.staff import Action, ActivityRow
from fhir_adapters.writeback.statuses import SubjectStatus

SERVER = "FHIR server"  # the author of a status that came back

# A snoozed patient is still the machine's candidate.
_WRITTEN = {
    StaffStatus.SCREENING: SubjectStatus.SCREENING,
    StaffStatus.ELIGIBLE: SubjectStatus.ELIGIBLE,
    StaffStatus.INELIGIBLE: SubjectStatus.INELIGIBLE,
    StaffStatus.DECLINED: SubjectStatus.NOT_REGISTERED,
    StaffStatus.ENROLLED: SubjectStatus.ON_STUDY,
}
_READ = {written: status for status, written in _WRITTEN.items()} | {
    SubjectStatus.PENDING_ON_STUDY: StaffStatus.ELIGIBLE,
    SubjectStatus.ON_STUDY_INTERVENTION: StaffStatus.ENROLLED,
    SubjectStatus.ON_STUDY_OBSERVATION: StaffStatus.ENROLLED,
    SubjectStatus.FOLLOW_UP: StaffStatus.ENROLLED,
    SubjectStatus.OFF_STUDY: StaffStatus.ENROLLED,
    SubjectStatus.WITHDRAWN: StaffStatus.DECLINED,
}


def status_to_write(row: OutboxRow, decision: DecisionRow | None) -> SubjectStatus | None:
    """None leaves the server's status to the machine, or to the person who set it there."""
    if decision is None or decision.status is None or (row.server_status and not row.status_changed):
        return None
    return SubjectStatus.PENDING_ON_STUDY if decision.stage == ConsentStep.CONSENTED else _WRITTEN.get(decision.status)


def take_statuses(session: Session, study_id: str, source: str, statuses: Mapping[str, SubjectStatus]) -> None:
    """Stores those that people set on the server. If staff here changed one meanwhile, theirs stands, flagged."""
    known = select(PatientRow.key, PatientRow.fhir_id, OutboxRow.server_status).join(OutboxRow)
    known = known.where(OutboxRow.study_id == study_id, PatientRow.source == source).order_by(PatientRow.key)
    for key, fhir_id, last_read in session.execute(known).all():
        status = statuses.get(fhir_id)
        if status is None or status == last_read or not load_patients(session, [key], lock=True):
            continue
        row, news = session.get_one(OutboxRow, (study_id, key)), f"Set to {status} on the FHIR server"
        if row.status_changed:
            session.get_one(DecisionRow, (study_id, key)).add_flags([f"{news}, while it was being changed here."])
        else:
            edit = Edit(study_id=study_id, patient_key=key, author=SERVER, version=None)
            set_status(session, edit, _READ.get(status), reason=f"{news}.", publish=False)
            session.add(ActivityRow(study_id=study_id, patient_key=key, author=SERVER, change=news, text=""))
            Actor(SERVER).record(session, Action.STATUS, study_id, [key], detail=status)
        row.server_status = status
