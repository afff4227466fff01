"""The audit log, for admins."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import BaseModel, Field

from agent.store.accounts import plain_name
from agent.store.audit import Search, search_audit
from agent.store.patients import find_patients, load_patients
from agent.store.tables.staff import Action, AuditRow
from agent.store.views import Key
from agent.web.access import Admin, ThisSite
from agent.web.paths import query
from agent.web.rendering import page, redirect

router = APIRouter(prefix="/audit")

PAGE_SIZE = 100

_PAGES = {"api": "API", "studies": "study", "patients": "patient", "notes": "note"}

Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(9000, 1, 1))] | Literal[""]


class Filters(BaseModel):
    actor: str = ""
    action: Action | Literal[""] = ""
    study: str = ""
    since: Day = ""
    until: Day = ""
    patients: list[Key] = Field([], max_length=100)
    before: Key = 0


class Question(Filters):
    patient: str = Field("", exclude=True)  # an MRN or a FHIR id, which may not go into an address


@router.get("")
def show_log(request: Request, site: ThisSite, staff: Admin, filters: Annotated[Filters, Query()]) -> Response:
    def midnight(day: date) -> datetime:
        return datetime.combine(day, time.min, site.settings.timezone)

    search = Search(
        actor=plain_name(filters.actor),
        action=filters.action or None,
        study_id=filters.study,
        patients=filters.patients,
        since=midnight(filters.since) if filters.since else None,
        until=midnight(filters.until + timedelta(1)) if filters.until else None,
    )
    with site.store.reading() as session:
        found = search_audit(session, search, before=filters.before, limit=PAGE_SIZE + 1)
        about = load_patients(session, filters.patients)
    entries = found[:PAGE_SIZE]
    with site.store.writing() as session:
        named = {entry.patient.key for entry in entries if entry.patient}
        staff.actor.record(session, Action.AUDIT, patients=sorted(named.union(filters.patients)))
    values = {"entries": entries, "more": len(found) > PAGE_SIZE, "about": about, "detail_of": _detail_of}
    return page(request, "audit.html", status=200, filters=filters, actions=Action, **values)


def _detail_of(row: AuditRow) -> str:
    """A refusal is stored with its route, such as /studies/{study_id}/patients/{key}/status."""
    if not (row.action == Action.REFUSAL and row.detail.startswith("/")):
        return row.detail
    names = [part.replace("-", " ") for part in row.detail.split("/")[1:] if "{" not in part and part != "v1"]
    return " › ".join(_PAGES.get(name, name) for name in names)


@router.post("")
def search(site: ThisSite, _: Admin, typed: Annotated[Question, Form()]) -> Response:
    """The form always shows the patient that it is about, so an empty field means anyone."""
    keys = []
    if typed.patient.strip():
        with site.store.reading() as session:
            keys = [patient.key for patient in find_patients(session, typed.patient.strip())] or [0]
    return redirect(f"/audit{query(typed, patients=keys)}")
