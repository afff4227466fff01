"""The screen step: redoes those of a batch's pairs that are due, and no others."""

from agent.runs.jobs import Job, Work, add_job, count, finishing
from agent.runs.site import Site
from agent.store import rescreen
from agent.store.patients import load_chart, load_patients
from agent.store.tables.runs import Step


def screen(site: Site, job: Job) -> None:
    run = site.run(job)
    versions = site.studies(run)
    screener = site.screener()
    now = rescreen.Conditions(screener.version, run.as_of)

    screened = {}
    for key in job.work.patients:
        with site.store.reading() as session:
            patient = next(iter(load_patients(session, [key])), None)
            causes = rescreen.due(session, patient, versions, now) if patient else {}
            chart = load_chart(session, key) if causes else None
        if patient and chart:
            due = [version for version in versions if version.study.id in causes]
            screenings = screener.screen(chart, [version.study for version in due], now.as_of)
            screened[key] = patient.chart_digest, list(zip(due, screenings, strict=True)), causes

    with finishing(site.store, job) as session:
        overtaken = []
        for patient in load_patients(session, screened, lock=True):
            chart_digest, pairs, causes = screened[patient.key]
            if patient.chart_digest == chart_digest:
                rescreen.record(session, run.id, patient, pairs, causes=causes, now=now)
            else:  # another run fetched a newer chart meanwhile
                overtaken.append(patient.key)
        if overtaken:
            add_job(session, Step.SCREEN, run.id, Work(tuple(overtaken)))
        again = len(overtaken)
        count(session, run.id, finished=len(job.work.patients) - again, evaluated=len(screened) - again)
