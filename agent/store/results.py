"""A pair's latest result, as the machine found it and as staff corrected it."""

from collections.abc import Mapping, Sequence
from enum import StrEnum

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store import outbox
from agent.store.blobs import digest, pack, unpack
from agent.store.pairs import PairRows, lock_pairs
from agent.store.studies import StudyVersion
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import CorrectionRow, DecisionRow, ResultRow, StaffStatus, Stored
from model.judges.outcome import Correction, corrected
from model.screening import Basis, Judgment, Outcome, Screening, Verdict

LISTED = [outcome for outcome in Outcome if outcome.listed]
GOING_AHEAD = (StaffStatus.SCREENING, StaffStatus.ELIGIBLE, StaffStatus.ENROLLED)
# Those whom staff may act on, so whose refusals must be kept up with
SHOWN = ResultRow.outcome.in_(LISTED) | (DecisionRow.status.is_not(None) & (ResultRow.outcome != Outcome.SUPPRESSED))


class Mark(StrEnum):
    """One criterion in a result's strip."""

    SATISFIED = "+"  # by a record or a reviewer
    SILENT = "o"  # satisfied because the chart says nothing
    SUGGESTED = "~"  # a model takes it to be satisfied
    DOUBTED = "!"  # a model, or silence, goes against the patient
    TO_VERIFY = "v"  # a quote would rule the patient out, and the second reader doubts it
    UNKNOWN = "?"
    FOR_PERSON = "p"
    ASIDE = "a"  # of an arm other than the one that the patient comes nearest to
    BLOCKING = "x"

    @classmethod
    def of(cls, judgment: Judgment) -> "Mark":
        if judgment.is_aside:
            return cls.ASIDE
        if judgment.verdict == Verdict.UNKNOWN:
            if judgment.verify:
                return cls.TO_VERIFY
            return cls.FOR_PERSON if judgment.for_person else cls.UNKNOWN
        if not judgment.favourable:
            return cls.BLOCKING if judgment.rules_out else cls.DOUBTED
        return {Basis.NO_RECORD: cls.SILENT, Basis.MODEL: cls.SUGGESTED}.get(judgment.basis, cls.SATISFIED)


def worklist(study_id: str) -> Select[ResultRow, PatientRow, DecisionRow]:
    """A study's results, best first, with each patient and any decision (else None). Filter and page it further."""
    return all_lines().where(ResultRow.study_id == study_id).order_by(ResultRow.score.desc(), PatientRow.fhir_id)


def worklists() -> Select[int]:
    """The patient's key in every result of every study, to filter by the result, the patient and the decision."""
    return all_lines().with_only_columns(PatientRow.key)


def all_lines() -> Select[ResultRow, PatientRow, DecisionRow]:
    same_pair = (DecisionRow.study_id == ResultRow.study_id) & (DecisionRow.patient_key == ResultRow.patient_key)
    lines = select(ResultRow, PatientRow, DecisionRow).select_from(ResultRow)
    return lines.join(PatientRow, PatientRow.key == ResultRow.patient_key).outerjoin(DecisionRow, same_pair)


def count_listed(session: Session) -> dict[str, int]:
    """By study id."""
    query = select(ResultRow.study_id, func.count()).where(ResultRow.outcome.in_(LISTED)).group_by(ResultRow.study_id)
    return dict(session.execute(query).all())


def machine_screening(row: Stored) -> Screening | None:
    return unpack(row.content, Screening) if row.content else None


def reviewed_screening(session: Session, row: ResultRow) -> Screening | None:
    """With staff's corrections. None if only the row's columns were kept."""
    screening = machine_screening(row)
    return screening and with_corrections(screening, corrections_of(session, row.study_id, row.patient_key))


def criterion_key(judgment: Judgment) -> str:
    """Names a criterion across a study's versions, in which it may move."""
    return digest((judgment.section, judgment.text))


def corrections_of(session: Session, study_id: str, patient_key: int) -> dict[str, CorrectionRow]:
    query = select(CorrectionRow).filter_by(study_id=study_id, patient_key=patient_key)
    return {row.criterion: row for row in session.scalars(query)}


