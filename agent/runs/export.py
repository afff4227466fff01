"""A Bulk Data export as jobs: one polls it, and one for each file sorts its records by patient into the store.

The export's state is in the jobs, so a restart takes it up where it was. Where the server's dates can be trusted,
a later export asks only for what changed, and the patients that it names are fetched by search.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, islice

import orjson
from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.jobs import Job, Work, add_job, batches, finishing, holding, time_slice
from agent.runs.members import add_or_narrow
from agent.runs.site import Run, Site
from agent.store.blobs import pack, unpack
from agent.store.links import note_links
from agent.store.patients import load_chart, load_patients, register_patients
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import ExportedRow, Step
from fhir_adapters.privacy import OptOutsUnreadable
from fhir_adapters.resources.references import Json, subject_of
from fhir_adapters.resources.types import PARTS
from fhir_adapters.server import export as bulk
from fhir_adapters.server.errors import RetryLater, ServerUnavailable
from fhir_adapters.server.export import Export
from fhir_adapters.server.vendors import VENDORS
from fhir_adapters.sighting import links_in
from model.chart import Gap, Part
from model.errors import TrialsieveError

log = logging.getLogger(__name__)

_LINES_A_TRANSACTION = 2000
_MOST_NEW = 0.1  # of the members; with more of them to read in full, a whole export is the lighter load


def is_exported(site: Site, run: Run) -> bool:
    return site.settings.ehr.export and not run.cohort.chooses_by_search


def begin(site: Site, job: Job, run: Run) -> None:
    keys, since = _known_since(site, run)
    export = bulk.start_export(site.server(run), group=run.cohort.group, since=since.isoformat() if since else "")
    with finishing(site.store, job) as session:
        if since:
            add_or_narrow(session, run, keys)
        add_job(session, Step.EXPORT, run.id, Work(export=export.model_dump_json(), changes_only=bool(since)))


def follow(site: Site, job: Job) -> None:
    run = site.run(job)
    client = site.server(run).client
    with _cleaned_up_on_failure(site, run, job):
        export = bulk.poll_export(client, Export.model_validate_json(job.work.export))
        if export.ready and job.work.changes_only:
            _note_changes(site, run, bulk.export_changes(client, export))
        gaps = bulk.export_gaps(client, export) if export.ready else ()
    with finishing(site.store, job) as session:
        if not export.ready:
            add_job(session, Step.EXPORT, run.id, _with(job, export), delay=export.wait_seconds)
            return
        session.add(ExportedRow(run_id=run.id, content=pack(gaps)))
        for file in () if job.work.changes_only else export.files:
            add_job(session, Step.DOWNLOAD, run.id, _with(job, export, file))
        add_job(session, Step.DIVIDE, run.id, _with(job, export), blocked=True)


def download(site: Site, job: Job) -> None:
    """A second attempt stores some records twice, which makes the same chart."""
    run, export = site.run(job), Export.model_validate_json(job.work.export)
    (file,), broken, done = export.files, False, job.work.start
    with _cleaned_up_on_failure(site, run, job):
        resources = islice(bulk.read_export_file(site.server(run).client, export, file), done, None)
        stretches = iter(lambda: list(islice(resources, _LINES_A_TRANSACTION)), [])
        first = list(islice(stretches, 1))  # getting back to where the last job stopped does not count as time spent
        for lines in time_slice(chain(first, stretches)):
            broken, done = broken or None in lines, done + len(lines)
            with holding(site.store, job) as (session, _):
                _stage(session, run, [resource for resource in lines if resource])
        more = any(islice(stretches, 1))
        if broken and file.type == "Consent":
            raise OptOutsUnreadable("A line of the export's Consents is broken. Tell the EHR team.")
    with finishing(site.store, job) as session:
        if more:
            add_job(session, Step.DOWNLOAD, run.id, replace(job.work, start=done))
        if broken and file.type != "Patient":
            gap = Gap(PARTS.get(file.type, Part.ANY), "A line of the export is broken")
            session.add(ExportedRow(run_id=run.id, content=pack([gap])))


def exported(session: Session, run: Run, patient_key: int) -> tuple[list[Json], list[Gap]]:
    own = or_(ExportedRow.patient_key == patient_key, ExportedRow.patient_key.is_(None))
    rows = session.scalars(select(ExportedRow).filter_by(run_id=run.id).where(own)).all()
    resources = [each for row in rows if row.patient_key for each in orjson.loads(unpack(row.content, bytes))]
    return resources, [gap for row in rows if not row.patient_key for gap in unpack(row.content, list[Gap])]


def discard(site: Site, job: Job) -> None:
    """It comes after the fetch step, since the notes' links may lead into the export's own files."""
    _clean_up(site, site.run(job), job)
    with finishing(site.store, job):
        pass


def _clean_up(site: Site, run: Run, job: Job) -> None:
    try:
        bulk.finish_export(site.server(run).client, Export.model_validate_json(job.work.export))
    except TrialsieveError:
        log.warning("The export could not be deleted from the server", exc_info=True)


@contextmanager
def _cleaned_up_on_failure(site: Site, run: Run, job: Job) -> Iterator[None]:
    try:
        yield
    except TrialsieveError as error:
        if job.attempt >= site.settings.runs.attempts and not isinstance(error, RetryLater):
            _clean_up(site, run, job)
        raise


def _with(job: Job, export: Export, *files: bulk.ExportFile) -> Work:
    return replace(job.work, export=export.model_copy(update={"files": files}).model_dump_json())


def _stage(session: Session, run: Run, resources: Sequence[Json]) -> None:
    by_patient = defaultdict(list)
    for resource in resources:
        if (subject := subject_of(resource)).startswith("Patient/"):
            by_patient[subject.removeprefix("Patient/")].append(resource)
    keys = register_patients(session, run.source, by_patient)
    for patient, own in by_patient.items():
        session.add(ExportedRow(run_id=run.id, patient_key=keys[patient], content=pack(orjson.dumps(own))))
    members = [keys[id] for id, own in by_patient.items() if any(each["resourceType"] == "Patient" for each in own)]
    add_or_narrow(session, run, members)
    note_links(
        session,
        run.source,
        links_in((each for each in resources if each["resourceType"] == "Patient"), base=run.address),
    )


def _known_since(site: Site, run: Run) -> tuple[list[int], datetime | None]:
    """The members, and a time up to which nearly all their charts are known. None calls for a whole export."""
    vendor = VENDORS[site.settings.ehr.vendor]
    if not vendor.trusts_last_updated:
        return [], None
    try:
        ids = site.server(run).resolve(replace(run.cohort, seen_months=None, admitted=False), run.as_of).ids
    except ServerUnavailable:
        raise
    except TrialsieveError:  # the server names a Group's members only in its export
        return [], None
    with site.store.writing() as session:
        keys = set(register_patients(session, run.source, ids).values())
        query = select(PatientRow.key, PatientRow.watermark).filter_by(source=run.source)
        marks = [mark for key, mark in session.execute(query) if mark and key in keys]
    recent = marks and min(marks) > clock.now() - timedelta(days=vendor.refetch_days)
    return list(keys), min(marks) if recent and len(marks) >= (1 - _MOST_NEW) * len(keys) else None


def _note_changes(site: Site, run: Run, changes: bulk.Changes) -> None:
    """Takes the watermark from each changed patient, which makes the fetch step read them again."""
    with site.store.reading() as session:
        known = select(PatientRow.key, PatientRow.fhir_id).filter_by(source=run.source)
        changed = [
            key
            for key, fhir_id in session.execute(known.where(PatientRow.watermark.is_not(None))).all()
            if not changes.complete or fhir_id in changes.patients or _holds_any(session, key, changes.deleted)
        ]
    for batch in batches(changed, _LINES_A_TRANSACTION):
        with site.store.writing() as session:
            for patient in load_patients(session, batch, lock=True):
                patient.watermark = None


def _holds_any(session: Session, patient_key: int, resources: frozenset[str]) -> bool:
    if not resources or not (chart := load_chart(session, patient_key)):
        return False
    family = (relative.fact for relative in chart.family)
    held = (each.resource for records in (chart.visits, chart.facts, chart.notes, family) for each in records)
    return f"Patient/{chart.patient.id}" in resources or not resources.isdisjoint(held)
