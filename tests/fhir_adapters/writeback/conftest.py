import pytest

from tests.mock_ehr import MockEhr


@pytest.fixture
def ehr():
    with MockEhr([]) as server:
        yield server
