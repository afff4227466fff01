"""Makes merged records one patient, and two again if the merge is undone.

Every table with a `patient_key` takes part, so a new one needs nothing here. What people entered moves to the
survivor. What a run derives from a chart is dropped, and made again.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import msgspec
from sqlalchemy import ColumnElement, Table, and_, delete, insert, select, update
from sqlalchemy.orm import Session

from agent.store import outbox
from agent.store.base import Base
from agent.store.blobs import digest, pack, unpack
from agent.store.pairs import lock_pairs
from agent.store.patients import drop_chart, load_chart, load_patients, save_chart
from agent.store.rescreen import add_unscreened
from agent.store.results import machine_screening
from agent.store.tables.patients import ChartRow, PassedOverRow, PatientRow
from agent.store.tables.people import MergeRow
from agent.store.tables.readings import IndexRow, NoteReadingsRow, RememberedRow
from agent.store.tables.results import DecisionRow, OutboxRow, ResultRow, StaffStatus
from agent.store.tables.runs import ExportedRow, MemberRow

Values = dict[str, Any]

_OF_THE_CHART = (ChartRow, IndexRow, NoteReadingsRow, RememberedRow)
_NOT_MOVED = {each.__tablename__ for each in (*_OF_THE_CHART, PassedOverRow, MemberRow, ExportedRow)}
_ALWAYS_RESTORED = {ResultRow.__tablename__, OutboxRow.__tablename__}  # the machine's, whatever it did meanwhile
_WEIGHTS = {None: 0, StaffStatus.DECLINED: 2, StaffStatus.ENROLLED: 3}  # any other status weighs 1
_UNMERGED = (
    "The EHR has undone a merge of this record with another. Check that the status and contacts are this patient's."
)


@dataclass(frozen=True, slots=True)
class _Move:
    table: str
    own: Values  # the retired record's row as it was
    rival: Values | None = None  # the survivor's row with the same key, as it was
    kept: str = ""  # a digest of the row that the survivor had afterwards


def regroup(session: Session, keys: Collection[int], wanted: Mapping[int, int], today: date) -> set[int]:
    """Makes the merges among these patients those `wanted`, from retired to survivor. Returns whom it changed."""
    among = MergeRow.retired_key.in_(keys) | MergeRow.survivor_key.in_(keys)
    merges = session.scalars(select(MergeRow).where(among).order_by(MergeRow.key.desc())).all()
    wrong = {each.survivor_key for each in merges if wanted.get(each.retired_key) != each.survivor_key}
    undone = [each for each in merges if each.survivor_key in wrong]  # all of a survivor's, the latest first
    made = {retired: wanted[retired] for retired in wanted.keys() - {m.retired_key for m in merges if m not in undone}}
    changed = {*made, *made.values(), *wrong, *(each.retired_key for each in undone)}
    if not changed:
        return changed
    patients = {row.key: row for row in load_patients(session, changed, lock=True)}
    for each in undone:
        apart = wanted.get(each.retired_key, each.retired_key) != wanted.get(each.survivor_key, each.survivor_key)
        _unmerge(session, each, flag=apart)
        drop_chart(session, patients[each.survivor_key])  # it holds another's records
    for retired, survivor in sorted(made.items()):
        _merge(session, patients[retired], patients[survivor], today)
    parted = {*wrong, *(each.retired_key for each in undone)}
    for patient in patients.values():
        patient.checked_at, patient.watermark, patient.read_from = None, None, ""
        _bring_up_to_date(session, patient, today, parted=patient.key in parted)
    return changed


def drop_earlier_results(session: Session, survivor_key: int) -> None:
    """Those kept for an unmerge quote the chart, so they go when it does."""
    for merge in session.scalars(select(MergeRow).filter_by(survivor_key=survivor_key)):
        merge.moves = pack([move for move in unpack(merge.moves, list[_Move]) if move.table != ResultRow.__tablename__])


def _merge(session: Session, retired: PatientRow, survivor: PatientRow, today: date) -> None:
    if not survivor.chart_digest and (chart := load_chart(session, retired.key)):  # the last good one, until it is read
        save_chart(session, survivor, replace(chart, patient=replace(chart.patient, id=survivor.fhir_id)), today=today)
    drop_chart(session, retired)
    for row in session.scalars(select(OutboxRow).filter_by(patient_key=retired.key)):
        row.made_for = row.made_for or retired.fhir_id
    prevailing, flags = _compare_decisions(session, retired.key, survivor.key)
    session.flush()
    moves = []
    for table in _tables():
        for own in _rows(session, table, table.c.patient_key == retired.key):
            moved = own | {"patient_key": survivor.key}
            if not _keyed_by_patient(table):
                session.execute(update(table).where(_same(table, own)).values(patient_key=survivor.key))
                moves.append(
                    _Move(str(table.name), {str(column.name): own[column.name] for column in table.primary_key})
                )
                continue
            rival = next(iter(_rows(session, table, _same(table, moved))), None)
            kept = rival if rival and own.get("study_id") not in prevailing.get(table.name, ()) else moved
            session.execute(delete(table).where(_same(table, own) | _same(table, moved)))
            session.execute(insert(table).values(kept))
            moves.append(_Move(str(table.name), own, rival, _substance(kept)))
    session.add(MergeRow(retired_key=retired.key, survivor_key=survivor.key, moves=pack(moves)))
    _reread(session)
    for study_id, flag in flags.items():
        session.get_one(DecisionRow, (study_id, survivor.key)).add_flags([flag])


def _compare_decisions(session: Session, retired: int, survivor: int) -> tuple[dict[str, set[str]], dict[str, str]]:
    """By table, the studies in which the retired record's row prevails; and by study, what staff must be told.

    An enrolment prevails, then a patient's no, then the later status. The subject goes with the status.
    """

    def weight(decision: DecisionRow | None) -> tuple[int, float]:
        if decision is None:
            return -1, 0
        return _WEIGHTS.get(decision.status, 1), decision.updated_at.timestamp() if decision.updated_at else 0

    studies, flags = set(), {}
    for own in session.scalars(select(DecisionRow).filter_by(patient_key=retired)).all():
        rival = session.get(DecisionRow, (own.study_id, survivor))
        if weight(own) > weight(rival):
            studies.add(own.study_id)
        if rival and own.status and rival.status and own.status != rival.status:
            lost = rival if own.study_id in studies else own
            flags[own.study_id] = f"Merged with another record of this patient, whose status was {lost.status}."
    published = select(OutboxRow.study_id).where(OutboxRow.reference != "")
    own_subjects, rivals = ({*session.scalars(published.filter_by(patient_key=key))} for key in (retired, survivor))
    subjects = (studies & own_subjects) | (own_subjects - rivals)
    return {DecisionRow.__tablename__: studies, OutboxRow.__tablename__: subjects}, flags


def _unmerge(session: Session, merge: MergeRow, *, flag: bool) -> None:
    """Each record gets back what it brought. What was changed or added meanwhile stays with the survivor."""
    session.flush()
    retired, survivor = merge.retired_key, merge.survivor_key
    for move in unpack(merge.moves, list[_Move]):
        table = Base.metadata.tables[move.table]
        own = _typed(table, move.own)
        if not _keyed_by_patient(table):
            still_there = _same(table, own) & (table.c.patient_key == survivor)
            session.execute(update(table).where(still_there).values(patient_key=retired))
            continue
        current = next(iter(_rows(session, table, _at(table, own, survivor))), None)
        if move.table in _ALWAYS_RESTORED or (current and _substance(current) == move.kept):
            session.execute(delete(table).where(_at(table, own, survivor)))
            if move.rival:
                session.execute(insert(table).values(_typed(table, move.rival)))
        session.execute(delete(table).where(_same(table, own)))
        session.execute(insert(table).values(own))
    session.delete(merge)
    _reread(session)
    for decision in session.scalars(select(DecisionRow).where(DecisionRow.patient_key.in_([retired, survivor]))):
        if flag and decision.status:
            decision.add_flags([_UNMERGED])


def _bring_up_to_date(session: Session, patient: PatientRow, today: date, *, parted: bool) -> None:
    """Each result names the patient who has it now, and the write server is told again who is who."""
    session.execute(delete(PassedOverRow).filter_by(patient_key=patient.key))
    retired = select(PatientRow.fhir_id).join(MergeRow, MergeRow.retired_key == PatientRow.key)
    former_ids = set(session.scalars(retired.where(MergeRow.survivor_key == patient.key)))
    for study_id, rows in lock_pairs(session, [patient.key])[patient.key].items():
        if rows.outbox and rows.outbox.made_for not in {"", *former_ids}:
            rows.outbox.made_for = rows.outbox.reference = ""
        if rows.decision:
            rows.decision.version += 1  # a page that was open may show another patient now
        result = rows.result = rows.result or add_unscreened(session, patient, study_id, today)
        result.chart_digest = ""
        if (screening := machine_screening(result)) and screening.patient != patient.fhir_id:
            result.content = pack(replace(screening, patient=patient.fhir_id))
        if rows.followed:
            row = outbox.mark(session, result, at_once=True)
            row.status_changed = bool(row.status_changed or parted)


def _tables() -> list[Table]:
    return [table for table in Base.metadata.sorted_tables if "patient_key" in table.c and table.name not in _NOT_MOVED]


def _keyed_by_patient(table: Table) -> bool:
    return table.c.patient_key.primary_key


def _rows(session: Session, table: Table, where: ColumnElement[bool]) -> list[Values]:
    rows = session.execute(select(table).where(where)).mappings()
    return [{str(name): value for name, value in row.items()} for row in rows]  # msgspec takes no subclass of str


def _same(table: Table, values: Values) -> ColumnElement[bool]:
    return and_(*(column == values[column.name] for column in table.primary_key))


def _at(table: Table, values: Values, patient_key: int) -> ColumnElement[bool]:
    return _same(table, values | {"patient_key": patient_key})


def _substance(values: Values) -> str:
    """A flag or an edit count is not a change that a person made."""
    return digest({name: value for name, value in values.items() if name not in ("flag", "version")})


def _typed(table: Table, values: Values) -> Values:
    """A row as it comes back from a blob, in which dates and enums are text."""
    return {
        name: None if value is None else msgspec.convert(value, table.c[name].type.python_type)
        for name, value in values.items()
        if name in table.c
    }


def _reread(session: Session) -> None:
    """Rows were moved behind the back of the objects that the session holds."""
    session.flush()
    for held in [each for each in session if isinstance(each, ResultRow | DecisionRow | OutboxRow)]:
        session.expunge(held)
