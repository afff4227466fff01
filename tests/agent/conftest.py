"""Stores on both databases, and a small hospital to run studies in."""

import json
import shutil
from contextlib import ExitStack, closing
from functools import cache

import pytest

from agent.settings import Settings
from agent.store import database
from agent.store.base import Base
from agent.store.database import open_store
from fhir_adapters.resources.types import PARTS, SHARED_TYPES
from fhir_adapters.server.gathering import MAIN_TYPES
from tests.services import postgres_database


@pytest.fixture(scope="session")
def postgres_url():
    with postgres_database() as url:
        open_store(Settings(store={"url": url}), migrate=True).close()
        yield url


@pytest.fixture(scope="session")
def empty_home(tmp_path_factory):
    """Copying it is quicker than migrating."""
    open_store(settings := Settings(home=tmp_path_factory.mktemp("empty"))).close()
    return settings.home


@pytest.fixture
def store():
    """The SQLite store in the test's home."""
    with closing(open_store(Settings())) as store:
        yield store


@pytest.fixture(params=["sqlite", "postgresql"])
def any_store(request, monkeypatch):
    """An empty store on each database in turn. The settings name it, so a Site or a command uses it too."""
    if request.param == "postgresql":
        monkeypatch.setenv("TRIALSIEVE_STORE__URL", request.getfixturevalue("postgres_url"))
    with closing(open_store(Settings())) as store:
        yield store
        with store.writing() as session:
            for table in reversed(Base.metadata.sorted_tables):
                session.execute(table.delete())


@pytest.fixture
def many_commands(monkeypatch):
    """Makes each command cheaper: they share their compiled SQL, and search for no type that a chart can do without."""
    monkeypatch.setattr(database, "_sqlite_engine", cache(database._sqlite_engine))
    needless = PARTS.keys() - {"Patient", "Consent", *MAIN_TYPES, *SHARED_TYPES}
    monkeypatch.setenv("TRIALSIEVE_EHR__SKIP_TYPES", json.dumps(sorted(needless)))


@pytest.fixture
def make_hospital(screener, monkeypatch, home, empty_home):
    """Takes the EHR's resources, and changes to the settings by section. The settings hold for commands too."""
    from agent.runs.site import Site
    from agent.store.cohorts import save_cohort
    from agent.store.studies import add_study
    from fhir_adapters.server.cohort import Cohort
    from tests.agent.hospital import STUDY, WARD, Hospital, variables
    from tests.mock_ehr import MockEhr

    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)
    if not home.exists():
        shutil.copytree(empty_home, home)

    def make(resources=WARD, *, mode="open", cohort=None, study=STUDY, **changes):
        ehr = stack.enter_context(MockEhr(resources, mode=mode))
        sections = {
            "ehr": ehr.settings(attempts=2).model_dump(mode="json", exclude_unset=True),
            "write": {"url": ehr.url if mode == "open" else "", "attempts": 2, "backoff_seconds": 0.001},
            "runs": {"attempts": 2, "retry_seconds": 0},
        }
        for name, value in (variables(sections) | variables(changes)).items():
            monkeypatch.setenv(name, value)
        site = stack.enter_context(Site(Settings()))
        with site.store.writing() as session:
            save_cohort(session, "all", ehr.url, cohort or Cohort())
            add_study(session, study, cohort="all")
        return Hospital(ehr, site)

    with ExitStack() as stack:
        yield make


@pytest.fixture
def hospital(make_hospital):
    """After its first run: ann and bea are listed, cal had a stroke, and dee has asthma."""
    hospital = make_hospital()
    hospital.run()
    return hospital
