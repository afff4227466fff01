"""Encoders for the tests of every model. A conftest imports the ones that its folder needs."""

from functools import cache

import pytest

from model.errors import TrialsieveError
from model.learned.encoder.cache import Encoders
from model.learned.models import load_models
from model.learned.profiles import ModelSettings
from tests.model.learned.encoder.seeded import write_bert

_load_once = cache(load_models)


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return write_bert(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def on_cpu(tmp_path_factory):
    """Settings that keep converted test models out of the developer's cache."""
    return ModelSettings(folder=tmp_path_factory.mktemp("fetched"), device="cpu", threads=1)


@pytest.fixture(scope="session")
def encoder(bert, on_cpu):
    return Encoders(on_cpu).named(str(bert))


@pytest.fixture(scope="session")
def models(vocabulary):
    try:
        return _load_once(ModelSettings(device="cpu"), vocabulary)
    except TrialsieveError as error:
        pytest.skip(f"the default models cannot be loaded: {error}")
