"""Brings what a reading showed about a person to their rows: merges, refusals and deaths."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agent.store import refusals, rescreen, screenings
from agent.store.history import is_screening_before
from agent.store.links import links_around, merged_ids_around
from agent.store.merges import drop_earlier_results, regroup
from agent.store.patients import (
    close_chart,
    keys_of,
    load_patients,
    mrn_digest,
    register_patients,
    show_patient,
    survivors,
)
from agent.store.sources import SCREENS, for_screens, is_for_screens
from agent.store.tables.patients import ListingRow, PatientRow
from agent.store.tables.people import MergeRow
from agent.store.tables.runs import Cause, ChangeRow
from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.sighting import DECEASED, Fetched, Link
from model.chart import Chart


@dataclass(frozen=True, slots=True)
class Taken:
    people: dict[str, PatientRow]  # by the id that was asked for, the row that stands for that person now
    closed: set[int]  # the keys of those who may not be screened
    regrouped: set[int]  # the keys of those whose chart is now made of other records, and must be read again


def take_in(
    session: Session,
    source: str,
    read: Collection[Fetched],
    privacy: PrivacySettings,
    *,
    run_id: int | None,
    as_of: date,
    read_at: datetime,
) -> Taken:
    """It locks the patients. Someone who was forgotten while they were being read is left out."""
    asked = keys_of(session, source, [each.patient_id for each in read])
    read = [each for each in read if each.patient_id in asked]
    stated = {link for each in read for link in each.sighting.links}
    ids = {*asked, *_ends(stated)}
    ids |= _ends(links_around(session, source, ids))
    seen = {patient.id: patient for each in read for patient in each.sighting.patients}
    is_copy = is_for_screens(source)  # no decision hangs on a copy, so each id keeps the joined chart that it gave
    register_patients(session, source, seen if is_copy else (id for link in stated for id in link.merge or ()))
    rows = {row.fhir_id: row for row in load_patients(session, keys_of(session, source, ids).values(), lock=True)}

    refusals.note_readings(session, source, read, privacy, read_at=read_at)
    regrouped = set() if is_copy else _follow_merges(session, source, rows, seen, as_of)
    for id, row in rows.items():
        if patient := seen.get(id):
            row.mrn_digest = mrn_digest(patient.mrn) or row.mrn_digest
            row.twin = refusals.twin(patient) or row.twin
        if row.key in regrouped:
            row.withheld = row.deceased = False
            if patient:
                show_patient(row, patient)
    closed = honour_refusals(session, source, rows.values(), run_id=run_id, as_of=as_of)
    by_key, standing_for = {row.key: row for row in rows.values()}, survivors(session, asked.values())
    people = {id: by_key[standing_for[key]] for id, key in asked.items() if standing_for[key] in by_key}
    return Taken(people, closed, set(survivors(session, regrouped).values()))


def honour_refusals(
    session: Session,
    source: str,
    rows: Iterable[PatientRow],
    *,
    run_id: int | None,
    as_of: date,
) -> set[int]:
    """Withdraws those of these locked patients against whom a ground stands, and returns their keys."""
    by_id = {row.fhir_id: row for row in rows}
    grounds = refusals.standing(session, source, {id: [row.twin] for id, row in by_id.items()}, as_of)
    for id, ground in grounds.items():
        withdraw(session, by_id[id], refusals.closed_chart(id, ground), run_id=run_id, as_of=as_of)
    return {by_id[id].key for id in grounds}


def withdraw(session: Session, patient: PatientRow, closed: Chart, *, run_id: int | None, as_of: date) -> None:
    """Takes someone off every list, and drops their chart and all that was said about it."""
    if is_for_screens(patient.source):
        _close_copy(session, patient, closed, as_of)
        return
    was_open = not (patient.withheld or patient.deceased)
    if was_open:
        drop_earlier_results(session, patient.key)
        session.execute(update(ChangeRow).filter_by(patient_key=patient.key).values(summary=""))
        for copy in _copies_of(session, patient):
            _close_copy(session, copy, closed, as_of)
    close_chart(session, patient, closed, today=as_of)
    cause = Cause.WITHHELD if closed.withheld else Cause.CHART
    rescreen.withdraw(session, run_id, patient, closed.withheld or DECEASED, cause)


def _copies_of(session: Session, patient: PatientRow) -> list[PatientRow]:
    """From the same source, and with the same id and MRN, from any files whose charts are kept."""
    files = session.scalars(select(ListingRow.source).where(ListingRow.source.startswith(SCREENS))).all()
    own = for_screens(patient.source)
    same_id = select(PatientRow.key).where(PatientRow.source.in_([own, *files]), PatientRow.fhir_id == patient.fhir_id)
    same = same_id.where((PatientRow.source == own) | (PatientRow.mrn_digest == (patient.mrn_digest or None)))
    keys = session.scalars(same).all()
    return load_patients(session, keys, lock=True) if keys else []


def _close_copy(session: Session, copy: PatientRow, closed: Chart, as_of: date) -> None:
    """A screen for an earlier day may still need the chart of someone who has died since."""
    if closed.withheld or not is_screening_before(session, as_of):
        close_chart(session, copy, closed, today=as_of)
        screenings.drop(session, copy.key)


def _follow_merges(
    session: Session, source: str, rows: Mapping[str, PatientRow], seen: Collection[str], today: date
) -> set[int]:
    """A record is not retired in favour of one that has never been read."""
    keys = [row.key for row in rows.values()]
    proven = set(session.scalars(select(MergeRow.survivor_key).where(MergeRow.survivor_key.in_(keys))))
    merged = merged_ids_around(session, source, rows)
    wanted = {
        rows[id].key: rows[survivor].key
        for id, (survivor, *_) in merged.items()
        if id != survivor and {id, survivor} <= rows.keys() and (survivor in seen or rows[survivor].key in proven)
    }
    return regroup(session, keys, wanted, today)


def _ends(links: Iterable[Link]) -> set[str]:
    return {end for link in links for end in (link.patient, link.other)}
