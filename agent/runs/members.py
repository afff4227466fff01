"""Who is in a run."""

from collections.abc import Collection, Iterable
from datetime import timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session, aliased

from agent import clock
from agent.runs.jobs import Work, add_job, batches, count
from agent.runs.site import Run
from agent.store import rescreen
from agent.store.database import insert
from agent.store.history import studies_of
from agent.store.patients import IS_COPY, drop_chart, load_patients, show_nobody, survivors
from agent.store.results import GOING_AHEAD, LISTED
from agent.store.tables.patients import PassedOverRow, PatientRow
from agent.store.tables.people import LinkRow
from agent.store.tables.results import DecisionRow, ResultRow
from agent.store.tables.runs import SCHEDULE, MemberRow, RunRow, RunState, Step
from agent.store.tables.studies import StudyRow

LIST_BATCH = 200  # looking up an MRN, or a patient's visits, takes a request


def add_members(session: Session, run: Run, keys: Iterable[int]) -> None:
    if rows := [{"run_id": run.id, "patient_key": key} for key in sorted(keys)]:
        session.execute(insert(session, MemberRow).on_conflict_do_nothing(), rows)


def add_or_narrow(session: Session, run: Run, keys: Iterable[int]) -> None:
    if not run.cohort.is_narrowed:
        add_members(session, run, keys)
        return
    for batch in batches(list(keys), LIST_BATCH):
        add_job(session, Step.LIST, run.id, Work(batch))


def reuse_members(session: Session, run: Run, hours: float) -> bool:
    """A study's first run, if a person is waiting for it, takes the cohort and the charts that a recent run read."""
    row = session.get_one(RunRow, run.id)
    has_run = select(StudyRow.id).where(StudyRow.id.in_(studies_of(session, run.id)))
    if row.trigger == SCHEDULE or session.scalar(has_run.where(StudyRow.last_good_run_at.is_not(None)).limit(1)):
        return False
    recent = select(func.max(RunRow.id)).filter_by(
        cohort=row.cohort, cohort_version=row.cohort_version, as_of=row.as_of
    )
    recent = recent.where(RunRow.ended_at.is_not(None), RunRow.started_at > clock.now() - timedelta(hours=hours))
    earlier = session.scalar(recent.filter_by(charts_of_run=None))
    keys = session.scalars(select(MemberRow.patient_key).filter_by(run_id=earlier)).all()
    add_members(session, run, keys)
    row.charts_of_run = earlier if keys else None
    return bool(keys)


def clear_members(session: Session, run: RunRow) -> None:
    """Only a cohort's latest good reading is kept."""
    spent = select(RunRow.id).filter_by(id=run.id)
    if run.state != RunState.FAILED and not run.charts_of_run:
        spent = select(RunRow.id).filter_by(cohort=run.cohort).where(RunRow.id < run.id, RunRow.ended_at.is_not(None))
    session.execute(delete(MemberRow).where(MemberRow.run_id.in_(spent)))


def add_those_taken_up(session: Session, run: Run) -> list[int]:
    """Staff's patients are screened though they leave the cohort. Returns one key for each person in the run."""
    members = set(session.scalars(select(MemberRow.patient_key).filter_by(run_id=run.id)))
    own = select(PatientRow.key).filter_by(source=run.source)
    taken_up = own.join(DecisionRow).where(DecisionRow.study_id.in_(studies_of(session, run.id)))
    more = set(session.scalars(taken_up.where(DecisionRow.status.in_(GOING_AHEAD))))
    people = set(survivors(session, members | more | _merging(session, run, members)).values())
    add_members(session, run, people - members)
    return sorted(people)


def members_in_order(session: Session, run: Run) -> list[int]:
    """A one-off screen's: in the order of the ids that it was given, or else of their own."""
    members = select(PatientRow.fhir_id, PatientRow.key).join(MemberRow).where(MemberRow.run_id == run.id)
    keys = dict(session.execute(members).all())
    return [keys[id] for id in run.cohort.ids or sorted(keys) if id in keys]


def note_done(session: Session, run: Run, keys: Collection[int]) -> None:
    if run.request and keys:
        theirs = update(MemberRow).filter_by(run_id=run.id).where(MemberRow.patient_key.in_(keys))
        session.execute(theirs.values(is_done=True))


def drop_leavers(session: Session, run: Run) -> None:
    # PostgreSQL answers NOT IN by scanning, once the members no longer fit in its working memory.
    is_member = select(MemberRow).filter_by(run_id=run.id, patient_key=ResultRow.patient_key).exists()
    left = select(ResultRow).where(ResultRow.study_id.in_(studies_of(session, run.id)), ~is_member)
    for result in session.scalars(left.where(ResultRow.screener != "").order_by(ResultRow.patient_key)).all():
        for patient in load_patients(session, [result.patient_key], lock=True):
            rescreen.drop_leaver(session, run.id, patient, result.study_id)


def fetch_again(session: Session, run_id: int | None, keys: Collection[int]) -> None:
    """Those of the run's members whose records were found to be others than those just read."""
    members = select(MemberRow.patient_key).filter_by(run_id=run_id).where(MemberRow.patient_key.in_(keys))
    if run_id and keys and (again := tuple(sorted(session.scalars(members)))):
        add_job(session, Step.FETCH, run_id, Work(again))
        count(session, run_id, patients=len(again))


def drop_charts_outside_cohorts(session: Session) -> None:
    """Who they were stays only beside a result."""
    in_use = RunRow.cohort.in_(select(StudyRow.cohort)) | RunRow.ended_at.is_(None)
    is_member = select(MemberRow).join(RunRow).where(in_use, MemberRow.patient_key == PatientRow.key).exists()
    has_result = select(ResultRow).filter_by(patient_key=PatientRow.key).exists()
    is_listed = select(ResultRow).filter_by(patient_key=PatientRow.key).where(ResultRow.outcome.in_(LISTED)).exists()
    holds_records = (PatientRow.chart_digest != "") & ~PatientRow.withheld & ~PatientRow.deceased & ~IS_COPY
    left = select(PatientRow, has_result).where(holds_records, ~is_member, ~is_listed).order_by(PatientRow.key)
    for patient, is_named in session.execute(
        left.with_for_update(of=PatientRow, key_share=True, skip_locked=True)
    ).all():
        drop_chart(session, patient)
        session.execute(delete(PassedOverRow).filter_by(patient_key=patient.key))
        if not is_named:
            show_nobody(patient)


def warn(session: Session, run_id: int | None, warnings: Iterable[str]) -> None:
    if run_id:
        row = session.get_one(RunRow, run_id, with_for_update={"key_share": True})
        row.warnings = "\n".join([*row.warnings.splitlines(), *warnings])


def _merging(session: Session, run: Run, members: Collection[int]) -> set[int]:
    """Those whose record has just been merged into a member's. They have not left the cohort."""
    retired, survivor = aliased(PatientRow), aliased(PatientRow)
    merging = set()
    for type, old, new in (
        ("replaced-by", LinkRow.patient, LinkRow.other),
        ("replaces", LinkRow.other, LinkRow.patient),
    ):
        pairs = select(retired.key, survivor.key).select_from(LinkRow)
        pairs = pairs.where(LinkRow.source == run.source, LinkRow.type == type)
        pairs = pairs.join(retired, (retired.source == LinkRow.source) & (retired.fhir_id == old))
        pairs = pairs.join(survivor, (survivor.source == LinkRow.source) & (survivor.fhir_id == new))
        merging |= {key for key, other in session.execute(pairs) if other in members}
    return merging
