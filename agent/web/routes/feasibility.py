"""Counting a cohort's patients for criteria that are no study yet."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request, Response
from pydantic import BaseModel
from sqlalchemy import Select, delete, select

from agent.reports.feasibility import feasibility_of
from agent.reports.small_counts import SMALLEST
from agent.runs.feasibility import failure_of, start_feasibility
from agent.store.cohorts import find_cohort, list_cohorts
from agent.store.tables.recruitment import FeasibilityRow
from agent.store.tables.staff import Action
from agent.studies.text import read_text
from agent.web.access import Manager, Staff, ThisSite, site_of
from agent.web.downloads import Format, download
from agent.web.rendering import page, redirect
from agent.web.report_tables import feasibility_table
from agent.web.typed import typed_text
from model.errors import InputError
from model.plan.compile import compile_plan

router = APIRouter(prefix="/feasibility")

MOST_OF_A_TITLE = 200


class Question(BaseModel):
    title: str = ""
    conditions: str = ""
    text: str = ""
    cohort: str = ""


def _own(staff: Staff) -> Select[FeasibilityRow]:
    """A sponsor's draft criteria are confidential, so a report is its author's alone, and the admins'."""
    reports = select(FeasibilityRow).order_by(FeasibilityRow.key.desc())
    return reports if staff.may("admin") else reports.filter_by(author=staff.account.name)


def _report(site: ThisSite, staff: Manager, number: Annotated[int, Path(ge=0, lt=2**31)]) -> FeasibilityRow:
    with site.store.reading() as session:
        if row := session.scalar(_own(staff).filter_by(key=number)):
            return row
    raise HTTPException(404, "There is no such report among yours. Open Feasibility again.")


OwnReport = Annotated[FeasibilityRow, Depends(_report)]


@router.get("")
def show_form(request: Request, staff: Manager) -> Response:
    return _form(request, staff, Question())


@router.post("")
def ask(request: Request, site: ThisSite, staff: Manager, typed: Annotated[Question, Form()]) -> Response:
    try:
        study = read_text(typed.text, id="feasibility", title=typed_text(typed.title, MOST_OF_A_TITLE))
        conditions = tuple(filter(None, map(str.strip, typed_text(typed.conditions).split(";"))))
        with site.store.writing() as session:
            cohort, study = find_cohort(session, typed.cohort).name, replace(study, conditions=conditions)
            row = start_feasibility(session, study, cohort=cohort, author=staff.account.name, as_of=site.today())
            staff.actor.record(session, Action.RUN, detail=f"feasibility {row.key} on {cohort}")
    except InputError as error:
        return _form(request, staff, typed, error=str(error))
    request.app.state.background.wake()
    return redirect(f"/feasibility/{row.key}")


@router.get("/{number}")
def show_report(request: Request, site: ThisSite, row: OwnReport) -> Response:
    report = feasibility_of(row)
    with site.store.reading() as session:
        failure = failure_of(session, row)
    rules = compile_plan(report.study, site.vocabulary()).rules
    return page(
        request, "feasibility_report.html", row=row, report=report, rules=rules, failure=failure, smallest=SMALLEST
    )


@router.get("/{number}/progress")
def show_progress(site: ThisSite, row: OwnReport) -> dict[str, int] | None:
    with site.store.reading() as session:
        if row.done or failure_of(session, row):
            return None
    report = feasibility_of(row)
    return {"finished": report.screened, "patients": report.total}


@router.post("/{number}/export")
def export(site: ThisSite, staff: Manager, row: OwnReport, kind: Annotated[Format, Form(alias="format")]) -> Response:
    if not row.done:
        raise InputError("The patients are still being counted. Export the report once that has ended.")
    with site.store.writing() as session:
        staff.actor.record(session, Action.EXPORT, detail=f"feasibility {row.key} {kind}")
    return download(feasibility_table(feasibility_of(row)), kind, name=f"feasibility-{row.key}", title="Feasibility")


@router.post("/{number}/delete")
def remove(site: ThisSite, row: OwnReport) -> Response:
    with site.store.writing() as session:
        session.execute(delete(FeasibilityRow).filter_by(key=row.key))
    return redirect("/feasibility")


def _form(request: Request, staff: Staff, typed: Question, *, error: str = "") -> Response:
    with site_of(request).store.reading() as session:
        cohorts, reports = [cohort.name for cohort in list_cohorts(session)], session.scalars(_own(staff)).all()
    status = 400 if error else 200
    return page(request, "feasibility.html", status=status, error=error, typed=typed, cohorts=cohorts, reports=reports)
