"""Adding a study by its NCT id, from a file, or from pasted text."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agent.store.accounts import grant
from agent.store.cohorts import list_cohorts
from agent.store.studies import add_study
from agent.store.tables.staff import Action
from agent.store.tables.studies import State
from agent.studies.limits import checked
from agent.web.access import Manager, ThisSite, site_of
from agent.web.paths import study_path
from agent.web.rendering import page, redirect
from agent.web.study_source import Source, typed_conditions
from agent.web.typed import typed_text
from model.errors import InputError, TrialsieveError
from model.study import Study

router = APIRouter(prefix="/add-study")

MOST_ID_CHARACTERS = 100


class NewStudy(Source):
    id: str = ""
    title: str = ""
    conditions: str = ""
    cohort: str = ""
    schedule: str = ""


@router.get("")
def show_form(request: Request, _: Manager) -> Response:
    return _form(request, NewStudy(schedule="0 2 * * *"))


@router.post("")
def add(request: Request, site: ThisSite, staff: Manager, typed: Annotated[NewStudy, Form()]) -> Response:
    try:
        study = _read(typed, site.settings.registry_url)
        if not (0 < len(study.id) <= MOST_ID_CHARACTERS and study.id.isprintable()):
            raise InputError(f"Give the study an id of up to {MOST_ID_CHARACTERS} characters, on one line.")
        with site.store.writing() as session:
            add_study(session, study, cohort=typed.cohort, schedule=typed.schedule, author=staff.account.name)
            grant(session, staff.account, [study.id])
            staff.actor.record(session, Action.STUDY, study.id, detail="added")
    except TrialsieveError as error:
        return _form(request, typed, error=str(error))
    return redirect(study_path(study.id, "criteria"))


def _read(typed: NewStudy, registry_url: str) -> Study:
    """What was typed goes before what a file says."""
    title = typed_text(typed.title)
    study = typed.read(registry_url, title=title)
    if typed.source == "registry":
        return study
    id = typed.id.strip() or (study.id if typed.source == "file" else "")
    conditions = typed_conditions(typed_text(typed.conditions))
    return checked(replace(study, id=id, title=title or study.title, conditions=conditions or study.conditions))


def _form(request: Request, typed: NewStudy, *, error: str = "") -> Response:
    with site_of(request).store.reading() as session:
        cohorts = [cohort.name for cohort in list_cohorts(session) if cohort.state == State.ACTIVE]
    return page(request, "add_study.html", status=400 if error else 200, error=error, typed=typed, cohorts=cohorts)
