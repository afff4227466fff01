"""A Bulk Data export as jobs: one polls it, and one for each file sorts its records by patient into the store.

The export's state is in the jobs, so a restart takes it up where it was. A one-off screen's jobs end with it, so its
export is also noted apart, for the next screen. Where the server's dates can be trusted, a standing run's later export
asks only for what changed, and the patients that it names are fetched by search.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, islice

import orjson
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.runs.jobs import Job, Work, add_job, batches, finishing, holding, time_slice
from agent.runs.members import add_or_narrow
from agent.runs.site import Run, Site
from agent.store.blobs import digest, pack, unpack
from agent.store.database import insert
from agent.store.links import note_links
from agent.store.patients import load_chart, load_patients, register_patients
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import ExportedRow, OpenExportRow, Step
from fhir_adapters.privacy import OptOutsUnreadable
from fhir_adapters.resources.references import Json, subject_of
from fhir_adapters.resources.types import MAY_BE_NOBODYS, PARTS, SHARED_TYPES
from fhir_adapters.server import export as bulk
from fhir_adapters.server.errors import RequestRefused, RetryLater, ServerUnavailable
from fhir_adapters.server.export import Export, ExportLost
from fhir_adapters.server.vendors import VENDORS
from fhir_adapters.sighting import links_in
from model.chart import Gap, Part
from model.errors import TrialsieveError

log = logging.getLogger(__name__)

_LINES_A_TRANSACTION = 2000
_TAKEN_UP_WITHIN = timedelta(days=2)  # since it was last polled; an older export's data is too stale to screen
_MOST_NEW = 0.1  # of the members; with more of them to read in full, a whole export is the lighter load


def is_exported(site: Site, run: Run) -> bool:
    return site.settings.ehr.export and not run.cohort.chooses_by_search


def begin(site: Site, job: Job, run: Run) -> None:
    keys, since = ([], None) if run.request else _known_since(site, run)
    export = _left_by_earlier_screen(site, run) or bulk.start_export(
        site.server(run), group=run.cohort.group, since=since.isoformat() if since else ""
    )
    work = Work(export=export.model_dump_json(), changes_only=bool(since), since=clock.now())
    with finishing(site.store, job) as session:
        if since:
            add_or_narrow(session, run, keys)
        _note_open(site, session, run, export)
        add_job(session, Step.EXPORT, run.id, work)


def follow(site: Site, job: Job) -> None:
    run = site.run(job)
    client = site.server(run).client
    with _cleaned_up_on_failure(site, run, job):
        export = _poll(site, run, job)
        if export.ready and job.work.changes_only:
            _note_changes(site, run, bulk.export_changes(client, export))
        gaps = bulk.export_gaps(client, export) if export.ready else ()
        export = bulk.without_refused_types(client, export) if export.ready else export
    with finishing(site.store, job) as session:
        _note_open(site, session, run, export)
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
    (file,) = export.files
    with _cleaned_up_on_failure(site, run, job):
        try:
            rest, reasons = _stage_stretch(site, run, job, export)
        except RequestRefused as refused:
            if file.type in ("Patient", "Consent"):  # nobody can be screened safely without these
                raise
            kind = file.type if file.type in PARTS else "other"
            rest, reasons = None, {f"{kind} not read: an exported file was refused ({refused.reply.problem})"}
        if reasons and file.type == "Consent":
            raise OptOutsUnreadable(f"The export's Consents cannot all be read. {min(reasons)}. Tell the EHR team.")
    with finishing(site.store, job) as session:
        if rest is not None:
            add_job(session, Step.DOWNLOAD, run.id, replace(job.work, start=rest))
        if reasons and file.type != "Patient":
            gaps = [Gap(PARTS.get(file.type, Part.ANY), reason) for reason in sorted(reasons)]
            session.add(ExportedRow(run_id=run.id, content=pack(gaps)))


def exported(session: Session, run: Run, patient_key: int) -> tuple[list[Json], list[Gap]]:
    def rows(key: int | None) -> Iterable[bytes]:
        """Asked for by the patient alone, or the database might go through all the run's rows for each."""
        query = select(ExportedRow.run_id, ExportedRow.content).filter_by(patient_key=key).order_by(ExportedRow.key)
        return [content for run_id, content in session.execute(query) if run_id == run.id]

    resources = [each for content in rows(patient_key) for each in orjson.loads(unpack(content, bytes))]
    return resources, list(dict.fromkeys(gap for content in rows(None) for gap in unpack(content, list[Gap])))


