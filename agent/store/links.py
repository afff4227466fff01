"""Which of a source's records are one person's. A link stands until the Patient that stated it is read without it."""

from collections.abc import Collection, Iterable

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.store.database import insert
from agent.store.sources import lasting
from agent.store.tables.people import LinkRow
from fhir_adapters.resources.selection import merged_ids
from fhir_adapters.sighting import Link


def note_links(session: Session, source: str, links: Iterable[Link], *, read: Collection[str] = ()) -> None:
    """`links` are all that the Patients in `read` state now."""
    if read:
        session.execute(delete(LinkRow).filter_by(source=lasting(source)).where(LinkRow.patient.in_(read)))
    if rows := [{"source": lasting(source), **link._asdict()} for link in sorted(links)]:
        session.execute(insert(session, LinkRow).on_conflict_do_nothing(), rows)


def links_around(session: Session, source: str, ids: Collection[str]) -> set[Link]:
    """Every link that can be reached from these ids."""
    links: set[Link] = set()
    reached, new = set(ids), set(ids)
    query = select(LinkRow.patient, LinkRow.type, LinkRow.other).filter_by(source=lasting(source))
    while new:
        links.update(
            Link(*row) for row in session.execute(query.where(LinkRow.patient.in_(new) | LinkRow.other.in_(new)))
        )
        new = {end for link in links for end in (link.patient, link.other)} - reached
        reached |= new
    return links


def merged_ids_around(session: Session, source: str, ids: Collection[str]) -> dict[str, list[str]]:
    """For each linked id that took part in a merge, every id of that merge, the surviving one first."""
    return merged_ids(link.merge for link in links_around(session, source, ids) if link.merge)
