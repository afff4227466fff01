"""Says that a run has ended, however it went. It is a job of its own, so it is retried and cannot fail the run."""

import logging

from agent.operating.digest import send_digests
from agent.runs.alert import request_alerts
from agent.runs.jobs import Job, finishing
from agent.runs.site import Site
from agent.store.history import count_changes
from agent.store.tables.runs import RunRow

log = logging.getLogger(__name__)


def announce(site: Site, job: Job) -> None:
    send_digests(site, job)
    with site.store.reading() as session:
        run = session.get_one(RunRow, job.run_id)
        new, dropped = count_changes(session, run.id)
    facts = {"run": run.id, "state": run.state, "patients": run.patients, "new": new, "dropped": dropped}
    with finishing(site.store, job) as session:
        request_alerts(session, job.run_id)
        log.info("Run ended", extra={"facts": facts})
