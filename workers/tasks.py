"""One task for each queue. It is handed a job's id, and finds all else in the store."""

import logging
import time
from functools import cache

from celery.exceptions import Reject

from agent.runs.broker import ALL_QUEUES, BrokerUnavailableError, make_celery, task_name
from agent.runs.dispatch import send_jobs
from agent.runs.execute import execute
from agent.runs.site import Site
from agent.settings import load_settings
from agent.store.database import StoreUnavailableError
from workers.process import Heartbeat, place_on_gpu

log = logging.getLogger(__name__)

OUTAGE_PAUSE_SECONDS = 5

app = make_celery(load_settings())
app.steps["worker"].add(Heartbeat)


@cache
def _site() -> Site:
    """Made in the child process, at its first job: neither CUDA nor a database connection survives a fork."""
    place_on_gpu()
    return Site(load_settings())


def _do_job(job_id: str) -> None:
    """A job's own failures are counted in the store. During an outage, its message goes back to its queue."""
    try:
        site = _site()
        with site.working:
            execute(site, job_id)
        send_jobs(site)
    except (StoreUnavailableError, BrokerUnavailableError):
        log.warning("Job put off", extra={"facts": {"job": job_id}}, exc_info=True)
        time.sleep(OUTAGE_PAUSE_SECONDS)
        raise Reject(requeue=True) from None


for _queue in ALL_QUEUES:
    app.task(_do_job, name=task_name(_queue))
