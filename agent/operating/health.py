"""Health checks. Each returns a line that says what works, or raises an error that says what to do."""

import shutil
import tempfile
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from sqlalchemy import false, func, select, update

from agent import clock
from agent.settings import Settings
from agent.store.database import open_store
from agent.store.history import IS_STANDING
from agent.store.studies import list_studies, runnable_studies
from agent.store.tables.runs import RunRow, RunState, RunStudyRow
from agent.store.tables.studies import StudyRow
from model.errors import TrialsieveError

_SILENCE_SECONDS = 180
_LEAST_FREE_MB = 100


def check_store(settings: Settings) -> str:
    with closing(open_store(settings)) as store, store.writing() as session:
        session.execute(update(RunRow).where(false()).values(error=""))  # a read-only database refuses even this
        studies, kind = len(list_studies(session)), store.engine.dialect.name
    own = [Path(str(store.engine.url.database)).resolve().parent] if kind == "sqlite" else []
    for folder in (*own, Path(tempfile.gettempdir())):
        if shutil.disk_usage(folder).free < _LEAST_FREE_MB * 10**6:
            raise TrialsieveError(
                f"The disk that holds {folder} is full: under {_LEAST_FREE_MB} MB is free. Make room."
            )
    return f"The store ({kind}) is up to date. Studies: {studies}."


def check_runs(settings: Settings) -> str:
    """No run is overdue, and no active study's latest run failed."""
    hours = settings.runs.overdue_hours
    late = (
        select(RunRow)
        .filter_by(ended_at=None)
        .where(IS_STANDING, RunRow.started_at < clock.now() - timedelta(hours=hours))
    )
    active = RunStudyRow.study_id.in_(runnable_studies().with_only_columns(StudyRow.id).order_by(None))
    latest = select(func.max(RunRow.id)).join(RunStudyRow).where(active, RunRow.ended_at.is_not(None))
    failed = select(RunRow).filter_by(state=RunState.FAILED).where(RunRow.id.in_(latest.group_by(RunStudyRow.study_id)))
    with closing(open_store(settings)) as store, store.reading() as session:
        if run := session.scalar(late.limit(1)):
            raise TrialsieveError(
                f"Run {run.id} has gone on for over {hours:g} hours, and is at the step {run.stage}. "
                "Check that the scheduler and the workers run, or raise runs.overdue_hours."
            )
        if run := session.scalar(failed.limit(1)):
            raise TrialsieveError(f"Run {run.id} failed, so its lists are out of date. {run.error}")
    return "No run is overdue, and no study's latest run failed."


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
