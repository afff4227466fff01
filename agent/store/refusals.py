"""Refusals, restrictions and deaths. Each stands until the record that showed it is read again and no longer does.

So a lost scope, a file left out of an export or a search that comes back empty lifts nothing. Standing runs and
one-off screens keep and honour the same ones.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import lru_cache

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.store.blobs import digest
from agent.store.database import insert
from agent.store.links import links_around, note_links
from agent.store.patients import keys_of
from agent.store.sources import for_screens, is_for_screens, lasting, note_consents_offered, offers_consents
from agent.store.tables.patients import PatientRow
from agent.store.tables.people import RefusalRow
from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.settings import is_url
from fhir_adapters.sighting import Fetched, Ground, Known, Shown, Sighting, related_ids
from model.chart import Chart, Patient


def pseudonym(source: str, patient_id: str) -> str:
    return digest((lasting(source), patient_id))


def twin(patient: Patient) -> str:
    """The same for a patient in the EHR and in its export. An id alone proves nothing."""
    return patient.mrn and digest((patient.id, patient.mrn, patient.born and patient.born.earliest))


def recall(session: Session, source: str, patient_id: str) -> Known:
    ids = related_ids(patient_id, links_around(session, source, [patient_id]))
    rows = _rows(session, source, ids)
    records = {row.record for row in rows if row.record and row.kind in (Shown.CONSENT, Shown.LABEL)}
    return Known(tuple(ids[1:]), tuple(sorted(records)), offers_consents(session, source))


def note_readings(
    session: Session,
    source: str,
    readings: Iterable[Fetched],
    privacy: PrivacySettings,
    *,
    read_at: datetime,
) -> None:
    """Keeps the links and grounds that were seen, and drops the grounds that were lifted.

    A reading lifts nothing that was noted after it began, at `read_at`. The grounds also hold for the same patient in
    other sources, unless they come from files that someone screens once.
    """
    is_server = is_url(lasting(source))
    sightings = {each.patient_id: each.sighting for each in readings}
    if is_server and any(Shown.CONSENT in each.searched for each in sightings.values()):
        note_consents_offered(session, source)
    read = {patient.id for sighting in sightings.values() for patient in sighting.patients}
    note_links(session, source, {link for sighting in sightings.values() for link in sighting.links}, read=read)
    people = {id: related_ids(id, sighting.links) for id, sighting in sightings.items()}
    stored = _by_patient(_rows(session, source, {id for ids in people.values() for id in ids}))
    for patient_id, sighting in sightings.items():
        for id in people[patient_id]:
            for row in stored[pseudonym(source, id)]:
                if row.noted_at <= read_at and _is_lifted(row, id, sighting, privacy):
                    session.execute(delete(RefusalRow).filter_by(**_key(row)))
        named = {each.id: twin(each) for each in sighting.patients if is_server or not is_for_screens(source)}
        add_grounds(session, source, sighting.grounds, twins=named)


def add_grounds(session: Session, source: str, grounds: Iterable[Ground], *, twins: Mapping[str, str]) -> None:
    for ground in grounds:
        key = {
            "patient": pseudonym(source, ground.patient),
            "kind": ground.kind,
            "record_digest": _digest(ground.record),
        }
        record = "" if ground.kind == Shown.LIST else ground.record  # that would be their MRN
        latest = {"record": record, "reason": ground.reason, "since": ground.since}
        if twins.get(ground.patient):
            latest["twin"] = twins[ground.patient]
        row = insert(session, RefusalRow).values({"twin": "", **key, **latest})
        session.execute(row.on_conflict_do_update(index_elements=list(key), set_=latest))


def standing(
    session: Session, source: str, people: Mapping[str, Iterable[str]], as_of: date = date.max
) -> dict[str, RefusalRow]:
    """The weightiest ground against each of these ids that has one. Each id is given with its twins."""
    links = links_around(session, source, people)
    ids = {id: related_ids(id, links) for id in people}
    found = _by_patient(_rows(session, source, {each for related in ids.values() for each in related}))
    twins = {id: {twin for each in related for twin in people.get(each, ())} - {""} for id, related in ids.items()}
    # The opt-out list is the site's and not a source's, so it needs no carrying from one source to another.
    elsewhere = select(RefusalRow).where(
        RefusalRow.twin.in_(set().union(*twins.values())), RefusalRow.kind != Shown.LIST
    )
    for row in session.scalars(elsewhere):
        found[row.twin].append(row)
    grounds = {}
    for id, related in ids.items():
        rows = [row for name in (*(pseudonym(source, each) for each in related), *twins[id]) for row in found[name]]
        if rows := [row for row in rows if not row.since or row.since <= as_of]:
            grounds[id] = min(rows, key=lambda row: (list(Shown).index(row.kind), row.reason))
    return grounds


def standing_now(session: Session, source: str, ids: Collection[str], as_of: date = date.max) -> dict[str, RefusalRow]:
    """As `standing`, with the twins that are stored for these patients and their linked records."""
    around = {*ids, *(end for link in links_around(session, source, ids) for end in (link.patient, link.other))}
    stored = select(PatientRow.fhir_id, PatientRow.twin).filter_by(source=source).where(PatientRow.fhir_id.in_(around))
    people = {id: [""] for id in ids} | {id: [twin] for id, twin in session.execute(stored)}
    return {id: ground for id, ground in standing(session, source, people, as_of).items() if id in ids}


def closed_chart(patient_id: str, ground: RefusalRow) -> Chart:
    """All that is kept of someone who may not be screened."""
    is_dead = ground.kind == Shown.DEATH
    return Chart(Patient(patient_id, deceased=is_dead), withheld="" if is_dead else ground.reason)


def keys_around(session: Session, source: str, ids: Collection[str]) -> list[int]:
    """Of these patients, and of every record that is linked to one."""
    linked = {end for link in links_around(session, source, ids) for end in (link.patient, link.other)}
    return list(keys_of(session, source, {*ids, *linked}).values())


def grounds_against(session: Session, source: str, ids: Collection[str]) -> list[RefusalRow]:
    theirs = PatientRow.source.in_([source, for_screens(source)]) & PatientRow.fhir_id.in_(ids)
    twins = select(PatientRow.twin).where(theirs, PatientRow.twin != "")
    elsewhere = session.scalars(select(RefusalRow).where(RefusalRow.twin.in_(twins)))
    return list(dict.fromkeys([*_rows(session, source, ids), *elsewhere]))


def keep_unnamed(session: Session, source: str, ids: Sequence[str]) -> None:
    """Before a person's links are forgotten, files their grounds under each of their ids, with no record's name."""
    for row in _rows(session, source, ids):
        row.record = ""
        values = {column.name: getattr(row, column.name) for column in RefusalRow.__table__.columns}
        copies = [values | {"patient": pseudonym(source, id)} for id in ids]
        session.execute(insert(session, RefusalRow).on_conflict_do_nothing(), copies)


def _is_lifted(row: RefusalRow, patient_id: str, sighting: Sighting, privacy: PrivacySettings) -> bool:
    """`patient_id` is the id that the row is filed under."""
    if any((each.kind, _digest(each.record)) == (row.kind, row.record_digest) for each in sighting.grounds):
        return False
    was_read = any(each.id == patient_id for each in sighting.patients)
    if row.kind == Shown.LIST:
        is_off = row.record_digest not in _digests(privacy.entries) if row.record_digest else was_read
        return is_off and privacy.opt_out_list is not None
    if not row.record_digest:
        return was_read and row.kind in sighting.searched
    if row.record:
        return row.record in sighting.records
    return row.record_digest in map(_digest, sighting.records)


def _rows(session: Session, source: str, ids: Collection[str]) -> Sequence[RefusalRow]:
    query = select(RefusalRow).where(RefusalRow.patient.in_([pseudonym(source, id) for id in ids]))
    return session.scalars(query.execution_options(populate_existing=True)).all()


def _by_patient(rows: Iterable[RefusalRow]) -> dict[str, list[RefusalRow]]:
    found = defaultdict(list)
    for row in rows:
        found[row.patient].append(row)
    return found


def _key(row: RefusalRow) -> dict[str, str]:
    return {"patient": row.patient, "kind": row.kind, "record_digest": row.record_digest}


@lru_cache(maxsize=1)
def _digests(entries: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_digest, entries))


def _digest(record: str) -> str:
    return record and digest(record)
