"""One task for each queue. It is handed a job's id, and finds all else in the store."""

import logging
from functools import cache

from celery import Task

from agent.runs.broker import QUEUES, BrokerUnavailableError, make_celery, task_name
from agent.runs.dispatch import send_jobs
from agent.runs.execute import execute
from agent.runs.site import Site
from agent.settings import load_settings
from agent.store.database import StoreUnavailableError
from workers.process import Heartbeat, place_on_gpu

log = logging.getLogger(__name__)

app = make_celery(load_settings())
app.steps["worker"].add(Heartbeat)


@cache
def _site() -> Site:
    """Made in the child process, at its first job: neither CUDA nor a database connection survives a fork."""
    place_on_gpu()
    return Site(load_settings())


def _do_job(task: Task, job_id: str) -> None:
    """A job's own failures are counted in the store. Only an outage of the store or the broker is retried here.

    Should it outlast the retries, the job is still in the store, where the scheduler finds it and sends it again.
    """
    try:
        site = _site()
        with site.working:
            execute(site, job_id)
        send_jobs(site)
    except (StoreUnavailableError, BrokerUnavailableError) as error:
        log.warning("Job put off", extra={"facts": {"job": job_id}}, exc_info=True)
        raise task.retry(exc=error, countdown=min(2**task.request.retries, 30)) from None


for _queue in QUEUES:
    app.task(_do_job, name=task_name(_queue), bind=True, max_retries=20)
