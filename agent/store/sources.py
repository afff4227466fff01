"""A source's lasting name, which stays when its address changes."""

from collections import defaultdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.database import insert
from agent.store.tables.people import SourceRow
from agent.store.tables.studies import CohortRow, CohortVersionRow, State

SCREENS = "screen:"


def for_screens(source: str) -> str:
    """What one-off screens file their copies of this source's patients under.

    A screen may be for another day, and believes whatever it reads, so its chart must never replace a worklist's.
    Refusals and links are the source's own, and hold for both.
    """
    return SCREENS + lasting(source)


def is_for_screens(source: str) -> bool:
    return source.startswith(SCREENS)


def lasting(source: str) -> str:
    """The source's name, given that or `for_screens` of it."""
    return source.removeprefix(SCREENS)


def source_of(session: Session, address: str) -> str:
    """The name of the source at this address. One that never moved is named by its address."""
    return session.scalar(select(SourceRow.name).filter_by(address=address)) or address


def addresses_of(session: Session, source: str) -> list[str]:
    """The present one first."""
    moved = select(SourceRow.address).filter_by(name=source).where(SourceRow.moved_at.is_not(None))
    return list(dict.fromkeys([*session.scalars(moved.order_by(SourceRow.moved_at.desc())), source]))


def move_source(session: Session, source: str, address: str) -> None:
    session.merge(SourceRow(address=address, name=source, moved_at=clock.now()))


def paused_sources(session: Session) -> set[str]:
    """Those that are not to be read for now: a cohort on them is paused, and none is active."""
    latest = (CohortVersionRow.name == CohortRow.name) & (CohortVersionRow.version == CohortRow.version)
    states = defaultdict(set)
    for address, state in session.execute(
        select(CohortVersionRow.source, CohortRow.state).join(CohortRow, latest)
    ).all():
        states[state].add(source_of(session, address))
    return states[State.PAUSED] - states[State.ACTIVE]


def offers_consents(session: Session, source: str) -> bool:
    return bool(session.scalar(select(SourceRow.offers_consents).filter_by(address=lasting(source))))


def note_consents_offered(session: Session, source: str) -> None:
    if not offers_consents(session, source):
        row = insert(session, SourceRow).values(address=lasting(source), name=lasting(source), offers_consents=True)
        session.execute(row.on_conflict_do_update(index_elements=["address"], set_={"offers_consents": True}))
