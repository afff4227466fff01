"""The publish step: brings the FHIR server and a study's worklist into agreement."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from http import HTTPStatus

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agent import clock
from agent.operating.logs import describe
from agent.runs import publish_lock
from agent.runs.check import DAILY, honour_opt_outs
from agent.runs.jobs import ClaimLostError, Job, PostponedError, Work, add_job, finishing, holding, time_slice
from agent.runs.reconcile import digest_of, reconcile
from agent.runs.site import Site
from agent.runs.statuses import status_to_write
from agent.store.cohorts import load_cohort
from agent.store.history import dead_letters
from agent.store.publishing import note_failure, note_success
from agent.store.results import reviewed_screening
from agent.store.sources import source_of
from agent.store.studies import find_study, study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import DecisionRow, Delivery, OutboxRow, ResultRow
from agent.store.tables.runs import RunRow, Step
from agent.store.tables.studies import State
from fhir_adapters.server.errors import RequestRefused, RetryLater, ServerFailed, ServerUnavailable
from fhir_adapters.writeback.publisher import Publisher
from fhir_adapters.writeback.statuses import StudyStatus
from fhir_adapters.writeback.subjects import News, Published
from model.errors import TrialsieveError
from model.screening import Outcome, Screening
from model.study import Study

_FAILURES_IN_A_ROW = 10  # after which the fault is the server's, and not the subjects'


@dataclass(slots=True)
class _Slice:
    """One job's share of the work."""

    site: Site
    job: Job
    study: Study
    since: datetime  # nobody comes onto the server whose refusals were last checked before this
    unchecked: list[int] = field(default_factory=list)
    outcomes: list[TrialsieveError | None] = field(default_factory=list)  # of each subject that was tried
    cut_short: bool = False


def publish(site: Site, job: Job) -> None:
    """With nowhere to write, the outbox is left as it is, for the day when there is somewhere."""
    assert job.study_id
    if not site.settings.write.url:
        with finishing(site.store, job) as session:
            note_success(session, job.study_id)
        return
    with site.store.reading() as session:
        work = _Slice(site, job, study_version(session, job.study_id).study, _checked_since(session, job))
        keys = session.scalars(select(OutboxRow.patient_key).filter_by(study_id=job.study_id)).all()
    try:
        privacy = site.privacy(site.today())  # raises if the opt-out list cannot be read
        honour_opt_outs(site, privacy, run_id=job.run_id, as_of=site.today(), among=keys)
        with publish_lock.held(site, job):
            more = _publish_slice(work)
    except (ClaimLostError, PostponedError):
        raise
    except Exception as error:
        with site.store.writing() as session:
            note_failure(session, job.study_id, describe(error))
        raise
    with finishing(site.store, job) as session:
        note_success(session, job.study_id)
        if work.unchecked and not job.work.since:
            checks = Work(tuple(work.unchecked), labels=True, since=work.since)
            add_job(session, Step.CHECK, job.run_id, checks, study_id=job.study_id)  # which then publishes again
        elif more:
            delay = site.settings.runs.retry_seconds
            add_job(session, Step.PUBLISH, job.run_id, job.work, study_id=job.study_id, delay=delay)


def _checked_since(session: Session, job: Job) -> datetime:
    began = session.scalar(select(RunRow.started_at).filter_by(id=job.run_id))
    return job.work.since or (max(began, clock.now() - DAILY) if began else clock.now())


def _publish_slice(work: _Slice) -> bool:
    """True if it got somewhere and there is more to do. A subject that fails holds no other back."""
    site, job, study = work.site, work.job, work.study
    with site.store.reading() as session:
        row = find_study(session, study.id)
        current = source_of(session, load_cohort(session, row.cohort)[0])
        theirs = select(PatientRow.source).join(OutboxRow).where(OutboxRow.study_id == study.id).distinct()
        sources = sorted({current, *session.scalars(theirs)})  # a study may have been moved to another source
        went_well = job.run_id and not row.held and not dead_letters(session, job.run_id)
    is_current = bool(went_well) or row.state != State.ACTIVE

    for source in sources:
        with site.publisher(site.settings.write.url, source, is_standing=True) as publisher:
            publisher.publish_study(study, StudyStatus[row.state.name])
            subjects = publisher.subjects(study)
            with holding(site.store, job) as (session, _):
                strays = reconcile(session, study.id, source, subjects, is_current=is_current, today=site.today())
            for stray in strays:
                if stray.subject.listed or stray.subject.detailed or stray.is_second:
                    publish_lock.take(site, job)
                    publisher.withdraw_subject(
                        study, stray.made_for, stray.subject, today=site.today(), wholly=stray.is_second
                    )
            _send_each(work, publisher, source, subjects)
            if work.cut_short:
                break
            publish_lock.take(site, job)
            publisher.publish_list(study)
    failures = [error for error in work.outcomes if error]
    worth_more = work.cut_short or any(isinstance(error, ServerFailed) for error in failures)
    if failures and not (worth_more and None in work.outcomes):
        raise failures[-1]
    return worth_more


