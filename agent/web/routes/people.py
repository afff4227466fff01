"""Starting from the patient: finding one, the studies that fit them, and a sheet for a clinic or a tumour board."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Path, Request, Response
from pydantic import BaseModel

from agent.store.blobs import digest
from agent.store.cohorts import load_cohort
from agent.store.finding import by_name
from agent.store.patients import load_chart, load_patients
from agent.store.results import save_result
from agent.store.studies import study_version
from agent.store.tables.results import DecisionRow, StaffStatus
from agent.store.tables.staff import Action
from agent.store.tables.studies import State
from agent.store.views import MOST_FOUND, Key, find_line
from agent.web.access import Coordinator, OwnStudy, Staff, ThisSite, Typed, Viewer, read_cookie, site_of
from agent.web.actions import Editor
from agent.web.mrn_lists import MOST_MRNS, read_mrns
from agent.web.paths import study_path
from agent.web.people import NOBODY, Profile, fetch, find_by_mrn, load_profile, pass_for, person_path
from agent.web.rendering import page, redirect
from agent.web.sealed import seal, unseal
from model.errors import InputError, TrialsieveError

router = APIRouter()

_MOST_OF_A_SEARCH = 100  # characters


class Sheet(BaseModel):
    """It travels sealed, so its keys are as good as passes."""

    keys: list[int] = []
    missing: list[str] = []
    unclear: list[str] = []  # MRNs that several patients have
    unread_lines: list[int] = []


@router.get("/patients")
def show_search(request: Request, site: ThisSite, staff: Viewer, q: str = "") -> Response:
    words = unseal(read_cookie(request), q)
    with site.store.reading() as session:
        found = by_name(session, staff.studies, words, limit=MOST_FOUND) if words else []
    if found:
        with site.store.writing() as session:
            staff.actor.record(session, Action.LIST, patients=[each.key for each in found], detail="search")
    return _search_page(request, searched=words, found=found)


@router.post("/patients")
def search(request: Request, site: ThisSite, staff: Viewer, words: Typed = "") -> Response:
    words, secret = words.strip()[:_MOST_OF_A_SEARCH], read_cookie(request)
    try:
        keys = find_by_mrn(site, staff, words) if _is_like_mrn(words) else []
    except TrialsieveError as error:
        return _search_page(request, status=503, error=str(error), searched=words)
    return redirect(person_path(secret, keys[0]) if len(keys) == 1 else f"/patients?q={seal(secret, words)}")


@router.post("/patients/sheet")
def make_sheet(request: Request, site: ThisSite, staff: Viewer, mrns: Typed = "") -> Response:
    try:
        listed = read_mrns(mrns)
        found = {mrn[:_MOST_OF_A_SEARCH]: find_by_mrn(site, staff, mrn) for mrn in listed.mrns}
    except TrialsieveError as error:
        return _search_page(request, status=400 if isinstance(error, InputError) else 503, error=str(error), mrns=mrns)
    sheet = Sheet(
        keys=list(dict.fromkeys(keys[0] for keys in found.values() if len(keys) == 1)),
        missing=[mrn for mrn, keys in found.items() if not keys],
        unclear=[mrn for mrn, keys in found.items() if len(keys) > 1],
        unread_lines=list(listed.unread_lines[:MOST_MRNS]),
    )
    return redirect(f"/patients/sheet?s={seal(read_cookie(request), sheet.model_dump_json(), purpose='sheet')}")


@router.get("/patients/sheet")
def show_sheet(request: Request, site: ThisSite, staff: Viewer, s: str = "") -> Response:
    if not s:
        return redirect("/patients")
    secret = read_cookie(request)
    sheet = Sheet.model_validate_json(unseal(secret, s, purpose="sheet"))
    profiles = [profile for key in sheet.keys if (profile := load_profile(site, staff, key, has_pass=True))]
    with site.store.writing() as session:
        staff.actor.record(session, Action.LIST, patients=[each.patient.key for each in profiles], detail="sheet")
    paths = {key: person_path(secret, key) for key in sheet.keys}
    return page(request, "sheet.html", sheet=sheet, profiles=profiles, paths=paths)


@router.get("/patients/{key}")
def show_person(
    request: Request, site: ThisSite, staff: Viewer, key: Annotated[int, Path(ge=0, lt=2**31)], via: str = ""
) -> Response:
    profile = _profile(request, staff, key, via)
    with site.store.writing() as session:
        staff.actor.record(session, Action.VIEW, patients=[key], detail="all studies")
    return page(request, "person.html", profile=profile, via=via)


@router.post("/studies/{study_id}/take-up")
def take_up(
    request: Request, site: ThisSite, staff: Coordinator, study: OwnStudy, key: Annotated[Key, Form()], via: Typed = ""
) -> Response:
    """Puts someone on a worklist whom its cohort does not hold. As they are in screening, runs go on reading them."""
    known = _profile(request, staff, key, via).patient
    with site.store.reading() as session:
        source, version = load_cohort(session, study.cohort)[0], study_version(session, study.id)
        listed = find_line(session, study.id, key)
    if not listed:
        if study.state != State.ACTIVE or key not in fetch(site, staff, [source], fhir_id=known.fhir_id):
            raise InputError("This patient cannot be screened for that study now. Look them up again.")
        with site.store.reading() as session:
            chart = load_chart(session, key)
        assert chart
        with site.working:
            screener = site.screener()
            [screening] = screener.screen(chart, [version.study], site.today(), in_full=True)
        with site.store.writing() as session:
            [patient] = load_patients(session, [key], lock=True)
            if patient.chart_digest != digest(chart):
                raise InputError("The chart has just changed. Go back, and add the patient again.")
            result = save_result(session, patient, version, screening, screener=digest(screener.version))
            session.flush()
            decision = session.get(DecisionRow, (study.id, key))
            if not (decision and decision.status):  # one from before the patient was withheld stands
                Editor(session, staff.actor, result, None).set_status(StaffStatus.SCREENING, today=site.today())
        request.app.state.background.wake()
    return redirect(study_path(study.id, "patients", key) + "?view=progress")


def _profile(request: Request, staff: Staff, key: int, via: str) -> Profile:
    has_pass = hmac.compare_digest(via.encode(), pass_for(read_cookie(request), key).encode())
    if profile := load_profile(site_of(request), staff, key, has_pass=has_pass):
        return profile
    raise HTTPException(404, "That patient is not among those whom your studies screen. Look them up by MRN.")


def _is_like_mrn(words: str) -> bool:
    return len(words.split()) == 1 and any(map(str.isdigit, words))


def _search_page(request: Request, *, status: int = 200, searched: str = "", **values: object) -> Response:
    nobody = NOBODY if _is_like_mrn(searched) else ""
    blank: dict[str, object] = {"found": [], "mrns": "", "most_mrns": MOST_MRNS, "most_found": MOST_FOUND}
    return page(request, "people.html", status=status, searched=searched, nobody=nobody, **blank | values)
