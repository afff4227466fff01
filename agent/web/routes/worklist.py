"""A study's worklist: its views, searching, assigning, and the screening log."""

import re
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Request, Response

from agent import clock
from agent.store.accounts import team_of
from agent.store.decisions import EditConflictError
from agent.store.recruitment import cautions_for, recruitment_of, window_start
from agent.store.studies import study_version
from agent.store.tables.staff import Action
from agent.store.views import (
    IN_THE_STUDY,
    MOST_FOUND,
    PAGE_SIZE,
    Key,
    Line,
    Selection,
    View,
    Worklist,
    find_line,
    search_patients,
    visible,
)
from agent.store.visits import last_visit, note_visit
from agent.web import screening_log
from agent.web.access import Coordinator, OwnStudy, ThisSite, Typed, Viewer
from agent.web.actions import Editor
from agent.web.downloads import Format, download
from agent.web.freshness import freshness_of
from agent.web.paths import query, study_path
from agent.web.rendering import page, redirect
from model.errors import InputError

router = APIRouter(prefix="/studies/{study_id}")


def _worklist(site: ThisSite, staff: Viewer, study: OwnStudy, selection: Annotated[Selection, Query()]) -> Worklist:
    with site.store.reading() as session:
        start = window_start(recruitment_of(session, study.id), clock.now())
        return Worklist(study.id, selection, site.today(), last_visit(session, staff.account.name, study.id), start)


Chosen = Annotated[Worklist, Depends(_worklist)]
Saved = Annotated[Key | None, Query()]  # the patient who was just decided on


@router.get("")
def show_worklist(
    request: Request, site: ThisSite, staff: Viewer, study: OwnStudy, worklist: Chosen, saved: Saved = None
) -> Response:
    selection = worklist.selection
    with site.store.reading() as session:
        counts, lines = worklist.counts(session), worklist.lines(session)
        last_page = max(1, -(-counts[selection.view] // PAGE_SIZE))
        if selection.page > last_page:
            return redirect(study_path(study.id) + query(selection, page=last_page))
        decided = find_line(session, study.id, saved) if saved else None
        freshness, team = freshness_of(session, study, site.settings.timezone), team_of(session, study.id)
        criteria, recruitment = study_version(session, study.id).study.criteria, recruitment_of(session, study.id)
        cautions = cautions_for(session, [line.patient.key for line in lines], study_id=study.id, may_see=staff.studies)
    with site.store.writing() as session:
        note_visit(session, staff.account.name, study.id)
        if keys := [line.patient.key for line in (*lines, decided) if line]:
            staff.actor.record(session, Action.LIST, study.id, keys, detail=selection.view)
    return page(
        request,
        "worklist.html",
        study=study,
        criteria=criteria,
        freshness=freshness,
        team=team,
        recruitment=recruitment,
        cautions=cautions,
        worklist=worklist,
        lines=lines,
        counts=counts,
        decided=decided,
        page_size=PAGE_SIZE,
        most_found=MOST_FOUND,
    )


@router.post("/search")
def search(site: ThisSite, study: OwnStudy, words: Typed = "") -> Response:
    """By POST, since the words are a name, and an address ends up in logs and in the browser's history."""
    if not words.strip():
        return redirect(study_path(study.id))
    with site.store.reading() as session:
        found = search_patients(session, study.id, words)[:MOST_FOUND]
    return redirect(study_path(study.id) + query(Selection(view=View.ALL, found=found or [0])))  # 0 is nobody's key


@router.post("/assign")
def assign(
    site: ThisSite,
    staff: Coordinator,
    worklist: Chosen,
    patients: Annotated[list[str], Form(default_factory=list, max_length=PAGE_SIZE)],
    assignee: Typed = "",
) -> Response:
    """Each of `patients` is a key, a colon, and the version of its decision that the page showed."""
    ticked = [re.fullmatch(r"(\d{1,9}):(\d{1,9})", each) for each in patients]
    if not (versions := {int(each[1]): int(each[2]) for each in ticked if each}):
        raise InputError("No patient is ticked. Go back, and tick those whom you want to assign.")
    changed: list[Line] = []
    with site.store.writing() as session:
        for key in sorted(versions):  # the order in which runs lock them
            if not (line := find_line(session, worklist.study_id, key)):
                raise EditConflictError("One of those patients has just left the list. Open it again.")
            try:
                Editor(session, staff.actor, line.result, versions[key]).assign(assignee)
            except EditConflictError:
                changed.append(line)
        if changed:
            raise EditConflictError(_bulk_conflict(changed))
    return redirect(study_path(worklist.study_id) + query(worklist.selection))


def _bulk_conflict(changed: Sequence[Line]) -> str:
    names = "; ".join(
        f"{patient.name or patient.mrn}, by {decision.author if decision else 'someone'}"
        for _, patient, decision in changed
    )
    return f"Nobody was assigned, since these have just been changed: {names}. Go back, and tick them again."


@router.post("/export")
def export(
    site: ThisSite,
    staff: Coordinator,
    study: OwnStudy,
    kind: Annotated[Format, Form(alias="format")],
    identified: Annotated[bool, Form()] = False,
) -> Response:
    with site.store.reading() as session:
        lines = [Line(*row) for row in session.execute(visible(study.id).where(IN_THE_STUDY))]
        version = study_version(session, study.id)
        extras = screening_log.load_extras(session, lines, study.id)
    table = screening_log.make_log(
        lines, extras, version, identified=identified, today=site.today(), zone=site.settings.timezone
    )
    form = "identified" if identified else "de-identified"
    with site.store.writing() as session:
        keys = [line.patient.key for line in lines]
        staff.actor.record(session, Action.EXPORT, study.id, keys, detail=f"{form} {kind}")
    return download(table, kind, name=f"{study.id}-screening-log-{form}", title="Screening log")
