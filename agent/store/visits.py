"""What counts as new to someone: whoever was listed after their last visit to the worklist."""

from datetime import UTC, datetime, timedelta

from sqlalchemy.orm import Session

from agent import clock
from agent.store.database import insert
from agent.store.tables.staff import VisitRow

_BREAK = timedelta(hours=1)  # pages opened closer together are one visit, during which the new stay marked
_NEVER = datetime(1970, 1, 1, tzinfo=UTC)


def last_visit(session: Session, account: str, study_id: str) -> datetime:
    visit = session.get(VisitRow, (account, study_id))
    if visit is None:
        return _NEVER
    return visit.seen_at if clock.now() - visit.seen_at > _BREAK else visit.previous_at or _NEVER


def note_visit(session: Session, account: str, study_id: str) -> None:
    times = {"seen_at": clock.now(), "previous_at": last_visit(session, account, study_id)}
    statement = insert(session, VisitRow).values(account=account, study_id=study_id, **times)
    session.execute(statement.on_conflict_do_update(index_elements=["account", "study_id"], set_=times))
