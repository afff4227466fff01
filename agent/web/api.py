"""The JSON API. A token acts as its account, with that account's role and studies."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, datetime
from typing import Annotated, Any, Self

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from agent.reports.jsonl import as_json
from agent.runs.site import Site
from agent.store.funnel import load_funnel
from agent.store.patients import find_patients
from agent.store.recruitment import cautions_for
from agent.store.results import count_listed
from agent.store.studies import list_studies, study_version
from agent.store.tables.results import ConsentStep, DecisionRow, ReasonCode, StaffStatus
from agent.store.tables.staff import Action
from agent.store.tables.studies import State
from agent.store.views import PAGE_SIZE, Filters, Key, Line, Selection, View, Worklist, find_line
from agent.store.visits import last_visit
from agent.web.access import Coordinator, OwnPatient, OwnStudy, Staff, ThisSite, Viewer
from agent.web.actions import editing, full_screening
from model.errors import InputError
from model.screening import Outcome
from model.study import Section


class Problem(BaseModel):
    detail: str


router = APIRouter(prefix="/api/v1", responses={"4XX": {"model": Problem, "description": "Why it was refused"}})


class Study(BaseModel):
    id: str
    title: str
    version: int
    state: State
    listed: int = Field(description="Candidates, and patients who become eligible later.")
    screened_at: datetime | None = Field(description="When its last good run ended.")
    screened_version: int | None = Field(description="If it is below `version`, the list is of that earlier wording.")


class Stage(BaseModel):
    section: Section
    text: str
    removed: int = Field(description="Ruled out by this criterion, of those whom the ones before it left.")
    left: int
    alone: int = Field(description="Ruled out by no other criterion.")
    open: int = Field(description="Of those left, the ones for whom it is still to check.")


class Funnel(BaseModel):
    relevant: int = Field(description="Patients who have what the study is about.")
    clear: int = Field(description="Those who pass every criterion that a chart can answer.")
    criteria: list[Stage]
    is_outdated: bool = Field(description="The study has changed since it was screened. A new criterion is open.")


class Lookup(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str = Field(description="A whole MRN or FHIR id.")


class StatusChange(BaseModel):
    model_config = ConfigDict(extra="forbid")

    status: StaffStatus | None = Field(description="Null hands the patient back to the machine's list.")
    step: ConsentStep | None = Field(None, description="It must belong to the status. Left out, one that does stays.")
    reason_code: ReasonCode | None = None
    reason_criterion: str = Field("", description="The criterion's text, with the code `criterion`.")
    reason: str = Field("", description="`ineligible` needs this or a code.")
    snoozed_until: date | None = Field(None, description="Needed for `snoozed`.")
    version: Key = Field(description="The decision's version as last read. An older one is answered with 409.")


class Decision(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    version: int = 0
    status: StaffStatus | None = None
    step: ConsentStep | None = None
    reason_code: ReasonCode | None = None
    reason_criterion: str = ""
    reason: str = ""
    snoozed_until: date | None = None
    assignee: str = ""
    flag: str = Field("", description="New evidence against the status or a correction.")


class Patient(BaseModel):
    key: int = Field(description="Names the patient in this API's addresses.")
    fhir_id: str
    name: str
    mrn: str
    next_appointment: date | None
    stale: bool = Field(description="The chart could not be read in the last run.")
    do_not_contact: bool = Field(description="It holds for every study.")
    in_another_study: bool = Field(description="Another study is approaching the patient, or has enrolled them.")
    outcome: Outcome
    score: float
    matching_score: float | None = Field(description="The phrase ranker's M.")
    met: int
    open: int
    eligible_on: date | None
    summary: str
    decision: Decision

    @classmethod
    def of(cls, site: Site, staff: Staff, study_id: str, lines: Sequence[Line], **more: Any) -> list[Self]:
        with site.store.reading() as session:
            keys = [line.patient.key for line in lines]
            cautions = cautions_for(session, keys, study_id=study_id, may_see=staff.studies)
        return [
            cls(
                **vars(patient) | vars(result) | more,
                stale=bool(patient.stale_since),
                do_not_contact=bool(cautions[patient.key].no_contact_since),
                in_another_study=bool(cautions[patient.key].elsewhere),
                decision=Decision.model_validate(decision or {}),
            )
            for result, patient, decision in lines
        ]


class ScreenedPatient(Patient):
    screening: dict[str, Any] = Field(description="Every criterion with its evidence, as in `screen --format jsonl`.")


class Page(BaseModel):
    total: int
    next_page: int | None
    patients: list[Patient]


def known_parameters(request: Request) -> None:
    """A misspelt filter would otherwise give a longer list than was meant, and no sign of it."""
    known = Filters.model_fields if request.scope["route"].endpoint is patients else {}
    if unknown := sorted(set(request.query_params) - set(known)):
        advice = f"Choose among {', '.join(known)}." if known else "This route takes none."
        raise HTTPException(422, f"There is no parameter {unknown[0]!r}. {advice}")


def _worklist(
    request: Request, site: ThisSite, staff: Viewer, study: OwnStudy, filters: Annotated[Filters, Query()]
) -> Worklist:
    """The default view holds hardly anyone with a status, so asking for one looks among everyone."""
    view = View.ALL if filters.status and "view" not in request.query_params else filters.view
    selection = Selection(**filters.model_dump() | {"view": view})
    with site.store.reading() as session:
        return Worklist(study.id, selection, site.today(), last_visit(session, staff.account.name, study.id))


@router.get("/studies")
def studies(site: ThisSite, staff: Viewer) -> list[Study]:
    with site.store.reading() as session:
        listed, own = count_listed(session), [row for row in list_studies(session) if row.id in staff.studies]
    return [Study(**vars(row), listed=listed.get(row.id, 0), screened_at=row.last_good_run_at) for row in own]


@router.get("/studies/{study_id}/funnel")
def funnel(site: ThisSite, study: OwnStudy) -> Funnel:
    """How many patients each criterion removes."""
    with site.store.reading() as session:
        version = study_version(session, study.id)
        counted = load_funnel(session, version)
    stages = zip(version.study.criteria, counted.stages, strict=True)
    criteria = [Stage(section=criterion.section, text=criterion.text, **asdict(stage)) for criterion, stage in stages]
    return Funnel(relevant=counted.relevant, clear=counted.clear, criteria=criteria, is_outdated=study.is_list_outdated)


@router.post("/studies/{study_id}/lookup")
def lookup(site: ThisSite, staff: Viewer, study: OwnStudy, wanted: Lookup) -> list[Patient]:
    """Finds a patient's key. It is a POST so that the MRN stays out of addresses, and so out of proxies' logs."""
    with site.store.reading() as session:
        named = find_patients(session, wanted.id.strip())
        lines = [line for each in named if (line := find_line(session, study.id, each.key))]
    with site.store.writing() as session:
        staff.actor.record(session, Action.LIST, study.id, [line.patient.key for line in lines], detail="API")
    return Patient.of(site, staff, study.id, lines)


@router.get("/studies/{study_id}/patients")
def patients(site: ThisSite, staff: Viewer, worklist: Annotated[Worklist, Depends(_worklist)]) -> Page:
    """One page of one of the worklist's views."""
    with site.store.reading() as session:
        total, lines = worklist.counts(session)[worklist.selection.view], worklist.lines(session)
    with site.store.writing() as session:
        staff.actor.record(session, Action.LIST, worklist.study_id, [line.patient.key for line in lines], detail="API")
    page = worklist.selection.page
    return Page(
        total=total,
        next_page=page + 1 if page * PAGE_SIZE < total else None,
        patients=Patient.of(site, staff, worklist.study_id, lines),
    )


