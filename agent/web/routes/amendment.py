"""A study's new wording, which is looked over before it takes effect, and all its versions."""

from itertools import pairwise
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel

from agent.runs.study_changes import amend, withdraw_amendment
from agent.store import amendments
from agent.store.blobs import unpack
from agent.store.studies import find_study, latest_versions
from agent.store.tables.staff import Action
from agent.studies.read import as_amendment, warnings_about
from agent.studies.registry import NCT_ID
from agent.web.access import OwnStudy, ThisSite, site_of
from agent.web.rendering import page
from agent.web.study_edits import Editing, StudyEditor
from agent.web.study_source import Source
from agent.web.typed import typed_day
from model.errors import InputError, TrialsieveError
from model.plan.amendment import amended, changes
from model.plan.compile import compile_plan
from model.study import Study

router = APIRouter(prefix="/studies/{study_id}")

VERSIONS_A_PAGE = 25


class Confirmation(BaseModel):
    version: int
    stamp: str = ""  # of the wording that the page showed
    effective_on: str = ""


@router.get("/amendment")
def show_amendment(editor: Editing) -> Response:
    return _page(editor)


@router.post("/amendment")
def bring(site: ThisSite, editor: Editing, typed: Annotated[Source, Form()]) -> Response:
    try:
        wording = as_amendment(editor.study, typed.read(site.settings.registry_url), name=typed.file_name)
        with site.store.writing() as session:
            find_study(session, wording.id, lock=True)
            amendments.keep(session, wording, author=editor.name)
            editor.staff.actor.record(session, Action.STUDY, wording.id, detail="amendment drafted")
    except TrialsieveError as error:
        return editor.page("amend.html", typed=typed, error=InputError(str(error)))
    return editor.go_on("amendment")


@router.post("/amendment/confirm")
def confirm(site: ThisSite, editor: Editing, typed: Annotated[Confirmation, Form()]) -> Response:
    try:
        day = typed_day(typed.effective_on) or site.today()
        with site.store.writing() as session:
            row, draft = find_study(session, editor.row.id, lock=True), amendments.find(session, editor.row.id)
            if not draft or (row.version, draft.stamp) != (typed.version, typed.stamp):
                raise InputError("Someone has just changed this study or its amendment. Look it over again.")
            amendments.withdraw(session, row.id)
            amend(session, editor.staff.actor, draft.wording, effective_on=day, today=site.today())
    except InputError as error:
        return _page(editor, error=error)
    return editor.go_on("criteria")


@router.post("/amendment/withdraw")
def withdraw(site: ThisSite, editor: Editing) -> Response:
    with site.store.writing() as session:
        withdraw_amendment(session, editor.staff.actor, editor.row.id)
    return editor.go_on("criteria")


def _page(editor: StudyEditor, **more: Any) -> Response:
    with site_of(editor.request).store.reading() as session:
        amendment = amendments.find(session, editor.row.id)
    if not amendment:
        is_registered = NCT_ID.fullmatch(editor.row.id)
        typed = Source(nct_id=editor.row.id) if is_registered else Source(source="file")
        return editor.page("amend.html", typed=typed, **more)
    study = amended(editor.study, amendment.wording)
    about: dict[str, Any] = {
        "amendment": amendment,
        "warnings": warnings_about([study]),
        "is_same": study == editor.study,
    }
    return editor.page("amendment.html", preview=editor.preview(study), **about | more)


@router.get("/versions")
def show_versions(
    request: Request, site: ThisSite, study: OwnStudy, up_to: Annotated[int | None, Query(ge=1, lt=2**31)] = None
) -> Response:
    with site.store.reading() as session:
        rows = latest_versions(session, study.id, up_to=up_to or study.version, limit=VERSIONS_A_PAGE + 1)
    vocabulary = site.vocabulary()
    plans = [compile_plan(unpack(row.content, Study), vocabulary) for row in rows]
    changed = [*(changes(old, new) for new, old in pairwise(plans)), []]
    versions = list(zip(rows, changed, strict=True))[:VERSIONS_A_PAGE]
    return page(request, "versions.html", study=study, versions=versions)
