"""A study's report, and how the study recruits."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response
from pydantic import BaseModel

from agent.reports.enrolment import GROUPS, EnrolmentReport, make_report
from agent.reports.small_counts import SMALLEST
from agent.runs.site import Site
from agent.store.journeys import load_journeys
from agent.store.recruitment import recruitment_of
from agent.store.tables.recruitment import RecruitmentRow
from agent.store.tables.staff import Action
from agent.store.tables.studies import StudyRow
from agent.web.access import Coordinator, Manager, OwnStudy, ThisSite, Viewer, site_of
from agent.web.downloads import Format, download
from agent.web.figures.accrual import draw_accrual
from agent.web.paths import study_path
from agent.web.rendering import page, redirect
from agent.web.report_tables import enrolment_table
from agent.web.typed import typed_day, typed_number, typed_text
from model.errors import InputError

router = APIRouter(prefix="/studies/{study_id}")

MOST_PATIENTS, MOST_HOURS = 1_000_000, 24 * 365


class Aims(BaseModel):
    target: str = ""
    opened_on: str = ""
    target_on: str = ""
    inpatients: bool = False
    window_hours: str = ""
    alert: bool = False
    summary: str = ""
    contact: str = ""

    def checked(self) -> dict[str, Any]:
        target, opened_on, target_on = (
            typed_number(self.target, MOST_PATIENTS),
            *map(typed_day, (self.opened_on, self.target_on)),
        )
        window_hours = typed_number(self.window_hours, MOST_HOURS)
        if target_on and not target:
            raise InputError("Give the number of patients to enrol by that date.")
        if opened_on and target_on and target_on <= opened_on:
            raise InputError("The target's date is not after the opening. Check both dates.")
        if window_hours and not self.inpatients:
            raise InputError("The window counts from admission. Tick “Only patients in hospital”, or leave it empty.")
        read = {"target": target, "opened_on": opened_on, "target_on": target_on, "window_hours": window_hours}
        return self.model_dump() | read | {"summary": typed_text(self.summary), "contact": typed_text(self.contact)}


@router.get("/report")
def show_report(request: Request, site: ThisSite, staff: Viewer, study: OwnStudy) -> Response:
    report, aims = _report(site, study)
    with site.store.writing() as session:
        staff.actor.record(session, Action.REPORT, study.id)
    values = {"accrual": draw_accrual(report, aims, site.today()), "groups": GROUPS.values(), "smallest": SMALLEST}
    return page(request, "report.html", status=200, study=study, report=report, aims=aims, **values)


@router.post("/report")
def export_report(
    site: ThisSite,
    staff: Coordinator,
    study: OwnStudy,
    kind: Annotated[Format, Form(alias="format")],
    exact: Annotated[bool, Form()] = False,
) -> Response:
    table = enrolment_table(_report(site, study)[0], f"{study.id} {study.title}", site.today(), exact=exact)
    form = "exact" if exact else "rounded"
    with site.store.writing() as session:
        staff.actor.record(session, Action.EXPORT, study.id, detail=f"{form} report {kind}")
    return download(table, kind, name=f"{study.id}-report-{form}", title="Report")


def _report(site: Site, study: StudyRow) -> tuple[EnrolmentReport, RecruitmentRow]:
    with site.store.reading() as session:
        journeys, aims = load_journeys(session, study), recruitment_of(session, study.id)
    added_on = study.created_at.astimezone(site.settings.timezone).date()
    return make_report(journeys, aims, added_on=added_on, today=site.today()), aims


@router.get("/recruitment")
def show_aims(request: Request, site: ThisSite, _: Manager, study: OwnStudy) -> Response:
    with site.store.reading() as session:
        row = recruitment_of(session, study.id)
    saved = {name: value for name in Aims.model_fields if (value := getattr(row, name))}
    return _form(request, study, Aims.model_validate({name: str(value) for name, value in saved.items()}))


@router.post("/recruitment")
def save_aims(
    request: Request, site: ThisSite, staff: Manager, study: OwnStudy, typed: Annotated[Aims, Form()]
) -> Response:
    try:
        row = RecruitmentRow(study_id=study.id, **typed.checked())
    except InputError as error:
        return _form(request, study, typed, error=str(error))
    with site.store.writing() as session:
        session.merge(row)
        staff.actor.record(session, Action.STUDY, study.id, detail="recruitment")
    return redirect(study_path(study.id, "report"))


def _form(request: Request, study: StudyRow, typed: Aims, *, error: str = "") -> Response:
    mails = bool(site_of(request).settings.mail.host)
    return page(
        request, "recruitment.html", status=400 if error else 200, error=error, study=study, typed=typed, mails=mails
    )
