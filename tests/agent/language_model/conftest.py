import pytest

from tests.chat_server import MockChat


@pytest.fixture
def chat(monkeypatch):
    """A server that the settings name. Its model is not yet checked."""
    with MockChat() as chat:
        for name, value in {"URL": chat.url, "NAME": "sage", "READS_CHARTS": "true"}.items():
            monkeypatch.setenv(f"TRIALSIEVE_LANGUAGE_MODEL__{name}", value)
        yield chat
