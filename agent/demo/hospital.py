"""A site of the demo's own, with its charts screened, a team's work under way, and one account."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import orjson

from agent import clock
from agent.demo import STUDIES
from agent.demo.care import attended
from agent.demo.export import write_export
from agent.demo.recruiting import invent_recruiting
from agent.runs.dispatch import advance
from agent.runs.feasibility import start_feasibility
from agent.runs.site import Site
from agent.runs.start import start_runs
from agent.settings import Settings
from agent.store.accounts import add_account
from agent.store.cohorts import save_cohort, source_name
from agent.store.studies import add_study
from agent.store.tables.runs import RunRow
from agent.store.tables.staff import Role
from agent.studies.read import read_studies
from fhir_adapters.resources.chart import build_chart
from fhir_adapters.resources.paths import text
from fhir_adapters.resources.references import Json, may_be_about
from fhir_adapters.server.cohort import Cohort
from model.errors import TrialsieveError
from model.screening import Outcome
from model.study import Study

ACCOUNT = "demo"

_DATA = Path(__file__).with_name("data")
_HOURS_IN_HOSPITAL = (3, 19, 41, 60, 8)


@dataclass(frozen=True, slots=True)
class Demo:
    password: str
    outsider: str  # the MRN of someone whom the cohort leaves out, and who is read on request
    clinic: tuple[str, ...]  # MRNs to paste


def apart_from(settings: Settings, home: Path) -> Settings:
    """Built without reading the environment, so the demo reaches no store, broker, EHR or mail server of the site's."""
    return Settings.model_construct(home=home, timezone=settings.timezone, models=settings.models)


def fill(site: Site, on_progress: Callable[[RunRow], None]) -> Demo:
    today, password = site.today(), secrets.token_urlsafe(12)
    charts, studies = write_export(site.settings.home, today), read_studies(str(STUDIES))
    ward_study, draft = read_studies(str(_DATA / "ward-study.yaml"), str(_DATA / "draft-study.yaml"))
    resources = [orjson.loads(line) for line in charts.read_bytes().splitlines()]
    patients = [each for each in resources if each["resourceType"] == "Patient" and "deceasedDateTime" not in each]
    mrns = {each["id"]: text(each, "identifier.value") for each in patients}
    living = [*mrns]
    failing = _diagnosed(resources, "I50", among=living)
    outsider = next((id for id in reversed(failing) if _is_candidate(site, id, resources, studies)), living[-1])
    failing = [id for id in failing if id != outsider]
    cancers = _diagnosed(resources, "C34", among=living)
    with charts.open("ab") as file:
        file.writelines(orjson.dumps(_stay(*each)) + b"\n" for each in zip(failing, _HOURS_IN_HOSPITAL, strict=False))

    with site.store.writing() as session:
        add_account(session, ACCOUNT, Role.ADMIN, password=password)
        members = Cohort(ids=tuple(id for id in mrns if id != outsider))
        cohort = save_cohort(session, "invented patients", source_name(str(charts)), members).name
        ids = [add_study(session, study, cohort=cohort, author=ACCOUNT).id for study in (*studies, ward_study)]
        [started] = start_runs(session, ids, trigger=ACCOUNT)

    def run() -> RunRow:
        with site.store.reading() as session:
            return session.get_one(RunRow, started.id)

    advance(site, lambda: on_progress(run()))
    if error := run().error:
        raise TrialsieveError(error)
    with site.store.writing() as session:
        invent_recruiting(session, [study.id for study in studies], ACCOUNT, today)
        start_feasibility(session, draft, cohort=cohort, author=ACCOUNT, as_of=today)  # counted once the pages are up
    return Demo(password, mrns[outsider], tuple(mrns[id] for id in (*failing[:2], *cancers[:3])))


def _diagnosed(resources: list[Json], code: str, *, among: list[str]) -> list[str]:
    diagnoses = (each for each in resources if text(each, "code.coding.code").startswith(code))
    subjects = {text(each, "subject.reference") for each in diagnoses}
    return [id for id in among if f"Patient/{id}" in subjects]


def _is_candidate(site: Site, patient_id: str, resources: list[Json], studies: list[Study]) -> bool:
    chart = build_chart(patient_id, [each for each in resources if may_be_about(each, [patient_id])])
    return any(each.outcome == Outcome.CANDIDATE for each in site.screener().screen(chart, studies, site.today()))


def _stay(patient_id: str, hours: int) -> Json:
    return {
        "resourceType": "Encounter",
        "id": f"{patient_id}-stay",
        "status": "in-progress",
        "class": {"system": "http://terminology.hl7.org/CodeSystem/v3-ActCode", "code": "IMP"},
        "type": [{"text": "Hospital admission"}],
        "subject": {"reference": f"Patient/{patient_id}"},
        "period": {"start": (clock.now() - timedelta(hours=hours)).isoformat(timespec="seconds")},
        **attended("Dr Noor Castell", "Cardiology ward"),
    }
