"""Gets waiting jobs done: by sending their ids to workers, or with no broker, by doing them here."""

import time
from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import case, select, update

from agent import clock
from agent.runs.execute import execute
from agent.runs.site import Site
from agent.store.tables.runs import JobRow, JobState, Step

_LIVE = JobRow.state.in_((JobState.WAITING, JobState.RUNNING))


def advance(site: Site, on_progress: Callable[[], None] = lambda: None) -> None:
    """With a broker this returns at once. With none it returns when no job is left."""
    if site.broker:
        _find_lost_messages(site)
        send_jobs(site)
    else:
        while not site.stopping.is_set() and _work_once(site):
            on_progress()


def send_jobs(site: Site) -> None:
    """A job counts as sent only once the broker has confirmed it. One that is sent twice is still done once."""
    unsent = select(JobRow).where(_LIVE, JobRow.sent_at.is_(None)).order_by(JobRow.due_at).limit(200)
    while site.broker:
        with site.store.writing() as session:
            rows = session.scalars(unsent.with_for_update(skip_locked=True)).all()
            for row in rows:
                row.sent_at = clock.now()
                site.broker.send(row.step.queue, row.id, delay=(row.due_at - row.sent_at).total_seconds())
        if not rows:
            return


def _find_lost_messages(site: Site) -> None:
    """A job that is overdue while its queue is empty has no message left, as after a broker lost its data."""
    assert site.broker
    long_ago = clock.now() - timedelta(seconds=site.settings.runs.lease_seconds)
    overdue = select(JobRow.id).where(_LIVE, JobRow.due_at < long_ago, JobRow.sent_at < long_ago)
    with site.store.reading() as session:
        if not session.scalar(overdue.limit(1)):
            return
    idle = [queue.name for queue in site.broker.queues() if not queue.waiting]
    lost = overdue.where(JobRow.step.in_([step for step in Step if step.queue in idle]))
    with site.store.writing() as session:
        unlocked = lost.with_for_update(skip_locked=True)
        session.execute(update(JobRow).where(JobRow.id.in_(unlocked)).values(sent_at=None))


def _work_once(site: Site) -> bool:
    """Later steps go first, so that screening keeps pace with fetching. False if no job is left."""
    later_first = case({step.value: -step.order for step in Step}, value=JobRow.step)
    live = select(JobRow.id, JobRow.due_at).where(_LIVE).limit(1)
    with site.store.reading() as session:
        job = session.execute(live.where(JobRow.due_at <= clock.now()).order_by(later_first, JobRow.due_at)).first()
        soonest = job or session.execute(live.order_by(JobRow.due_at)).first()
    if job:
        with site.working:
            execute(site, job.id)
    elif soonest:
        time.sleep(min(max((soonest.due_at - clock.now()).total_seconds(), 0), 1))
    return soonest is not None
