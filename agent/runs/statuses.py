"""Staff's statuses as ResearchSubject statuses, and the other way."""

from agent.store.tables.results import ConsentStep, DecisionRow, OutboxRow, StaffStatus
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


def status_read(status: str) -> StaffStatus | None:
    """None for a candidate's, which hands the patient back to the machine's list."""
    return _READ.get(SubjectStatus(status))


def status_to_write(row: OutboxRow, decision: DecisionRow | None, *, always: bool = False) -> SubjectStatus | None:
    """None leaves the server's status to the machine, or unless `always`, to the person who set it there."""
    if decision is None or decision.status is None or (row.server_status and not (row.status_changed or always)):
        return None
    if row.server_status and decision.author == SERVER and status_read(row.server_status) == decision.status:
        return SubjectStatus(row.server_status)  # it may be finer than ours, as "follow-up" is
    return SubjectStatus.PENDING_ON_STUDY if decision.stage == ConsentStep.CONSENTED else _WRITTEN.get(decision.status)
