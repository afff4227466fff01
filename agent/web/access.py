"""Who is asking, and whether they may. Every route but signing in depends on this."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Form, HTTPException, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy import update
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.site import Site
from agent.store.accounts import studies_open_to
from agent.store.audit import Actor
from agent.store.credentials import find_session, find_token
from agent.store.due import tasks_of
from agent.store.tables.staff import AccountRow, Action, Role, SessionRow
from agent.store.tables.studies import StudyRow
from agent.store.views import Line, find_line
from agent.web.paths import study_id_in

SESSION_COOKIE = "trialsieve"

_TOUCH = timedelta(seconds=30)  # a session's use is written down no more often


class SignInNeededError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Staff:
    account: AccountRow
    studies: frozenset[str]
    actor: Actor
    due: int = 0  # tasks, today or before

    def may(self, role: str) -> bool:
        return self.account.role.includes(Role(role))


def site_of(request: Request) -> Site:
    return request.app.state.site


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def over_tls(request: Request) -> bool:
    return request.url.scheme == "https" or site_of(request).settings.web.url.startswith("https:")


def read_cookie(request: Request, name: str = SESSION_COOKIE) -> str:
    return request.cookies.get(_cookie_name(request, name), "")


def write_cookie(request: Request, response: Response, value: str, name: str = SESSION_COOKIE) -> None:
    """An empty value removes it. Lax, since Strict would drop it from links in mail and from single sign-on."""
    name, max_age = _cookie_name(request, name), None if value else 0
    response.set_cookie(name, value, max_age=max_age, secure=over_tls(request), httponly=True, samesite="lax")


def _cookie_name(request: Request, name: str) -> str:
    return f"__Host-{name}" if over_tls(request) else name  # with the prefix, no sibling host can set it


def form_token(secret: str) -> str:
    return hmac.new(secret.encode(), b"form", "sha256").hexdigest()


async def own_form(request: Request) -> None:
    """Against cross-site request forgery: a form must hold a token that only this browser's cookie gives."""
    if request.method == "GET":
        return
    secret, sent = read_cookie(request), str((await request.form()).get("csrf", ""))
    if not (secret and hmac.compare_digest(sent.encode(), form_token(secret).encode())):
        raise HTTPException(403, "This form has expired. Go back, reload the page and send it again.")


def by_session(request: Request) -> None:
    site = site_of(request)
    polled = request.headers.get("sec-fetch-dest") == "empty"  # by a page's script, with nobody at the desk
    with site.store.reading() as session:
        found = find_session(session, read_cookie(request), site.settings.web)
        if found is None:
            raise SignInNeededError
        row, account = found
        staff, today = _admit(request, session, account), site.today()
        if not polled:
            tasks = tasks_of(session, account.name, staff.studies, today)
            request.state.staff = replace(staff, due=sum(task.day <= today for task in tasks))
    if clock.now() - row.seen_at > _TOUCH and not polled:
        with site.store.writing() as session:
            session.execute(update(SessionRow).filter_by(secret_hash=row.secret_hash).values(seen_at=clock.now()))


def by_token(request: Request, bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
    with site_of(request).store.reading() as session:
        account = find_token(session, bearer.credentials)
        if account is None:
            problem = "The token is unknown or has expired. Make another with `trialsieve token add`."
            raise HTTPException(401, problem, headers={"WWW-Authenticate": "Bearer"})
        _admit(request, session, account)


def _admit(request: Request, session: Session, account: AccountRow) -> Staff:
    request.state.staff = Staff(account, studies_open_to(session, account), Actor(account.name, address_of(request)))
    return _staff(request)


def _staff(request: Request) -> Staff:
    return request.state.staff


def _at_least(role: Role) -> Callable[[Request], Staff]:
    def check(request: Request) -> Staff:
        if not _staff(request).may(role):
            raise _refusal(request, 403, f"This needs the role {role}. Ask an admin for it.")
        return _staff(request)

    return check


def _refusal(request: Request, status: int, problem: str, study_id: str = "") -> HTTPException:
    with site_of(request).store.writing() as session:
        _staff(request).actor.record(session, Action.REFUSAL, study_id, detail=request.scope["route"].path)
    return HTTPException(status, problem)


def _study(request: Request, study_id: str) -> StudyRow:
    """Someone else's study looks the same as one that does not exist."""
    with site_of(request).store.reading() as session:
        study = session.get(StudyRow, study_id_in(study_id))
    if study and study.id in _staff(request).studies:
        return study
    problem = "There is no such study among yours. Ask an admin for access to it."
    raise _refusal(request, 404, problem, study.id if study else "")


OwnStudy = Annotated[StudyRow, Depends(_study)]


def _line(request: Request, study: OwnStudy, key: Annotated[int, Path(ge=0, lt=2**31)]) -> Line:
    with site_of(request).store.reading() as session:
        if line := find_line(session, study.id, key):
            return line
    raise HTTPException(404, "This patient is not, or no longer, among the study's results. Open its worklist again.")


Typed = Annotated[str, Form()]
OwnPatient = Annotated[Line, Depends(_line)]
ThisSite = Annotated[Site, Depends(site_of)]
Viewer = Annotated[Staff, Depends(_staff)]
Coordinator = Annotated[Staff, Depends(_at_least(Role.COORDINATOR))]
Manager = Annotated[Staff, Depends(_at_least(Role.MANAGER))]
Admin = Annotated[Staff, Depends(_at_least(Role.ADMIN))]
