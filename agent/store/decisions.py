"""What staff decide about a pair. Each edit names the version that its author saw, so none silently undoes another."""

from dataclasses import dataclass
from datetime import date

from sqlalchemy.orm import Session

from agent import clock
from agent.store import outbox
from agent.store.blobs import pack
from agent.store.patients import load_patients
from agent.store.reasons import check_reason
from agent.store.results import (
    contrary_resources,
    corrections_of,
    criterion_key,
    machine_screening,
    show,
    with_corrections,
)
from agent.store.tables.recruitment import MilestoneRow
from agent.store.tables.results import (
    ConsentStep,
    CorrectionRow,
    DecisionRow,
    ReasonCode,
    ResultRow,
    StaffStatus,
    Stage,
)
from model.errors import InputError
from model.screening import Screening, Verdict


class EditConflictError(InputError):
    """Someone else edited the pair first. Nothing was saved."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Edit:
    study_id: str
    patient_key: int
    author: str
    version: int | None  # 0 if there was no decision yet; None to overwrite whatever is there


def set_status(
    session: Session,
    edit: Edit,
    stage: Stage | None,
    *,
    reason: str = "",
    code: ReasonCode | None = None,
    criterion: str = "",
    on: date | None = None,
    today: date | None = None,
    until: date | None = None,
    publish: bool = True,
) -> DecisionRow:
    """None hands the patient back to the machine's list."""
    status, step = (stage.status, stage) if isinstance(stage, ConsentStep) else (stage, None)
    if status == StaffStatus.INELIGIBLE and not (reason.strip() or code):
        raise InputError("Give the reason why the patient is ineligible.")
    check_reason(stage, code, criterion=criterion, words=reason)
    if status == StaffStatus.SNOOZED and until is None:
        raise InputError("Give the date until which to snooze the patient.")
    result, decision = _begin(session, edit)
    if not publish and stage == decision.status:  # the FHIR server knows of no steps, so it cannot take one back
        stage, step = decision.stage, decision.step
    if publish and stage != decision.stage:
        outbox.mark(session, result, at_once=True).status_changed = True
    if stage and (on or stage != decision.stage):
        day = on or today or clock.now().date()
        session.add(MilestoneRow(study_id=edit.study_id, patient_key=edit.patient_key, stage=stage, day=day))
    decision.status, decision.step, decision.flag = status, step, ""
    decision.reason, decision.reason_code, decision.reason_criterion = reason, code, criterion
    decision.snoozed_until = until if status == StaffStatus.SNOOZED else None
    return decision


def assign(session: Session, edit: Edit, assignee: str) -> DecisionRow:
    _, decision = _begin(session, edit)
    decision.assignee = assignee
    return decision


def dismiss_flag(session: Session, edit: Edit) -> DecisionRow:
    _, decision = _begin(session, edit)
    decision.flag = ""
    return decision


def correct(session: Session, edit: Edit, criterion: str, verdict: Verdict | None, explanation: str) -> DecisionRow:
    """Corrects the criterion with this `criterion_key`. None takes an earlier correction back."""
    result, decision = _begin(session, edit)
    screening = machine_screening(result)
    judgment = screening and next((j for j in screening.criteria if criterion_key(j) == criterion), None)
    if not (screening and judgment):
        raise InputError("That criterion is not in this patient's latest result. Open the patient again.")
    if earlier := session.get(CorrectionRow, (edit.study_id, edit.patient_key, criterion)):
        session.delete(earlier)
        session.flush()
    if verdict:
        session.add(
            CorrectionRow(
                study_id=edit.study_id,
                patient_key=edit.patient_key,
                criterion=criterion,
                section=judgment.section,
                text=judgment.text,
                verdict=verdict,
                explanation=explanation,
                seen="\n".join(sorted(contrary_resources(judgment, verdict))),
                author=edit.author,
                updated_at=clock.now(),
            )
        )
    show(result, with_corrections(screening, corrections_of(session, edit.study_id, edit.patient_key)))
    outbox.mark(session, result, at_once=True)
    return decision


def keep_screening(session: Session, patient_key: int, screening: Screening) -> None:
    """Of a patient far from eligible only the columns are stored. Correcting or publishing them needs the rest."""
    load_patients(session, [patient_key], lock=True)
    result = session.get(ResultRow, (screening.study, patient_key), populate_existing=True)
    if result and result.content is None:
        result.content, result.machine_outcome = pack(screening), screening.outcome
        show(result, screening)
        session.flush()


def _begin(session: Session, edit: Edit) -> tuple[ResultRow, DecisionRow]:
    load_patients(session, [edit.patient_key], lock=True)
    pair = (edit.study_id, edit.patient_key)
    result = session.get(ResultRow, pair, populate_existing=True)
    if result is None:
        raise InputError("This patient has no result in this study. Open the worklist again.")
    decision = session.get(DecisionRow, pair, populate_existing=True)
    if edit.version not in (None, decision.version if decision else 0):
        raise EditConflictError(_conflict(decision.author if decision else "", edit.author))
    decision = decision or DecisionRow(study_id=edit.study_id, patient_key=edit.patient_key, version=0)
    decision.version += 1
    decision.author, decision.updated_at = edit.author, clock.now()
    session.add(decision)
    return result, decision


def _conflict(first: str, second: str) -> str:
    if first == second:
        return "You have changed this patient since this page was opened. Look at that change, then repeat this one."
    return f"{first or 'Someone else'} has just changed this patient. Look at their change, then repeat yours."
