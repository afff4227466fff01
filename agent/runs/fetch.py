"""The fetch step: reads a batch of charts, and keeps the last good one of any that cannot be believed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from sqlalchemy.orm import Session

from agent import clock
from agent.runs.doubts import keep_chart
from agent.runs.export import exported
from agent.runs.jobs import Job, Work, add_job, count, finishing, time_slice
from agent.runs.members import add_members, fetch_again, note_done
from agent.runs.site import Run, Site
from agent.store.patients import load_patients, note_check
from agent.store.people import honour_refusals, take_in
from agent.store.refusals import standing_now
from agent.store.results import SHOWN, worklists
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import RunRow, Step
from fhir_adapters.files import FileSource
from fhir_adapters.server.errors import ServerUnavailable
from fhir_adapters.server.export import Export
from fhir_adapters.server.source import UNREADABLE_IN_A_ROW, unless_nobody_is_sent
from fhir_adapters.sighting import Fetched


def fetch(site: Site, job: Job) -> None:
    run, began = site.run(job), clock.now()
    with site.store.reading() as session:
        patients = load_patients(session, job.work.patients)
    read = _read_what_can_be(site, run, job, patients)
    found, source = [each for each in read.values() if each], site.source(run)
    if run.request and len(found) >= min(UNREADABLE_IN_A_ROW, _count_members(site, run)):
        found = list(unless_nobody_is_sent(found))

    with finishing(site.store, job) as session:
        taken = take_in(session, run.source, found, source.privacy, run_id=run.id, as_of=run.as_of, read_at=began)
        fresh = {key for key, fetched in read.items() if fetched is None}
        stale, incomplete, reread = 0, 0, set()
        if fresh and isinstance(source, FileSource):
            fresh, incomplete = _confirm_unchanged(session, run, source, fresh)
        for fetched in found:
            patient = taken.people.get(fetched.patient_id)
            if patient is None or patient.key in taken.closed:
                continue
            is_joined = fetched.has_chart and any(link.merge for link in fetched.sighting.links)
            if (patient.key in taken.regrouped and not is_joined) or not (fetched.has_chart or patient.chart_digest):
                continue
            reread.add(patient.key)
            if keep_chart(session, patient, fetched, site.settings.runs, run_id=run.id, as_of=run.as_of):
                fresh.add(patient.key)
                incomplete += bool(fetched.chart.gaps)
            else:
                stale += 1
        if isinstance(source, FileSource):
            _note_read_from(source, taken.people.values(), fresh=fresh, closed=taken.closed)
        if not run.request:
            add_members(session, run, (patient.key for patient in taken.people.values()))
        fetch_again(session, run.id, taken.regrouped - taken.closed - reread)
        if fresh:
            add_job(session, Step.SCREEN, run.id, Work(tuple(sorted(fresh))))
        if rest := tuple(patient.key for patient in patients if patient.key not in read):
            add_job(session, Step.FETCH, run.id, replace(job.work, patients=rest))
        note_done(session, run, read.keys() - fresh)
        finished = len(job.work.patients) - len(fresh) - len(rest)
        count(session, run.id, finished=finished, stale=stale, incomplete=incomplete)


def _read_what_can_be(site: Site, run: Run, job: Job, patients: Sequence[PatientRow]) -> dict[int, Fetched | None]:
    """None stands for a chart that is known to be unchanged. It raises only if it could read nobody."""
    read: dict[int, Fetched | None] = {}
    try:
        for patient, fetched in time_slice(zip(patients, _read(site, run, job, patients), strict=True)):
            will_do = fetched is None or not fetched.passing_failure or fetched.sighting.grounds
            # With no earlier chart to fall back on, one with a gap is better than none.
            if will_do or run.request or (site.is_last_try(job) and not patient.chart_digest):
                read[patient.key] = fetched
    except ServerUnavailable:
        if run.request or not read:
            raise
    if patients and not read:
        raise ServerUnavailable("The FHIR server failed on part of the chart. Run `trialsieve doctor`.")
    return read


def _read(site: Site, run: Run, job: Job, patients: Sequence[PatientRow]) -> Iterator[Fetched | None]:
    source, work = site.source(run), job.work
    if isinstance(source, FileSource):
        return _from_files(site, run, source, patients)
    with site.store.reading() as session:
        shown = set(session.scalars(worklists().where(SHOWN, PatientRow.key.in_(work.patients))))

    def by_search(patient: PatientRow) -> Fetched | None:
        id, known = patient.fhir_id, site.recall(run.source, patient.fhir_id)
        if patient.withheld or patient.deceased:  # their records are not read for as long as that holds
            checked = source.check(id, known, labels=False)
            holds = any(not ground.since or ground.since <= run.as_of for ground in checked.sighting.grounds)
            return checked if holds else source.fetch(id, known)
        # A server's dates show no deletion. A worklist catches up at its next full read, and a screen has no next.
        since = patient.watermark if not (run.request or patient.stale_since or known.related) else None
        if not since or not (work.changes_only or work.labels or not source.changed_since(id, since)):
            return source.fetch(id, known)
        # A server's dates show no label that was added, and an export of changes may hold no Consents.
        labels = work.labels or patient.key in shown
        return source.check(id, known, labels=labels) if labels or work.changes_only else None

    def from_export(patient: PatientRow) -> Fetched:
        export, known = Export.model_validate_json(work.export), site.recall(run.source, patient.fhir_id)
        with site.store.reading() as session:
            resources, gaps = exported(session, run, patient.key)
        fetched = source.complete(
            patient.fhir_id, resources, types=export.types, gaps=gaps, open_hosts=export.open_hosts, known=known
        )
        return replace(fetched, watermark=datetime.fromisoformat(export.transaction_time))

    read = from_export if work.export and not work.changes_only else by_search
    return source.side_by_side(partial(read, patient) for patient in patients)  # type: ignore[misc]


def _from_files(site: Site, run: Run, files: FileSource, patients: Sequence[PatientRow]) -> Iterator[Fetched | None]:
    """If no chart has to be read, the files are not even parsed."""
    kept = [each for each in patients if each.read_from == files.fingerprint and each.chart_digest]
    closed = {each.fhir_id for each in kept if each.withheld or each.deceased}
    with site.store.reading() as session:  # a ground may have been lifted with no change to these files
        lifted = closed - standing_now(session, run.source, closed, run.as_of).keys() if closed else ()
    unchanged = {each.key for each in kept if not (each.stale_since or each.fhir_id in lifted)}
    for patient in patients:
        if patient.key in unchanged:
            yield None
        else:
            yield from (replace(each, watermark=clock.now()) for each in files.fetch_all([patient.fhir_id]))


def _confirm_unchanged(session: Session, run: Run, files: FileSource, keys: Collection[int]) -> tuple[set[int], int]:
    """Those who may be screened, since another source may have shown a refusal; and how many of them have gaps."""
    patients = load_patients(session, keys, lock=True)
    open_ = [each for each in patients if not (each.withheld or each.deceased)]
    closed = honour_refusals(session, run.source, open_, run_id=run.id, as_of=run.as_of)
    _note_read_from(files, open_, fresh=(), closed=closed)
    fresh = [each for each in open_ if each.key not in closed]
    if not run.request:  # only a worklist asks when refusals were last checked
        for patient in patients:
            note_check(patient, labels=True)
    return {each.key for each in fresh}, sum(each.watermark is None for each in fresh)


def _note_read_from(
    files: FileSource, patients: Iterable[PatientRow], *, fresh: Collection[int], closed: Collection[int]
) -> None:
    for patient in patients:
        if patient.key in fresh or (patient.key in closed and (patient.withheld or patient.deceased)):
            patient.read_from = files.fingerprint


def _count_members(site: Site, run: Run) -> int:
    with site.store.reading() as session:
        return session.get_one(RunRow, run.id).patients
