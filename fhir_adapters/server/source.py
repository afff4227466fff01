"""A FHIR server as a source of charts."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Self

from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.resources.chart import build_chart
from fhir_adapters.resources.references import Json, resource_id
from fhir_adapters.resources.selection import merges, same_person
from fhir_adapters.resources.types import OPTIONAL_TYPES, SHARED_TYPES
from fhir_adapters.server.changes import has_changed
from fhir_adapters.server.client import LONGEST_WAIT_SECONDS, FhirClient
from fhir_adapters.server.cohort import Cohort, Members
from fhir_adapters.server.errors import RequestRefused, ServerFailed
from fhir_adapters.server.gathering import Gathering, searched_types, without_notice
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.server.members import find_members
from fhir_adapters.server.patients import check_is_fhir, fetch_patient
from fhir_adapters.server.scopes import readable_types
from fhir_adapters.server.search import Found
from fhir_adapters.server.vendors import VENDORS
from fhir_adapters.settings import EhrSettings
from model.chart import Chart, Gap, Part, Patient
from model.errors import TrialsieveError

logger = logging.getLogger(__name__)

_OVERLAP = timedelta(hours=1)  # replicas lag, and clocks differ
_UNREADABLE_IN_A_ROW = 20


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Fetched:
    patient_id: str
    chart: Chart
    watermark: datetime  # for `changed_since`
    gone: bool = False  # the server has no such patient
    passing_failure: bool = False  # a gap came from the server failing, so another try may do better
    problem: str = ""  # why not even the Patient could be read, if it is not gone


class ServerSource:
    """Raises ServerUnavailable or AccessRefused if the server is of no use. Less than that is a gap on a chart."""

    def __init__(
        self,
        url: str,
        settings: EhrSettings,
        privacy: PrivacySettings,
        *,
        limiter: RateLimiter | None = None,
        longest_wait: float = LONGEST_WAIT_SECONDS,
    ) -> None:
        self.settings, self.privacy = settings, privacy
        self.types = searched_types(settings, privacy)
        self.scoped_types = sorted({"Patient", "Group", *SHARED_TYPES, *self.types} - {*settings.skip_types})
        self.client = FhirClient(url, settings, reads=self.scoped_types, limiter=limiter, longest_wait=longest_wait)
        self.name = self.client.url
        self._requests = ThreadPoolExecutor(settings.concurrency, "fhir-request")
        self._refused: dict[str, object] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._requests.shutdown(wait=False, cancel_futures=True)
        self.client.close()

    def types_not_granted(self) -> set[str]:
        """The optional types that sign-in is known to have left out."""
        self.client.sign_in.token()
        readable = readable_types(self.client.sign_in.granted)
        return OPTIONAL_TYPES.keys() - readable if readable and "*" not in readable else set()

    def patient_ids(self) -> list[str]:
        return list(self.resolve(Cohort(), date.today()).ids)

    def resolve(self, cohort: Cohort, today: date) -> Members:
        return find_members(self.client, self.settings, self._requests, cohort=cohort, today=today)

    def charts(self, ids: Iterable[str]) -> Iterator[Chart]:
        return charts_of(self.fetch_all(ids))

    def fetch(self, patient_id: str) -> Fetched:
        return self._fetch(patient_id, medications={})

    def fetch_all(self, ids: Iterable[str]) -> Iterator[Fetched]:
        medications: dict[str, Found] = {}
        return self.side_by_side(partial(self._fetch, each, medications=medications) for each in ids)

    def complete(
        self,
        patient_id: str,
        exported: Iterable[Json],
        *,
        types: Collection[str],
        gaps: Iterable[Gap] = (),
        open_hosts: Collection[str] = (),
    ) -> Fetched:
        """A chart from an export of `types`. The other types, and what the records refer to, are fetched."""
        watermark, resources = _watermark(), list(exported)
        patients = [each for each in resources if each.get("resourceType") == "Patient"]
        if not patients or merges(patients):  # the export may hold only one side of a merge
            return self.fetch(patient_id)
        gathering = self._gathering(patient_id, resources, gaps=gaps, medications={})
        gathering.open_hosts = open_hosts
        return self._finish(patient_id, gathering, [kind for kind in self.types if kind not in types], watermark)

    def changed_since(self, patient_id: str, watermark: datetime) -> bool:
        """False only if the chart is surely as it was at the full fetch that gave this watermark, but for deletions."""
        vendor = VENDORS[self.settings.vendor]
        if not vendor.trusts_last_updated or datetime.now(UTC) - watermark > timedelta(days=vendor.refetch_days):
            return True
        return has_changed(self.client, self._requests, patient_id, types=self.types, since=watermark)

    def side_by_side(self, jobs: Iterable[Callable[[], Fetched]]) -> Iterator[Fetched]:
        """Their results in order, with only a few charts held ahead of the reader."""
        charts = ThreadPoolExecutor(self.settings.concurrency, "fhir-chart")
        running: deque[Future[Fetched]] = deque()
        try:
            for job in jobs:
                running.append(charts.submit(job))
                if len(running) >= 2 * self.settings.concurrency:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            charts.shutdown(wait=False, cancel_futures=True)

    def _fetch(self, patient_id: str, *, medications: dict[str, Found]) -> Fetched:
        watermark = _watermark()
        try:
            patients = self._requests.submit(fetch_patient, self.client, patient_id).result()
        except (RequestRefused, ServerFailed) as error:
            failed, gone = isinstance(error, ServerFailed), error.reply.status in (404, 410)
            if failed or not error.reply.codes:
                check_is_fhir(self.client)
            problem = "" if gone else error.reply.problem
            gaps = [] if gone else [Gap(Part.ANY, f"The server did not send this patient ({problem})")]
            chart = build_chart(patient_id, [], gaps=gaps, privacy=self.privacy)
            return Fetched(
                patient_id=patient_id,
                chart=chart,
                watermark=watermark,
                gone=gone,
                passing_failure=failed,
                problem=problem,
            )
        gathering = self._gathering(patient_id, patients, gaps=(), medications=medications)
        return self._finish(patient_id, gathering, self.types, watermark)

    def _gathering(
        self, patient_id: str, resources: list[Json], *, gaps: Iterable[Gap], medications: dict[str, Found]
    ) -> Gathering:
        patients = [each for each in resources if each.get("resourceType") == "Patient"]
        read = {resource_id(each) for each in patients}
        merged = same_person(patient_id, patients)
        return Gathering(
            client=self.client,
            settings=self.settings,
            privacy=self.privacy,
            pool=self._requests,
            ids=[each for each in merged if each in read] or [patient_id],
            medications=medications,
            resources=resources,
            gaps=list(gaps),
            on_refusal=self._tell_once,
        )

    def _tell_once(self, kind: str) -> None:
        mark = object()
        if self._refused.setdefault(kind, mark) is mark:  # one step, since charts are fetched side by side
            logger.warning("%s", without_notice(kind))

    def _finish(self, patient_id: str, gathering: Gathering, kinds: Iterable[str], watermark: datetime) -> Fetched:
        gathering.search(kinds)
        gathering.follow_references()
        if gathering.consents_lost:
            reason = "The server has Consents, and this patient's could not be read"
            chart = Chart(Patient(patient_id), gaps=(Gap(Part.ANY, reason),), withheld=reason)
        else:
            chart = build_chart(
                patient_id,
                gathering.resources,
                gaps=gathering.gaps,
                notices=gathering.notices,
                privacy=self.privacy,
                mrn_system=self.settings.mrn_system,
            )
        return Fetched(
            patient_id=patient_id, chart=chart, watermark=watermark, passing_failure=gathering.passing_failure
        )


def charts_of(results: Iterable[Fetched]) -> Iterator[Chart]:
    """One patient whom the server will not send is a gap. When it sends nobody, the fault is not in the charts."""
    unreadable: list[Fetched] = []
    any_read = False
    for fetched in results:
        if fetched.problem:
            unreadable.append(fetched)
            if len(unreadable) >= _UNREADABLE_IN_A_ROW:
                break
            continue
        any_read = True
        yield from (each.chart for each in (*unreadable, fetched))
        unreadable = []
    if len(unreadable) >= _UNREADABLE_IN_A_ROW or (unreadable and not any_read):
        raise TrialsieveError(
            f"The FHIR server does not send the patients that are asked for ({unreadable[0].problem}). "
            "Run `trialsieve doctor`, and show the EHR team what it says."
        )
    yield from (each.chart for each in unreadable)


def _watermark() -> datetime:
    return datetime.now(UTC) - _OVERLAP
