"""The fetch step: reads a batch of charts, and keeps the last good one of any that cannot be believed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy.orm import Session

from agent import clock
from agent.runs.export import exported
from agent.runs.jobs import Job, Work, add_job, count, finishing, time_slice
from agent.runs.site import Run, Site
from agent.store import rescreen
from agent.store.patients import load_chart, load_patients, mark_stale, save_chart
from agent.store.tables.patients import PatientRow
from agent.store.tables.runs import Step
from fhir_adapters.files import FileSource
from fhir_adapters.server.errors import ServerUnavailable
from fhir_adapters.server.export import Export
from fhir_adapters.server.source import Fetched
from model.chart import Chart


def fetch(site: Site, job: Job) -> None:
    run = site.run(job)
    with site.store.reading() as session:
        patients = load_patients(session, job.work.patients)
    read = _read_what_can_be(site, run, job, patients)

    with finishing(site.store, job) as session:
        fresh, stale, incomplete = [], 0, 0
        for patient in load_patients(session, read, lock=True):
            fetched = read[patient.key]
            if fetched and (doubt := _doubt(session, patient, fetched, site.settings.runs.empty_days)):
                mark_stale(session, [patient.key], doubt)
                stale += 1
                continue
            if fetched:
                save_chart(session, patient, fetched.chart, today=run.as_of, watermark=fetched.watermark)
                incomplete += bool(fetched.chart.gaps)
                if fetched.chart.withheld:
                    rescreen.withdraw(session, run.id, patient, fetched.chart.withheld)
            fresh.append(patient.key)
        if fresh:
            add_job(session, Step.SCREEN, run.id, Work(tuple(fresh)))
        if rest := tuple(patient.key for patient in patients if patient.key not in read):
            add_job(session, Step.FETCH, run.id, replace(job.work, patients=rest))
        finished = len(job.work.patients) - len(fresh) - len(rest)
        count(session, run.id, finished=finished, stale=stale, incomplete=incomplete)


def _read_what_can_be(site: Site, run: Run, job: Job, patients: Sequence[PatientRow]) -> dict[int, Fetched | None]:
    """None stands for a chart that is known to be unchanged. It raises only if it could read nobody."""
    read: dict[int, Fetched | None] = {}
    last_attempt = job.attempt >= site.settings.runs.attempts
    try:
        for patient, fetched in time_slice(zip(patients, _read(site, run, job, patients), strict=True)):
            # With no earlier chart to fall back on, one with a gap is better than none.
            if not (fetched and fetched.passing_failure) or (last_attempt and not patient.chart_digest):
                read[patient.key] = fetched
    except ServerUnavailable:
        if not read:
            raise
    if patients and not read:
        raise ServerUnavailable("The FHIR server failed on part of the chart. Run `trialsieve doctor`.")
    return read


def _read(site: Site, run: Run, job: Job, patients: Sequence[PatientRow]) -> Iterator[Fetched | None]:
    source = site.source(run)
    if isinstance(source, FileSource):
        charts = source.charts(patient.fhir_id for patient in patients)
        return (Fetched(patient_id=chart.patient.id, chart=chart, watermark=clock.now()) for chart in charts)

    def by_search(patient: PatientRow) -> Fetched | None:
        known = patient.watermark if not patient.stale_since else None
        if known and (job.work.changes_only or not source.changed_since(patient.fhir_id, known)):
            return None
        return source.fetch(patient.fhir_id)

    def from_export(patient: PatientRow) -> Fetched:
        export = Export.model_validate_json(job.work.export)
        with site.store.reading() as session:
            resources, gaps = exported(session, run, patient.key)
        fetched = source.complete(
            patient.fhir_id, resources, types=export.types, gaps=gaps, open_hosts=export.open_hosts
        )
        return replace(fetched, watermark=datetime.fromisoformat(export.transaction_time))

    read = from_export if job.work.export and not job.work.changes_only else by_search
    return source.side_by_side(partial(read, patient) for patient in patients)  # type: ignore[misc]


def _doubt(session: Session, patient: PatientRow, fetched: Fetched, empty_days: int) -> str:
    """Why a chart should not replace the last one, or "". One that stays as it is for long enough is believed."""
    chart = fetched.chart
    if fetched.problem:
        doubt = f"The FHIR server does not send this patient ({fetched.problem})."
    elif chart.withheld and chart.gaps:  # not an opt-out: it is unknown whether there is one
        doubt = f"{chart.withheld}."
    elif fetched.gone or chart.withheld or _has_records(chart) or not _has_records(load_chart(session, patient.key)):
        return ""
    else:
        doubt = "The chart came back empty."
    since = patient.stale_since if patient.stale_reason == doubt else None
    return "" if since and clock.now() - since >= timedelta(days=empty_days) else doubt


def _has_records(chart: Chart | None) -> bool:
    return bool(chart and (chart.visits or chart.notes))
