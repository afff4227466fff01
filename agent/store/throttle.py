"""Limits guessing at passwords, by account and by address, across all of a site's servers."""

from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.credentials import hashed
from agent.store.database import Store
from agent.store.tables.staff import AttemptRow
from model.errors import InputError

MINUTES = 15
BY_ACCOUNT = 5
BY_ADDRESS = 30  # a whole office may share one


class ThrottledError(InputError):
    pass


def count_attempt(store: Store, name: str, address: str) -> None:
    """Commits it before the password is checked, so that guesses sent all at once count against each other."""
    attempt = AttemptRow(name_hash=hashed(name), address=address, at=clock.now())
    with store.writing() as session:
        session.execute(delete(AttemptRow).where(AttemptRow.at < attempt.at - timedelta(minutes=MINUTES)))
        session.add(attempt)
    with store.writing() as session:
        count = select(func.count()).select_from(AttemptRow)
        by_account = session.scalars(count.filter_by(name_hash=attempt.name_hash)).one()
        by_address = session.scalars(count.filter_by(address=address)).one()
        if by_account <= BY_ACCOUNT and by_address <= BY_ADDRESS:
            return
        session.execute(delete(AttemptRow).filter_by(key=attempt.key))  # or trying again would prolong the wait
    raise ThrottledError(f"Too many wrong passwords. Try again in {MINUTES} minutes.")


def clear_attempts(session: Session, name: str) -> None:
    session.execute(delete(AttemptRow).filter_by(name_hash=hashed(name)))
