"""Gathering one patient's resources from a server, and noting what could not be had."""

from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus

from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings, is_restricted, reason_to_withhold
from fhir_adapters.resources.medications import medications_wanted
from fhir_adapters.resources.paths import objects, texts
from fhir_adapters.resources.references import Json, may_be_about, reference_in, resource_id
from fhir_adapters.resources.types import OPTIONAL_TYPES, PARTS, SHARED_TYPES
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.binaries import download_note
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import (
    AccessRefused,
    RequestRefused,
    RetryLater,
    ServerFailed,
    ServerUnavailable,
    UntrustedLink,
    UnusableReply,
)
from fhir_adapters.server.queries import is_unsupported, refusal, search_type
from fhir_adapters.server.search import KEPT_FAILING, Found
from fhir_adapters.server.vendors import VENDORS
from fhir_adapters.settings import EhrSettings
from model.chart import Gap
from model.errors import TrialsieveError

# Each of these is the main source of its part of the chart, so a server without it leaves a gap.
MAIN_TYPES = (
    "Encounter",
    "Condition",
    "MedicationRequest",
    "Procedure",
    "Observation",
    "AllergyIntolerance",
    "DocumentReference",
)
_FURTHER_TYPES = tuple(kind for kind in PARTS if kind not in {"Patient", *MAIN_TYPES, *SHARED_TYPES})
_NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
_MEDICATIONS_KEPT = 10_000  # Epic has one for each order
_PER_REQUEST = (AccessRefused, RequestRefused, ServerUnavailable, UntrustedLink, UnusableReply)

Task = tuple[str, Callable[[], Found]]  # the resource type that it reads, and how


def searched_types(settings: EhrSettings, privacy: PrivacySettings) -> tuple[str, ...]:
    left_out = {*VENDORS[settings.vendor].lacks, *settings.skip_types}
    if privacy.consent == "ignore":
        left_out.add("Consent")
    return tuple(kind for kind in (*MAIN_TYPES, *_FURTHER_TYPES) if kind not in left_out)


def without_notice(kind: str) -> str:
    return (
        f"The server does not let Trialsieve read {kind}, so {OPTIONAL_TYPES[kind]} may be missed. "
        f"Ask the EHR team for system/{kind}.read, or add {kind} to ehr.skip_types."
    )


