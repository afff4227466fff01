"""Looks at what screening did to one study's list before any of it is published."""

from sqlalchemy import bindparam, func, select, update
from sqlalchemy.orm import undefer

from agent.runs.jobs import Job, add_job, finishing
from agent.runs.read import withdraw_answers
from agent.runs.site import Site
from agent.settings import RunSettings
from agent.store import outbox
from agent.store.cohorts import load_cohort
from agent.store.results import LISTED, machine_screening
from agent.store.studies import find_study
from agent.store.tables.results import Delivery, OutboxRow, ResultRow
from agent.store.tables.runs import Step
from model.learned.phrase_ranker.score import matching_scores


def review(site: Site, job: Job) -> None:
    assert job.study_id
    withdraw_answers(site, job.study_id)
    _rank_by_phrases(site, job.study_id)
    with finishing(site.store, job) as session:
        study = find_study(session, job.study_id, lock=True)
        changes = outbox.waiting(session, study.id)
        gone = [result for row, result in changes if row.listed and not result.outcome.listed]
        # People leave a cohort of coming appointments or present stays every day. No screener made their result.
        left = sum(not result.screener for result in gone) if load_cohort(session, study.cohort)[1].is_rolling else 0
        # It counts against the list as last let through, so neither a second run nor a later one gets round it.
        listed = session.scalar(select(func.count()).select_from(OutboxRow).filter_by(study_id=study.id, listed=True))
        study.held = reason_to_hold(len(gone) - left, (listed or 0) - left, site.settings.runs)
        if not study.held:
            for row, result in changes:
                outbox.let_through(row, result)
        add_job(session, Step.PUBLISH, job.run_id, study_id=study.id)  # opt-outs and staff's edits go even when held


def reason_to_hold(vanished: int, listed: int, settings: RunSettings) -> str:
    if vanished < max(settings.hold_count, settings.hold_share * listed):
        return ""
    return f"{vanished} of {listed} listed patients vanished at once."


def _rank_by_phrases(site: Site, study_id: str) -> None:
    """The score M compares patients with each other, so it can be worked out only now."""
    listed = select(ResultRow).filter_by(study_id=study_id).where(ResultRow.outcome.in_(LISTED))
    with site.store.reading() as session:
        if not session.scalar(select(OutboxRow).filter_by(study_id=study_id, delivery=Delivery.WAITING).limit(1)):
            return
        rows = session.scalars(listed.options(undefer(ResultRow.content)).order_by(ResultRow.patient_key))
        current = find_study(session, study_id).version
        screenings = {r.patient_key: s for r in rows if r.study_version == current and (s := machine_screening(r))}
    scores = zip(screenings, matching_scores(list(screenings.values())), strict=True)
    values = [{"key": key, "matching_score": score} for key, score in scores]
    if values:
        with site.store.writing() as session:
            same_pair = (ResultRow.study_id == study_id) & (ResultRow.patient_key == bindparam("key"))
            session.connection().execute(update(ResultRow).where(same_pair), values)
