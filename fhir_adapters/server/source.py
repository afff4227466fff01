"""A FHIR server as a source of charts."""

import logging
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Self

from fhir_adapters.privacy import DEFAULT_PRIVACY, PrivacySettings
from fhir_adapters.resources.chart import build_chart
from fhir_adapters.resources.references import Json, resource_id
from fhir_adapters.resources.selection import same_person
from fhir_adapters.resources.types import OPTIONAL_TYPES, PARTS, SHARED_TYPES, TOPICS
from fhir_adapters.server.changes import has_changed
from fhir_adapters.server.client import LONGEST_WAIT_SECONDS, FhirClient
from fhir_adapters.server.cohort import Cohort, Members
from fhir_adapters.server.errors import RequestRefused, ServerFailed
from fhir_adapters.server.gathering import MAIN_TYPES, Gathering, searched_types, without_notice
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.server.members import find_members
from fhir_adapters.server.patients import LinkedPatients, check_is_fhir
from fhir_adapters.server.scopes import readable_types
from fhir_adapters.server.search import Found
from fhir_adapters.server.vendors import VENDORS
from fhir_adapters.settings import EhrSettings
from fhir_adapters.sighting import (
    NOTHING_KNOWN,
    Fetched,
    Known,
    Link,
    Recall,
    Shown,
    links_in,
    recall_nothing,
    related_ids,
    sight,
)
from model.chart import Chart, Gap, Part, Patient
from model.errors import InputError, TrialsieveError

logger = logging.getLogger(__name__)