@dataclass(kw_only=True, repr=False)
class Gathering:
    """The work on one chart. Its requests run side by side in `pool`, and their results are taken in one thread."""

    client: FhirClient
    settings: EhrSettings
    privacy: PrivacySettings
    pool: Executor
    ids: Collection[str]  # more than one if records were merged
    medications: dict[str, Found]  # shared by the charts of a run, since many patients refer to the same one
    resources: list[Json]
    gaps: list[Gap]
    on_refusal: Callable[[str], None]  # is told each optional type that the server keeps from us
    open_hosts: Collection[str] = ()  # an export's, from which notes' content is read with no token
    notices: list[str] = field(default_factory=list)
    cut_short: set[str] = field(default_factory=set)  # types
    went_without: set[str] = field(default_factory=set)  # optional types
    passing_failure: bool = False
    expects_consents: bool = False  # the server has answered a search for them before
    consents_answered: bool = False

    @property
    def consents_lost(self) -> bool:
        return "Consent" in self.cut_short

    def search(self, kinds: Iterable[str]) -> None:
        vendor = VENDORS[self.settings.vendor]
        kinds = list(kinds)

        def run(kinds: Iterable[str]) -> None:
            self._run((kind, partial(search_type, self.client, vendor, kind, id)) for kind in kinds for id in self.ids)

        run(kind for kind in kinds if kind != "Specimen")
        if "Specimen" in kinds and any(map(_needs_its_specimen, self.resources)):
            run(["Specimen"])

    def read_again(self, records: Iterable[str]) -> tuple[list[Json], list[str]]:
        """Of these "Type/id", those that no search brought: the ones that could be read, and the deleted."""
        held = {f"{each.get('resourceType')}/{resource_id(each)}" for each in self.resources}
        found, deleted = [], []
        for key in sorted(set(records) - held):
            kind, _, wanted = key.partition("/")
            with suppress(AccessRefused, ServerFailed, UntrustedLink):
                reply = self.pool.submit(self.client.get, path_of(kind, wanted)).result()
                if reply.status == HTTPStatus.GONE:  # a 404 may as well be a record that is hidden from us
                    deleted.append(key)
                elif reply.resource.get("resourceType") == kind:
                    found.append(reply.resource)
        return found, deleted

    def follow_references(self) -> None:
        """Notes' content, Medications and Encounters. Nothing more is read of a patient who will be suppressed."""
        held = self._own()
        if self.consents_lost or reason_to_withhold(self.ids, held, self.privacy):
            return
        notes = [each for each in held.values() if each["resourceType"] in _NOTE_TYPES]
        tasks: list[Task] = [
            ("Binary", partial(download_note, self.client, note, held=held, open_hosts=self.open_hosts))
            for note in notes
            if not is_restricted(note, self.privacy) and "Binary" not in self.settings.skip_types
        ]
        tried = set(held)
        unread = {*self.settings.skip_types, *self.cut_short}  # a type whose search failed is not tried one by one
        # A mixture's Medication refers to others, so go round until nothing new is named.
        while (wanted := _references(self._own()) - tried) or tasks:
            tried |= wanted
            named = [(key.partition("/")[0], key) for key in sorted(wanted)]
            self._run(tasks + [(kind, partial(self._read, key)) for kind, key in named if kind not in unread])
            tasks = []

    def go_without(self, kind: str) -> None:
        self.notices.append(without_notice(kind))
        self.went_without.add(kind)
        self.on_refusal(kind)

    def _own(self) -> dict[str, Json]:
        own = (each for each in self.resources if each.get("resourceType") and may_be_about(each, self.ids))
        return {f"{each['resourceType']}/{resource_id(each)}": each for each in own}

    def _read(self, key: str) -> Found:
        """A refusal is left for the chart to judge: a record may name its drug and its date by itself."""
        if key in self.medications:
            return self.medications[key]
        kind, _, wanted = key.partition("/")
        resource = self.client.get(path_of(kind, wanted)).resource
        found = Found(included=(resource,) if resource.get("resourceType") == kind else ())
        if kind == "Medication" and len(self.medications) < _MEDICATIONS_KEPT:
            self.medications[key] = found
        return found

    def _run(self, tasks: Iterable[Task]) -> None:
        running = [(kind, self.pool.submit(task)) for kind, task in tasks]
        try:
            for kind, future in running:
                try:
                    found = future.result()
                except RetryLater:
                    raise
                except _PER_REQUEST as error:
                    self._take_failure(kind, error)
                else:
                    self._take(kind, found)
        finally:
            for _, future in running:
                future.cancel()

    def _take(self, kind: str, found: Found) -> None:
        self.resources += [*found.resources, *found.included]
        self.notices += found.notices
        withheld = tuple(each for each in found.withheld if each not in self.settings.accept_withheld)
        if withheld and kind in OPTIONAL_TYPES:
            self.go_without(kind)
            withheld = ()
        reasons = Found(withheld=withheld, cut_short=found.cut_short).gaps
        if found.cut_short:
            self.cut_short.add(kind)
        if KEPT_FAILING in found.cut_short and kind != "Appointment":
            self.passing_failure = True
        if kind == "Consent":
            self.consents_answered |= not reasons
            self._require_consents(reasons)
        elif kind == "Appointment":  # no criterion rests on one
            self.notices += [f"Appointments were not read: {reason}." for reason in reasons]
        else:
            self.gaps += [Gap(PARTS[kind], f"{kind} not read: {reason}") for reason in reasons]

    def _take_failure(self, kind: str, error: TrialsieveError) -> None:
        if isinstance(error, AccessRefused):
            # Some servers answer 401 for a missing scope. If the token itself is dead, this raises.
            self.client.get(path_of("Patient", next(iter(self.ids))))
        if kind == "Consent" and isinstance(error, RequestRefused | AccessRefused):
            self._require_consents(["the search was refused"])
        elif kind in OPTIONAL_TYPES and isinstance(error, RequestRefused | AccessRefused):
            if isinstance(error, AccessRefused) or not is_unsupported(error.reply):
                self.go_without(kind)
        elif isinstance(error, RequestRefused):
            if kind in MAIN_TYPES or not is_unsupported(error.reply):
                self._take(kind, refusal(error.reply))
        elif isinstance(error, ServerUnavailable):
            self._take(kind, Found(cut_short=(KEPT_FAILING,)))
        else:
            reason = "it was refused (HTTP 401)" if isinstance(error, AccessRefused) else "the answer was not usable"
            self._take(kind, Found(cut_short=(reason,)))

    def _require_consents(self, problems: Collection[str]) -> None:
        if problems and self.expects_consents:
            self.cut_short.add("Consent")
        if self.privacy.consent != "required":
            return
        if KEPT_FAILING in problems:
            raise ServerUnavailable(f"Opt-outs cannot be read from {self.client.url}: {KEPT_FAILING}. Try again.")
        if problems:
            raise OptOutsUnreadable(
                f"Opt-outs cannot be read from {self.client.url}: {next(iter(problems))}. "
                "Ask the EHR team for access to Consent, or give an opt-out list and change privacy.consent."
            )


def _needs_its_specimen(resource: Json) -> bool:
    """A LOINC code names its own specimen, and a laboratory's own code need not."""
    if resource.get("resourceType") != "Observation" or "specimen" not in resource:
        return False
    is_loinc = any("loinc" in system for system in texts(resource, "code.coding.system"))
    return not is_loinc and bool(reference_in(resource["specimen"], "Specimen"))


def _references(resources: Mapping[str, Json]) -> set[str]:
    wanted: set[str] = set()
    for key, resource in resources.items():
        if key.startswith("Medication"):
            wanted.update(each for each in medications_wanted(resource) if each.startswith("Medication/"))
        links = objects(resource, "encounter") + objects(resource, "context") + objects(resource, "context.encounter")
        wanted.update(each for link in links if (each := reference_in(link, "Encounter")).startswith("Encounter/"))
    return wanted
