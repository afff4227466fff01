"""The publish step: brings the FHIR server into agreement with a study's worklist, or a one-off screen's results."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from http import HTTPStatus

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agent import clock
from agent.operating.logs import describe
from agent.runs import publish_lock
from agent.runs.check import DAILY, honour_opt_outs
from agent.runs.differences import differences
from agent.runs.jobs import ClaimLostError, Job, PostponedError, Work, add_job, count, finishing, holding, time_slice
from agent.runs.members import warn
from agent.runs.reconcile import Stray, digest_of, reconcile
from agent.runs.site import Run, Site
from agent.runs.statuses import status_to_write
from agent.store.cohorts import load_cohort
from agent.store.history import dead_letters
from agent.store.publishing import note_failure, note_success
from agent.store.results import reviewed_screening
from agent.store.sources import lasting, source_of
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

log = logging.getLogger(__name__)

_FAILURES_IN_A_ROW = 10  # after which the fault is the server's, and not the subjects'

_Writes = tuple[
    Sequence[Stray], Sequence[Callable[[], None]]
]  # the subjects to withdraw, and the sending of each other


@dataclass(slots=True)
class _Slice:
    """One job's share of the work."""

    site: Site
    job: Job
    study: Study
    since: datetime  # nobody comes onto the server whose refusals were last checked before this
    screen: Run | None = None  # the one-off screen that is published, in place of a worklist
    held: str = ""  # why that screen's changes wait
    withdrawn: int = 0
    unchecked: list[int] = field(default_factory=list)
    outcomes: list[TrialsieveError | None] = field(default_factory=list)  # of each subject that was tried
    cut_short: bool = False


def publish(site: Site, job: Job) -> None:
    """With nowhere to write, the outbox is left as it is, for the day when there is somewhere."""
    if job.run_id in site.screens:
        _publish_screen(site, job, site.run(job))
        return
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
            more = _publish_worklist(work)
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


def _publish_screen(site: Site, job: Job, run: Run) -> None:
    assert run.request
    study = next(study for study in run.request.studies if study.id == job.work.study)
    work = _Slice(site, job, study, clock.now(), screen=run)
    try:
        with publish_lock.held(site, job):
            more = _publish_slice(
                work, run.request.write_to, [lasting(run.source)], None, partial(_of_screen, work, run)
            )
    except PostponedError:
        log.warning("Waiting for another writer of the study %s, or for its last request to time out", study.id)
        raise
    with finishing(site.store, job) as session:
        count(session, run.id, published=work.withdrawn + work.outcomes.count(None))
        if work.held:
            warn(session, run.id, [f"Held, so only refusals were published for {study.id}. {work.held}"])
        if more:
            add_job(session, Step.PUBLISH, run.id, job.work, delay=site.settings.runs.retry_seconds)


def _checked_since(session: Session, job: Job) -> datetime:
    began = session.scalar(select(RunRow.started_at).filter_by(id=job.run_id))
    return job.work.since or (max(began, clock.now() - DAILY) if began else clock.now())


def _publish_worklist(work: _Slice) -> bool:
    site, job, study = work.site, work.job, work.study
    with site.store.reading() as session:
        row = find_study(session, study.id)
        current = source_of(session, load_cohort(session, row.cohort)[0])
        theirs = select(PatientRow.source).join(OutboxRow).where(OutboxRow.study_id == study.id).distinct()
        sources = sorted({current, *session.scalars(theirs)})  # a study may have been moved to another source
        went_well = job.run_id and not row.held and not dead_letters(session, job.run_id)
    writes = partial(_of_worklist, work, is_current=bool(went_well) or row.state != State.ACTIVE)
    return _publish_slice(work, site.settings.write.url, sources, StudyStatus[row.state.name], writes)


def _publish_slice(
    work: _Slice,
    target: str,
    sources: Sequence[str],
    status: StudyStatus | None,
    writes: Callable[[Publisher, str, Mapping[str, Published]], _Writes],
) -> bool:
    """True if it got somewhere and there is more to do. A subject that fails holds no other back."""
    site, job, study = work.site, work.job, work.study
    for source in sources:
        with site.publisher(target, source, is_standing=not work.screen) as publisher:
            publisher.publish_study(study, status)
            strays, sendings = writes(publisher, source, publisher.subjects(study))
            for stray in strays:
                publish_lock.take(site, job)
                publisher.withdraw_subject(
                    study, stray.made_for, stray.subject, today=site.today(), wholly=stray.is_second
                )
                work.withdrawn += stray.subject.listed
            _send_each(work, sendings)
            if work.cut_short:
                break
            publish_lock.take(site, job)
            publisher.publish_list(study)
    failures = [error for error in work.outcomes if error]
    worth_more = work.cut_short or any(isinstance(error, ServerFailed) for error in failures)
    if failures and not (worth_more and None in work.outcomes):
        raise failures[-1]
    return worth_more


def _of_worklist(
    work: _Slice, publisher: Publisher, source: str, subjects: Mapping[str, Published], *, is_current: bool
) -> _Writes:
    site, study_id = work.site, work.study.id
    with holding(site.store, work.job) as (session, _):
        strays = reconcile(session, study_id, source, subjects, is_current=is_current, today=site.today())
    with site.store.reading() as session:
        ready = select(PatientRow.key).join(OutboxRow).order_by(PatientRow.key).where(PatientRow.source == source)
        keys = session.scalars(ready.where(OutboxRow.study_id == study_id, OutboxRow.delivery == Delivery.READY)).all()
    strays = [stray for stray in strays if stray.subject.listed or stray.subject.detailed or stray.is_second]
    return strays, [partial(_send, work, publisher, key, subjects) for key in keys]


def _of_screen(work: _Slice, run: Run, publisher: Publisher, _: str, subjects: Mapping[str, Published]) -> _Writes:
    def send(made_for: str, news: News) -> None:
        publish_lock.take(work.site, work.job)
        publisher.publish_subject(work.study, news, made_for=made_for)
        work.outcomes.append(None)

    found = differences(work.site, run, work.study.id, subjects)
    work.held = found.held
    strays = [Stray(id, subjects[id], is_second=False) for id in found.withdrawn]
    return strays, [partial(send, id, news) for id, news in found.news.items()]


def _send_each(work: _Slice, sendings: Sequence[Callable[[], None]]) -> None:
    tried = 0
    for send in time_slice(sendings):
        tried += 1
        try:
            send()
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
    work.cut_short = tried < len(sendings)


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