def with_corrections(screening: Screening, corrections: Mapping[str, CorrectionRow]) -> Screening:
    by_index = {
        index: Correction(row.verdict, row.explanation)
        for index, judgment in enumerate(screening.criteria if corrections else ())
        if (row := corrections.get(criterion_key(judgment)))
    }
    return corrected(screening, by_index) if by_index else screening


def worth_keeping(screening: Screening) -> bool:
    """Most pairs are not, or the store would grow with patients times studies."""
    is_near = screening.relevant or screening.lacks_one
    return screening.outcome.listed or (is_near and screening.outcome != Outcome.SUPPRESSED)


def save_result(
    session: Session,
    patient: PatientRow,
    version: StudyVersion,
    screening: Screening,
    *,
    screener: str,
    stored: PairRows | None = None,
) -> ResultRow:
    """Replaces the machine's side of a pair. A decision is flagged if this goes against it, and is never changed."""
    stored = stored or lock_pairs(session, [patient.key])[patient.key][version.study.id]
    row, decision = stored.result, stored.decision
    corrections = corrections_of(session, version.study.id, patient.key) if decision else {}
    was_listed = bool(row and row.outcome.listed)
    row = row or ResultRow(study_id=version.study.id, patient_key=patient.key)

    row.study_version, row.chart_digest, row.screener = version.number, patient.chart_digest, screener
    row.machine_outcome, row.as_of, row.changes_on = screening.outcome, screening.as_of, screening.changes_on
    row.screened_at = clock.now()
    show(row, with_corrections(screening, corrections))
    is_near = row.outcome.listed or (row.blocking <= 1 and (screening.criteria or not row.lacks_one))
    row.content = pack(screening) if is_near or decision or row.first_listed_at or stored.outbox else None
    row.answered_by = ""
    if not row.outcome.listed:
        row.answers = None
    session.add(row)

    if decision:
        decision.add_flags(_against_status(decision, row, was_listed))
        decision.add_flags(_against_corrections(screening.criteria, corrections))
    if row.first_listed_at or decision or stored.outbox:
        outbox.mark_locked(session, row, stored.outbox, at_once=row.outcome == Outcome.SUPPRESSED)
    return row


def show(row: ResultRow, screening: Screening) -> None:
    """Fills the columns that a worklist reads."""
    marks = [Mark.of(judgment) for judgment in screening.criteria]
    row.outcome, row.score, row.summary = screening.outcome, screening.score, screening.summary
    row.eligible_on, row.strip = screening.eligible_on, "".join(marks)
    row.arms = "\n".join(arm.name for arm in screening.arms if arm.fits and arm.is_open and screening.relevant)
    row.lacks_one = screening.lacks_one and screening.outcome == Outcome.NOT_RELEVANT
    row.met = marks.count(Mark.SATISFIED) + marks.count(Mark.SILENT)
    row.blocking = marks.count(Mark.BLOCKING)
    row.open = len(marks) - row.met - row.blocking - marks.count(Mark.ASIDE)
    if row.outcome.listed:
        row.first_listed_at = row.first_listed_at or clock.now()


def contrary_resources(judgment: Judgment, verdict: Verdict) -> set[str]:
    """The records on which the machine disagrees with a corrected verdict."""
    disagrees = judgment.basis == Basis.RECORD and judgment.verdict not in (verdict, Verdict.UNKNOWN)
    return {evidence.resource for evidence in judgment.evidence} if disagrees else set()


def _against_status(decision: DecisionRow, row: ResultRow, was_listed: bool) -> list[str]:
    if decision.status in GOING_AHEAD and was_listed and not row.outcome.listed:
        return [f"No longer listed. {row.summary}"]
    if decision.status == StaffStatus.INELIGIBLE and row.outcome.listed and not was_listed:
        return [f"Listed again. {row.summary}"]
    return []


def _against_corrections(criteria: Sequence[Judgment], corrections: Mapping[str, CorrectionRow]) -> list[str]:
    flags = []
    for judgment in criteria if corrections else ():
        if correction := corrections.get(criterion_key(judgment)):
            seen = set(correction.seen.splitlines())
            if new := contrary_resources(judgment, correction.verdict) - seen:
                correction.seen = "\n".join(sorted(seen | new))
                flags.append(f"A new record goes against a corrected criterion: {' '.join(judgment.text.split())}")
    return flags