CONSENTS_LOST = "The server has Consents, and this patient's could not be read"
_OVERLAP = timedelta(hours=1)  # replicas lag, and clocks differ
UNREADABLE_IN_A_ROW = 20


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
        if privacy.consent == "required" and not VENDORS[settings.vendor].holds_opt_outs:
            raise InputError(
                f"privacy.consent is required, but the Consents of the vendor {settings.vendor} cannot hold a research "
                "opt-out. Give privacy.opt_out_list, and set privacy.consent to if_offered."
            )
        self.settings, self.privacy = settings, privacy
        self.types = searched_types(settings, privacy)
        self.scoped_types = sorted({"Patient", "Group", *SHARED_TYPES, *self.types} - {*settings.skip_types})
        self.client = FhirClient(url, settings, reads=self.scoped_types, limiter=limiter, longest_wait=longest_wait)
        self.name = self.client.url
        self._patients = LinkedPatients(self.client, searches=VENDORS[settings.vendor].searches_links)
        self._requests = ThreadPoolExecutor(settings.concurrency, "fhir-request")
        self._refused: dict[str, object] = {}
        self._medications: dict[str, Found] = {}  # many patients refer to the same one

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
        members = find_members(self.client, self.settings, self._requests, cohort=cohort, today=today)
        self.learn_links(members.links)
        return members

    def learn_links(self, links: Iterable[Link]) -> None:
        self._patients.learn(links)

    def charts(self, ids: Iterable[str]) -> Iterator[Chart]:
        return (each.chart for each in self.fetch_all(ids))

    def fetch(self, patient_id: str, known: Known = NOTHING_KNOWN) -> Fetched:
        return self._fetch(patient_id, known, self.types, makes_chart=True)

    def fetch_all(self, ids: Iterable[str], recall: Recall = recall_nothing) -> Iterator[Fetched]:
        return unless_nobody_is_sent(self.side_by_side(partial(self.fetch, each, recall(each)) for each in ids))

    def check(self, patient_id: str, known: Known = NOTHING_KNOWN, *, labels: bool = True) -> Fetched:
        """Only whether this person may be screened. A label can be added to any record, and leaves no date."""
        kinds = [kind for kind in self.types if labels or kind == "Consent"]
        return self._fetch(patient_id, known, kinds, makes_chart=False)

    def complete(
        self,
        patient_id: str,
        exported: Iterable[Json],
        *,
        types: Collection[str],
        gaps: Iterable[Gap] = (),
        open_hosts: Collection[str] = (),
        known: Known = NOTHING_KNOWN,
    ) -> Fetched:
        """A chart from an export of `types`. The other types, and what the records refer to, are fetched."""
        watermark, resources = _watermark(), list(exported)
        patients = [each for each in resources if each.get("resourceType") == "Patient"]
        is_linked = links_in(patients, base=self.name) or known.related or self._patients.pointing_to(patient_id)
        if not patients or is_linked:  # the export may hold only one of a person's records
            return self.fetch(patient_id, known)
        gathering = self._gathering([patient_id], resources, known)
        gathering.gaps, gathering.open_hosts = list(gaps), open_hosts
        doubted = {"Consent"} if any(gap.part == Part.ANY for gap in gathering.gaps) else set()
        gathering.search(kind for kind in self.types if kind not in types or kind in doubted)
        gathering.consents_answered |= "Consent" in types and not doubted
        return self._finish(patient_id, gathering, [], known, watermark)

    def changed_since(self, patient_id: str, watermark: datetime) -> bool:
        """False only if the chart is surely as it was at the full fetch that gave this watermark, but for deletions."""
        vendor = VENDORS[self.settings.vendor]
        if not vendor.trusts_last_updated or datetime.now(UTC) - watermark > timedelta(days=vendor.refetch_days):
            return True
        return has_changed(self.client, self._requests, patient_id, types=self.types, since=watermark, vendor=vendor)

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

    def _fetch(self, patient_id: str, known: Known, kinds: Sequence[str], *, makes_chart: bool) -> Fetched:
        watermark = _watermark()
        try:
            patients = self._requests.submit(self._patients.fetch, patient_id, known.related).result()
        except (RequestRefused, ServerFailed) as error:
            return self._without_patient(patient_id, error, watermark)
        read = {resource_id(each): each for each in patients}
        merged = [each for each in same_person(patient_id, patients) if each in read]
        gathering = self._gathering(merged, [read[each] for each in merged], known)
        gathering.search(kinds)
        beside = [patient for id, patient in read.items() if id not in merged]
        for other in related_ids(patient_id, links_in(patients, base=self.name)):
            if other not in merged and "Consent" in kinds:
                beside += self._consents_of(other, gathering, known, exists=other in read)
        if not makes_chart:
            labels = len(kinds) == len(self.types)
            fetched = self._sighted(patient_id, gathering, beside, known, labels=labels)
            return replace(fetched, has_chart=False, labels_checked=labels)
        return self._finish(patient_id, gathering, beside, known, watermark)

    def _without_patient(self, patient_id: str, error: RequestRefused | ServerFailed, watermark: datetime) -> Fetched:
        failed, gone = isinstance(error, ServerFailed), error.reply.status in (404, 410)
        if failed or not error.reply.codes:
            check_is_fhir(self.client)
        problem = "" if gone else error.reply.problem
        gaps = [] if gone else [Gap(Part.ANY, f"The server did not send this patient ({problem})")]
        return Fetched(
            patient_id=patient_id,
            chart=build_chart(patient_id, [], gaps=gaps, privacy=self.privacy),
            watermark=watermark,
            sighting=sight(patient_id, [], self.privacy, searched=()),
            gone=gone,
            passing_failure=failed,
            problem=problem,
        )

    def _consents_of(self, other: str, own: Gathering, known: Known, *, exists: bool) -> list[Json]:
        """Of a linked record whose chart is not joined. A server may refuse the search if it has no such Patient."""
        linked = self._gathering([other], [], known)
        if not exists:
            linked.privacy, linked.expects_consents = DEFAULT_PRIVACY, False
        linked.search(["Consent"])
        own.cut_short |= linked.cut_short
        own.passing_failure |= linked.passing_failure
        return linked.resources

    def _gathering(self, ids: list[str], resources: list[Json], known: Known) -> Gathering:
        return Gathering(
            client=self.client,
            settings=self.settings,
            privacy=self.privacy,
            pool=self._requests,
            ids=ids,
            medications=self._medications,
            resources=resources,
            gaps=[],
            expects_consents=known.offers_consents,
            on_refusal=self._tell_once,
        )

    def _tell_once(self, kind: str) -> None:
        mark = object()
        if self._refused.setdefault(kind, mark) is mark:  # one step, since charts are fetched side by side
            logger.warning("%s", without_notice(kind))

    def _finish(
        self, patient_id: str, gathering: Gathering, beside: list[Json], known: Known, watermark: datetime
    ) -> Fetched:
        gathering.follow_references()
        fetched = replace(self._sighted(patient_id, gathering, beside, known, labels=True), watermark=watermark)
        if fetched.consents_lost:
            return fetched
        skipped = [kind for kind in MAIN_TYPES if kind in self.settings.skip_types]
        chart = build_chart(
            patient_id,
            gathering.resources,
            gaps=[
                *fetched.lost,
                *(Gap(PARTS[kind], f"{kind} not read: it is among the skip_types") for kind in skipped),
            ],
            notices=gathering.notices,
            privacy=self.privacy,
            mrn_system=self.settings.mrn_system,
        )
        kept_back = tuple(topic for kind, topic in TOPICS.items() if kind in gathering.went_without)
        return replace(fetched, chart=chart if chart.withheld else replace(chart, kept_back=kept_back))

    def _sighted(
        self, patient_id: str, gathering: Gathering, beside: list[Json], known: Known, *, labels: bool
    ) -> Fetched:
        """All but the chart."""
        again, deleted = gathering.read_again(known.records)
        searched = {
            Shown.CONSENT: gathering.consents_answered and not gathering.consents_lost,
            Shown.LABEL: labels and not gathering.gaps,
        }
        sighting = sight(
            patient_id,
            [*gathering.resources, *beside, *again],
            self.privacy,
            searched=[kind for kind, is_whole in searched.items() if is_whole],
            deleted=deleted,
            base=self.name,
            mrn_system=self.settings.mrn_system,
        )
        chart = Chart(Patient(patient_id))
        if gathering.consents_lost:
            chart = replace(chart, gaps=(Gap(Part.ANY, CONSENTS_LOST),), withheld=CONSENTS_LOST)
        return Fetched(
            patient_id=patient_id,
            chart=chart,
            sighting=sighting,
            lost=tuple(gathering.gaps),
            types_refused=frozenset(gathering.went_without),
            passing_failure=gathering.passing_failure,
            consents_lost=gathering.consents_lost,
        )


def unless_nobody_is_sent(results: Iterable[Fetched]) -> Iterator[Fetched]:
    """One patient whom the server will not send is a gap. When it sends nobody, the fault is not in the charts."""
    unreadable: list[Fetched] = []
    any_read = False
    for fetched in results:
        if fetched.problem:
            unreadable.append(fetched)
            if len(unreadable) >= UNREADABLE_IN_A_ROW:
                break
            continue
        any_read = True
        yield from (*unreadable, fetched)
        unreadable = []
    if len(unreadable) >= UNREADABLE_IN_A_ROW or (unreadable and not any_read):
        raise TrialsieveError(
            f"The FHIR server does not send the patients that are asked for ({unreadable[0].problem}). "
            "Run `trialsieve doctor`, and show the EHR team what it says."
        )
    yield from unreadable


def _watermark() -> datetime:
    return datetime.now(UTC) - _OVERLAP
