"""The start of a run: opt-outs first, then who is in the cohort, then the jobs that fetch their charts."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs import export
from agent.runs.jobs import Job, Work, add_job, batches, count, finishing, holding
from agent.runs.members import LIST_BATCH, add_members, add_or_narrow, reuse_members, settle_members
from agent.runs.site import Run, Site
from agent.store import rescreen
from agent.store.patients import load_patients, register_patients, save_chart
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import RunRow, Step
from fhir_adapters.files import FileSource
from fhir_adapters.privacy import OPTED_OUT
from fhir_adapters.server.cohort import Members
from fhir_adapters.source import patients_in
from model.chart import Chart, Patient


def plan(site: Site, job: Job) -> None:
    run = site.run(job)
    _honour_opt_outs(site, run)
    with holding(site.store, job) as (session, _):
        reused = reuse_members(session, run, site.settings.runs.reuse_hours)
    if reused:
        with finishing(site.store, job) as session:
            _go_on(session, run, ())
        return
    cohort, source = run.cohort, site.source(run)
    if isinstance(source, FileSource):
        members = patients_in(source, cohort, run.as_of, mrn_system=site.settings.ehr.mrn_system)
        with finishing(site.store, job) as session:
            add_members(session, run, register_patients(session, run.source, members.ids).values())
            _go_on(session, run, [*members.warnings, *source.problems])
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
            _go_on(session, run, members.warnings)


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
        _warn(session, run, members.warnings)


def divide(site: Site, job: Job) -> None:
    run = site.run(job)
    with finishing(site.store, job) as session:
        keys = settle_members(session, run)
        whole = select(PatientRow.key).filter_by(stale_since=None).where(PatientRow.watermark.is_not(None))
        at_hand = set(session.scalars(whole)) if session.get_one(RunRow, run.id).charts_of_run else set()
        for batch in batches([key for key in keys if key not in at_hand], site.settings.runs.batch):
            add_job(session, Step.FETCH, run.id, replace(job.work, patients=batch))
        for batch in batches([key for key in keys if key in at_hand], site.settings.runs.batch):
            add_job(session, Step.SCREEN, run.id, Work(batch))
        if job.work.export:
            add_job(session, Step.DISCARD, run.id, job.work, blocked=True)
        count(session, run.id, patients=len(keys))


def _honour_opt_outs(site: Site, run: Run) -> None:
    """The site's list applies to all whom we hold, in this cohort or not, and even while the EHR is down."""
    privacy = site.privacy(run.as_of)
    if privacy.opt_out_list is None:
        return
    with site.store.reading() as session:
        known = session.execute(select(PatientRow.key, PatientRow.fhir_id, PatientRow.mrn)).all()
    for batch in batches([key for key, *names in known if privacy.lists(names)], LIST_BATCH):
        with site.store.writing() as session:
            for patient in load_patients(session, batch, lock=True):
                save_chart(session, patient, Chart(Patient(patient.fhir_id), withheld=OPTED_OUT), today=run.as_of)
                rescreen.withdraw(session, run.id, patient, OPTED_OUT)


def _go_on(session: Session, run: Run, warnings: Iterable[str]) -> None:
    add_job(session, Step.DIVIDE, run.id, blocked=True)
    _warn(session, run, warnings)


def _warn(session: Session, run: Run, warnings: Iterable[str]) -> None:
    row = session.get_one(RunRow, run.id, with_for_update={"key_share": True})
    row.warnings = "\n".join([*row.warnings.splitlines(), *warnings])