def discard(site: Site, job: Job) -> None:
    """It comes after the fetch step, since the notes' links may lead into the export's own files."""
    _clean_up(site, site.run(job), job.work.export)
    with finishing(site.store, job):
        pass


def _poll(site: Site, run: Run, job: Job) -> Export:
    export, hours = Export.model_validate_json(job.work.export), site.settings.runs.export_hours
    try:
        export = bulk.poll_export(site.server(run).client, export)
    except RetryLater as later:
        export = export.model_copy(update={"wait_seconds": later.seconds})
    waited = (clock.now() - job.work.since).total_seconds() if job.work.since else 0
    if not export.ready and waited + export.wait_seconds > hours * 3600:
        raise ExportLost(
            f"The export will not be ready within {hours:g} hours. Ask the EHR team, or raise runs.export_hours."
        )
    return export


def _stage_stretch(site: Site, run: Run, job: Job, export: Export) -> tuple[int | None, set[str]]:
    """The line at which another job must go on, if any; and the reasons why records were lost."""
    done, reasons = job.work.start, set[str]()
    resources = islice(bulk.read_export_file(site.server(run).client, export, export.files[0]), done, None)
    stretches = iter(lambda: list(islice(resources, _LINES_A_TRANSACTION)), [])
    first = list(islice(stretches, 1))  # getting back to where the last job stopped does not count as time spent
    for lines in time_slice(chain(first, stretches)):
        done += len(lines)
        reasons.update(filter(None, map(_why_lost, lines)))
        with holding(site.store, job) as (session, _):
            _stage(session, run, [resource for resource in lines if resource])
    return done if any(islice(stretches, 1)) else None, reasons


def _why_lost(resource: Json | None) -> str:
    if resource is None:
        return "A line of the export is broken"
    kind, subject = resource["resourceType"], subject_of(resource)
    if kind not in PARTS or kind in SHARED_TYPES:
        return ""
    is_lost = subject.startswith("Patient?") or (not subject and kind not in MAY_BE_NOBODYS)
    return "A record of the export does not give its patient's id" if is_lost else ""


def _left_by_earlier_screen(site: Site, run: Run) -> Export | None:
    """Some servers allow one export a day."""
    with site.store.reading() as session:
        left = session.get(OpenExportRow, _key(site, run)) if run.request else None
    if left is None:
        return None
    export = Export.model_validate_json(left.state)
    if clock.now() - left.polled_at < _TAKEN_UP_WITHIN:
        with suppress(ExportLost):
            with suppress(RetryLater):
                bulk.poll_export(site.server(run).client, export)
            log.warning("Taking up the export that an earlier screen started")
            return export
    _clean_up(site, run, left.state)
    return None


def _note_open(site: Site, session: Session, run: Run, export: Export) -> None:
    if run.request:
        unread = Export(status_url=export.status_url, types=export.types).model_dump_json()
        latest = {"state": unread, "polled_at": clock.now()}
        row = insert(session, OpenExportRow).values(key=_key(site, run), **latest)
        session.execute(row.on_conflict_do_update(index_elements=["key"], set_=latest))


def _key(site: Site, run: Run) -> str:
    return digest((run.address, run.cohort.group or site.settings.ehr.group, site.server(run).types))


def _clean_up(site: Site, run: Run, state: str) -> None:
    try:
        bulk.finish_export(site.server(run).client, Export.model_validate_json(state))
    except TrialsieveError:
        log.warning("The export could not be deleted from the server", exc_info=True)
    if run.request:
        with site.store.writing() as session:
            session.execute(delete(OpenExportRow).filter_by(key=_key(site, run)))


@contextmanager
def _cleaned_up_on_failure(site: Site, run: Run, job: Job) -> Iterator[None]:
    """A one-off screen leaves an export that the next could use."""
    try:
        yield
    except TrialsieveError as error:
        is_spoilt = isinstance(error, ExportLost | RequestRefused | OptOutsUnreadable)
        if site.is_last_try(job) and (is_spoilt if run.request else not isinstance(error, RetryLater)):
            _clean_up(site, run, job.work.export)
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
