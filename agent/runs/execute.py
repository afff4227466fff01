"""Does one job, whichever process it is in."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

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
from agent.runs.forks import ForkKilledError, Forks
from agent.runs.jobs import ClaimLostError, Job, PostponedError
from agent.runs.site import Site
from agent.store.database import StoreUnavailableError
from agent.store.tables.runs import Step
from fhir_adapters.server.errors import JobUnconfirmed, RetryLater, ServerUnavailable
from model.errors import InputError, TrialsieveError

log = logging.getLogger(__name__)

_DOWNLOADS = 3  # a one-off screen's tries at a file that breaks off

STEPS: dict[Step, Callable[[Site, Job], None]] = {
    Step.PLAN: plan.plan,
    Step.LIST: plan.list_members,
    Step.DIVIDE: plan.divide,
    Step.EXPORT: export.follow,
    Step.DOWNLOAD: export.download,
    Step.FETCH: fetch.fetch,
    Step.CHECK: check.check,
    Step.DISCARD: export.discard,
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
    for _ in doing(site, job_id, Forks()):
        pass


def doing(site: Site, job_id: str, forks: Forks) -> Generator[Future[Any], None, None]:
    """The job, pausing wherever it waits for a fork. A one-off screen's job also raises what it fails with."""
    job = jobs.claim(site.store, job_id, site.settings.runs)
    if job is None:
        return
    about = {"job": job.id, "step": job.step, "run": job.run_id, "attempt": job.attempt}
    began = time.monotonic()
    with suppress(ClaimLostError):
        try:
            with _keeping_alive(site, job):
                if job.step == Step.SCREEN:
                    yield from screen.screen(site, job, forks)
                else:
                    STEPS[job.step](site, job)
            log.info("Job done", extra={"facts": {**about, "seconds": round(time.monotonic() - began, 3)}})
        except ClaimLostError:
            log.warning("Job was taken over", extra={"facts": about})
        except PostponedError as wait:
            with jobs.holding(site.store, job) as (_, row):
                row.attempts -= 1
                jobs.postpone(row, wait.seconds)
        except Exception as error:
            if job.run_id in site.screens:
                _try_again_or_end(site, job, error)
            elif isinstance(error, RetryLater):
                with jobs.holding(site.store, job) as (session, row):
                    jobs.put_off(session, row, error.seconds, site.settings.runs)
            else:
                log.warning("Job failed", extra={"facts": about}, exc_info=True)
                _fail(site, job, error)
        except (KeyboardInterrupt, GeneratorExit):
            with jobs.holding(site.store, job) as (_, row):
                jobs.postpone(row, 0)
            raise


def _fail(site: Site, job: Job, error: Exception) -> None:
    unexplained = isinstance(error, ForkKilledError) or not isinstance(error, TrialsieveError)
    final = isinstance(error, InputError | JobUnconfirmed)
    with jobs.holding(site.store, job) as (session, row):
        jobs.fail(session, row, describe(error), site.settings.runs, unexplained=unexplained, final=final)


def _try_again_or_end(site: Site, job: Job, error: Exception) -> None:
    """Somebody is waiting for a one-off screen, and each of its requests has been retried already."""
    broke_off = job.step == Step.DOWNLOAD and isinstance(error, ServerUnavailable) and not isinstance(error, RetryLater)
    if not broke_off or job.attempt >= _DOWNLOADS:
        raise error
    with jobs.holding(site.store, job) as (_, row):
        jobs.postpone(row, 0)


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
