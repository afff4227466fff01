"""A one-off screen: a run that feeds no worklist.

It has a standing run's steps. Only the process that started it does its jobs, since somebody is waiting there for the
results, and an error ends it instead of being tried again for minutes. Once it has ended, the store keeps only what
makes the next screen quicker.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from agent.runs.dispatch import work_through
from agent.runs.jobs import Work, add_job, batches
from agent.runs.members import members_in_order
from agent.runs.plan import contents_of
from agent.runs.request import Request
from agent.runs.results import results_of
from agent.runs.site import Run, Site
from agent.store.cohorts import source_name
from agent.store.database import StoreUnavailableError
from agent.store.listings import ABANDONED, clear_ended_screens
from agent.store.screenings import versions_of
from agent.store.sources import for_screens, lasting, source_of
from agent.store.tables.runs import JobRow, MemberRow, RunRow, Step
from fhir_adapters.files import Contents, FileSource
from model.errors import TrialsieveError
from model.screening import Screening


class Screen:
    def __init__(self, site: Site, run: Run, warn: Callable[[str], None]) -> None:
        self._site, self._run, self._warn = site, run, warn
        self._turns = work_through(site, run.id)
        self._warned = 0

    def close(self) -> None:
        self._turns.close()

    def contents(self) -> Contents | None:
        """What the source holds, if it is files."""
        source = self._site.source(self._run)
        return contents_of(self._site, self._run, source) if isinstance(source, FileSource) else None

    def check_write_server(self) -> None:
        """So that a server that is down, or refuses us, shows before any chart is read."""
        request = self._run.request
        assert request
        with self._site.publisher(request.write_to, lasting(self._run.source), is_standing=False) as publisher:
            publisher.subjects(request.studies[0])

    def count_patients(self) -> int:
        self._work_while(lambda session: self._has_jobs(session, [s for s in Step if s.order <= Step.DIVIDE.order]))
        with self._site.store.reading() as session:
            return self._row(session).patients

    def results(self) -> Iterator[list[Screening]]:
        """Each person's, in the order asked for. Later charts are fetched and screened while these are used."""
        self.count_patients()
        # A language model reads the best of all the patients first, so nobody's results are final before it is done.
        self._work_while(lambda session: self._has_jobs(session, [Step.READ]))
        with self._site.store.reading() as session:
            keys = members_in_order(session, self._run)
        told = set()
        for batch in batches(keys, self._site.settings.runs.batch):
            self._work_until_done(batch)
            for screenings in results_of(self._site, self._run, batch):
                # Two ids that the EHR has merged give the same chart.
                if self._run.cohort.ids or screenings[0].patient not in told:
                    told.add(screenings[0].patient)
                    yield screenings
        self._work_while(lambda _: True)

    def publish(self) -> int:
        """After the results, so a screen that fails halfway writes nothing. Returns how many subjects it changed."""
        with self._site.store.writing() as session:
            for version in self._run.versions:
                add_job(session, Step.PUBLISH, self._run.id, Work(study=version.study.id))
        self._turns = work_through(self._site, self._run.id)
        self._work_while(lambda _: True)
        with self._site.store.reading() as session:
            return self._row(session).published

    def _work_until_done(self, keys: Sequence[int]) -> None:
        waiting = select(MemberRow.run_id).filter_by(run_id=self._run.id, is_done=False)
        self._work_while(lambda session: bool(session.scalar(waiting.where(MemberRow.patient_key.in_(keys)).limit(1))))

    def _work_while(self, is_needed: Callable[[Session], bool]) -> None:
        """Or until no job is left."""
        has_worked = True
        while True:
            with self._site.store.reading() as session:
                warnings, go_on = self._row(session).warnings.splitlines(), has_worked and is_needed(session)
            for line in warnings[self._warned :]:
                self._warn(line)
            self._warned = len(warnings)
            if not go_on:
                return
            has_worked = next(self._turns, False)

    def _has_jobs(self, session: Session, steps: Sequence[Step]) -> bool:
        jobs = select(JobRow.id).filter_by(run_id=self._run.id).where(JobRow.step.in_(steps))
        return session.scalar(jobs.limit(1)) is not None

    def _row(self, session: Session) -> RunRow:
        row = session.get(RunRow, self._run.id)
        if row is None or row.cohort is not None:
            raise TrialsieveError(f"The screen stood still for {ABANDONED.days} days, and was cleared. Screen again.")
        return row


@contextmanager
def open_screen(site: Site, request: Request, warn: Callable[[str], None]) -> Iterator[Screen]:
    """Nothing is read until it is asked for. Warnings name no patient."""
    address = source_name(request.source)
    with site.store.writing() as session:
        row = RunRow(trigger="screen", cohort=None, cohort_version=0, as_of=request.as_of)
        session.add(row)
        session.flush()
        add_job(session, Step.PLAN, row.id)
        source, versions = for_screens(source_of(session, address)), versions_of(session, request.studies)
    site.screens[row.id] = run = Run(row.id, source, request.cohort, request.as_of, address, request, versions)
    try:
        with closing(Screen(site, run, warn)) as screen:
            yield screen
    finally:
        site.end_screen(run)
        with suppress(StoreUnavailableError), site.store.writing() as session:  # or it is cleared as abandoned
            session.execute(delete(RunRow).filter_by(id=run.id, cohort=None))
            clear_ended_screens(session)
