"""The screen step: redoes those of a batch's pairs that are due, and no others."""

from agent.runs.jobs import Job, Work, add_job, count, finishing, time_slice
from agent.runs.site import Site
from agent.store import rescreen
from agent.store.blobs import digest
from agent.store.patients import load_chart, load_patients
from agent.store.rescreen import Screened
from agent.store.tables.runs import Step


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
        rescreen.record(session, run.id, current, now)
        if rest:
            add_job(session, Step.SCREEN, run.id, Work(tuple(sorted(rest))))
        count(session, run.id, finished=len(job.work.patients) - len(rest), evaluated=len(current))
