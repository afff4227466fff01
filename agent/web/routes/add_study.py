"""Adding a study by its NCT id, from a file, or from pasted text."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response, UploadFile
from pydantic import BaseModel

from agent.store.accounts import grant
from agent.store.cohorts import list_cohorts
from agent.store.studies import add_study
from agent.store.tables.staff import Action
from agent.store.tables.studies import State
from agent.studies.read import read_study_file
from agent.studies.registry import NCT_ID, fetch_study
from agent.studies.text import read_text
from agent.web.access import Manager, ThisSite, site_of
from agent.web.paths import study_path
from agent.web.rendering import page, redirect
from model.errors import InputError, TrialsieveError
from model.study import Study

router = APIRouter(prefix="/add-study")

MOST_ID_CHARACTERS = 100


class NewStudy(BaseModel):
    source: Literal["registry", "file", "text"] = "registry"
    nct_id: str = ""
    file: UploadFile | None = None
    id: str = ""
    title: str = ""
    conditions: str = ""
    text: str = ""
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
    if typed.source == "text":
        conditions = tuple(filter(None, map(str.strip, typed.conditions.split(";"))))
        return replace(read_text(typed.text, id=typed.id.strip(), title=typed.title.strip()), conditions=conditions)
    if typed.source == "registry":
        if not (found := NCT_ID.search(typed.nct_id)):  # people paste the record's whole address
            raise InputError("That is not an NCT id. Give NCT and eight digits, such as NCT01234567.")
        return fetch_study(found[0], registry_url=registry_url)
    if not (typed.file and typed.file.filename):
        raise InputError("No file came with the form. Choose one.")
    study, *others = read_study_file(typed.file.filename, typed.file.file.read())
    if others:
        raise InputError("The file holds several studies. Give one, or have them added with `trialsieve study add`.")
    return study


def _form(request: Request, typed: NewStudy, *, error: str = "") -> Response:
    with site_of(request).store.reading() as session:
        cohorts = [cohort.name for cohort in list_cohorts(session) if cohort.state == State.ACTIVE]
    return page(request, "add_study.html", status=400 if error else 200, error=error, typed=typed, cohorts=cohorts)
