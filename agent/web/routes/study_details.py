"""A study's title and conditions, and pausing, closing or deleting it."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Form, Response

from agent.runs.study_changes import change_state
from agent.store.study_deletion import delete_study, why_not_deletable
from agent.store.tables.studies import State
from agent.web.access import ThisSite, Typed, site_of
from agent.web.rendering import redirect
from agent.web.study_edits import Edit, Editing, StudyEditor, typed_lines
from agent.web.study_source import typed_conditions
from agent.web.typed import typed_text
from model.errors import InputError
from model.study import Study

router = APIRouter(prefix="/studies/{study_id}")


class Details(Edit):
    title: str = ""
    conditions: str = ""
    is_recruiting: bool = False  # whatever the registry says


@router.get("/details")
def show_details(editor: Editing) -> Response:
    return _page(editor)


@router.post("/details")
def set_details(editor: Editing, typed: Annotated[Details, Form()]) -> Response:
    def change() -> Study:
        study = editor.study
        title, conditions = (
            " ".join(typed_lines(typed_text(each)).split()) for each in (typed.title, typed.conditions)
        )
        changed = replace(study, title=title, conditions=typed_conditions(conditions))
        if changed != study:  # they have a say in who is relevant
            changed = replace(changed, sign_off=None)
        return replace(changed, registry_status="") if typed.is_recruiting else changed

    return editor.answer(typed, change, partial(_page, editor, typed), note="changed the title or conditions")


@router.post("/state")
def set_state(site: ThisSite, editor: Editing, state: Annotated[State, Form()]) -> Response:
    with site.store.writing() as session:
        change_state(session, editor.staff.actor, editor.row.id, state)
    return editor.go_on("criteria")


@router.post("/delete")
def delete(site: ThisSite, editor: Editing, id: Typed = "") -> Response:
    try:
        if id.strip().casefold() != editor.row.id.casefold():
            raise InputError(f"Nothing was deleted. To delete the study, type its id: {editor.row.id}")
        with site.store.writing() as session:
            delete_study(session, editor.staff.actor, editor.row.id)
    except InputError as error:
        return _page(editor, error=error)
    return redirect("/")


def _page(editor: StudyEditor, typed: Details | None = None, **more: Any) -> Response:
    study = editor.study
    with site_of(editor.request).store.reading() as session:
        kept_because = why_not_deletable(session, study.id)
    typed = typed or Details(version=editor.row.version, title=study.title, conditions="; ".join(study.conditions))
    return editor.page("details.html", typed=typed, kept_because=kept_because, **more)
