"""The demo's worklists, in a home of their own that lasts as long as the server."""

import secrets
import signal
import tempfile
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
from agent.web.server import listen, make_server, url_of
from fhir_adapters.server.cohort import Cohort
from model.errors import TrialsieveError

ACCOUNT = "demo"


def serve_demo(settings: Settings, port: int, say: Callable[[str], None]) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the folder would be left behind
    with (
        listen("127.0.0.1", port) as listener,
        tempfile.TemporaryDirectory(prefix="trialsieve-demo-") as home,
        Site(apart_from(settings, Path(home))) as site,
    ):
        say("Screening the invented charts. They are kept apart from your own data, and removed when you stop.")
        password = fill(site)
        say(f"\nOpen {url_of(listener)} and sign in.\n  Name:     {ACCOUNT}\n  Password: {password}\nCtrl+C stops it.")
        make_server(site).run([listener])


def apart_from(settings: Settings, home: Path) -> Settings:
    """Built without reading the environment, so the demo reaches no store, broker, EHR or mail server of the site's."""
    return Settings.model_construct(home=home, timezone=settings.timezone, models=settings.models)


def fill(site: Site) -> str:
    """Returns the account's password."""
    charts, studies = write_export(site.settings.home, site.today()), read_studies(str(STUDIES))
    password = secrets.token_urlsafe(12)
    with site.store.writing() as session:
        add_account(session, ACCOUNT, Role.ADMIN, password=password)
        cohort = save_cohort(session, "invented patients", source_name(str(charts)), Cohort())
        ids = [add_study(session, study, cohort=cohort.name, author=ACCOUNT).id for study in studies]
        [run] = start_runs(session, ids, trigger=ACCOUNT)
    advance(site)
    with site.store.reading() as session:
        if error := session.get_one(RunRow, run.id).error:
            raise TrialsieveError(error)
    return password
