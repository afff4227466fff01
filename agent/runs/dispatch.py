"""Gets waiting jobs done: by sending their ids to workers, or with no broker, by doing them here."""

import time
from collections.abc import Callable, Collection, Generator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, case, select, update

from agent import clock
from agent.runs.execute import doing
from agent.runs.forks import Forks
from agent.runs.site import Site
from agent.store.history import FOR_ANY_WORKER
from agent.store.tables.runs import JobRow, JobState, Step

_LIVE = JobRow.state.in_((JobState.WAITING, JobState.RUNNING))
_LATER_FIRST = case({step.value: -step.order for step in Step}, value=JobRow.step)

_Paused = Generator[Future[Any], None, None]


def advance(site: Site, on_progress: Callable[[], None] = lambda: None) -> None:
    """With a broker this returns at once. With none it returns when no job is left."""
    if site.broker:
        _find_lost_messages(site)
        send_jobs(site)
    else:
        for _ in work_through(site):
            on_progress()


def send_jobs(site: Site) -> None:
    """A job counts as sent only once the broker has confirmed it. One that is sent twice is still done once."""
    unsent = select(JobRow).where(_LIVE, FOR_ANY_WORKER, JobRow.sent_at.is_(None)).order_by(JobRow.due_at).limit(200)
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


def work_through(site: Site, screen_id: int | None = None) -> Generator[bool, None, None]:
    """Does the standing runs' jobs here, or those of one one-off screen, and yields True after each turn.

    While forks screen some batches, this process fetches the next.
    """
    ours = FOR_ANY_WORKER if screen_id is None else JobRow.run_id == screen_id
    forks = Forks(site.cores, site.store)
    in_hand: dict[str, tuple[_Paused, Future[Any]]] = {}

    def go_on(job_id: str, job: _Paused) -> None:
        with site.working:
            while (future := next(job, None)) and future.done():
                pass
        if future:
            in_hand[job_id] = job, future

    try:
        while in_hand or not site.stopping.is_set():
            has_room = len(in_hand) < forks.room and not site.stopping.is_set()
            if ready := next((id for id, (_, future) in in_hand.items() if future.done()), None):
                go_on(ready, in_hand.pop(ready)[0])
            elif (found := _next_job(site, ours, but=in_hand) if has_room else None) and not found[1]:
                go_on(found[0], doing(site, found[0], forks))
            elif in_hand:
                wait([future for _, future in in_hand.values()], timeout=1, return_when=FIRST_COMPLETED)
            elif found:
                forks.retire()  # an idle fork would hold patients' text
                time.sleep(min(found[1], 1))
            else:
                return
            yield True
    finally:
        with ExitStack() as closing:
            closing.callback(forks.retire)
            for job, future in in_hand.values():
                future.cancel()
                closing.callback(job.close)


def _next_job(site: Site, ours: ColumnElement[bool], *, but: Collection[str]) -> tuple[str, float] | None:
    """With the seconds until it is due. Later steps go first, so that screening keeps pace with fetching."""
    live = select(JobRow.id, JobRow.due_at).where(_LIVE, ours, JobRow.id.not_in(list(but))).limit(1)
    with site.store.reading() as session:
        job = session.execute(live.where(JobRow.due_at <= clock.now()).order_by(_LATER_FIRST, JobRow.due_at)).first()
        job = job or session.execute(live.order_by(JobRow.due_at)).first()
    return (job.id, max((job.due_at - clock.now()).total_seconds(), 0)) if job else None
