"""Health checks. Each returns a line that says what works, or raises an error that says what to do."""

import time
from contextlib import closing

from agent.settings import Settings
from agent.store.database import open_store
from agent.store.studies import list_studies
from model.errors import TrialsieveError

_SILENCE_SECONDS = 180


def check_store(settings: Settings) -> str:
    with closing(open_store(settings)) as store, store.reading() as session:
        return f"The store ({store.engine.dialect.name}) is up to date. Studies: {len(list_studies(session))}."


def check_broker(settings: Settings) -> str:
    if settings.broker.url is None:
        return "No broker is set, so runs stay in one process."
    from agent.runs.broker import Broker

    with closing(Broker(settings)) as broker:
        queues = "; ".join(f"{each.name}: workers {each.workers}, waiting {each.waiting}" for each in broker.queues())
    return f"The broker answers ({queues})."


def beat(settings: Settings) -> None:
    """A worker or a scheduler calls this from its main loop, to show that it has not hung."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (settings.home / "heartbeat").touch()


def check_heartbeat(settings: Settings) -> str:
    path = settings.home / "heartbeat"
    if not path.exists() or time.time() - path.stat().st_mtime > _SILENCE_SECONDS:
        raise TrialsieveError(f"No worker or scheduler here has shown life for {_SILENCE_SECONDS} seconds. Restart it.")
    return "The process is alive."
