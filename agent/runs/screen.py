"""The screen step: redoes those of a batch's pairs that are due, and no others."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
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
from agent.store.blobs import digest, unpack
from agent.store.passed_over import Conditions, Due, Screened
from agent.store.patients import load_patients, packed_charts
from agent.store.results import LISTED
from agent.store.screenings import Depth
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import RunRow, Step
from model.chart import Chart
from model.screening import Screening
from model.study import Study

if TYPE_CHECKING:
    from model.screener import Screener

_FOR_A_WORKLIST = Depth(everything=True)
_STUDIES_KEPT = 5000
_decode = msgspec.msgpack.Decoder(dict[int, list[Screening]]).decode


@dataclass(frozen=True, slots=True, repr=False)
class Task:
    """All that screening a batch needs besides the screener, so that a fork can do it."""

    as_of: date
    depth: Depth
    studies: dict[int, Study]  # by their version's key
    charts: dict[int, bytes]  # packed, by patient key
    due: dict[int, list[int]]  # by patient key, the keys of their studies


def screen(site: Site, job: Job, forks: Forks) -> Iterator[Future[bytes]]:
    """It yields the screening's future, and is to be resumed when that is done."""
    run, screener = site.run(job), site.screener()
    now, depth = conditions(screener, run), run.request.depth if run.request else _FOR_A_WORKLIST
    chart_digests, due, charts = _find_due(site, run, job, now)
    studies = {version.key: version.study for pairs in due.values() for version, _ in pairs}
    task = Task(now.as_of, depth, studies, charts, {key: [v.key for v, _ in due[key]] for key in sorted(charts)})

    results: dict[int, list[Screening]] = {}
    if charts:
        forks = forks if screener.describe_device() == "cpu" else Forks()  # CUDA does not survive a fork
        yield (future := forks.submit(screen_batch, screener, task, epoch=site.last_forgetting))
        results = _decode(forks.result(future))
    screened = {
        key: [Screened(version, result, cause) for (version, cause), result in zip(due[key], own, strict=True)]
        for key, own in results.items()
    }

    with finishing(site.store, job) as session:
        locked = load_patients(session, screened, lock=True)
        # Another run may have fetched a newer chart meanwhile.
        current = {each: screened[each.key] for each in locked if each.chart_digest == chart_digests[each.key]}
        rest = charts.keys() - screened.keys() | {patient.key for patient in locked if patient not in current}
        unchecked = () if run.request else _about_to_be_listed_unchecked(session, run.id, current)
        current = {patient: pairs for patient, pairs in current.items() if patient.key not in unchecked}
        if run.request:
            screenings.record(session, current, now, depth)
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


def screen_batch(screener: "Screener", task: Task) -> bytes:
    """By patient key, as many as time allows. MessagePack leaves a fork many times faster than a pickle would."""
    studies = {key: _same(study) for key, study in task.studies.items()}
    results = {}
    for key, own in time_slice(task.due.items()):
        chart = unpack(task.charts[key], Chart)
        results[key] = screen_chart(screener, chart, [studies[each] for each in own], task.as_of, task.depth)
    return msgspec.msgpack.encode(results)


def screen_chart(
    screener: "Screener", chart: Chart, studies: Sequence[Study], as_of: date, depth: Depth
) -> list[Screening]:
    if depth.in_full:
        return screener.screen(chart, studies, as_of, in_full=True)
    return (screener.screen if depth.everything else screener.screen_for_list)(chart, studies, as_of)


@lru_cache(_STUDIES_KEPT)
def _same(study: Study) -> Study:
    """A fork gets new copies with each task, which the screener would compare in full with its own for every pair."""
    return study


def _find_due(site: Site, run: Run, job: Job, now: Conditions) -> tuple[dict[int, str], Due, dict[int, bytes]]:
    """By patient key: each chart's digest, the pairs that are due, and the charts that have any."""
    versions = () if run.request else site.studies(run)
    with site.store.reading() as session:
        patients = load_patients(session, job.work.patients)
        if run.request:
            wanted = {patient: run.versions_for(patient.fhir_id) for patient in patients}
            due = screenings.due(session, wanted, now, run.request.depth)
        else:
            due = rescreen.due(session, patients, versions, now)
        charts = packed_charts(session, (key for key, pairs in due.items() if pairs))
    return {patient.key: patient.chart_digest for patient in patients}, due, charts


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
