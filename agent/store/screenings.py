"""Results that are on no worklist, kept so that the next one-off screen redoes only what is due.

As for a worklist, most pairs take one bit, which stands for the outcome that is usual for that patient.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Row, bindparam, delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store import passed_over
from agent.store.answers import Kept
from agent.store.blobs import digest, pack, unpack
from agent.store.database import insert
from agent.store.passed_over import Conditions, Due, Screened, outdated
from agent.store.studies import StudyVersion
from agent.store.tables.patients import PassedOverRow, PatientRow
from agent.store.tables.results import ScreeningRow, WordingRow
from agent.store.tables.runs import Cause
from model.screening import Detail, Outcome, Screening
from model.study import Study

Wanted = Mapping[PatientRow, Sequence[StudyVersion]]

_MADE_FROM = ("patient_key", "wording", "in_full", "outcome", "chart_digest", "screener", "as_of", "changes_on")


@dataclass(frozen=True, slots=True)
class Depth:
    in_full: bool = False  # judge every criterion, even if the patient is not relevant
    everything: bool = False  # report every pair whole. Otherwise a pair that is not listed is its outcome alone.

    @property
    def detail(self) -> Detail:
        return Detail.EVERYONE if self.in_full else Detail.RELEVANT if self.everything else Detail.LISTED


def versions_of(session: Session, studies: Sequence[Study]) -> list[StudyVersion]:
    digests = [digest(study) for study in studies]
    keys = dict(session.execute(select(WordingRow.digest, WordingRow.key)).all())
    if new := [{"digest": each} for each in sorted(set(digests) - set(keys))]:
        session.execute(insert(session, WordingRow).on_conflict_do_nothing(), new)
        keys = dict(session.execute(select(WordingRow.digest, WordingRow.key)).all())
    return [StudyVersion(keys[each], 1, study) for each, study in zip(digests, studies, strict=True)]


def due(session: Session, wanted: Wanted, now: Conditions, depth: Depth) -> Due:
    rows, bit_rows = _holding(session, wanted, now, depth), passed_over.load(session, [each.key for each in wanted])
    pairs: Due = {}
    for patient, versions in wanted.items():
        key = patient.key
        passed = 0 if depth.everything else passed_over.bits(bit_rows.get(key), patient, now)
        pairs[key] = [(v, Cause.FIRST) for v in versions if not (passed >> v.key & 1 or (key, v.key) in rows)]
    return pairs


def record(session: Session, screened: Mapping[PatientRow, Sequence[Screened]], now: Conditions, depth: Depth) -> None:
    """It writes in bulk. A row that is replaced keeps its language model's answers, as a worklist's does."""
    keys, rows, gone = [patient.key for patient in screened], [], []
    bit_rows, made = passed_over.load(session, keys), {"screener": now.screener, "screened_at": clock.now()}
    columns = select(*(getattr(ScreeningRow, name) for name in _MADE_FROM)).where(ScreeningRow.patient_key.in_(keys))
    earlier: dict[int, list[Row[Any]]] = {key: [] for key in keys}
    for row in session.execute(columns):
        earlier[row.patient_key].append(row)

    for patient, pairs in screened.items():
        usual = _usual(bit_rows.get(patient.key), patient, pairs, now)
        passed = [] if depth.everything else [pair for pair in pairs if pair.screening.outcome == usual.outcome]
        kept = [pair for pair in pairs if depth.everything or pair.screening.outcome != usual.outcome]
        bit_row = passed_over.note(session, bit_rows.get(patient.key), patient, now, passed=passed, kept=kept)
        bit_row.usual = pack(usual)
        rows += [_values(patient, pair, depth) | made for pair in kept]
        redone, staying = ({pair.version.key for pair in each} for each in (pairs, kept))
        for row in earlier[patient.key]:
            is_spent = row.wording in redone or outdated(row, patient, now) in (Cause.CHART, Cause.MODELS)
            if is_spent and row.wording not in staying:
                gone.append({"key": patient.key, "number": row.wording})
    if gone:
        same_pair = (ScreeningRow.patient_key == bindparam("key")) & (ScreeningRow.wording == bindparam("number"))
        session.connection().execute(delete(ScreeningRow).where(same_pair), gone)
    if rows:
        statement = insert(session, ScreeningRow)
        latest = {name: statement.excluded[name] for name in rows[0]}
        statement = statement.on_conflict_do_update(index_elements=["patient_key", "wording"], set_=latest)
        session.connection().execute(statement, rows)


def recall(
    session: Session, wanted: Wanted, now: Conditions, depth: Depth, *, answered_by: str
) -> dict[int, dict[str, Screening]]:
    """The results that hold, by patient key and study id. Only the answers of this language model count."""
    rows = _holding(session, wanted, now, depth, ScreeningRow.content, ScreeningRow.answered_by)
    bit_rows = passed_over.load(session, [patient.key for patient in wanted])
    found: dict[int, dict[str, Screening]] = {}
    for patient, versions in wanted.items():
        own = found[patient.key] = {}
        bit_row = bit_rows.get(patient.key)
        if not (bit_row and bit_row.usual and bit_row.chart_digest == patient.chart_digest):
            continue
        usual = unpack(bit_row.usual, Screening)
        passed = 0 if depth.everything else passed_over.bits(bit_row, patient, now)
        for version in versions:
            id, row = version.study.id, rows.get((patient.key, version.key))
            if row and (depth.everything or row.outcome.listed):
                own[id] = replace(_whole(session, row, answered_by), as_of=now.as_of)
            elif row or passed >> version.key & 1:
                outcome = row.outcome if row else usual.outcome
                own[id] = Screening(usual.patient, id, now.as_of, outcome, 0.0, gaps=usual.gaps)
    return found


def drop(session: Session, patient_key: int) -> None:
    for table in (ScreeningRow, PassedOverRow):
        session.execute(delete(table).filter_by(patient_key=patient_key))


def _holding(
    session: Session, wanted: Wanted, now: Conditions, depth: Depth, *more: Any
) -> dict[tuple[int, int], Row[Any]]:
    """By patient key and wording."""
    patients = {patient.key: patient for patient in wanted}
    wordings = {version.key for versions in wanted.values() for version in versions}
    query = select(*(getattr(ScreeningRow, name) for name in _MADE_FROM), *more).filter_by(in_full=depth.in_full)
    query = query.where(ScreeningRow.patient_key.in_(patients), ScreeningRow.wording.in_(wordings))
    if depth.everything:
        query = query.where(ScreeningRow.content.is_not(None))
    rows = session.execute(query)
    return {(row.patient_key, row.wording): row for row in rows if not outdated(row, patients[row.patient_key], now)}


def _usual(row: PassedOverRow | None, patient: PatientRow, pairs: Sequence[Screened], now: Conditions) -> Screening:
    if row and row.usual and passed_over.bits(row, patient, now):
        return unpack(row.usual, Screening)
    outcomes = Counter(pair.screening.outcome for pair in pairs)
    unlisted = (outcome for outcome, _ in outcomes.most_common() if not outcome.listed)
    first = pairs[0].screening
    return Screening(first.patient, "", now.as_of, next(unlisted, Outcome.NOT_RELEVANT), 0.0, gaps=first.gaps)


def _values(patient: PatientRow, pair: Screened, depth: Depth) -> dict[str, object]:
    screening = pair.screening
    return {
        "patient_key": patient.key,
        "wording": pair.version.key,
        "in_full": depth.in_full,
        "outcome": screening.outcome,
        "score": screening.score,
        "chart_digest": patient.chart_digest,
        "as_of": screening.as_of,
        "changes_on": screening.changes_on,
        "content": pack(screening) if depth.everything or screening.outcome.listed else None,
        "answered_by": "",
    }


def _whole(session: Session, row: Row[Any], answered_by: str) -> Screening:
    if row.answered_by not in ("", answered_by):
        own = select(ScreeningRow.answers).filter_by(patient_key=row.patient_key, wording=row.wording)
        if answers := session.scalar(own):
            return unpack(answers, Kept).screening
    return unpack(row.content, Screening)
