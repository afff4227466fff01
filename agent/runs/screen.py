"""The screen step: redoes those of a batch's pairs that are due, and no others."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs.alert import request_alerts
from agent.runs.forks import Forks
from agent.runs.jobs import Job, Work, add_job, count, finishing, time_slice
from agent.runs.members import note_done
from agent.runs.site import Run, Site
from agent.store import rescreen, screenings
from agent.store.blobs import digest
from agent.store.database import Store
from agent.store.passed_over import Conditions, Due, Screened
from agent.store.patients import load_patients
from agent.store.readings import ChartChangedError, charts_in_store, save_additions
from agent.store.results import LISTED
from agent.store.tables.patients import ChartRow, PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import RunRow, Step
from model.memory.stored_chart import Additions
from model.screening import Detail, Screening
from model.study import Study

if TYPE_CHECKING:
    from model.screener import Screener

_STUDIES_KEPT = 5000
_decode = msgspec.msgpack.Decoder(tuple[dict[int, list[Screening]], dict[int, Additions]]).decode


@dataclass(frozen=True, slots=True, repr=False)
class Task:
    """All that screening a batch needs besides the screener and the store, so that a fork can do it."""

    as_of: date
    detail: Detail
    studies: dict[int, Study]  # by their version's key
    digests: dict[int, str]  # of the charts, by patient key
    due: dict[int, list[int]]  # by patient key, the keys of their studies


def screen(site: Site, job: Job, forks: Forks) -> Iterator[Future[bytes]]:
    """It yields the screening's future, and is to be resumed when that is done."""
    run, screener = site.run(job), site.screener()
    now, detail = conditions(screener, run), run.request.depth.detail if run.request else Detail.NEAR
    chart_digests, due = _find_due(site, run, job, now)
    studies = {version.key: version.study for pairs in due.values() for version, _ in pairs}
    task = Task(now.as_of, detail, studies, chart_digests, {key: [v.key for v, _ in due[key]] for key in sorted(due)})

    results: dict[int, list[Screening]] = {}
    additions: dict[int, Additions] = {}
    if due:
        forks = forks if screener.describe_device() == "cpu" else Forks()  # CUDA does not survive a fork
        yield (future := forks.submit(screen_batch, (screener, site.store), task, epoch=site.last_forgetting))
        results, additions = _decode(forks.result(future))
    screened = {
        key: [Screened(version, result, cause) for (version, cause), result in zip(due[key], own, strict=True)]
        for key, own in results.items()
    }

    with finishing(site.store, job) as session:
        locked = load_patients(session, screened, lock=True)
        # Another run may have fetched a newer chart meanwhile.
        current = {each: screened[each.key] for each in locked if each.chart_digest == chart_digests[each.key]}
        rest = due.keys() - screened.keys() | {patient.key for patient in locked if patient not in current}
        save_additions(session, {patient.key: additions[patient.key] for patient in current})
        unchecked = () if run.request else _about_to_be_listed_unchecked(session, run.id, current)
        current = {patient: pairs for patient, pairs in current.items() if patient.key not in unchecked}
        if run.request:
            screenings.record(session, current, now, run.request.depth)
        else:
            rescreen.record(session, run.id, current, now)
            request_alerts(session, run.id, among=[patient.key for patient in current])
        if rest:
            add_job(session, Step.SCREEN, run.id, Work(tuple(sorted(rest))))
        if unchecked:
            add_job(session, Step.FETCH, run.id, Work(unchecked, labels=True))
        note_done(session, run, done := {*job.work.patients} - rest - {*unchecked})
        count(session, run.id, finished=len(done), evaluated=len(current))


def conditions(screener: "Screener", run: Run) -> Conditions:
    return Conditions(digest(screener.version), run.as_of)


def screen_batch(shared: tuple["Screener", Store], task: Task) -> bytes:
    """The results and what was newly read, by patient key. It stops when time is up, and skips a changed chart.

    MessagePack leaves a fork many times faster than a pickle would.
    """
    screener, store = shared
    studies = {key: _same(study) for key, study in task.studies.items()}
    results, additions = {}, {}
    for chart in time_slice(charts_in_store(store, list(task.due))):
        if chart.digest == task.digests[chart.key]:
            with suppress(ChartChangedError):
                own = [studies[each] for each in task.due[chart.key]]
                results[chart.key] = screener.screen(chart, own, task.as_of, task.detail)
                additions[chart.key] = chart.additions
    return msgspec.msgpack.encode((results, additions))


@lru_cache(_STUDIES_KEPT)
def _same(study: Study) -> Study:
    """A fork gets new copies with each task, which the screener would compare in full with its own for every pair."""
    return study


def _find_due(site: Site, run: Run, job: Job, now: Conditions) -> tuple[dict[int, str], Due]:
    """By patient key, of those who have a chart and any pair that is due: the chart's digest, and those pairs."""
    versions = () if run.request else site.studies(run)
    with site.store.reading() as session:
        patients = load_patients(session, job.work.patients)
        if run.request:
            wanted = {patient: run.versions_for(patient.fhir_id) for patient in patients}
            due = screenings.due(session, wanted, now, run.request.depth)
        else:
            due = rescreen.due(session, patients, versions, now)
        own = select(ChartRow.patient_key).where(ChartRow.patient_key.in_([key for key in due if due[key]]))
        due = {key: due[key] for key in session.scalars(own)}
    return {patient.key: patient.chart_digest for patient in patients if patient.key in due}, due


def _about_to_be_listed_unchecked(
    session: Session, run_id: int, screened: Mapping[PatientRow, Sequence[Screened]]
) -> tuple[int, ...]:
    """Their charts were read before this run. They go back to have their refusals checked, and are screened again."""
    began = session.scalars(select(RunRow.started_at).filter_by(id=run_id)).one()
    pairs = {
        (pair.screening.study, patient.key)
        for patient, own in screened.items()
        if not patient.checked_at or patient.checked_at < began
        for pair in own
        if pair.screening.outcome.listed
    }
    if pairs:
        listed = select(ResultRow.study_id, ResultRow.patient_key).where(ResultRow.outcome.in_(LISTED))
        among = ResultRow.patient_key.in_({key for _, key in pairs})
        pairs -= {(study_id, key) for study_id, key in session.execute(listed.where(among))}
    return tuple(sorted({key for _, key in pairs}))
