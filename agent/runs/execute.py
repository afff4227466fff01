"""Does one job, whichever process it is in."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from agent import clock
from agent.operating.logs import describe
from agent.runs import (
    alert,
    announce,
    check,
    end,
    export,
    feasibility,
    fetch,
    jobs,
    plan,
    publish,
    read,
    review,
    screen,
)
from agent.runs.jobs import ClaimLostError, Job, PostponedError
from agent.runs.site import Site
from agent.store.database import StoreUnavailableError
from agent.store.tables.runs import Step
from fhir_adapters.server.errors import JobUnconfirmed, RetryLater
from model.errors import InputError, TrialsieveError

log = logging.getLogger(__name__)

STEPS: dict[Step, Callable[[Site, Job], None]] = {
    Step.PLAN: plan.plan,
    Step.LIST: plan.list_members,
    Step.DIVIDE: plan.divide,
    Step.EXPORT: export.follow,
    Step.DOWNLOAD: export.download,
    Step.FETCH: fetch.fetch,
    Step.CHECK: check.check,
    Step.DISCARD: export.discard,
    Step.SCREEN: screen.screen,
    Step.READ: read.read,
    Step.REVIEW: review.review,
    Step.PUBLISH: publish.publish,
    Step.END: end.end,
    Step.ANNOUNCE: announce.announce,
    Step.ALERT: alert.alert,
    Step.FEASIBILITY: feasibility.count_feasibility,
}


def execute(site: Site, job_id: str) -> None:
    """Safe to call twice, or at the wrong time. It raises only if the store cannot be reached."""
    job = jobs.claim(site.store, job_id, site.settings.runs)
    if job is None:
        return
    about = {"job": job.id, "step": job.step, "run": job.run_id, "attempt": job.attempt}
    began = time.monotonic()
    with suppress(ClaimLostError):
        try:
            with _keeping_alive(site, job):
                STEPS[job.step](site, job)
            log.info("Job done", extra={"facts": {**about, "seconds": round(time.monotonic() - began, 3)}})
        except ClaimLostError:
            log.warning("Job was taken over", extra={"facts": about})
        except (PostponedError, RetryLater) as wait:
            with jobs.holding(site.store, job) as (_, row):
                row.attempts -= 1
                jobs.postpone(row, wait.seconds)
        except Exception as error:
            log.warning("Job failed", extra={"facts": about}, exc_info=True)
            unexplained, final = not isinstance(error, TrialsieveError), isinstance(error, InputError | JobUnconfirmed)
            with jobs.holding(site.store, job) as (session, row):
                jobs.fail(session, row, describe(error), site.settings.runs, unexplained=unexplained, final=final)
        except KeyboardInterrupt:
            with jobs.holding(site.store, job) as (_, row):
                jobs.postpone(row, 0)
            raise


@contextmanager
def _keeping_alive(site: Site, job: Job) -> Iterator[None]:
    """Renews the job's lease, which runs out only if this process dies."""
    lease, stop = site.settings.runs.lease_seconds, threading.Event()

    def renew() -> None:
        while not stop.wait(lease / 4):
            with suppress(ClaimLostError, StoreUnavailableError), jobs.holding(site.store, job) as (_, row):
                row.due_at = clock.now() + timedelta(seconds=lease)

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
