"""The start of a run: opt-outs first, then who is in the cohort, then the jobs that fetch their charts."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs import export
from agent.runs.check import check_beside, honour_opt_outs
from agent.runs.jobs import Job, Work, add_job, batches, count, finishing, holding
from agent.runs.members import (
    LIST_BATCH,
    add_members,
    add_or_narrow,
    add_those_taken_up,
    drop_leavers,
    members_in_order,
    reuse_members,
    warn,
)
from agent.runs.read import request_reading
from agent.runs.site import Run, Site
from agent.runs.study_changes import apply_due_amendments
from agent.store import listings
from agent.store.links import note_links
from agent.store.patients import load_patients, register_patients
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import RunRow, Step
from fhir_adapters.files import Contents, FileSource
from fhir_adapters.server.cohort import Cohort, Members
from fhir_adapters.source import patients_in


def plan(site: Site, job: Job) -> None:
    run = site.run(job)
    if not run.request and _begin_standing(site, job, run):
        return
    cohort, source = run.cohort, site.source(run)
    if isinstance(source, FileSource):
        members = _in_files(site, run, source)
        with finishing(site.store, job) as session:
            add_members(session, run, register_patients(session, run.source, members.ids).values())
            note_links(session, run.source, members.links)
            _go_on(session, run, members.warnings)
    elif export.is_exported(site, run):
        export.begin(site, job, run)
    elif cohort.mrns:
        with finishing(site.store, job) as session:
            for start in range(0, len(cohort.mrns), LIST_BATCH):
                add_job(session, Step.LIST, run.id, Work(start=start))
            _go_on(session, run, ())
    else:
        members = source.resolve(replace(cohort, seen_months=None, admitted=False), run.as_of)
        with finishing(site.store, job) as session:
            add_or_narrow(session, run, register_patients(session, run.source, members.ids).values())
            note_links(session, run.source, members.links)
            _go_on(session, run, members.warnings)


def contents_of(site: Site, run: Run, files: FileSource) -> Contents:
    """Everyone in it gets a row, by which `forget` finds that the listing names them."""
    with site.store.reading() as session:
        contents = listings.recall(session, run.source, files.fingerprint)
    if contents is None:
        contents = files.contents()
        with site.store.writing() as session:
            register_patients(session, run.source, (*contents.patients, *contents.merged))
            note_links(session, run.source, files.links)
            listings.keep(session, run.source, files.fingerprint, contents)
    return contents


def list_members(site: Site, job: Job) -> None:
    """Looks up a stretch of the cohort's MRNs, or narrows a batch of its patients."""
    run = site.run(job)
    with site.store.reading() as session:
        ids = tuple(patient.fhir_id for patient in load_patients(session, job.work.patients))
    mrns = run.cohort.mrns[job.work.start : job.work.start + LIST_BATCH]
    part = replace(run.cohort, ids=ids, mrns=mrns, group="", appointment_days=None)
    members = site.server(run).resolve(part, run.as_of) if ids or mrns else Members(())  # an empty one is everyone
    with finishing(site.store, job) as session:
        add_members(session, run, register_patients(session, run.source, members.ids).values())
        note_links(session, run.source, members.links)
        warn(session, run.id, members.warnings)


def divide(site: Site, job: Job) -> None:
    run = site.run(job)
    with finishing(site.store, job) as session:
        if run.request:
            keys = members_in_order(session, run)
        else:
            keys = add_those_taken_up(session, run)
            check_beside(session, run)
            drop_leavers(session, run)
        whole = select(PatientRow.key).filter_by(stale_since=None).where(PatientRow.watermark.is_not(None))
        at_hand = set(session.scalars(whole)) if session.get_one(RunRow, run.id).charts_of_run else set()
        for batch in batches([key for key in keys if key not in at_hand], site.settings.runs.batch):
            add_job(session, Step.FETCH, run.id, replace(job.work, patients=batch))
        for batch in batches([key for key in keys if key in at_hand], site.settings.runs.batch):
            add_job(session, Step.SCREEN, run.id, Work(batch))
        if job.work.export:
            add_job(session, Step.DISCARD, run.id, job.work, blocked=True)
        request_reading(site, session, run.id)
        count(session, run.id, patients=len(keys))


def _begin_standing(site: Site, job: Job, run: Run) -> bool:
    """True if it took its members from a recent run, which ends the job."""
    with site.store.writing() as session:
        apply_due_amendments(session, site.today(), starting=run.id)
    honour_opt_outs(site, site.privacy(run.as_of), run_id=run.id, as_of=run.as_of)
    with holding(site.store, job) as (session, _):
        reused = reuse_members(session, run, site.settings.runs.reuse_hours)
    if reused:
        with finishing(site.store, job) as session:
            _go_on(session, run, ())
    return reused


def _in_files(site: Site, run: Run, files: FileSource) -> Members:
    """A standing cohort that is only part of its files keeps no listing, which would name everyone else."""
    cohort = run.cohort
    contents = contents_of(site, run, files) if run.request or cohort == Cohort() else None
    if contents and cohort == Cohort(ids=cohort.ids):
        return Members(cohort.ids or contents.patients, contents.problems)
    members = patients_in(files, cohort, run.as_of, mrn_system=site.settings.ehr.mrn_system)
    return replace(members, warnings=(*members.warnings, *files.problems))


def _go_on(session: Session, run: Run, warnings: Iterable[str]) -> None:
    add_job(session, Step.DIVIDE, run.id, blocked=True)
    warn(session, run.id, warnings)
