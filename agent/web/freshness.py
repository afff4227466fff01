"""Whether a study's list can be taken as current."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from sqlalchemy.orm import Session

from agent import clock
from agent.operating.cron import next_time
from agent.store.history import recent_runs
from agent.store.tables.publishing import PublishFailureRow
from agent.store.tables.runs import RunRow, RunState
from agent.store.tables.studies import State, StudyRow

_TIME_TO_START = timedelta(hours=1)
_TIME_TO_END = timedelta(hours=24)


@dataclass(frozen=True, slots=True)
class Freshness:
    running: RunRow | None
    ended: RunRow | None  # the latest that has
    overdue_since: datetime | None
    unpublished: PublishFailureRow | None

    @property
    def failed(self) -> bool:
        return bool(self.ended and self.ended.state == RunState.FAILED)


def freshness_of(session: Session, study: StudyRow, zone: tzinfo) -> Freshness:
    runs = recent_runs(session, study.id, limit=5)
    running = next((run for run in runs if run.state == RunState.RUNNING), None)
    ended = next((run for run in runs if run.state != RunState.RUNNING), None)
    due, allowed = None, _TIME_TO_START
    if running:
        due, allowed = running.started_at, _TIME_TO_END
    elif study.schedule and study.state == State.ACTIVE:
        due = next_time(study.schedule, study.last_good_run_at or study.created_at, zone)
    overdue_since = due if due and clock.now() > due + allowed else None
    return Freshness(running, ended, overdue_since, session.get(PublishFailureRow, study.id))
