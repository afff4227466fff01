"""One job at a time holds the lock to write a study's subjects.

Two writers could each find no subject and each create one, and conditional create does not prevent that on every
server. If a job dies or gets no answer, its lock lasts for as long as its last request could still land. The next job
then finds that subject instead of making another.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from sqlalchemy import Update, update

from agent import clock
from agent.runs.jobs import Job, PostponedError, holding
from agent.runs.site import Site
from agent.store.database import insert
from agent.store.tables.publishing import PublishLockRow


@contextmanager
def held(site: Site, job: Job) -> Iterator[None]:
    take(site, job)
    try:
        yield
    finally:
        with site.store.writing() as session:
            session.execute(_giving_up(job).values(until=None))


def take(site: Site, job: Job) -> None:
    """Or renews it, before each write."""
    with holding(site.store, job) as (session, _):
        lock = session.get(PublishLockRow, _study(job), with_for_update=True)
        if lock is None:
            session.execute(insert(session, PublishLockRow).values(study=_study(job)).on_conflict_do_nothing())
            lock = session.get_one(PublishLockRow, _study(job), with_for_update=True)
        if lock.holder != job.claim and lock.until and lock.until > clock.now():
            raise PostponedError(site.settings.runs.retry_seconds)
        lock.holder, lock.until = job.claim, clock.now() + timedelta(seconds=site.settings.runs.write_seconds)


def let_lapse(site: Site, job: Job) -> None:
    """Nobody gets the lock until its time has run out."""
    with site.store.writing() as session:
        session.execute(_giving_up(job))


def _giving_up(job: Job) -> Update:
    return update(PublishLockRow).filter_by(study=_study(job), holder=job.claim).values(holder=None)


def _study(job: Job) -> str:
    return job.study_id or job.work.study
