"""Signing in, by password or single sign-on."""

import re
from typing import Annotated
from urllib.parse import quote, unquote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.accounts import password_fits, plain_name
from agent.store.audit import Actor
from agent.store.credentials import close_session, new_secret, open_session
from agent.store.tables.staff import AccountRow, Action
from agent.store.throttle import MINUTES, ThrottledError, clear_attempts, count_attempt
from agent.web import oidc
from agent.web.access import ThisSite, Typed, address_of, form_token, read_cookie, site_of, write_cookie
from agent.web.rendering import page, redirect
from model.errors import InputError

router = APIRouter(prefix="/sign-in")

_OIDC_COOKIE = "trialsieve-oidc"
_OWN_PATH = re.compile(r"/(?!/)[\w\-./%?&=+~@]{0,2000}", re.ASCII)  # a browser reads //host and /\host as elsewhere

Next = Annotated[str, Query(alias="next")]


@router.get("")
def show_form(request: Request, onward: Next = "/") -> Response:
    return _form(request, onward)


@router.post("")
def with_password(
    request: Request, site: ThisSite, name: Typed = "", password: Typed = "", onward: Next = "/"
) -> Response:
    name = plain_name(name)
    try:
        count_attempt(site.store, name, address_of(request))
    except ThrottledError as error:
        response = _form(request, onward, status=429, error=str(error), name=name)
        response.headers["Retry-After"] = str(MINUTES * 60)
        return response
    with site.store.reading() as session:
        account = session.get(AccountRow, name)
    fits = password_fits(account, password)
    with site.store.writing() as session:
        if account and fits:
            clear_attempts(session, name)
            return _enter(request, session, account, onward, how="password")
        Actor(account.name if account else "unknown name", address_of(request)).record(
            session, Action.REFUSAL, detail="password"
        )
    return _form(request, onward, status=401, error="The name or the password is wrong.", name=name)


@router.get("/oidc")
def to_provider(request: Request, site: ThisSite, onward: Next = "/") -> Response:
    secret = new_secret()
    response = redirect(oidc.authorization_url(site.settings.oidc, secret=secret, callback=_callback(request)))
    write_cookie(request, response, f"{secret}.{quote(_own(onward), safe='')}", _OIDC_COOKIE)
    return response


@router.get("/oidc/callback")
def from_provider(request: Request, site: ThisSite, state: str = "", code: str = "") -> Response:
    secret, _, onward = read_cookie(request, _OIDC_COOKIE).partition(".")
    try:
        identity = oidc.identify(site.settings.oidc, secret=secret, callback=_callback(request), state=state, code=code)
        response = _enter_as(request, identity, unquote(onward))
    except InputError as error:
        response = _form(request, unquote(onward), status=401, error=str(error))
    write_cookie(request, response, "", _OIDC_COOKIE)
    return response


def _enter_as(request: Request, identity: oidc.Identity, onward: str) -> Response:
    """The provider says who someone is. Whether they may come in is for an admin to say, by making their account."""
    with site_of(request).store.writing() as session:
        account = session.get(AccountRow, plain_name(identity.name))
        if account and not (account.disabled or account.password_hash) and account.subject in ("", identity.subject):
            account.subject = identity.subject
            return _enter(request, session, account, onward, how="single sign-on")
        Actor(plain_name(identity.name), address_of(request)).record(session, Action.REFUSAL, detail="single sign-on")
    raise InputError(f"{identity.name} has no single sign-on account here. Ask your admin for one.")


def _enter(request: Request, session: Session, account: AccountRow, onward: str, *, how: str) -> Response:
    """With a new secret, so that one which was planted in the browser beforehand is worth nothing."""
    close_session(session, read_cookie(request))
    Actor(account.name, address_of(request)).record(session, Action.SIGN_IN, detail=how)
    response = redirect(_own(onward))
    write_cookie(request, response, open_session(session, account, site_of(request).settings.web))
    return response


def _form(request: Request, onward: str, *, status: int = 200, error: str = "", name: str = "") -> Response:
    site, secret = site_of(request), read_cookie(request) or new_secret()
    with site.store.reading() as session:
        no_accounts = session.scalar(select(AccountRow.name).limit(1)) is None
    values = {"onward": _own(onward), "name": name, "no_accounts": no_accounts, "sso": bool(site.settings.oidc.issuer)}
    response = page(request, "sign_in.html", status=status, error=error, csrf=form_token(secret), **values)
    if not read_cookie(request):
        write_cookie(request, response, secret)
    return response


def _own(path: str) -> str:
    return path if _OWN_PATH.fullmatch(path) else "/"


def _callback(request: Request) -> str:
    settings = site_of(request).settings
    if not (settings.oidc.issuer and settings.web.url):
        raise HTTPException(404, "Single sign-on is not set up. It needs the settings oidc.issuer and web.url.")
    return f"{settings.web.url.rstrip('/')}/sign-in/oidc/callback"
