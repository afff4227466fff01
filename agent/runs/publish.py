"""The publish step: empties a study's outbox onto the FHIR server, and reads statuses back."""

from contextlib import AbstractContextManager
from http import HTTPStatus

from sqlalchemy import select, update

from agent.runs import turn
from agent.runs.jobs import Job, add_job, finishing, holding, time_slice
from agent.runs.site import LONGEST_WAIT, Site
from agent.runs.statuses import status_to_write, take_statuses
from agent.store.cohorts import load_cohort, source_name
from agent.store.results import reviewed_screening
from agent.store.studies import find_study, study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import DecisionRow, Delivery, OutboxRow, ResultRow
from agent.store.tables.runs import Step
from fhir_adapters.server.errors import RequestRefused, RetryLater, ServerFailed, ServerUnavailable
from fhir_adapters.writeback.publisher import Publisher, open_publisher
from fhir_adapters.writeback.statuses import StudyStatus
from model.errors import TrialsieveError
from model.study import Study

_FAILURES_IN_A_ROW = 10  # after which the fault is the server's, and not the subjects'


def publish(site: Site, job: Job) -> None:
    """With nowhere to write, the outbox is left as it is, for the day when there is somewhere."""
    more = False
    if site.settings.write.url:
        site.privacy(site.today())  # raises if the opt-out list cannot be read
        with turn.held(site, job):
            more = _publish_slice(site, job)
    with finishing(site.store, job) as session:
        if more:
            add_job(session, Step.PUBLISH, job.run_id, study_id=job.study_id, delay=site.settings.runs.retry_seconds)


def _publish_slice(site: Site, job: Job) -> bool:
    """True if it got somewhere and there is more to do. A subject that fails holds no other back."""
    assert job.study_id
    with site.store.reading() as session:
        row = find_study(session, job.study_id)
        study, (current, _) = study_version(session, row.id).study, load_cohort(session, row.cohort)
        ready = select(PatientRow.source, PatientRow.key).join(OutboxRow).order_by(PatientRow.key)
        subjects = session.execute(ready.filter_by(study_id=row.id, delivery=Delivery.READY)).all()

    outcomes: list[TrialsieveError | None] = []
    for source in {current, *(subject.source for subject in subjects)}:  # a cohort's source may have been changed
        with _publisher(site, source) as publisher:
            publisher.publish_study(study, StudyStatus[row.state.name])
            statuses = publisher.read_statuses(study)
            with holding(site.store, job) as (session, _):
                take_statuses(session, study.id, source, statuses)
            keys = [subject.key for subject in subjects if subject.source == source]
            outcomes += (tried := _send_each(site, job, publisher, study, keys))
            if len(tried) < len(keys):
                break
            turn.take(site, job)
            publisher.publish_list(study)
    failures = [error for error in outcomes if error]
    worth_more = len(outcomes) < len(subjects) or any(isinstance(error, ServerFailed) for error in failures)
    if failures and not (worth_more and None in outcomes):
        raise failures[-1]
    return worth_more


def _send_each(
    site: Site, job: Job, publisher: Publisher, study: Study, keys: list[int]
) -> list[TrialsieveError | None]:
    """For each that was tried, its failure or None."""
    outcomes: list[TrialsieveError | None] = []
    for key in time_slice(keys):
        turn.take(site, job)
        try:
            _send(site, publisher, study, key)
            outcomes.append(None)
        except RetryLater:
            raise
        except (RequestRefused, ServerUnavailable) as error:
            if not isinstance(error, RequestRefused | ServerFailed) or error.reply.status == HTTPStatus.GATEWAY_TIMEOUT:
                turn.let_lapse(site, job)  # unanswered, so it may yet land
                raise
            outcomes.append(error)
            if sum(isinstance(each, ServerFailed) for each in outcomes[-_FAILURES_IN_A_ROW:]) == _FAILURES_IN_A_ROW:
                break
    return outcomes


def _send(site: Site, publisher: Publisher, study: Study, patient_key: int) -> None:
    pair = {"study_id": study.id, "patient_key": patient_key}
    with site.store.reading() as session:
        row, result = session.get(OutboxRow, pair), session.get(ResultRow, pair)
        if not (row and result and (screening := reviewed_screening(session, result))):
            return
        decision = status_to_write(row, session.get(DecisionRow, pair))
        unchanged = select(OutboxRow.revision).filter_by(**pair, revision=row.revision, delivery=Delivery.READY)
        if session.scalar(unchanged) is None:  # a run changed the result as we read it, and has yet to be reviewed
            return
    undecided = row.status_changed and decision is None
    reference = publisher.publish_subject(
        study, screening, decision=decision, undecided=undecided, anew=row.status_changed, reference=row.reference
    )
    sent = {"delivery": Delivery.SENT, "status_changed": False} | ({"server_status": ""} if decision else {})
    with site.store.writing() as session:
        session.execute(update(OutboxRow).filter_by(**pair).values(reference=reference))
        session.execute(update(OutboxRow).filter_by(**pair, revision=row.revision).values(sent))


def _publisher(site: Site, source: str) -> AbstractContextManager[Publisher]:
    write, ehr = site.settings.write, site.settings.ehr
    limiter = site.limiter(write.url, (ehr if source_name(write.url) == source else write).requests_per_second)
    return open_publisher(write.url, write, ehr, source=source, limiter=limiter, longest_wait=LONGEST_WAIT)
