"""Fixtures for every test."""

import os
from functools import cache

import pytest
from hypothesis import settings

pytest_plugins = ["pytester", "tests.sandbox", "tests.skips", "tests.tls"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=1500)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """An empty TRIALSIEVE_HOME, and none of the developer's own settings."""
    for name in [name for name in os.environ if name.startswith("TRIALSIEVE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("TRIALSIEVE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def vocabulary():
    from model.terminology.vocabulary import load_vocabulary

    return load_vocabulary()


@pytest.fixture(scope="session")
def load_once():
    """Gives the default screener, which is loaded only if it is called."""
    from model.screener import load_screener

    return cache(load_screener)


@pytest.fixture(scope="session")
def screener(load_once):
    """The real pipeline with the default models. Any test that needs them asks for this."""
    from model.errors import TrialsieveError

    try:
        return load_once()
    except TrialsieveError as error:
        pytest.skip(f"the default models cannot be loaded: {error}")
