"""This site's name on the write server, and whether its last attempt to publish a study failed."""

import secrets

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.database import insert
from agent.store.tables.publishing import PublishFailureRow, SiteNameRow


def site_name(session: Session) -> str:
    """It is drawn at first use."""
    session.execute(insert(session, SiteNameRow).values(key=1, name=secrets.token_hex(8)).on_conflict_do_nothing())
    return session.scalars(select(SiteNameRow.name)).one()


def failures(session: Session) -> list[PublishFailureRow]:
    return list(session.scalars(select(PublishFailureRow).order_by(PublishFailureRow.since)))


def note_failure(session: Session, study_id: str, error: str) -> None:
    row = insert(session, PublishFailureRow).values(study_id=study_id, since=clock.now(), error=error)
    session.execute(row.on_conflict_do_update(index_elements=["study_id"], set_={"error": error}))


def note_success(session: Session, study_id: str) -> None:
    session.execute(delete(PublishFailureRow).filter_by(study_id=study_id))
