import shutil
from contextlib import ExitStack
from datetime import timedelta
from functools import cache

import pytest
from fastapi.testclient import TestClient

from agent import clock
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.accounts import add_account
from agent.store.tables.staff import Role
from agent.web.app import create_app
from tests.agent.web.clinic import Clinic


@pytest.fixture(scope="session")
def filled_home(tmp_path_factory, vocabulary):
    """Copying it is far quicker than filling another. Its appointments are set from the day that it is given."""

    @cache
    def fill(day):
        with Site(Settings.model_construct(home=tmp_path_factory.mktemp(str(day)))) as site:
            Clinic(site, None).fill(vocabulary)
        return site.settings.home

    return fill


@pytest.fixture
def make_clinic(filled_home, home, load_once, monkeypatch):
    """Takes changes to the settings. The application runs, with its background thread."""
    monkeypatch.setattr("model.screener.load_screener", lambda *_: load_once())

    def make(*, site=None, filled=True, **changes):
        settings = Settings(**changes)
        if filled:
            shutil.copytree(filled_home(clock.today(settings.timezone)), home)
        site = site or stack.enter_context(Site(settings))
        return Clinic(site, stack.enter_context(TestClient(create_app(site))))

    with ExitStack() as stack:
        yield make


@pytest.fixture
def clinic(make_clinic):
    return make_clinic()


@pytest.fixture
def any_clinic(any_store, make_clinic, vocabulary):
    """On each database in turn."""
    return make_clinic(filled=False).fill(vocabulary)


@pytest.fixture
def ward(make_hospital, make_clinic):
    """Takes what `make_hospital` does. After a real run, it gives that hospital and its pages, with the admin ada."""

    def make(*resources, **changes):
        hospital = make_hospital(*resources, **changes)
        hospital.run(as_of=None)
        with hospital.site.store.writing() as session:
            add_account(session, "ada", Role.ADMIN, password=None)
        return hospital, make_clinic(site=hospital.site, filled=False)

    return make


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock on."""

    def move(**span):
        earlier = clock.now
        monkeypatch.setattr(clock, "now", lambda: earlier() + timedelta(**span))

    return move
