"""What one process keeps between jobs: the store, the broker, the models and the open source of charts."""

import logging
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from typing import TYPE_CHECKING, Self

from sqlalchemy import func, select

from agent import clock
from agent.runs.jobs import Job
from agent.runs.opt_outs import load_privacy
from agent.runs.request import Request
from agent.settings import Settings
from agent.store.cohorts import load_cohort, source_name
from agent.store.database import StoreUnavailableError, open_store
from agent.store.limiter import SharedLimiter
from agent.store.publishing import site_name
from agent.store.refusals import recall
from agent.store.site_files import mirror_folders, shared_digests
from agent.store.sources import addresses_of, source_of
from agent.store.studies import StudyVersion, study_version
from agent.store.tables.runs import RunRow, RunStudyRow
from agent.store.tables.shared import ForgettingRow
from agent.store.tables.studies import StudyRow
from agent.training.versions import models_in_use
from fhir_adapters.files import FileSource
from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.server.client import LONGEST_WAIT_SECONDS
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.server.source import ServerSource
from fhir_adapters.settings import is_url
from fhir_adapters.sighting import Known
from model.learned.encoder.cores import usable_cores
from model.terminology.vocabulary import Vocabulary, load_vocabulary

if TYPE_CHECKING:
    from agent.runs.broker import Broker
    from fhir_adapters.writeback.publisher import Publisher
    from model.screener import Screener

log = logging.getLogger(__name__)

LONGEST_WAIT = 30  # a server that asks for more gets it with the job put off, and the worker set free
TIDY_SECONDS = 30.0


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    source: str  # what its patients are filed under
    cohort: Cohort
    as_of: date
    address: str = ""  # where it is now
    request: Request | None = field(default=None, compare=False)  # of a one-off screen
    versions: Sequence[StudyVersion] = field(default=(), compare=False)  # of that request's studies

    def versions_for(self, patient_id: str, study_id: str = "") -> Sequence[StudyVersion]:
        """Those that a one-off screen asks for: all of them, or this one."""
        pairs = self.request.pairs if self.request else None
        versions = [each for each in self.versions if each.study.id == study_id] if study_id else self.versions
        return versions if pairs is None else [each for each in versions if each.study.id in pairs.get(patient_id, ())]


