"""Removes all that the store holds on one person, under each of their ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from agent.store.blobs import pack, unpack
from agent.store.database import Store, insert
from agent.store.links import links_around
from agent.store.patients import keys_of, load_patients, mrn_digest
from agent.store.refusals import keep_unnamed, pseudonym
from agent.store.sources import addresses_of, for_screens, lasting, source_of
from agent.store.tables.patients import ListingRow, PatientRow
from agent.store.tables.people import ErasureRow, LinkRow
from agent.store.tables.shared import ForgettingRow
from agent.store.tables.studies import CohortVersionRow
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.sighting import related_ids
from model.errors import InputError


@dataclass(frozen=True, slots=True, repr=False)
class Held:
    """One person in one source."""

    source: str
    ids: tuple[str, ...]  # of all their linked records
    mrns: frozenset[str] = frozenset()  # digests, since that is all that is kept of some
    name: str = ""
    mrn: str = ""

    def __str__(self) -> str:
        known_as = [self.name, self.mrn and f"MRN {self.mrn}", " and ".join(f"Patient/{id}" for id in self.ids)]
        return f"{', '.join(filter(None, known_as))}, in {self.source}"

    def may_be(self, other: "Held") -> bool:
        """Patient/1 is somebody else in each source, so whatever else is known of both must agree."""
        if set(self.ids).isdisjoint(other.ids):
            return False
        if self.source == other.source:
            return True
        if self.mrns and other.mrns:
            return not self.mrns.isdisjoint(other.mrns)
        return not (self.name and other.name) or self.name == other.name


def find_person(session: Session, typed: str, *, source: str | None = None, is_mrn: bool = False) -> list[Held]:
    """The one person whom an id or MRN names, in each source that holds them. It refuses if there are several."""
    typed, source = typed.strip(), source and source_of(session, source)
    id, mrn = ("" if is_mrn else typed.removeprefix("Patient/")), ("" if typed.startswith("Patient/") else typed)
    found = list(dict.fromkeys(_holders(session, {id} - {""}, mrn, source)))
    if any(not one.may_be(other) for one in found for other in found):
        raise InputError(
            f"That names more than one patient, so nobody was chosen: {'; '.join(map(str, found))}. "
            "Write an id as Patient/ID, or add --mrn or --source."
        )
    elsewhere = _holders(session, {id for held in found for id in held.ids}, "", source)
    return list(dict.fromkeys([*found, *(each for each in elsewhere if all(map(each.may_be, found)))]))


def forget(store: Store, id_or_mrn: str, *, source: str | None = None, is_mrn: bool = False) -> bool:
    """From one source or from all. False if nothing was held. A refusal stays, under a digest of each id."""
    with store.writing() as session:
        person = find_person(session, id_or_mrn, source=source, is_mrn=is_mrn)
        for held in person:
            _erase(session, held)
        struck = not person and _strike_unread(session, id_or_mrn.strip(), source, is_mrn=is_mrn)
        if person or struck:
            session.add(ForgettingRow())
    store.empty_journal()
    return bool(person or struck)


def _holders(session: Session, ids: set[str], mrn: str, source: str | None) -> Iterator[Held]:
    named = or_(PatientRow.fhir_id.in_(ids), PatientRow.mrn_digest == (mrn_digest(mrn) or None))
    places = session.execute(select(PatientRow.source, PatientRow.fhir_id).where(named)).all()
    for name, id in sorted({(source_of(session, lasting(filed)), id) for filed, id in places}):
        if source in (None, name):
            own = sorted(related_ids(id, links_around(session, name, [id])))
            keys = [key for filed in _filed_under(session, name) for key in keys_of(session, filed, own).values()]
            rows = load_patients(session, keys)
            digests = frozenset(row.mrn_digest or mrn_digest(row.mrn) for row in rows) - {""}
            yield Held(name, tuple(own), digests, _first(row.name for row in rows), _first(row.mrn for row in rows))


def _filed_under(session: Session, source: str) -> list[str]:
    """An address may have been screened before it was known to be this source's."""
    return [source, *map(for_screens, addresses_of(session, source))]


def _erase(session: Session, held: Held) -> None:
    source, ids, addresses = held.source, held.ids, addresses_of(session, held.source)
    keep_unnamed(session, source, ids)
    erasures = [{"patient": pseudonym(source, id)} for id in ids]
    session.execute(insert(session, ErasureRow).on_conflict_do_nothing(), erasures)
    filed = _filed_under(session, source)
    session.execute(delete(PatientRow).where(PatientRow.source.in_(filed), PatientRow.fhir_id.in_(ids)))
    session.execute(delete(LinkRow).filter_by(source=source).where(LinkRow.patient.in_(ids)))
    session.execute(update(ListingRow).where(ListingRow.source.in_(filed)).values(content=None))
    for row in session.scalars(select(CohortVersionRow).where(CohortVersionRow.source.in_(addresses))).all():
        _strike(row, set(ids), held.mrns)


def _strike_unread(session: Session, typed: str, source: str | None, *, is_mrn: bool) -> bool:
    """Someone whom no run has read may yet be on a cohort's list."""
    ids = set() if is_mrn else {typed.removeprefix("Patient/")}
    rows = session.scalars(select(CohortVersionRow)).all()
    own = [row for row in rows if not source or source_of(session, row.source) == source_of(session, source)]
    return sum(_strike(row, ids, frozenset([mrn_digest(typed)])) for row in own) > 0


def _strike(row: CohortVersionRow, ids: set[str], mrns: frozenset[str]) -> bool:
    cohort = unpack(row.content, Cohort)
    listed = {mrn for mrn in cohort.mrns if mrn_digest(mrn) in mrns}
    if is_named := bool(listed or ids.intersection(cohort.ids)):
        row.content = pack(replace(cohort, ids=_without(cohort.ids, ids), mrns=_without(cohort.mrns, listed)))
    return is_named


def _without(entries: tuple[str, ...], forgotten: set[str]) -> tuple[str, ...]:
    """An emptied list would mean everyone, so it is left naming nobody."""
    return entries and (tuple(entry for entry in entries if entry not in forgotten) or ("nobody",))


def _first(words: Iterable[str]) -> str:
    return next(filter(None, words), "")
