"""One's own account: the digest, the password, and signing out."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from agent.store.accounts import find_account, hash_password, password_fits
from agent.store.credentials import close_session, close_sessions_of, open_session
from agent.store.tables.staff import Action
from agent.store.throttle import clear_attempts, count_attempt
from agent.web.access import ThisSite, Typed, Viewer, read_cookie, write_cookie
from agent.web.rendering import page, redirect
from model.errors import InputError

router = APIRouter()


@router.get("/account")
def show_account(request: Request, saved: bool = False) -> Response:
    return page(request, "account.html", saved=saved)


@router.post("/account/digest")
def choose_digest(site: ThisSite, staff: Viewer, digest: Annotated[bool, Form()] = False) -> Response:
    with site.store.writing() as session:
        find_account(session, staff.account.name).digest = digest
    return redirect("/account?saved=1")


@router.post("/account/password")
def change_password(
    request: Request, site: ThisSite, staff: Viewer, current: Typed = "", new: Typed = "", again: Typed = ""
) -> Response:
    try:
        if new != again:
            raise InputError("The two new passwords differ. Type them again.")
        password_hash = hash_password(new)
        count_attempt(site.store, staff.account.name, staff.actor.address)
        if not password_fits(staff.account, current):
            raise InputError("The current password is wrong. Type it again.")
    except InputError as error:
        return page(request, "account.html", status=400, error=str(error), saved=False)
    response = redirect("/account?saved=1")
    with site.store.writing() as session:
        account = find_account(session, staff.account.name)
        account.password_hash = password_hash
        clear_attempts(session, account.name)
        close_sessions_of(session, account)
        write_cookie(request, response, open_session(session, account, site.settings.web))
        staff.actor.record(session, Action.ACCOUNT, detail="own password")
    return response


@router.post("/sign-out")
def sign_out(request: Request, site: ThisSite) -> Response:
    with site.store.writing() as session:
        close_session(session, read_cookie(request))
    response = redirect("/sign-in")
    write_cookie(request, response, "")
    return response