class Site:
    def __init__(self, settings: Settings, *, may_fork: bool = True) -> None:
        self.settings = settings
        self.cores = usable_cores(settings.models.threads) if may_fork else 1  # for the jobs that it does by itself
        self.screens: dict[int, Run] = {}  # the one-off screens that this process has under way
        self.store = open_store(settings)
        self.working = threading.Lock()  # held by the one thread that does jobs
        self.stopping = threading.Event()  # tells that thread to take no more
        self._mirrored: dict[tuple[str, str], str] = {}
        self._screener: tuple[object, Screener] | None = None
        self._source: tuple[Run, FileSource | ServerSource] | None = None
        self._closing = ExitStack()
        self._studies: dict[tuple[str, int, datetime], StudyVersion] = {}
        self.last_forgetting = self._latest_forgetting()
        self._closed = threading.Event()
        threading.Thread(target=self._tidy_while_idle, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        with self.working:
            self._close_source()
            self.store.close()

    @cached_property
    def broker(self) -> "Broker | None":
        if self.settings.broker.url is None:
            return None
        from agent.runs.broker import Broker

        return Broker(self.settings)

    def today(self) -> date:
        return clock.today(self.settings.timezone)

    def run(self, job: Job) -> Run:
        if job.run_id in self.screens:
            return self.screens[job.run_id]
        with self.store.reading() as session:
            row = session.get_one(RunRow, job.run_id)
            assert row.cohort is not None
            address, cohort = load_cohort(session, row.cohort, row.cohort_version)
            return Run(row.id, source_of(session, address), cohort, row.as_of or self.today(), address)

    def is_last_try(self, job: Job) -> bool:
        return job.run_id in self.screens or job.attempt >= self.settings.runs.attempts

    def end_screen(self, run: Run) -> None:
        with self.working:
            del self.screens[run.id]
            self._close_source()

    def studies(self, run: Run) -> list[StudyVersion]:
        named = select(StudyRow.id, StudyRow.version, StudyRow.created_at)  # a deleted study's id may be used again
        latest = named.join(RunStudyRow).filter_by(run_id=run.id).order_by(StudyRow.id)
        with self.store.reading() as session:
            self._studies = {
                (id, number, added): self._studies.get((id, number, added)) or study_version(session, id, number)
                for id, number, added in session.execute(latest).all()
            }
        return list(self._studies.values())

    def privacy(self, as_of: date) -> PrivacySettings:
        """Reads the site's opt-out list afresh, and raises if it cannot."""
        return load_privacy(self.settings.privacy, as_of)

    def limiter(self, url: str, requests_per_second: float) -> SharedLimiter:
        return SharedLimiter(self.store, url, requests_per_second, self.settings.runs.wait_hours * 3600)

    def source(self, run: Run) -> FileSource | ServerSource:
        """Opened once a run: files are indexed, and a server's token is kept."""
        if self._source is None or self._source[0] != run:
            self._close_source()
            wait = LONGEST_WAIT_SECONDS if run.request else LONGEST_WAIT
            source = self.open_source(run.address, self.privacy(run.as_of), longest_wait=wait)
            self._closing.enter_context(source)
            self._source = run, source
        return self._source[1]

    def open_source(
        self, address: str, privacy: PrivacySettings, *, longest_wait: float = LONGEST_WAIT
    ) -> FileSource | ServerSource:
        ehr = self.settings.ehr
        if not is_url(address):
            return FileSource(address, privacy, mrn_system=ehr.mrn_system)
        limiter = self.limiter(address, ehr.requests_per_second)
        return ServerSource(address, ehr, privacy, limiter=limiter, longest_wait=longest_wait)

    def publisher(self, target: str, source: str, *, is_standing: bool) -> AbstractContextManager["Publisher"]:
        """To the server at `target`, for the patients of the source with this name."""
        from fhir_adapters.writeback.places import Writer
        from fhir_adapters.writeback.publisher import open_publisher

        write, ehr = self.settings.write, self.settings.ehr
        with self.store.writing() as session:
            addresses = addresses_of(session, source)
            writer = Writer(site=write.site or site_name(session), is_named=bool(write.site), is_standing=is_standing)
        limiter = self.limiter(target, (ehr if source_name(target) in addresses else write).requests_per_second)
        wait = LONGEST_WAIT if is_standing else LONGEST_WAIT_SECONDS
        return open_publisher(
            target, write, ehr, source=source, addresses=addresses, writer=writer, limiter=limiter, longest_wait=wait
        )

    def recall(self, source: str, patient_id: str) -> Known:
        with self.store.reading() as session:
            return recall(session, source, patient_id)

    def server(self, run: Run) -> ServerSource:
        source = self.source(run)
        assert isinstance(source, ServerSource)
        return source

    def vocabulary(self) -> Vocabulary:
        """With the site's own codes, as last imported on any machine."""
        if (digests := shared_digests(self.store)) != self._mirrored:
            mirror_folders(self.store, self.settings.home)
            self._mirrored = digests
        return load_vocabulary(self.settings.home / "vocabulary")

    def screener(self) -> "Screener":
        """Loaded at first use. It is loaded again if the site's files change."""
        from model.screener import load_screener

        vocabulary = self.vocabulary()
        self._drop_forgotten()
        if self._screener is None or self._screener[0] != self._mirrored:
            self._screener = None  # frees the GPU first
            models = models_in_use(self.settings)
            screener = load_screener(models, self.settings.policy, vocabulary)
            log.info(
                "Models ready", extra={"facts": {"device": screener.describe_device(), "models": screener.version}}
            )
            if notice := models.chosen.notice:
                log.info(notice)
            self._screener = self._mirrored, screener
        return self._screener[1]

    def _tidy_while_idle(self) -> None:
        """Patients' text would otherwise stay in an idle process until the next night's run."""
        while not self._closed.wait(TIDY_SECONDS):
            with self.working, suppress(StoreUnavailableError):
                if not self._closed.is_set():
                    self._drop_forgotten()
                    self._close_source_of_ended_run()

    def _drop_forgotten(self) -> None:
        if (latest := self._latest_forgetting()) != self.last_forgetting:
            self.last_forgetting = latest
            if self._screener:
                self._screener[1].forget()

    def _latest_forgetting(self) -> int | None:
        with self.store.reading() as session:
            return session.scalar(select(func.max(ForgettingRow.key)))

    def _close_source_of_ended_run(self) -> None:
        """A source of files holds a copy of them all."""
        with self.store.reading() as session:
            if self._source and not session.scalar(select(RunRow.id).filter_by(id=self._source[0].id, ended_at=None)):
                self._close_source()

    def _close_source(self) -> None:
        self._source = None
        self._closing.close()
