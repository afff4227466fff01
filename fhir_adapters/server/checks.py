"""Trying each step of reading an EHR on one patient. No line holds patient data, so all can be passed on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import partial

from fhir_adapters.resources.chart import build_chart
from fhir_adapters.resources.documents import renditions
from fhir_adapters.resources.medications import medications_wanted
from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.references import Json, may_be_about, resource_id
from fhir_adapters.resources.types import OPTIONAL_TYPES
from fhir_adapters.server.addresses import is_in_the_clear
from fhir_adapters.server.binaries import download_note
from fhir_adapters.server.cohort import Cohort
from fhir_adapters.server.errors import AccessRefused, RequestRefused
from fhir_adapters.server.gathering import MAIN_TYPES, without_notice
from fhir_adapters.server.patients import LinkedPatients
from fhir_adapters.server.queries import is_unsupported, search_type
from fhir_adapters.server.scopes import readable_types
from fhir_adapters.server.source import ServerSource
from fhir_adapters.server.vendors import VENDORS
from model.errors import TrialsieveError

_SAMPLES = 3


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    health: Health
    detail: str


class Doubt(TrialsieveError):
    """A step that works only in part, or could not be tried."""


def check(name: str, step: Callable[[], str]) -> Check:
    """Run a step that says what works, or raises what does not."""
    try:
        return Check(name, Health.OK, step())
    except TrialsieveError as error:
        return Check(name, Health.WARNING if isinstance(error, Doubt) else Health.FAILED, str(error))


def check_ehr(source: ServerSource, *, patient_id: str = "", mrn: str = "") -> Iterator[Check]:
    """It stops at a failed step that the later ones need."""
    steps = _Steps(source, patient_id=patient_id, mrn=mrn)
    for name, step in {"sign-in": steps.sign_in, "scopes": steps.scopes, "Patient": steps.patient}.items():
        yield (result := check(name, step))
        if result.health is Health.FAILED:
            return
    for kind in source.types:
        yield check(kind, partial(steps.search, kind))
    yield check("Medication", steps.medication)
    yield check("note content", steps.note)


class _Steps:
    def __init__(self, source: ServerSource, *, patient_id: str, mrn: str) -> None:
        self._source, self._client = source, source.client
        self._patient_id, self._mrn = patient_id, mrn
        self._found: list[Json] = []

    def sign_in(self) -> str:
        settings = self._client.settings
        if settings.client_id:
            self._client.sign_in.token()
        if settings.allow_http and is_in_the_clear(settings.url):
            raise Doubt(f"{settings.url} has no TLS, so charts and tokens are sent unencrypted. Ask for its https URL.")
        if settings.client_id:
            way = "SMART Backend Services" if settings.private_key else "a client secret"
            return f"{self._client.url} accepts {settings.client_id} with {way}."
        statement = self._client.get("metadata").resource
        if not (version := text(statement, "fhirVersion")).startswith("4."):
            said = f"speaks FHIR {version[:10]}" if version else "does not describe itself as a FHIR server"
            raise Doubt(f"{self._client.url} {said}. Ask the EHR team for the base URL of FHIR R4.")
        return f"{self._client.url} answers. {'A static token is' if settings.token else 'No credentials are'} sent."

    def scopes(self) -> str:
        if not (granted := self._client.sign_in.granted):
            return "None are reported; the lines below show what can be read."
        readable = readable_types(granted)
        needed = [kind for kind in self._source.scoped_types if kind != "Group" or self._source.settings.group]
        if "*" not in readable and (missing := [kind for kind in needed if kind not in readable]):
            raise Doubt(f"Not granted: {', '.join(missing)}. Ask the EHR team for the system read scope of each.")
        return f"All {len(needed)} resource types are granted."

    def patient(self) -> str:
        self._patient_id = self._patient_id or self._choose_patient()
        try:
            self._found += LinkedPatients(self._client, searches=False).fetch(self._patient_id)
        except RequestRefused as refused:
            advice = "Ask the EHR team for system/Patient.read" if refused.reply.status == 403 else "Check the id"
            raise TrialsieveError(f"Not sent ({refused.reply.problem}). {advice}.") from None
        systems = [each for each in texts(self._found[0], "identifier.system") if not self._source.settings.mrn_system]
        return f"Read. For mrn_system, its identifier systems are: {', '.join(systems)}" if systems else "Read."

    def search(self, kind: str) -> str:
        settings = self._source.settings
        try:
            found = search_type(self._client, VENDORS[settings.vendor], kind, self._patient_id)
        except RequestRefused as refused:
            return self._refused(kind, refused)
        except AccessRefused:
            if kind not in OPTIONAL_TYPES:
                raise
            raise Doubt(without_notice(kind)) from None
        own = [each for each in found.resources if may_be_about(each, [self._patient_id])]
        self._found += own
        if found.cut_short:
            raise TrialsieveError(f"Only in part: {found.cut_short[0]}. Show the EHR team this line.")
        if withheld := [each for each in found.withheld if each not in settings.accept_withheld]:
            raise Doubt(
                f"{len(own):,} read, but the server withholds: {'; '.join(withheld)}. Ask the EHR team to authorize "
                "these, or list those that no study needs in ehr.accept_withheld."
            )
        if kind == "Consent" and not (VENDORS[settings.vendor].holds_opt_outs or self._source.privacy.opt_out_list):
            raise Doubt("This vendor's Consents cannot hold a research opt-out. Give privacy.opt_out_list.")
        if len(own) < len(found.resources):
            raise Doubt("The server also sends other patients' records. They are dropped, but tell the EHR team.")
        return f"{len(own):,} read."

    def medication(self) -> str:
        wanted = [key for each in self._found for key in medications_wanted(each) if key.startswith("Medication/")]
        if not wanted:
            return "Not needed: this patient's drugs are named in their own records."
        if not (reply := self._client.get(wanted[0])).ok:
            raise TrialsieveError(f"Not sent ({reply.problem}). Ask the EHR team for system/Medication.read.")
        return "Read."

    def note(self) -> str:
        documents = [each for each in self._found if each["resourceType"] == "DocumentReference" and renditions(each)]
        if not documents:
            raise Doubt("This patient has no note to try. Name one who has with --patient or --mrn.")
        for document in documents[:_SAMPLES]:
            found = download_note(self._client, document, held={})
            chart = build_chart(self._patient_id, [document, *found.included])
            if chart.notes:
                return f"A note of {len(chart.notes[0].text):,} characters was read."
        reasons = [*found.notices, *(f"{gap.reason}." for gap in chart.gaps if gap.resource)]
        raise TrialsieveError(" ".join([*reasons, "Ask the EHR team for system/Binary.read on clinical notes."]))

    def _choose_patient(self) -> str:
        if self._mrn or self._source.settings.group:
            members = self._source.resolve(Cohort(mrns=(self._mrn,) if self._mrn else ()), date.today())
            ids, problem = list(members.ids), " ".join(members.warnings)
        else:
            reply = self._client.get("Patient", {"_count": "1"})
            listed = objects(reply.resource, "entry.resource")
            ids = [resource_id(each) for each in listed if each.get("resourceType") == "Patient"]
            problem = f"The server lists no patients ({reply.problem})."
        if not ids:
            raise TrialsieveError(f"{problem} Name a test patient with --patient or --mrn.")
        return ids[0]

    def _refused(self, kind: str, refused: RequestRefused) -> str:
        problem, needed = refused.reply.problem, kind in MAIN_TYPES
        if kind == "Consent":
            error = TrialsieveError if self._source.privacy.consent == "required" else Doubt
            raise error(f"Opt-outs cannot be read ({problem}). Ask for system/Consent.read, or give an opt-out list.")
        if not needed and is_unsupported(refused.reply):
            return "The server has no such records, and none are needed."
        if kind in OPTIONAL_TYPES:
            raise Doubt(without_notice(kind))
        otherwise = "" if needed else ", or add it to ehr.skip_types"
        error = Doubt if kind == "Appointment" else TrialsieveError
        raise error(f"Refused ({problem}). Ask the EHR team for system/{kind}.read{otherwise}.")