@router.get("/studies/{study_id}/patients/{key}")
def patient(site: ThisSite, staff: Viewer, line: OwnPatient) -> ScreenedPatient:
    screening, _ = full_screening(site, line.result)
    with site.store.writing() as session:
        staff.actor.record(session, Action.VIEW, line.result.study_id, [line.patient.key], detail="API")
    return ScreenedPatient.of(site, staff, line.result.study_id, [line], screening=as_json(screening))[0]


@router.put("/studies/{study_id}/patients/{key}/status", responses={409: {"model": Problem}})
def set_status(
    request: Request, site: ThisSite, staff: Coordinator, line: OwnPatient, change: StatusChange
) -> Decision:
    """It is published to the FHIR server, like one that is set on a page."""
    step = change.step
    if step and step.status != change.status:
        raise InputError(f"The step {step} belongs to the status {step.status}. Send them together.")
    if "step" not in change.model_fields_set and line.decision and line.decision.status == change.status:
        step = line.decision.step  # a client that knows nothing of steps must not take one back
    with editing(site, staff.actor, line.result, change.version) as editor:
        editor.set_status(
            step or change.status,
            reason=change.reason,
            code=change.reason_code,
            criterion=change.reason_criterion,
            until=change.snoozed_until,
            today=site.today(),
        )
        decision = Decision.model_validate(
            editor.session.get_one(DecisionRow, (line.result.study_id, line.patient.key))
        )
    request.app.state.background.wake()
    return decision
