"""The web application: its routes, the headers on every answer, and how errors end a request."""

import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from importlib.metadata import version
from urllib.parse import urlencode

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import URL
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from agent.runs.site import Site
from agent.store.care import move_appointments_on
from agent.store.decisions import EditConflictError
from agent.web import api
from agent.web.access import SignInNeededError, ThisSite, by_session, by_token, over_tls, own_form
from agent.web.background import Background
from agent.web.rendering import page, redirect
from agent.web.repeats import RepeatedForms
from agent.web.routes import (
    account,
    add_study,
    amendment,
    audit,
    chart,
    contacts,
    criteria,
    decisions,
    drafting,
    feasibility,
    launch,
    patient,
    people,
    plan,
    report,
    sign_in,
    studies,
    study_details,
    worklist,
)
from agent.web.typed import plain_text
from model.errors import InputError, TrialsieveError

log = logging.getLogger(__name__)

MOST_MEGABYTES = 10  # of a request; a registry record has about 20 kB

_PAGES = (
    *(studies, add_study, criteria, plan, drafting, amendment, study_details, report, feasibility),
    *(worklist, people, patient, chart, decisions, contacts),
    *(audit, account),
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(site: Site) -> FastAPI:
    app = FastAPI(
        title="Trialsieve",
        summary="Studies, their candidates and staff's statuses, for trial management systems.",
        version=version("trialsieve"),
        docs_url=None,  # both viewers load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,  # it would build an address from the Host header
        lifespan=_lifespan,
    )
    app.state.site = site
    app.mount("/static", StaticFiles(packages=[("agent.web", "static")]))
    current = [Depends(plain_text), Depends(_keep_appointments_current)]
    app.include_router(api.router, dependencies=[Depends(by_token), Depends(api.known_parameters), *current])
    app.include_router(sign_in.router, dependencies=[Depends(own_form)], include_in_schema=False)
    app.include_router(launch.router, include_in_schema=False)
    for routes in _PAGES:
        guards = [Depends(by_session), Depends(own_form), *current]
        app.include_router(routes.router, dependencies=guards, include_in_schema=False)
    for error in (SignInNeededError, HTTPException, RequestValidationError, TrialsieveError):
        app.add_exception_handler(error, _explain)
    app.add_middleware(RepeatedForms)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MOST_MEGABYTES * 10**6)
    app.middleware("http")(_finish)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with closing(Background(app.state.site.settings)) as app.state.background:
        app.state.background.wake()  # for whatever the last shutdown left undone
        yield


def _keep_appointments_current(site: ThisSite) -> None:
    move_appointments_on(site.store, site.today())


async def _finish(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """The log names the route's pattern, so it holds nothing that a request brought."""
    began = time.monotonic()
    try:
        response = await answer(request)
    except Exception:
        log.exception("Request failed")
        response = _problem(request, 500, "Something went wrong. Try again, and tell your admin if it goes on.")
    if response.status_code == 413:
        response = _problem(request, 413, f"That is more than {MOST_MEGABYTES} MB. Send only the study's criteria.")
    response.headers.update(_HEADERS)
    if over_tls(request):
        response.headers["Strict-Transport-Security"] = "max-age=31536000"
    facts = {"route": getattr(request.scope.get("route"), "path", ""), "status": response.status_code}
    log.info("Request", extra={"facts": {**facts, "seconds": round(time.monotonic() - began, 3)}})
    return response


def _explain(request: Request, error: Exception) -> Response:
    match error:
        case SignInNeededError():
            return _to_sign_in(request)
        case HTTPException():
            unknown = not (hasattr(request.state, "staff") or request.url.path.startswith(("/api/", "/sign-in")))
            if unknown and not _signed_in(request):
                return _to_sign_in(request)
            response = _problem(request, error.status_code, error.detail)
            response.headers.update(error.headers or {})
            return response
        case RequestValidationError():
            problems = "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
            return _problem(request, 422, f"That could not be read ({problems}). Correct it and try again.")
    status = 409 if isinstance(error, EditConflictError) else 400 if isinstance(error, InputError) else 503
    return _problem(request, status, str(error))


def _signed_in(request: Request) -> bool:
    try:
        by_session(request)
    except SignInNeededError:
        return False
    return True


def _to_sign_in(request: Request) -> Response:
    """From there to the page that was wanted, or back to the one whose form was sent."""
    url = request.url if request.method == "GET" else URL(request.headers.get("referer", "/"))
    wanted = f"{url.path}?{url.query}".rstrip("?")
    return redirect("/sign-in" if wanted == "/" else f"/sign-in?{urlencode({'next': wanted})}")


def _problem(request: Request, status: int, message: str) -> Response:
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": message}, status)
    return page(request, "problem.html", status=status, message=message, missing=status == 404)
