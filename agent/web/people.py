"""Which patients someone may open apart from a study: those whom their studies screen, and those whom they look up."""

import hmac
from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select

from agent.runs.look_up import look_up
from agent.runs.site import Site
from agent.store.finding import by_mrn, by_mrn_as_typed, screened_for, sources_of
from agent.store.membership import SCREENABLE
from agent.store.patients import load_chart
from agent.store.recruitment import Cautions, cautions_for
from agent.store.tables.patients import PatientRow
from agent.store.tables.staff import Action
from agent.web.access import Staff
from agent.web.figures.reading import notes_left_out, read_for_page
from agent.web.figures.records import RecordList, list_records
from agent.web.figures.tumours import History, make_histories
from agent.web.matches import Match, find_matches
from model.chart import Chart

# One message for every cause, so that it does not tell who has refused or whose chart is restricted.
NOBODY = "Nobody with that MRN can be screened. It may be mistyped, or the patient's chart may be closed to research."


@dataclass(frozen=True, slots=True)
class Profile:
    patient: PatientRow
    chart: Chart
    tumours: list[History]
    notes_left_out: int
    records: list[RecordList]
    cautions: Cautions
    matches: list[Match]


def person_path(secret: str, key: int) -> str:
    """With a pass for this session alone, so that nobody reaches a patient by trying one number after another."""
    return f"/patients/{key}?via={pass_for(secret, key)}"


def pass_for(secret: str, key: int) -> str:
    return hmac.new(secret.encode(), f"patient {key}".encode(), "sha256").hexdigest()[:24]


def find_by_mrn(site: Site, staff: Staff, mrn: str) -> list[int]:
    """The EHR is asked only about someone whom no run reads."""
    with site.store.reading() as session:
        if known := by_mrn(session, staff.studies, mrn):
            return known
        alike, sources = by_mrn_as_typed(session, staff.studies, mrn), sources_of(session, staff.studies)
    return fetch(site, staff, sources, mrn=mrn) or alike


def fetch(site: Site, staff: Staff, sources: Iterable[str], *, mrn: str = "", fhir_id: str = "") -> list[int]:
    """Reads charts afresh, refusals first, and gives those that may be shown."""
    keys = [key for source in sources for key in look_up(site, source, mrn=mrn, fhir_id=fhir_id)]
    with site.store.writing() as session:
        shown = session.scalars(select(PatientRow.key).where(PatientRow.key.in_(keys), SCREENABLE)).all()
        staff.actor.record(session, Action.LOOKUP, patients=shown)
    return list(shown)


def load_profile(site: Site, staff: Staff, key: int, *, has_pass: bool) -> Profile | None:
    with site.store.reading() as session:
        allowed = select(PatientRow).where(SCREENABLE) if has_pass else screened_for(session, staff.studies)
        patient = session.scalar(allowed.where(PatientRow.key == key))
        chart = load_chart(session, key) if patient else None
        cautions = cautions_for(session, [key], study_id="", may_see=staff.studies)[key]
    if patient is None or chart is None or chart.withheld or chart.patient.deceased:
        return None
    matches = find_matches(site, patient, chart, staff.studies)
    vocabulary, today = site.vocabulary(), site.today()
    tumours = make_histories(read_for_page(chart, vocabulary, today).tumours, chart, today)
    return Profile(patient, chart, tumours, notes_left_out(chart), list_records(chart, vocabulary), cautions, matches)
