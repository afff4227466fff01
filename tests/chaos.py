"""`make chaos`: one run with everything going wrong must end as an undisturbed one does.

It starts a PostgreSQL and a RabbitMQ of its own, so that it can kill them. Each blow waits for the moment at which
it hurts, and the whole check fails if that moment never comes.
"""

import argparse
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path

from sqlalchemy import func, select

from agent.demo import SEED, STUDIES
from agent.demo.charts import generate_patient
from agent.runs.broker import QUEUES
from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.runs.start import start_runs
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.database import StoreUnavailableError, open_store
from agent.store.history import dead_letters
from agent.store.studies import add_study, list_studies
from agent.store.tables.runs import JobRow, JobState, RunRow, RunState, Step
from agent.studies.read import read_studies
from deploy.local.processes import service, wait_until, worker
from deploy.local.servers import Postgres, RabbitMQ
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import choosing_ids, stored_results, subjects_on, variables
from tests.mock_ehr import MockEhr

AS_OF = date(2025, 8, 1)
PATIENCE = 3600


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--patients", type=int, default=2000)
    patients = parser.parse_args().patients
    with ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix="trialsieve-chaos-"))
        charts = (generate_patient(SEED, number, AS_OF, notes=number % 20 == 0) for number in range(patients))
        ehr = stack.enter_context(MockEhr(resource for chart in charts for resource in chart))
        calm_server, server = (choosing_ids(stack.enter_context(MockEhr())) for _ in range(2))

        say(f"Screening {patients} patients undisturbed, in one process. Logs are in {folder}.")
        calm = stack.enter_context(Site(Settings(home=folder / "calm", **sections(ehr, calm_server))))
        set_up(calm, ehr)
        start_run(calm)
        advance(calm)

        say("Screening them on workers, with 20% of FHIR calls failing.")
        database, broker = stack.enter_context(Postgres(folder)), stack.enter_context(RabbitMQ(folder))
        chosen = sections(ehr, server) | {"store": {"url": database.url}, "broker": {"url": broker.url}}
        open_store(Settings(**chosen), migrate=True).close()
        site, env = stack.enter_context(Site(Settings(home=folder / "chaos", **chosen))), variables(chosen)
        workers = {queue: stack.enter_context(worker(queue, folder, env)) for queue in QUEUES}
        stack.enter_context(service("scheduler", ["trialsieve", "scheduler"], folder, env))
        set_up(site, ehr)
        ehr.failure_rate = server.failure_rate = 0.2
        ehr.requests.clear()
        first = start_run(site)

        def strike(what, process, step, share):
            wait_until(lambda: is_at(site, first, step, share), f"the moment to {what}", seconds=PATIENCE)
            process.kill()
            say(f"  {what}: done during a {step} job")
            process.start()

        strike("kill the fetch worker", workers["fetch"], Step.FETCH, 0)
        strike("kill the screen worker", workers["screen"], Step.SCREEN, 0.1)
        strike("kill and restart the broker", broker, Step.SCREEN, 0.25)
        strike("kill and restart the database", database, Step.SCREEN, 0.4)
        wait_until(lambda: is_at(site, first, Step.SCREEN, 0.5), "the moment to overlap", seconds=PATIENCE)
        second = start_run(site)
        say("  start an overlapping run: done")
        wait_until(lambda: server.all("ResearchSubject"), "the first subject", seconds=PATIENCE)
        strike("kill the publish worker", workers["publish"], Step.PUBLISH, 0)
        wait_until(lambda: unfinished(site) == 0, "both runs to end", seconds=PATIENCE)
        passed = verdict(calm, calm_server, site, server, runs=(first, second), calls=len(ehr.requests))
    if passed:
        shutil.rmtree(folder)
    return 0 if passed else 1


def sections(ehr, server):
    """Waits are shortened, and nothing else."""
    return {
        "ehr": {"url": ehr.url, "backoff_seconds": 0.01},
        "write": {"url": server.url, "backoff_seconds": 0.01},
        "runs": {"lease_seconds": 20, "write_seconds": 20, "retry_seconds": 1},
        "scheduler": {"tick_seconds": 2},
    }


def set_up(site, ehr):
    with site.store.writing() as session:
        save_cohort(session, "everyone", ehr.url, Cohort())
        for study in read_studies(str(STUDIES)):
            add_study(session, study, cohort="everyone")


def start_run(site):
    """With a broker, the scheduler sends its first job."""
    with site.store.writing() as session:
        return start_runs(session, [study.id for study in list_studies(session)], trigger="chaos", as_of=AS_OF)[0].id


def is_at(site, run_id, step, share):
    with suppress(StoreUnavailableError), site.store.reading() as session:
        run = session.get_one(RunRow, run_id)
        if run.ended_at:
            sys.exit(f"The run ended ({run.state}) before every blow was struck. {run.error}")
        running = session.scalar(select(JobRow.id).filter_by(step=step, state=JobState.RUNNING).limit(1))
        return running and run.finished >= share * run.patients
    return False


def unfinished(site):
    with site.store.reading() as session:
        return session.scalar(select(func.count()).where(JobRow.state != JobState.DEAD))


def verdict(calm, calm_server, site, server, *, runs, calls):
    expected, found = stored_results(calm.store), stored_results(site.store)
    expected_subjects, subjects = Counter(subjects_on(calm_server)), Counter(subjects_on(server))
    with site.store.reading() as session:
        rows, dead = [session.get_one(RunRow, run_id) for run_id in runs], len(dead_letters(session))
    for run in rows:
        say(f"Run {run.id}: {run.state}, {run.finished} of {run.patients} patients, {run.evaluated} evaluated")
    say(f"Calls to the EHR: {calls}")
    say(f"Results: {len(found)}; undisturbed: {len(expected)}")
    say(f"Subjects: {subjects.total()}; undisturbed: {expected_subjects.total()}")
    faults = {
        "Results that differ": sum(expected.get(pair) != found.get(pair) for pair in {*expected, *found}),
        "Subjects that differ": len(set(subjects) ^ set(expected_subjects)),
        "Duplicate subjects": subjects.total() - len({(study, patient) for study, patient, _ in subjects}),
        "Duplicate studies and Lists": sum(
            abs(len(server.all(kind)) - len(calm_server.all(kind))) for kind in ("ResearchStudy", "List")
        ),
        "Dead letters": dead,
        "Runs not done": sum(run.state != RunState.DONE or run.finished != run.patients for run in rows),
    }
    for name, count in faults.items():
        say(f"{name}: {count}")
    passed = bool(expected_subjects) and not any(faults.values())
    say("PASSED" if passed else "FAILED")
    return passed


def say(line):
    print(f"{time.strftime('%X')} {line}", flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.exit(main())
