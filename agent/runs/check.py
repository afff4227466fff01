"""The check step: asks whether patients have refused or died, for those whose charts no run is reading.

They are on the lists of paused and closed studies, have left their cohort, or are about to be published long after
their run.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.jobs import Job, Work, add_job, batches, finishing, time_slice
from agent.runs.members import LIST_BATCH, fetch_again, warn
from agent.runs.site import Run, Site
from agent.runs.start import publish_what_is_ready
from agent.store import refusals, rescreen
from agent.store.history import studies_of
from agent.store.patients import load_patients, note_check
from agent.store.people import honour_refusals, take_in
from agent.store.results import LISTED, SHOWN, worklists
from agent.store.sources import addresses_of, paused_sources
from agent.store.studies import runnable_studies
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import SCHEDULE, JobRow, JobState, MemberRow, RunRow, Step
from agent.store.tables.studies import State, StudyRow
from fhir_adapters.files import FileSource
from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.server.errors import RetryLater
from fhir_adapters.sighting import Fetched, Ground, on_the_list
from model.errors import TrialsieveError

log = logging.getLogger(__name__)

DAILY = timedelta(hours=20)  # short of a day, so that a nightly run never just misses it


def check(site: Site, job: Job) -> None:
    """A source that cannot be read fails no run: it may be that of a study closed years ago."""
    as_of, began = site.run(job).as_of if job.run_id else site.today(), clock.now()
    privacy = site.privacy(as_of)
    honour_opt_outs(site, privacy, run_id=job.run_id, as_of=as_of, among=job.work.patients)
    with site.store.reading() as session:
        known = [row for keys in batches(job.work.patients, 5000) for row in load_patients(session, keys)]
    source = known[0].source if known else ""
    patients, failure = [row for row in known if row.source == source], ""
    read: list[Fetched] = []
    try:
        read.extend(time_slice(_read(site, patients, privacy, labels=job.work.labels)))
    except RetryLater:
        raise
    except TrialsieveError as error:
        failure = str(error)
    tried = {row.key for row in (patients if failure else patients[: len(read)])}

    with finishing(site.store, job) as session:
        unchecked, changed = len(tried), False
        for batch in batches(read, LIST_BATCH):
            taken = take_in(session, source, batch, privacy, run_id=job.run_id, as_of=as_of, read_at=began)
            fetch_again(session, job.run_id, taken.regrouped - taken.closed)
            changed = changed or bool(taken.closed or taken.regrouped)
            for fetched in batch:
                is_sure = not (fetched.problem or fetched.consents_lost or fetched.passing_failure)
                if (row := taken.people.get(fetched.patient_id)) and (is_sure or row.key in taken.closed):
                    note_check(row, labels=job.work.labels)
                    if fetched.gone:
                        rescreen.drop_deleted(session, job.run_id, row)
                    unchecked -= 1
        if unchecked:
            log.warning("Refusals could not be checked", extra={"facts": {"patients": unchecked}})
            warn(
                session, job.run_id, [f"The refusals of {unchecked:,} patients could not be checked. {failure}".strip()]
            )
        if rest := tuple(row.key for row in known if row.key not in tried):
            add_job(session, Step.CHECK, job.run_id, replace(job.work, patients=rest), study_id=job.study_id)
        elif job.study_id:
            add_job(session, Step.PUBLISH, job.run_id, Work(since=job.work.since), study_id=job.study_id)
        if job.run_id is None and site.settings.write.url and (changed or not job.study_id):
            publish_what_is_ready(session, but=[job.study_id or ""])


def check_beside(session: Session, run: Run) -> None:
    """For a run whose members are known: those who have left its cohort, and those of studies that are not running."""
    row = session.get_one(RunRow, run.id)
    before = row.started_at - DAILY if row.trigger == SCHEDULE else row.started_at
    is_member = select(MemberRow).filter_by(run_id=run.id, patient_key=PatientRow.key).exists()
    running = runnable_studies().with_only_columns(StudyRow.id).order_by(None)
    studies = ResultRow.study_id.in_(studies_of(session, run.id)) | ResultRow.study_id.not_in(running)
    here = PatientRow.source == run.source
    # A record that was merged away may be the only one to say so, and its refusal is then the survivor's.
    refused = select(PatientRow.key).where(here, PatientRow.withheld, ~is_member, _due(before))
    _add_checks(session, run.id, studies & here & ~is_member & _due(before), also=session.scalars(refused).all())
    _add_checks(session, None, studies & ~here & _due(before) & PatientRow.source.not_in(paused_sources(session)))


def request_checks(session: Session, before: datetime) -> None:
    """Outside any run: of everyone on any study's list who was last checked before this."""
    if not session.scalar(select(JobRow.id).filter_by(step=Step.CHECK).where(JobRow.state != JobState.DEAD).limit(1)):
        _add_checks(session, None, _due(before) & PatientRow.source.not_in(paused_sources(session)))


def honour_opt_outs(
    site: Site, privacy: PrivacySettings, *, run_id: int | None, as_of: date, among: Collection[int] | None = None
) -> None:
    """The site's list applies to all whom we hold, in any cohort or none, and even while the EHR is down."""
    if privacy.opt_out_list is None:
        return
    with site.store.reading() as session:
        named = select(PatientRow.key, PatientRow.source, PatientRow.fhir_id, PatientRow.mrn)
        known = session.execute(named.where(~PatientRow.withheld)).all()
    grounds: dict[str, list[Ground]] = defaultdict(list)
    wanted = None if among is None else set(among)
    for key, source, id, mrn in known:
        if wanted is None or key in wanted:
            grounds[source] += (on_the_list(id, name) for name in (id, mrn) if privacy.lists([name]))
    for source, found in grounds.items():
        for batch in batches(found, LIST_BATCH):
            with site.store.writing() as session:
                rows = load_patients(
                    session, refusals.keys_around(session, source, {g.patient for g in batch}), lock=True
                )
                refusals.add_grounds(session, source, batch, twins={})
                honour_refusals(session, source, rows, run_id=run_id, as_of=as_of)


def _due(before: datetime) -> ColumnElement[bool]:
    return PatientRow.consents_read_at.is_(None) | (PatientRow.consents_read_at < before)


def _add_checks(session: Session, run_id: int | None, chosen: ColumnElement[bool], also: Sequence[int] = ()) -> None:
    """Labels take a search of every type, so they are checked only for those whom a paused study still lists."""
    shown = worklists().join(StudyRow, StudyRow.id == ResultRow.study_id).where(SHOWN, chosen)
    in_full = set(session.scalars(shown.where(ResultRow.outcome.in_(LISTED), StudyRow.state == State.PAUSED)))
    for keys, labels in ((in_full, True), ({*session.scalars(shown), *also} - in_full, False)):
        if keys:
            add_job(session, Step.CHECK, run_id, Work(tuple(sorted(keys)), labels=labels))


def _read(site: Site, patients: Sequence[PatientRow], privacy: PrivacySettings, *, labels: bool) -> Iterator[Fetched]:
    if not patients:
        return
    name, ids = patients[0].source, [row.fhir_id for row in patients]
    with site.store.reading() as session:
        address = addresses_of(session, name)[0]
    with site.open_source(address, privacy) as source:
        if isinstance(source, FileSource):
            yield from (fetched.without_chart() for fetched in source.fetch_all(ids))
        else:
            yield from source.side_by_side(
                partial(source.check, id, site.recall(name, id), labels=labels) for id in ids
            )
