"""Reaching a patient: the contact log, "Do not contact", the referral letter, and what is due today."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Form, Request, Response

from agent.store.due import tasks_of
from agent.store.patients import load_chart
from agent.store.recruitment import may_be_contacted, recruitment_of
from agent.store.tables.staff import Action
from agent.store.views import Key
from agent.web.access import Coordinator, Manager, OwnPatient, OwnStudy, ThisSite, Viewer
from agent.web.actions import full_screening
from agent.web.contacts import Contact, ContactLog
from agent.web.letter import write_letter
from agent.web.paths import query, study_path
from agent.web.rendering import page, redirect
from agent.web.routes.patient import patient_page
from agent.web.routes.worklist import Chosen
from model.chart import Chart, Patient
from model.errors import InputError

router = APIRouter()

PATIENT = "/studies/{study_id}/patients/{key}"


@dataclass
class _Submission:
    request: Request
    site: ThisSite
    staff: Coordinator
    line: OwnPatient
    worklist: Chosen

    def save(self, change: Callable[[ContactLog], None], *, onward: str = "", **typed: object) -> Response:
        study_id, key = self.worklist.study_id, self.line.patient.key
        try:
            with self.site.store.writing() as session:
                change(ContactLog(session, self.staff.actor, study_id, key))
        except InputError as error:
            refusal: dict[str, Any] = {"status": 400, "error": str(error), "typed": typed}
            return patient_page(self.request, self.staff, self.line, self.worklist, **refusal)
        return redirect(onward or study_path(study_id, "patients", key) + query(self.worklist.selection))


Submission = Annotated[_Submission, Depends()]


@router.post(f"{PATIENT}/contacts")
def log_contact(form: Submission, contact: Annotated[Contact, Form()]) -> Response:
    return form.save(lambda log: log.add(contact, form.site.today()), contact=contact)


@router.post(f"{PATIENT}/done")
def mark_done(
    form: Submission, contact: Annotated[Key, Form()], then: Annotated[Literal["stay", "due"], Form()] = "stay"
) -> Response:
    return form.save(lambda log: log.mark_done(contact), onward="/due" if then == "due" else "")


@router.post(f"{PATIENT}/do-not-contact")
def forbid_contact(form: Submission) -> Response:
    return form.save(lambda log: log.forbid_contact(forbidden=True))


@router.post(f"{PATIENT}/allow-contact")
def allow_contact(_: Manager, form: Submission) -> Response:
    return form.save(lambda log: log.forbid_contact(forbidden=False))


@router.get(f"{PATIENT}/letter")
def show_letter(
    request: Request, site: ThisSite, staff: Viewer, study: OwnStudy, line: OwnPatient, worklist: Chosen
) -> Response:
    key = line.patient.key
    with site.store.reading() as session:
        if line.patient.deceased:
            raise InputError("This patient has died, so no letter is made.")
        if not may_be_contacted(session, key):
            raise InputError("This patient asked not to be contacted about research, so no letter is made.")
        chart = load_chart(session, key) or Chart(Patient(line.patient.fhir_id))
        recruitment = recruitment_of(session, study.id)
    with site.store.writing() as session:
        staff.actor.record(session, Action.LETTER, study.id, [key])
    letter = write_letter(study, recruitment, chart, full_screening(site, line.result)[0], staff.account, site.today())
    return page(request, "letter.html", study=study, line=line, selection=worklist.selection, letter=letter)


@router.get("/due")
def show_due(request: Request, site: ThisSite, staff: Viewer) -> Response:
    with site.store.reading() as session:
        tasks = tasks_of(session, staff.account.name, staff.studies, site.today())
    with site.store.writing() as session:
        staff.actor.record_lines(session, Action.LIST, [task.line.result for task in tasks], detail="due today")
    return page(request, "due.html", tasks=tasks)
