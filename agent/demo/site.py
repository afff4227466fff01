"""A site of the demo's own, with its charts screened and one account."""

import secrets
from collections.abc import Callable
from pathlib import Path

from agent.demo import STUDIES
from agent.demo.export import write_export
from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.runs.start import start_runs
from agent.settings import Settings
from agent.store.accounts import add_account
from agent.store.cohorts import save_cohort, source_name
from agent.store.studies import add_study
from agent.store.tables.runs import RunRow
from agent.store.tables.staff import Role
from agent.studies.read import read_studies
from fhir_adapters.server.cohort import Cohort
from model.errors import TrialsieveError

ACCOUNT = "demo"


def apart_from(settings: Settings, home: Path) -> Settings:
    """Built without reading the environment, so the demo reaches no store, broker, EHR or mail server of the site's."""
    return Settings.model_construct(home=home, timezone=settings.timezone, models=settings.models)


def fill(site: Site, on_progress: Callable[[RunRow], None]) -> str:
    """Returns the account's password."""
    charts, studies = write_export(site.settings.home, site.today()), read_studies(str(STUDIES))
    password = secrets.token_urlsafe(12)
    with site.store.writing() as session:
        add_account(session, ACCOUNT, Role.ADMIN, password=password)
        cohort = save_cohort(session, "invented patients", source_name(str(charts)), Cohort())
        ids = [add_study(session, study, cohort=cohort.name, author=ACCOUNT).id for study in studies]
        [started] = start_runs(session, ids, trigger=ACCOUNT)

    def run() -> RunRow:
        with site.store.reading() as session:
            return session.get_one(RunRow, started.id)

    advance(site, lambda: on_progress(run()))
    if error := run().error:
        raise TrialsieveError(error)
    return password
