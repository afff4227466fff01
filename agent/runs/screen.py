"""The screen step: redoes those of a batch's pairs that are due, and no others."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs.alert import request_alerts
from agent.runs.jobs import Job, Work, add_job, count, finishing, time_slice
from agent.runs.site import Site
from agent.store import rescreen
from agent.store.blobs import digest
from agent.store.patients import load_chart, load_patients
from agent.store.rescreen import Screened
from agent.store.results import LISTED
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import RunRow, Step


def screen(site: Site, job: Job) -> None:
    run, screener = site.run(job), site.screener()
    versions, now = site.studies(run), rescreen.Conditions(digest(screener.version), run.as_of)
    with site.store.reading() as session:
        patients = load_patients(session, job.work.patients)
        due = rescreen.due(session, patients, versions, now)
    chart_digests = {patient.key: patient.chart_digest for patient in patients}

    screened: dict[int, list[Screened]] = {}
    rest = {key for key, pairs in due.items() if pairs}
    for key in time_slice(sorted(rest)):
        rest.remove(key)
        with site.store.reading() as session:
            chart = load_chart(session, key)
        if chart:
            results = screener.screen(chart, [version.study for version, _ in due[key]], now.as_of)
            screened[key] = [Screened(v, result, cause) for (v, cause), result in zip(due[key], results, strict=True)]

    with finishing(site.store, job) as session:
        locked = load_patients(session, screened, lock=True)
        # Another run may have fetched a newer chart meanwhile.
        current = {each: screened[each.key] for each in locked if each.chart_digest == chart_digests[each.key]}
        rest.update(patient.key for patient in locked if patient not in current)
        unchecked = _about_to_be_listed_unchecked(session, run.id, current)
        current = {patient: pairs for patient, pairs in current.items() if patient.key not in unchecked}
        rescreen.record(session, run.id, current, now)
        request_alerts(session, run.id, among=[patient.key for patient in current])
        if rest:
            add_job(session, Step.SCREEN, run.id, Work(tuple(sorted(rest))))
        if unchecked:
            add_job(session, Step.FETCH, run.id, Work(unchecked, labels=True))
        count(session, run.id, finished=len(job.work.patients) - len(rest) - len(unchecked), evaluated=len(current))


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
