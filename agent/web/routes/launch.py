"""Opening a patient's page from inside the EHR, by SMART App Launch."""

from fastapi import APIRouter, HTTPException, Request, Response
from sqlalchemy import select

from agent.store.accounts import studies_open_to
from agent.store.audit import Actor
from agent.store.credentials import close_session, new_secret, open_session
from agent.store.tables.staff import AccountRow, Action
from agent.web.access import Staff, address_of, read_cookie, site_of, write_cookie
from agent.web.people import fetch, person_path
from agent.web.rendering import page, redirect
from fhir_adapters.server.launch import Launch, Launched
from model.errors import InputError, TrialsieveError

router = APIRouter(prefix="/sign-in/launch")

_COOKIE = "trialsieve-launch"


@router.get("")
def begin(request: Request, iss: str = "", launch: str = "") -> Response:
    secret = new_secret()
    response = redirect(_launch(request, secret).authorization_url(issuer=iss, launch_token=launch))
    write_cookie(request, response, secret, _COOKIE)
    return response


@router.get("/callback")
def finish(request: Request, state: str = "", code: str = "") -> Response:
    try:
        response = _enter(request, _launch(request, read_cookie(request, _COOKIE)).finish(state=state, code=code))
    except InputError as error:
        response = _problem(request, 401, str(error))
    write_cookie(request, response, "", _COOKIE)
    return response


def _enter(request: Request, launched: Launched) -> Response:
    """Whoever was signed in at this desk before is signed out, whether or not the EHR's user has an account."""
    site, address = site_of(request), address_of(request)
    with site.store.writing() as session:
        close_session(session, read_cookie(request))
        known = select(AccountRow).filter_by(ehr_user=launched.user, disabled=False).where(AccountRow.ehr_user != "")
        if account := session.scalar(known):
            staff = Staff(account, studies_open_to(session, account), Actor(account.name, address))
            staff.actor.record(session, Action.SIGN_IN, detail="EHR launch")
            secret = open_session(session, account, site.settings.web)
        else:
            Actor(launched.user, address).record(session, Action.REFUSAL, detail="EHR launch")
    if not account:
        raise InputError(f"The EHR knows you as {launched.user}, who has no account here. Give that to your admin.")
    response = _open_patient(request, staff, launched.patient_id, secret)
    write_cookie(request, response, secret)
    return response


def _open_patient(request: Request, staff: Staff, patient_id: str, secret: str) -> Response:
    site = site_of(request)
    if not (patient_id and staff.studies):
        return redirect("/patients" if staff.studies else "/")
    try:
        keys = fetch(site, staff, [site.settings.ehr.url], fhir_id=patient_id)
    except TrialsieveError as error:
        return _problem(request, 503, str(error))
    if not keys:
        return _problem(request, 404, "This patient cannot be screened. Their chart may be closed to research.")
    return redirect(person_path(secret, keys[0]))


def _problem(request: Request, status: int, message: str) -> Response:
    return page(request, "problem.html", status=status, message=message, missing=False)


def _launch(request: Request, secret: str) -> Launch:
    settings = site_of(request).settings
    if not (settings.launch.client_id and settings.ehr.url and settings.web.url):
        raise HTTPException(
            404, "Launching from the EHR is not set up. It needs launch.client_id, ehr.url and web.url."
        )
    return Launch(
        base=(settings.launch.url or settings.ehr.url).rstrip("/"),
        client_id=settings.launch.client_id,
        client_secret=settings.launch.client_secret.get_secret_value() if settings.launch.client_secret else "",
        ca_bundle=settings.ehr.ca_bundle,
        callback=f"{settings.web.url.rstrip('/')}{router.prefix}/callback",
        secret=secret,
    )
