from contextlib import ExitStack

import pytest

from fhir_adapters.privacy import DEFAULT_PRIVACY
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.source import ServerSource
from tests.mock_ehr import MockEhr


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def start(opened):
    """Starts a mock EHR that stops with the test."""
    return lambda *arguments, **options: opened(MockEhr(*arguments, **options))


@pytest.fixture
def client_of(opened):
    return lambda ehr, **settings: opened(FhirClient(ehr.url, ehr.settings(**settings), reads=["Patient", "Condition"]))


@pytest.fixture
def source_of(opened):
    def source(ehr, *, privacy=DEFAULT_PRIVACY, **settings):
        return opened(ServerSource(ehr.url, ehr.settings(**settings), privacy))

    return source
