"""The first page, and a study's runs, schedule and team."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy.orm import Session

from agent.runs.start import release, start_runs
from agent.store import accounts
from agent.store.history import recent_runs
from agent.store.studies import find_study, list_studies, set_schedule, study_version
from agent.store.tables.runs import RunState, Step
from agent.store.tables.staff import Action
from agent.store.tables.studies import State
from agent.store.views import Line, Selection, Worklist
from agent.store.visits import last_visit
from agent.web.access import Admin, Coordinator, Manager, OwnStudy, Staff, ThisSite, Typed, Viewer
from agent.web.freshness import freshness_of
from agent.web.paths import study_path
from agent.web.rendering import page, redirect

router = APIRouter()

MOST_EXPECTED = 10
_THIS_WEEK = Selection(due=7)


@router.get("/")
def show_studies(request: Request, site: ThisSite, staff: Viewer) -> Response:
    rows = []
    expected: list[Line] = []
    with site.store.reading() as session:
        own = (study for study in list_studies(session) if study.id in staff.studies)
        for study in sorted(own, key=lambda study: study.state != State.ACTIVE):
            worklist = Worklist(study.id, Selection(), site.today(), last_visit(session, staff.account.name, study.id))
            freshness = freshness_of(session, study, site.settings.timezone)
            rows.append((study, worklist.counts(session), worklist.totals(session), freshness))
            if study.state == State.ACTIVE:
                expected += replace(worklist, selection=_THIS_WEEK).expected(session, limit=MOST_EXPECTED + 1)
        expected.sort(key=lambda line: (line.patient.next_appointment, -line.result.score))
        shown = expected[:MOST_EXPECTED]
        versions = {(line.result.study_id, line.result.study_version) for line in shown}
        criteria = {version: study_version(session, *version).study.criteria for version in versions}
    with site.store.writing() as session:
        for study_id in sorted({line.result.study_id for line in shown}):
            keys = [line.patient.key for line in shown if line.result.study_id == study_id]
            staff.actor.record(session, Action.LIST, study_id, keys, detail="this week")
    return page(request, "studies.html", rows=rows, expected=shown, criteria=criteria, more=len(expected) > len(shown))


@router.post("/studies/{study_id}/run")
def run_now(request: Request, site: ThisSite, staff: Coordinator, study: OwnStudy) -> Response:
    with site.store.writing() as session:
        start_run(session, staff, study.id)
    request.app.state.background.wake()
    return redirect(study_path(study.id))


def start_run(session: Session, staff: Staff, study_id: str) -> None:
    """Unless one is about to start, as after a double click."""
    find_study(session, study_id, lock=True)
    if not any(run.state == RunState.RUNNING and run.stage == Step.PLAN for run in recent_runs(session, study_id)):
        start_runs(session, [study_id], trigger=staff.account.name)
        staff.actor.record(session, Action.RUN, study_id)


@router.get("/studies/{study_id}/progress")
def show_progress(site: ThisSite, study: OwnStudy) -> dict[str, int] | None:
    with site.store.reading() as session:
        run = freshness_of(session, study, site.settings.timezone).running
    return {"finished": run.finished, "patients": run.patients} if run else None


@router.post("/studies/{study_id}/schedule")
def choose_schedule(site: ThisSite, staff: Manager, study: OwnStudy, schedule: Typed = "") -> Response:
    with site.store.writing() as session:
        set_schedule(find_study(session, study.id, lock=True), schedule)
        staff.actor.record(session, Action.STUDY, study.id, detail=f"schedule {schedule or 'none'}")
    return redirect(study_path(study.id, "criteria"))


@router.post("/studies/{study_id}/team")
def change_team(
    site: ThisSite,
    staff: Admin,
    study: OwnStudy,
    name: Typed,
    remove: Annotated[bool, Form()] = False,
) -> Response:
    with site.store.writing() as session:
        account = accounts.find_account(session, name)
        (accounts.revoke if remove else accounts.grant)(session, account, [study.id])
        staff.actor.record(session, Action.ACCOUNT, study.id, detail=accounts.describe(session, account))
    return redirect(f"{study_path(study.id, 'criteria')}#team")


@router.post("/studies/{study_id}/release")
def release_changes(request: Request, site: ThisSite, staff: Manager, study: OwnStudy) -> Response:
    with site.store.writing() as session:
        staff.actor.record(session, Action.STUDY, study.id, detail=f"released {release(session, study.id)} changes")
    request.app.state.background.wake()
    return redirect(study_path(study.id))