def _send_each(work: _Slice, publisher: Publisher, source: str, subjects: Mapping[str, Published]) -> None:
    with work.site.store.reading() as session:
        ready = select(PatientRow.key).join(OutboxRow).order_by(PatientRow.key).where(PatientRow.source == source)
        keys = session.scalars(
            ready.where(OutboxRow.study_id == work.study.id, OutboxRow.delivery == Delivery.READY)
        ).all()
    tried = 0
    for key in time_slice(keys):
        tried += 1
        try:
            _send(work, publisher, key, subjects)
        except RetryLater:
            raise
        except (RequestRefused, ServerUnavailable) as error:
            if not isinstance(error, RequestRefused | ServerFailed) or error.reply.status == HTTPStatus.GATEWAY_TIMEOUT:
                publish_lock.let_lapse(work.site, work.job)  # unanswered, so it may yet land
                raise
            work.outcomes.append(error)
            last = work.outcomes[-_FAILURES_IN_A_ROW:]
            if sum(isinstance(each, ServerFailed) for each in last) == _FAILURES_IN_A_ROW:
                break
    work.cut_short = tried < len(keys)


def _send(work: _Slice, publisher: Publisher, patient_key: int, subjects: Mapping[str, Published]) -> None:
    pair, store = {"study_id": work.study.id, "patient_key": patient_key}, work.site.store
    with store.reading() as session:
        row, result, patient = (
            session.get(OutboxRow, pair),
            session.get(ResultRow, pair),
            session.get(PatientRow, patient_key),
        )
        if not (row and result and patient):
            return
        news = _news(session, row, result, patient)
        unchanged = select(OutboxRow.revision).filter_by(**pair, revision=row.revision, delivery=Delivery.READY)
        if session.scalar(unchanged) is None:  # a run changed the result as we read it, and has yet to be reviewed
            return
    there = subjects.get(row.made_for or patient.fhir_id, Published())
    comes_on = (result.outcome.listed and not there.listed) if there else news.makes_subject and not news.died
    if comes_on and not (patient.checked_at and patient.checked_at >= work.since):
        work.unchecked.append(patient_key)
        return

    publish_lock.take(work.site, work.job)
    subject = publisher.publish_subject(work.study, news, made_for=row.made_for, reference=row.reference)
    work.outcomes.append(None)
    seen: dict[str, object] = {"reference": subject.reference}
    if (
        not subject.standing.changed_on_server or subject.standing.status == row.seen_status
    ):  # or else it is yet to be read
        seen |= {"seen": digest_of(subject), "seen_status": subject.standing.status, "seen_updated": subject.updated}
    if not subject.standing.changed_on_server and row.status_changed:
        seen["server_status"] = ""
    with store.writing() as session:
        own = update(OutboxRow).filter_by(**pair, made_for=row.made_for)
        session.execute(own.values(seen))
        session.execute(own.filter_by(revision=row.revision).values(delivery=Delivery.SENT, status_changed=False))


def _news(session: Session, row: OutboxRow, result: ResultRow, patient: PatientRow) -> News:
    bare = Screening(patient.fhir_id, result.study_id, result.as_of, result.outcome, result.score)
    screening = reviewed_screening(session, result) or bare
    if not result.screener and result.outcome == Outcome.NOT_RELEVANT:  # they left the cohort, and failed no criterion
        screening = replace(screening, outcome=Outcome.UNDETERMINED)
    decision = session.get(DecisionRow, (row.study_id, row.patient_key))
    status = status_to_write(row, decision)
    return News(
        screening=screening,
        decision=status,
        decided_at=decision.updated_at if decision else None,
        anew=row.status_changed,
        undecided=row.status_changed and status is None,
        last_seen=row.seen_status,
        settled=True,
        died=patient.deceased,
    )
